package charttest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness"
)

const suiteOfThree = `templates: [statefulset.yaml]
tests:
  - {it: holds, asserts: [{isKind: {of: StatefulSet}}, {matchSnapshot: {path: spec.replicas}}]}
  - {it: breaks, asserts: [{isKind: {of: Pod}}]}
  - {it: waits, skip: {reason: not yet}, asserts: [{isKind: {of: Pod}}]}
`

func TestSuitesHaveTheSameVerdictsUnderGoTest(t *testing.T) {
	if testing.Short() {
		t.Skip("builds a test binary")
	}
	chart := filepath.Join(t.TempDir(), "kafka")
	if err := os.CopyFS(chart, os.DirFS("../../charts-under-test/kafka-fixed")); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"chartrig.yaml": "{discover: false, suites: a.yaml}", "a.yaml": suiteOfThree} {
		if err := os.WriteFile(filepath.Join(chart, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "./testdata/outside", "-v", "-update")
	command.Env = append(os.Environ(), "CHART="+chart)
	out, _ := command.CombinedOutput() // one test fails on purpose
	r, err := harness.Run(t.Context(), harness.Options{Paths: []string{chart}})
	if err != nil || len(r.Cases) != 3 {
		t.Fatalf("%v, %+v", err, r)
	}
	words := map[string]string{"passed": "PASS", "failed": "FAIL", "skipped": "SKIP"}
	for i, want := range []string{"passed", "failed", "skipped"} {
		if c := r.Cases[i]; string(c.Status) != want || !strings.Contains(string(out), "--- "+words[want]+": TestChart/"+c.ID) {
			t.Errorf("%s is %s, want %s there and in:\n%s", c.ID, c.Status, want, out)
		}
	}
}

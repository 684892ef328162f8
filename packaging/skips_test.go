package packaging_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/internal/tooltest"
)

func TestCIFailsOnAnUnlistedSkip(t *testing.T) {
	tooltest.Program(t, "jq")
	const listed = `{"Action": "skip", "Package": "github.com/chartrig/chartrig/harness/internal/kube/apiserver", "Test": "TestDifferential"}
{"Action": "skip", "Package": "github.com/chartrig/chartrig/harness/internal/compare", "Test": "TestDifferential"}`
	for name, row := range map[string]struct{ events, failure string }{
		"only the listed skip":    {listed + `{"Action": "pass", "Package": "p", "Test": "TestA"}`, ""},
		"a package with no tests": {listed + `{"Action": "skip", "Package": "p"}`, ""},
		"a skipped subtest":       {listed + `{"Action": "skip", "Package": "p", "Test": "TestA/b"}`, "not listed in .ci/skips: p TestA/b"},
		"the listed test is gone": {"", "and not skipped: harness/internal/kube/apiserver TestDifferential"},
		"output that is no JSON":  {listed + "ok", "jq:"},
	} {
		t.Run(name, func(t *testing.T) {
			events := filepath.Join(t.TempDir(), "tests.json")
			must(t, os.WriteFile(events, []byte(row.events), 0o666))
			_, err := os.ReadFile("../.ci/skips") // so that a change of the script is seen by the cache of go test
			must(t, err)
			output, err := exec.CommandContext(t.Context(), "bash", "../.ci/skips", events).CombinedOutput()
			if (err != nil) != (row.failure != "") || !strings.Contains(string(output), row.failure) {
				t.Errorf("got %v:\n%s", err, output)
			}
		})
	}
}

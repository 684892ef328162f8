package rules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testchart"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

// A want comment names the rule and, after it, some text that the finding must hold.
var want = regexp.MustCompile(` *(?:# want (\S+) ?(.*)|\{\{/\* want (\S+) (.*?) ?\*/\}\})$`)

// unpack writes one side of an archive, without its want comments, and returns what those ask for.
func unpack(t *testing.T, archive *txtar.Archive, side string) (folder string, wanted map[string]string) {
	folder, wanted = filepath.Join(t.TempDir(), "app"), map[string]string{}
	files := map[string]string{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}\n"}
	for _, file := range archive.Files {
		name := strings.TrimPrefix(file.Name, side+"/")
		if strings.HasPrefix(name, "faulty/") || strings.HasPrefix(name, "fixed/") {
			continue
		}
		lines := strings.Split(string(file.Data), "\n")
		for i, line := range lines {
			if match := want.FindStringSubmatch(line); match != nil {
				wanted[fmt.Sprintf("%s:%d %s", name, i+1, match[1]+match[3])] = match[2] + match[4]
				lines[i] = strings.TrimSuffix(line, match[0])
			}
		}
		files[name] = strings.Join(lines, "\n")
	}
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return folder, wanted
}

func findings(t *testing.T, folder, flags string) []result.Finding {
	options := run.Options{Paths: []string{folder}, KubeVersion: strings.TrimPrefix(strings.TrimSpace(flags), "--kube-version ")}
	if user := filepath.Join(folder, "user.yaml"); fileExists(user) {
		options.Values = []string{user}
	}
	r, err := testrun.Test(t.Context(), options, testrun.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r.Findings
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Each archive holds a faulty chart, which must have exactly the findings that it asks for, and a
// correct twin, which must have none.
func TestFaultyChartsAndTheirTwins(t *testing.T) {
	archives := map[string]*txtar.Archive{}
	for _, rule := range rules.All() {
		if rule.Example != "" {
			archives[rule.ID] = txtar.Parse([]byte(rule.Example))
		}
	}
	for _, path := range testchart.Must(filepath.Glob("testdata/*.txtar")) {
		archives[strings.TrimSuffix(filepath.ToSlash(path), ".txtar")] = testchart.Must(txtar.ParseFile(path))
	}
	for name, archive := range archives {
		for _, side := range []string{"faulty", "fixed"} {
			t.Run(name+"/"+side, func(t *testing.T) {
				t.Parallel()
				folder, wanted := unpack(t, archive, side)
				if (side == "faulty") != (len(wanted) > 0) {
					t.Fatal("the faulty side, and only that, needs a want comment")
				}
				for _, f := range findings(t, folder, string(archive.Comment)) {
					key := fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Rule)
					if text, ok := wanted[key]; !ok || !strings.Contains(f.Message+f.Hint, text) {
						t.Errorf("unwanted finding %s: %s\n%s", key, f.Message, f.Hint)
					}
					delete(wanted, key)
				}
				for key := range wanted {
					t.Errorf("no finding %s", key)
				}
			})
		}
	}
}

func TestEveryRuleHasAnExample(t *testing.T) {
	aboutTheRun := []*lint.Rule{
		rules.EngineMismatch, rules.SnapshotError, rules.SuiteError, rules.SuiteIdle, rules.SuiteTypo, rules.SuiteUnjudged,
		rules.ConflictingSettings, rules.ExternalObject, rules.LeftoverObject, rules.MissingCompanion, rules.OldestKubernetes, rules.Unexplored,
	}
	for _, rule := range rules.All() {
		if rule.Needs&lint.NeedsBase != 0 || slices.Contains(aboutTheRun, rule) {
			continue // no single chart can show it
		}
		if example := rules.ExampleOf(rule); len(example.Faulty) == 0 || len(example.Fixed) == 0 || !strings.Contains(rule.Example, "want "+rule.ID) {
			t.Errorf(`%s needs an example with files under faulty/ and fixed/, and a comment "# want %[1]s"`, rule.ID)
		}
	}
}

// A rule that is declared and not listed would compile, and never run.
func TestEveryRuleIsListed(t *testing.T) {
	var declared []string
	for _, path := range testchart.Must(filepath.Glob("*.go")) {
		for _, match := range regexp.MustCompile(`(?m)^\s+ID: +"([^"]+)"`).FindAllSubmatch(testchart.Must(os.ReadFile(path)), -1) {
			declared = append(declared, string(match[1]))
		}
	}
	slices.Sort(declared)
	if difference := cmp.Diff(declared, rules.IDs()); difference != "" {
		t.Errorf("the rules that are declared (-) and those in all.go (+):\n%s", difference)
	}
}

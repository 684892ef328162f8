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

	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/fix"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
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

func optionsFor(folder, flags string) run.Options {
	options := run.Options{Paths: []string{folder}, KubeVersion: strings.TrimPrefix(strings.TrimSpace(flags), "--kube-version ")}
	if user := filepath.Join(folder, "user.yaml"); fileExists(user) {
		options.Values = []string{user}
	}
	return options
}

func findings(t *testing.T, folder, flags string) []result.Finding {
	r, err := testrun.Test(t.Context(), optionsFor(folder, flags), testrun.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return r.Findings
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func allArchives() map[string]*txtar.Archive {
	archives := map[string]*txtar.Archive{}
	for _, rule := range rules.All() {
		if rule.Example != "" {
			archives[rule.ID] = txtar.Parse([]byte(rule.Example))
		}
	}
	for _, path := range testchart.Must(filepath.Glob("testdata/*.txtar")) {
		archives[strings.TrimSuffix(filepath.ToSlash(path), ".txtar")] = testchart.Must(txtar.ParseFile(path))
	}
	return archives
}

// Each archive holds a faulty chart, which must have exactly the findings that it asks for, and a
// correct twin, which must have none.
func TestFaultyChartsAndTheirTwins(t *testing.T) {
	for name, archive := range allArchives() {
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

// A faulty chart, once fixed, must render what its correct twin does. That is tried on the archives testdata/fix-*, and on
// the example of each rule that proposes repairs. Where that shows a fault with no obvious edit, fix-RULE stands in.
func TestRepairsGiveTheTwin(t *testing.T) {
	archives := allArchives()
	for name, archive := range archives {
		id, isForFix := strings.CutPrefix(name, "testdata/fix-")
		rule, _ := rules.Find(id)
		if !isForFix && (rule == nil || rule.Repair == nil || archives["testdata/fix-"+id] != nil) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			faulty, _ := unpack(t, archive, "faulty")
			twin, _ := unpack(t, archive, "fixed")
			options := optionsFor(faulty, string(archive.Comment))
			if rule != nil && rule.Severity == result.Note {
				options.Config = filepath.Join(t.TempDir(), "raised.yaml")
				testchart.WantError(t, os.WriteFile(options.Config, []byte("rules: {"+rule.ID+": warning}"), 0o666), "")
			}
			repaired, err := fix.Run(t.Context(), options, fix.Options{Search: explore.Options{
				Budget: 100, Progress: func(string, int) {}, Command: func(explore.Trial, suite.Settings, verdict.FlagMask) string { return "" },
			}})
			if err != nil || repaired.Status != result.Passed || len(repaired.Fixed) == 0 {
				t.Fatalf("%v, and this is left: %+v", err, repaired.Findings)
			}
			if difference := cmp.Diff(objectsOf(t, twin, string(archive.Comment)), objectsOf(t, faulty, string(archive.Comment))); difference != "" {
				t.Errorf("the twin (-) and the repaired chart (+):\n%s", difference)
			}
		})
	}
}

func objectsOf(t *testing.T, folder, flags string) (objects []any) {
	for _, d := range testchart.Must(check.Render(t.Context(), folder, optionsFor(folder, flags))).Documents {
		if d.Data != nil {
			objects = append(objects, d.Data)
		}
	}
	return objects
}

func TestEveryRuleHasAnExample(t *testing.T) {
	aboutTheRun := []*lint.Rule{
		rules.EngineMismatch, rules.SnapshotError, rules.SuiteError, rules.SuiteIdle, rules.SuiteTypo, rules.SuiteUnjudged, rules.UnusedMask,
		rules.ConflictingSettings, rules.ExternalObject, rules.LeftoverObject, rules.MissingCompanion, rules.OldestKubernetes, rules.Unexplored,
		rules.ApplySize, rules.SharedObject, rules.UnknownOffline,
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

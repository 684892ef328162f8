package rules_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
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
	r, err := run.Test(t.Context(), options)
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
	paths, err := filepath.Glob("*/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no archives", err)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, side := range []string{"faulty", "fixed"} {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+side, func(t *testing.T) {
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
	for _, rule := range rules.All() {
		if example := rule.Example(); (len(example.Faulty) == 0 || len(example.Fixed) == 0) && !rule.NoExample {
			t.Errorf("%s has no example", rule.ID)
		}
	}
}

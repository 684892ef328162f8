package compare_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/compare"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// files holds texts by their paths. An empty text stands for no file.
type files = map[string]string

const (
	metadata = "{apiVersion: v2, name: app, version: 1.0.0}"
	template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\nimmutable: {{ .Values.locked }}\ndata:\n  text: {{ .Values.text }}\n"
	values   = "{text: old, locked: false}"
)

func git(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return string(output)
}

func write(t *testing.T, all files) {
	t.Helper()
	for path, text := range all {
		err := os.RemoveAll(path)
		if text != "" {
			err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666))
		}
		testchart.WantError(t, err, "")
	}
}

// enterRepository commits the chart app with some changes, and then makes others in the working tree.
func enterRepository(t *testing.T, committed, edited files) {
	t.Helper()
	// The user's settings, and the variables of a hook that runs these tests, must not reach Git.
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} {
		t.Setenv(name, "") // restores the variable when the test ends
		testchart.WantError(t, os.Unsetenv(name), "")
	}
	t.Chdir(source.RealPath(t.TempDir()))
	write(t, files{"app/Chart.yaml": metadata, "app/values.yaml": values, "app/templates/a.yaml": template})
	write(t, committed)
	git(t, "init")
	git(t, "add", ".")
	git(t, "commit", "--allow-empty", "--message=base")
	write(t, edited)
}

// summary spells each case with its differences, and then each finding and error.
func summary(r *result.Result) string {
	var parts []string
	for _, c := range r.Cases {
		text := c.ID + " " + string(c.Status)
		for _, d := range c.Diffs {
			if d.Path == "" {
				text += " " + d.Action
			} else {
				text += " " + d.Before + ">" + d.After
			}
		}
		parts = append(parts, text)
	}
	for _, f := range r.Findings {
		if f.Rule == "version-bump" { // which nearly every change has
			continue
		}
		parts = append(parts, fmt.Sprint(f.Severity, " ", f.Rule))
	}
	return strings.Join(append(parts, r.Errors...), "; ")
}

func TestWhatIsCompared(t *testing.T) {
	const (
		newValues = "{text: new, locked: false}"
		withSub   = "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: sub, version: %s, repository: 'https://example.com'}]}"
	)
	subchart := func(version string) string { return "{apiVersion: v2, name: sub, version: " + version + "}" }
	oldSub := files{".gitignore": "charts/\nfetched/", "app/Chart.yaml": fmt.Sprintf(withSub, "1.0.0"), "app/charts/sub/Chart.yaml": subchart("1.0.0"), "fetched/testdata/Chart.yaml": subchart("1.0.0")}
	newSub := files{"app/Chart.yaml": fmt.Sprintf(withSub, "2.0.0"), "app/charts/sub/Chart.yaml": subchart("2.0.0")}
	for _, row := range []struct {
		name              string
		committed, edited files
		options           run.Options
		subcharts         map[string]string
		want              string
	}{
		{name: "no change", want: "app/defaults passed"},
		{name: "a change alone passes", edited: files{"app/values.yaml": newValues}, want: "app/defaults passed old>new"},
		{
			name: "a change that the server refuses", edited: files{"app/values.yaml": newValues}, options: run.Options{Set: []string{"locked=true"}},
			want: "app/defaults failed old>new; error immutable-field",
		},
		{name: "a fault that the base has too", committed: files{"app/templates/a.yaml": template + "bogus: 1"}, want: "app/defaults passed"},
		{
			name: "templates see the real version", committed: files{"app/templates/a.yaml": template + "  version: v{{ .Chart.Version }}"},
			edited: files{"app/Chart.yaml": strings.Replace(metadata, "1.0.0", "1.1.0", 1)}, want: "app/defaults passed v1.0.0>v1.1.0",
		},
		{
			name: "each side has its own values", committed: files{"app/ci/a-values.yaml": "text: one"}, edited: files{"app/ci/a-values.yaml": "text: two"},
			want: "app/defaults passed; app/ci/a passed one>two",
		},
		{
			name: "and its own copy of a file that a flag names", committed: files{"prod.yaml": "text: one"}, edited: files{"prod.yaml": "text: two"},
			options: run.Options{Values: []string{"prod.yaml"}}, want: "app/defaults passed one>two",
		},
		{
			name: "so too for --set-file", committed: files{"text": "one"}, edited: files{"text": "two"},
			options: run.Options{SetFile: []string{"text=text"}}, want: "app/defaults passed one>two",
		},
		{
			name: "a file that Git ignores is shared", committed: files{".gitignore": "prod.yaml", "prod.yaml": "text: one"}, edited: files{"prod.yaml": "text: two"},
			options: run.Options{Values: []string{"prod.yaml"}}, want: "app/defaults passed; note base-unusable",
		},
		{name: "a new case has the new values on both sides", edited: files{"app/ci/a-values.yaml": "text: two"}, want: "app/defaults passed; app/ci/a passed"},
		{
			name: "a case that is gone", committed: files{"app/ci/a-values.yaml": "text: one"}, edited: files{"app/ci": ""},
			want: "app/defaults passed; app/ci/a passed removed",
		},
		{name: "a new chart", committed: files{"app": ""}, edited: files{"app/Chart.yaml": metadata, "app/values.yaml": values, "app/templates/a.yaml": template}, want: "app/defaults passed added"},
		{
			name: "a chart that has moved", edited: files{"app": "", "web/Chart.yaml": metadata, "web/values.yaml": newValues, "web/templates/a.yaml": template},
			want: "web/defaults passed old>new",
		},
		{name: "the case no longer renders", edited: files{"app/templates/a.yaml": `{{ fail "stop" }}`}, want: "app/defaults failed; error template-refusal"},
		{
			name: "Helm would refuse the base", committed: files{"app/templates/a.yaml": `{{ fail "stop" }}`}, edited: files{"app/templates/a.yaml": template},
			want: "app/defaults skipped; note base-unusable",
		},
		{
			name: "the base's config cannot be read", committed: files{"app/chartrig.yaml": "bogus: 1"}, edited: files{"app/chartrig.yaml": "version: 1", "app/values.yaml": newValues},
			want: "app/defaults failed old>new; error base-unusable",
		},
		{name: "an ignored subchart of the same version", committed: oldSub, want: "app/defaults passed; note base-unusable"},
		{name: "of another version", committed: oldSub, edited: newSub, options: run.Options{FailOn: "never"}, want: "app/defaults failed; error base-unusable"},
		{name: "which the user has fetched", committed: oldSub, edited: newSub, subcharts: map[string]string{"sub": "fetched/testdata"}, want: "app/defaults passed"},
		{name: "no case is picked", options: run.Options{Run: "absent"}, want: "no case matches --run absent"},
	} {
		t.Run(row.name, func(t *testing.T) {
			enterRepository(t, row.committed, row.edited)
			status := git(t, "status", "--porcelain", "--ignored")
			r := testchart.Must(compare.Run(t.Context(), row.options, compare.Options{Ref: "HEAD", Subcharts: row.subcharts}))
			if got := summary(r); got != row.want || r.Base != "HEAD" {
				t.Errorf("since %q: got %s, want %s", r.Base, got, row.want)
			}
			if text := fmt.Sprintf("%+v", r); strings.Contains(text, "chartrig-base-") {
				t.Errorf("the result names the scratch folder: %s", text)
			}
			if after := git(t, "status", "--porcelain", "--ignored"); after != status {
				t.Errorf("the checkout has changed from\n%s\nto\n%s", status, after)
			}
		})
	}
}

func TestShardsHaveEachCaseOnce(t *testing.T) {
	enterRepository(t, files{"app/ci/kept-values.yaml": "text: a", "app/ci/gone-values.yaml": "text: b"}, files{"app/ci/gone-values.yaml": ""})
	var ids []string
	for index := 1; index <= 2; index++ {
		for _, c := range testchart.Must(compare.Run(t.Context(), run.Options{}, compare.Options{Ref: "HEAD", Shard: suite.Shard{Index: index, Count: 2}})).Cases {
			ids = append(ids, c.ID)
		}
	}
	if slices.Sort(ids); !slices.Equal(ids, []string{"app/ci/gone", "app/ci/kept", "app/defaults"}) {
		t.Errorf("got %q", ids)
	}
}

func TestUsageErrors(t *testing.T) {
	enterRepository(t, nil, nil)
	for _, row := range []struct {
		name string
		with compare.Options
		want string
	}{
		{"an unknown ref", compare.Options{Ref: "absent"}, "absent"},
		{"a subchart that is not there", compare.Options{Ref: "HEAD", Subcharts: map[string]string{"sub": "absent"}}, "--base-dependency: absent"},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := compare.Run(t.Context(), run.Options{}, row.with)
			testchart.WantError(t, err, row.want)
		})
	}
}

package check_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// What follows it starts at line 5.
const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"

// A team's rules, one of each kind. Both object to data.banned.
var (
	banned    = fieldpath.Keys("data", "banned")
	teamRules = []*lint.Rule{
		{ID: "acme/object", Severity: result.Warning, Object: func(p *lint.ObjectPass) {
			if p.Value(banned) != nil {
				p.Report(banned, "is set", "")
			}
		}},
		{ID: "acme/release", Severity: result.Warning, Release: func(p *lint.Pass) {
			for _, o := range p.Objects() {
				if o.Value(banned) != nil {
					p.ReportField(o, banned, "is set", "")
				}
			}
		}},
	}
)

// summary spells each case's status, each finding and each error.
func summary(r *result.Result) string {
	var parts []string
	for _, c := range r.Cases {
		parts = append(parts, string(c.Status))
	}
	for _, f := range r.Findings {
		parts = append(parts, fmt.Sprintf("%s %s:%d", f.Rule, f.File, f.Line))
	}
	return strings.Join(slices.Concat(parts, r.NotValidated, r.Errors), ", ")
}

func TestChartAndRender(t *testing.T) {
	for _, row := range []struct {
		name, template    string
		options           run.Options
		checked, rendered string
	}{
		{name: "a sound chart", template: configMap, checked: "passed", rendered: "passed"},
		{name: "only the server would refuse it", template: configMap + "bogus: 1", checked: "failed, unknown-field templates/a.yaml:5", rendered: "passed"},
		{
			name: "the flags give values", template: configMap + `{{ if .Values.no }}{{ fail "stop" }}{{ end }}`, options: run.Options{Set: []string{"no=true"}},
			checked: "failed, template-refusal templates/a.yaml:5", rendered: "failed, template-refusal templates/a.yaml:5",
		},
		{
			name: "the output does not parse", template: configMap + "data: a: b", options: run.Options{FailOn: "never"},
			checked: "failed, yaml-syntax templates/a.yaml:5", rendered: "failed, yaml-syntax templates/a.yaml:5",
		},
		{
			name: "a team's rules", template: "{{- /* two\nlines */ -}}\n" + configMap + "data:\n  banned: {{ .Values.text }}", options: run.Options{Rules: teamRules},
			checked: "failed, acme/object templates/a.yaml:8, acme/release templates/a.yaml:8", rendered: "passed",
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			folder := testchart.Write(t, map[string]string{"templates/a.yaml": row.template, "crds/a.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: early}}"})
			if got := summary(testchart.Must(check.Chart(t.Context(), folder, row.options))); got != row.checked {
				t.Errorf("Chart gives %s, want %s", got, row.checked)
			}
			r := testchart.Must(check.Render(t.Context(), folder, row.options))
			if got := summary(r.Result); got != row.rendered {
				t.Errorf("Render gives %s, want %s", got, row.rendered)
			}
			if passed := row.rendered == "passed"; (r.Rendered != nil) != passed || (len(r.CRDs) == 1) != passed {
				t.Errorf("the output is %v, with %d files of CRDs", r.Rendered, len(r.CRDs))
			}
		})
	}
}

func TestManifests(t *testing.T) {
	const (
		widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nsize: large"
		crd    = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer}}}}}]`
		pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: a}]}}\n"
	)
	for _, row := range []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"each file is a case", map[string]string{"m/a.json": pod, "m/deep/b.yml": configMap + "bogus: 1"}, "passed, failed, unknown-field m/deep/b.yml:5"},
		{"other files and hidden folders are left out", map[string]string{"m/a.yaml": pod, "m/b.txt": "[", "m/.git/c.yaml": "["}, "passed"},
		{"a kind with no schema", map[string]string{"m/a.yaml": widget}, "passed, example.com/v1/Widget"},
		{"files share their CRDs", map[string]string{"m/a.yaml": widget, "m/b.yaml": crd}, "failed, passed, wrong-type m/a.yaml:4"},
		{
			"an object may be in two files, but not twice in one", map[string]string{"m/a.yaml": configMap, "m/b.yaml": configMap + "---\n" + pod + "---\n" + pod},
			"passed, failed, duplicate-object m/b.yaml:8",
		},
		{"nothing is no pass", map[string]string{"m/a.yaml": "# nothing"}, "passed, there is no object to validate"},
		{
			"a team's rules", map[string]string{"m/a.yaml": pod, "m/b.yaml": "# first\n---\n" + configMap + "data:\n  banned: x"},
			"passed, failed, acme/object m/b.yaml:8, acme/release m/b.yaml:8",
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Chdir(testchart.Write(t, row.files))
			r := testchart.Must(check.Manifests(t.Context(), run.Options{Paths: []string{"m"}, Rules: teamRules}))
			if got := summary(r); got != row.want || (r.Status == result.Passed) != (r.Summary.Failed+len(r.Errors) == 0) {
				t.Errorf("the run has %s with %s, want %s", r.Status, got, row.want)
			}
		})
	}
}

func TestManifestsFromTheStandardInput(t *testing.T) {
	r := testchart.Must(check.Manifests(t.Context(), run.Options{Paths: []string{"-"}, Stdin: strings.NewReader(configMap + "bogus: 1")}))
	if got := summary(r); got != "failed, unknown-field stdin:5" {
		t.Errorf("got %s", got)
	}
}

func TestUsageErrors(t *testing.T) {
	folder := testchart.Write(t, nil)
	for _, row := range []struct {
		name, path string
		rules      []*lint.Rule
		want       string
	}{
		{"a path that does not exist", filepath.Join(folder, "absent"), nil, "absent"},
		{"a rule with a built-in id", folder, []*lint.Rule{{ID: "indent"}}, "needs a prefix and a slash"},
	} {
		t.Run(row.name, func(t *testing.T) {
			options := run.Options{Paths: []string{row.path}, Rules: row.rules}
			_, err := check.Chart(t.Context(), row.path, options)
			testchart.WantError(t, err, row.want)
			_, err = check.Render(t.Context(), row.path, options)
			testchart.WantError(t, err, row.want)
			_, err = check.Manifests(t.Context(), options)
			testchart.WantError(t, err, row.want)
		})
	}
}

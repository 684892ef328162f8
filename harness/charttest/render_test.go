package charttest_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/charttest"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const app = "testdata/app"

func TestInlineValues(t *testing.T) {
	chart := testchart.Write(t, map[string]string{
		"values.yaml": "v: default", "file.yaml": "v: file", "templates/NOTES.txt": "{{ toJson .Values.v }} {{ kindOf .Values.v }}",
	})
	file := []string{filepath.Join(chart, "file.yaml")}
	v := func(value any) map[string]any { return map[string]any{"v": value} }
	type port struct {
		Port int `json:"port"`
	}
	for name, row := range map[string]struct {
		options harness.Options
		want    string
	}{
		"text after files":       {harness.Options{Values: file, ValuesYAML: "v: text"}, `"text" string`},
		"map after text":         {harness.Options{ValuesYAML: "v: text", ValuesMap: v("map")}, `"map" string`},
		"flags after the map":    {harness.Options{ValuesMap: v("map"), Set: []string{"v=flag"}}, `"flag" string`},
		"tabs beyond the margin": {harness.Options{ValuesYAML: "\n\t\tv: |\n\t\t  a\n\t\t  \tb\n\t"}, `"a\n\tb\n" string`},
		"a number, as in a file": {harness.Options{ValuesMap: v(3)}, `3 float64`},
		"a string stays one":     {harness.Options{ValuesMap: v([]string{"yes", "010", "1e3", "null"})}, `["yes","010","1e3","null"] slice`},
		"a struct":               {harness.Options{ValuesMap: v(port{80})}, `{"port":80} map`},
		"nil":                    {harness.Options{ValuesMap: v(nil)}, `null invalid`},
	} {
		t.Run(name, func(t *testing.T) {
			testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
				row.options.Helm = helm
				if got := charttest.Render(t, chart, row.options).Text("NOTES.txt"); got != row.want {
					t.Errorf("got %s, want %s", got, row.want)
				}
			})
		})
	}
}

func TestInlineValuesReachTheCasesOfARun(t *testing.T) {
	r, err := harness.Run(t.Context(), harness.Options{Paths: []string{app}, ValuesYAML: "tag: x\npodLabels: {canary: true}"})
	if err != nil {
		t.Fatal(err)
	}
	isInline := func(related harness.Related) bool {
		return strings.HasSuffix(related.File, "Options.ValuesYAML") && related.Line == 2
	}
	if len(r.Findings) != 1 || !slices.ContainsFunc(r.Findings[0].Related, isInline) {
		t.Errorf("got %+v", r.Findings)
	}
}

func TestTryRenderReturnsARefusal(t *testing.T) {
	for name, row := range map[string]struct {
		options harness.Options
		want    string
	}{
		"required":    {harness.Options{Set: []string{"ingress.enabled=true"}}, "ingress.host is required"},
		"nil pointer": {harness.Options{Set: []string{"config=null"}}, "nil pointer evaluating interface {}.server"},
		"schema":      {harness.Options{Set: []string{"replicas=many"}}, "- at '/replicas': got string, want integer"},
		"kubeVersion": {harness.Options{KubeVersion: "1.27"}, ">=1.28.0-0"},
		"broken YAML": {harness.Options{Set: []string{"tag=a: b"}}, "mapping values are not allowed"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := charttest.TryRender(t, app, row.options)
			testchart.WantError(t, err, row.want)
			wantEnd(t, "the chart does not render", func(t testing.TB) { charttest.Render(t, app, row.options) })
			for _, query := range []func(charttest.Objects){
				func(o charttest.Objects) { o.All("") },
				func(o charttest.Objects) { o.One("Deployment", "") },
				func(o charttest.Objects) { o.From("ingress.yaml") },
				func(o charttest.Objects) { o.Text("") },
				func(o charttest.Objects) { o.Findings() },
			} {
				wantEnd(t, "the chart does not render", func(t testing.TB) {
					objects, _ := charttest.TryRender(t, app, row.options)
					query(objects)
				})
			}
		})
	}
	if objects, err := charttest.TryRender(t, app, harness.Options{}); err != nil || len(objects.All("")) != 2 {
		t.Errorf("the defaults give %v", err)
	}
}

func TestTryRenderEndsAMistakenTest(t *testing.T) {
	unbuilt := testchart.Write(t, map[string]string{"Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: database, version: 1.0.0}]}"})
	for name, row := range map[string]struct {
		chart   string
		options harness.Options
		want    string
	}{
		"no chart":      {"testdata/absent", harness.Options{}, "testdata/absent"},
		"no file":       {app, harness.Options{Values: []string{"absent.yaml"}}, "absent.yaml"},
		"no dependency": {unbuilt, harness.Options{}, "database"},
		"a bad flag":    {app, harness.Options{Set: []string{"replicas"}}, "has no value"},
		"bad YAML":      {app, harness.Options{ValuesYAML: "a: 1\nb: c: d"}, "Options.ValuesYAML:2"},
		"a bad map":     {app, harness.Options{ValuesMap: map[string]any{"a": func() {}}}, "Options.ValuesMap"},
	} {
		t.Run(name, func(t *testing.T) {
			wantEnd(t, row.want, func(t testing.TB) { _, _ = charttest.TryRender(t, row.chart, row.options) })
		})
	}
}

func TestTemplatesByName(t *testing.T) {
	objects := charttest.Render(t, app, harness.Options{})
	for name, want := range map[string]string{
		"templates/configmap.yaml": "ConfigMap", "deployment.yaml": "Deployment", "crds/widget.yaml": "CustomResourceDefinition",
	} {
		if from := objects.From(name); len(from) != 1 || from[0].Kind != want || !strings.Contains(objects.Text(name), "\nkind: "+want+"\n") {
			t.Errorf("%s gives %v from %q", name, from, objects.Text(name))
		}
	}
	if text := objects.Text("ingress.yaml"); strings.TrimSpace(text) != "" {
		t.Errorf("a template that is switched off wrote %q", text)
	}
	if text := objects.Text(""); !strings.HasPrefix(text, "---\n# Source: app/templates/configmap.yaml\n") || strings.Count(text, "# Source:") != 2 {
		t.Errorf("the whole output is %s", text)
	}
	wantEnd(t, `did you mean "templates/ingress.yaml"?`, func(t testing.TB) { charttest.Render(t, app, harness.Options{}).From("ingres.yaml") })
	wantEnd(t, "it has crds/widget.yaml, templates/NOTES.txt,", func(t testing.TB) { charttest.Render(t, app, harness.Options{}).Text("x") })
}

func TestFindingsBelongToTheirRender(t *testing.T) {
	always := harness.Rule{ID: "acme/always", Check: func(pass *harness.Pass) { pass.Reportf(pass.Objects[0], "", "is here") }}
	with := charttest.Render(t, app, harness.Options{Rules: []harness.Rule{always}})
	without := charttest.Render(t, app, harness.Options{})
	if findings := with.Findings(); len(findings) != 1 || findings[0].Rule != always.ID {
		t.Errorf("with the rule: %+v", findings)
	}
	if findings := without.Findings(); len(findings) != 0 {
		t.Errorf("without it: %+v", findings)
	}

	test := &recorder{}
	charttest.Render(test, testchart.Write(t, map[string]string{"templates/thing.yaml": thing}), harness.Options{}).Findings()
	if !strings.Contains(test.log.String(), "not validated, for want of a schema: example.com/v1/Thing") {
		t.Errorf("the log has %q", test.log.String())
	}
}

func TestParallelRendersKeepTheirValues(t *testing.T) {
	chart := testchart.Write(t, map[string]string{
		"values.yaml": "seen: {}", "templates/NOTES.txt": `{{ $_ := set .Values.seen .Values.id 1 }}{{ keys .Values.seen }}`,
	})
	for i := range 8 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			id := fmt.Sprint("id", i)
			if got := charttest.Render(t, chart, harness.Options{Set: []string{"id=" + id}, Helm: 3 + i%2}).Text("NOTES.txt"); got != "["+id+"]" {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestARenderSeesEveryEdit(t *testing.T) {
	library := testchart.Write(t, map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}", "templates/_a.tpl": `{{ define "a" }}1{{ end }}`,
	})
	chart := testchart.Write(t, map[string]string{
		"Chart.yaml":          "{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: lib, version: 1.0.0}]}",
		"values.yaml":         "v: 1",
		"templates/NOTES.txt": `{{ .Values.v }} {{ include "a" . }} {{ len (.Files.Glob "files/*") }}`,
	})
	for _, edit := range []struct{ folder, name, text, want string }{
		{chart, "values.yaml", "v: 1", "1 1 1"},
		{chart, "values.yaml", "v: 2", "2 1 1"},
		{library, "templates/_a.tpl", `{{ define "a" }}2{{ end }}`, "2 2 1"},
		{chart, "files/b.txt", "", "2 2 2"},
		{chart, ".helmignore", "files/", "2 2 0"},
	} {
		path := filepath.Join(edit.folder, edit.name)
		before, absent := os.Stat(path)
		if err := os.WriteFile(path, []byte(edit.text), 0o666); err != nil {
			t.Fatal(err)
		}
		if absent == nil { // neither the size nor the time gives the edit away
			if err := os.Chtimes(path, before.ModTime(), before.ModTime()); err != nil {
				t.Fatal(err)
			}
		}
		if got := charttest.Render(t, chart, harness.Options{Dependencies: map[string]string{"lib": library}}).Text("NOTES.txt"); got != edit.want {
			t.Errorf("after an edit of %s: got %s, want %s", edit.name, got, edit.want)
		}
	}
}

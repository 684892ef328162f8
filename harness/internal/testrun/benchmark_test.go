package testrun

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// benchmarked is the chart or folder in CHARTRIG_BENCH, or else one of ours.
func benchmarked() string {
	return cmp.Or(os.Getenv("CHARTRIG_BENCH"), "../../../charts-under-test/kafka-fixed")
}

func BenchmarkWholeRun(b *testing.B) {
	options := run.Options{Paths: []string{benchmarked()}, Snapshots: b.TempDir(), FailOn: "never", Update: true, NoVerify: true}
	once := func() {
		if r, err := Test(b.Context(), options, Options{}); err != nil || r.Status != result.Passed {
			b.Fatal(err, r)
		}
	}
	once()
	for options.Update = false; b.Loop(); {
		once()
	}
}

func BenchmarkColdCheck(b *testing.B) {
	for b.Loop() {
		if _, err := check.Chart(b.Context(), benchmarked(), run.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkWarmRender(b *testing.B) {
	runner := testchart.Must(run.New(b.Context(), run.Options{}))
	c := run.Case{Case: testchart.Must(suite.Single(benchmarked(), runner.Flags))}
	for b.Loop() {
		if err := runner.Render(b.Context(), c).Err; err != nil {
			b.Fatal(err)
		}
	}
}

// repeated writes a text n times, with # counting up.
func repeated(n int, text string) string {
	var all strings.Builder
	for i := range n {
		all.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(i)))
	}
	return all.String()
}

// BenchmarkGrowth runs `test` after a change of the value v, and writes every report. The larger size of
// each shape should take about ten times as long as the smaller.
func BenchmarkGrowth(b *testing.B) {
	const (
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\n"
		custom    = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: c}\n"
		oneValue  = configMap + "data: {a: '{{ .Values.v }}{{ .Values.p }}'}\n"
	)
	// A shape's body is repeated after its head. Defaults, supplied values and cases are repeated too.
	for _, shape := range []struct{ name, head, body, defaults, supplied, cases string }{
		{name: "renamed objects", body: "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c#{{ .Values.v }}}}\n"},
		{name: "changed objects", body: "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c#}, data: {a: {{ .Values.v }}}}\n"},
		{name: "objects of one name", body: "---\n{apiVersion: v1, kind: ConfigMap, metadata: {generateName: c, annotations: {helm.sh/hook: test}}, data: {a: {{ .Values.v }}#}}\n"},
		{name: "map", head: configMap + "data:\n", body: "  k#: {{ .Values.v }}\n"},
		{name: "secret", head: "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n", body: "  k#: {{ .Values.v }}-Zx81#\n"},
		{name: "unread passwords", head: oneValue, supplied: "db#Password: Zx81-#q\n"},
		{name: "named list", head: custom + "spec:\n", body: "- {name: n#, value: {{ .Values.v }}}\n"},
		{name: "plain list", head: custom + "spec:\n", body: "- same\n- {{ .Values.v }}#\n"},
		{name: "text", head: configMap + "data:\n  a: |\n", body: "    same\n    {{ .Values.v }}#\n"},
		{name: "cases", head: oneValue, cases: "- {name: c#, set: {p: #, unread: 1}}\n"},
		{name: "unread values", head: oneValue, defaults: "known#: 1\n", supplied: "knoww#: 1\nother#: 1\n"},
		{name: "retyped values", body: "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c#}, data: {a: '{{ .Values.v }} {{ .Values.on# }}'}}\n", supplied: "on#: yes\n"},
		{name: "declared unread values", head: oneValue, defaults: "known#: 1\n", supplied: "known#: 2\n"},
	} {
		for _, n := range []int{500, 5000} {
			b.Run(fmt.Sprintf("%s/%d", shape.name, n), func(b *testing.B) {
				folder := b.TempDir()
				for name, text := range map[string]string{
					"app/Chart.yaml":       "{apiVersion: v2, name: app, version: 1.0.0}",
					"app/values.yaml":      "v: old\np: none\n" + repeated(n, shape.defaults),
					"app/templates/a.yaml": shape.head + repeated(n, shape.body),
					"user.yaml":            repeated(n, shape.supplied),
					"chartrig.yaml":        "chart: app\ncases:\n- {name: user, values: [user.yaml]}\n" + repeated(n, shape.cases),
				} {
					path := filepath.Join(folder, name)
					if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
						b.Fatal(err)
					}
				}
				options := run.Options{Paths: []string{filepath.Join(folder, "chartrig.yaml")}, Workers: 1, FailOn: "never", Update: true, NoVerify: true}
				if r, err := Test(b.Context(), options, Options{}); err != nil || r.Status != result.Passed {
					b.Fatal(err, r)
				}
				options.Update, options.Set = false, []string{"v=new"}
				for b.Loop() {
					r, err := Test(b.Context(), options, Options{})
					if err != nil || len(r.Cases[0].Diffs) == 0 {
						b.Fatal(err, r)
					}
					for _, format := range report.Formats {
						if _, err := format(r, report.TextOptions{Notes: true}); err != nil {
							b.Fatal(err)
						}
					}
				}
			})
		}
	}
}

package coverage

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const template = `a: {{ .Values.always }}
{{- if .Values.tls }}
b: {{ .Values.port }}
{{- else }}
c: plain
{{- end }}
`

// tallyOf renders a chart once for each --set.
func tallyOf(t *testing.T, folder string, sets ...string) *Tally {
	t.Helper()
	loaded := testchart.Must(chart.Load(folder, chart.Options{}))
	tally := New(loaded)
	builder := release.NewBuilder(loaded, release.Options{})
	for _, set := range sets {
		r := testchart.Must(builder.Release(values.Overrides{Flags: values.Flags{Set: []string{set}}}))
		testchart.Must(r.Render(t.Context(), release.Target{KubeVersion: "1.34.0", Coverage: tally.Add}))
	}
	return tally
}

func writeChart(t *testing.T, template string) string {
	return testchart.Write(t, map[string]string{"values.yaml": "{always: a, tls: false, port: http, unused: 1}", "templates/a.yaml": template})
}

func TestATallyAddsUpItsRenders(t *testing.T) {
	for _, row := range []struct {
		name string
		sets []string
		want string
	}{
		{"the defaults", []string{"always=a"}, "not run [3], branches {1 2}, untaken [tls], never read [port unused], never varied [always tls]"},
		{"the other arm", []string{"tls=true"}, "not run [5], branches {1 2}, untaken [tls], never read [unused], never varied [always port]"},
		{"both", []string{"always=b", "tls=true"}, "not run [], branches {2 2}, untaken [], never read [unused], never varied [port]"},
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			c := tallyOf(t, writeChart(t, strings.ReplaceAll(template, "\n", ending)), row.sets...).Report()
			var untaken []string
			for _, branch := range c.Files[0].Branches {
				untaken = append(untaken, branch.Values...)
			}
			got := fmt.Sprintf("not run %v, branches %v, untaken %v, never read %v, never varied %v", c.Files[0].NotRun, c.Branches, untaken, c.NeverRead, c.NeverVaried)
			if got != row.want {
				t.Errorf("%s with %q:\ngot  %s\nwant %s", row.name, ending, got, row.want)
			}
		}
	}
}

func TestJoinedShardsEqualOneTally(t *testing.T) {
	folder := writeChart(t, template)
	sets := []string{"always=a", "always=b", "tls=true", "port=https", "tls=true,port=https"}
	for _, first := range sets {
		for _, second := range sets {
			a, b := tallyOf(t, folder, first), tallyOf(t, folder, second)
			got, err := Join([]result.Coverage{a.Report(), b.Report()}, append(a.Varied(), b.Varied()...))
			if want := tallyOf(t, folder, first, second).Report(); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%s and %s: got %+v, %v\nwant %+v", first, second, got, err, want)
			}
		}
	}
	_, err := Join([]result.Coverage{tallyOf(t, folder).Report(), tallyOf(t, writeChart(t, "a: 1")).Report()}, nil)
	testchart.WantError(t, err, "the shards saw different templates")
}

func TestPercent(t *testing.T) {
	for share, want := range map[result.Share]float64{{}: 100, {Covered: 1, Total: 4}: 25} {
		if got := Percent(share); got != want {
			t.Errorf("%v: got %v, want %v", share, got, want)
		}
	}
}

package explore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// What follows either of these starts at line 5 of its template.
const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n"
	pod       = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec:\n"

	container = "  containers: [{name: a, image: a}]\n"

	behindTwoSwitches = configMap + `{{- if .Values.other }}
immutable: true
{{- end }}
{{- if .Values.outer }}{{ if .Values.inner }}
bogus: 1
{{- end }}{{ end }}
`
	switches = "{other: false, outer: false, inner: false}"
)

func chartOf(values, template string) map[string]string {
	return map[string]string{"values.yaml": values, "templates/a.yaml": template}
}

func withFiles(files map[string]string, more map[string]string) map[string]string {
	maps.Copy(files, more)
	return files
}

func optionsFor(budget int) Options {
	return Options{
		Budget: budget, Seed: 1, Progress: func(string, int) {},
		Command: func(trial Trial, _ suite.Settings, _ verdict.FlagMask) string {
			return "check " + strings.Join(trial.conditions(), " ")
		},
	}
}

func pathOf(text string) fieldpath.Path { return testchart.Must(fieldpath.Parse(text)) }

func mustRun(t testing.TB, folder string, options run.Options, own Options) *result.Result {
	t.Helper()
	options.Paths = []string{folder}
	r, err := Run(t.Context(), options, own)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// setupRules are the notes that explore makes of other findings, or of none.
var setupRules = []string{"missing-companion", "conflicting-settings", "external-object", "oldest-kubernetes", "unexplored"}

// faultsOf spells the errors, the warnings and explore's own notes as "rule file:line conditions". Of a condition
// that sets more than a plain word it keeps the path.
func faultsOf(r *result.Result) (faults []string) {
	for _, f := range r.Findings {
		if f.Ignored != "" || f.Severity == result.Note && !slices.Contains(setupRules, f.Rule) {
			continue
		}
		words := []string{f.Rule, fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line)}
		for _, condition := range f.When {
			if path, value, _ := strings.Cut(condition, "="); strings.ContainsAny(value, "[{") || strings.Contains(value, "sample") || len(value) > 20 {
				condition = path
			}
			words = append(words, condition)
		}
		faults = append(faults, strings.Join(words, " "))
	}
	return faults
}

// A scenario is a chart, and all that exploring it must report.
type scenario struct {
	name    string
	files   map[string]string
	options run.Options
	want    []string
}

func runScenarios(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, row := range scenarios {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			r := mustRun(t, testchart.Write(t, row.files), row.options, optionsFor(300))
			if got := faultsOf(r); !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
			fails := slices.ContainsFunc(row.want, func(fault string) bool { return !slices.Contains(setupRules, strings.Fields(fault)[0]) })
			if len(r.Cases) != 1 || (r.Status == result.Failed) != fails {
				t.Errorf("the run has %s with %d cases", r.Status, len(r.Cases))
			}
		})
	}
}

func TestEachChartOfAFolderIsOneCase(t *testing.T) {
	root := testchart.Write(t, map[string]string{
		"all/bad/Chart.yaml": "{apiVersion: v2, name: bad, version: 1.0.0}", "all/bad/values.yaml": switches, "all/bad/templates/a.yaml": behindTwoSwitches,
		"all/good/Chart.yaml": "{apiVersion: v2, name: good, version: 1.0.0}", "all/good/templates/a.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: a}}",
	})
	r := mustRun(t, filepath.Join(root, "all"), run.Options{}, optionsFor(100))
	if r.Summary != (result.Summary{Passed: 1, Failed: 1}) || len(r.Coverage) != 2 || len(r.Findings) != 1 {
		t.Fatalf("got %+v", r)
	}
	if got := r.Coverage[0].Branches; got != (result.Share{Covered: 6, Total: 6}) {
		t.Errorf("the branches of three conditions: %+v", got)
	}
	if hint := r.Findings[0].Hint; !strings.HasSuffix(hint, "Reproduce with: check inner=true outer=true") {
		t.Errorf("the hint is %q", hint)
	}
	if !slices.Equal(r.NotValidated, []string{"example.com/v1/Widget"}) {
		t.Errorf("not validated: %q", r.NotValidated)
	}
}

// manySwitches has more combinations than any budget here. Each gives another text, and some a duplicate key.
func manySwitches(t *testing.T) string {
	values, template := "", configMap+"data:\n  always: x\n"
	for i := range 12 {
		values += fmt.Sprintf("s%d: false\n", i)
		template += fmt.Sprintf("{{- if .Values.s%d }}\n  k%d: v%[1]d\n{{- end }}\n", i, i%8)
	}
	return testchart.Write(t, chartOf(values, template))
}

func TestTheBudgetBoundsEveryRender(t *testing.T) {
	folder := manySwitches(t)
	for _, budget := range []int{1, 2, waveSize + 1, 43} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			var renders atomic.Int64
			spy := &lint.Rule{ID: "acme/spy", Severity: result.Note, Release: func(*lint.Pass) { renders.Add(1) }}
			mustRun(t, folder, run.Options{Rules: []*lint.Rule{spy}}, optionsFor(budget))
			if got := int(renders.Load()); got > budget || got < (budget+1)/2 {
				t.Errorf("%d renders were checked", got)
			}
		})
	}
}

func TestAShortBudgetIsNoPassInSilence(t *testing.T) {
	r := mustRun(t, manySwitches(t), run.Options{}, optionsFor(1))
	if !slices.ContainsFunc(r.Findings, func(f result.Finding) bool { return f.Rule == "unexplored" && strings.Contains(f.Hint, "--budget") }) {
		t.Errorf("got %q", faultsOf(r))
	}
}

func TestTheSearchEndsWhenNothingIsLeftToTry(t *testing.T) {
	own, spent := optionsFor(1000), 0
	own.Progress = func(_ string, done int) { spent = done }
	mustRun(t, testchart.Write(t, chartOf("a: false", "{{ if .Values.a }}{{ end }}")), run.Options{KubeVersion: "1.37"}, own)
	if spent < 2 || spent > 12 {
		t.Errorf("spent %d renders on one switch", spent)
	}
}

func TestTheSeedAloneDecidesWhatIsTried(t *testing.T) {
	folder := manySwitches(t)
	explore := func(seed uint64, options run.Options) (*result.Result, map[string]bool) {
		var mu sync.Mutex
		rendered := map[string]bool{}
		options.Rules = []*lint.Rule{{ID: "acme/spy", Severity: result.Note, Release: func(p *lint.Pass) {
			mu.Lock()
			defer mu.Unlock()
			rendered[p.Documents[0].File.Text] = true
		}}}
		own := optionsFor(200)
		own.Seed = seed
		return mustRun(t, folder, options, own), rendered
	}
	want, wantRendered := explore(1, run.Options{Workers: 1})
	if len(want.Findings) == 0 {
		t.Fatal("no combination has a duplicate key, so there is nothing to compare")
	}
	for name, options := range map[string]run.Options{"again": {Workers: 1}, "three workers": {Workers: 3}, "sixteen workers": {Workers: 16}, "no cache": {NoCache: true}} {
		if got, rendered := explore(1, options); !reflect.DeepEqual(got, want) || !maps.Equal(rendered, wantRendered) {
			t.Errorf("%s: %d renders give %q, and at first %d gave %q", name, len(rendered), faultsOf(got), len(wantRendered), faultsOf(want))
		}
	}
	if _, rendered := explore(2, run.Options{Workers: 1}); maps.Equal(rendered, wantRendered) {
		t.Error("another seed tries the same combinations")
	}
}

func TestUsageErrors(t *testing.T) {
	folder := testchart.Write(t, nil)
	for _, row := range []struct {
		name    string
		options run.Options
		budget  int
		want    string
	}{
		{"no budget", run.Options{Paths: []string{folder}}, 0, "--budget must be at least 1"},
		{"a shared option", run.Options{Paths: []string{folder}, Helm: 2}, 1, "--helm takes 3 or 4"},
		{"no chart", run.Options{Paths: []string{filepath.Join(folder, "files")}}, 1, "Chart.yaml"},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := Run(t.Context(), row.options, optionsFor(row.budget))
			testchart.WantError(t, err, row.want)
		})
	}
}

func TestAnInterruptedSearchGivesNoResultAndSavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	folder, own := manySwitches(t), optionsFor(100)
	own.Save = true
	own.Progress = func(string, int) { cancel() }
	if r, err := Run(ctx, run.Options{Paths: []string{folder}}, own); r != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", r, err)
	}
	if suite.Exists(filepath.Join(folder, "chartrig.yaml")) {
		t.Error("a config is saved")
	}
}

func TestOwnSubchartsHaveTheirCoverage(t *testing.T) {
	r := mustRun(t, testchart.Write(t, withSubchart("", "{{ if .Values.deep }}{{ end }}")), run.Options{}, optionsFor(100))
	if subcharts := r.Coverage[0].Subcharts; len(subcharts) != 1 || subcharts[0].Branches != (result.Share{Covered: 2, Total: 2}) {
		t.Errorf("got %+v", subcharts)
	}
}

// BenchmarkExplore explores a chart of forty components, each with switches and values of its own.
func BenchmarkExplore(b *testing.B) {
	files := map[string]string{}
	for i := range 40 {
		files["values.yaml"] += fmt.Sprintf("c%d: {enabled: false, hostNetwork: false, annotations: {}, tolerations: [], port: 80}\n", i)
		files[fmt.Sprintf("templates/c%d.yaml", i)] = strings.ReplaceAll(`{{- with .Values.NAME }}{{ if .enabled }}
apiVersion: v1
kind: Pod
metadata:
  name: NAME
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  hostNetwork: {{ .hostNetwork }}
  tolerations: {{- toYaml .tolerations | nindent 4 }}
  containers: [{name: a, image: a, ports: [{containerPort: {{ .port }}}]}]
{{- end }}{{ end }}`, "NAME", fmt.Sprint("c", i))
	}
	folder := testchart.Write(b, files)
	for b.Loop() {
		mustRun(b, folder, run.Options{}, optionsFor(1600))
	}
}

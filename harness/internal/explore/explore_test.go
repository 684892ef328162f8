package explore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/coverage"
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
		Command: func(_ string, trial Trial, _ verdict.FlagMask) string { return "check " + spell(trial) },
	}
}

func mustRun(t *testing.T, folder string, options run.Options, own Options) *result.Result {
	t.Helper()
	options.Paths = []string{folder}
	r, err := Run(t.Context(), options, own)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// faultsOf spells the errors and warnings as "rule file:line conditions".
func faultsOf(r *result.Result) (faults []string) {
	for _, f := range r.Findings {
		if f.Severity != result.Note {
			faults = append(faults, strings.TrimSpace(fmt.Sprintf("%s %s:%d %s", f.Rule, filepath.Base(f.File), f.Line, strings.Join(f.When, " "))))
		}
	}
	return faults
}

func TestWhatIsReported(t *testing.T) {
	const onOldKubernetes = configMap + "{{- if and .Values.a (semverCompare \"<1.25-0\" .Capabilities.KubeVersion.Version) }}\nbogus: 1\n{{- end }}{{ if .Values.a }}{{ end }}"
	mark := func(path string) string { return fmt.Sprintf("%s=%q", path, probeMark(pathOf(path))) }
	noImmutable := &lint.Rule{ID: "acme/mutable", Severity: result.Warning, Object: func(p *lint.ObjectPass) {
		if p.Get("immutable") == true {
			p.Report(pathOf("immutable"), "is set", "")
		}
	}}
	for _, row := range []struct {
		name    string
		files   map[string]string
		options run.Options
		want    []string
	}{
		{name: "a sound chart", files: chartOf(switches, strings.Replace(behindTwoSwitches, "bogus: 1", "data: {}", 1))},
		{name: "a fault behind two switches", files: chartOf(switches, behindTwoSwitches), want: []string{"unknown-field a.yaml:9 inner=true outer=true"}},
		{
			name: "the user's values are the start", files: chartOf(switches, behindTwoSwitches), options: run.Options{Set: []string{"outer=true"}},
			want: []string{"unknown-field a.yaml:9 inner=true"},
		},
		{name: "a fault of the defaults needs no values", files: chartOf("{outer: true, inner: true, other: false}", behindTwoSwitches), want: []string{"unknown-field a.yaml:9"}},
		{
			name:  "two switches that meet only in a combination",
			files: chartOf("{a: false, b: false}", configMap+"{{- if .Values.a }}\ndata: {a: x}\n{{- end }}\n{{- if .Values.b }}\ndata: {b: x}\n{{- end }}"),
			want:  []string{"duplicate-key a.yaml:9 a=true b=true"},
		},
		{
			name: "a word that the template compares with", files: chartOf("mode: a", configMap+"{{- if eq .Values.mode \"b\" }}\nbogus: 1\n{{- end }}"),
			want: []string{`unknown-field a.yaml:6 mode="b"`},
		},
		{
			name: "a count", files: chartOf("replicas: 1", "{{- range until (int .Values.replicas) }}\n"+configMap+"{{- end }}"),
			want: []string{"missing-separator a.yaml:2 replicas=3"},
		},
		{name: "the oldest Kubernetes", files: chartOf("a: false", onOldKubernetes), want: []string{"unknown-field a.yaml:6 a=true kubeVersion=1.20"}},
		{name: "but not under --kube-version", files: chartOf("a: false", onOldKubernetes), options: run.Options{KubeVersion: "1.37"}},
		{name: "nor if the chart rules it out", files: withFiles(chartOf("a: false", onOldKubernetes), map[string]string{"Chart.yaml": `{apiVersion: v2, name: c, version: 1.0.0, kubeVersion: ">=1.25.0-0"}`})},
		{name: "a required value is no fault", files: chartOf(`team: ""`, configMap+`data: {a: {{ required "team is needed" .Values.team }} }`)},
		{
			name:  "a fault behind two required values",
			files: chartOf(`{team: "", unit: ""}`, configMap+`bogus: {{ required "no" .Values.team }}{{ required "unit is needed" .Values.unit }}`),
			want:  []string{"unknown-field a.yaml:5 " + mark("team") + " " + mark("unit")},
		},
		{
			name:  "a fault behind a value that the schema requires",
			files: withFiles(chartOf("", configMap+"bogus: 1"), map[string]string{"values.schema.json": `{"required": ["team"], "properties": {"team": {"type": "string"}}}`}),
			want:  []string{"unknown-field a.yaml:5 " + mark("team")},
		},
		{name: "a refused switch is no fault", files: chartOf("old: false", configMap+`{{ if .Values.old }}{{ fail "gone" }}{{ end }}`)},
		{name: "a chart that nothing satisfies", files: chartOf("", `{{ fail "never" }}`), want: []string{"template-refusal a.yaml:1"}},
		{name: "a chart that does not load", files: chartOf("a: 1\nb: c: d\n", configMap), want: []string{"load-error values.yaml:2"}},
		{
			name:  "a sample shows wrong indentation",
			files: chartOf("annotations: {}", configMap+"  {{- with .Values.annotations }}\n  annotations:\n  {{ toYaml . | indent 4 }}\n  {{- end }}"),
			want:  []string{`indent a.yaml:7 annotations={"example.com/one":"first","example.com/two":"second"}`},
		},
		{name: "the server refuses a word that the chart hands on", files: chartOf("policy: Always", pod+container+"  restartPolicy: {{ .Values.policy }}\n{{- if eq .Values.policy \"Odd\" }}{{ end }}")},
		{name: "the server refuses a sample", files: chartOf(`policy: ""`, pod+container+"{{- with .Values.policy }}\n  restartPolicy: {{ . }}\n{{- end }}")},
		{
			name:  "a default of the wrong shape",
			files: chartOf("tolerations: {}", pod+container+"{{- with .Values.tolerations }}\n  tolerations: {{ toJson . }}\n{{- end }}"),
			want:  []string{`values-shape values.yaml:1 tolerations=[{"effect":"NoSchedule","key":"dedicated","operator":"Equal","value":"app"},{"key":"spot","operator":"Exists"}]`},
		},
		{
			name: "a subchart is switched on, and its values are left alone",
			files: map[string]string{
				"Chart.yaml":  "{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled}]}",
				"values.yaml": "sub: {enabled: false, deep: false}", "templates/main.yaml": "{{ if .Values.sub.deep }}{{ end }}",
				"charts/sub/Chart.yaml":       "{apiVersion: v2, name: sub, version: 1.0.0}",
				"charts/sub/templates/a.yaml": configMap + "bogus: 1\n{{- if .Values.deep }}\nother: 1\n{{- end }}",
			},
			want: []string{"unknown-field a.yaml:5 sub.enabled=true"},
		},
		{
			name: "a team's own rule", files: chartOf(switches, behindTwoSwitches), options: run.Options{Rules: []*lint.Rule{noImmutable}},
			want: []string{"unknown-field a.yaml:9 inner=true outer=true", "acme/mutable a.yaml:6 other=true"},
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			r := mustRun(t, testchart.Write(t, row.files), row.options, optionsFor(100))
			if got := faultsOf(r); !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
			if len(r.Cases) != 1 || (r.Status == result.Passed) != (row.want == nil) {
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

// The name waitFor says nothing, so only the field that it lands in can tell that it takes gates.
func TestAProbeIsFollowedByASampleOfItsFieldsType(t *testing.T) {
	var sawGates atomic.Bool
	spy := &lint.Rule{ID: "acme/spy", Severity: result.Note, Object: func(p *lint.ObjectPass) {
		if p.Value(pathOf("spec.schedulingGates[1].name")) != nil {
			sawGates.Store(true)
		}
	}}
	folder := testchart.Write(t, chartOf("waitFor: []", pod+container+"  schedulingGates: {{ toJson .Values.waitFor }}"))
	if r := mustRun(t, folder, run.Options{Rules: []*lint.Rule{spy}}, optionsFor(100)); r.Status != result.Passed || !sawGates.Load() {
		t.Errorf("the run has the faults %q, and rendered two gates: %t", faultsOf(r), sawGates.Load())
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

func TestTheSearchSpendsExactlyItsBudget(t *testing.T) {
	folder := manySwitches(t)
	for _, budget := range []int{1, 2, waveSize + 1, 43} {
		t.Run(fmt.Sprint(budget), func(t *testing.T) {
			own, spent := optionsFor(budget), 0
			own.Progress = func(_ string, done int) { spent = done }
			if mustRun(t, folder, run.Options{}, own); spent != budget {
				t.Errorf("spent %d renders", spent)
			}
		})
	}
}

func TestTheSearchEndsWhenNothingIsLeftToTry(t *testing.T) {
	own, spent := optionsFor(1000), 0
	own.Progress = func(_ string, done int) { spent = done }
	mustRun(t, testchart.Write(t, chartOf("a: false", "{{ if .Values.a }}{{ end }}")), run.Options{KubeVersion: "1.37"}, own)
	if spent < 2 || spent > 3 { // the switch may also be set to its default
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
		own := optionsFor(60)
		own.Seed = seed
		return mustRun(t, folder, options, own), rendered
	}
	want, wantRendered := explore(1, run.Options{Workers: 1})
	if len(want.Findings) == 0 {
		t.Fatal("no combination has a duplicate key, so there is nothing to compare")
	}
	for name, options := range map[string]run.Options{"again": {Workers: 1}, "three workers": {Workers: 3}, "sixteen workers": {Workers: 16}} {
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

func TestWhereCasesAreSaved(t *testing.T) {
	const own, stale = "cases: [{name: mine}]\n", savedHeader + "cases: [{name: stale}]\n"
	for _, row := range []struct {
		name             string
		files            map[string]string
		saved, wantError string
	}{
		{name: "a chart with no config", saved: "chartrig.yaml"},
		{name: "an earlier result is replaced", files: map[string]string{"chartrig.yaml": stale}, saved: "chartrig.yaml"},
		{name: "beside the user's config", files: map[string]string{"chartrig.yaml": own}, saved: "explored/chartrig.yaml"},
		{
			name: "a result that has lost its first line", files: map[string]string{"chartrig.yaml": own, "explored/chartrig.yaml": "discover: false\ncases: [{name: edited}]\n"},
			wantError: "explored/chartrig.yaml is not as explore wrote it",
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			folder, options := testchart.Write(t, withFiles(chartOf(switches, behindTwoSwitches), row.files)), optionsFor(100)
			options.Save = true
			read := func(name string) string { return string(testchart.Must(os.ReadFile(filepath.Join(folder, name)))) }
			if got := strings.Join(mustRun(t, folder, run.Options{}, options).Errors, "\n"); (got == "") != (row.wantError == "") || !strings.Contains(got, row.wantError) {
				t.Errorf("got the errors %q, want %q", got, row.wantError)
			}
			if row.saved != "" && !strings.Contains(read(row.saved), "explored/finding-1") {
				t.Errorf("%s holds\n%s", row.saved, read(row.saved))
			}
			for name, text := range row.files {
				if name != row.saved && read(name) != text {
					t.Errorf("%s has become\n%s", name, read(name))
				}
			}
		})
	}
}

func TestSavedCasesReproduceTheFindings(t *testing.T) {
	template := behindTwoSwitches + "{{- if semverCompare \"<1.25-0\" .Capabilities.KubeVersion.Version }}\nold: 1\n{{- end }}"
	folder, own := testchart.Write(t, chartOf(switches, template)), optionsFor(100)
	own.Save = true
	mustRun(t, folder, run.Options{}, own)
	runner := testchart.Must(run.New(t.Context(), run.Options{Paths: []string{folder}, Run: "explored/"}))
	loaded := testchart.Must(chart.Load(folder, chart.Options{}))
	tally := coverage.New(loaded)
	var got []string
	for _, c := range suite.Installations(testchart.Must(runner.Plan()).Picked) {
		if strings.Contains(c.Name, "coverage-") {
			runner.Render(t.Context(), run.Case{Case: c, Coverage: tally.Add})
			continue
		}
		o, _ := runner.Evaluate(t.Context(), run.Case{Case: c})
		for _, f := range o.Findings {
			got = append(got, fmt.Sprint(f.At.Path, " has a snapshot: ", c.Snapshot))
		}
	}
	slices.Sort(got)
	if want := []string{"bogus has a snapshot: false", "old has a snapshot: false"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := tally.Report().Branches; got != (result.Share{Covered: 8, Total: 8}) {
		t.Errorf("the cases for coverage reach %+v of the branches", got)
	}
}

package explore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/coverage"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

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
			if row.saved != "" && !strings.Contains(read(row.saved), "explored/finding-unknown-field-a") {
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

// runSaved saves a chart's cases and evaluates them. It returns their names, their errors and warnings, and their coverage.
func runSaved(t *testing.T, files map[string]string) (folder string, names, faults []string, branches result.Share) {
	t.Helper()
	folder, own := testchart.Write(t, files), optionsFor(300)
	own.Save = true
	if r := mustRun(t, folder, run.Options{}, own); len(r.Errors) > 0 {
		t.Fatal(r.Errors)
	}
	runner := testchart.Must(run.New(t.Context(), run.Options{Paths: []string{folder}}))
	tally := coverage.New(testchart.Must(chart.Load(folder, chart.Options{})))
	for _, c := range suite.Installations(testchart.Must(runner.Plan()).Picked) {
		o, _ := runner.Evaluate(t.Context(), run.Case{Case: c, Coverage: tally.Add})
		r := testchart.Must(verdict.NewAggregator(runner).Aggregate(t.Context(), o))
		names, faults = append(names, c.Name), append(faults, faultsOf(r)...)
	}
	return folder, names, faults, tally.Report().Branches
}

func TestSavedCasesReproduceTheFindingsAndKeepTheCoverage(t *testing.T) {
	_, names, faults, branches := runSaved(t, chartOf(switches, behindTwoSwitches))
	if want := []string{"defaults", "explored/finding-unknown-field-a", "explored/coverage-other-outer"}; !slices.Equal(names, want) {
		t.Errorf("got the cases %q, want %q", names, want)
	}
	if !slices.Equal(faults, []string{"unknown-field a.yaml:9"}) || branches != (result.Share{Covered: 6, Total: 6}) {
		t.Errorf("they have %q, and reach %+v", faults, branches)
	}
}

func TestManySwitchesAreSavedAsOneCase(t *testing.T) {
	values, template := "", configMap+"data:\n  always: x\n"
	for i := range 20 {
		values += fmt.Sprintf("s%d: false\n", i)
		template += fmt.Sprintf("{{- if .Values.s%d }}\n  k%[1]d: v\n{{- end }}\n", i)
	}
	if _, names, faults, branches := runSaved(t, chartOf(values, template)); len(names) != 2 || faults != nil || branches.Covered != branches.Total {
		t.Errorf("the cases %q have %q, and reach %+v", names, faults, branches)
	}
}

func TestSavedCasesKeepTheConfigsSettings(t *testing.T) {
	template := configMap + "data: {team: {{ required \"no\" .Values.team }}, key: {{ randAlpha 8 }}}\n{{- if .Values.a }}\nimmutable: true\n{{- end }}"
	folder, names, faults, branches := runSaved(t, withFiles(chartOf(`{a: false, team: ""}`, template), map[string]string{
		"chartrig.yaml": `{set: {team: blue}, rules: {unstable-output: "off"}, kubeVersions: ["1.30"]}`,
	}))
	if want := []string{"defaults@k1.30", "explored/coverage-a@k1.30"}; !slices.Equal(names, want) || faults != nil || branches.Covered != branches.Total {
		t.Errorf("the cases %q have %q, and reach %+v", names, faults, branches)
	}
	if chart.IsPackaged(folder, "explored/chartrig.yaml") {
		t.Error("helm package would take the saved cases in")
	}
}

package unittest_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testchart"
	"github.com/chartrig/chartrig/harness/internal/unittest"
)

const (
	template = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  text: {{ .Values.text }}\n"
	passes   = "{it: a, asserts: [{equal: {path: data.text, value: hello}}]}"
	fails    = "{it: b, asserts: [{equal: {path: data.text, value: other}}]}"
)

func suiteOf(tests ...string) string {
	return "suite: s\ntemplates: [a.yaml]\ntests: [" + strings.Join(tests, ", ") + "]\n"
}

// enterChart writes a chart with one suite and some more files, and goes there.
func enterChart(t *testing.T, more map[string]string, tests ...string) {
	files := map[string]string{"templates/a.yaml": template, "tests/a_test.yaml": suiteOf(tests...)}
	maps.Copy(files, more)
	t.Chdir(testchart.Write(t, files))
}

func runSuites(t *testing.T, options run.Options, own unittest.Options) (*result.Result, error) {
	options.Paths = []string{"."}
	if own.Files == nil {
		own.Files = []string{"tests/*_test.yaml"}
	}
	return unittest.Run(t.Context(), options, own)
}

// summary spells each test's status, each finding and each error.
func summary(r *result.Result) string {
	var parts []string
	for _, c := range r.Cases {
		parts = append(parts, string(c.Status))
	}
	for _, f := range r.Findings {
		parts = append(parts, fmt.Sprint(f.Severity, " ", f.Rule))
	}
	return strings.Join(append(parts, r.Errors...), ", ")
}

func TestRun(t *testing.T) {
	const (
		misspelt = "{it: c, sett: {}, asserts: [{isKind: {of: ConfigMap}}]}"
		number   = "{it: d, set: {text: 1}, asserts: [{isKind: {of: ConfigMap}}]}"
	)
	subchart := map[string]string{
		"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/sub/values.yaml": "text: other",
		"charts/sub/templates/a.yaml": template, "charts/sub/tests/a_test.yaml": suiteOf(fails),
	}
	needsNumber := map[string]string{"values.schema.json": `{"properties": {"text": {"type": "number"}}}`}
	with := func(options run.TestOptions) unittest.Options { return unittest.Options{TestOptions: options} }
	for _, row := range []struct {
		name    string
		tests   []string
		files   map[string]string
		options run.Options
		own     unittest.Options
		want    string
	}{
		{name: "each test is a case", tests: []string{passes, fails, "{it: c, skip: {reason: later}}"}, want: "passed, failed, skipped"},
		{name: "--failfast", tests: []string{passes, fails, number}, options: run.Options{Workers: 4}, own: with(run.TestOptions{FailFast: true}), want: "passed, failed"},
		{name: "--run", tests: []string{passes, fails}, options: run.Options{Run: "a_test.yaml/a$"}, want: "passed"},
		{name: "--run picks nothing", tests: []string{passes}, options: run.Options{Run: "absent"}, want: "no test matches --run absent"},
		{name: "no suite is found", tests: []string{passes}, own: unittest.Options{Files: []string{"other/*"}}, want: "there is no test to run: nothing matches other/* in ."},
		{name: "--values", tests: []string{passes, fails}, files: map[string]string{"more.yaml": "text: other"}, own: unittest.Options{Values: []string{"mo*.yaml"}}, want: "failed, passed"},
		{name: "a misspelt key", tests: []string{misspelt}, want: "passed, note suite-typo"},
		{name: "under --strict", tests: []string{misspelt}, own: with(run.TestOptions{Strict: true}), want: "failed, error suite-typo"},
		{name: "the rules do not run by default", tests: []string{number}, want: "passed"},
		{
			name: "--rules judges only the suite's templates", tests: []string{passes, number}, own: with(run.TestOptions{Rules: true}),
			files: map[string]string{"templates/b.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, bogus: 1}"}, want: "passed, failed, error wrong-type",
		},
		{
			name: "--rules where the whole chart does not render", tests: []string{passes}, own: with(run.TestOptions{Rules: true}),
			files: map[string]string{"templates/b.yaml": `{{ fail "stop" }}`}, want: "passed, note suite-unjudged",
		},
		{name: "the values break the schema", tests: []string{passes}, files: needsNumber, want: "failed, error values-schema"},
		{name: "--skip-schema-validation", tests: []string{passes}, files: needsNumber, own: with(run.TestOptions{SkipSchema: true}), want: "passed"},
		{name: "a post-renderer needs its flag", tests: []string{"{it: a, postRenderer: {cmd: cat}, asserts: [{isKind: {of: ConfigMap}}]}"}, want: "failed, error suite-error"},
		{name: "a chart that does not load", tests: []string{passes, fails}, files: map[string]string{"values.yaml": "a: b: c"}, want: "failed, error load-error"},
		{name: "a subchart's suite sees its own values", tests: []string{passes}, files: subchart, own: unittest.Options{Subcharts: true}, want: "passed, passed"},
		{name: "and runs only if asked for", tests: []string{passes}, files: subchart, want: "passed"},
		{
			name: "--chart-tests-path", tests: []string{passes}, own: unittest.Options{TestsChart: "gen"}, want: "passed, failed",
			files: map[string]string{"gen/Chart.yaml": "{apiVersion: v2, name: gen, version: 1.0.0}", "gen/templates/b_test.yaml": suiteOf(fails)},
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			enterChart(t, row.files, row.tests...)
			r := testchart.Must(runSuites(t, row.options, row.own))
			if got := summary(r); got != row.want || (r.Status == result.Passed) != (r.Summary.Failed+len(r.Errors) == 0) {
				t.Errorf("the run has %s with %s, want %s", r.Status, got, row.want)
			}
		})
	}
}

func TestTheLifeOfASnapshot(t *testing.T) {
	enterChart(t, map[string]string{"more.yaml": "text: other"}, "{it: a, asserts: [{matchSnapshot: {path: data.text}}]}")
	changed := unittest.Options{Values: []string{"more.yaml"}, Create: true}
	for _, step := range []struct {
		name         string
		update       bool
		own          unittest.Options
		want, stored string
	}{
		{"CI stores none", false, unittest.Options{}, "failed", ""},
		{"another run does", false, unittest.Options{Create: true}, "passed", "hello"},
		{"CI then passes", false, unittest.Options{}, "passed", "hello"},
		{"a change fails", false, changed, "failed", "hello"},
		{"until it is stored", true, changed, "passed", "other"},
	} {
		got := summary(testchart.Must(runSuites(t, run.Options{Update: step.update}, step.own)))
		text, err := os.ReadFile("tests/__snapshot__/a_test.yaml.snap")
		if got != step.want || (err != nil) != (step.stored == "") || !strings.Contains(string(text), step.stored) {
			t.Fatalf("%s: got %s and the file %q (%v)", step.name, got, text, err)
		}
	}
}

func TestUsageErrors(t *testing.T) {
	enterChart(t, nil, passes)
	for _, row := range []struct {
		name string
		own  unittest.Options
		want string
	}{
		{"a glob of values that matches nothing", unittest.Options{Values: []string{"absent"}}, "--values: no file matches absent"},
		{"a chart of tests that is not there", unittest.Options{TestsChart: "absent"}, "--chart-tests-path: "},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := runSuites(t, run.Options{}, row.own)
			testchart.WantError(t, err, row.want)
		})
	}
}

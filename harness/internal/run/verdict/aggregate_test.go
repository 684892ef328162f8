package verdict_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// Each switch gives one finding of the severity that it names. The error is at line 5.
const template = `apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Values.name }} }
data:
{{ if .Values.error }}  number: 1{{ end }}
{{ if .Values.warning }}  random: x{{ randAlpha 8 }}{{ end }}
  other: x
{{ if .Values.note }}immutable: null{{ end }}
{{ if .Values.fatal }}{{ fail "stop" }}{{ end }}
`

func evaluate(t *testing.T, options run.Options, config string) (*verdict.Aggregator, []*run.Outcome) {
	t.Helper()
	options.Paths = []string{testchart.Write(t, map[string]string{
		"templates/a.yaml": template, "values.yaml": "{name: a, error: false, warning: false, note: false, fatal: false}", "chartrig.yaml": "{discover: false, " + config + "}",
	})}
	runner := testchart.Must(run.New(t.Context(), options))
	var outcomes []*run.Outcome
	for _, c := range suite.Installations(testchart.Must(runner.Plan()).Picked) {
		o, _ := runner.Evaluate(t.Context(), run.Case{Case: c, Stored: &helmunittest.Snapshots{}})
		outcomes = append(outcomes, o)
	}
	return verdict.NewAggregator(runner), outcomes
}

func aggregate(t *testing.T, options run.Options, config string) *result.Result {
	t.Helper()
	aggregator, outcomes := evaluate(t, options, config)
	return testchart.Must(aggregator.Aggregate(t.Context(), outcomes...))
}

func TestTheVerdictOfACase(t *testing.T) {
	const typeError = "{rule: wrong-type, file: ./templates/a.yaml, line: 5, object: ConfigMap/a, path: data.number}"
	for _, row := range []struct {
		name, on, failOn string
		// policy holds keys of the config, and keys those of the case.
		policy, keys, want string
	}{
		{name: "no finding", want: "passed"},
		{name: "a note", on: "note", want: "passed, note"},
		{name: "a warning", on: "warning", want: "failed, warning"},
		{name: "a warning under --fail-on error", on: "warning", failOn: "error", want: "passed, warning"},
		{name: "an error under --fail-on error", on: "error", failOn: "error", want: "failed, error"},
		{name: "an error under --fail-on never", on: "error", failOn: "never", want: "passed, error"},
		{name: "a fatal error always fails", on: "fatal", failOn: "never", policy: "ignore: [{file: '**', reason: known}],", want: "failed, error"},
		{name: "a raised note", on: "note", policy: "rules: {null-field: error},", want: "failed, error"},
		{name: "a rule that is off", on: "error", policy: "rules: {wrong-type: off},", want: "passed"},
		{name: "an ignored error", on: "error", policy: "ignore: [{rule: wrong-type, reason: known}],", want: "passed, error known"},
		{name: "an expected error", on: "error", keys: "expect: [" + typeError + "]", want: "passed, error expected"},
		{name: "an expected refusal", on: "fatal", keys: "expect: [{rule: template-refusal}]", want: "passed, error expected"},
		{name: "a note beside it", on: "error note", keys: "expect: [" + typeError + "]", want: "passed, error expected, note"},
		{name: "a warning beside it, whatever --fail-on says", on: "error warning", failOn: "never", keys: "expect: [" + typeError + "]", want: "failed, error expected, warning"},
		{name: "the expected fault is fixed", keys: "expect: [" + typeError + "]", want: "failed, expect"},
		{name: "another rule is expected", on: "error", keys: "expect: [{rule: indent}]", want: "failed, error, expect"},
		{name: "another file", on: "error", keys: "expect: [{rule: wrong-type, file: templates/b.yaml}]", want: "failed, error, expect"},
		{name: "another line", on: "error", keys: "expect: [{rule: wrong-type, line: 6}]", want: "failed, error, expect"},
		{name: "another object", on: "error", keys: "expect: [{rule: wrong-type, object: ConfigMap/b}]", want: "failed, error, expect"},
		{name: "another path", on: "error", keys: "expect: [{rule: wrong-type, path: data}]", want: "failed, error, expect"},
		{name: "a failed assertion", failOn: "never", keys: "asserts: [{isKind: {of: Pod}}]", want: "failed, isKind"},
		{name: "an expected one", keys: "asserts: [{isKind: {of: Pod}}], expect: [{rule: assertion}]", want: "passed, isKind"},
	} {
		t.Run(row.name, func(t *testing.T) {
			options := run.Options{FailOn: row.failOn}
			for name := range strings.FieldsSeq(row.on) {
				options.Set = append(options.Set, name+"=true")
			}
			r := aggregate(t, options, row.policy+"cases: [{name: c, "+row.keys+"}]")
			got := string(r.Status)
			for _, f := range r.Findings {
				got += strings.TrimSpace(fmt.Sprint(", ", f.Severity, " ", f.Ignored))
				if f.Expected {
					got += " expected"
				}
			}
			for _, a := range r.Cases[0].Assertions {
				got += ", " + a.Type
			}
			if got != row.want || r.Cases[0].Status != r.Status {
				t.Errorf("got %q with a case that has %s, want %q", got, r.Cases[0].Status, row.want)
			}
		})
	}
}

func TestWhichStatesOfASnapshotFailACase(t *testing.T) {
	aggregator, outcomes := evaluate(t, run.Options{FailOn: "never"}, "cases: [{name: c}]")
	for state, want := range map[result.SnapshotState]result.Status{
		result.SnapshotMissing: result.Failed, result.SnapshotDiffers: result.Failed,
		result.SnapshotMatches: result.Passed, result.SnapshotCreated: result.Passed, result.SnapshotUpdated: result.Passed, result.SnapshotRemoved: result.Passed,
	} {
		t.Run(string(state), func(t *testing.T) {
			outcomes[0].SnapshotState = state
			r := testchart.Must(aggregator.Aggregate(t.Context(), outcomes...))
			if r.Status != want {
				t.Errorf("the run has %s, want %s", r.Status, want)
			}
		})
	}
}

func TestEqualFindingsAreReportedOnce(t *testing.T) {
	for _, row := range []struct {
		name, cases string
		want        []string
	}{
		{"in all cases", "{name: c, set: {error: true}, matrix: {size: [1, 2]}}", []string{"wrong-type in 2 when []"}},
		{"under one value", "{name: c, matrix: {error: [false, true], size: [1, 2]}}", []string{"wrong-type in 2 when [error=true]"}},
		{"another object is another finding", "{name: a, set: {error: true}}, {name: b, set: {error: true, name: b}}", []string{"wrong-type in 1 when [name=a]", "wrong-type in 1 when [name=b]"}},
		{"errors come first", "{name: a, set: {note: true}}, {name: b, set: {error: true}}", []string{"wrong-type in 1 when [error=true]", "null-field in 1 when [error=false]"}},
		{
			"an expected one stays apart", "{name: a, set: {error: true}}, {name: b, set: {error: true}, expect: [{rule: wrong-type}]}",
			[]string{"wrong-type in 1 when []", "wrong-type in 1 when []"},
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			var got []string
			for _, f := range aggregate(t, run.Options{}, "cases: ["+row.cases+"]").Findings {
				if f.Rule != "unread-value" {
					got = append(got, fmt.Sprintf("%s in %d when %s", f.Rule, len(f.Cases), f.When))
				}
			}
			if !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func TestAnInterruptedRunHasNoResult(t *testing.T) {
	aggregator, outcomes := evaluate(t, run.Options{}, "cases: [{name: c}]")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if r, err := aggregator.Aggregate(ctx, outcomes...); r != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, %v", r, err)
	}
}

func TestJoin(t *testing.T) {
	// part has one entry in each list for each name.
	part := func(status result.Status, summary result.Summary, notValidated []string, names ...string) *result.Result {
		r := result.New()
		r.Status, r.Summary = status, summary
		r.NotValidated = append(r.NotValidated, notValidated...)
		for _, name := range names {
			r.Cases = append(r.Cases, result.Case{ID: name})
			r.Findings = append(r.Findings, result.Finding{Message: name})
			r.Snapshots = append(r.Snapshots, result.Snapshot{Path: name})
			r.Coverage = append(r.Coverage, result.Coverage{Chart: name})
			r.Errors = append(r.Errors, name)
		}
		return r
	}
	passed := part(result.Passed, result.Summary{Passed: 1, Skipped: 2}, []string{"y", "z"}, "b")
	failed := part(result.Failed, result.Summary{Passed: 3, Failed: 4}, []string{"x", "y"}, "c")
	for _, row := range []struct {
		name  string
		parts []*result.Result
		want  *result.Result
	}{
		{"nothing", nil, result.New()},
		{"one part", []*result.Result{passed}, passed},
		{"a failure stays, and so does the order", []*result.Result{failed, passed}, part(result.Failed, result.Summary{Passed: 4, Failed: 4, Skipped: 2}, []string{"x", "y", "z"}, "c", "b")},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := verdict.Join(row.parts...); !reflect.DeepEqual(got, row.want) {
				t.Errorf("got %+v, want %+v", got, row.want)
			}
		})
	}
}

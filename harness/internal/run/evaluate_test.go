package run_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Values.text }}\n"

// plan returns the cases of a chart with one template and a config.
func plan(t *testing.T, options run.Options, template, config string) (*run.Runner, []*suite.Case) {
	t.Helper()
	options.Paths = []string{testchart.Write(t, map[string]string{"templates/a.yaml": template, "chartrig.yaml": config})}
	runner := testchart.Must(run.New(t.Context(), options))
	return runner, suite.Installations(testchart.Must(runner.Plan()).Picked)
}

// summary lists the rules of the findings, the failed assertions, and the outcome's flags.
func summary(o *run.Outcome) string {
	var parts []string
	for _, f := range o.Findings {
		parts = append(parts, fmt.Sprint(f.Level(), ":", f.Rule.ID))
	}
	for _, failure := range o.Failures {
		parts = append(parts, "failed:"+failure.Assertion.Type)
	}
	if o.Broken {
		parts = append(parts, "broken")
	}
	if o.Skipped {
		parts = append(parts, "skipped")
	}
	return strings.Join(parts, " ")
}

func TestScopes(t *testing.T) {
	const badDocument = "\n---\na: b: c"
	for _, row := range []struct{ name, template, keys, everything, installable string }{
		{"a sound chart", configMap, "", "", ""},
		{"a fault that Helm lets through", configMap + "bogus: 1", "", "error:unknown-field", ""},
		{"an assertion", configMap, "asserts: [{isKind: {of: Pod}}]", "failed:isKind", ""},
		{"a refusal", `{{ fail "stop" }}`, "", "error:template-refusal broken", "error:template-refusal broken"},
		{"a refusal that an assertion expects", `{{ fail "stop" }}`, "asserts: [{failedTemplate: {errorMessage: stop}}]", "broken", "broken"},
		{"output that does not parse", configMap + "bogus: 1" + badDocument, "", "error:unknown-field error:yaml-syntax broken", "error:yaml-syntax broken"},
		{
			"a case that lists its faults gets them all", configMap + "bogus: 1" + badDocument, "expect: [{rule: yaml-syntax}]",
			"error:unknown-field error:yaml-syntax broken", "error:unknown-field error:yaml-syntax broken",
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			runner, cases := plan(t, run.Options{}, row.template, "{discover: false, cases: [{name: c, "+row.keys+"}]}")
			for scope, want := range map[run.Scope]string{run.Everything: row.everything, run.Installable: row.installable} {
				if o, _ := runner.Evaluate(t.Context(), run.Case{Case: cases[0], Scope: scope, Stored: &helmunittest.Snapshots{}}); summary(o) != want {
					t.Errorf("scope %d gives %q, want %q", scope, summary(o), want)
				}
			}
		})
	}
}

func TestWhenTheDefaultsAreSkipped(t *testing.T) {
	const needsValue, otherCase = `{{ required "set it" .Values.unset }}`, "cases: [{name: other}]"
	for _, row := range []struct {
		name, template, config string
		hasSnapshot            bool
		want                   string
	}{
		{"other cases may supply the value", needsValue, otherCase, false, "note:template-refusal broken skipped"},
		{"there is no other case", needsValue, "version: 1", false, "error:template-refusal broken"},
		{"they have rendered before", needsValue, otherCase, true, "error:template-refusal broken"},
		{"the failure is not deliberate", "{{ .Values.unset.below }}", otherCase, false, "error:template-error broken"},
	} {
		t.Run(row.name, func(t *testing.T) {
			runner, cases := plan(t, run.Options{Run: "/defaults$"}, row.template, row.config)
			if row.hasSnapshot {
				testchart.WantError(t, cases[0].Store.Write(cases[0].SnapshotName(), ""), "")
			}
			if o, _ := runner.Evaluate(t.Context(), run.Case{Case: cases[0]}); summary(o) != row.want {
				t.Errorf("got %q, want %q", summary(o), row.want)
			}
		})
	}
}

func TestHiddenNotesAreKeptWhereTheyMayMatter(t *testing.T) {
	const note = "note:null-field"
	for _, row := range []struct{ name, comment, config, want string }{
		{"nothing waits for them", "", "version: 1", ""},
		{"the config raises them", "", "rules: {null-field: error}", note},
		{"the config has an ignore", "", "ignore: [{rule: null-field, reason: known}]", note},
		{"a template has one", " # chartrig:ignore null-field known", "version: 1", note},
	} {
		t.Run(row.name, func(t *testing.T) {
			runner, cases := plan(t, run.Options{}, configMap+"immutable: null"+row.comment, row.config)
			for hide, want := range map[bool]string{false: note, true: row.want} {
				if o, _ := runner.Evaluate(t.Context(), run.Case{Case: cases[0], HideNotes: hide}); summary(o) != want {
					t.Errorf("HideNotes %t gives %q, want %q", hide, summary(o), want)
				}
			}
		})
	}
}

func TestAnEndedContextPassesNoCase(t *testing.T) {
	runner, cases := plan(t, run.Options{}, configMap, "version: 1")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if o, in := runner.Evaluate(ctx, run.Case{Case: cases[0]}); !o.Broken || !errors.Is(in.Err, context.Canceled) {
		t.Errorf("got %q and %v", summary(o), in.Err)
	}
	if err := runner.EachCase(ctx, cases, nil, func(int) { t.Error("a case has begun") }); !errors.Is(err, context.Canceled) {
		t.Errorf("EachCase gives %v", err)
	}
	if o, _ := runner.Evaluate(t.Context(), run.Case{Case: cases[0]}); summary(o) != "" {
		t.Errorf("the caches have kept the failure: %s", summary(o))
	}
}

func TestAPanicInARuleFailsOnlyTheCasesThatMeetIt(t *testing.T) {
	trip := func(name string) bool {
		if name == "bad" {
			panic("boom")
		}
		return false
	}
	report := func(p *lint.Pass) { p.ReportField(p.Objects()[0], nil, "is odd", "") }
	for name, rule := range map[string]*lint.Rule{
		"Object":  {Object: func(p *lint.ObjectPass) { trip(p.Name) }},
		"Release": {Release: func(p *lint.Pass) { trip(p.Objects()[0].Name) }},
		"Confirm": {Release: report, Confirm: func(_ *lint.TracedPass, f lint.Finding) bool { return trip(f.At.Object.Name) }},
	} {
		t.Run(name, func(t *testing.T) {
			rule.ID, rule.Severity = "acme/buggy", result.Note
			// The two that fail share their object, so the second must not find it cached as checked.
			config := "{discover: false, cases: [{name: a, set: {text: bad}}, {name: b}, {name: c, set: {text: bad}}]}"
			runner, cases := plan(t, run.Options{Rules: []*lint.Rule{rule}}, configMap, config)
			var got []string
			for _, c := range cases {
				o, _ := runner.Evaluate(t.Context(), run.Case{Case: c})
				got = append(got, summary(o))
				for _, f := range o.Findings {
					if !strings.Contains(f.Message, "boom") || f.Stack == "" {
						t.Errorf("the finding does not lead to the panic: %s\n%s", f.Message, f.Stack)
					}
				}
			}
			if want := []string{"error:load-error broken", "", "error:load-error broken"}; !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestWorkersBoundsHowManyCasesRunAtOnce(t *testing.T) {
	for _, workers := range []int{1, 3} {
		t.Run(fmt.Sprint(workers), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				runner, cases := plan(t, run.Options{Workers: workers}, configMap, "{discover: false, cases: [{name: c, matrix: {number: [1, 2, 3, 4, 5]}}]}")
				var begun atomic.Int32
				var progress []string
				proceed, done := make(chan struct{}), make(chan error)
				go func() {
					done <- runner.EachCase(t.Context(), cases, func(done, total int) { progress = append(progress, fmt.Sprint(done, "/", total)) }, func(int) {
						begun.Add(1)
						<-proceed
					})
				}()
				synctest.Wait()
				if got := int(begun.Load()); got != workers {
					t.Errorf("%d cases run at once", got)
				}
				close(proceed)
				if err := <-done; err != nil || strings.Join(progress, " ") != "1/5 2/5 3/5 4/5 5/5" {
					t.Errorf("got %v after %q", err, progress)
				}
			})
		})
	}
}

func TestEachCaseRunsOnceAcrossBatchesOfCharts(t *testing.T) {
	runner, root := testchart.Must(run.New(t.Context(), run.Options{})), t.TempDir()
	var cases []*suite.Case
	for i := range 100 {
		cases = append(cases, suite.Plain(runner.Flags))
		cases[i].Chart = filepath.Join(root, fmt.Sprint(i/2))
	}
	runs := make([]int, len(cases))
	if err := runner.EachCase(t.Context(), cases, nil, func(i int) { runs[i]++ }); err != nil || !slices.Equal(runs, slices.Repeat([]int{1}, len(cases))) {
		t.Errorf("got %v after %v", err, runs)
	}
}

func TestOptionsThatCannotBeUsed(t *testing.T) {
	t.Chdir(testchart.Write(t, nil))
	for _, row := range []struct {
		name    string
		options run.Options
		want    string
	}{
		{"--fail-on", run.Options{FailOn: "note"}, `--fail-on takes error, warning or never, not "note"`},
		{"--capabilities", run.Options{Capabilities: "all"}, "--capabilities takes cluster or helm"},
		{"--run", run.Options{Run: "("}, "--run: "},
		{"--kube-version", run.Options{KubeVersion: "1.2"}, "--kube-version: "},
		{"--kube-context", run.Options{KubeContext: "a"}, "--kube-context needs --server"},
		{"a release's name", run.Options{ReleaseName: "A_b"}, "A_b"},
		{"a values file", run.Options{Values: []string{"absent.yaml"}}, "absent.yaml"},
		{"no standard input", run.Options{Values: []string{"-"}}, "there is no standard input"},
		{"--dependency", run.Options{Dependencies: map[string]string{"a": "absent"}}, "--dependency: absent"},
		{"--schema-ref", run.Options{SchemaRefs: map[string]string{"a": "values.yaml"}}, `"a" is no http or https URL`},
		{"--crds", run.Options{CRDs: []string{"values.yaml"}}, "values.yaml: there is no CustomResourceDefinition"},
		{"a credential stays hidden", run.Options{Set: []string{"password=one,two"}}, "the --set that sets password does not parse"},
		{"unless it is asked for", run.Options{Set: []string{"password=one,two"}, ShowSecrets: true}, `"two"`},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := run.New(t.Context(), row.options)
			testchart.WantError(t, err, row.want)
		})
	}
}

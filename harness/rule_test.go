package harness_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/hook"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// runRules tests three cases. The first two render the same object, and the last has another size.
func runRules(t *testing.T, rules ...harness.Rule) *harness.Result {
	t.Helper()
	folder := testchart.Write(t, map[string]string{
		"values.yaml":      "size: 1",
		"templates/a.yaml": "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a, namespace: b}\nspec:\n  sizes:\n    - {{ .Values.size }}",
		"chartrig.yaml":    "{discover: false, cases: [{name: one, snapshot: false}, {name: same, snapshot: false}, {name: two, snapshot: false, set: {size: 2}}]}",
	})
	return testchart.Must(harness.Run(t.Context(), harness.Options{Paths: []string{folder}, Rules: rules, Workers: 1}))
}

func TestTheFindingOfARule(t *testing.T) {
	for _, row := range []struct {
		name, path string
		rule       harness.Rule
		want       string
		status     harness.Status
	}{
		{"a warning by default", "spec.sizes[0]", harness.Rule{}, `warning at line 6, hint ""`, harness.Failed},
		{"an error with a hint, for the whole object", "", harness.Rule{Severity: harness.Error, Hint: "Ask us."}, `error at line 1, hint "Ask us."`, harness.Failed},
		{"a note, at the deepest part that exists", "spec.absent.below", harness.Rule{Severity: harness.Note}, `note at line 4, hint ""`, harness.Passed},
	} {
		t.Run(row.name, func(t *testing.T) {
			row.rule.ID = "acme/rule"
			row.rule.Check = func(pass *harness.Pass) {
				o := pass.Objects[0]
				pass.Reportf(o, row.path, "%s %s %s/%s is odd", o.APIVersion, o.Kind, o.Namespace, o.Name)
			}
			r := runRules(t, row.rule)
			if len(r.Findings) != 1 || r.Status != row.status {
				t.Fatalf("the run has %s with %+v", r.Status, r.Findings)
			}
			f := r.Findings[0]
			if got := fmt.Sprintf("%s at line %d, hint %q", f.Severity, f.Line, f.Hint); got != row.want {
				t.Errorf("got %s, want %s", got, row.want)
			}
			if f.Rule != "acme/rule" || f.Message != "example.com/v1 Widget b/a is odd in Widget a" || f.File != "templates/a.yaml" || len(f.Cases) != 3 {
				t.Errorf("got %+v", f)
			}
		})
	}
}

func TestARuleHasItsOwnCopyOfTheData(t *testing.T) {
	var seen []any
	overwrite := func(pass *harness.Pass) {
		sizes, _ := pass.Objects[0].Get("spec.sizes").([]any)
		seen = append(seen, sizes[0])
		sizes[0] = "overwritten"
	}
	runRules(t, harness.Rule{ID: "acme/first", Check: overwrite}, harness.Rule{ID: "acme/second", Check: overwrite})
	one, two := json.Number("1"), json.Number("2")
	if want := []any{one, one, one, one, two, two}; !slices.Equal(seen, want) {
		t.Errorf("two rules see %#v in three cases, want %#v", seen, want)
	}
}

func TestARuleThatPanicsFailsOnlyThatCase(t *testing.T) {
	for _, row := range []struct {
		name string
		do   func(*harness.Pass)
		want string
	}{
		{"by itself", func(*harness.Pass) { panic("boom") }, "boom"},
		{"through a malformed path", func(pass *harness.Pass) { pass.Reportf(pass.Objects[0], "spec[", "odd") }, "spec["},
	} {
		t.Run(row.name, func(t *testing.T) {
			r := runRules(t, harness.Rule{ID: "acme/buggy", Severity: harness.Note, Check: func(pass *harness.Pass) {
				if pass.Objects[0].Get("spec.sizes[0]") == json.Number("2") {
					row.do(pass)
				}
			}})
			if r.Summary.Passed != 2 || len(r.Findings) != 1 || r.Cases[2].Status != harness.Failed {
				t.Fatalf("got %+v", r)
			}
			if f := r.Findings[0]; f.Rule != "acme/buggy" || f.Severity != harness.Error || !strings.Contains(f.Message, row.want) || !strings.Contains(f.Stack, "rule_test.go") {
				t.Errorf("got %+v", f)
			}
		})
	}
}

func TestARuleRunsInCheckValidateAndExplore(t *testing.T) {
	const (
		configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
		template  = configMap + "{{- if .Values.locked }}\nimmutable: true\n{{- end }}\n"
		manifest  = configMap + "immutable: true"
		ignore    = " # chartrig:ignore acme/mutable it never changes"
	)
	mutable := harness.Rule{ID: "acme/mutable", Check: func(pass *harness.Pass) {
		for _, o := range pass.Objects {
			if o.Get("immutable") == true {
				pass.Reportf(o, "immutable", "the data cannot change")
			}
		}
	}}
	checkChart := func(ctx context.Context, options run.Options) (*result.Result, error) {
		return check.Chart(ctx, ".", options)
	}
	exploreChart := func(ctx context.Context, options run.Options) (*result.Result, error) {
		return explore.Run(ctx, options, explore.Options{
			Budget: 20, Progress: func(string, int) {},
			Command: func(explore.Trial, suite.Settings, verdict.FlagMask) string { return "" },
		})
	}
	for _, row := range []struct {
		name       string
		workflow   func(context.Context, run.Options) (*result.Result, error)
		path, text string
		set        []string
		want       string
	}{
		{"check, where the rule holds", checkChart, ".", template, nil, "passed"},
		{"check, where a flag breaks it", checkChart, ".", template, []string{"locked=true"}, "failed, acme/mutable templates/a.yaml:5 []"},
		{"check, with an ignore", checkChart, ".", manifest + ignore, nil, "passed, acme/mutable templates/a.yaml:4 [] it never changes"},
		{"validate, where the rule holds", check.Manifests, "templates", configMap, nil, "passed"},
		{"validate, where a file breaks it", check.Manifests, "templates", manifest, nil, "failed, acme/mutable templates/a.yaml:4 []"},
		{"validate, with an ignore", check.Manifests, "templates", manifest + ignore, nil, "passed, acme/mutable templates/a.yaml:4 [] it never changes"},
		{"explore, where the rule holds", exploreChart, ".", strings.Replace(template, "true", "false", 1), nil, "passed"},
		{"explore finds the switch that breaks it", exploreChart, ".", template, nil, "failed, acme/mutable templates/a.yaml:5 [locked=true]"},
		{"explore, with an ignore", exploreChart, ".", strings.Replace(template, "true", "true"+ignore, 1), nil, "passed, acme/mutable templates/a.yaml:5 [locked=true] it never changes"},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Chdir(testchart.Write(t, map[string]string{"values.yaml": "locked: false", "templates/a.yaml": row.text}))
			options := hook.RunOptions(harness.Options{Paths: []string{row.path}, Set: row.set, Rules: []harness.Rule{mutable}})
			r := testchart.Must(row.workflow(t.Context(), options))
			got := string(r.Status)
			for _, f := range r.Findings {
				got += strings.TrimSpace(fmt.Sprintf(", %s %s:%d %s %s", f.Rule, f.File, f.Line, f.When, f.Ignored))
			}
			if got != row.want {
				t.Errorf("got %s, want %s", got, row.want)
			}
		})
	}
}

package suppress_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func parsePolicy(text string) (policy suppress.Policy, err error) {
	root := testchart.Must(decode.Parse(&source.File{Path: filepath.Join("app", "chartrig.yaml"), Text: text}))
	root.Fields(policy.Fields())
	return policy, root.Err()
}

func TestComments(t *testing.T) {
	for _, row := range []struct{ name, text, want, problem string }{
		{"after a field", "a: 1 # chartrig:ignore null-drift it is patched\nb: 2", "line 1 [null-drift] it is patched", ""},
		{"on a line of its own", "a:\n  # chartrig:ignore null-drift why\n  b: 2", "line 3 [null-drift] why", ""},
		{"a template's comment", "{{- /* chartrig:ignore null-drift why */ -}}\na: 1", "line 2 [null-drift] why", ""},
		{"a template's comment before a field", "{{/* chartrig:ignore null-drift why */}}a: 1", "line 1 [null-drift] why", ""},
		{"several rules, and a team's", "# chartrig:ignore null-reset, indent,acme/owner why", "line 2 [null-reset indent acme/owner] why", ""},
		{"a colon before the reason, and CRLF", "# chartrig:ignore indent: why\r\na: 1", "line 2 [indent] why", ""},
		{"no comment", "a: chartrig:ignore indent why", "", ""},
		{"a longer word", "# chartrig:ignored indent why", "", ""},
		{"no reason", "# chartrig:ignore indent", "line 2 [indent] ", "needs a rule and then a reason"},
		{"a misspelt rule", "# chartrig:ignore null-drfit why", "line 2 [null-drfit] why", "null-drift"},
		{"a fatal rule", "# chartrig:ignore yaml-syntax why", "line 2 [yaml-syntax] why", "cannot be ignored"},
	} {
		t.Run(row.name, func(t *testing.T) {
			var got, problem string
			for _, c := range suppress.Comments(&source.File{Text: row.text}) {
				got += fmt.Sprintf("line %d %s %s", c.Line, c.Rules, c.Reason)
				problem += c.Problem
			}
			if got != row.want || (problem == "") != (row.problem == "") || !strings.Contains(problem, row.problem) {
				t.Errorf("got %q with the problem %q, want %q and %q", got, problem, row.want, row.problem)
			}
		})
	}
}

func TestWhatAnIgnoreMatches(t *testing.T) {
	f := result.Finding{Rule: "null-drift", Object: "Service/kafka-external", Path: "spec.ports[0].nodePort", Place: result.Place{File: "templates/net/svc.yaml"}}
	for _, row := range []struct {
		name, keys string
		want       bool
	}{
		{"every key at once", "rule: null-drift, chart: kafka-*, object: Service/*-external, path: 'spec.ports[*].nodePort', file: templates/**", true},
		{"one of several rules", "rule: [indent, null-drift]", true},
		{"another rule", "rule: indent", false},
		{"the rule in another chart", "rule: null-drift, chart: redis", false},
		{"the start of the chart's name", "chart: kafka", false},
		{"the start of the object's name", "object: Service/kafka", false},
		{"a star spans the kind and the name", "object: '*external'", true},
		{"a map above the field", "path: spec", true},
		{"a list above the field", "path: spec.ports", true},
		{"the start of a key", "path: spec.port", false},
		{"another item", "path: 'spec.ports[1]'", false},
		{"the middle of the path", "path: ports", false},
		{"a file of that name in another folder", "file: templates/svc.yaml", false},
	} {
		t.Run(row.name, func(t *testing.T) {
			policy := testchart.Must(parsePolicy("ignore: [{reason: why, " + row.keys + "}]"))
			if got := policy.Ignores[0].Matches("kafka-ha", f); got != row.want {
				t.Errorf("{%s} matches: %t", row.keys, got)
			}
		})
	}
}

func TestSeverity(t *testing.T) {
	for _, row := range []struct {
		name, rules string
		finding     lint.Finding
		want        result.Severity
	}{
		{"another rule is changed", "indent: note", lint.Finding{Rule: rules.NullDrift}, result.Warning},
		{"lowered", "wrong-type: note", lint.Finding{Rule: rules.WrongType}, result.Note},
		{"a rule of notes is raised", "null-field: warning", lint.Finding{Rule: rules.NullField}, result.Warning},
		{"a harmless finding of a serious rule stays a note", "null-drift: error", lint.Finding{Rule: rules.NullDrift, Severity: result.Note}, result.Note},
		{"but is switched off with it", "null-drift: off", lint.Finding{Rule: rules.NullDrift, Severity: result.Note}, suppress.Off},
		{"a fatal finding stays", "wrong-type: off", lint.Finding{Rule: rules.WrongType, Fatal: true}, result.Error},
	} {
		t.Run(row.name, func(t *testing.T) {
			policy := testchart.Must(parsePolicy("rules: {" + row.rules + "}"))
			if got := policy.Severity(&row.finding); got != row.want {
				t.Errorf("got %s, want %s", got, row.want)
			}
		})
	}
}

func TestPoliciesThatAreRefused(t *testing.T) {
	for _, row := range []struct{ name, text, want string }{
		{"an unknown severity", "rules: {indent: fatal}", `not "fatal"`},
		{"an unknown rule", "rules: {indnet: note}", `there is no rule "indnet"`},
		{"a fatal rule", "ignore: [{rule: load-error, reason: why}]", "load-error cannot be ignored"},
		{"a blank reason", "ignore: [{rule: indent, reason: ' '}]", "needs a reason"},
		{"an ignore of everything", "ignore: [{reason: why}]", "needs a rule, a chart, an object, a path or a file"},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := parsePolicy(row.text)
			testchart.WantError(t, err, row.want)
		})
	}
}

func TestTheBaselineIsRelativeToTheConfig(t *testing.T) {
	if got := testchart.Must(parsePolicy("baseline: ci/known.yaml")).Baseline; got != filepath.Join("app", "ci", "known.yaml") {
		t.Errorf("got %s", got)
	}
}

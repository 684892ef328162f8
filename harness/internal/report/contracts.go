package report

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// contracts writes a table for each config whose assertions apply to several charts. It shows which chart
// fails which assertion.
func (t *text) contracts() {
	own := slices.DeleteFunc(slices.Clone(t.Cases), func(c result.Case) bool { return c.Config == "" || c.Test != nil })
	for _, cases := range groupBy(own, func(c result.Case) string { return c.Config }) {
		var clauses []string
		for _, c := range cases {
			clauses = append(clauses, brokenClauses(c)...)
		}
		if charts := groupBy(cases, func(c result.Case) string { return c.Chart }); len(charts) > 1 && len(clauses) > 0 {
			t.contract(cases[0].Config, charts, unique(clauses))
		}
	}
}

func brokenClauses(c result.Case) (clauses []string) {
	for _, a := range c.Assertions {
		if a.Clause != "" && !a.Expected {
			clauses = append(clauses, a.Clause)
		}
	}
	return clauses
}

// contract has a row for each chart, and numbers the columns so that long clauses do not widen it.
func (t *text) contract(config string, charts [][]result.Case, clauses []string) {
	t.line("Broken clauses of %s, with the number of cases:", config)
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	for i, clause := range clauses {
		t.line("  [%d] %s", i+1, clause)
		fmt.Fprintf(columns, "\t[%d]", i+1)
	}
	for _, cases := range charts {
		fmt.Fprintf(columns, "\n%s", strings.ReplaceAll(path.Base(cases[0].Chart), "\t", " "))
		unchecked := slices.ContainsFunc(cases, t.failedBeforeAssertions)
		for _, clause := range clauses {
			kept := slices.DeleteFunc(slices.Clone(cases), func(c result.Case) bool { return slices.Contains(brokenClauses(c), clause) })
			switch broken := len(cases) - len(kept); {
			case broken > 0:
				fmt.Fprintf(columns, "\t%d/%d", broken, len(cases))
			case unchecked:
				fmt.Fprint(columns, "\t?")
			default:
				fmt.Fprint(columns, "\t-")
			}
		}
	}
	_ = columns.Flush() // a Builder does not fail
	for row := range strings.Lines(table.String()) {
		t.whole("  %s", strings.TrimRight(row, " \n"))
	}
	t.line("")
}

// failedBeforeAssertions reports whether a case failed before its assertions could be checked.
func (t *text) failedBeforeAssertions(c result.Case) bool {
	return c.Status == result.Failed && slices.ContainsFunc(t.Findings, func(f result.Finding) bool {
		rule, _ := FindRule(t.Rules, f.Rule)
		return rule.Fatal && slices.Contains(f.Cases, c.ID)
	})
}

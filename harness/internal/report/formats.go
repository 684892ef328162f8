package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// A Format writes a whole report.
type Format func(*result.Result, TextOptions) (string, error)

// Formats lists the formats by name.
var Formats = map[string]Format{
	"text": func(r *result.Result, options TextOptions) (string, error) { return Text(r, options), nil },
	"json": func(r *result.Result, _ TextOptions) (string, error) { return jsonText(r) },

	"junit": withoutColor(junit), "sarif": withoutColor(sarif), "github": withoutColor(annotations),
	"markdown": withoutColor(markdown), "html": withoutColor(page),
}

// withoutColor wraps a format that is not for a terminal. Its reader has no shell at hand, so it shows the edits of repairs.
func withoutColor(format Format) Format {
	return func(r *result.Result, options TextOptions) (string, error) {
		options.Color, options.Repairing = false, true
		return format(r, options)
	}
}

// A problem is anything that a report can pin to a file: a finding, a failed assertion or a difference.
type problem struct {
	rule, message, chart string
	severity             result.Severity
	at                   result.Place
	related              []result.Related
	fixes                []result.Fix
}

// file is the path of the problem's file from the working folder. A problem with no file gets its Chart.yaml.
func (p problem) file() string {
	if p.at.File == "" && p.chart != "" && path.Ext(p.chart) != ".tgz" {
		return path.Join(p.chart, "Chart.yaml")
	}
	return formatPlace(p.chart, result.Place{File: p.at.File})
}

// problems lists each problem once. It leaves out those that are expected or ignored.
func problems(r *result.Result, options TextOptions) []problem {
	var all []problem
	for _, f := range r.Findings {
		if !f.Expected && f.Ignored == "" && (f.Severity != result.Note || options.Notes) {
			all = append(all, problem{f.Rule, strings.TrimSpace(f.Message + "\n" + f.Hint), f.Chart, f.Severity, f.Place, f.Related, f.Fixes})
		}
	}
	for _, c := range r.Cases {
		all = append(all, caseProblems(r, c)...)
	}
	for _, stored := range r.Snapshots {
		if wording, fails := strings.CutPrefix(snapshotMessages[stored.State], "FAIL "); fails {
			all = append(all, problem{rule: "snapshot", message: fmt.Sprintf(wording, stored.Path), chart: stored.Chart, severity: result.Error})
		}
	}
	var distinct []problem
	for _, group := range groupBy(all, func(p problem) string { return fmt.Sprint(p.rule, p.chart, p.at, p.message) }) {
		distinct = append(distinct, group[0])
	}
	return distinct
}

func caseProblems(r *result.Result, c result.Case) (found []problem) {
	for _, a := range c.Assertions {
		if !a.Expected {
			found = append(found, problem{"assertion", strings.TrimPrefix(objectName(a.Object)+": "+a.Message, ": "), c.Chart, result.Error, a.Place, a.Related, nil})
		}
	}
	if c.SnapshotState == result.SnapshotMissing || c.SnapshotState == result.SnapshotDiffers && len(c.Diffs) == 0 {
		found = append(found, problem{rule: "snapshot", message: c.ID + " has no matching snapshot", chart: c.Chart, severity: result.Error})
	}
	if c.SnapshotState == result.SnapshotDiffers {
		for _, d := range c.Diffs {
			t := &text{Result: r}
			t.change(c.Chart, []change{{Diff: d}})
			found = append(found, problem{"snapshot", "differs from the snapshot:\n" + strings.TrimRight(t.String(), "\n"), c.Chart, result.Error, d.Place, d.Related, nil})
		}
	}
	return found
}

// Plain makes text safe for a terminal, and keeps its lines.
func Plain(message string) string {
	lines := strings.Split(message, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// A caseIndex finds what a report says of some cases, without going through all of it.
type caseIndex struct {
	*result.Result
	findings map[string][]int // by the id of a case, in order
}

func indexCases(r *result.Result) caseIndex {
	index := caseIndex{r, map[string][]int{}}
	for i, f := range r.Findings {
		for _, id := range f.Cases {
			index.findings[id] = append(index.findings[id], i)
		}
	}
	return index
}

// findingsOf lists the findings that name the id of any of some cases.
func (x caseIndex) findingsOf(cases ...result.Case) (findings []result.Finding) {
	var indexes []int
	for _, c := range cases {
		indexes = append(indexes, x.findings[c.ID]...)
	}
	slices.Sort(indexes)
	for _, i := range slices.Compact(indexes) {
		findings = append(findings, x.Findings[i])
	}
	return findings
}

// forCases returns the part of a report that concerns some cases of one chart.
func (x caseIndex) forCases(cases ...result.Case) *result.Result {
	part := &result.Result{Cases: cases, Base: x.Base, DryRun: x.DryRun, Status: result.Passed}
	for _, c := range cases {
		switch c.Status {
		case result.Failed:
			part.Status, part.Summary.Failed = result.Failed, part.Summary.Failed+1
		case result.Skipped:
			part.Summary.Skipped++
		default:
			part.Summary.Passed++
		}
	}
	part.Findings = slices.DeleteFunc(x.findingsOf(cases...), func(f result.Finding) bool { return f.Chart != cases[0].Chart })
	return part
}

// outsideCases returns the part of a report that belongs to no case. It leaves out the coverage.
func outsideCases(r *result.Result) *result.Result {
	return &result.Result{
		Snapshots: r.Snapshots, Fixed: r.Fixed, Errors: r.Errors, DryRun: r.DryRun,
		Findings: slices.DeleteFunc(slices.Clone(r.Findings), func(f result.Finding) bool { return len(f.Cases) > 0 }),
	}
}

func byChart(r *result.Result) [][]result.Case {
	return groupBy(r.Cases, func(c result.Case) string { return c.Chart })
}

func failedFirst(charts [][]result.Case) [][]result.Case {
	fails := func(cases []result.Case) int {
		return bit(slices.ContainsFunc(cases, func(c result.Case) bool { return c.Status == result.Failed }))
	}
	slices.SortStableFunc(charts, func(a, b []result.Case) int { return fails(b) - fails(a) })
	return charts
}

// headline gives the counts of cases. For a diff that found no change, a line above them says so.
func headline(r *result.Result) string {
	if r.Base != "" && r.Status == result.Passed && r.Summary.Passed == len(r.Cases) &&
		!slices.ContainsFunc(r.Cases, func(c result.Case) bool { return len(c.Diffs) > 0 }) {
		return Line("No case changed since "+r.Base+".") + "\n" + verdict(r)
	}
	return verdict(r)
}

func verdict(r *result.Result) string {
	counts := fmt.Sprintf("%d passed, %d failed", r.Summary.Passed, r.Summary.Failed)
	if r.Summary.Skipped > 0 {
		counts += fmt.Sprintf(", %d skipped", r.Summary.Skipped)
	}
	for _, gap := range [][2]string{{unexplored, " unexplored"}, {unknownOffline, " unknown offline"}} {
		if n := len(slices.DeleteFunc(slices.Clone(r.Findings), func(f result.Finding) bool { return f.Rule != gap[0] || f.Ignored != "" })); n > 0 {
			counts += ", " + count(n, "part") + gap[1]
		}
	}
	return counts
}

package verdict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// Join is the one way to make a result of several: of cases, of charts or of shards. It keeps their order.
func Join(parts ...*result.Result) *result.Result {
	r := result.New()
	for _, part := range parts {
		r.Summary.Passed += part.Summary.Passed
		r.Summary.Failed += part.Summary.Failed
		r.Summary.Skipped += part.Summary.Skipped
		r.Cases = append(r.Cases, part.Cases...)
		r.Findings = append(r.Findings, part.Findings...)
		r.Snapshots = append(r.Snapshots, part.Snapshots...)
		r.NotValidated = append(r.NotValidated, part.NotValidated...)
		r.Errors = append(r.Errors, part.Errors...)
		r.Coverage = append(r.Coverage, part.Coverage...)
		if part.Status != result.Passed {
			r.Status = result.Failed
		}
	}
	slices.Sort(r.NotValidated)
	r.NotValidated = slices.Compact(r.NotValidated)
	return r
}

// Fail fails a run as a whole, for each error that is not nil.
func Fail(r *result.Result, errs ...error) {
	for _, err := range errs {
		if err != nil {
			r.Errors = append(r.Errors, err.Error())
			r.Status = result.Failed
		}
	}
}

// IsOutOfPlace is true of the states of a snapshot that fail a run.
func IsOutOfPlace(state result.SnapshotState) bool {
	return state == result.SnapshotMissing || state == result.SnapshotDiffers || state == result.SnapshotOrphaned
}

// Sort gives a report one form, however its parts were gathered.
func Sort(r *result.Result) {
	slices.SortStableFunc(r.Findings, func(a, b result.Finding) int {
		return cmp.Or(compareFindings(a, b), strings.Compare(a.Object, b.Object), strings.Compare(a.Message, b.Message))
	})
	slices.SortStableFunc(r.Snapshots, func(a, b result.Snapshot) int { return strings.Compare(a.Path, b.Path) })
}

var severityOrder = []result.Severity{result.Error, result.Warning, result.Note}

func compareFindings(a, b result.Finding) int {
	return cmp.Or(
		strings.Compare(a.Chart, b.Chart), slices.Index(severityOrder, a.Severity)-slices.Index(severityOrder, b.Severity),
		strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Rule, b.Rule),
	)
}

type findingKey struct {
	chart, rule, message, namespace, ignored string
	place                                    result.Place
	severity                                 result.Severity
	expected                                 bool
}

func keyOfFinding(f result.Finding) findingKey {
	return findingKey{f.Chart, f.Rule, f.Message, f.Namespace, f.Ignored, f.Place, f.Severity, f.Expected}
}

// group makes one finding of those that are equal, and gives each finding and each difference its conditions. Owners
// holds, for each finding, the indexes of the cases that have it. The first to have a finding words it.
func group(r *result.Result, owners [][]int, conditions *conditionFinder) {
	// The tests of suites are counted apart, so that "all 12 cases" of a chart stays true of its matrix.
	type groupKey struct {
		findingKey
		hasOwner, ofTests bool
	}
	grouped, index := []result.Finding{}, map[groupKey]int{}
	var having [][]int
	for i, f := range r.Findings {
		key := groupKey{keyOfFinding(f), len(owners[i]) > 0, len(owners[i]) > 0 && r.Cases[owners[i][0]].Test != nil}
		at, seen := index[key]
		if !seen {
			index[key] = len(grouped)
			grouped = append(grouped, f)
			having = append(having, owners[i])
		} else if key.hasOwner && having[at][len(having[at])-1] != owners[i][0] { // one case may have a finding twice
			grouped[at].Cases = append(grouped[at].Cases, f.Cases...)
			having[at] = append(having[at], owners[i]...)
		}
	}
	for i, f := range grouped {
		if !strings.HasPrefix(f.Rule, "suite-") || lint.IsCustomID(f.Rule) || f.Severity != result.Note { // a suite's notes do not depend on values
			grouped[i].When = append(grouped[i].When, conditions.find(having[i])...)
		}
	}
	r.Findings = grouped
	groupDiffs(r.Cases, conditions)
}

func groupDiffs(cases []result.Case, conditions *conditionFinder) {
	type diffKey struct{ chart, action, object, path, before, after string }
	keyOf := func(c result.Case, d result.Diff) diffKey {
		return diffKey{c.Chart, d.Action, d.Object, d.Path, d.Before, d.After}
	}
	having := map[diffKey][]int{}
	for i, c := range cases {
		for _, d := range c.Diffs {
			having[keyOf(c, d)] = append(having[keyOf(c, d)], i)
		}
	}
	when := map[diffKey][]string{}
	for key, indexes := range having {
		when[key] = conditions.find(indexes)
	}
	for _, c := range cases {
		for i, d := range c.Diffs {
			c.Diffs[i].When = when[keyOf(c, d)]
		}
	}
}

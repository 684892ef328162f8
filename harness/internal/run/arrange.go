package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// arrange gives a report one form, however its parts were gathered.
func arrange(r *result.Result) {
	slices.SortStableFunc(r.Findings, func(a, b result.Finding) int {
		return cmp.Or(compareFindings(a, b), strings.Compare(a.Object, b.Object), strings.Compare(a.Message, b.Message))
	})
	slices.SortStableFunc(r.Snapshots, func(a, b result.Snapshot) int { return strings.Compare(a.Path, b.Path) })
	sharePlaces(r.Cases)
}

// sharePlaces gives what reads alike the places of its first case. A run traces only that case, but so
// does each shard, and the value may come from another file in each.
func sharePlaces(cases []result.Case) {
	diffs, assertions := map[diffKey]result.Diff{}, map[string][]result.Related{}
	for _, c := range cases {
		for i, d := range c.Diffs {
			key := diffKey{chart: c.Chart, object: d.Object, path: d.Path, after: d.After + "\x00" + d.File}
			if _, seen := diffs[key]; !seen {
				diffs[key] = d
			}
			c.Diffs[i].Place, c.Diffs[i].Related = diffs[key].Place, diffs[key].Related
		}
		for i, a := range c.Assertions {
			if c.Test != nil || len(a.Related) == 0 { // each test is traced on its own
				continue
			}
			key := fmt.Sprint(c.Chart, a.Object, a.Message, a.Place, a.Related[len(a.Related)-1]) // the last is the claim
			if assertions[key] == nil {
				assertions[key] = a.Related
			}
			c.Assertions[i].Related = assertions[key]
		}
	}
}

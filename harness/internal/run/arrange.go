package run

import (
	"cmp"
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
}

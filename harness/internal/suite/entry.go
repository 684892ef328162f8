package suite

import (
	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
)

// An Entry is one line of a report: a *Case, or a *Test of a helm-unittest suite.
type Entry interface {
	// ID is what --run is held against, such as "redis/ci/tls".
	ID() string
	// Installation says how the entry installs its chart.
	Installation() *Case
}

// Installation is the case itself.
func (c *Case) Installation() *Case { return c }

// A Test is one of a helm-unittest suite. It has its own assertions, and its own way to render.
type Test struct {
	*helmunittest.Test
	installation *Case
}

// ID holds the test's name as it is, since that is free text and no path to clean.
func (t *Test) ID() string { return t.installation.Folder + "/" + t.installation.Name }

// Installation is that of the whole chart with the test's values, which is what the rules look at.
func (t *Test) Installation() *Case { return t.installation }

// Only picks the cases, or the tests, among some entries.
func Only[T Entry](entries []Entry) []T {
	var picked []T
	for _, entry := range entries {
		if one, ok := entry.(T); ok {
			picked = append(picked, one)
		}
	}
	return picked
}

// Entries lists some cases, or some tests, as entries.
func Entries[T Entry](list []T) []Entry {
	entries := make([]Entry, len(list))
	for i, one := range list {
		entries[i] = one
	}
	return entries
}

// Installations lists that of each entry.
func Installations(entries []Entry) []*Case {
	cases := make([]*Case, len(entries))
	for i, entry := range entries {
		cases[i] = entry.Installation()
	}
	return cases
}

// InReportOrder puts the tests after the cases.
func InReportOrder(entries []Entry) []Entry {
	return append(Entries(Only[*Case](entries)), Entries(Only[*Test](entries))...)
}

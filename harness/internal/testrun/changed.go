package testrun

import (
	"context"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/suite"
)

// affectedSince keeps the picked entries of the charts that a change can affect, also through a CRD that they share.
func (s *Session) affectedSince(ctx context.Context, ref string) ([]suite.Entry, error) {
	entries, err := s.Plan.AffectedSince(ctx, ref, s.Plan.Entries, s.runner.Options.NewLister())
	if err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	for _, c := range suite.Installations(entries) {
		changed[c.Chart] = true
	}
	affected := maps.Clone(changed)
	if len(entries) < len(s.Plan.Entries) && s.runner.SharesCRDs(changed) {
		for _, c := range suite.Only[*suite.Case](s.Plan.Entries) {
			affected[c.Chart] = affected[c.Chart] || s.runner.UsesCRDsOf(ctx, c, changed)
		}
	}
	return slices.DeleteFunc(slices.Clone(s.Plan.Picked), func(entry suite.Entry) bool { return !affected[entry.Installation().Chart] }), ctx.Err()
}

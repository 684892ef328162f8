package run

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// workAhead puts the other cores to the work that a chart's cases share, when the first of them starts.
// Judging a chart's CRDs takes longer than rendering it, and needs no render. Everything here only fills
// tables, so a case that comes too soon waits for an entry or makes it itself, and errors show there.
func (s *Session) workAhead(ctx context.Context, c *suite.Case) {
	if s.options.NoCache {
		return
	}
	s.caches().ahead.Get(c.ChartUnderTest, func() (done struct{}) {
		defer func() { _ = recover() }() // what this case's values cause must not fail the others
		memo.Warm([]func(){func() { _, _ = s.chart(c) }, func() { _, _ = s.cluster(c) }}, func(load func()) { load() })
		in, _, err := s.prepare(c)
		if err != nil || len(in.Documents) == 0 {
			return done
		}
		go memo.Warm(in.Documents, func(d release.Document) {
			if ctx.Err() != nil {
				return
			}
			s.caches().checker.Anticipate(in.Cluster, d)
			if c.Snapshot {
				s.snapshotOf("", []release.Document{d})
			}
		})
		return done
	})
}

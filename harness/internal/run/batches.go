package run

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/suite"
)

// chartsInBatch bounds the memory of a run over many charts. What speeds a chart's cases up takes several
// megabytes, and is let go once they are done.
const chartsInBatch = 16

func (s *Session) runCases(ctx context.Context, cases []*suite.Case) ([]*outcome, error) {
	outcomes, count := make([]*outcome, len(cases)), s.counter(len(cases))
	for start := 0; start < len(cases); {
		end := start + batchLength(cases[start:])
		batch, done := cases[start:end], outcomes[start:end]
		if err := s.spread(ctx, len(batch), func(i int) {
			done[i] = s.runCase(ctx, batch[i])
			count()
		}); err != nil {
			return nil, err
		}
		if start = end; start == len(cases) || s.options.NoCache {
			continue
		}
		for _, c := range batch {
			if loaded, err := s.builder(c); err == nil {
				loaded.ClearCaches()
			}
		}
	}
	return outcomes, nil
}

// batchLength ends a batch where a chart's cases end.
func batchLength(cases []*suite.Case) int {
	charts := 1
	for i := 1; i < len(cases); i++ {
		if cases[i].Chart != cases[i-1].Chart {
			if charts++; charts > chartsInBatch {
				return i
			}
		}
	}
	return len(cases)
}

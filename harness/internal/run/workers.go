package run

import (
	"context"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Progress hears of each finished piece of work. Calls do not overlap. It may be nil.
type Progress func(done, total int)

// Counter returns what to call for each finished piece.
func (p Progress) Counter(total int) func() {
	var mu sync.Mutex
	done := 0
	return func() {
		if p != nil {
			mu.Lock()
			defer mu.Unlock()
			done++
			p(done, total)
		}
	}
}

// chartsInBatch bounds the memory of a run over many charts. What speeds a chart's cases up takes several
// megabytes, and is let go once they are done.
const chartsInBatch = 16

// EachCase calls work for the index of every case, on all workers. It fails only when the context ends.
func (r *Runner) EachCase(ctx context.Context, cases []*suite.Case, progress Progress, work func(int)) error {
	count := progress.Counter(len(cases))
	for start := 0; start < len(cases); {
		batch := cases[start : start+batchLength(cases[start:])]
		if err := r.Workers.Each(ctx, len(batch), func(i int) {
			work(start + i)
			count()
		}); err != nil {
			return err
		}
		start += len(batch)
		if start == len(cases) || r.Options.NoCache {
			continue
		}
		for _, c := range batch {
			if builder, err := r.builder(c); err == nil {
				builder.ClearCaches()
			}
		}
	}
	return nil
}

// batchLength ends a batch where a chart's cases end.
func batchLength(cases []*suite.Case) int {
	charts := 1
	for i := 1; i < len(cases); i++ {
		if cases[i].Chart != cases[i-1].Chart {
			charts++
		}
		if charts > chartsInBatch {
			return i
		}
	}
	return len(cases)
}

package explore

import (
	"context"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A Way is a trial that runs some blocks.
type Way struct {
	Trial
	// IsDoubtful says that its values may be wrong, so that a fault of its render proves nothing.
	IsDoubtful bool
}

// Reach is a search for the values that run some blocks of one chart. It starts from some of the chart's cases, which
// it may change. Missed lists the blocks that it has found no way to.
func Reach(ctx context.Context, runner *run.Runner, cases []*suite.Case, blocks []engine.Block, budget int) (ways []Way, missed []engine.Block) {
	chart, err := newChartUnderTest(ctx, runner, cases)
	if err != nil {
		return nil, blocks
	}
	s := newSearch(chart, Options{Budget: budget, Progress: func(string, int) {}})
	if !s.findRoot(ctx) {
		return nil, blocks
	}
	s.analysis.Branches = slices.DeleteFunc(s.analysis.Branches, func(branch symbolic.Branch) bool { return !slices.Contains(blocks, branch.Block) })
	var plans []func() *experiment
	for _, branch := range s.analysis.Branches {
		plans = append(plans, func() *experiment { return s.toReach(s.root, branch, nil) })
	}
	s.try(ctx, s.planAll(ctx, plans), 30)
	s.retryBranches(ctx, 10)

	missed = slices.Clone(blocks)
	take := func(way Way, ran []engine.Block) {
		if !slices.ContainsFunc(ways, func(other Way) bool { return other.key() == way.key() }) {
			ways = append(ways, way)
		}
		missed = slices.DeleteFunc(missed, func(block engine.Block) bool { return slices.Contains(ran, block) })
	}
	ranBy := func(t Trial) []engine.Block { return slices.Collect(maps.Keys(s.render(ctx, t).reached.Ran)) }
	for _, clean := range s.reach.clean {
		if slices.ContainsFunc(clean.blocks, func(block engine.Block) bool { return slices.Contains(missed, block) }) {
			take(Way{Trial: clean.Model.Trial}, clean.blocks)
		}
	}
	for _, r := range s.reports {
		if len(r.trigger.Settings) > 0 && r.Level() == result.Error {
			take(Way{Trial: r.trigger}, ranBy(r.trigger))
		}
	}
	for _, block := range blocks {
		in, hasRun := s.reach.blocks[block]
		if hasRun && slices.Contains(missed, block) && !slices.ContainsFunc(s.seen[in.Model.key()].faults, func(f fault) bool { return f.isFatal }) {
			take(Way{in.Model.Trial, true}, ranBy(in.Model.Trial))
		}
	}
	return ways, missed
}

package explore

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Reach is a search for the values that run some blocks of one chart. It starts from some of the chart's cases, which
// it may change. Each trial that it returns either has no error of its own, or has one for which the chart is to blame.
// Missed lists the blocks that it has run in neither way.
func Reach(ctx context.Context, runner *run.Runner, cases []*suite.Case, blocks []engine.Block, budget int) (trials []Trial, missed []engine.Block) {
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
	take := func(t Trial, ran []engine.Block) {
		trials = append(trials, t)
		missed = slices.DeleteFunc(missed, func(block engine.Block) bool { return slices.Contains(ran, block) })
	}
	for _, clean := range s.reach.clean {
		if slices.ContainsFunc(clean.blocks, func(block engine.Block) bool { return slices.Contains(missed, block) }) {
			take(clean.Model.Trial, clean.blocks)
		}
	}
	for _, r := range s.reports {
		isNew := !slices.ContainsFunc(trials, func(t Trial) bool { return t.key() == r.trigger.key() })
		if len(r.trigger.Settings) > 0 && r.Level() == result.Error && isNew {
			take(r.trigger, s.render(ctx, r.trigger).ranBlocks())
		}
	}
	return trials, missed
}

func (r rendering) ranBlocks() (blocks []engine.Block) {
	for block := range r.reached.Ran {
		blocks = append(blocks, block)
	}
	return blocks
}

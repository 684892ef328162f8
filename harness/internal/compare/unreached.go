package compare

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// searchBudget is the number of renders for each side of a chart.
const searchBudget = 200

// addUnreachedLines judges the changed template lines that no case reaches, with values from a search. The findings
// belong to no case. A chart is searched by the shard that has its first case, and not at all under --run.
func (b *base) addUnreachedLines(ctx context.Context, r *result.Result, verdicts *verdict.Aggregator, all, own []*comparison) error {
	if b.runner.Options.Run != "" {
		return nil
	}
	byChart := map[string][]*comparison{}
	for _, each := range all {
		byChart[each.now.Chart] = append(byChart[each.now.Chart], each)
	}
	for _, first := range own {
		if byChart[first.now.Chart][0] != first {
			continue
		}
		o := b.searchChart(ctx, byChart[first.now.Chart])
		if o == nil {
			continue
		}
		found, err := verdicts.Aggregate(ctx, o)
		if err != nil {
			return err
		}
		for _, f := range found.Findings {
			f.Cases = []string{}
			r.Findings = append(r.Findings, f)
		}
		if found.Status == result.Failed {
			r.Status = result.Failed
		}
	}
	return ctx.Err()
}

// A lineSearch is that of one chart.
type lineSearch struct {
	*base
	// starts are the chart's cases that are meant to render, and have a base.
	starts  []*comparison
	outcome *run.Outcome
	// hasOldValues says that the ways are those of the base, so that their values suit the old chart.
	hasOldValues bool
	// known holds what each start has found by itself.
	known map[*comparison][]run.Finding
}

// searchChart returns nil if it has nothing to say.
func (b *base) searchChart(ctx context.Context, cases []*comparison) (o *run.Outcome) {
	s := &lineSearch{base: b, known: map[*comparison][]run.Finding{}}
	for _, each := range cases {
		if !each.isGone && each.now.Declared == nil && each.then.Case != nil && each.then.missing == nil && !each.expectsFaults {
			start := *each
			start.now = new(*each.now)
			if !each.isComplete {
				start.then = b.complete(ctx, each.then, each.now.Chart)
			}
			s.starts = append(s.starts, &start)
		}
	}
	if len(s.starts) == 0 || s.starts[0].then.missing != nil {
		return nil
	}
	old, oldErr := b.runner.Chart(s.starts[0].then.Case)
	updated, err := b.runner.Chart(s.starts[0].now)
	if oldErr != nil || err != nil {
		return nil // its cases say why
	}
	o = b.runner.NewOutcome(s.starts[0].now)
	defer o.RecoverPanic()
	s.outcome = o
	removed, written := changedBlocks(old, updated)
	s.search(ctx, written, func(each *comparison) *suite.Case { return each.now })
	s.hasOldValues = true
	s.search(ctx, removed, func(each *comparison) *suite.Case { return each.then.Case })
	return o
}

// search looks on one side of the starts for values that reach some blocks, and judges the upgrade with each set.
func (s *lineSearch) search(ctx context.Context, changed []changedBlock, sideOf func(*comparison) *suite.Case) {
	if changed = s.unreached(ctx, changed, sideOf); len(changed) == 0 {
		return
	}
	var cases []*suite.Case
	for _, start := range s.starts {
		c := *sideOf(start)
		c.KubeVersions = append(c.KubeVersions[:0:0], c.KubeVersion) // so that the search keeps it
		cases = append(cases, &c)
	}
	var blocks []engine.Block
	for _, each := range changed {
		blocks = append(blocks, each.Block)
	}
	ways, missed := explore.Reach(ctx, s.runner, cases, blocks, searchBudget)
	for _, way := range ways {
		named := s.starts[slices.Index(cases, way.Start)]
		for _, start := range s.starts {
			if stem(start.now) == stem(named.now) && start.now.Config == named.now.Config {
				s.addWay(ctx, start, way)
				s.addRefusal(ctx, start, way)
			}
		}
	}
	s.noteLines(changed, missed)
}

// noteLines names, for each file, the changed lines that nothing has run.
func (s *lineSearch) noteLines(changed []changedBlock, missed []engine.Block) {
	changed = slices.DeleteFunc(changed, func(each changedBlock) bool { return each.lines == nil || !slices.Contains(missed, each.Block) })
	for len(changed) > 0 {
		first := changed[0]
		var lines []int
		changed = slices.DeleteFunc(changed, func(each changedBlock) bool {
			if each.Path == first.Path {
				lines = append(lines, each.lines...)
			}
			return each.Path == first.Path
		})
		f := lint.Finding{
			Rule: rules.Unexplored, At: lint.Target{Place: first.file.At(slices.Min(lines), 1)}, Hint: "Add a case whose values reach them.",
			Message: fmt.Sprintf("the change of %s is not judged, since no case reaches it and no values were found that do", spellLines(lines)),
		}
		if first.isRemoved {
			f.At.Place = source.Place{}
			f.Message = fmt.Sprintf("the removal of %s from %s is not judged, since no case reaches it and no values were found that do", spellLines(lines), first.name)
		}
		s.outcome.Add(f)
	}
}

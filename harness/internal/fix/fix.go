// Package fix is the workflow of `chartrig fix`. It has package repair prove one edit after the other, and writes them all
// at the end.
package fix

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/repair"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Options are the flags that only `chartrig fix` takes.
type Options struct {
	// Explore also repairs what a search finds.
	Explore bool
	// Search says how to search. Without Explore, that only supplies values on which the repairs are proved.
	Search explore.Options
	DryRun bool
	// Ask, if set, decides on each repair. The finding has one fix.
	Ask func(result.Finding) (bool, error)
}

// An Outcome is the result of a check after the repairs, and what they have changed.
type Outcome struct {
	*result.Result
	Changes []Change
}

// Run repairs each chart under options.Paths. Its error is one of usage, or a file that cannot be written.
func Run(ctx context.Context, options run.Options, own Options) (*Outcome, error) {
	runner, err := run.New(ctx, options)
	if err != nil {
		return nil, err
	}
	charts, err := chartsOf(runner)
	if err != nil {
		return nil, err
	}
	s := &session{Options: own, runner: runner, originals: map[string]*source.File{}}
	for _, c := range charts {
		if err := s.repairAll(ctx, c); err != nil {
			return nil, err
		}
	}
	// A repair of a library reaches the charts before it too, so they are all judged at the end.
	parts := make([]*result.Result, len(charts))
	for i, c := range charts {
		if parts[i], err = s.judge(ctx, c); err != nil {
			return nil, err
		}
	}
	outcome := &Outcome{Result: verdict.Join(parts...)}
	outcome.Fixed, outcome.DryRun = s.fixed, own.DryRun
	if outcome.Changes, err = changesOf(s.originals, s.edited); err != nil || ctx.Err() != nil || own.DryRun {
		return outcome, cmp.Or(ctx.Err(), err)
	}
	return outcome, write(outcome.Changes)
}

// A session is one run of the command.
type session struct {
	Options
	runner *run.Runner
	// originals and edited hold each repaired file as it was and as it is to be, by its real path.
	originals map[string]*source.File
	edited    map[string]string
	fixed     []result.Finding
	users     users
}

// repairAll goes on until nothing is left to repair, since one fault often hides the next.
func (s *session) repairAll(ctx context.Context, c *chartToRepair) error {
	s.runner.ClearCaches()
	p := repair.NewProver(s.runner, s.edited)
	p.Cases, p.Users = slices.Concat(c.reported, c.guards), func(folder string) []*suite.Case { return s.users.of(folder, c.path, s.runner.Flags) }
	c.declined = map[string]bool{}
	for hasChanged := true; hasChanged && ctx.Err() == nil; {
		if !s.Explore && len(c.open(ctx, p, nil)) == 0 {
			return nil
		}
		search, err := explore.Search(ctx, s.runner, c.path, p.AsEdited, s.Search)
		if err != nil {
			return err
		}
		p.Samples = search.Samples
		if !s.Explore {
			search.Found = nil
		}
		if hasChanged, err = s.repairFound(ctx, c, p, search.Found); err != nil {
			return err
		}
		if !hasChanged && s.Explore {
			c.explored = search.Result
		}
	}
	return ctx.Err()
}

// mostRepairs ends a run in which edits undo each other.
const mostRepairs = 1000

// repairFound deals once with each fault that the cases or a search have shown, and reports whether it has repaired any.
func (s *session) repairFound(ctx context.Context, c *chartToRepair, p *repair.Prover, found []explore.Found) (hasChanged bool, err error) {
	wanted := p.Faults(ctx, casesOf(found))
	wanted = slices.DeleteFunc(wanted, func(f *repair.Fault) bool {
		return !slices.ContainsFunc(found, func(each explore.Found) bool { return f.Is(each.Finding) })
	})
	c.unrepaired = nil
	for tried := map[string]bool{}; ctx.Err() == nil && len(s.fixed) < mostRepairs; {
		open := slices.DeleteFunc(c.open(ctx, p, wanted), func(f *repair.Fault) bool { return tried[f.Key()] })
		if len(open) == 0 {
			break
		}
		f := open[0]
		tried[f.Key()] = true
		proved, objection := p.Prove(ctx, f)
		finding := f.Finding
		finding.Fixes = repair.Publish(f, proved)
		isAccepted := len(proved) == 1
		if isAccepted && s.Ask != nil {
			if isAccepted, err = s.Ask(finding); err != nil {
				return false, err
			}
			c.declined[f.Key()] = !isAccepted
		}
		if !isAccepted {
			c.unrepaired = append(c.unrepaired, unrepaired{f, finding.Fixes, objection})
			continue
		}
		for path, file := range proved[0].Files() {
			s.originals[path] = cmp.Or(s.originals[path], file)
		}
		p.Accept(proved[0])
		s.edited, s.fixed, hasChanged = p.Edited(), append(s.fixed, finding), true
	}
	return hasChanged && len(s.fixed) < mostRepairs, nil
}

func casesOf(found []explore.Found) (cases []*suite.Case) {
	for _, each := range found {
		cases = append(cases, each.Case)
	}
	return cases
}

// judge is `chartrig check` on the repaired chart, or with Explore the last search, which has led to no further repair.
func (s *session) judge(ctx context.Context, c *chartToRepair) (r *result.Result, err error) {
	if r = c.explored; r == nil {
		s.runner.ClearCaches()
		p := repair.NewProver(s.runner, s.edited)
		outcomes := make([]*run.Outcome, len(c.reported))
		if err := s.runner.Workers.Each(ctx, len(outcomes), func(i int) {
			outcomes[i], _ = s.runner.Evaluate(ctx, run.Case{Case: p.AsEdited(c.reported[i]), Stored: &helmunittest.Snapshots{DryRun: true}})
		}); err != nil {
			return nil, err
		}
		if r, err = verdict.NewAggregator(s.runner).Aggregate(ctx, outcomes...); err != nil {
			return nil, err
		}
	}
	for _, left := range c.unrepaired {
		repair.Attach(r, left.fault, left.fixes)
		for i, f := range r.Findings {
			if left.fault.Is(f) && left.objection != "" {
				r.Findings[i].Hint = strings.TrimSpace("Not repaired: " + left.objection + ".\n" + f.Hint)
			}
		}
	}
	return r, nil
}

// Package explore is the workflow of `chartrig explore`. It derives values from a chart itself, and searches for those
// that break it.
//
// A generator proposes settings, and the search combines them into trials. Each trial is observed: rendered and
// checked, but not placed, which would cost more than both. At the end each fault is shrunk to the settings that it
// needs, placed, and reported if the chart is to blame and not the values.
package explore

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/coverage"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Options are the flags that only `chartrig explore` takes.
type Options struct {
	// Budget is the number of renders for each chart.
	Budget int
	Seed   uint64
	// Save writes what was found as cases.
	Save bool
	// Command spells the command line that renders a trial.
	Command func(chart string, trial Trial, hide verdict.FlagMask) string
	// Progress is told of each batch of renders.
	Progress func(chart string, done int)
}

// Run searches each chart under options.Paths for values that break it. Each chart is one case.
func Run(ctx context.Context, options run.Options, own Options) (*result.Result, error) {
	if own.Budget < 1 {
		return nil, errors.New("--budget must be at least 1")
	}
	runner, err := run.New(ctx, options)
	if err != nil {
		return nil, err
	}
	paths, err := suite.Charts(options.Paths)
	if err != nil {
		return nil, err
	}
	parts := make([]*result.Result, len(paths))
	for i, path := range paths {
		runner.ClearCaches() // those of one chart are of no use to the next
		e := &explorer{Options: own, runner: runner, verdicts: verdict.NewAggregator(runner)}
		if e.base, err = suite.Single(path, runner.Flags); err != nil {
			return nil, err
		}
		if parts[i], err = e.explore(ctx); err != nil {
			return nil, err
		}
	}
	return verdict.Join(parts...), nil
}

// An explorer explores one chart.
type explorer struct {
	Options
	runner   *run.Runner
	verdicts *verdict.Aggregator
	// base has the values that the user gave, and each trial adds to them.
	base  *suite.Case
	tally *coverage.Tally
}

func (e *explorer) explore(ctx context.Context) (*result.Result, error) {
	loaded, err := e.runner.Chart(e.base)
	if err != nil {
		return e.checkBase(ctx)
	}
	e.tally = coverage.New(loaded)
	done, notValidated := 0, map[string]bool{}
	search := &search{chart: loaded, budget: e.Budget, seed: e.Seed, observe: func(trials []Trial) []*observation {
		observations := make([]*observation, len(trials))
		if e.runner.Workers.Each(ctx, len(trials), func(i int) { observations[i] = e.observeAndCount(ctx, trials[i]) }) != nil {
			return nil
		}
		for _, seen := range observations {
			for _, kind := range seen.notValidated {
				notValidated[kind] = true
			}
		}
		done += len(trials)
		e.Progress(e.base.Folder, done)
		return observations
	}}
	if e.runner.Options.KubeVersion == "" {
		search.kubeMinors = []int{schema.OldestMinor}
	}
	faults := search.run()
	covering := search.covering()
	if len(covering) == 0 && len(faults) == 0 {
		return e.checkBase(ctx) // nothing satisfies the chart, and this says what it wants
	}
	o, triggers, err := e.confirm(ctx, faults, loaded.Defaults())
	if err != nil {
		return nil, err
	}
	o.NotValidated = slices.Collect(maps.Keys(notValidated))
	r, err := e.verdicts.Aggregate(ctx, o)
	if err != nil {
		return nil, err
	}
	r.Coverage = []result.Coverage{e.tally.Report()}
	if e.Save {
		verdict.Fail(r, save(e.base.Chart, triggers, covering))
	}
	return r, nil
}

// checkBase is `chartrig check`, for a chart in which there is nothing to explore.
func (e *explorer) checkBase(ctx context.Context) (*result.Result, error) {
	o, _ := e.runner.Evaluate(ctx, run.Case{Case: e.base})
	return e.verdicts.Aggregate(ctx, o)
}

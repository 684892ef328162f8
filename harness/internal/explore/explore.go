// Package explore is the workflow of `chartrig explore`. It derives values from a chart itself, and searches for those
// that break it.
//
// Package symbolic tells how to reach each block and each use of a value, and package sample what to set a value to.
// Each pair of the two is an experiment, and experiments that do not disturb each other share a render. A new fault is
// shrunk to the settings that it needs, and reported if the chart is to blame and not the values. Start reading at
// search.run.
package explore

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/repair"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Options are the flags that only `chartrig explore` takes.
type Options struct {
	// Budget is the number of renders for each chart. One of a large chart counts as several.
	Budget int
	Seed   uint64
	// Save writes what was found as cases.
	Save bool
	// Command spells the command line that renders a trial.
	Command func(trial Trial, flags suite.Settings, hide verdict.FlagMask) string
	// Progress is told how much of the budget is spent.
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
	paths := options.Paths
	if options.Published == (fetch.Chart{}) {
		if paths, err = suite.Charts(paths); err != nil {
			return nil, err
		}
	}
	parts, forRepairs := make([]*result.Result, len(paths)), own.Budget/25
	own.Budget -= forRepairs
	for i, path := range paths {
		runner.ClearCaches() // those of one chart are of no use to the next
		searched, err := Search(ctx, runner, path, func(c *suite.Case) *suite.Case { return c }, own)
		if err != nil {
			return nil, err
		}
		repair.MarkWithin(ctx, runner, searched.Result, searched.base, searched.caseOf, forRepairs)
		parts[i] = searched.Result
	}
	r := verdict.Join(parts...)
	verdict.AddUpLibraries(r)
	return r, nil
}

// Searched is what came of the search of one chart.
type Searched struct {
	Result *result.Result
	// Found holds the errors and warnings, also those that the result lists as one.
	Found []Found
	// Samples are all sets of values that have rendered with no error of their own, on the versions that are judged.
	Samples []*suite.Case
	base    *suite.Case
}

// caseOf returns values that have a finding of the result.
func (s Searched) caseOf(f result.Finding) *suite.Case {
	for _, found := range s.Found {
		if found.Finding.Rule == f.Rule && found.Finding.Place == f.Place {
			return found.Case
		}
	}
	return s.base
}

// Found is a finding, with the fewest values that have it.
type Found struct {
	Finding result.Finding
	Case    *suite.Case
}

// Search explores one chart. Prepare may replace each case that it starts from.
func Search(ctx context.Context, runner *run.Runner, path string, prepare func(*suite.Case) *suite.Case, options Options) (Searched, error) {
	cases, err := casesOf(path, runner.Flags)
	if err != nil {
		return Searched{}, err
	}
	for i, c := range cases {
		cases[i] = prepare(c)
	}
	verdicts, searched := verdict.NewAggregator(runner), Searched{base: cases[0]}
	// This is `chartrig check`, which says why there is nothing to explore.
	checkBase := func() (Searched, error) {
		o, _ := runner.Evaluate(ctx, run.Case{Case: cases[0]})
		searched.Result, err = verdicts.Aggregate(ctx, o)
		return searched, err
	}
	chart, err := newChartUnderTest(ctx, runner, cases)
	if err != nil {
		return checkBase()
	}
	s := newSearch(chart, options)
	s.learnSecrets(ctx, cases[0])
	if s.run(ctx); s.needsValues {
		return checkBase()
	}
	verdicts.KeepSecrets(s.base)
	triggers := s.gather(ctx, verdicts.HideFlag)
	if searched.Result, err = verdicts.Aggregate(ctx, s.base); err != nil {
		return searched, err
	}
	verdict.Sort(searched.Result)
	searched.Result.Coverage = append([]result.Coverage{s.coverage()}, s.tally.Libraries()...)
	if options.Save {
		verdict.Fail(searched.Result, s.save(triggers))
	}
	searched.Found, searched.Samples = s.found(), s.samples()
	return searched, nil
}

func (s *search) found() (found []Found) {
	for _, r := range s.reports {
		if r.trigger.Start != nil && r.Level() != result.Note {
			found = append(found, Found{verdict.Publish(r.trigger.Start.Chart, r.Finding.Finding), r.trigger.Case()})
		}
	}
	return found
}

func (s *search) samples() (samples []*suite.Case) {
	for _, key := range slices.Sorted(maps.Keys(s.seen)) {
		if o := s.seen[key]; o.isRendered && s.versions.judges(o.trial) && !slices.ContainsFunc(s.ownFaults(o), func(f fault) bool { return f.level == result.Error && !f.isTentative }) {
			samples = append(samples, o.trial.Case())
		}
	}
	return samples
}

// learnSecrets takes only the values of the user's cases for secret. Reproducing a finding needs those that a trial makes up.
func (s *search) learnSecrets(ctx context.Context, c *suite.Case) {
	o := s.runner.NewOutcome(c)
	if o.Secrets = s.base.Secrets; o.Secrets != nil {
		in := s.runner.Render(ctx, run.Case{Case: c}) // with no documents, the keys of the values still tell
		o.LearnSecrets(ctx, in)
		o.TraceSecrets(ctx, in)
	}
}

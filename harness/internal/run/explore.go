package run

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/helm/coverage"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// ExploreOptions are what `chartrig explore` takes beside Options.
type ExploreOptions struct {
	// Budget is the number of renders for each chart.
	Budget int
	Seed   uint64
	// Save writes what was found as cases.
	Save bool
	// Command spells the command line that renders a trial.
	Command func(chart string, trial explore.Trial, hide FlagMask) string
	// Progress is told of each batch of renders.
	Progress func(chart string, done int)
}

// An explorer explores one chart.
type explorer struct {
	*Session
	ExploreOptions
	base  *suite.Case
	tally *coverage.Tally
	done  int
}

// Explore searches each chart under the paths for values that break it. Each chart is one case.
func Explore(ctx context.Context, options Options, exploring ExploreOptions) (*result.Result, error) {
	if exploring.Budget < 1 {
		return nil, errors.New("--budget must be at least 1")
	}
	s, err := newSession(options)
	if err != nil {
		return nil, err
	}
	paths, err := suite.Charts(options.Paths)
	if err != nil {
		return nil, err
	}
	whole := result.New()
	notValidated := map[string]bool{}
	for _, path := range paths {
		// A session for each chart, so that one chart's caches go when it is done.
		own := &Session{options: s.options, flags: s.flags, failing: s.failing, ran: map[*suite.ChartUnderTest]*suite.Case{}, unwanted: map[*suite.Case]bool{}}
		e := &explorer{Session: own, ExploreOptions: exploring}
		if err := own.openJudges(); err != nil {
			return nil, err
		}
		if e.base, err = suite.Single(path, s.flags); err != nil {
			return nil, err
		}
		r, err := e.explore(ctx)
		if err != nil {
			return nil, err
		}
		whole.Cases, whole.Findings = append(whole.Cases, r.Cases...), append(whole.Findings, r.Findings...)
		whole.Errors, whole.Coverage = append(whole.Errors, r.Errors...), append(whole.Coverage, r.Coverage...)
		whole.Summary.Passed, whole.Summary.Failed = whole.Summary.Passed+r.Summary.Passed, whole.Summary.Failed+r.Summary.Failed
		if r.Status == result.Failed {
			whole.Status = result.Failed
		}
		for _, kind := range r.NotValidated {
			notValidated[kind] = true
		}
	}
	whole.NotValidated = sortedKeys(notValidated)
	return whole, nil
}

func (e *explorer) caseOf(trial explore.Trial) *suite.Case {
	c := *e.base
	var assignments []values.Assignment
	for _, setting := range trial.Settings {
		assignments = append(assignments, values.Assignment{Path: setting.Path, Value: setting.Value})
	}
	c.Overrides.Layers = append(slices.Clip(c.Overrides.Layers), values.Assigned(nil, assignments))
	if trial.KubeMinor != 0 {
		c.KubeVersion = schema.MinorVersion(trial.KubeMinor)
	}
	return &c
}

var digits = regexp.MustCompile(`\d+`)

// faultKey is the same for one fault under different values, without the cost of its template line.
func faultKey(f rules.Finding, documents []release.Document) string {
	if !f.InDocument {
		return fmt.Sprint(f.Rule.ID, f.Level(), placeOf(f), f.Path)
	}
	what := ""
	if f.Object != nil {
		what = f.Object.Kind
	} else if !f.Fatal {
		what = f.Message
	}
	return fmt.Sprint(f.Rule.ID, f.Level(), documents[f.Document].Output.Template.Name, what, digits.ReplaceAllString(f.Path.String(), ""))
}

func placeOf(f rules.Finding) string {
	if f.At.File == nil {
		return f.Message
	}
	return fmt.Sprint(f.At.File.Path, f.At.Offset)
}

// observe renders a trial. The outcome holds the findings, not yet placed, that may be the chart's fault, in the order of keys.
func (e *explorer) observe(ctx context.Context, trial explore.Trial, counts bool) (seen *explore.Observation, o *outcome, keys []string) {
	seen, o = &explore.Observation{Coverage: &engine.Coverage{}, Faults: map[string]bool{}, Broken: true}, e.newOutcome(e.caseOf(trial))
	defer o.survive()
	if counts {
		ctx = withSink(ctx, func(rel *release.Release, survey *engine.Coverage) {
			seen.Coverage = survey
			e.tally.Add(rel, survey)
		})
	}
	in, _, err := e.render(ctx, o.Case)
	var findings []rules.Finding
	if err != nil {
		findings = rules.FromError(err, in.Release)
		if rule := findings[0].Rule; rule == rules.TemplateRefusal || rule == rules.ValuesSchema {
			for _, f := range findings {
				seen.Refusal += f.Message + "\n"
			}
			return seen, o, nil
		}
		if findings[0].Rule == rules.LoadError && trial.KubeMinor != 0 {
			return seen, o, nil // the chart rules this version out
		}
		findings = append(findings, rules.CheckDependencies(in.Release)...)
	} else {
		findings, o.notValidated = e.judge(ctx, in)
		seen.Input, seen.Broken = in, in.Rendered.Broken()
	}
	for _, f := range findings {
		if trial.InSample(f) || f.Rule == rules.UnreadValue && len(trial.Settings) > 0 {
			continue
		}
		key := faultKey(f, in.Documents)
		seen.Faults[key], keys = f.Level() != result.Note && !f.Tentative, append(keys, key)
		o.findings = append(o.findings, placed{Finding: f})
	}
	return seen, o, keys
}

func (e *explorer) explore(ctx context.Context) (*result.Result, error) {
	loaded, err := e.chart(e.base)
	if err != nil {
		return e.Run(ctx, []*suite.Case{e.base})
	}
	e.tally = coverage.New(loaded)
	var mu sync.Mutex
	notValidated := map[string]bool{}
	search := &explore.Search{Chart: loaded, Budget: e.Budget, Seed: e.Seed, Observe: func(trials []explore.Trial) []*explore.Observation {
		observations := make([]*explore.Observation, len(trials))
		if e.each(ctx, len(trials), func(i int) {
			var o *outcome
			observations[i], o, _ = e.observe(ctx, trials[i], true)
			mu.Lock()
			defer mu.Unlock()
			for _, kind := range o.notValidated {
				notValidated[kind] = true
			}
		}) != nil {
			return nil
		}
		e.done += len(trials)
		e.Progress(e.base.Folder, e.done)
		return observations
	}}
	if e.options.KubeVersion == "" {
		search.KubeMinors = []int{schema.OldestMinor}
	}
	faults := search.Run()
	covering := search.Covering()
	if len(covering) == 0 && len(faults) == 0 {
		return e.Run(ctx, []*suite.Case{e.base}) // nothing satisfies the chart, and this says what it wants
	}
	r, triggers, err := e.confirm(ctx, faults, loaded.Defaults())
	if err != nil {
		return nil, err
	}
	r.NotValidated, r.Coverage = sortedKeys(notValidated), []result.Coverage{e.tally.Report()}
	if e.Save {
		if err := explore.Save(e.base.Chart, triggers, covering); err != nil {
			r.Errors, r.Status = append(r.Errors, err.Error()), result.Failed
		}
	}
	return r, nil
}

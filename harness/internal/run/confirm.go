package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
)

// confirm shrinks each fault, places it, and keeps it if the chart is to blame. It also returns the trials
// that trigger the errors and warnings.
func (e *explorer) confirm(ctx context.Context, faults []*explore.Fault, defaults map[string]any) (*result.Result, []explore.Trial, error) {
	var faultsOf memo.Cache[string, *explore.Observation]
	look := func(t explore.Trial) *explore.Observation {
		return faultsOf.Get(t.Key(), func() *explore.Observation {
			seen, _, _ := e.observe(ctx, t, false)
			return &explore.Observation{Faults: seen.Faults, Broken: seen.Broken}
		})
	}
	if err := e.each(ctx, len(faults), func(i int) {
		if f := faults[i]; f.Serious {
			f.Trial = explore.Shrink(f.Trial, func(t explore.Trial) bool { return look(t).Faults[f.Key] })
		}
	}); err != nil {
		return nil, nil, err
	}
	var trials []explore.Trial
	wanted := map[string][]string{}
	for _, f := range faults {
		if wanted[f.Trial.Key()] == nil {
			trials = append(trials, f.Trial)
		}
		wanted[f.Trial.Key()] = append(wanted[f.Trial.Key()], f.Key)
	}
	slices.SortStableFunc(trials, func(a, b explore.Trial) int { return cmp.Compare(len(a.Settings), len(b.Settings)) })
	placed := make([][]*locator, len(trials))
	if err := e.each(ctx, len(trials), func(i int) {
		_, o, keys := e.observe(ctx, trials[i], false)
		traced, _ := o.input(ctx) // a render that fails has only findings that are placed already
		for n, key := range keys {
			if l := o.findings[n]; slices.Contains(wanted[trials[i].Key()], key) {
				if l.placed = l.place(traced); l.placed != nil && trials[i].Blames(*l.placed, defaults, func(t explore.Trial) bool { return e.sound(ctx, t, l.placed.Path) }) {
					placed[i] = append(placed[i], l)
				}
			}
		}
	}); err != nil {
		return nil, nil, err
	}
	return e.gather(ctx, trials, placed)
}

// sound reports whether a trial has no more errors than it has without its setting of a path.
func (e *explorer) sound(ctx context.Context, t explore.Trial, path fieldpath.Path) bool {
	errorsOf := func(t explore.Trial) (count int) {
		in, _, err := e.render(ctx, e.caseOf(t), false)
		if err != nil {
			return math.MaxInt
		}
		findings, _ := e.judge(ctx, in)
		return len(slices.DeleteFunc(findings, func(f rules.Finding) bool { return f.Level() != result.Error || f.Tentative }))
	}
	without := t
	without.Settings = slices.DeleteFunc(slices.Clone(t.Settings), func(s explore.Setting) bool { return slices.Equal(s.Path, path) })
	return errorsOf(t) <= errorsOf(without)
}

// gather reports each fault of a template line once, with the fewest values that were found to trigger it.
func (e *explorer) gather(ctx context.Context, trials []explore.Trial, placed [][]*locator) (*result.Result, []explore.Trial, error) {
	all, seen := e.newOutcome(e.base), map[string]bool{}
	var triggers []explore.Trial
	e.learnOwnSecrets(ctx, all)
	for i, trial := range trials {
		before := len(triggers)
		for _, l := range placed[i] {
			f := l.placed
			key := fmt.Sprint(f.Rule.ID, f.Level(), placeOf(*f), f.Path.Last())
			if seen[key] {
				continue
			}
			seen[key], all.findings = true, append(all.findings, l)
			f.Hint += "\nReproduce with: " + e.HideSettings(e.Command(e.base.Chart, trial))
			f.When = trial.Conditions()
			if f.Level() != result.Note && len(triggers) == before {
				triggers = append(triggers, trial)
			}
		}
	}
	r, err := e.conclude(ctx, []*outcome{all})
	return r, triggers, err
}

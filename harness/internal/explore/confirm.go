package explore

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// confirm shrinks each fault, places it, and keeps it if the chart is to blame. It also returns the trials
// that trigger the errors and warnings.
func (e *explorer) confirm(ctx context.Context, faults []*fault, defaults map[string]any) (*run.Outcome, []Trial, error) {
	var faultsOf memo.Cache[string, map[string]bool]
	if err := e.runner.Workers.Each(ctx, len(faults), func(i int) {
		if f := faults[i]; f.serious {
			f.trial = shrink(f.trial, func(t Trial) bool {
				return faultsOf.Get(t.key(), func() map[string]bool { return e.observe(ctx, t, nil).faults })[f.key]
			})
		}
	}); err != nil {
		return nil, nil, err
	}
	var trials []Trial
	wanted := map[string][]string{}
	for _, f := range faults {
		if wanted[f.trial.key()] == nil {
			trials = append(trials, f.trial)
		}
		wanted[f.trial.key()] = append(wanted[f.trial.key()], f.key)
	}
	slices.SortStableFunc(trials, func(a, b Trial) int { return cmp.Compare(len(a.Settings), len(b.Settings)) })
	// Only the user's values are secret. Reproducing a finding needs those that a trial makes up.
	o := e.runner.NewOutcome(e.base)
	in := e.runner.Render(ctx, run.Case{Case: e.base}) // with no documents, the keys of the values still tell
	o.LearnSecrets(ctx, in)
	o.TraceSecrets(ctx, in)
	blamed := make([]*run.Outcome, len(trials))
	if err := e.runner.Workers.Each(ctx, len(trials), func(i int) {
		blamed[i] = o.Variant()
		e.blame(ctx, blamed[i], trials[i], wanted[trials[i].key()], defaults)
	}); err != nil {
		return nil, nil, err
	}
	return o, e.gather(o, trials, blamed), nil
}

// blame places the findings of a trial that have the wanted keys, and records those that are the chart's fault.
func (e *explorer) blame(ctx context.Context, o *run.Outcome, trial Trial, wanted []string, defaults map[string]any) {
	defer o.RecoverPanic()
	seen := e.observe(ctx, trial, nil)
	candidates := slices.DeleteFunc(seen.findings, func(f lint.Finding) bool { return !slices.Contains(wanted, faultKey(f, seen.input.Documents)) })
	for _, f := range o.Place(ctx, seen.input, candidates) {
		if trial.blamesChart(f.Finding, defaults, func(t Trial) bool { return e.isSound(ctx, t, f.At.Path) }) {
			o.Findings = append(o.Findings, f)
		}
	}
}

// isSound reports whether a trial has no more errors than it has without its setting of a path.
func (e *explorer) isSound(ctx context.Context, t Trial, path fieldpath.Path) bool {
	errorsOf := func(t Trial) (count int) {
		in := e.runner.Render(ctx, run.Case{Case: e.caseOf(t)})
		if in.Err != nil {
			return math.MaxInt
		}
		findings, _ := e.runner.Check(ctx, in)
		return len(slices.DeleteFunc(findings, func(f lint.Finding) bool { return f.Level() != result.Error || f.Tentative }))
	}
	without := t
	without.Settings = slices.DeleteFunc(slices.Clone(t.Settings), func(s Setting) bool { return slices.Equal(s.Path, path) })
	return errorsOf(t) <= errorsOf(without)
}

// gather records each fault of a template line once, with the fewest values that were found to trigger it.
func (e *explorer) gather(all *run.Outcome, trials []Trial, blamed []*run.Outcome) (triggers []Trial) {
	e.verdicts.KeepSecrets(all)
	seen := map[string]bool{}
	for i, trial := range trials {
		isTrigger := false
		for _, f := range blamed[i].Findings {
			key := fmt.Sprint(f.Rule.ID, f.Level(), placeOf(f.Finding), f.At.Path.Last())
			if seen[key] {
				continue
			}
			seen[key] = true
			f.Hint += "\nReproduce with: " + e.Command(e.base.Chart, trial, e.verdicts.HideFlag)
			f.When = trial.conditions()
			all.Findings = append(all.Findings, f)
			isTrigger = isTrigger || f.Level() != result.Note
		}
		if isTrigger {
			triggers = append(triggers, trial)
		}
	}
	return triggers
}

// shrink removes settings from a trial for as long as the fault stays, until each that is left is needed.
func shrink(t Trial, stays func(Trial) bool) Trial {
	if plain := (Trial{Settings: t.Settings}); t.KubeMinor != 0 && stays(plain) {
		t = plain
	}
	for size := (len(t.Settings) + 1) / 2; size > 0; size /= 2 {
		for start := 0; start < len(t.Settings); {
			smaller := t
			smaller.Settings = slices.Delete(slices.Clone(t.Settings), start, min(start+size, len(t.Settings)))
			if stays(smaller) {
				t = smaller
			} else {
				start += size
			}
		}
	}
	return t
}

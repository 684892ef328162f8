package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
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
	own := e.newOutcome(e.base)
	// Only the user's values are secret. Reproducing a finding needs those that a trial makes up.
	in, _, _ := e.render(ctx, e.base) // with no documents, the keys of the values still tell
	e.learnSecrets(ctx, own, in)
	if own.secrets != nil {
		own.traceSecrets(ctx, in)
	}
	blamed := make([][]placed, len(trials))
	if err := e.each(ctx, len(trials), func(i int) {
		o := &outcome{Case: e.base, secrets: own.secrets, secretsTraced: true}
		e.blame(ctx, o, trials[i], wanted[trials[i].Key()], defaults)
		blamed[i] = o.findings
	}); err != nil {
		return nil, nil, err
	}
	return e.gather(ctx, own, trials, blamed)
}

// blame places the findings of a trial that have the wanted keys, and records those that are the chart's fault.
func (e *explorer) blame(ctx context.Context, o *outcome, trial explore.Trial, wanted []string, defaults map[string]any) {
	defer o.survive()
	seen, observed, keys := e.observe(ctx, trial, false)
	var candidates []rules.Finding
	for i, key := range keys {
		if slices.Contains(wanted, key) {
			candidates = append(candidates, observed.findings[i].Finding)
		}
	}
	for _, p := range slices.Concat(o.place(ctx, seen.Input, candidates)...) {
		if trial.Blames(p.Finding, defaults, func(t explore.Trial) bool { return e.sound(ctx, t, p.Path) }) {
			o.findings = append(o.findings, p)
		}
	}
}

// sound reports whether a trial has no more errors than it has without its setting of a path.
func (e *explorer) sound(ctx context.Context, t explore.Trial, path fieldpath.Path) bool {
	errorsOf := func(t explore.Trial) (count int) {
		in, _, err := e.render(ctx, e.caseOf(t))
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
func (e *explorer) gather(ctx context.Context, all *outcome, trials []explore.Trial, blamed [][]placed) (*result.Result, []explore.Trial, error) {
	seen := map[string]bool{}
	var triggers []explore.Trial
	e.maskOf(all)
	for i, trial := range trials {
		before := len(triggers)
		for _, f := range blamed[i] {
			key := fmt.Sprint(f.Rule.ID, f.Level(), placeOf(f.Finding), f.Path.Last())
			if seen[key] {
				continue
			}
			f.Hint += "\nReproduce with: " + e.Command(e.base.Chart, trial, e.HideFlag)
			f.When = trial.Conditions()
			seen[key], all.findings = true, append(all.findings, f)
			if f.Level() != result.Note && len(triggers) == before {
				triggers = append(triggers, trial)
			}
		}
	}
	r, err := e.conclude(ctx, []*outcome{all})
	return r, triggers, err
}

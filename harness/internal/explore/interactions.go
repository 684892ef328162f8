package explore

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
)

// repeatOn repeats the experiments on scalars on top of some models. A setting is often forgotten in a feature that
// does not read it, and no single experiment brings the two together. If there are too many, chance picks.
func (s *search) repeatOn(ctx context.Context, bases []*model, experiments []*experiment, reserve int) {
	const mostInRender = 10
	isPlain := func(own Setting) bool {
		return own.Input == Value && isScalar(own.Value) && !isGuessed(own) && own.Purpose <= sample.SchemaWord
	}
	var plans []func() *experiment
	for _, base := range bases {
		for _, x := range experiments {
			added := x.Model.without(func(own Setting) bool { return base.hasSetting(own) || s.root.Model.hasSetting(own) })
			if x.isRefused || len(added.Settings) == 0 || added.has(func(own Setting) bool { return !isPlain(own) }) {
				continue
			}
			plans = append(plans, func() *experiment {
				return &experiment{solution: solution{Model: base.apply(added.Settings...), Constraints: x.Constraints}, template: x.template}
			})
		}
	}
	if most := s.budget.rendersAbove(reserve) * mostInRender; len(plans) > most {
		chance := rand.New(rand.NewPCG(s.Seed, 1))
		chosen := chance.Perm(len(plans))[:most]
		for i, index := range slices.Sorted(slices.Values(chosen)) {
			plans[i] = plans[index]
		}
		plans = plans[:most]
	}
	s.try(ctx, s.planAll(ctx, plans), reserve)
}

// otherStarts are the chart's cases that render, apart from the root's.
func (s *search) otherStarts() []*model {
	return slices.DeleteFunc(slices.Clone(s.starts), func(start *model) bool {
		seen := s.seen[start.key()]
		return start.Start == s.root.Model.Start || seen == nil || !seen.isRendered
	})
}

// featureSets joins the experiments that only switch something on. Those that exclude each other end up in two sets.
func (s *search) featureSets(ctx context.Context, experiments []*experiment) (sets []*model) {
	const mostSets, mostAttempts = 2, 3
	features := slices.DeleteFunc(slices.Clone(experiments), func(x *experiment) bool {
		return x.isRefused || x.Model.has(func(own Setting) bool { return own.Value != true && !s.root.Model.has(own.equal) })
	})
	for attempt := 0; attempt < mostSets+mostAttempts && len(sets) < mostSets && len(features) > 0; attempt++ {
		all, misfits := s.root, []*experiment{}
		for _, x := range features {
			if both, ok := s.join(all, x.solution); ok && !s.isKnownToBreak(both.Model.Trial) {
				all = both
			} else if !s.isKnownToBreak(x.Model.Trial) {
				misfits = append(misfits, x)
			}
		}
		s.examine(ctx, []solution{all}, true)
		if seen := s.seen[all.Model.key()]; seen != nil && !slices.ContainsFunc(s.ownFaults(seen), func(f fault) bool { return f.isFatal }) {
			sets = append(sets, all.Model)
			if len(misfits) == 0 {
				break
			}
			features = append(misfits, features...)
		} else if seen != nil && seen.refusal != nil {
			p := s.newProber(s.budget.left / 4)
			s.breaking = append(s.breaking, p.shrink(ctx, all.Model.Trial, seen.faults[0].key, nil))
			s.spend(p.spent)
		}
	}
	return sets
}

func (s *search) isKnownToBreak(t Trial) bool { return slices.ContainsFunc(s.breaking, t.includes) }

// mix spends a part of what is left on random sets of the clean trials, on top of each of the chart's cases in turn.
func (s *search) mix(ctx context.Context, reserve int) {
	const most = 64
	chance, clean := rand.New(rand.NewPCG(s.Seed, 0)), s.reach.clean
	starts := append(s.otherStarts(), s.root.Model)
	var mixes []solution
	for i := range min(s.budget.rendersAbove(reserve)/2, most, 3*len(clean)) {
		mixed := solution{Model: starts[i%len(starts)]}
		for range 2 + chance.IntN(5) {
			t := clean[chance.IntN(len(clean))].solution
			t.Model = s.startOf(mixed.Model.Trial).apply(t.Model.Settings...)
			if both, ok := s.join(mixed, t); ok {
				mixed = both
			}
		}
		mixes = append(mixes, mixed)
	}
	for wave := range slices.Chunk(mixes, waveSize) {
		if s.budget.rendersAbove(reserve) > 0 {
			s.examine(ctx, wave, true)
		}
	}
}

package explore

import (
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
)

// covering returns a few sound trials that together run all that the sound trials do, the broadest first. It leaves out
// what the chart's own cases run.
func (s *search) covering() (chosen []soundTrial) {
	candidates := slices.Clone(s.reach.sound)
	left := maps.Clone(s.reach.inSound)
	for _, t := range s.reach.sound {
		if s.isCase(t.Model.Trial) {
			chosen = append(chosen, t)
			for _, block := range t.blocks {
				delete(left, block)
			}
		}
	}
	cases := len(chosen)
	for len(left) > 0 {
		best, most := 0, 0
		for i := range candidates {
			candidates[i].blocks = slices.DeleteFunc(slices.Clone(candidates[i].blocks), func(block engine.Block) bool { return !left[block] })
			if len(candidates[i].blocks) > most {
				best, most = i, len(candidates[i].blocks)
			}
		}
		chosen = append(chosen, s.reach.sound[best])
		for _, block := range candidates[best].blocks {
			delete(left, block)
		}
	}
	return withoutNeedless(chosen[cases:], chosen[:cases])
}

// withoutNeedless drops the trials whose blocks the others, or some cases, run too.
func withoutNeedless(trials, cases []soundTrial) []soundTrial {
	runs := map[engine.Block]int{}
	for _, t := range slices.Concat(trials, cases) {
		for _, block := range t.blocks {
			runs[block]++
		}
	}
	return slices.DeleteFunc(trials, func(t soundTrial) bool {
		if slices.ContainsFunc(t.blocks, func(block engine.Block) bool { return runs[block] == 1 }) {
			return false
		}
		for _, block := range t.blocks {
			runs[block]--
		}
		return true
	})
}

// combine joins the sound trials into few and broad ones. That shows the faults which need several features at once,
// and gives the cases to save.
func (s *search) combine(ctx context.Context, reserve int) {
	for _, size := range []int{6, 4, 3, 2, 2, 2} {
		covering := s.covering()
		var groups []solution
		var sizes []int
		for _, t := range slices.Backward(covering) {
			isJoined := false
			for i := 0; i < len(groups) && !isJoined; i++ {
				if sizes[i] >= size {
					continue
				}
				if both, ok := s.join(groups[i], t.solution); ok && s.seen[both.Model.key()] == nil {
					groups[i], isJoined = both, true
					sizes[i]++
				}
			}
			if !isJoined {
				groups, sizes = append(groups, t.solution), append(sizes, 1)
			}
		}
		groups = slices.DeleteFunc(groups, func(group solution) bool { return s.seen[group.Model.key()] != nil })
		s.examine(ctx, groups[:min(len(groups), s.budget.rendersAbove(reserve))], true)
	}
}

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
		return start.Start == s.root.Model.Start || seen == nil || seen.objects == nil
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
			l := s.newLab(s.budget.left / 4)
			s.breaking = append(s.breaking, l.shrink(ctx, all.Model.Trial, seen.faults[0].key, nil))
			s.spend(l.spent)
		}
	}
	return sets
}

func (s *search) isKnownToBreak(t Trial) bool { return slices.ContainsFunc(s.breaking, t.includes) }

// broadTrials are the root, and the few trials that together reach the most.
func (s *search) broadTrials() []Trial {
	const most = 4
	trials := []Trial{s.root.Model.Trial}
	for _, t := range s.covering() {
		if _, isOld := t.Model.setting(KubeVersion); !isOld && t.Model.key() != trials[0].key() && len(trials) <= most {
			trials = append(trials, t.Model.Trial)
		}
	}
	return trials
}

// longestReleaseName is as long as Helm allows.
var longestReleaseName = "long-" + strings.Repeat("name", 12)

// vary changes what is no value, in the broad trials.
func (s *search) vary(ctx context.Context) {
	broad := s.broadTrials()
	variations := []Setting{
		inputSetting(Namespace, "apps"),
		inputSetting(ReleaseName, longestReleaseName),
		inputSetting(Upgrade, "true"),
		inputSetting(KubeVersion, s.versions.judged[0].String()+".1-gke.100"),
	}
	for _, version := range s.versions.judged[1:] {
		variations = append(variations, inputSetting(KubeVersion, version.String()))
	}
	var varied []solution
	for _, t := range broad {
		for _, variation := range variations {
			// A name that the values give would hide the release's.
			hides := func(own Setting) bool { return variation.Input == ReleaseName && isNameOverride(own) }
			varied = append(varied, solution{Model: s.modelOf(t.without(hides).with(variation))})
		}
	}
	s.examine(ctx, varied, false)
	s.noteOldestVersion(ctx, broad)
}

func isNameOverride(s Setting) bool {
	return strings.HasSuffix(strings.ToLower(s.Path.Last().Key), "nameoverride")
}

// mix spends a part of what is left on random sets of the sound trials, on top of each of the chart's cases in turn.
func (s *search) mix(ctx context.Context, reserve int) {
	const most = 64
	chance, sound := rand.New(rand.NewPCG(s.Seed, 0)), s.reach.sound
	starts := append(s.otherStarts(), s.root.Model)
	var mixes []solution
	for i := range min(s.budget.rendersAbove(reserve)/2, most, 3*len(sound)) {
		mixed := solution{Model: starts[i%len(starts)]}
		for range 2 + chance.IntN(5) {
			t := sound[chance.IntN(len(sound))].solution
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

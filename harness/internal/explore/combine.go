package explore

import (
	"context"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
)

// covering returns a few clean trials that together run all that the clean trials do, the broadest first. It leaves out
// what the chart's own cases run.
func (s *search) covering() (chosen []cleanTrial) {
	candidates := slices.Clone(s.reach.clean)
	left := maps.Clone(s.reach.inClean)
	for _, t := range s.reach.clean {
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
		chosen = append(chosen, s.reach.clean[best])
		for _, block := range candidates[best].blocks {
			delete(left, block)
		}
	}
	return withoutNeedless(chosen[cases:], chosen[:cases])
}

// withoutNeedless drops the trials whose blocks the others, or some cases, run too.
func withoutNeedless(trials, cases []cleanTrial) []cleanTrial {
	runs := map[engine.Block]int{}
	for _, t := range slices.Concat(trials, cases) {
		for _, block := range t.blocks {
			runs[block]++
		}
	}
	return slices.DeleteFunc(trials, func(t cleanTrial) bool {
		if slices.ContainsFunc(t.blocks, func(block engine.Block) bool { return runs[block] == 1 }) {
			return false
		}
		for _, block := range t.blocks {
			runs[block]--
		}
		return true
	})
}

// combine joins the clean trials into few and broad ones. That shows the faults which need several features at once,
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

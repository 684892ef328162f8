package explore

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A batch is some experiments that share a render. None of them undoes what another needs.
type batch struct {
	solution
	members []*experiment
}

// join returns a solution that does what two do, if there is one.
func (s *chartUnderTest) join(a, b solution) (both solution, ok bool) {
	added := b.Model.without(func(own Setting) bool { return a.Model.has(own.equal) })
	if a.Model.Start != b.Model.Start || added.has(func(own Setting) bool { return a.Model.has(own.overlaps) }) {
		return both, false
	}
	both = solution{Model: a.Model.apply(added.Settings...), Constraints: union(b.Constraints, a.Constraints)}
	both.Model.fixed = nil
	return both, s.versions.judges(a.Model.Trial) == s.versions.judges(b.Model.Trial) && both.Holds() && s.firstRefusal(both.Model) < 0
}

// add reports whether the batch has room for an experiment.
func (s *chartUnderTest) add(p *batch, x *experiment) bool {
	both, ok := x.solution, true
	if len(p.members) > 0 {
		if x.isRefused || p.members[0].isRefused {
			return false
		}
		both, ok = s.join(p.solution, x.solution)
	}
	if ok {
		p.solution, p.members = both, append(p.members, x)
	}
	return ok
}

// try runs experiments until only a part of the budget is left. Batches are as small as that allows, since each fault
// in a large one costs renders to pin down. It returns those that have not had their turn.
func (s *search) try(ctx context.Context, queue []*experiment, reserve int) (left []*experiment) {
	const largestBatch, shareOfBatches = 32, 2
	size := min(1+len(queue)*shareOfBatches/max(s.budget.rendersAbove(reserve), 1), largestBatch)
	var splits []batch
	for s.budget.rendersAbove(reserve) > 0 && len(queue)+len(splits) > 0 {
		count := min(waveSize, s.budget.rendersAbove(reserve))
		wave := slices.Clone(splits[:min(len(splits), count)])
		splits = splits[len(wave):]
		var fresh []batch
		fresh, queue = s.fill(queue, count-len(wave), size)
		wave = append(wave, fresh...)
		solutions := make([]solution, len(wave))
		for i, p := range wave {
			solutions[i] = p.solution
		}
		renderings := s.renderAll(ctx, solutions)
		s.judge(ctx, wave, renderings)
		for i, r := range renderings {
			if r.observation != nil {
				splits = append(splits, s.followUp(wave[i], r)...)
			}
		}
	}
	for _, p := range splits {
		queue = append(queue, p.members...)
	}
	return slices.DeleteFunc(slices.Clone(queue), s.isNeedless)
}

// fill deals experiments out to some batches in turn, since neighbours often hide each other. It returns those that are left.
func (s *search) fill(queue []*experiment, count, size int) (batches []batch, left []*experiment) {
	batches = make([]batch, count)
	turn, misfits := 0, 0
	for i, x := range queue {
		if turn >= count*size || misfits > count*size {
			left = append(left, queue[i:]...)
			break
		}
		if x.solution = s.withCompanions(x.solution); s.isNeedless(x) {
			continue
		}
		isPlaced := false
		for offset := 0; offset < min(count, 3) && !isPlaced; offset++ {
			isPlaced = s.add(&batches[(turn+offset)%count], x)
		}
		if turn++; !isPlaced {
			misfits++
			left = append(left, x)
		}
	}
	return slices.DeleteFunc(batches, func(p batch) bool { return p.members == nil }), left
}

// isNeedless is true of an experiment whose blocks have run, and of one that is known not to render.
func (s *search) isNeedless(x *experiment) bool {
	isOpen := func(block engine.Block) bool {
		_, hasRun := s.reach.blocks[block]
		return !hasRun || !x.isRefused && !s.reach.inClean[block] && x.attempts == 0 && !x.Model.has(isGuessed)
	}
	return x.aims != nil && !slices.ContainsFunc(x.aims, isOpen) || s.seen[x.Model.key()] != nil || slices.ContainsFunc(s.fatal, x.Model.includes)
}

// followUp returns what to render after a batch. One that has failed hides what its other members would have shown.
func (s *search) followUp(p batch, r rendering) []batch {
	isFurther := s.keepIfClean(p.solution, r, false)
	faults := s.unreportedFaults(r.observation)
	isHidden := slices.ContainsFunc(faults, func(f fault) bool { return f.isFatal })
	switch {
	case len(p.members) > 1 && (isHidden || isFurther && len(faults) > 0):
		return s.split(p, r, faults)
	case r.refusal != nil && !p.members[0].isRefused:
		return s.retryRefused(p.members[0], r)
	case isHidden || isFurther && len(faults) > 0:
		x := p.members[0]
		x.solution = s.withCompanions(x.solution)
		return []batch{{x.solution, p.members}} // which is not rendered again if it is the same
	}
	return nil
}

// split sets the members that are likely at fault apart from the others. If nothing tells, it halves the batch.
func (s *search) split(p batch, r rendering, faults []fault) (batches []batch) {
	members := slices.DeleteFunc(slices.Clone(p.members), func(x *experiment) bool { return slices.ContainsFunc(s.fatal, x.Model.includes) })
	groups := [][]*experiment{members}
	if len(members) == len(p.members) {
		isSuspect := func(x *experiment) bool { return s.isSuspect(x, r, faults) }
		suspects := slices.DeleteFunc(slices.Clone(members), func(x *experiment) bool { return !isSuspect(x) })
		groups = [][]*experiment{suspects, slices.DeleteFunc(members, isSuspect)}
		if len(suspects) == 0 || len(suspects) == len(p.members) {
			groups = [][]*experiment{p.members[:len(p.members)/2], p.members[len(p.members)/2:]}
		}
	}
	for _, group := range groups {
		var part batch
		for _, x := range group {
			x.solution = s.withCompanions(x.solution)
			if !s.add(&part, x) {
				batches = append(batches, batch{x.solution, []*experiment{x}})
			}
		}
		if part.members != nil {
			batches = append(batches, part)
		}
	}
	return batches
}

func (s *search) isSuspect(x *experiment, r rendering, faults []fault) bool {
	if r.refusal != nil && r.refusal.violations != nil {
		return slices.ContainsFunc(r.refusal.violations, func(v release.Violation) bool { return x.Model.has(Setting{Path: v.Path}.overlaps) })
	}
	for _, f := range faults {
		if slices.ContainsFunc(s.explained[f.key], func(t Trial) bool { return len(t.Settings) > 0 && x.Model.includes(t) }) {
			return true
		}
	}
	return slices.ContainsFunc(faults, func(f fault) bool { return len(s.explained[f.key]) == 0 && isSameFile(f.template, x.template) })
}

func isSameFile(a, b *source.File) bool { return a != nil && b != nil && a.Path == b.Path }

// retryRefused tries again an experiment that the chart has refused, with what the refusal asks for.
func (s *search) retryRefused(x *experiment, r rendering) (batches []batch) {
	const mostTries, mostAttempts = 3, 2
	if s.refusals[r.refusal.message]++; s.refusals[r.refusal.message] > mostTries || x.attempts >= mostAttempts {
		return nil
	}
	attempts := s.attemptsAt(x.solution, r)
	for _, attempt := range attempts[:min(len(attempts), mostTries)] {
		next := &experiment{solution: attempt, template: x.template, aims: x.aims, attempts: x.attempts + 1}
		batches = append(batches, batch{attempt, []*experiment{next}})
	}
	return batches
}

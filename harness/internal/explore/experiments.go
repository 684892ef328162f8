package explore

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An experiment is the settings that enter one block, or that bring one sample to one place.
type experiment struct {
	solution
	// template is the file that it is about, or nil.
	template *source.File
	// aims are the blocks that it should run. Once they have all run it is needless, unless it has none.
	aims []engine.Block
	// isRefused says that the chart will stop it, so it can share no render.
	isRefused bool
	// attempts counts the times that it was changed to satisfy the chart.
	attempts int
}

// experiments lists one for each way to a block, and one for each sample at each place that uses its value.
func (s *search) experiments(ctx context.Context) []*experiment {
	var first, further []func() *experiment
	for _, branch := range s.analysis.Branches {
		first = append(first, func() *experiment { return s.toReach(s.root, branch, nil) })
	}
	s.analysis.Values.Walk(nil, func(path fieldpath.Path, usage *symbolic.Usage) {
		if !s.generator.IsOwn(path) && !s.generator.IsOffered(path) {
			return
		}
		sites := slices.Concat(usage.Sites, usage.Tests[:min(len(usage.Tests), 1)])
		for _, each := range s.generator.Samples(path) {
			for i, site := range sites {
				plan := func() *experiment { return s.toUse(s.root, path, each, site) }
				if i == 0 {
					first = append(first, plan)
					further = append(further, func() *experiment { return withDefaults(plan(), path) })
				} else if each.Confidence > sample.Guessed || each.Purpose != sample.Plain {
					further = append(further, plan)
				}
			}
		}
	})
	return s.planAll(ctx, append(first, further...))
}

// planAll solves on all workers, and joins the experiments that come out the same.
func (s *search) planAll(ctx context.Context, plans []func() *experiment) []*experiment {
	planned := make([]*experiment, len(plans))
	_ = s.runner.Workers.Each(ctx, len(plans), func(i int) { planned[i] = plans[i]() }) // the first render notices an end
	groups := byTrial(planned)
	_ = s.runner.Workers.Each(ctx, len(groups), func(i int) { s.makeAcceptable(groups[i]) })
	var distinct []*experiment
	for _, group := range byTrial(slices.DeleteFunc(planned, func(x *experiment) bool {
		return x != nil && x.isRefused && x.aims == nil && !x.Model.has(isSchemaWord)
	})) {
		first := group[0]
		for _, x := range group[1:] {
			if first.aims == nil || x.aims == nil {
				first.aims = nil
			} else {
				first.aims = append(first.aims, x.aims...)
			}
			first.Constraints = union(first.Constraints, x.Constraints)
		}
		if s.seen[first.Model.key()] == nil {
			distinct = append(distinct, first)
		}
	}
	return distinct
}

// byTrial groups experiments, and leaves out nil.
func byTrial(experiments []*experiment) (groups [][]*experiment) {
	indexes := map[string]int{}
	for _, x := range experiments {
		if x == nil {
			continue
		}
		key := x.Model.key()
		if _, isKnown := indexes[key]; !isKnown {
			indexes[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[indexes[key]] = append(groups[indexes[key]], x)
	}
	return groups
}

// makeAcceptable adds what the chart asks for to some experiments with the same settings. What suits one mostly suits all.
func (s *chartUnderTest) makeAcceptable(group []*experiment) {
	const mostFailures = 3
	var accepted []*model
	failures := 0
	for _, x := range group {
		if i := slices.IndexFunc(accepted, func(m *model) bool { return solution{Model: m, Constraints: x.Constraints}.Holds() }); i >= 0 {
			x.Model = accepted[i]
			continue
		}
		if x.isRefused = true; x.aims == nil && failures >= mostFailures {
			continue
		}
		if avoided, isAccepted := s.avoidRefusals(x.solution); isAccepted {
			x.solution, x.isRefused = avoided, false
			accepted = append(accepted, x.Model)
		} else if x.aims == nil {
			failures++
		}
	}
}

func union(a, b []symbolic.Constraint) []symbolic.Constraint {
	a = slices.Clip(a)
	for _, c := range b {
		if !slices.Contains(a, c) {
			a = append(a, c)
		}
	}
	return a
}

func (s *search) toReach(from solution, branch symbolic.Branch, chance *rand.Rand) *experiment {
	if !s.partOf[branch.Block.Path].IsOwn {
		return nil
	}
	solved, ok := from.Solve(symbolic.Constraint{Term: branch.When, Want: true}, chance)
	if !ok {
		return nil
	}
	return &experiment{solution: solved, template: branch.Template, aims: []engine.Block{branch.Block}}
}

// toUse sets a value and reaches a site. A value inside a list or a map has no place until the site is reached.
func (s *search) toUse(from solution, path fieldpath.Path, value sample.Sample, site symbolic.Site) *experiment {
	reaches := symbolic.Constraint{Term: site.When, Want: true}
	if slices.Contains(path, symbolic.Each) {
		from, _ = from.Solve(reaches, nil)
		from.Constraints = nil
	}
	set := from.Model.set(path, value)
	if set == nil {
		return nil
	}
	set.fixed = path
	solved, ok := solution{Model: set}.Solve(reaches, nil)
	if !ok {
		return nil
	}
	return &experiment{solution: solved, template: site.Template}
}

// withDefaults returns an experiment that leaves the defaults which hide its value as they are, or nil if there are none.
// A user who sets the value would do the same.
func withDefaults(x *experiment, path fieldpath.Path) *experiment {
	isEmptied := func(own Setting) bool {
		return isGuessed(own) && sample.IsEmpty(own.Value) && !path.HasPrefix(own.Path)
	}
	if x == nil || !x.Model.has(isEmptied) {
		return nil
	}
	return &experiment{solution: solution{Model: x.Model.modelOf(x.Model.without(isEmptied))}, template: x.template}
}

// experimentsOnReads are for the values that renders have read and the analysis has missed, as in a text for tpl.
// Each starts from the trial that has read its value.
func (s *search) experimentsOnReads(ctx context.Context) []*experiment {
	var plans []func() *experiment
	for _, r := range s.reach.reads {
		usage := s.analysis.Values.Match(r.path)
		isInSample := r.in.Model.has(Setting{Path: r.path}.overlaps)
		if usage != nil && len(usage.Sites)+len(usage.Tests) > 0 || isInSample || !s.generator.IsOwn(r.path) || !s.generator.IsOffered(r.path) {
			continue
		}
		for _, value := range s.generator.Samples(r.path) {
			plans = append(plans, func() *experiment {
				if set := r.in.Model.set(r.path, value); set != nil {
					return &experiment{solution: solution{Model: set, Constraints: r.in.Constraints}}
				}
				return nil
			})
		}
	}
	return s.planAll(ctx, plans)
}

// retryBranches aims again at the blocks that have not run: from the trial that ran the other arm, from the chart's
// cases, and in other ways.
func (s *search) retryBranches(ctx context.Context, reserve int) {
	const mostRounds, startsInRound = 4, 3
	starts := s.otherStarts()
	for round := 0; round < mostRounds && s.budget.rendersAbove(reserve) > 0; round++ {
		var plans []func() *experiment
		for i, branch := range s.analysis.Branches {
			// A block that only a faulty trial has run gets one more try, since no saved case would reach it.
			if _, hasRun := s.reach.blocks[branch.Block]; hasRun && (round != 1 || s.reach.inClean[branch.Block]) || !s.partOf[branch.Block.Path].IsOwn {
				continue
			}
			chance := rand.New(rand.NewPCG(s.Seed, uint64(i*s.budget.total+s.budget.left+round)))
			other := branch.Block
			other.Arm = engine.Then + engine.Else - other.Arm
			from, hasRun := s.reach.blocks[other]
			if hasRun && round%2 == 0 {
				plans = append(plans, func() *experiment { return s.toTurn(from.Model, branch, chance) })
				continue
			}
			plans = append(plans, func() *experiment { return s.toReach(s.root, branch, chance) })
			for n := range min(len(starts), startsInRound) {
				from := solution{Model: starts[(round/2*startsInRound+n)%len(starts)]}
				plans = append(plans, func() *experiment { return s.toReach(from, branch, nil) })
			}
		}
		s.try(ctx, s.planAll(ctx, plans), reserve)
	}
}

// toTurn starts from a model in which a condition has gone the other way. Where the analysis cannot evaluate the
// condition, it changes one of its values at random.
func (s *search) toTurn(from *model, branch symbolic.Branch, chance *rand.Rand) *experiment {
	x := &experiment{template: branch.Template, aims: []engine.Block{branch.Block}}
	x.solution, _ = solution{Model: from}.Solve(symbolic.Constraint{Term: branch.When, Want: true}, chance)
	if paths := branch.Condition.Values(); x.Model == from && len(paths) > 0 {
		changes := slices.Collect(from.Changes(valuesPath.Join(paths[chance.IntN(len(paths))]...), nil))
		if len(changes) > 0 {
			x.solution = solution{Model: changes[chance.IntN(min(len(changes), 2))]}
		}
	}
	return x
}

// branchesAround lists the arms that hold some places, the innermost first.
func (s *chartUnderTest) branchesAround(places []source.Place) (around []symbolic.Branch) {
	for _, at := range places {
		if at.File == nil {
			continue
		}
		block := engine.BlockAt(at)
		for _, branch := range s.analysis.Branches {
			if branch.Block == block {
				around = append(around, branch)
			}
		}
	}
	return around
}

package explore

import (
	"context"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/coverage"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// A search explores one chart. The same options give the same outcome, however many workers there are.
type search struct {
	*chartUnderTest
	Options
	budget budget
	// root is the first start, with what it takes to satisfy the chart.
	root solution

	// seen holds every trial that has been rendered, by its key.
	seen map[string]*observation
	// probed holds those that were rendered only to judge a fault.
	probed map[string]*observation
	tally  *coverage.Tally
	reach  reach
	// refusals counts the attempts to satisfy the chart, by its message.
	refusals map[string]int
	// untried counts the experiments that the budget was too short for.
	untried int
	judgements
}

// A budget counts renders. Each stage of the search leaves a part of it for those after it.
type budget struct {
	total, left int
	// typical is the cost of the root's render.
	typical int
}

func (b *budget) isSpent() bool { return b.left < b.typical }

// rendersAbove counts the renders that fit before only some percent of the budget is left.
func (b *budget) rendersAbove(percent int) int { return max(b.left-b.total*percent/100, 0) / b.typical }

// reach is what the renders so far have reached.
type reach struct {
	// blocks holds the first trial that ran each block of the repository's own templates.
	blocks map[engine.Block]solution
	// reads holds each value that was read, with the first trial that did so.
	reads []read
	known map[string]bool
	// whole holds the maps that were taken as a whole, and written the files that have written anything.
	whole, written map[string]bool
	// clean are the trials with no fault of their own that reached something new, and inClean all that they ran.
	clean   []cleanTrial
	inClean map[engine.Block]bool
}

type read struct {
	path fieldpath.Path
	in   solution
}

type cleanTrial struct {
	solution
	blocks []engine.Block
}

// waveSize is fixed, so that the order of discovery does not depend on the number of workers.
const waveSize = 8

func newSearch(s *chartUnderTest, options Options) *search {
	return &search{
		chartUnderTest: s, Options: options, budget: budget{options.Budget, options.Budget, 1},
		seen: map[string]*observation{}, tally: coverage.New(s.chart), refusals: map[string]int{}, probed: map[string]*observation{},
		reach: reach{
			blocks: map[engine.Block]solution{}, inClean: map[engine.Block]bool{},
			known: map[string]bool{}, whole: map[string]bool{}, written: map[string]bool{},
		},
		judgements: judgements{base: s.runner.NewOutcome(s.starts[0].Start), explained: map[string][]Trial{}, harmless: map[string]bool{}, reported: map[string]bool{}, unjudged: map[string]bool{}},
	}
}

// run goes through the stages. The numbers are the percent of the budget that each leaves.
func (s *search) run(ctx context.Context) {
	if !s.findRoot(ctx) {
		s.noteUnchecked(lint.Finding{Message: "no values were found with which the chart renders, so nothing else is checked"})
		return
	}
	s.tryStarts(ctx, 85)
	s.dropForeignSubcharts(ctx)
	experiments := s.experiments(ctx)
	left := s.try(ctx, experiments, 45)
	s.try(ctx, s.experimentsOnReads(ctx), 40)
	s.retryBranches(ctx, 35)
	s.checkComponents(ctx, 33)
	s.combine(ctx, 27)
	s.checkDeclaredValues(ctx)
	s.vary(ctx)
	s.untried += len(s.try(ctx, left, 10))
	s.repeatOn(ctx, s.featureSets(ctx, experiments), experiments, 8)
	s.repeatOn(ctx, s.otherStarts(), experiments, 5)
	s.retryBranches(ctx, 4)
	s.mix(ctx, 4)
	s.noteUnexplored()
}

func (s *search) spend(cost int) {
	s.budget.left -= cost
	s.Progress(s.starts[0].Start.Folder, min(s.budget.total-s.budget.left, s.budget.total))
}

// observeAll renders those of some trials that are new, as far as the budget goes. The others' observations are nil.
func (s *search) observeAll(ctx context.Context, trials []Trial) []*observation {
	solutions := make([]solution, len(trials))
	for i, t := range trials {
		solutions[i].Model = s.modelOf(t)
	}
	s.renderAll(ctx, solutions)
	observations := make([]*observation, len(trials))
	for i, t := range trials {
		observations[i] = s.seen[t.key()]
	}
	return observations
}

// renderAll returns the renderings of the new ones, by index. Each counts towards the coverage.
func (s *search) renderAll(ctx context.Context, solutions []solution) []rendering {
	var fresh []int
	keys := map[string]bool{}
	for i, each := range solutions {
		if key := each.Model.key(); s.seen[key] == nil && !keys[key] && (len(fresh) < s.budget.rendersAbove(0) || len(s.seen) == 0) {
			keys[key] = true
			fresh = append(fresh, i)
		}
	}
	renderings := make([]rendering, len(solutions))
	if s.runner.Workers.Each(ctx, len(fresh), func(i int) {
		r := s.render(ctx, solutions[fresh[i]].Model.Trial)
		if renderings[fresh[i]] = r; r.Release != nil {
			s.tally.Add(r.Release, r.reached)
		}
	}) != nil {
		s.budget.left = 0
		return make([]rendering, len(solutions))
	}
	for _, i := range fresh {
		s.seen[solutions[i].Model.key()] = renderings[i].observation
		s.spend(s.costOf(renderings[i].observation))
		s.noteReach(solutions[i], renderings[i])
	}
	return renderings
}

// costOf takes a render that has failed for a typical one, since it does not say how far it came.
func (s *search) costOf(o *observation) int {
	if !o.isRendered {
		return s.budget.typical
	}
	return o.cost
}

func (s *search) noteReach(in solution, r rendering) {
	for block := range r.reached.Ran {
		if _, isKnown := s.reach.blocks[block]; !isKnown && s.partOf[block.Path].IsOwn {
			s.reach.blocks[block] = in
		}
	}
	known := len(s.reach.reads)
	for _, each := range r.reached.Reads {
		if name := each.Path.String(); !s.reach.known[name] {
			s.reach.known[name] = true
			s.reach.reads = append(s.reach.reads, read{each.Path, in})
		}
	}
	slices.SortFunc(s.reach.reads[known:], func(a, b read) int { return strings.Compare(a.path.String(), b.path.String()) })
	for name := range r.reached.Whole {
		s.reach.whole[name] = true
	}
	for _, d := range r.Documents {
		s.reach.written[d.Output.Template.File.Path] = s.reach.written[d.Output.Template.File.Path] || d.Data != nil || d.Err != nil
	}
}

// ownFaults are the errors and warnings that a trial has, and the root has not.
func (s *search) ownFaults(o *observation) []fault {
	root := s.seen[s.root.Model.key()]
	return slices.DeleteFunc(slices.Clone(o.faults), func(f fault) bool { return f.level == result.Note || s.harmless[f.key] || root.has(f.key) })
}

// unreportedFaults are the faults that would fail a trial as a case, even with every warning of the chart mended.
func (s *search) unreportedFaults(o *observation) []fault {
	return slices.DeleteFunc(s.ownFaults(o), func(f fault) bool { return s.reported[f.key] && f.level == result.Warning })
}

// keepIfClean records a trial that would make a good case. It reports whether the trial has reached a block that no
// such trial has.
func (s *search) keepIfClean(in solution, r rendering, always bool) (isFurther bool) {
	var blocks []engine.Block
	for block := range r.reached.Ran {
		if s.partOf[block.Path].IsOwn {
			blocks = append(blocks, block)
			isFurther = isFurther || !s.reach.inClean[block]
		}
	}
	mayBeInvalid := in.Model.has(func(own Setting) bool {
		return isGuessed(own) && symbolic.IsTrue(own.Value) && !s.root.Model.hasSetting(own)
	})
	if (isFurther || always) && !mayBeInvalid && r.Err == nil && len(s.unreportedFaults(r.observation)) == 0 {
		s.reach.clean = append(s.reach.clean, cleanTrial{in, blocks})
		for _, block := range blocks {
			s.reach.inClean[block] = true
		}
	}
	return isFurther
}

// examine renders some solutions, judges their faults, and keeps the clean ones.
func (s *search) examine(ctx context.Context, solutions []solution, keepAll bool) {
	for wave := range slices.Chunk(solutions, waveSize) {
		batches := make([]batch, len(wave))
		for i, each := range wave {
			batches[i].solution = each
		}
		rendered := s.renderAll(ctx, wave)
		s.judge(ctx, batches, rendered)
		for i, r := range rendered {
			if r.observation != nil {
				s.keepIfClean(wave[i], r, keepAll)
			}
		}
	}
}

// tryStarts renders the chart's cases as they are.
func (s *search) tryStarts(ctx context.Context, reserve int) {
	var starts []solution
	for _, start := range s.starts[1:min(len(s.starts), 1+max(s.budget.rendersAbove(reserve), waveSize))] {
		s.learnSecrets(ctx, start.Start)
		starts = append(starts, solution{Model: start})
	}
	s.starts, s.untried = s.starts[:1+len(starts)], len(s.starts)-1-len(starts)
	s.examine(ctx, starts, true)
}

package explore

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
)

// A search explores one chart. The same fields give the same outcome, however observe spreads its work.
type search struct {
	chart *chart.Chart
	// observe renders trials, and returns their observations in order. It returns nil to end the search.
	observe func([]Trial) []*observation
	// budget is the number of renders, apart from those that shrink findings.
	budget int
	seed   uint64
	// kubeMinors are other Kubernetes versions to try.
	kubeMinors []int

	*generator
	own     map[string]bool // the chart's own templates, by path
	covered map[engine.Block]bool
	// states are the trials that reached something new, and tried the settings that have had their turn.
	states  []*state
	tried   map[string]int
	queue   [3][]task // by priority
	waiting map[engine.Block]*state
	faults  map[faultVariant]*fault
	order   []*fault
	done    map[string]bool
}

// A state is a trial that renders, from which the search goes on.
type state struct {
	Trial
	ran        map[engine.Block]bool
	conditions map[engine.Block][]*engine.ValueRead
}

// A task is some settings to try on top of a trial.
type task struct {
	base  Trial
	added []Setting
	// refusals are the messages that this line of attempts has already met.
	refusals []string
	// aim is the condition that the task is meant to turn, if any.
	aim *engine.Block
	// settled is shared by the attempts at one refusal, and set once one of them has got further.
	settled *bool
}

// A fault is a finding's key, and a trial that has it.
type fault struct {
	key     string
	serious bool
	trial   Trial
}

// A faultVariant keeps apart the trials that change the shape of a default. Those prove few faults, so they must
// not displace a trial that proves more.
type faultVariant struct {
	key         string
	keepsShapes bool
}

const (
	// waveSize is fixed, so that the order of discovery does not depend on the number of workers.
	waveSize = 8
	// batchSize samples share a render. They seldom interact, and a batch that breaks is split.
	batchSize         = 10
	mostGuardsInARow  = 4
	mostTriesOfAGuard = 8
	// The priorities.
	satisfying, toggling, sampling = 0, 1, 2
)

// run searches, and returns the faults in the order in which they showed.
func (s *search) run() []*fault {
	s.generator = newGenerator(s.chart)
	s.own, s.covered, s.tried = map[string]bool{}, map[engine.Block]bool{}, map[string]int{}
	s.waiting, s.faults, s.done = map[engine.Block]*state{}, map[faultVariant]*fault{}, map[string]bool{}
	for _, file := range s.chart.Templates() {
		s.own[file.Path] = true
	}
	s.queue[toggling] = []task{{}}
	s.drain(s.budget / 4)
	for _, minor := range s.kubeMinors {
		for _, broad := range s.broadTrials() {
			broad.KubeMinor = minor
			s.queue[toggling] = append(s.queue[toggling], task{base: broad})
		}
	}
	for s.budget > 0 && s.aimAtBranches() {
		s.drain(s.budget / 3)
	}
	random := rand.New(rand.NewPCG(s.seed, 0))
	for idle := 0; s.budget > 0 && idle < 3 && len(s.states) > 1; {
		before := s.budget
		s.combine(random)
		if s.drain(0); s.budget == before {
			idle++
		}
	}
	return s.order
}

// drain works through the queue until it is empty, or only a reserve of the budget is left.
func (s *search) drain(reserve int) {
	for s.budget > reserve {
		var tasks []task
		var trials []Trial
		for priority := range s.queue {
			for ; len(s.queue[priority]) > 0 && len(tasks) < min(waveSize, s.budget); s.queue[priority] = s.queue[priority][1:] {
				t := s.queue[priority][0]
				if trial := t.base.with(t.added...); !s.done[trial.key()] && (t.settled == nil || !*t.settled) && (t.aim == nil || !s.bothArms(*t.aim)) {
					s.done[trial.key()], tasks, trials = true, append(tasks, t), append(trials, trial)
				}
			}
		}
		if len(tasks) == 0 {
			return
		}
		s.budget -= len(tasks)
		observations := s.observe(trials)
		if observations == nil {
			s.budget = 0
		}
		for i, o := range observations {
			s.learn(tasks[i], trials[i], o)
		}
	}
}

func (s *search) learn(t task, trial Trial, o *observation) {
	if o.broken && len(t.added) > 1 && t.refusals == nil {
		half := len(t.added) / 2
		s.queue[sampling] = append([]task{{base: t.base, added: t.added[:half]}, {base: t.base, added: t.added[half:]}}, s.queue[sampling]...)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(o.faults)) {
		// A fault that a sample showed first is better told with toggles alone, since a sample may be to blame.
		seen := faultVariant{key, trial.keepsShapes(s.defaults.Data)}
		if known := s.faults[seen]; known == nil {
			s.faults[seen] = &fault{key, o.faults[key], trial}
			s.order = append(s.order, s.faults[seen])
		} else if trial.confidence() > known.trial.confidence() {
			known.trial = trial
		}
	}
	switch {
	case o.refusal != "":
		s.satisfyGuard(t, trial, o)
	case !o.broken:
		if t.settled != nil {
			*t.settled = true
		}
		s.retype(t, o)
		s.expand(trial, o)
	}
}

// satisfyGuard tries to give the chart what it asks for.
func (s *search) satisfyGuard(t task, trial Trial, o *observation) {
	if slices.Contains(t.refusals, o.refusal) || len(t.refusals) >= mostGuardsInARow || s.tried["refusal "+o.refusal] >= 2 {
		return
	}
	s.tried["refusal "+o.refusal]++
	// Undoing the setting that was refused would satisfy any chart.
	settings := slices.DeleteFunc(s.guardSettings(o), func(r Setting) bool {
		return slices.ContainsFunc(trial.Settings, func(own Setting) bool { return slices.Equal(own.Path, r.Path) })
	})
	next := task{base: trial, refusals: append(slices.Clone(t.refusals), o.refusal), settled: cmp.Or(t.settled, new(bool))}
	for _, r := range settings[:min(len(settings), mostTriesOfAGuard)] {
		next.added = []Setting{r}
		s.queue[satisfying] = append(s.queue[satisfying], next)
	}
	if len(s.states) == 0 && len(settings) > 1 {
		next.added = settings // a schema lists all that it misses at once
		s.queue[satisfying] = append(s.queue[satisfying], next)
	}
}

// retype follows each probe that landed in a typed field with a sample of that type.
func (s *search) retype(t task, o *observation) {
	var samples []Setting
	for _, guess := range t.added {
		if guess.Confidence != guessed {
			continue
		}
		if schema, field := o.probeTarget(guess); schema != nil && !schema.IsMap() {
			if sample := fromSchema(schema, field, 0); sample != "sample" && !isEmpty(sample) && !strings.Contains(jsonOf(sample), `["sample",`) {
				samples = append(samples, Setting{guess.Path, sample, typed})
			}
		}
	}
	if len(samples) > 0 {
		s.queue[sampling] = append(s.queue[sampling], task{base: t.base, added: samples})
	}
}

// expand makes a trial a state if it reached anything new, and queues the values that it read.
func (s *search) expand(trial Trial, o *observation) {
	reached := &state{trial, map[engine.Block]bool{}, map[engine.Block][]*engine.ValueRead{}}
	fresh := len(s.states) == 0
	for block := range o.coverage.Ran {
		if s.own[block.Path] {
			fresh = fresh || !s.covered[block]
			s.covered[block], reached.ran[block] = true, true
		}
	}
	if !fresh {
		return
	}
	s.states = append(s.states, reached)
	for block, reads := range o.coverage.Conditions {
		if s.own[block.Path] && s.waiting[block] == nil && !s.bothArms(block) {
			s.waiting[block], reached.conditions[block] = reached, reads
		}
	}
	reads := o.coverage.Reads
	for _, path := range s.conditions {
		if data, _ := path.Get(s.defaults.Data); data == true || data == false {
			reads = append(slices.Clip(reads), &engine.ValueRead{Path: path, Data: data})
		}
	}
	var rounds [][]Setting // a path's samples go into different batches
	for _, read := range reads {
		if !s.generator.own(read.Path) || slices.ContainsFunc(trial.Settings, func(own Setting) bool { return read.Path.HasPrefix(own.Path) && own.Confidence != declared }) {
			continue
		}
		for i, candidate := range s.candidates(read) {
			if s.tried[candidate.String()]++; s.tried[candidate.String()] > 1 {
				continue
			}
			// A sample that contradicts its default is the likeliest find of all, so no budget is too small for it.
			alone := task{base: trial, added: []Setting{candidate}}
			if !(Trial{Settings: alone.added}).keepsShapes(s.defaults.Data) {
				s.queue[satisfying] = append(s.queue[satisfying], alone)
				continue
			}
			if candidate.Confidence == declared {
				s.queue[toggling] = append(s.queue[toggling], alone)
				continue
			}
			rounds = append(rounds, make([][]Setting, max(i+1-len(rounds), 0))...)
			rounds[i] = append(rounds[i], candidate)
		}
	}
	for _, round := range rounds {
		// Neighbours often hide each other, as existingSecret does password, so they are dealt out in turn.
		batches := make([][]Setting, (len(round)+batchSize-1)/batchSize)
		for i, sample := range round {
			batches[i%len(batches)] = append(batches[i%len(batches)], sample)
		}
		for _, batch := range batches {
			s.queue[sampling] = append(s.queue[sampling], task{base: trial, added: batch})
		}
	}
}

func (s *search) bothArms(then engine.Block) bool {
	other := then
	other.Arm = engine.Else
	return s.covered[then] && s.covered[other]
}

// aimAtBranches queues, for each condition that has gone only one way, changes to the values that it read
// in the state where it ran. It reports whether there was any.
func (s *search) aimAtBranches() bool {
	blocks := slices.SortedFunc(maps.Keys(s.waiting), func(a, b engine.Block) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Offset-b.Offset) })
	queued := false
	for _, block := range blocks {
		from := s.waiting[block]
		reads := from.conditions[block]
		delete(from.conditions, block)
		if s.bothArms(block) {
			continue
		}
		const mostChanges = 4
		var changes []Setting
		for _, read := range slices.Backward(reads) { // the last read is the one that decided
			candidates := s.candidates(read)
			if len(candidates) == 0 && !isEmpty(read.Data) && len(reads) <= 2 {
				candidates = []Setting{{read.Path, nil, guessed}}
			}
			changes = append(changes, candidates[:min(len(candidates), 2)]...)
		}
		for _, change := range changes[:min(len(changes), mostChanges)] {
			s.queue[sampling], queued = append(s.queue[sampling], task{base: from.Trial, added: []Setting{change}, aim: &block}), true
		}
	}
	return queued
}

// combine queues unions of states, which cover pairs of toggles without the full product.
func (s *search) combine(random *rand.Rand) {
	for range waveSize {
		var union Trial
		for range 2 + random.IntN(6) {
			union = union.with(s.states[random.IntN(len(s.states))].Settings...)
		}
		s.queue[sampling] = append(s.queue[sampling], task{base: union, refusals: make([]string, mostGuardsInARow)})
	}
}

// covering returns a few trials that together reach all that the search did.
func (s *search) covering() []Trial {
	var trials []Trial
	for left := maps.Clone(s.covered); len(left) > 0; {
		best, most := s.states[0], 0
		for _, candidate := range s.states {
			gain := 0
			for block := range left {
				if candidate.ran[block] {
					gain++
				}
			}
			if gain > most {
				best, most = candidate, gain
			}
		}
		trials = append(trials, best.Trial)
		maps.DeleteFunc(left, func(block engine.Block, _ bool) bool { return best.ran[block] })
	}
	return trials
}

// broadTrials are the first state and the toggles that reach the most.
func (s *search) broadTrials() []Trial {
	const most = 12
	if len(s.states) == 0 {
		return nil
	}
	trials := s.covering()
	return append(trials[:min(len(trials), most)], s.states[0].Trial)
}

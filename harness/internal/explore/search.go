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

// A Search explores one chart. The same fields give the same outcome, however Observe spreads its work.
type Search struct {
	Chart *chart.Chart
	// Observe renders trials, and returns their observations in order. It returns nil to end the search.
	Observe func([]Trial) []*Observation
	// Budget is the number of renders, apart from those that shrink findings.
	Budget int
	Seed   uint64
	// KubeMinors are other Kubernetes versions to try.
	KubeMinors []int

	*vocabulary
	own     map[string]bool // the chart's own templates, by path
	covered map[engine.Block]bool
	// states are the trials that reached something new, and tried the settings that have had their turn.
	states  []*state
	tried   map[string]int
	queue   [3][]task // by priority
	waiting map[engine.Block]*state
	faults  map[sighting]*Fault
	order   []*Fault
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

// A Fault is a finding's key, and a trial that has it.
type Fault struct {
	Key     string
	Serious bool
	Trial   Trial
}

// A sighting keeps apart the trials that change the shape of a default. Those prove few faults, so they must
// not displace a trial that proves more.
type sighting struct {
	key         string
	keepsShapes bool
}

const (
	// waveSize is fixed, so that the order of discovery does not depend on the number of workers.
	waveSize = 8
	// batchSize samples share a render. They seldom interact, and a batch that breaks is split.
	batchSize     = 10
	deepestRemedy = 4
	mostRemedies  = 8
	// The priorities.
	remedying, toggling, sampling = 0, 1, 2
)

// Run searches, and returns the faults in the order in which they showed.
func (s *Search) Run() []*Fault {
	s.vocabulary = newVocabulary(s.Chart)
	s.own, s.covered, s.tried = map[string]bool{}, map[engine.Block]bool{}, map[string]int{}
	s.waiting, s.faults, s.done = map[engine.Block]*state{}, map[sighting]*Fault{}, map[string]bool{}
	for _, file := range s.Chart.Templates() {
		s.own[file.Path] = true
	}
	s.queue[toggling] = []task{{}}
	s.drain(s.Budget / 4)
	for _, minor := range s.KubeMinors {
		for _, broad := range s.broadTrials() {
			broad.KubeMinor = minor
			s.queue[toggling] = append(s.queue[toggling], task{base: broad})
		}
	}
	for s.Budget > 0 && s.aimAtBranches() {
		s.drain(s.Budget / 3)
	}
	random := rand.New(rand.NewPCG(s.Seed, 0))
	for idle := 0; s.Budget > 0 && idle < 3 && len(s.states) > 1; {
		before := s.Budget
		s.combine(random)
		if s.drain(0); s.Budget == before {
			idle++
		}
	}
	return s.order
}

// drain works through the queue until it is empty, or only a reserve of the budget is left.
func (s *Search) drain(reserve int) {
	for s.Budget > reserve {
		var tasks []task
		var trials []Trial
		for priority := range s.queue {
			for ; len(s.queue[priority]) > 0 && len(tasks) < min(waveSize, s.Budget); s.queue[priority] = s.queue[priority][1:] {
				t := s.queue[priority][0]
				if trial := t.base.with(t.added...); !s.done[trial.Key()] && (t.settled == nil || !*t.settled) && (t.aim == nil || !s.bothArms(*t.aim)) {
					s.done[trial.Key()], tasks, trials = true, append(tasks, t), append(trials, trial)
				}
			}
		}
		if len(tasks) == 0 {
			return
		}
		s.Budget -= len(tasks)
		observations := s.Observe(trials)
		if observations == nil {
			s.Budget = 0
		}
		for i, o := range observations {
			s.learn(tasks[i], trials[i], o)
		}
	}
}

func (s *Search) learn(t task, trial Trial, o *Observation) {
	if o.Broken && len(t.added) > 1 && t.refusals == nil {
		half := len(t.added) / 2
		s.queue[sampling] = append([]task{{base: t.base, added: t.added[:half]}, {base: t.base, added: t.added[half:]}}, s.queue[sampling]...)
		return
	}
	for _, key := range slices.Sorted(maps.Keys(o.Faults)) {
		// A fault that a sample showed first is better told with toggles alone, since a sample may be to blame.
		seen := sighting{key, trial.keepsShapes(s.defaults.Data)}
		if known := s.faults[seen]; known == nil {
			s.faults[seen] = &Fault{key, o.Faults[key], trial}
			s.order = append(s.order, s.faults[seen])
		} else if weakest(trial) < weakest(known.Trial) {
			known.Trial = trial
		}
	}
	switch {
	case o.Refusal != "":
		s.remedy(t, trial, o)
	case !o.Broken:
		if t.settled != nil {
			*t.settled = true
		}
		s.retype(t, o)
		s.expand(trial, o)
	}
}

func weakest(t Trial) (basis Basis) {
	for _, setting := range t.Settings {
		basis = max(basis, setting.Basis)
	}
	return basis
}

// remedy tries to give the chart what it asks for.
func (s *Search) remedy(t task, trial Trial, o *Observation) {
	if slices.Contains(t.refusals, o.Refusal) || len(t.refusals) >= deepestRemedy || s.tried["refusal "+o.Refusal] >= 2 {
		return
	}
	s.tried["refusal "+o.Refusal]++
	// Undoing the setting that was refused would satisfy any chart.
	remedies := slices.DeleteFunc(s.remedies(o), func(r Setting) bool {
		return slices.ContainsFunc(trial.Settings, func(own Setting) bool { return slices.Equal(own.Path, r.Path) })
	})
	next := task{base: trial, refusals: append(slices.Clone(t.refusals), o.Refusal), settled: cmp.Or(t.settled, new(bool))}
	for _, r := range remedies[:min(len(remedies), mostRemedies)] {
		next.added = []Setting{r}
		s.queue[remedying] = append(s.queue[remedying], next)
	}
	if len(s.states) == 0 && len(remedies) > 1 {
		next.added = remedies // a schema lists all that it misses at once
		s.queue[remedying] = append(s.queue[remedying], next)
	}
}

// retype follows each probe that landed in a typed field with a sample of that type.
func (s *Search) retype(t task, o *Observation) {
	var typed []Setting
	for _, probe := range t.added {
		if probe.Basis != Guessed {
			continue
		}
		if schema, field := o.landing(probe); schema != nil && !schema.IsMap() {
			if sample := fromSchema(schema, field, 0); sample != "sample" && !isEmpty(sample) && !strings.Contains(jsonOf(sample), `["sample",`) {
				typed = append(typed, Setting{probe.Path, sample, Typed})
			}
		}
	}
	if len(typed) > 0 {
		s.queue[sampling] = append(s.queue[sampling], task{base: t.base, added: typed})
	}
}

// expand makes a trial a state if it reached anything new, and queues the values that it read.
func (s *Search) expand(trial Trial, o *Observation) {
	reached := &state{trial, map[engine.Block]bool{}, map[engine.Block][]*engine.ValueRead{}}
	fresh := len(s.states) == 0
	for block := range o.Coverage.Ran {
		if s.own[block.Path] {
			fresh = fresh || !s.covered[block]
			s.covered[block], reached.ran[block] = true, true
		}
	}
	if !fresh {
		return
	}
	s.states = append(s.states, reached)
	for block, reads := range o.Coverage.Conditions {
		if s.own[block.Path] && s.waiting[block] == nil && !s.bothArms(block) {
			s.waiting[block], reached.conditions[block] = reached, reads
		}
	}
	reads := o.Coverage.Reads
	for _, path := range s.conditions {
		if data, _ := path.Get(s.defaults.Data); data == true || data == false {
			reads = append(slices.Clip(reads), &engine.ValueRead{Path: path, Data: data})
		}
	}
	var rounds [][]Setting // a path's samples go into different batches
	for _, read := range reads {
		if !s.vocabulary.own(read.Path) || slices.ContainsFunc(trial.Settings, func(own Setting) bool { return read.Path.HasPrefix(own.Path) && own.Basis != Vocabulary }) {
			continue
		}
		for i, candidate := range s.candidates(read) {
			if s.tried[candidate.String()]++; s.tried[candidate.String()] > 1 {
				continue
			}
			// A sample that contradicts its default is the likeliest find of all, so no budget is too small for it.
			alone := task{base: trial, added: []Setting{candidate}}
			if !(Trial{Settings: alone.added}).keepsShapes(s.defaults.Data) {
				s.queue[remedying] = append(s.queue[remedying], alone)
				continue
			}
			if candidate.Basis == Vocabulary {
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

func (s *Search) bothArms(then engine.Block) bool {
	other := then
	other.Arm = engine.Else
	return s.covered[then] && s.covered[other]
}

// aimAtBranches queues, for each condition that has gone only one way, changes to the values that it read
// in the state where it ran. It reports whether there was any.
func (s *Search) aimAtBranches() bool {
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
				candidates = []Setting{{read.Path, nil, Guessed}}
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
func (s *Search) combine(random *rand.Rand) {
	for range waveSize {
		var union Trial
		for range 2 + random.IntN(6) {
			union = union.with(s.states[random.IntN(len(s.states))].Settings...)
		}
		s.queue[sampling] = append(s.queue[sampling], task{base: union, refusals: make([]string, deepestRemedy)})
	}
}

// Covering returns a few trials that together reach all that the search did.
func (s *Search) Covering() []Trial {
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
func (s *Search) broadTrials() []Trial {
	const most = 12
	if len(s.states) == 0 {
		return nil
	}
	trials := s.Covering()
	return append(trials[:min(len(trials), most)], s.states[0].Trial)
}

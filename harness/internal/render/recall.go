package render

import (
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A memory spares renders the files, defines and tpl texts that have already run on the same data. Charts
// ask for the same labels hundreds of times, and most files read nothing that differs between two cases.
//
// A unit sees the world only through its dot, so what it asks next follows from the answers so far. Its
// runs thus form a tree of questions, and data that gives the answers along one path gives the text at
// its end. A run that does more than ask and write is not remembered: see spoil.
type memory struct {
	trees sync.Map // treeKey to *tree
	bytes atomic.Int64
}

type treeKey struct {
	set  *Set
	unit *unit
}

type tree struct {
	sync.RWMutex
	root fork // its question is the dot itself
}

// A fork is a question with the answers that it has had, or else an ending.
type fork struct {
	question
	answer uint64
	next   *fork
	others map[uint64]*fork
	ending *ending
}

func (s *fork) after(answer uint64) *fork {
	if s.answer == answer {
		return s.next
	}
	return s.others[answer]
}

type ending struct {
	text  string
	spent expense
	reads []*ValueRead // for a survey
}

const (
	// Deep calls are left alone, so that recursion limits apply as if nothing were remembered.
	deepestRecall = 100
	longestLog    = 1 << 15
	largestMemory = 32 << 20
	bytesOfFork   = 96
)

// memoryFor returns the chart's memory, which starts anew when it is full. A survey must see every block
// that its render reaches, so it gets a memory of its own.
func (c *Cache) memoryFor(job Job) *memory {
	if job.Survey != nil {
		return &memory{}
	}
	m := c.memory.Load()
	if m == nil || m.bytes.Load() > largestMemory {
		m = &memory{}
		c.memory.Store(m)
	}
	return m
}

// A recollection is one render's part in a memory.
type recollection struct {
	*memory
	births
	inquiry inquiry
	// log holds what the calls under way have looked at.
	log []look
}

// A look is a question as it was asked of a real map.
type look struct {
	table map[string]any
	key   string
	whole bool
	at    source.Place
	frame int // the one in which at lies
}

func (r *recollection) note(l look) {
	if len(r.log) >= longestLog {
		r.spoil()
	}
	if !r.spoilt() && l.table != nil {
		r.log = append(r.log, l)
	}
}

// noteWhole logs a look at all that some data holds. A map that the render has made may be unknown to the
// calls around this one, so the maps in it are logged too.
func (x *executor) noteWhole(data any) {
	r := &x.recollection
	if r.spoilt() {
		return
	}
	if list, ok := data.([]any); ok {
		for _, item := range list {
			x.noteWhole(item)
		}
	}
	table, ok := x.table(data)
	if !ok {
		return
	}
	if table["Capabilities"] != nil { // a whole context, too large to be worth it
		r.spoil()
	}
	r.note(look{table: table, whole: true})
	if r.fresh[identify(table)] != 0 {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			x.noteWhole(table[key])
		}
	}
}

// run returns what a unit writes, from memory if it can. The caller is nil for a file.
func (x *executor) run(f frame, dot value) value {
	r, start := &x.recollection, len(x.out)
	defer func() { x.lastBlock = "" }()
	if x.Trace || len(x.frames) > deepestRecall || x.hidesDefines() {
		r.spoil()
		x.enter(f, dot)
		return x.written(x.take(start))
	}
	t := r.tree(treeKey{x.Set, f.unit})
	if known := x.follow(t, dot.data); known != nil {
		x.spend(f.caller, known.spent)
		x.replay(f.caller, true)
		for _, read := range known.reads {
			x.Survey.note(read)
		}
		return value{data: known.text}
	}

	outer, born, spent, logged, surveyed := r.oldestChange, r.born, x.spent, len(r.log), x.logLength()
	r.oldestChange = math.MaxInt
	x.enter(f, dot)
	text, _ := x.take(start)
	pure := r.oldestChange > born
	r.oldestChange = min(outer, r.oldestChange)
	if pure && x.retrace(dot.data, r.log[logged:]) {
		end := &ending{text: text, spent: expense{x.spent.steps - spent.steps, x.spent.bytes - spent.bytes}}
		if x.Survey != nil {
			end.reads = x.Survey.log[surveyed:]
		}
		r.learn(t, end)
		// The calls around this one need only what it asked of its own dot.
		r.log = r.log[:logged]
		x.replay(f.caller, false)
	}
	if r.spoilt() {
		r.log = r.log[:logged]
	}
	return value{data: text}
}

// hidesDefines reports whether the text of a tpl call under way gives a name another meaning.
func (x *executor) hidesDefines() bool {
	return slices.ContainsFunc(x.defines, func(units map[string]*unit) bool { return len(units) > 1 })
}

func (m *memory) tree(key treeKey) *tree {
	found, known := m.trees.Load(key)
	if !known {
		found, _ = m.trees.LoadOrStore(key, &tree{})
	}
	t, _ := found.(*tree)
	return t
}

// follow answers a tree's questions from a dot, and returns the ending that they lead to, if any.
func (x *executor) follow(t *tree, dot any) *ending {
	t.RLock()
	defer t.RUnlock()
	if t.root.next == nil {
		return nil
	}
	answer, ok := x.begin(dot)
	for s := t.root.after(answer); ok && s != nil; s = s.after(answer) {
		if s.ending != nil {
			return s.ending
		}
		answer, ok = x.ask(s.question)
	}
	return nil
}

// retrace turns a finished call's log into an inquiry. Looks at maps that the dot does not lead to are
// left out: the call has made those maps itself, or has taken them from one that it saw as a whole.
func (x *executor) retrace(dot any, log []look) bool {
	_, ok := x.begin(dot)
	for _, l := range log {
		q := question{table: x.recollection.inquiry.find(l.table), key: l.key, whole: l.whole}
		if l.frame >= len(x.frames) {
			q.at = l.at
		}
		if ok && q.table >= 0 && !x.recollection.inquiry.repeats(q) {
			_, ok = x.ask(q)
		}
	}
	return ok
}

// learn adds the finished inquiry to a tree.
func (r *recollection) learn(t *tree, end *ending) {
	if r.bytes.Load() > largestMemory {
		return
	}
	t.Lock()
	defer t.Unlock()
	s, asked := &t.root, r.inquiry.asked
	for len(asked) > 0 && s.after(asked[0].answer) != nil {
		if s, asked = s.after(asked[0].answer), asked[1:]; len(asked) == 0 || s.ending != nil || s.question != asked[0].question {
			return // another worker was first
		}
	}
	forks := make([]fork, len(asked))
	for i := range forks[:len(forks)-1] {
		forks[i] = fork{question: asked[i+1].question, answer: asked[i+1].answer, next: &forks[i+1]}
	}
	forks[len(forks)-1].ending = end
	switch {
	case s.next == nil:
		s.answer, s.next = asked[0].answer, &forks[0]
	case s.others == nil:
		s.others = map[uint64]*fork{asked[0].answer: &forks[0]}
	default:
		s.others[asked[0].answer] = &forks[0]
	}
	r.bytes.Add(int64(len(forks)*bytesOfFork + len(end.text)))
}

// replay puts the finished inquiry into the log and, for a call that did not run, records its reads.
func (x *executor) replay(caller parse.Node, record bool) {
	r := &x.recollection
	outside, frame := x.placeAndFrame(caller)
	for _, q := range r.inquiry.asked[1:] {
		l := look{r.inquiry.tables[q.table].table, q.key, q.whole, q.at, len(x.frames)}
		if q.at.File == nil {
			l.at, l.frame = outside, frame
		}
		if q.whole {
			x.noteWhole(l.table)
		} else {
			r.note(l)
		}
		switch {
		case record && q.whole:
			x.markConsumed(l.table)
		case record:
			_, present := l.table[l.key]
			x.markRead(l.table, l.key, present, l.at)
		}
	}
}

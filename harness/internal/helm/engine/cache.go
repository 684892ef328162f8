package engine

import (
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A callCache spares renders the files, defines and tpl texts that have already run on the same data. Charts
// ask for the same labels hundreds of times, and most files read nothing that differs between two cases.
//
// A call sees the world only through its dot. So what it reads next follows from what it has read so far, and
// the runs of one unit form a tree: each node is a question about the dot, each edge an answer, and each leaf
// the text that was written. A lookup puts the tree's questions to the present dot.
//
// A hit is safe for three reasons:
//   - Every way to look into a map is logged, by read or by consume, and becomes a question.
//   - An answer spells out the data, so two answers are equal only if the data is. See keyBuilder.
//   - A call that does more than read and write text is never stored. See mutations.
type callCache struct {
	trees sync.Map // treeKey to *tree
	bytes atomic.Int64
}

type treeKey struct {
	set  *Set
	unit *unit
}

type tree struct {
	sync.RWMutex
	root treeNode // its question is the dot itself
}

// A treeNode is a question with the answers that it has had, or else a leaf.
type treeNode struct {
	question
	// Most questions only ever get one answer, which needs no map.
	answer string
	next   *treeNode
	others map[string]*treeNode
	leaf   *cachedCall
}

func (n *treeNode) after(answer []byte) *treeNode {
	if n.answer == string(answer) {
		return n.next
	}
	return n.others[string(answer)]
}

type cachedCall struct {
	text  string
	spent expense
	reads []*ValueRead // for a survey
}

const (
	// Deep calls are left alone, so that recursion limits apply as if nothing were cached.
	deepestCachedCall = 100
	longestLog        = 1 << 15
	largestCache      = 32 << 20
	bytesOfNode       = 112
)

// callsFor returns the cache for a job, or nil if it may use none. The chart's cache starts anew when it is full.
func (c *Cache) callsFor(job Job) *callCache {
	switch {
	case job.NoCache || job.Trace:
		return nil
	case job.Coverage != nil: // which must see every block that its render reaches
		return &callCache{}
	}
	calls := c.calls.Load()
	if calls == nil || calls.bytes.Load() > largestCache {
		calls = &callCache{}
		c.calls.Store(calls)
	}
	return calls
}

// An access is a question as it was asked of a real map.
type access struct {
	table map[string]any
	key   string
	whole bool
	at    source.Place
	frame int // the one in which at lies
}

func (x *executor) logAccess(a access) {
	if len(x.accesses) >= longestLog {
		x.mutations.markUncacheable()
	}
	if !x.mutations.uncacheable() && a.table != nil {
		x.accesses = append(x.accesses, a)
	}
}

// logWhole logs an access to all that some data holds. A map that the render has made may be unknown to the
// calls around this one, so the maps in it are logged too.
func (x *executor) logWhole(data any) {
	if x.mutations.uncacheable() {
		return
	}
	if list, ok := data.([]any); ok {
		for _, item := range list {
			x.logWhole(item)
		}
	}
	table, ok := x.table(data)
	if !ok {
		return
	}
	if table["Capabilities"] != nil { // a whole context, too large to be worth it
		x.mutations.markUncacheable()
	}
	x.logAccess(access{table: table, whole: true})
	if x.mutations.isNew(table) {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			x.logWhole(table[key])
		}
	}
}

// run returns what a unit writes, from the cache if it can. The caller is nil for a file.
func (x *executor) run(f frame, dot value) value {
	m, start := &x.mutations, len(x.out)
	defer func() { x.lastBlock = "" }()
	calls := x.calls
	if calls == nil || len(x.frames) > deepestCachedCall || x.hidesDefines() {
		m.markUncacheable()
		x.enter(f, dot)
		return x.written(x.take(start))
	}
	t := calls.tree(treeKey{x.Set, f.unit})
	if known := x.findCall(t, dot.data); known != nil {
		x.spend(f.caller, known.spent)
		x.replay(f.caller, true)
		for _, read := range known.reads {
			x.Coverage.note(read)
		}
		return value{data: known.text}
	}

	outer, made, spent, logged, surveyed := m.oldestChange, m.made, x.spent, len(x.accesses), x.logLength()
	m.oldestChange = math.MaxInt
	x.enter(f, dot)
	text, _ := x.take(start)
	pure := m.oldestChange > made
	m.oldestChange = min(outer, m.oldestChange)
	if pure && x.buildKey(dot.data, x.accesses[logged:]) {
		call := &cachedCall{text: text, spent: expense{x.spent.steps - spent.steps, x.spent.bytes - spent.bytes}}
		if x.Coverage != nil {
			call.reads = x.Coverage.log[surveyed:]
		}
		calls.store(t, &x.key, call)
		// The calls around this one need only what it asked of its own dot.
		x.accesses = x.accesses[:logged]
		x.replay(f.caller, false)
	}
	if m.uncacheable() {
		x.accesses = x.accesses[:logged]
	}
	return value{data: text}
}

// hidesDefines reports whether the text of a tpl call under way gives a name another meaning.
func (x *executor) hidesDefines() bool {
	return slices.ContainsFunc(x.defines, func(units map[string]*unit) bool { return len(units) > 1 })
}

func (c *callCache) tree(key treeKey) *tree {
	found, known := c.trees.Load(key)
	if !known {
		found, _ = c.trees.LoadOrStore(key, &tree{})
	}
	t, _ := found.(*tree)
	return t
}

// findCall answers a tree's questions from a dot, and returns the leaf that they lead to, if any.
func (x *executor) findCall(t *tree, dot any) *cachedCall {
	t.RLock()
	defer t.RUnlock()
	if t.root.next == nil {
		return nil
	}
	answer := x.key.begin(dot)
	for node := t.root.after(answer); x.key.usable() && node != nil; node = node.after(answer) {
		if node.leaf != nil {
			return node.leaf
		}
		answer = x.key.ask(node.question)
	}
	return nil
}

// buildKey turns a finished call's accesses into questions and answers. Those to maps that the dot does not
// lead to are left out: the call has made such a map itself, or has taken it from a built-in object.
func (x *executor) buildKey(dot any, accesses []access) bool {
	x.key.begin(dot)
	for _, a := range accesses {
		number, reachable := x.key.numberOf(a.table)
		q := question{table: number, key: a.key, whole: a.whole}
		if a.frame >= len(x.frames) {
			q.at = a.at
		}
		if x.key.usable() && reachable && !x.key.repeats(q) {
			x.key.ask(q)
		}
	}
	return x.key.usable()
}

// store adds a finished key to a tree.
func (c *callCache) store(t *tree, key *keyBuilder, call *cachedCall) {
	if c.bytes.Load() > largestCache {
		return
	}
	t.Lock()
	defer t.Unlock()
	node, asked := &t.root, key.asked
	for next := node.after(key.answerTo(asked[0])); next != nil; next = node.after(key.answerTo(asked[0])) {
		node, asked = next, asked[1:]
		if len(asked) == 0 || node.leaf != nil || node.question != asked[0].question {
			return // another worker was first
		}
	}
	start := asked[0].start
	answers := string(key.answers[start:])
	text := func(a answered) string { return answers[a.start-start : a.end-start] }
	nodes := make([]treeNode, len(asked))
	for i, a := range asked[1:] {
		nodes[i] = treeNode{question: a.question, answer: text(a), next: &nodes[i+1]}
	}
	nodes[len(nodes)-1].leaf = call
	switch {
	case node.next == nil:
		node.answer, node.next = text(asked[0]), &nodes[0]
	case node.others == nil:
		node.others = map[string]*treeNode{text(asked[0]): &nodes[0]}
	default:
		node.others[text(asked[0])] = &nodes[0]
	}
	c.bytes.Add(int64(len(nodes)*bytesOfNode + len(answers) + len(call.text)))
}

// replay logs the finished key's questions for the calls around this one. For a call that did not run, it
// also records the reads.
func (x *executor) replay(caller parse.Node, record bool) {
	outside, frame := x.placeAndFrame(caller)
	for _, q := range x.key.asked[1:] {
		a := access{x.key.tables[q.table].table, q.key, q.whole, q.at, len(x.frames)}
		if q.at.File == nil {
			a.at, a.frame = outside, frame
		}
		if q.whole {
			x.logWhole(a.table)
		} else {
			x.logAccess(a)
		}
		switch {
		case record && q.whole:
			x.markConsumed(a.table)
		case record:
			_, present := a.table[a.key]
			x.markRead(a.table, a.key, present, a.at)
		}
	}
}

package engine

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// A callCache holds the text that calls have written. A call is one run of a file, of a define or of a text given
// to tpl. Charts ask for the same labels hundreds of times, and most files read nothing that differs between two cases.
//
// How it works. A call gets all its data from its dot, so its cache key is what it has read there. Each read is a
// question, such as "what does this map hold under the key image?", and the data found is the answer. The next
// question follows from the answers so far, so the stored calls of one unit form a tree: each node is a question,
// each edge an answer, and each leaf a text. A lookup puts the tree's questions to the present dot. If the answers
// lead to a leaf, the call would have read the same data and written the same text, so it is not run. Its reads,
// its discards and its cost are recorded as if it had run.
//
// Why a hit is safe:
//   - Every way to look into a map goes through readTracker.read, peek or consume, and becomes a question.
//   - An answer spells out the data, or is the SHA-256 of that, so equal answers mean equal data. See keyBuilder.
//   - A call that does more than read and write text is never stored: one that changes a map which it has not made
//     itself, calls lookup, uses chance or the clock, or records an event. See mutations.
//   - A whole file may do these, in variant 0. A lookup is then a question, its events are stored with its text, and
//     what it draws depends only on its name. For the maps that it may change, see changeLog.
//   - Each Set has trees of its own, so the name of a define means the same in every call of a tree. The cache
//     is not used while a tpl text with defines runs.
//
// TestCacheChangesNoResult compares cached renders of generated charts with renders that run every call.
type callCache = answerCache[callKey, cachedCall]

// An answerCache holds a tree of questions for each key. The leaves are what it has stored.
type answerCache[K comparable, L any] struct {
	trees sync.Map // K to *tree[L]
	bytes atomic.Int64
}

type callKey struct {
	set  *Set
	unit *unit
	// isOutput tells a file that is rendered from one that another includes.
	isOutput bool
}

type tree[L any] struct {
	sync.RWMutex
	root treeNode[L] // its question is the dot itself
}

// A treeNode is a question with the answers that it has had, or else a leaf.
type treeNode[L any] struct {
	question
	// Most questions only ever get one answer, which needs no map.
	answer string
	next   *treeNode[L]
	others map[string]*treeNode[L]
	leaf   *L
}

func (n *treeNode[L]) after(answer []byte) *treeNode[L] {
	if n.answer == string(answer) {
		return n.next
	}
	return n.others[string(answer)]
}

type cachedCall struct {
	text     string
	used     cost
	discards []Discard
	covered  callCoverage
	// ofFile is nil unless the call is a file with effects.
	ofFile *fileEffects
}

type fileEffects struct {
	fileEvents
	changes []change
}

const (
	// Deep calls are left alone, so that recursion limits apply as if nothing were cached.
	deepestCachedCall = 100
	largestCache      = 32 << 20
	bytesOfNode       = 112
	bytesOfDiscard    = 144
	bytesOfBlock      = 32
)

// callsFor returns the cache for a job, or nil if it may use none.
func (c *Cache) callsFor(job Job) *callCache {
	shared := &c.calls
	switch {
	case job.NoCache || job.Trace:
		return nil
	case job.Coverage != nil && job.Coverage.SkipConditions:
		shared = &c.coveredCalls
	case job.Coverage != nil: // whose conditions name the values of this one render
		return &callCache{}
	}
	return withRoom(shared)
}

// withRoom returns a shared cache, which starts anew when it is full.
func withRoom[K comparable, L any](shared *atomic.Pointer[answerCache[K, L]]) *answerCache[K, L] {
	cache := shared.Load()
	if cache == nil || cache.bytes.Load() > largestCache {
		cache = &answerCache[K, L]{}
		shared.Store(cache)
	}
	return cache
}

// run returns what a unit writes, from the cache if it can. The caller is nil for a file.
func (x *executor) run(f frame, dot value) value {
	m, start := &x.mutations, len(x.out.text)
	dot.wasBlank = false // which no cache key shows
	defer func() { x.events.lastBlock = "" }()
	calls := x.calls
	if calls == nil || m.mergedIntoBuiltIn || len(x.stack.frames) > deepestCachedCall || x.tplHasDefines() {
		m.markUncacheable()
		x.enter(f, dot)
		return x.out.value(x.out.take(start))
	}
	t := calls.tree(callKey{x.Set, f.unit, f.caller == nil})
	if known := t.find(&x.key, dot.data); known != nil && (known.ofFile == nil || x.Variant == 0) {
		x.budget.charge(f.caller, known.used)
		x.reads.replay(&x.key, f.caller, true)
		x.Coverage.replay(known.covered)
		x.discards.add(known.discards...)
		if known.ofFile != nil {
			x.events.replay(known.ofFile.fileEvents)
			m.replay(&x.key, known.ofFile.changes)
		}
		return value{data: known.text}
	}

	outer, made := m.oldestChange, m.made
	effects := m.fileEffects
	used := x.budget.used
	logged := len(x.reads.accesses)
	covered := x.Coverage.position()
	discarded := len(x.discards.all)
	m.oldestChange = math.MaxInt
	x.enter(f, dot)
	text, _ := x.out.take(start)
	hasEffects := m.fileEffects > effects
	pure := m.oldestChange > made && (!hasEffects || f.caller == nil)
	m.oldestChange = min(outer, m.oldestChange)
	var ofFile *fileEffects
	if pure && hasEffects {
		ofFile, pure = x.buildKeyOfFile(dot)
	} else if pure {
		pure = x.key.build(dot.data, x.reads.accesses[logged:], len(x.stack.frames))
	}
	if pure {
		call := &cachedCall{text: text, used: cost{x.budget.used.steps - used.steps, x.budget.used.bytes - used.bytes}, ofFile: ofFile}
		call.discards = slices.Clone(x.discards.all[discarded:])
		call.covered = x.Coverage.since(covered)
		calls.store(t, &x.key, call, len(text)+len(call.discards)*bytesOfDiscard+len(call.covered.blocks)*bytesOfBlock)
	}
	if pure && f.caller != nil {
		// The calls around this one need only what it asked of its own dot.
		x.reads.accesses = x.reads.accesses[:logged]
		x.reads.replay(&x.key, f.caller, false)
	}
	if m.uncacheable() || f.caller == nil {
		x.reads.accesses = x.reads.accesses[:logged]
	}
	return value{data: text}
}

// buildKeyOfFile is for a finished file that has effects. It reports whether they can be stored.
func (x *executor) buildKeyOfFile(dot value) (*fileEffects, bool) {
	x.key.originals = x.mutations.changes.originals
	defer func() { x.key.originals = nil }()
	if !x.key.build(dot.data, x.reads.accesses, 0) {
		return nil, false
	}
	changes, reachesAll := x.mutations.changes.inKey(&x.key)
	return &fileEffects{x.events.ofFile, changes}, reachesAll
}

// tplHasDefines reports whether the text of a tpl call under way has defines, which can hide those of the chart.
func (x *executor) tplHasDefines() bool {
	return slices.ContainsFunc(x.defines, func(units map[string]*unit) bool { return len(units) > 1 })
}

func (c *answerCache[K, L]) tree(key K) *tree[L] {
	found, known := c.trees.Load(key)
	if !known {
		found, _ = c.trees.LoadOrStore(key, &tree[L]{})
	}
	t, _ := found.(*tree[L])
	return t
}

// find answers a tree's questions from a dot, and returns the leaf that they lead to, if any.
func (t *tree[L]) find(key *keyBuilder, dot any) *L {
	t.RLock()
	defer t.RUnlock()
	if t.root.next == nil {
		return nil
	}
	answer := key.begin(dot)
	for node := t.root.after(answer); key.usable() && node != nil; node = node.after(answer) {
		if node.leaf != nil {
			return node.leaf
		}
		answer = key.ask(node.question)
	}
	return nil
}

// store adds a finished key to a tree, with a leaf that takes some bytes.
func (c *answerCache[K, L]) store(t *tree[L], key *keyBuilder, leaf *L, bytes int) {
	if c.bytes.Load() > largestCache {
		return
	}
	t.Lock()
	defer t.Unlock()
	node, asked := &t.root, key.asked
	for next := node.after(key.answerTo(asked[0])); next != nil; next = node.after(key.answerTo(asked[0])) {
		node, asked = next, asked[1:]
		if len(asked) == 0 || node.leaf != nil || !node.equals(asked[0].question) {
			return // another worker was first
		}
	}
	start := asked[0].start
	answers := string(key.answers[start:])
	text := func(a answered) string { return answers[a.start-start : a.end-start] }
	nodes := make([]treeNode[L], len(asked))
	for i, a := range asked[1:] {
		nodes[i] = treeNode[L]{question: a.question, answer: text(a), next: &nodes[i+1]}
	}
	nodes[len(nodes)-1].leaf = leaf
	switch {
	case node.next == nil:
		node.answer, node.next = text(asked[0]), &nodes[0]
	case node.others == nil:
		node.others = map[string]*treeNode[L]{text(asked[0]): &nodes[0]}
	default:
		node.others[text(asked[0])] = &nodes[0]
	}
	c.bytes.Add(int64(len(nodes)*bytesOfNode + len(answers) + bytes))
}

package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"
)

// noValue is what Go prints for nil, and what Helm then removes.
const noValue = "<no value>"

// An executor evaluates the templates of one render. Whatever else a render keeps track of is a part of its own.
type executor struct {
	Job

	variables []variable
	arguments []value            // of the function calls under way
	defines   []map[string]*unit // of the tpl calls under way, innermost last
	includes  map[string]int     // calls under way, by name
	lineages  scopeLineages
	callers   callers // of the file that is running, when tracing

	stack     callStack
	out       outputBuffer
	budget    budget
	mutations mutations
	reads     readTracker
	events    eventLog
	discards  discardLog
	clock     clock
	random    randomness

	// calls is nil when every call is run.
	calls *callCache
	key   keyBuilder
}

func newExecutor(job Job) *executor {
	x := &executor{Job: job, includes: map[string]int{}, lineages: scopeLineages{}, calls: job.Set.cache.callsFor(job)}
	builtIns := builtInsOf(job.Scopes)
	x.key = keyBuilder{fromValues: job.FromValues, builtIns: builtIns, coverage: job.Coverage, lookup: x.lookup, numbers: map[identity]int{}}
	x.out = outputBuffer{job: &x.Job, stack: &x.stack}
	x.budget = budget{job: &x.Job, stack: &x.stack, out: &x.out}
	x.mutations = mutations{job: &x.Job, stack: &x.stack, budget: &x.budget, builtIns: builtIns, order: map[identity]int{}}
	x.reads = readTracker{
		job: &x.Job, stack: &x.stack, budget: &x.budget, mutations: &x.mutations,
		watched: map[identity]*Reads{}, consumed: map[identity]bool{}, misses: missLog{indexes: map[missKey]int{}},
	}
	if job.IsSharedRerun() {
		x.reads.rerun = newRerunLog(&x.Job)
		x.mutations.rerun = x.reads.rerun
	}
	x.events = eventLog{job: &x.Job, stack: &x.stack, out: &x.out, mutations: &x.mutations, reads: &x.reads, volatile: map[string]bool{}}
	x.discards = discardLog{job: &x.Job, stack: &x.stack, mutations: &x.mutations}
	x.clock = clock{job: &x.Job, events: &x.events}
	x.random = randomness{job: &x.Job, stack: &x.stack, events: &x.events}
	return x
}

type variable struct {
	name string
	value
}

// flow says how a list of nodes ended.
type flow int

const (
	proceed flow = iota
	breakLoop
	continueLoop
)

func (x *executor) file(t *Template, scope *Scope) *Output {
	x.stack.current.Store(t)
	x.stack.outputName, x.random.draws = t.Name, nil
	x.mutations.beforeFile, x.mutations.changedShared = x.mutations.made, false
	x.discards.all = nil
	x.events.ofFile = fileEvents{}
	x.mutations.changes = changeLog{}
	dot := value{data: x.ToValues(scope.Objects)}
	if x.Trace {
		dot.from = x.lineages.of(scope)
		x.callers = callers{}
	}
	written := x.run(frame{unit: x.Set.units[t.Name]}, dot)
	text, marks := removeAll(as[string](written), written.marks(), noValue)
	x.budget.checkOutput(text)
	return &Output{Template: t, Text: text, Mutates: x.mutations.changedShared, Traced: x.Trace, Discards: x.discards.all, marks: marks, callers: x.callers}
}

func (x *executor) enter(f frame, dot value) {
	if len(x.stack.frames) >= maxCallDepth {
		x.stack.exceeded(f.caller, "templates call each other more than %d deep", maxCallDepth)
	}
	f.variables, f.start = len(x.variables), len(x.out.text)
	x.stack.frames, x.variables = append(x.stack.frames, f), append(x.variables, variable{"$", dot})
	if x.Coverage != nil {
		x.Coverage.ran(x.stack.top(), f.unit.tree.Root, Body, logPosition{})
	}
	x.list(f.unit.tree.Root, dot)
	x.stack.frames, x.variables = x.stack.frames[:len(x.stack.frames)-1], x.variables[:f.variables]
	x.budget.charge(f.caller, cost{steps: 1, bytes: len(x.out.text) - f.start})
}

func (x *executor) list(list *parse.ListNode, dot value) flow {
	if list == nil {
		return proceed
	}
	x.budget.nest(list)
	ending := proceed
	for _, node := range list.Nodes {
		if x.Trace {
			x.callers.note(&x.stack, node)
		}
		switch node := node.(type) {
		case *parse.TextNode:
			if x.Trace {
				x.out.markText(node)
			}
			x.out.text = append(x.out.text, node.Text...)
		case *parse.ActionNode:
			x.action(node, dot)
		case *parse.IfNode:
			ending = x.branch(&node.BranchNode, dot)
		case *parse.WithNode:
			ending = x.branch(&node.BranchNode, dot)
		case *parse.RangeNode:
			ending = x.loop(node, dot)
		case *parse.TemplateNode:
			x.print(node, x.run(x.stack.frameFor(x.unitNamed(node, node.Name), node), x.pipeline(node.Pipe, dot)))
		case *parse.BreakNode:
			ending = breakLoop
		case *parse.ContinueNode:
			ending = continueLoop
		}
		if ending != proceed {
			break
		}
	}
	x.budget.nesting--
	return ending
}

func (x *executor) action(node *parse.ActionNode, dot value) {
	x.events.lastBlock = ""
	x.reads.misses.lastNode = nil
	result := x.pipeline(node.Pipe, dot)
	if len(node.Pipe.Decl) == 0 {
		// A helper that gives nothing but a value leaves it to its caller to deal with an absent one.
		if x.reads.misses.lastNode != nil && (x.stack.top().unit.isFile() || len(bytes.TrimSpace(x.out.text[x.stack.top().start:])) > 0) {
			x.reads.notePrinted(node.Pipe)
		}
		if x.events.lastBlock != "" {
			x.events.noteBlock(node, as[string](result))
		}
		x.print(node, result)
	}
	x.events.lastBlock = ""
}

func (x *executor) branch(node *parse.BranchNode, dot value) flow {
	outer, since := len(x.variables), x.Coverage.position()
	condition, body, arm := x.pipeline(node.Pipe, dot), node.ElseList, Else
	var off *offSwitch
	if truth(condition.data) {
		body, arm = node.List, Then
		off = x.offSwitchIn(node, condition, dot)
		if node.NodeType == parse.NodeWith {
			dot = condition
		}
	} else if body == nil && isZero(condition.data) {
		x.discards.noteSkipped(node, condition)
	}
	if x.Coverage != nil {
		x.Coverage.ran(x.stack.top(), node, arm, since)
	}
	var ending flow
	if off != nil {
		ending = x.watchSwitch(off, body, dot)
	} else {
		ending = x.list(body, dot)
	}
	x.variables = x.variables[:outer]
	return ending
}

func truth(data any) bool {
	switch data := data.(type) {
	case nil:
		return false
	case bool:
		return data
	case string:
		return data != ""
	case map[string]any:
		return len(data) > 0
	}
	isTrue, _ := template.IsTrue(data)
	return isTrue
}

func (x *executor) loop(node *parse.RangeNode, dot value) flow {
	outer, since := len(x.variables), x.Coverage.position()
	over := x.pipeline(node.Pipe, dot)
	if x.Coverage != nil && truth(over.data) {
		x.Coverage.ran(x.stack.top(), node, Then, since)
	} else if x.Coverage != nil {
		x.Coverage.ran(x.stack.top(), node, Else, since)
	}
	inner, names, ran := len(x.variables), node.Pipe.Decl, false
	x.iterate(node, over, func(key any, item value) bool {
		x.budget.charge(node.Pipe, cost{steps: 1 + len(nodesOf(node.List))/8})
		ran = true
		if len(names) > 0 {
			*x.variable(names[len(names)-1]) = item
		}
		if len(names) > 1 {
			*x.variable(names[0]) = value{data: key}
		}
		ending := x.list(node.List, item)
		x.variables = x.variables[:inner]
		return ending != breakLoop
	})
	ending := proceed
	// Go lets a continue in the else part reach an outer loop, but not a break.
	if !ran && x.list(node.ElseList, dot) == continueLoop {
		ending = continueLoop
	}
	x.variables = x.variables[:outer]
	return ending
}

func (x *executor) iterate(node *parse.RangeNode, over value, visit func(key any, item value) bool) {
	if mapping, ok := x.asMap(over.data); ok {
		// The entries are fixed before the first iteration, which may change the map.
		keys := slices.Sorted(maps.Keys(mapping))
		items := make([]value, len(keys))
		for i, key := range keys {
			items[i] = value{data: x.reads.read(node.Pipe, mapping, key), boxed: true, from: over.from.key(key)}
		}
		for i, key := range keys {
			if !visit(key, items[i]) {
				return
			}
		}
		return
	}
	switch v := reflect.Indirect(reflect.ValueOf(over.data)); {
	case over.data == nil:
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		for i := range v.Len() {
			if !visit(i, fromReflect(v.Index(i), over.from.index(i))) {
				return
			}
		}
	case v.Kind() == reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			if !visit(key.Interface(), fromReflect(v.MapIndex(key), over.from.key(key.String()))) {
				return
			}
		}
	case (v.CanInt() || v.CanUint()) && len(node.Pipe.Decl) < 2:
		for i := range v.Seq() {
			if !visit(nil, value{data: i.Interface()}) {
				return
			}
		}
	default:
		x.stack.failf(node.Pipe, "range can't iterate over %v", over.plain())
	}
}

func (x *executor) print(node parse.Node, v value) {
	start, marked := len(x.out.text), len(x.out.marks)
	switch data := v.data.(type) {
	case string:
		x.out.text = append(x.out.text, data...)
	case nil:
		x.out.text = append(x.out.text, noValue...)
	default:
		x.budget.sizeOf(node, "an action", data)
		x.reads.consume(data)
		x.events.noteFormatted(node, data)
		x.out.text = fmt.Append(x.out.text, v.printable())
	}
	if x.Trace {
		x.out.markPrinted(node, v, start)
	}
	x.budget.charge(node, cost{bytes: (len(x.out.marks) - marked) * bytesOfMark})
}

func (x *executor) find(name string) *unit {
	if name == tplName { // which depends on the tpl calls under way
		x.mutations.markUncacheable()
	}
	for _, defines := range slices.Backward(x.defines) {
		if u := defines[name]; u != nil && !u.empty() {
			return u
		}
	}
	found := x.Set.units[name]
	for i := 0; found == nil && i < len(x.defines); i++ {
		found = x.defines[i][name]
	}
	return found
}

func (x *executor) unitNamed(node parse.Node, name string) *unit {
	u := x.find(name)
	if u == nil {
		x.stack.failf(node, "no template named %q is defined", name)
	}
	return u
}

// argument is a value as Helm's include and tpl hand it on, through an interface.
func argument(v value) value { return value{data: v.plain(), from: v.from} }

func (x *executor) include(node parse.Node, name string, dot value) value {
	if x.includes[name] >= maxIncludesOfOneName {
		x.stack.failf(node, "%q includes itself more than %d deep", name, maxIncludesOfOneName)
	}
	x.includes[name]++
	written := x.run(x.stack.frameFor(x.unitNamed(node, name), node), argument(dot))
	x.includes[name]--
	return written
}

// tplName is the name under which Helm registers the text given to tpl.
const tplName = "gotpl"

func (x *executor) tpl(node parse.Node, text string, from *lineage, dot value) value {
	var marks []mark
	if x.Trace {
		marks = from.marksOf(text)
	}
	if strings.Contains(text, "{{") {
		units, err := x.cache().tpl.Try(text, func() (map[string]*unit, error) { return x.parseText(text) })
		if err != nil {
			_, message := splitParseError(err)
			failure := x.stack.failure(node, "the text given to tpl does not parse: "+message)
			failure.Value = markAt(marks, 0).value
			panic(failure)
		}
		if file := units[tplName].file; x.Trace && file != nil && !markAt(marks, 0).literal { // as after .Files.Glob
			marks = wholeFile(file)
		}
		x.defines = append(x.defines, units)
		written := x.run(frame{unit: units[tplName], caller: node, text: marks}, argument(dot))
		x.defines = x.defines[:len(x.defines)-1]
		text, marks = as[string](written), written.marks()
	}
	return x.out.value(removeAll(text, marks, noValue))
}

// parseText parses the text given to tpl.
func (x *executor) parseText(text string) (map[string]*unit, error) {
	units, err := parseUnits(tplName, text, nil, x.Set.templates[0].Helm4)
	if x.FileWithText != nil {
		file := x.FileWithText(text)
		for _, u := range units {
			u.file = file
		}
	}
	return units, err
}

// marks is the source map of a string, if it has one.
func (v value) marks() []mark {
	if v.from == nil {
		return nil
	}
	return v.from.marks
}

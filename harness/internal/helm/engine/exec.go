package engine

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"text/template"
	"text/template/parse"
)

// noValue is what Go prints for nil, and what Helm then removes.
const noValue = "<no value>"

// An executor holds the state of one render.
type executor struct {
	Job
	ctx context.Context

	out     []byte
	marks   []mark // of out, when tracing
	printed int    // actions so far, when tracing

	frames    []frame
	variables []variable
	stack     []value            // arguments of the calls under way
	defines   []map[string]*unit // of the tpl calls under way, innermost last
	includes  map[string]int     // calls under way, by name
	lineages  map[*Scope]*lineage

	calling     parse.Node // the function that is running, should it panic
	callingName string

	outputName string
	draws      map[string]int // calls of each random function in this file
	observations
	// calls is nil when every call is run. The rest is what it takes to find a call there, or to store one.
	calls     *callCache
	key       keyBuilder
	accesses  []access // of the calls under way
	mutations mutations

	spent   expense
	nesting int
	// These count the bytes, documents and lines in the files before this one.
	finished, documents, lines int

	// Run reads and writes these two while the templates execute.
	stopped atomic.Bool
	current atomic.Pointer[Template]
}

// A frame is one unit being executed.
type frame struct {
	unit   *unit
	caller parse.Node // in the frame below
	text   []mark     // where the text of a tpl call came from
	// variables is the index of the frame's own first variable.
	variables int
	// start is where the frame's output begins.
	start int
}

type variable struct {
	name string
	value
}

// flow says how a list of nodes ended.
type flow int

const (
	carryOn flow = iota
	breakLoop
	continueLoop
)

// cache returns the results of pure functions. Under NoCache each call gets an empty one.
func (x *executor) cache() *Cache {
	if x.NoCache {
		return &Cache{}
	}
	return x.Set.cache
}

func (x *executor) file(t *Template, scope *Scope) *Output {
	x.current.Store(t)
	x.outputName, x.draws = t.Name, nil
	x.mutations.beforeFile, x.mutations.outlastFile = x.mutations.made, false
	written := x.run(frame{unit: x.Set.units[t.Name]}, value{data: x.Table(scope.Objects), from: x.scopeLineage(scope)})
	text, marks := removeAll(as[string](written), written.marks(), noValue)
	x.admitOutput(text)
	return &Output{Template: t, Text: text, Mutates: x.mutations.outlastFile, Traced: x.Trace, marks: marks}
}

func (x *executor) enter(f frame, dot value) {
	if len(x.frames) >= maxCallDepth {
		x.exceeded(f.caller, "templates call each other more than %d deep", maxCallDepth)
	}
	f.variables, f.start = len(x.variables), len(x.out)
	x.frames, x.variables = append(x.frames, f), append(x.variables, variable{"$", dot})
	if x.Coverage != nil {
		x.ran(f.unit.tree.Root, Body, 0)
	}
	x.list(f.unit.tree.Root, dot)
	x.frames, x.variables = x.frames[:len(x.frames)-1], x.variables[:f.variables]
	x.spend(f.caller, expense{steps: 1, bytes: len(x.out) - f.start})
}

func (x *executor) list(list *parse.ListNode, dot value) flow {
	if list == nil {
		return carryOn
	}
	x.descend(list)
	ending := carryOn
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.TextNode:
			if x.Trace {
				x.markText(node)
			}
			x.out = append(x.out, node.Text...)
		case *parse.ActionNode:
			x.action(node, dot)
		case *parse.IfNode:
			ending = x.branch(&node.BranchNode, dot)
		case *parse.WithNode:
			ending = x.branch(&node.BranchNode, dot)
		case *parse.RangeNode:
			ending = x.loop(node, dot)
		case *parse.TemplateNode:
			x.print(node, x.run(x.frameFor(x.lookup(node, node.Name), node), x.pipeline(node.Pipe, dot)))
		case *parse.BreakNode:
			ending = breakLoop
		case *parse.ContinueNode:
			ending = continueLoop
		}
		if ending != carryOn {
			break
		}
	}
	x.nesting--
	return ending
}

func (x *executor) action(node *parse.ActionNode, dot value) {
	x.lastBlock = ""
	result := x.pipeline(node.Pipe, dot)
	if len(node.Pipe.Decl) == 0 {
		if x.lastBlock != "" {
			x.noteBlock(node, as[string](result))
		}
		x.print(node, result)
	}
	x.lastBlock = ""
}

func (x *executor) branch(node *parse.BranchNode, dot value) flow {
	outer, since := len(x.variables), x.logLength()
	condition, body, arm := x.pipeline(node.Pipe, dot), node.ElseList, Else
	if truth(condition.data) {
		body, arm = node.List, Then
		if node.NodeType == parse.NodeWith {
			dot = condition
		}
	}
	if x.Coverage != nil {
		x.ran(node, arm, since)
	}
	ending := x.list(body, dot)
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
	outer, since := len(x.variables), x.logLength()
	over := x.pipeline(node.Pipe, dot)
	if x.Coverage != nil && truth(over.data) {
		x.ran(node, Then, since)
	} else if x.Coverage != nil {
		x.ran(node, Else, since)
	}
	inner, names, ran := len(x.variables), node.Pipe.Decl, false
	x.iterate(node, over, func(key any, item value) bool {
		x.spend(node.Pipe, expense{steps: 1 + len(nodesOf(node.List))/8})
		ran = true
		if len(names) > 0 {
			x.assign(names[len(names)-1], item)
		}
		if len(names) > 1 {
			x.assign(names[0], value{data: key})
		}
		ending := x.list(node.List, item)
		x.variables = x.variables[:inner]
		return ending != breakLoop
	})
	ending := carryOn
	// Go lets a continue in the else part reach an outer loop, but not a break.
	if !ran && x.list(node.ElseList, dot) == continueLoop {
		ending = continueLoop
	}
	x.variables = x.variables[:outer]
	return ending
}

func (x *executor) iterate(node *parse.RangeNode, over value, visit func(key any, item value) bool) {
	if table, ok := x.table(over.data); ok {
		// The entries are fixed before the first turn, which may change the map.
		keys := slices.Sorted(maps.Keys(table))
		items := make([]value, len(keys))
		for i, key := range keys {
			items[i] = value{data: x.read(node.Pipe, table, key), boxed: true, from: over.from.key(key)}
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
		x.failf(node.Pipe, "range can't iterate over %v", over.plain())
	}
}

func (x *executor) print(node parse.Node, v value) {
	start, marked := len(x.out), len(x.marks)
	switch data := v.data.(type) {
	case string:
		x.out = append(x.out, data...)
	case nil:
		x.out = append(x.out, noValue...)
	default:
		x.weigh(node, "an action", data)
		x.consume(data)
		x.noteFormatted(node, data)
		x.out = fmt.Append(x.out, v.printable())
	}
	if x.Trace {
		x.markPrinted(node, v, start)
	}
	x.spend(node, expense{bytes: (len(x.marks) - marked) * bytesOfMark})
}

// take removes and returns what was written since start.
func (x *executor) take(start int) (string, []mark) {
	text := string(x.out[start:])
	x.out = x.out[:start]
	if !x.Trace {
		return text, nil
	}
	first := len(x.marks)
	for first > 0 && x.marks[first-1].start >= start {
		first--
	}
	marks := appendShifted(nil, x.marks[first:], -start)
	x.marks = x.marks[:first]
	return text, marks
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

func (x *executor) lookup(node parse.Node, name string) *unit {
	u := x.find(name)
	if u == nil {
		x.failf(node, "no template named %q is defined", name)
	}
	return u
}

// frameFor gives a define that stands in the text of a tpl call the source map of that text.
func (x *executor) frameFor(u *unit, caller parse.Node) frame {
	f := frame{unit: u, caller: caller}
	if u.template == nil && x.Trace {
		if i := slices.IndexFunc(x.frames, func(f frame) bool { return f.unit.text == u.text }); i >= 0 {
			f.text = x.frames[i].text
		}
	}
	return f
}

// argument is a value as Helm's include and tpl hand it on, through an interface.
func argument(v value) value { return value{data: v.plain(), from: v.from} }

func (x *executor) include(node parse.Node, name string, dot value) value {
	if x.includes[name] >= maxIncludesOfOneName {
		x.failf(node, "%q includes itself more than %d deep", name, maxIncludesOfOneName)
	}
	x.includes[name]++
	written := x.run(x.frameFor(x.lookup(node, name), node), argument(dot))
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
		units, err := x.cache().tpl.Try(text, func() (map[string]*unit, error) { return parseUnits(tplName, text, nil, x.Set.templates[0].Helm4) })
		if err != nil {
			_, message := splitParseError(err)
			failure := x.failure(node, "the text given to tpl does not parse: "+message)
			failure.Value = markAt(marks, 0).value
			panic(failure)
		}
		x.defines = append(x.defines, units)
		written := x.run(frame{unit: units[tplName], caller: node, text: marks}, argument(dot))
		x.defines = x.defines[:len(x.defines)-1]
		text, marks = as[string](written), written.marks()
	}
	return x.written(removeAll(text, marks, noValue))
}

// marks is the source map of a string, if it has one.
func (v value) marks() []mark {
	if v.from == nil {
		return nil
	}
	return v.from.marks
}

func (x *executor) written(text string, marks []mark) value {
	if !x.Trace {
		return value{data: text}
	}
	return value{data: text, from: &lineage{marks: marks}}
}

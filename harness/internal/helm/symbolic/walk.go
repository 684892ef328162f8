package symbolic

import (
	"maps"
	"slices"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A define is a helper or a file's own text.
type define struct {
	file      *source.File
	root      *parse.ListNode
	inLibrary bool
}

// A walker goes through one file at a time, and into each helper wherever that is called.
type walker struct {
	*Analysis
	files     map[*source.File]define
	defines   map[string]define
	kindTests map[source.Place][]kindTest
	// missesNoRead makes a value count as read wherever the walk loses track of it. No sites are then recorded.
	missesNoRead bool

	template *source.File
	action   source.Place
	steps    int
	// ways counts the sites of the present file, by place and by what they are for.
	ways    map[way]int
	callers []*parse.ListNode
	// sinceTpl is the first caller that the innermost tpl has led to. A helper that loads files may be called by each.
	sinceTpl int
	frame
}

type way struct {
	at      source.Place
	subject any
}

// A frame is one call of a define.
type frame struct {
	define
	variables []variable
	output    []piece
	// when is the condition under which the present node runs, and whenInCall its part since the call began.
	when, whenInCall *Term
}

type variable struct {
	name string
	term *Term
}

// Helpers are no longer entered beyond these limits, which hold for each file.
const (
	mostStepsInFile = 60_000
	deepestCall     = 16
	mostWays        = 2
	mostUnrolled    = 24
)

func (w *walker) isOutOfSteps() bool {
	if w.missesNoRead { // where giving up costs all that is known of the chart
		return w.steps > 10*mostStepsInFile
	}
	return w.steps > mostStepsInFile
}

func (w *walker) walkFile(body define, dot, enabled *Term) *Term {
	w.template, w.steps, w.ways = body.file, 0, map[way]int{}
	w.frame = frame{when: enabled}
	return w.enter(body, dot)
}

// enter returns the text that a define writes.
func (w *walker) enter(callee define, dot *Term) *Term {
	caller := w.frame
	w.frame = frame{define: callee, variables: []variable{{"$", dot}}, when: caller.when, whenInCall: always}
	w.callers = append(w.callers, callee.root)
	w.noteBranch(callee.root, engine.Body, always)
	w.list(callee.root, dot)
	text := &Term{kind: textTerm, pieces: w.output}
	w.frame = caller
	w.callers = w.callers[:len(w.callers)-1]
	if len(text.pieces) == 1 && text.pieces[0].when == always && text.pieces[0].term.kind == constantTerm {
		return constant(printedForm(text.pieces[0].term.data))
	} else if len(text.pieces) == 0 {
		return constant("")
	}
	return text
}

func (w *walker) include(node parse.Node, name string, dot *Term) *Term {
	callee, exists := w.defines[name]
	if !exists || w.isOutOfSteps() || len(w.callers) > deepestCall || slices.Contains(w.callers[w.sinceTpl:], callee.root) {
		w.use(node, dot, Whole)
		if exists && !slices.Contains(w.callers, callee.root) {
			w.loseTrack(node, dot)
		}
		return unknown
	}
	return w.enter(callee, dot)
}

func (w *walker) place(node parse.Node) source.Place {
	return source.Place{File: w.file, Offset: int(node.Position())}
}

// newSite returns the present way to a node, unless the file has given enough of them for a subject.
func (w *walker) newSite(node parse.Node, subject any, condition *Term) (site Site, isNew bool) {
	if w.missesNoRead {
		return site, false
	}
	key := way{w.place(node), subject}
	when := and(w.when, condition)
	if when == never || w.ways[key] >= mostWays {
		return site, false
	}
	w.ways[key]++
	return Site{key.at, w.template, w.action, when}, true
}

func (w *walker) noteBranch(node parse.Node, arm engine.Arm, condition *Term) {
	if site, isNew := w.newSite(node, arm, condition); isNew {
		w.Branches = append(w.Branches, Branch{site, engine.Block{Path: w.file.Path, Offset: site.At.Offset, Arm: arm}, condition})
	}
}

func (w *walker) list(list *parse.ListNode, dot *Term) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		if w.steps++; len(w.callers) == 1 {
			w.action = w.place(node)
		}
		switch node := node.(type) {
		case *parse.TextNode:
			w.write(constant(string(node.Text)))
		case *parse.ActionNode:
			if result := w.pipeline(node.Pipe, dot); len(node.Pipe.Decl) == 0 {
				w.use(node, result, AsScalar)
				w.write(result)
			}
		case *parse.TemplateNode:
			w.write(w.include(node, node.Name, w.pipeline(node.Pipe, dot)))
		case *parse.IfNode:
			w.branch(&node.BranchNode, dot)
		case *parse.WithNode:
			w.branch(&node.BranchNode, dot)
		case *parse.RangeNode:
			w.loop(&node.BranchNode, dot)
		}
	}
}

func (w *walker) write(t *Term) {
	if t.data != "" {
		w.output = append(w.output, piece{w.whenInCall, t})
	}
}

func (w *walker) branch(node *parse.BranchNode, dot *Term) {
	outer := len(w.variables)
	condition := w.pipeline(node.Pipe, dot)
	w.use(node, condition, Tested)
	w.arms(node, condition, dot, func() {
		if node.NodeType == parse.NodeWith {
			w.list(node.List, condition)
		} else {
			w.list(node.List, dot)
		}
	})
	w.variables = w.variables[:outer]
}

// arms walks both ways of a condition. A variable that either assigns then holds a choice.
func (w *walker) arms(node *parse.BranchNode, condition, dot *Term, then func()) {
	w.noteBranch(node, engine.Then, condition)
	w.noteBranch(node, engine.Else, not(condition))
	afterThen := w.under(condition, then)
	afterElse := w.under(not(condition), func() { w.list(node.ElseList, dot) })
	for i := range w.variables {
		w.variables[i].term = choose(condition, afterThen[i].term, afterElse[i].term)
	}
}

// under walks something that runs only if a condition holds. It returns the variables as that has left them.
func (w *walker) under(condition *Term, walk func()) []variable {
	outer := w.frame
	w.when, w.whenInCall = and(w.when, condition), and(w.whenInCall, condition)
	w.variables = slices.Clone(w.variables)
	if w.when != never {
		walk()
	}
	after := w.variables
	outer.output = w.output
	w.frame = outer
	return after
}

func (w *walker) loop(node *parse.BranchNode, dot *Term) {
	outer := len(w.variables)
	over := w.pipeline(node.Pipe, dot)
	w.use(node, over, Ranged)
	w.arms(node, over, dot, func() {
		names := node.Pipe.Decl
		for _, entry := range w.entriesOf(node, over) {
			inner := len(w.variables)
			if len(names) > 0 {
				w.assign(names[len(names)-1], entry.item)
			}
			if len(names) > 1 {
				w.assign(names[0], entry.key)
			}
			w.list(node.List, entry.item)
			w.variables = w.variables[:inner]
		}
	})
	w.variables = w.variables[:outer]
}

type entry struct{ key, item *Term }

// entriesOf lists the entries that a template spells out, or else one that stands for any.
func (w *walker) entriesOf(node parse.Node, over *Term) (entries []entry) {
	switch {
	case over.isCall("list"):
		for i, item := range over.args {
			entries = append(entries, entry{constant(i), item})
		}
	case w.missesNoRead && (over.kind == constantTerm || over.isCall("split", "splitList")):
		entries = piecesOfPath(over)
	case w.missesNoRead && over.isCall("reverse", "uniq", "sortAlpha") && len(over.args) == 1:
		return w.entriesOf(node, over.args[0])
	case over.kind == dictTerm && len(over.args) == 0:
		for _, key := range slices.Sorted(maps.Keys(over.entries)) {
			entries = append(entries, entry{constant(key), over.entries[key]})
		}
	}
	isGlob := len(entries) > 0 && entries[0].item.kind == fileTerm
	if len(entries) == 0 || len(entries) > mostUnrolled && !isGlob || w.isOutOfSteps() {
		return []entry{{&Term{kind: callTerm, name: keyOf, args: []*Term{over}}, w.step(node, over, Each)}}
	}
	return entries
}

func (w *walker) variable(name string) *variable {
	for i := range slices.Backward(w.variables) {
		if w.variables[i].name == name {
			return &w.variables[i]
		}
	}
	return &variable{term: unknown}
}

func (w *walker) assign(node *parse.VariableNode, t *Term) { w.variable(node.Ident[0]).term = t }

func (w *walker) pipeline(pipe *parse.PipeNode, dot *Term) *Term {
	if pipe == nil {
		return nothing
	}
	var piped []*Term
	for _, command := range pipe.Cmds {
		piped = []*Term{w.command(command.Args[0], command.Args[1:], piped, dot)}
	}
	for _, name := range pipe.Decl {
		if pipe.IsAssign {
			w.assign(name, piped[0])
		} else {
			w.variables = append(w.variables, variable{name.Ident[0], piped[0]})
		}
	}
	return piped[0]
}

func (w *walker) command(node parse.Node, operands []parse.Node, piped []*Term, dot *Term) *Term {
	w.steps++
	var args []*Term
	for _, operand := range operands {
		args = append(args, w.command(operand, nil, nil, dot))
	}
	args = append(args, piped...)
	switch node := node.(type) {
	case *parse.IdentifierNode:
		return w.call(node, node.Ident, args)
	case *parse.FieldNode:
		return w.fields(node, dot, node.Ident, args)
	case *parse.VariableNode:
		return w.fields(node, w.variable(node.Ident[0]).term, node.Ident[1:], args)
	case *parse.ChainNode:
		return w.fields(node, w.command(node.Node, nil, nil, dot), node.Field, args)
	case *parse.PipeNode:
		return w.pipeline(node, dot)
	case *parse.DotNode:
		return dot
	case *parse.StringNode:
		return constant(node.Text)
	case *parse.BoolNode:
		return constant(node.True)
	case *parse.NumberNode:
		if node.IsInt {
			return constant(int(node.Int64))
		}
		return constant(node.Float64)
	}
	return nothing
}

// fields reads a chain of names. With arguments, the last is a method.
func (w *walker) fields(node parse.Node, receiver *Term, names []string, args []*Term) *Term {
	for i, name := range names {
		if i == len(names)-1 && len(args) > 0 {
			return w.method(node, receiver, name, args)
		}
		if name != "AsMap" {
			receiver = w.step(node, receiver, fieldpath.Step{Key: name})
		}
	}
	return receiver
}

func (w *walker) method(node parse.Node, receiver *Term, name string, args []*Term) *Term {
	if name == "Has" {
		return w.call(node, "has", []*Term{args[0], receiver})
	}
	for _, arg := range args {
		w.use(node, arg, AsText|AsKey)
	}
	if receiver.kind == filesTerm && !w.missesNoRead {
		return filesMethod(receiver.part, name, args[0])
	}
	return unknown
}

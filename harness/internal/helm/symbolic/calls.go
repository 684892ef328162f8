package symbolic

import (
	"slices"
	"strings"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// call gives the term for a function's result.
func (w *walker) call(node parse.Node, name string, args []*Term) *Term {
	if rest, isMust := strings.CutPrefix(name, "must"); isMust {
		name = strings.ToLower(rest[:1]) + rest[1:]
	}
	for _, special := range []func(parse.Node, string, []*Term) *Term{w.logic, w.control, w.selection, w.construction} {
		if result := special(node, name, args); result != nil {
			return result
		}
	}
	for i, arg := range args {
		w.use(node, arg, useOf(name, i))
	}
	w.noteComparison(node, name, args)
	if name == "tpl" && len(args) == 2 {
		if w.missesNoRead {
			w.use(node, args[1], Whole) // which leaves out the chart's own dot
		}
		args = args[:1] // the context is too large to evaluate
	}
	t := &Term{kind: callTerm, name: name, args: args}
	if name == "list" || slices.ContainsFunc(args, func(arg *Term) bool { return arg.kind != constantTerm }) {
		return t
	}
	e := evaluator{steps: mostSteps}
	if data, isKnown := e.value(t); isKnown && name != "nindent" && name != "indent" {
		return constant(data)
	}
	return t
}

// logic is for the functions that choose among their arguments. Like the others below, it returns nil for any other.
func (w *walker) logic(node parse.Node, name string, args []*Term) *Term {
	if len(args) == 0 {
		return nil
	}
	tested := args
	result := args[len(args)-1]
	switch {
	case name == "not" || name == "empty":
		result = not(result)
	case name == "and" || name == "all":
		for _, arg := range slices.Backward(args[:len(args)-1]) {
			result = choose(arg, result, arg)
		}
	case name == "or" || name == "any" || name == "coalesce":
		tested = args[:len(args)-1]
		for _, arg := range slices.Backward(tested) {
			result = choose(arg, arg, result)
		}
	case name == "default" && len(args) == 2:
		tested, result = args[1:], choose(args[1], args[1], args[0])
		w.use(node, args[1], Defaulted)
	case name == "ternary" && len(args) == 3:
		tested, result = args[2:], choose(args[2], args[0], args[1])
		w.use(node, args[2], AsBoolean)
	default:
		return nil
	}
	for _, arg := range tested {
		w.use(node, arg, Tested)
	}
	return result
}

// control is for the functions that enter a helper or stop the render.
func (w *walker) control(node parse.Node, name string, args []*Term) *Term {
	refuse := func(condition *Term) {
		if site, isNew := w.newSite(node, name, condition); isNew {
			w.Refusals = append(w.Refusals, site)
		}
	}
	switch {
	case name == "include" && len(args) == 2:
		helper, isText := args[0].text()
		w.use(node, args[0], AsText|AsKey)
		if _, isDefined := w.defines[helper]; w.missesNoRead && (!isText || !isDefined) {
			w.includeAny(node, args[0], args[1])
		}
		return w.include(node, helper, args[1])
	case name == "tpl" && len(args) == 2:
		return w.tplFile(args[0], args[1])
	case name == "toString" && len(args) == 1 && args[0].kind == fileTerm:
		return args[0]
	case name == "fail":
		refuse(always)
		return constant("")
	case name == "required" && len(args) == 2:
		w.use(node, args[1], Inspected)
		refuse(not(&Term{kind: callTerm, name: printed, args: args[1:]}))
		return args[1]
	}
	return nil
}

// selection is for the functions that take an entry out of a map or a list.
func (w *walker) selection(node parse.Node, name string, args []*Term) *Term {
	last := len(args) - 1
	switch {
	case (name == "index" || name == "get") && len(args) > 0:
		return w.follow(node, args[0], args[1:])
	case name == "dig" && len(args) > 2:
		return w.logic(node, "default", []*Term{args[last-1], w.follow(node, args[last], args[:last-1])})
	case (name == "first" || name == "last") && len(args) == 1:
		w.use(node, args[0], AsList)
		return w.step(node, args[0], Each)
	case name == "hasKey" && len(args) == 2 && args[1].kind == constantTerm:
		found := w.follow(node, args[0], args[1:])
		w.use(node, found, Tested)
		return w.call(node, "ne", []*Term{found, nothing})
	case name == "pluck" && len(args) > 1:
		var found []*Term
		for _, mapping := range args[1:] {
			found = append(found, w.follow(node, mapping, args[:1]))
		}
		return &Term{kind: callTerm, name: "compact", args: []*Term{{kind: callTerm, name: "list", args: found}}}
	}
	return nil
}

// follow goes into a term by some keys. A key that is not written out may be any.
func (w *walker) follow(node parse.Node, t *Term, keys []*Term) *Term {
	for n, key := range keys {
		switch {
		case key.kind == choiceTerm && key.alternatives <= mostAlternatives/2 && len(key.parts().inputs) == 0:
			return choose(key.args[0], w.follow(node, t, append([]*Term{key.args[1]}, keys[n+1:]...)), w.follow(node, t, append([]*Term{key.args[2]}, keys[n+1:]...)))
		case key == nothing:
			return nothing
		case key.isCall(oneOfWords):
			for _, word := range key.args {
				w.loseTrack(node, w.follow(node, t, []*Term{word}))
			}
			return unknown
		}
		step := Each
		if name, isText := key.text(); isText {
			step = fieldpath.Step{Key: name}
		} else if i, isIndex := key.data.(int); isIndex && t.isCall("list") && i >= 0 && i < len(t.args) {
			t = t.args[i]
			continue
		} else if isIndex {
			w.use(node, t, AsList)
		} else {
			w.use(node, key, AsScalar|AsKey)
			w.use(node, t, Indexed)
		}
		t = w.step(node, t, step)
	}
	return t
}

// construction is for the functions that make or change a map or a list.
func (w *walker) construction(node parse.Node, name string, args []*Term) *Term {
	switch {
	case name == "dict":
		dict := newDict()
		for pair := range slices.Chunk(args, 2) {
			w.set(node, dict, pair[0], pair[len(pair)-1], always)
		}
		return dict
	case name == "set" && len(args) == 3:
		w.set(node, args[0], args[1], args[2], w.whenInCall)
		return args[0]
	case name == "unset" && len(args) == 2:
		w.set(node, args[0], args[1], nothing, w.whenInCall)
		return args[0]
	case name == "deepCopy" && len(args) == 1:
		return args[0].copied()
	case (name == "merge" || name == "mergeOverwrite") && len(args) > 0:
		return w.mergeMaps(node, args, name == "mergeOverwrite")
	case name == "tuple":
		return w.call(node, "list", args)
	case (name == "append" || name == "prepend") && len(args) == 2:
		if args[0].isCall("list") {
			return w.call(node, "list", append(slices.Clip(args[0].args), args[1]))
		}
		return w.call(node, "concat", []*Term{args[0], w.call(node, "list", args[1:])})
	case strings.HasPrefix(name, "from") && len(args) == 1:
		return decoded(args[0], 0)
	}
	return nil
}

func (w *walker) set(node parse.Node, target, key, value, when *Term) {
	name, isText := key.text()
	if target.kind != dictTerm || !isText {
		w.use(node, value, Whole)
		if target.kind == dictTerm && !slices.Contains(target.args, unknown) {
			target.args = append(target.args, unknown)
		}
		return
	}
	earlier := target.entries[name]
	if earlier == nil {
		earlier = nothing
	}
	target.entries[name] = choose(when, value, earlier)
}

func (w *walker) mergeMaps(node parse.Node, args []*Term, lastWins bool) *Term {
	var layers []*Term
	for _, arg := range args {
		w.use(node, arg, AsMap)
		layers = append(layers, arg.copied())
	}
	if lastWins {
		slices.Reverse(layers)
	}
	if args[0].kind != dictTerm {
		for _, arg := range args[1:] { // whose entries can now be read through the first
			w.loseTrack(node, arg)
		}
		return merge(layers...)
	}
	args[0].entries, args[0].args = map[string]*Term{}, layers
	return args[0]
}

// decoded undoes toYaml and toJson, also through a helper. It returns nil for a text that comes from neither.
func decoded(text *Term, depth int) *Term {
	switch {
	case depth > deepestTerm:
	case text.isCall("toYaml", "toJson") && len(text.args) == 1:
		return text.args[0].copied()
	case text.isCall("tpl", "trim", "nindent", "indent") && len(text.args) > 0:
		return decoded(text.args[len(text.args)-1], depth+1)
	case text.kind == choiceTerm && text.alternatives <= mostAlternatives:
		if then := decoded(text.args[1], depth+1); then != nil {
			return then
		}
		return decoded(text.args[2], depth+1)
	case text.kind == textTerm && !text.writesKeys():
		var result *Term
		for _, p := range slices.Backward(text.pieces) {
			if found := decoded(p.term, depth+1); found != nil && result == nil {
				result = found
			} else if found != nil {
				result = choose(p.when, found, result)
			}
		}
		return result
	}
	return nil
}

// writesKeys reports whether a text has YAML of its own, so that what toYaml prints there is only a part of it.
func (t *Term) writesKeys() bool {
	return slices.ContainsFunc(t.pieces, func(p piece) bool {
		text, _ := p.term.text()
		return strings.Contains(text, ":")
	})
}

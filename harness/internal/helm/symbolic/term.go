package symbolic

import (
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Term is what an expression gives, as a formula over the inputs of a render. Any term serves as a condition.
type Term struct {
	kind termKind
	data any            // of a constant
	path fieldpath.Path // of an input
	name string         // of a call's function
	// args are a call's arguments, a choice's condition and two results, or the layers of a merge or under a dict.
	args    []*Term
	pieces  []piece          // of a text
	entries map[string]*Term // of a dict; set changes them in place
	// alternatives counts the terms that a choice or a merge may stand for, beyond the first.
	alternatives int
	// isSubchart marks the input that is a subchart's .Values, whose globals are those of the root chart.
	isSubchart bool
	// part owns a filesTerm, and file has the text of a fileTerm.
	part *chart.Part
	file *source.File
}

type termKind int

const (
	unknownTerm termKind = iota
	constantTerm
	inputTerm
	callTerm
	choiceTerm
	mergeTerm
	dictTerm
	textTerm
	// filesTerm is a chart's .Files, and fileTerm the text of one of them.
	filesTerm
	fileTerm
)

// A piece is a part of a text, which is written if a condition holds.
type piece struct{ when, term *Term }

// Each is the step from a list or a map to one of its entries, whichever that is.
var Each = fieldpath.Step{IsIndex: true, Index: -1}

// The paths of inputs start with the built-in object that holds them.
const (
	Values       = "Values"
	Release      = "Release"
	Capabilities = "Capabilities"
)

var (
	unknown = &Term{}
	nothing = constant(nil)
	always  = constant(true)
	never   = constant(false)
)

func constant(data any) *Term { return &Term{kind: constantTerm, data: data} }

func input(path fieldpath.Path) *Term { return &Term{kind: inputTerm, path: path} }

// Value is the term for a path in the values.
func Value(path fieldpath.Path) *Term { return input(fieldpath.Keys(Values).Join(path...)) }

// choose stands for every kind of logic: and, or and not are choices too.
func choose(condition, then, otherwise *Term) *Term {
	switch {
	case then == otherwise, condition.kind == constantTerm && IsTrue(condition.data):
		return then
	case condition.kind == constantTerm:
		return otherwise
	}
	return &Term{kind: choiceTerm, args: []*Term{condition, then, otherwise}, alternatives: min(then.alternatives+otherwise.alternatives+1, 1<<20)}
}

func and(a, b *Term) *Term {
	if b.kind == constantTerm && !IsTrue(b.data) {
		return never
	}
	return choose(a, b, never)
}

func not(a *Term) *Term { return choose(a, never, always) }

// merge lays terms over each other, the strongest first.
func merge(layers ...*Term) *Term {
	merged := &Term{kind: mergeTerm, alternatives: -1}
	for _, layer := range layers {
		if (layer.kind != constantTerm || layer.data != nil) && !slices.Contains(merged.args, layer) {
			merged.args = append(merged.args, layer)
			merged.alternatives += layer.alternatives + 1
		}
	}
	switch len(merged.args) {
	case 0:
		return nothing
	case 1:
		return merged.args[0]
	}
	return merged
}

func newDict() *Term { return &Term{kind: dictTerm, entries: map[string]*Term{}} }

func (t *Term) isCall(names ...string) bool {
	return t.kind == callTerm && slices.Contains(names, t.name)
}

func (t *Term) text() (text string, isText bool) {
	text, isText = t.data.(string)
	return text, isText
}

// copied is a term that changes to this one do not reach.
func (t *Term) copied() *Term {
	if t.kind != dictTerm {
		return t
	}
	return &Term{kind: dictTerm, entries: maps.Clone(t.entries), args: slices.Clone(t.args)}
}

var builtInObjects = []string{Values, Release, Capabilities, "Chart", "Files", "Template"}

// A term is given up on beyond these sizes. Templates can also tie dicts into a loop.
const (
	mostAlternatives = 24
	deepestTerm      = 12
)

// at is the term one step inside this one.
func (t *Term) at(step fieldpath.Step) *Term { return t.atDepth(step, 0) }

func (t *Term) atDepth(step fieldpath.Step, depth int) *Term {
	if t.alternatives > mostAlternatives || depth > deepestTerm {
		return unknown
	}
	inside := func(terms ...*Term) (found []*Term) {
		for _, each := range terms {
			found = append(found, each.atDepth(step, depth+1))
		}
		return found
	}
	switch {
	case t.kind == inputTerm && t.isSubchart && step.Key == "global":
		return Value(fieldpath.Keys("global"))
	case t.kind == inputTerm && !slices.Contains(builtInObjects, step.Key): // else the dot is not what its author thinks
		return input(t.path.Join(step))
	case t.kind == constantTerm && (step != Each || t.data == nil):
		data, _ := step.Into(t.data)
		return constant(data)
	case t.kind == choiceTerm:
		results := inside(t.args[1:]...)
		return choose(t.args[0], results[0], results[1])
	case t.kind == dictTerm && len(t.args) > 0 && step != Each && t.argument(step.Key) != nil:
		return t.argument(step.Key)
	case t.kind == dictTerm && step != Each && t.entries[step.Key] != nil:
		return merge(append([]*Term{t.entries[step.Key]}, inside(t.args...)...)...)
	case t.kind == dictTerm && step == Each:
		return merge(append(inside(t.args...), t.sortedEntries()...)...)
	case t.kind == mergeTerm, t.kind == dictTerm, t.isCall("concat"):
		return merge(inside(t.args...)...)
	case t.isCall("list") && step == Each:
		return merge(t.args...)
	case t.isCall(sameEntries...):
		return inside(t.args[0])[0]
	}
	return unknown
}

// argument returns an entry of a dict that holds a helper's arguments, or nil. Such a dict has a context among its
// entries. Charts lay it over a section of the values, which is not meant to have those keys.
func (t *Term) argument(key string) *Term {
	if len(t.entries) == 0 && len(t.args) > 0 {
		t = t.args[0]
	}
	for _, entry := range t.entries {
		if entry.isContext() || entry.kind == dictTerm && slices.ContainsFunc(entry.args, (*Term).isContext) {
			return t.entries[key]
		}
	}
	return nil
}

func (t *Term) isContext() bool { return t.kind == dictTerm && t.entries[Values] != nil }

// sameEntries are the functions whose result has entries of their first argument.
var sameEntries = []string{"omit", "pick", "uniq", "compact", "without", "sortAlpha", "rest", "initial", "reverse", "values"}

func (t *Term) sortedEntries() (entries []*Term) {
	for _, key := range slices.Sorted(maps.Keys(t.entries)) {
		entries = append(entries, t.entries[key])
	}
	return entries
}

// A termParts is what a term is made of, at any depth.
type termParts struct {
	inputs     []fieldpath.Path
	constants  []any
	conditions []*Term
}

// parts lists what gives a term its value. It does not go into the conditions.
func (t *Term) parts() (found termParts) {
	const most = 200
	seen := map[*Term]bool{}
	var visit func(*Term)
	visit = func(t *Term) {
		if seen[t] || len(seen) > most {
			return
		}
		seen[t] = true
		below := t.args
		switch t.kind {
		case inputTerm:
			if !slices.ContainsFunc(found.inputs, t.path.Equal) {
				found.inputs = append(found.inputs, t.path)
			}
		case constantTerm:
			found.constants = append(found.constants, t.data)
		case choiceTerm:
			found.conditions = append(found.conditions, t.args[0])
			below = t.args[1:]
		default:
		}
		for _, each := range below {
			visit(each)
		}
		for _, p := range t.pieces {
			found.conditions = append(found.conditions, p.when)
			visit(p.term)
		}
	}
	visit(t)
	return found
}

// Values lists the paths of the values that a term depends on.
func (t *Term) Values() (paths []fieldpath.Path) {
	const most = 60
	for queue, i := []*Term{t}, 0; i < min(len(queue), most); i++ {
		parts := queue[i].parts()
		for _, path := range parts.inputs {
			if path[0].Key == Values && len(path) > 1 && !slices.ContainsFunc(paths, path[1:].Equal) {
				paths = append(paths, path[1:])
			}
		}
		queue = append(queue, parts.conditions...)
	}
	return paths
}

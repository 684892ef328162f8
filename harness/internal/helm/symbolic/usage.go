package symbolic

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Use is a set of things that templates do with a value.
type Use uint

// The uses.
const (
	// Tested is for a value that may be empty: in a condition, or before a fallback.
	Tested Use = 1 << iota
	// Inspected is for one that is compared or measured, which says nothing of its type.
	Inspected
	// AsScalar is for one that is printed as it is.
	AsScalar
	AsText
	AsTemplate
	AsNumber
	AsBoolean
	AsList
	AsMap
	// Whole is for one that is handed on with all that it holds, as to toYaml.
	Whole
	Ranged
	// Keyed says that a range uses the keys, and Indexed that an entry is looked up by a key that is not written out.
	Keyed
	Indexed
	// KindTested says that what is done with it depends on its type.
	KindTested
	// AsKey is for one that names something else: an entry of a map, a helper or a file.
	AsKey
	// Defaulted says that the function default replaces it if it is empty.
	Defaulted
)

// A Usage is all that templates do with one value. Its methods accept nil, which is for a value that none names.
type Usage struct {
	uses   Use
	fields map[string]*Usage
	each   *Usage
	// Words are the constants that it is compared with.
	Words []any
	// Kinds are the types, such as "string" and "map", that a test which is written for this value asks about.
	Kinds []string
	// Tests are the places that only test or compare it, and Sites those that do more.
	Tests, Sites []Site
	// At is the first place that names it.
	At           source.Place
	Destinations []Destination
}

// Has reports whether the value has any of some uses.
func (u *Usage) Has(uses Use) bool { return u != nil && u.uses&uses != 0 }

// Fields lists the keys that are read below the value.
func (u *Usage) Fields() []string {
	if u == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(u.fields))
}

// Step returns the usage one step further in.
func (u *Usage) Step(step fieldpath.Step) *Usage {
	switch {
	case u == nil:
		return nil
	case step.IsIndex:
		return u.each
	}
	return u.fields[step.Key]
}

// Find returns the usage at a path.
func (u *Usage) Find(path fieldpath.Path) *Usage {
	for _, step := range path {
		u = u.Step(step)
	}
	return u
}

// Match is Find for the path of a value that a render has read, whose keys may be those of any entry.
func (u *Usage) Match(path fieldpath.Path) *Usage {
	for _, step := range path {
		u = cmp.Or(u.Step(step), u.Step(Each))
	}
	return u
}

// Walk visits each usage below this one, parents first and in a fixed order.
func (u *Usage) Walk(path fieldpath.Path, visit func(fieldpath.Path, *Usage)) {
	steps := append(fieldpath.Keys(u.Fields()...), Each)
	for _, step := range steps {
		if below := u.Step(step); below != nil {
			visit(path.Join(step), below)
			below.Walk(path.Join(step), visit)
		}
	}
}

// MayRead reports whether a template names a path, or hands on or goes through something that holds it.
func (u *Usage) MayRead(path fieldpath.Path) bool {
	if u == nil || len(path) == 0 || u.Has(Whole|AsScalar|AsText|Keyed) {
		return u != nil
	}
	return u.Step(path[0]).MayRead(path[1:]) || u.each.MayRead(path[1:])
}

// usageOf makes the usage of an input, or returns nil for one that is no value.
func (w *walker) usageOf(t *Term, at source.Place) *Usage {
	if t.path[0].Key != Values {
		return nil
	}
	u := w.Values
	for _, step := range t.path[1:] {
		below := u.Step(step)
		if below == nil {
			below = &Usage{At: at}
			if u.fields == nil {
				u.fields = map[string]*Usage{}
			}
			if step == Each {
				u.each = below
			} else {
				u.fields[step.Key] = below
			}
		}
		u = below
	}
	return u
}

// use records that a node does something with a term, for each value that the term may stand for.
func (w *walker) use(node parse.Node, t *Term, how Use) {
	const mostTerms = 200
	visited := 0
	var visit func(t, when *Term, how Use)
	visit = func(t, when *Term, how Use) {
		if visited++; visited > mostTerms {
			return
		}
		switch {
		case t.kind == inputTerm:
			w.useInput(node, t, when, how)
		case t.kind == choiceTerm:
			visit(t.args[1], and(when, t.args[0]), how)
			if t.args[2] != t.args[0] { // which is empty there
				visit(t.args[2], and(when, not(t.args[0])), how)
			}
		case t.isCall(keyOf):
			visit(t.args[0], when, Keyed)
		case t.kind == mergeTerm, t.kind == dictTerm && t.entries[Values] == nil:
			for _, layer := range t.args {
				visit(layer, when, how)
			}
			if how&(Whole|Ranged) != 0 {
				for _, item := range t.sortedEntries() {
					visit(item, when, Whole)
				}
			}
		case t.isCall("list") && how&Whole != 0:
			for _, item := range t.args {
				visit(item, when, Whole)
			}
		case t.isCall("concat", "uniq", "compact") && how&Whole != 0:
			for _, list := range t.args {
				visit(list, when, Whole)
			}
		}
	}
	visit(t, always, how)
}

func (w *walker) useInput(node parse.Node, t, when *Term, how Use) {
	u := w.usageOf(t, w.place(node))
	if u == nil {
		return
	}
	u.uses |= how
	sites := &u.Sites
	if how&^(Tested|Inspected|Keyed|AsBoolean|Defaulted) == 0 {
		sites = &u.Tests
	}
	if site, isNew := w.newSite(node, sites, when); isNew {
		*sites = append(*sites, site)
	}
}

// A kindTest is one value's part in a test of a type.
type kindTest struct {
	usage *Usage
	kind  string
}

// noteComparison records the words and the types that a call holds a value against.
func (w *walker) noteComparison(node parse.Node, name string, args []*Term) {
	switch {
	case (name == "kindIs" || name == "typeIs") && len(args) == 2:
		w.noteKind(node, args[1], args[0].data)
	case name == "eq" || name == "ne" || name == "has":
		var words []any
		for _, arg := range args {
			if arg.kind == constantTerm || arg.isCall("list") {
				words = append(words, arg.parts().constants...)
			}
		}
		for _, arg := range args {
			for _, word := range words {
				if arg.isCall("kindOf", "typeOf") && len(arg.args) == 1 {
					w.noteKind(node, arg.args[0], word)
				} else if name != "has" || arg == args[0] {
					w.noteWord(node, arg, asData(word), 0)
				}
			}
		}
	}
}

// wordsOfData are what toString makes of data that is no text.
var wordsOfData = map[string]any{"true": true, "false": false, "<nil>": nil}

func (w *walker) noteWord(node parse.Node, t *Term, word any, depth int) {
	text, _ := word.(string)
	switch data, isData := wordsOfData[text]; {
	case depth > deepestTerm/2 || word == nil || word == "":
	case t.kind == inputTerm:
		if u := w.usageOf(t, w.place(node)); u != nil && !slices.ContainsFunc(u.Words, func(known any) bool { return isEqual(known, word) }) {
			u.Words = append(u.Words, word)
		}
	case t.isCall("toString") && isData && len(t.args) == 1:
		w.noteWord(node, t.args[0], data, depth+1)
	case t.isCall("toString", "lower", "upper", "trim", "int", "tpl") && len(t.args) == 1:
		w.noteWord(node, t.args[0], word, depth+1)
	case t.kind == choiceTerm:
		w.noteWord(node, t.args[1], word, depth+1)
		w.noteWord(node, t.args[2], word, depth+1)
	case t.kind == textTerm && len(t.pieces) == 1:
		w.noteWord(node, t.pieces[0].term, word, depth+1)
	}
}

func (w *walker) noteKind(node parse.Node, t *Term, named any) {
	kind, _ := named.(string)
	switch {
	case strings.HasPrefix(kind, "map"):
		kind = "map"
	case strings.HasPrefix(kind, "[]"):
		kind = "slice"
	case kind == "invalid" || kind == "<nil>":
		w.use(node, t, Tested)
		return
	}
	for _, path := range t.parts().inputs {
		if u := w.usageOf(input(path), w.place(node)); u != nil && !t.isCall("toYaml") {
			u.uses |= KindTested
			if !w.inLibrary { // which takes more than one chart offers
				w.kindTests[w.place(node)] = append(w.kindTests[w.place(node)], kindTest{u, kind})
			}
		}
	}
}

// keepOwnKindTests fills in Usage.Kinds. A helper that prints any value, whatever its type, offers nothing for one of them.
func (w *walker) keepOwnKindTests() {
	const mostValues = 3
	for _, tests := range w.kindTests {
		values := map[*Usage]bool{}
		for _, test := range tests {
			values[test.usage] = true
		}
		for _, test := range tests {
			if len(values) <= mostValues {
				test.usage.Kinds = slices.Compact(slices.Sorted(slices.Values(append(test.usage.Kinds, test.kind))))
			}
		}
	}
}

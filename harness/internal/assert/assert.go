// Package assert checks claims about rendered objects, written in helm-unittest's vocabulary.
//
// An assertion from a helm-unittest suite behaves as it does there: it checks each template on its own and, when
// negated, passes on what is absent. One from a config checks all templates together, and fails when it has
// nothing to look at.
package assert

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// An Assertion is one claim, and the documents that it is about.
type Assertion struct {
	At   source.Place
	Type string
	// Name is what a contract calls the clause.
	Name string

	Scope
	claim            claim
	negated, inSuite bool
	each             []string
	optional         bool
}

// A claim is the test that an assertion's type and parameters stand for. Exactly one of its three functions is set.
type claim struct {
	path query
	// wording completes "expected PATH to …".
	wording string
	// value checks each value at the path, group the documents of a template, and failure a failed render.
	value   func(c *checker, found any) (bool, error)
	group   func(c *checker, g group) (holds bool, found string)
	failure func(*RenderFailure) bool

	// presence says that the claim is about whether the path exists, raw that it is about a text file, and
	// stored that it is about a snapshot.
	presence, raw, stored bool
	// negationPasses is for greaterOrEqual. helm-unittest never fails its negation, and suites rely on that.
	negationPasses bool
	// want is set for a claim of equality, so that a failure can point at the first difference.
	want *any
}

// Parse reads an assertion. Extra holds the caller's own keys.
func Parse(node decode.Node, extra decode.Fields) *Assertion {
	a := &Assertion{At: node.Place(), inSuite: node.Lenient()}
	fields := a.Fields()
	fields["not"] = func(n decode.Node) {
		not, isBool := n.Data().(bool)
		if a.negated = a.negated != not; !isBool {
			n.Notef("not must be true or false")
		}
	}
	if !a.inSuite {
		fields["name"] = decode.Into(&a.Name, decode.Node.Text)
		fields["each"] = decode.Into(&a.each, readEach)
		fields["optional"] = decode.Into(&a.optional, decode.Node.Bool)
	}
	maps.Copy(fields, extra)
	for name, kind := range types {
		fields[name] = func(n decode.Node) {
			if a.Type != "" {
				n.Failf("an assertion has one type, and this one has %s and %s", a.Type, name)
			}
			a.Type, a.claim, a.negated = name, kind.read(n), a.negated != kind.negated
		}
	}
	node.Fields(fields)
	if a.Type == "" {
		for _, entry := range node.Entries() {
			if fields[entry.Name()] == nil {
				entry.Failf("there is no assertion %q%s", entry.Name(), spelling.Suggest(entry.Name(), Types()))
			}
		}
		node.Failf("the assertion has no type, such as equal or exists")
	}
	if a.claim.raw && !a.inSuite && a.Templates == nil {
		a.Templates = []string{"templates/NOTES.txt"}
	}
	return a
}

// Types lists the names of the assertion types.
func Types() []string { return slices.Sorted(maps.Keys(types)) }

// Clause names the assertion in a contract's table of broken clauses.
func (a *Assertion) Clause() string {
	if a.claim.path.text == "" {
		return cmp.Or(a.Name, a.Type)
	}
	return cmp.Or(a.Name, a.Type+" "+a.claim.path.text)
}

// ExpectsFailure reports whether the assertion is about a render that fails.
func (a *Assertion) ExpectsFailure() bool {
	return a.claim.failure != nil && (!a.negated || a.claim.wording != toFail && a.Type == "failedTemplate")
}

// InSuite reports whether the assertion comes from a helm-unittest suite.
func (a *Assertion) InSuite() bool { return a.inSuite }

// UsesSnapshot reports whether the assertion compares with a stored value.
func (a *Assertion) UsesSnapshot() bool { return a.claim.stored }

// A Failure is a claim that does not hold.
type Failure struct {
	Assertion *Assertion
	Message   string
	// Document is the ID of the document that it is about, or -1, and Path the place in it.
	Document int
	Path     fieldpath.Path
	// TextLine is a line of the string at the path, from 1.
	TextLine int
}

// A Verdict is what checking one assertion gave.
type Verdict struct {
	Failures []Failure
	// CheckedNothing says that the assertion had no document to look at.
	CheckedNothing bool
	// Warning says why a pass may not mean what its author thinks.
	Warning string
}

// Failf makes a failure that is about no document.
func (a *Assertion) Failf(format string, args ...any) Failure {
	return Failure{Assertion: a, Message: fmt.Sprintf(format, args...), Document: -1}
}

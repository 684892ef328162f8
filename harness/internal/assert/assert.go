// Package assert checks claims about rendered objects, written in helm-unittest's vocabulary.
package assert

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An Assertion is one claim, and the documents that it is about.
type Assertion struct {
	At   source.Place
	Type string

	claim    claim
	negated  bool
	template string
	selector *selector
}

type selector struct {
	path     fieldpath.Path
	value    any
	hasValue bool
}

// Parse reads an assertion. Extra holds the caller's own keys.
func Parse(node decode.Node, extra decode.Fields) *Assertion {
	a := &Assertion{At: node.Place()}
	fields := decode.Fields{
		"not":              func(n decode.Node) { a.negated = a.negated != n.Bool() },
		"template":         decode.Into(&a.template, decode.Node.Text),
		"documentSelector": decode.Into(&a.selector, parseSelector),
	}
	maps.Copy(fields, extra)
	for name, kind := range types {
		fields[name] = func(n decode.Node) {
			if a.Type != "" {
				n.Failf("an assertion has one type, and this one has %s and %s", a.Type, name)
			}
			a.Type, a.claim, a.negated = name, kind.parse(n), a.negated != kind.negated
		}
	}
	node.Fields(fields)
	if a.Type == "" {
		node.Failf("the assertion has no type, such as equal or exists")
	}
	return a
}

func parseSelector(node decode.Node) *selector {
	s := &selector{}
	node.Fields(decode.Fields{
		"path":  decode.Into(&s.path, parsePath),
		"value": func(n decode.Node) { s.value, s.hasValue = n.Data(), true },
	})
	if s.path == nil {
		node.Failf("documentSelector needs a path")
	}
	return s
}

func parsePath(node decode.Node) fieldpath.Path {
	parsed, err := fieldpath.Parse(node.Text())
	if err != nil {
		node.Failf("%v", err)
	}
	return parsed
}

// A Failure is a claim that does not hold.
type Failure struct {
	Assertion *Assertion
	Message   string
	// Document is the index of the document that it is about, or -1, and Path the place in it.
	Document int
	Path     fieldpath.Path
}

// Check tests the claim on the documents of a render. Those from crds folders count only when the
// assertion selects them.
func (a *Assertion) Check(documents []chart.Document) []Failure {
	var chosen []int
	for i, d := range documents {
		if a.selects(d) {
			chosen = append(chosen, i)
		}
	}
	if a.claim.count != nil {
		if (len(chosen) == *a.claim.count) == a.negated {
			return []Failure{{a, fmt.Sprintf("expected %s%d documents, found %d", not(a.negated), *a.claim.count, len(chosen)), -1, nil}}
		}
		return nil
	}
	if len(chosen) == 0 {
		return []Failure{{a, "the assertion selects no document", -1, nil}}
	}
	var failures []Failure
	for _, i := range chosen {
		value, exists := a.claim.path.Get(documents[i].Data)
		// A claim about a value needs the value, even when it is negated: a mistyped path must not pass.
		if (exists || a.claim.aboutPresence) && a.claim.holds(value, exists) != a.negated {
			continue
		}
		found := "it does not exist"
		if exists {
			found = "found " + show(value)
		}
		message := fmt.Sprintf("expected %s %sto %s, but %s", a.claim.path, not(a.negated), a.claim.wording, found)
		failures = append(failures, Failure{a, message, i, a.claim.path})
	}
	return failures
}

func not(negated bool) string {
	if negated {
		return "not "
	}
	return ""
}

func (a *Assertion) selects(d chart.Document) bool {
	_, name, _ := strings.Cut(d.Output.Template.Name, "/")
	isCRD := d.Output.Template.Chart == ""
	if d.Data == nil || isCRD && a.template == "" && a.selector == nil {
		return false
	}
	if a.template != "" && !slices.ContainsFunc([]string{a.template, "templates/" + a.template}, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	}) {
		return false
	}
	if a.selector == nil {
		return true
	}
	value, exists := a.selector.path.Get(d.Data)
	return exists && (!a.selector.hasValue || same(value, a.selector.value))
}

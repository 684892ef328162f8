package assert

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// A Scope says which documents an assertion, or every assertion of a test, is about.
type Scope struct {
	Templates []string
	index     *int
	selector  *selector
}

type selector struct {
	path            query
	value           any
	many, skipEmpty bool
}

// Fields reads the keys of a scope.
func (s *Scope) Fields() decode.Fields {
	return decode.Fields{
		"template": func(n decode.Node) {
			if n.Text() != "" {
				s.Templates = append(s.Templates, TemplateName(n.Text()))
			}
		},
		"documentIndex": func(n decode.Node) {
			if index, ok := expected(n).(int); !ok {
				n.Notef("documentIndex must be a whole number")
			} else if index >= 0 {
				s.index = &index
			}
		},
		"documentSelector": decode.Into(&s.selector, readSelector),
	}
}

// Inherit applies a test's scope. As in helm-unittest, the test's index overrides the assertion's own.
func (s *Scope) Inherit(test Scope) {
	if s.Templates == nil {
		s.Templates = test.Templates
	}
	s.index, s.selector = cmp.Or(test.index, s.index), cmp.Or(s.selector, test.selector)
}

// TemplateName completes a name from which templates/ was left out.
func TemplateName(name string) string {
	name = path.Clean(name)
	if folder, _, _ := strings.Cut(name, "/"); slices.Contains([]string{"templates", "charts", "crds"}, folder) {
		return name
	}
	return path.Join("templates", name)
}

func isPattern(name string) bool { return strings.Contains(name, "*") }

func readSelector(node decode.Node) *selector {
	if node.IsNull() && node.Lenient() {
		return nil
	}
	s := &selector{}
	node.Fields(decode.Fields{
		"path":               decode.Into(&s.path, readQuery),
		"value":              decode.Into(&s.value, expected),
		"matchMany":          decode.Into(&s.many, decode.Node.Bool),
		"skipEmptyTemplates": decode.Into(&s.skipEmpty, decode.Node.Bool),
	})
	if s.path.text == "" {
		node.Failf("documentSelector needs a path")
	}
	return s
}

func (s *selector) String() string {
	if s.value == nil {
		return s.path.text
	}
	return s.path.text + " = " + show(s.value)
}

func (s *selector) filter(targets []target) ([]target, error) {
	var chosen []target
	for _, each := range targets {
		matches, err := s.path.find(each.Content)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(matches, func(m match) bool { return s.value == nil || same(m.value, s.value) }) {
			chosen = append(chosen, each)
		}
	}
	return chosen, nil
}

// A target is what an assertion checks: a document or, under "each", the part of one at prefix.
type target struct {
	Document
	prefix fieldpath.Path
	label  string // starts a message about a part
}

func targetsOf(t Template) []target {
	targets := make([]target, len(t.Documents))
	for i, d := range t.Documents {
		targets[i].Document = d
	}
	return targets
}

// A group is the documents of one template or, if it has no name, of a whole selection.
type group struct {
	name        string
	all, chosen []target
}

// choose applies the selector, or else the index.
func (s *Scope) choose(g group) ([]target, error) {
	switch {
	case s.selector != nil:
		return s.selector.filter(g.all)
	case s.index == nil:
		return g.all, nil
	case *s.index >= len(g.all):
		return nil, fmt.Errorf("there is no document with the index %d: %s has %d", *s.index, cmp.Or(g.name, "the selection"), len(g.all))
	}
	return g.all[*s.index:][:1], nil
}

// named finds the templates that names and patterns stand for, in order. Without names, that is all.
func (r *Render) named(names []string) ([]Template, error) {
	if names == nil || r.Merged {
		return r.Templates, nil
	}
	for _, name := range names {
		if !isPattern(name) && !slices.ContainsFunc(r.Templates, func(t Template) bool { return t.Name == name }) {
			var known []string
			for _, t := range r.Templates {
				known = append(known, t.Name)
			}
			if len(r.Listed) > 0 && !slices.Contains(r.Listed, name) {
				return nil, fmt.Errorf("%s is not among the suite's templates%s", name, spelling.Suggest(name, known))
			}
			return nil, fmt.Errorf("the render has no %s%s", name, spelling.Suggest(name, known))
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Templates), func(t Template) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return release.Matches(name, t.Name) })
	}), nil
}

// groups selects documents as helm-unittest does: each template is a group of its own, and a selector skips the
// templates in which it matches nothing.
func (s *Scope) groups(r *Render) ([]group, error) {
	names := s.Templates
	if names == nil {
		names = r.Listed
	}
	templates, err := r.named(names)
	if err != nil {
		return nil, err
	}
	var groups []group
	total := 0
	for _, t := range templates {
		g := group{name: t.Name, all: targetsOf(t)}
		if g.chosen, err = s.choose(g); err != nil {
			return nil, err
		}
		switch total += len(g.chosen); {
		case s.selector == nil:
		case len(g.chosen) == 0:
			continue
		case total > 1 && !s.selector.many:
			return nil, fmt.Errorf("several documents have %s; matchMany allows that", s.selector)
		}
		groups = append(groups, g)
	}
	if s.selector != nil && total == 0 && !s.selector.skipEmpty {
		return nil, fmt.Errorf("no document has %s; skipEmptyTemplates allows that", s.selector)
	}
	return groups, nil
}

// SkipsAll reports whether a test's selector may skip templates and leaves none.
func (s *Scope) SkipsAll(r *Render) bool {
	if s.selector == nil || !s.selector.skipEmpty || r.Failure != nil {
		return false
	}
	groups, err := s.groups(r)
	return err == nil && len(groups) == 0
}

func (c *checker) byTemplate() ([]group, error) {
	groups, err := c.groups(c.Render)
	if len(groups) == 0 {
		groups = []group{{}}
	}
	return groups, err
}

// acrossTemplates selects documents for a config, as one group. Files of crds folders count only when something
// selects them, and text files only when they are named.
func (c *checker) acrossTemplates() ([]group, error) {
	names := c.Assertion.Templates
	templates, err := c.named(names)
	// The templates of a subchart that is switched off are absent, not misspelt.
	if err != nil && !strings.HasPrefix(names[0], "charts/") {
		return nil, err
	}
	var g group
	for _, t := range templates {
		isCRD := strings.Contains("/"+t.Name, "/crds/") && !strings.Contains(t.Name, "templates/")
		if strings.HasSuffix(t.Name, "NOTES.txt") && !c.claim.raw && !slices.Contains(names, t.Name) || isCRD && names == nil && c.selector == nil && c.each == nil {
			continue
		}
		g.all = append(g.all, targetsOf(t)...)
	}
	slices.SortStableFunc(g.all, func(a, b target) int { return a.ID - b.ID })
	if g.chosen, err = c.choose(g); err != nil && (!c.optional || len(g.all) > 0) {
		return nil, err
	}
	if c.each != nil {
		g.chosen = expand(g.chosen, c.each)
	}
	if g.all = g.chosen; len(g.all) == 0 && c.selector == nil && c.each == nil && slices.ContainsFunc(names, isPattern) && len(templates) == 0 && !c.optional {
		return nil, errors.New("no template matches " + names[0])
	}
	return []group{g}, nil
}

// Package apiserver gives the verdict of the API server's own validation on a new object, which goes far
// beyond its schema.
//
// The checks are tables by API type and field. One walk over an object and its schema applies them, so a
// container is checked alike in a Pod and in a CronJob. Feature gates are at their defaults.
package apiserver

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Problem is one reason for the server to refuse an object.
type Problem struct {
	Path fieldpath.Path
	// Statement continues the path into a sentence, as in "is 0 but must be at least 1".
	Statement, Hint string
	// Missing says that the fault is an absent field.
	Missing bool
}

// A check looks at one value, and records what is wrong with it through node.fail or node.refuse.
type check func(*node)

// fields gives the checks of one API type. Each key is a path below the type, such as "ports[].name", in which "[]"
// stands for each item of a list and "*" for each value of a map. The checks of a value stop at its first problem.
type fields map[string][]check

// self is the path of the value itself.
const self = ""

// checksByType gives the checks of some API types, by names such as "core.Container".
type checksByType map[string]fields

func families() []checksByType {
	return []checksByType{
		metadataChecks(), podChecks(), containerChecks(), resourceChecks(), securityChecks(), schedulingChecks(),
		volumeChecks(), workloadChecks(), jobChecks(), serviceChecks(), networkChecks(), configChecks(),
		storageChecks(), rbacChecks(), scalingChecks(), quotaChecks(), extensionChecks(), policyChecks(),
		certificateChecks(), deviceChecks(),
	}
}

type row struct {
	path   string
	checks []check
}

// rows holds each type's checks in a fixed order, so that the same problem always comes first.
var rows = sync.OnceValue(func() map[string][]row {
	byType := map[string][]row{}
	for _, family := range families() {
		for name, fields := range family {
			for _, path := range slices.Sorted(maps.Keys(fields)) {
				byType[name] = append(byType[name], row{path, fields[path]})
			}
		}
	}
	return byType
})

// An objectState is what all nodes of one object share, such as the server's version and the problems so far.
type objectState struct {
	*manifest.Object
	kind  *schema.Kind
	minor int
	root  *node
	// owner is the value whose type's checks are running, such as the container for its image.
	owner *node
	// reason, if set, words the condition that the running check depends on, for the end of its message.
	reason   func() string
	problems []Problem
}

func newObjectState(o *manifest.Object, kind *schema.Kind, version schema.Version) *objectState {
	s := &objectState{Object: o, kind: kind, minor: version.Minor}
	s.root = &node{objectState: s, value: o.Data}
	if s.isBuiltIn() {
		s.root.schema = kind.Schema()
	}
	return s
}

func (s *objectState) isBuiltIn() bool { return s.kind != nil && s.kind.CRD == nil }

// Check returns at most one problem for each place in an object, leaving out what its schema reports already. For a
// custom kind, or an unknown one, which is nil, it checks only the metadata.
func Check(o *manifest.Object, kind *schema.Kind, version schema.Version) []Problem {
	s := newObjectState(o, kind, version)
	s.apply(s.root, rows()[anyObject])
	if s.isBuiltIn() {
		s.walk(s.root)
	}
	slices.SortStableFunc(s.problems, func(a, b Problem) int { return cmp.Compare(a.Path.String(), b.Path.String()) })
	return slices.CompactFunc(s.problems, func(a, b Problem) bool { return slices.Equal(a.Path, b.Path) })
}

func (s *objectState) walk(n *node) {
	if n.schema == nil || n.dropped || n.mistyped() {
		return
	}
	switch value := n.value.(type) {
	case map[string]any:
		name := n.schema.TypeName()
		if name == "apiextensions.JSONSchemaProps" {
			return // by far the largest part of any object, and schema.CheckDefinition checks it
		}
		s.apply(n, rows()[name])
		for key, child := range value {
			if isCollection(child) {
				s.walk(n.key(key))
			}
		}
	case []any:
		for _, item := range n.items() {
			s.walk(item)
		}
	}
}

func isCollection(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func (s *objectState) apply(owner *node, rows []row) {
	s.owner = owner
	for _, row := range rows {
		owner.visit(row.path, func(n *node) { n.must(row.checks...) })
	}
}

// A Treatment is what the server does with a value once it has decoded it.
type Treatment int

// The treatments.
const (
	// Validated is for a value that the server checks, as it does most.
	Validated Treatment = iota
	// Ignored is for a value that the server drops or overwrites before it validates.
	Ignored
	// Deferred is for a template that the server stores without validation, and refuses when a controller uses it.
	Deferred
)

// TreatmentOf says what the server does with the value at a path of an object.
func TreatmentOf(o *manifest.Object, kind *schema.Kind, version schema.Version, path fieldpath.Path) Treatment {
	n := newObjectState(o, kind, version).root
	if n.schema == nil {
		return Validated
	}
	for _, step := range path {
		if step.IsIndex {
			n = n.item(step.Index)
		} else {
			n = n.key(step.Key)
		}
		if n.dropped {
			return Ignored
		}
	}
	for _, template := range unvalidatedTemplates {
		if o.Kind == template.kind && version.Minor < template.until && strings.HasPrefix(path.String(), template.prefix) &&
			!slices.Contains(alwaysValidated, path.String()) {
			return Deferred
		}
	}
	return Validated
}

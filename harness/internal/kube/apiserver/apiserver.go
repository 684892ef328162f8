// Package apiserver gives the verdict of the API server's own validation on a new object, which goes far
// beyond its schema.
//
// The checks are tables by API type and field. One walk over an object and its schema applies them, so a
// container is judged alike in a Pod and in a CronJob. Feature gates are at their defaults.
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

// A check judges one value, and records what is wrong with it in the node's review.
type check func(*node)

// fields gives the checks of one API type. A key is a path below the type, in which "[]" stands for each
// item of a list and "*" for each value of a map, or self. A value's checks stop at its first problem.
type fields map[string][]check

const self = ""

// A table gives the checks by API type, such as "core.Container".
type table map[string]fields

func families() []table {
	return []table{
		metadataChecks(), podChecks(), containerChecks(), resourceChecks(), securityChecks(), schedulingChecks(),
		volumeChecks(), workloadChecks(), jobChecks(), serviceChecks(), networkChecks(), configChecks(),
		storageChecks(), rbacChecks(), scalingChecks(), quotaChecks(), extensionChecks(),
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

// A review is the state of one walk.
type review struct {
	*manifest.Object
	kind  *schema.Kind
	minor int
	root  *node
	// owner is the value whose type's checks are running, and reason the condition that they run under.
	owner    *node
	reason   func() string
	problems []Problem
}

func newReview(o *manifest.Object, kind *schema.Kind, version schema.Version) *review {
	r := &review{Object: o, kind: kind, minor: version.Minor}
	r.root = &node{review: r, value: o.Data}
	if r.isBuiltIn() {
		r.root.schema = kind.Schema()
	}
	return r
}

func (r *review) isBuiltIn() bool { return r.kind != nil && r.kind.CRD == nil }

// Check returns at most one problem for each place in an object, leaving out what its schema says already.
// Of a custom kind, or of an unknown one, which is nil, it judges the metadata alone.
func Check(o *manifest.Object, kind *schema.Kind, version schema.Version) []Problem {
	r := newReview(o, kind, version)
	r.apply(r.root, rows()[anyObject])
	if r.isBuiltIn() {
		r.walk(r.root)
	}
	slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Compare(a.Path.String(), b.Path.String()) })
	return slices.CompactFunc(r.problems, func(a, b Problem) bool { return slices.Equal(a.Path, b.Path) })
}

func (r *review) walk(n *node) {
	if n.schema == nil || n.dropped || n.mistyped() {
		return
	}
	switch value := n.value.(type) {
	case map[string]any:
		name := n.schema.TypeName()
		if name == "apiextensions.JSONSchemaProps" {
			return // by far the largest part of any object, and judged as a whole with its CRD
		}
		r.apply(n, rows()[name])
		for key, child := range value {
			if isCollection(child) {
				r.walk(n.key(key))
			}
		}
	case []any:
		for _, item := range n.items() {
			r.walk(item)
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

func (r *review) apply(owner *node, rows []row) {
	r.owner = owner
	for _, row := range rows {
		owner.visit(row.path, func(n *node) { n.must(row.checks...) })
	}
}

// A Treatment is what the server does with a value once it has decoded it.
type Treatment int

// The treatments.
const (
	// Validated is the rule.
	Validated Treatment = iota
	// Ignored is for a value that the server drops or overwrites before it validates.
	Ignored
	// Deferred is for a template that the server stores unseen, and refuses when a controller uses it.
	Deferred
)

// Treats says what the server does with the value at a path of an object.
func Treats(o *manifest.Object, kind *schema.Kind, version schema.Version, path fieldpath.Path) Treatment {
	n := newReview(o, kind, version).root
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
	for _, template := range unseenTemplates {
		if o.Kind == template.kind && version.Minor < template.until && strings.HasPrefix(path.String(), template.prefix) &&
			!slices.Contains(alwaysSeen, path.String()) {
			return Deferred
		}
	}
	return Validated
}

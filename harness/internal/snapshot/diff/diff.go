// Package diff says how two sets of documents differ, matching objects by identity and list items by name.
package diff

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// An Action is what happened to an object or a field.
type Action string

// The actions.
const (
	Added     Action = "added"
	Removed   Action = "removed"
	Changed   Action = "changed"
	Reordered Action = "reordered"
)

// A Change is one difference.
type Change struct {
	Action Action
	// Object is "Service/web".
	Object, Namespace string
	// Label is the path as people read it, with list items by name. It is empty for a whole object.
	Label         string
	Before, After any
	// Document is the new document, and Path the changed place in it, or the nearest that still exists.
	Document *manifest.Document
	Path     fieldpath.Path
}

// An identity survives a change of API version.
type identity struct {
	kind, name, namespace, group string
}

func identify(d *manifest.Document) identity {
	group, _, grouped := strings.Cut(manifest.Text(d.Data, "apiVersion"), "/")
	if !grouped {
		group = ""
	}
	name := cmp.Or(manifest.Text(d.Data, "metadata", "name"), manifest.Text(d.Data, "metadata", "generateName"), "(no name)")
	return identity{cmp.Or(manifest.Text(d.Data, "kind"), "(no kind)"), name, manifest.Text(d.Data, "metadata", "namespace"), group}
}

func countIdentities(documents []*manifest.Document) map[identity]int {
	counts := map[identity]int{}
	for _, d := range documents {
		counts[identify(d)]++
	}
	return counts
}

// A pairKey is equal for an old and a new document that belong together.
type pairKey struct {
	identity
	content string
	alone   *manifest.Document
}

// Documents lists the changes from one set to the other. It is empty exactly when they hold equal data.
func Documents(before, after []*manifest.Document) []Change {
	before, after = slices.Clone(before), slices.Clone(after)
	var changes []Change
	pair := func(keyOf func(*manifest.Document) pairKey) {
		waiting := map[pairKey][]int{}
		for i, old := range before {
			key := keyOf(old)
			waiting[key] = append(waiting[key], i)
		}
		after = slices.DeleteFunc(after, func(updated *manifest.Document) bool {
			key := keyOf(updated)
			if len(waiting[key]) == 0 {
				return false
			}
			i := waiting[key][0]
			waiting[key] = waiting[key][1:]
			changes = append(changes, fields(before[i], updated)...)
			before[i] = nil
			return true
		})
		before = slices.DeleteFunc(before, func(old *manifest.Document) bool { return old == nil })
	}
	// The closest matches go first, so that duplicates pair up with their equals. The last round
	// finds an object that moved to another namespace or API group.
	oldCounts, newCounts := countIdentities(before), countIdentities(after)
	pair(func(d *manifest.Document) pairKey {
		id := identify(d)
		if oldCounts[id] <= 1 && newCounts[id] <= 1 {
			return pairKey{identity: id, alone: d} // matches nothing: with no duplicates, the next round pairs it
		}
		return pairKey{identity: id, content: fingerprint(d.Data)}
	})
	pair(func(d *manifest.Document) pairKey { return pairKey{identity: identify(d)} })
	pair(func(d *manifest.Document) pairKey {
		id := identify(d)
		return pairKey{identity: identity{kind: id.kind, name: id.name}}
	})
	for _, d := range before {
		changes = append(changes, about(d, Change{Action: Removed}))
	}
	for _, d := range after {
		changes = append(changes, about(d, Change{Action: Added, Document: d}))
	}
	slices.SortStableFunc(changes, func(a, b Change) int {
		return cmp.Or(strings.Compare(a.Object, b.Object), strings.Compare(a.Namespace, b.Namespace))
	})
	return changes
}

func about(d *manifest.Document, change Change) Change {
	id := identify(d)
	change.Object, change.Namespace = id.kind+"/"+id.name, id.namespace
	return change
}

func fields(before, after *manifest.Document) []Change {
	if reflect.DeepEqual(before.Data, after.Data) {
		return nil
	}
	r := &reporter{document: after}
	left, right := align(before.Data, after.Data)
	gocmp.Equal(left, right, gocmp.Reporter(r), gocmp.Comparer(func(a, b leaf) bool { return reflect.DeepEqual(a.data, b.data) }))
	return r.changes
}

// A reporter turns go-cmp's walk over two aligned trees into changes.
type reporter struct {
	document *manifest.Document
	steps    gocmp.Path
	changes  []Change
}

func (r *reporter) PushStep(step gocmp.PathStep) { r.steps = append(r.steps, step) }
func (r *reporter) PopStep()                     { r.steps = r.steps[:len(r.steps)-1] }

func (r *reporter) Report(result gocmp.Result) {
	if result.Equal() {
		return
	}
	change := Change{Action: Changed, Document: r.document}
	for _, step := range r.steps {
		index, ok := step.(gocmp.MapIndex)
		if !ok {
			continue
		}
		at, _ := index.Key().Interface().(slot)
		change.Label += at.Label
		if at.Order {
			change.Action = Reordered
		} else if at.Exists {
			change.Path = change.Path.Join(at.Step)
		}
	}
	change.Label = strings.TrimPrefix(change.Label, ".")
	left, right := r.steps.Last().Values()
	change.Before, change.After = unwrap(left), unwrap(right)
	if !left.IsValid() {
		change.Action = Added
	} else if !right.IsValid() {
		change.Action = Removed
	}
	r.changes = append(r.changes, about(r.document, change))
}

func unwrap(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	found, _ := v.Interface().(leaf)
	return found.data
}

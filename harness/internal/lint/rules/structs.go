package rules

import (
	"cmp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A part is a map inside an object, such as one container.
type part struct {
	path   fieldpath.Path
	fields map[string]any
}

// structs lists the parts of a built-in object by their type in Kubernetes' API, such as "Container". A rule finds
// a struct this way wherever it stands, and need not know the kinds that hold one.
var structs = lint.NewObjectFact(func(o *lint.Object) map[string][]part {
	if o.APIKind == nil || o.APIKind.CRD != nil || o.Kind == "CustomResourceDefinition" {
		return nil
	}
	found := map[string][]part{}
	var visit func(fieldpath.Path, any, *schema.Schema)
	visit = func(path fieldpath.Path, value any, own *schema.Schema) {
		if own == nil {
			return
		}
		items, _ := value.([]any)
		for i, item := range items {
			visit(path.Index(i), item, own.Step(fieldpath.Step{Index: i, IsIndex: true}))
		}
		fields, isMap := value.(map[string]any)
		if isMap && own.Name() != "" {
			found[own.Name()] = append(found[own.Name()], part{path, fields})
		}
		for key, field := range fields {
			if shapeOf(field) != "" {
				visit(path.Key(key), field, own.Step(fieldpath.Step{Key: key}))
			}
		}
	}
	visit(nil, o.Data, nearestSchema(o))
	for _, parts := range found {
		slices.SortFunc(parts, func(a, b part) int { return comparePaths(a.path, b.path) })
	}
	return found
})

// nearestSchema lets an object of a removed API borrow the schema of its successor, so that others can still find its pods.
func nearestSchema(o *lint.Object) *schema.Schema {
	if o.APIKind.Absent() {
		for _, version := range o.Cluster.VersionsOf(o.Kind) {
			if kind := o.Cluster.Kind(version + "/" + o.Kind); kind.CRD == nil {
				return kind.Schema()
			}
		}
	}
	return o.Schema
}

func comparePaths(a, b fieldpath.Path) int {
	return slices.CompareFunc(a, b, func(a, b fieldpath.Step) int { return cmp.Or(cmp.Compare(a.Key, b.Key), a.Index-b.Index) })
}

// child is the map under a key. Its fields are nil if there is none.
func (p part) child(key string) part { return part{p.path.Key(key), manifest.Map(p.fields, key)} }

// items lists the maps in one of a part's lists.
func (p part) items(list string) (parts []part) {
	all, _ := p.fields[list].([]any)
	for i, item := range all {
		if fields, isMap := item.(map[string]any); isMap {
			parts = append(parts, part{p.path.Key(list).Index(i), fields})
		}
	}
	return parts
}

package chart

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
)

// A Field is one entry of a document, without the entries below it.
type Field struct {
	Path fieldpath.Path
	// Inputs are what went into its key and, for a scalar, its value.
	Inputs []engine.Input
}

// Fields lists the entries of a traced document. One that does not parse is a single field.
func (d Document) Fields() []Field {
	var fields []Field
	var starts []int
	if d.Err != nil {
		fields, starts = []Field{{}}, []int{0}
	} else {
		fieldpath.WalkNodes(d.Syntax(), func(path fieldpath.Path, entry fieldpath.Entry) {
			fields = append(fields, Field{Path: slices.Clone(path)})
			starts = append(starts, d.Offset(entry.Start()))
		})
	}
	starts = append(starts, len(d.File.Text))
	inOutput := func(offset int) int { return min(d.Start+offset, len(d.Output.Text)) }
	for i := range fields {
		fields[i].Inputs = d.Output.Inputs(inOutput(starts[i]), inOutput(max(starts[i], starts[i+1])))
	}
	return fields
}

// Value returns what the user or a values.yaml gives at a path, or nil.
func (r *Release) Value(path fieldpath.Path) any {
	for _, candidate := range r.Sources(path) {
		if data, set := candidate.Get(r.Supplied); set {
			return data
		}
		for _, defaults := range r.Defaults() {
			if !candidate.HasPrefix(defaults.Prefix) {
				continue
			}
			if data, set := candidate[len(defaults.Prefix):].Get(defaults.Data); set {
				return data
			}
		}
	}
	return nil
}

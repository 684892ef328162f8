package release

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Document is one YAML document of a template's output.
type Document struct {
	*manifest.Document
	Head
	Output *engine.Output
	Start  int // within the output
}

// A Head is what Helm reads of a document.
type Head struct {
	Kind string
	// Hooks holds the names in the hook annotation, and is nil for an ordinary document.
	Hooks []string
	// Refusal names the part whose shape makes Helm stop, although the document is YAML.
	Refusal string
}

// Broken reports whether Helm would stop at this document.
func (d Document) Broken() bool { return d.Err != nil || d.Refusal != "" }

// Origin looks an offset in the document's text up in the source map.
func (d Document) Origin(offset int) engine.Origin {
	return d.Output.Origin(min(d.Start+max(offset, 0), max(len(d.Output.Text)-1, 0)))
}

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
			fields = append(fields, Field{Path: d.PathInData(slices.Clone(path))})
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

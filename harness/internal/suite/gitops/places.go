package gitops

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// The kustomize library says only from which file an object comes. This file finds the line of each of its fields, there or
// in a patch.

// A locator finds where a path of some data is written. Line counts from 1 in a string of several lines, and is 0 for the
// entry itself.
type locator func(path fieldpath.Path, line int) source.Place

// A document is YAML in a file, or in a string of other YAML.
type document struct {
	root *yaml.Node
	// at turns a position in the document's text into a place. Column 0 is the start of the line's text.
	at func(line, column int) source.Place
}

func documentsOf(file *source.File) []document {
	return parseDocuments(file, func(line, column int) source.Place {
		if column == 0 {
			column = file.At(line, 1).Indent() + 1
		}
		return file.At(line, column)
	})
}

// documentsIn parses a string that other YAML has at a path.
func documentsIn(text string, outer locator, at fieldpath.Path) []document {
	return parseDocuments(&source.File{Text: text}, func(line, _ int) source.Place { return outer(at, line) })
}

func parseDocuments(file *source.File, at func(line, column int) source.Place) (documents []document) {
	roots, _ := file.Documents() // what does not parse only has no places
	for _, root := range roots {
		documents = append(documents, document{fieldpath.Resolve(root), at})
	}
	return documents
}

// locate gives the place of a path, or of as much of it as the document has.
func (d document) locate(path fieldpath.Path, line int) source.Place {
	entry, _ := path.Find(d.root)
	if value := fieldpath.Resolve(entry.Value); line > 0 && value.Style == yaml.LiteralStyle {
		return d.at(value.Line+line, 0)
	}
	return d.at(entry.Start().Line, entry.Start().Column)
}

// node is nil for a path that the document lacks.
func (d document) node(path fieldpath.Path) *yaml.Node {
	if entry, depth := path.Find(d.root); depth == len(path) {
		return fieldpath.Resolve(entry.Value)
	}
	return nil
}

func (d document) text(keys ...string) string {
	if node := d.node(fieldpath.Keys(keys...)); node != nil {
		return node.Value
	}
	return ""
}

func (d document) items(keys ...string) (items []document) {
	if node := d.node(fieldpath.Keys(keys...)); node != nil && node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			items = append(items, document{item, d.at})
		}
	}
	return items
}

// locatorOf takes each path from the last of some documents that has it.
func locatorOf(documents []document, otherwise source.Place) locator {
	return func(path fieldpath.Path, line int) source.Place {
		for _, d := range slices.Backward(documents) {
			if d.node(path) != nil {
				return d.locate(path, line)
			}
		}
		return otherwise
	}
}

// documentsAt takes the name of a file that has been read.
func (r *repository) documentsAt(name string) []document {
	return r.documents.Get(name, func() []document {
		if file := r.files[name]; file != nil {
			return documentsOf(file)
		}
		return nil
	})
}

// locate is the object's locator.
func (o *object) locate(target fieldpath.Path, line int) source.Place {
	switch {
	case o.overridden != nil:
		return o.overridden(target, line)
	case o.build == nil:
		return source.Place{}
	case o.kind == "Secret":
		return o.build.repository.withoutText(o.locateAsBuilt(target, line))
	}
	return o.locateAsBuilt(target, line)
}

// withoutText returns a place with the same path and line, whose text no report can quote.
func (r *repository) withoutText(at source.Place) source.Place {
	if at.Line() == 0 {
		return at
	}
	return r.hidden.Get(at.File, func() *source.File {
		lines := at.File.At(math.MaxInt, 1).Line()
		return &source.File{Path: at.File.Path, Text: strings.Repeat(redact.Hidden+"\n", lines)}
	}).At(at.Line(), 1)
}

func (o *object) locateAsBuilt(target fieldpath.Path, line int) source.Place {
	base, hasBase := o.base()
	value, _ := target.Get(o.written)
	// A map stays in its file whatever a patch adds, and so does a name whatever prefix it gets.
	_, isMap := value.(map[string]any)
	if !hasBase || base.node(target) == nil || !isMap && len(target) > 0 && target[0].Key != "metadata" && !holds(base.node(target), value) {
		for _, p := range slices.Backward(o.build.patches()) {
			part, rest, writes := p.find(target, o.written)
			if writes && p.mayChange(o.kind, o.name, base.nameOr(o.name)) && !contradicts(part.node(rest), value) {
				return part.locate(rest, line)
			}
		}
	}
	if hasBase {
		return base.locate(target, line)
	}
	return o.locateGenerated(value, line)
}

// locatorBelow is for the data at a path of the object.
func (o *object) locatorBelow(at fieldpath.Path) locator {
	return func(path fieldpath.Path, line int) source.Place { return o.locate(at.Join(path...), line) }
}

// holds reports whether a node has some data. A build trims the text of a patch.
func holds(node *yaml.Node, data any) bool {
	if text, isText := data.(string); isText {
		return node.Kind == yaml.ScalarNode && strings.TrimSpace(node.Value) == strings.TrimSpace(text)
	}
	var own any
	return node.Decode(&own) == nil && bytes.Equal(asJSON(own), asJSON(data))
}

// contradicts is true of a scalar that is not the given value.
func contradicts(node *yaml.Node, value any) bool {
	return node != nil && node.Kind == yaml.ScalarNode && !holds(node, value)
}

func (d document) nameOr(otherwise string) string {
	if d.root == nil {
		return otherwise
	}
	return d.text("metadata", "name")
}

// base finds the object in its own file. A build may have added to its name.
func (o *object) base() (found document, exists bool) {
	best := -1
	written := newObject(o.written, "", nil)
	for _, whole := range o.build.repository.documentsAt(o.origin) {
		for _, d := range append(whole.items("items"), whole) {
			name, likeness := d.text("metadata", "name"), 0
			if strings.Contains(written.name, name) {
				likeness = 2 * len(name)
			}
			if d.text("metadata", "namespace") == written.namespace {
				likeness++
			}
			if d.text("kind") == o.kind && likeness > best && !kustomize.IsKustomization(o.origin) {
				found, best = d, likeness
			}
		}
	}
	return found, best >= 0
}

// locateGenerated looks for the file from which a generator has taken a value.
func (o *object) locateGenerated(value any, line int) source.Place {
	files := o.build.repository.files
	text, _ := value.(string)
	if o.kind == "Secret" {
		text = fromBase64(text)
	}
	names := slices.Clone(o.build.read)
	// Two files may have one text, and the generator's own is most likely beside it.
	slices.SortStableFunc(names, func(a, b string) int { return len(source.Relative(o.origin, a)) - len(source.Relative(o.origin, b)) })
	for _, name := range names {
		if file := files[name]; file != nil && text != "" && file.Text == text {
			return file.At(line, file.At(line, 1).Indent()+1)
		}
	}
	if file := files[o.origin]; file != nil {
		return file.Whole()
	}
	return source.Place{}
}

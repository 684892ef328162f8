package sample

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// documents are the files in which a chart describes its values.
type documents struct {
	chart.Part
	schema   any
	comments *comments
	// readme holds the keys in the README's tables, each with the shape that its row gives.
	readme map[string]shape
}

// A documentation is what they say of one value.
type documentation struct {
	schema map[string]any
	// example is from a comment in values.yaml.
	example                 any
	isCommented, isInReadme bool
	readmeShape             shape
}

func readDocuments(part chart.Part) *documents {
	d := &documents{Part: part, readme: map[string]shape{}}
	if !part.IsOwn {
		return d
	}
	d.comments = newComments(part.Defaults)
	if part.Schema != nil {
		_ = json.Unmarshal([]byte(part.Schema.Text), &d.schema) // a broken one fails the first render
	}
	if part.Readme != nil {
		d.readTables(part.Readme.Text)
	}
	return d
}

var listInProse = regexp.MustCompile(`(?i)^(?:an? )?(?:list|array) of\b`)

func (d *documents) readTables(readme string) {
	for line := range strings.Lines(readme) {
		cells := strings.Split(strings.Trim(strings.TrimSpace(line), "|"), "|")
		for i, cell := range cells {
			cells[i] = strings.Trim(cell, " \t`")
		}
		if len(cells) < 2 {
			continue
		}
		d.readme[cells[0]] = noShape
		if slices.ContainsFunc(cells[1:], listInProse.MatchString) {
			d.readme[cells[0]] = list
		} else if i := slices.IndexFunc(cells[1:], func(cell string) bool { return shapesByName[cell] != noShape }); i >= 0 && !slices.Contains(cells, "nil") {
			d.readme[cells[0]] = shapesByName[cells[1+i]] // helm-docs calls every null a string
		}
	}
}

func (d *documents) about(path fieldpath.Path) (found documentation) {
	found.schema = d.resolved(d.schema)
	for _, step := range path {
		inner := manifest.Get(found.schema, "properties", step.Key)
		if inner == nil && step.IsIndex {
			inner = found.schema["items"]
		}
		if inner == nil {
			inner = found.schema["additionalProperties"]
		}
		found.schema = d.resolved(inner)
	}
	found.readmeShape, found.isInReadme = d.readme[path.String()]
	if d.comments != nil {
		found.example, found.isCommented = d.comments.exampleOf(path)
	}
	return found
}

// resolved follows references within the schema's own file.
func (d *documents) resolved(schema any) map[string]any {
	const longestChain = 8
	for range longestChain {
		pointer, isLocal := strings.CutPrefix(manifest.Text(schema, "$ref"), "#/")
		if !isLocal {
			break
		}
		schema = manifest.Get(d.schema, strings.Split(pointer, "/")...)
	}
	return manifest.Map(schema)
}

// enum lists the words that the schema allows.
func (d documentation) enum() []any {
	return slices.DeleteFunc(slices.Clone(manifest.List(d.schema, "enum")), IsEmpty)
}

// schemaShape is noShape if the schema allows several, or only null.
func (d documentation) schemaShape() shape {
	var shapes []shape
	for _, name := range append([]any{d.schema["type"]}, manifest.List(d.schema, "type")...) {
		if word, _ := name.(string); shapesByName[word] != noShape {
			shapes = append(shapes, shapesByName[word])
		}
	}
	if len(shapes) != 1 {
		return noShape
	}
	return shapes[0]
}

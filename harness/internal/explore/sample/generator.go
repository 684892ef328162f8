// Package sample makes up values for a chart. It works out which type the chart asks for at a path, and says of each
// sample how sure that is.
package sample

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Sample is something to set a value to.
type Sample struct {
	Value      any
	Confidence Confidence
	Purpose    Purpose
}

// A Confidence says how sure it is that a chart should accept a sample.
type Confidence int

// The confidences, from the least.
const (
	// Guessed may have the wrong type.
	Guessed Confidence = iota
	// Shaped is a list or a map where the chart asks for one. Its entries may have the wrong type.
	Shaped
	// Typed has the type that the chart asks for, in every part. Its words and numbers are made up.
	Typed
	// Documented is an example from the comments in values.yaml.
	Documented
	// Declared is a boolean, a count, or a word that the chart or its schema names.
	Declared
)

// A Purpose is a property of the chart that a sample tests, beyond its rendering well.
type Purpose int

// The purposes.
const (
	Plain Purpose = iota
	// OtherShape has the shape that the chart asks for, which its default lacks.
	OtherShape
	// SchemaWord is one that values.schema.json lists, so it must install.
	SchemaWord
	// TemplateText holds an action, for a value that goes through tpl somewhere.
	TemplateText
	// NeedsQuotes is a string that YAML reads as something else if it stands bare, such as one of digits.
	NeedsQuotes
	// SchemaType has a further type that values.schema.json allows, so the templates must run with it.
	SchemaType
)

// A Generator makes the samples of one chart. Its paths may hold symbolic.Each. It is safe for concurrent use.
type Generator struct {
	// Defaults are those of the chart and all its subcharts, merged.
	Defaults map[string]any

	parts   []*documents
	usage   *symbolic.Usage
	cluster schema.Cluster
	cases   []map[string]any
	samples memo.Map[string, []Sample]
}

// NewGenerator also takes the values of the chart's existing cases.
func NewGenerator(parts []chart.Part, usage *symbolic.Usage, cluster schema.Cluster, cases []map[string]any) *Generator {
	g := &Generator{Defaults: map[string]any{}, usage: usage, cluster: cluster, cases: cases}
	for _, part := range slices.Backward(parts) {
		var defaults any = part.Defaults.Data
		for _, step := range slices.Backward(part.Prefix) {
			defaults = map[string]any{step.Key: defaults}
		}
		g.Defaults, _ = Overlay(g.Defaults, defaults).(map[string]any)
		g.parts = append(g.parts, readDocuments(part))
	}
	return g
}

// Overlay lays data over other data as Helm does, but keeps nulls. It changes neither.
func Overlay(under, over any) any {
	underMap, _ := under.(map[string]any)
	overMap, isMap := over.(map[string]any)
	if !isMap || underMap == nil {
		return over
	}
	both := maps.Clone(underMap)
	for key, value := range overMap {
		both[key] = Overlay(underMap[key], value)
	}
	return both
}

// Resolve replaces symbolic.Each with the step to the first entry of some data. It leaves it where there is none.
func Resolve(step fieldpath.Step, data any) fieldpath.Step {
	if step != symbolic.Each {
		return step
	}
	if list, _ := data.([]any); len(list) > 0 {
		return fieldpath.Step{IsIndex: true}
	}
	mapping, _ := data.(map[string]any)
	for key := range mapping {
		if step.IsIndex || key < step.Key {
			step = fieldpath.Step{Key: key}
		}
	}
	return step
}

// Get is Path.Get for a path that may hold symbolic.Each.
func Get(data any, path fieldpath.Path) (found any, exists bool) {
	for _, step := range path {
		if step = Resolve(step, data); step == symbolic.Each {
			return nil, false
		}
		if data, exists = step.Into(data); !exists {
			return nil, false
		}
	}
	return data, true
}

// Samples lists what is worth trying at a path, the likeliest first.
func (g *Generator) Samples(path fieldpath.Path) []Sample {
	return g.samples.Get(path.String(), func() (distinct []Sample) {
		for _, s := range g.describe(path).samples() {
			if !slices.ContainsFunc(distinct, func(other Sample) bool { return JSON(other.Value) == JSON(s.Value) }) {
				distinct = append(distinct, s)
			}
		}
		return distinct
	})
}

// Candidates lists what may turn a condition on a path, the surest first. The hints are the condition's constants.
func (g *Generator) Candidates(path fieldpath.Path, hints []any) []Sample {
	const mostHints = 8
	standard, _ := Get(g.Defaults, path)
	found := slices.DeleteFunc(slices.Clone(g.Samples(path)), func(s Sample) bool { return s.Purpose > SchemaWord })
	if IsEmpty(standard) && path.Last() != symbolic.Each && g.usage.Find(path).Has(symbolic.Tested) { // another sample may have filled it
		found = append(found, Sample{Value: standard, Confidence: Typed})
	}
	wantsList := len(found) > 0 && shapeOf(found[0].Value) == list || shapeOf(standard) == list
	for _, hint := range hints[:min(len(hints), mostHints)] {
		switch number, isNumber := hint.(float64); {
		case wantsList:
			found = append(found, Sample{Value: []any{hint}})
		case isNumber:
			found = append(found, Sample{Value: number + 1}, Sample{Value: number}, Sample{Value: number - 1})
		case hint != nil:
			found = append(found, Sample{Value: hint})
		}
	}
	found = append(found, Sample{Value: emptyOf(shapeOf(standard))})
	usage := g.usage.Find(path)
	if shapeOf(standard) != boolean || usage.Has(symbolic.Inspected) {
		found = append(found, Sample{})
	}
	word := mark(path)
	for _, guess := range []any{word, map[string]any{word: word}, []any{word}, 2.0, true} {
		if usage.Has(symbolic.KindTested) || shapeOf(guess) == shapeOf(standard) || len(g.Samples(path)) == 0 && standard == nil {
			found = append(found, Sample{Value: guess})
		}
	}
	return found
}

// IsOffered reports whether values.yaml, one of its comments, the schema or the README names a value.
func (g *Generator) IsOffered(path fieldpath.Path) bool { return g.describe(path).isOffered() }

// IsInValuesFile reports whether values.yaml names a value, if only in a comment.
func (g *Generator) IsInValuesFile(path fieldpath.Path) bool {
	v := g.describe(path)
	return v.isDeclared || v.isCommented
}

// SchemaContradictsField reports whether some data has the type of the Kubernetes field that a value lands in, and the
// values schema asks for another.
func (g *Generator) SchemaContradictsField(path fieldpath.Path, data any) bool {
	v := g.describe(path)
	return v.field != nil && !v.field.IntOrString && v.shapeOfField() == shapeOf(data) && v.schemaShape() != noShape && v.schemaShape() != shapeOf(data) &&
		(v.destination.IsEncoded || !v.usage.Has(symbolic.AsText))
}

// IsShared reports whether an anchor or an alias may tie a default to another.
func (g *Generator) IsShared(path fieldpath.Path) (found bool) {
	part := g.partOf(path)
	path = path[len(part.Prefix):]
	isTied := func(node *yaml.Node) bool { return node != nil && (node.Anchor != "" || node.Kind == yaml.AliasNode) }
	for above := path.Parent(); len(above) > 0; above = above.Parent() {
		node := part.Defaults.Node(above)
		found = found || isTied(node) || node != nil && slices.ContainsFunc(node.Content, func(key *yaml.Node) bool { return key.Tag == "!!merge" })
	}
	if node := part.Defaults.Node(path); node != nil {
		fieldpath.WalkNodes(node, func(_ fieldpath.Path, entry fieldpath.Entry) { found = found || isTied(entry.Value) })
		found = found || isTied(node)
	}
	return found
}

// Declaration is the line of a values.yaml that holds a path, or nowhere.
func (g *Generator) Declaration(path fieldpath.Path) source.Place {
	for _, part := range slices.Backward(g.parts) {
		if path.HasPrefix(part.Prefix) {
			if at, isDeclared := part.Defaults.Locate(path[len(part.Prefix):], 0); isDeclared {
				return at
			}
		}
	}
	return source.Place{}
}

// IsOwn reports whether a path belongs to the chart or to a subchart that is written in its repository.
func (g *Generator) IsOwn(path fieldpath.Path) bool { return g.partOf(path).IsOwn }

func (g *Generator) partOf(path fieldpath.Path) *documents {
	return g.parts[slices.IndexFunc(g.parts, func(part *documents) bool { return path.HasPrefix(part.Prefix) })]
}

// JSON spells some data.
func JSON(data any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(data) // values are decoded JSON
	return strings.TrimSpace(text.String())
}

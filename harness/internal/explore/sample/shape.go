package sample

import (
	"cmp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

// A shape is a JSON type.
type shape int

const (
	noShape shape = iota
	text
	number
	boolean
	list
	mapping
)

// shapesByName holds the names of JSON Schema, of Go and of README tables.
var shapesByName = map[string]shape{
	"string": text, "integer": number, "int": number, "number": number, "float": number, "float64": number, "boolean": boolean, "bool": boolean,
	"array": list, "list": list, "slice": list, "[]": list, "object": mapping, "map": mapping, "{}": mapping,
}

func shapeOf(data any) shape {
	switch data.(type) {
	case nil:
		return noShape
	case string:
		return text
	case bool:
		return boolean
	case []any:
		return list
	case map[string]any:
		return mapping
	}
	return number
}

func (s shape) isCollection() bool { return s == list || s == mapping }

func emptyOf(s shape) any {
	return map[shape]any{text: "", number: 0.0, boolean: false, list: []any{}}[s]
}

// HasShapeOf is false of null, and of data that is not the list or the map that its default is.
func HasShapeOf(standard, data any) bool {
	return data != nil && (!shapeOf(standard).isCollection() || shapeOf(standard) == shapeOf(data))
}

// IsEmpty is true of null, and of a string, a list or a map with nothing in it.
func IsEmpty(data any) bool {
	return !symbolic.IsTrue(data) && shapeOf(data) != number && shapeOf(data) != boolean
}

// A value is all that a chart tells about one path.
type value struct {
	*Generator
	path  fieldpath.Path
	usage *symbolic.Usage
	documentation
	standard   any
	isDeclared bool
	// field is the Kubernetes field that it lands in, if that is known, and fieldName the key that it follows.
	field          *schema.Schema
	fieldName      string
	destination    symbolic.Destination
	hasDestination bool
}

func (g *Generator) describe(path fieldpath.Path) *value {
	v := &value{Generator: g, path: path, usage: g.usage.Find(path)}
	v.standard, v.isDeclared = Get(g.Defaults, path)
	part := g.partOf(path)
	v.documentation = part.about(path[len(part.Prefix):])
	if v.usage == nil {
		return v
	}
	best := -1
	for _, destination := range v.usage.Destinations {
		field := g.fieldOf(destination)
		if rank := v.rank(destination, field); rank > best || destination.IsEncoded && slices.Equal(destination.Keys, v.destination.Keys) {
			v.field, v.destination, v.hasDestination, best = field, destination, true, max(rank, best)
		}
	}
	if keys := v.destination.Keys; len(keys) > 0 && !v.destination.IsItem {
		v.fieldName = keys[len(keys)-1]
	}
	return v
}

// rank says how well a destination tells the value's type. One among other entries may be the result of wrong indentation.
func (v *value) rank(destination symbolic.Destination, field *schema.Schema) (rank int) {
	for _, holds := range []bool{field != nil, field != nil && v.suitsName(field), !destination.IsShared} {
		if rank *= 2; holds {
			rank++
		}
	}
	return rank
}

// suitsName is false of a field that takes none of the lists and maps which the value's name stands for.
func (v *value) suitsName(field *schema.Schema) bool {
	known := allByName(v.name())
	return v.path.Last() == symbolic.Each || !shapeOf(byName(v.name())).isCollection() || slices.ContainsFunc(known, func(data any) bool { return fits(field, data) })
}

// fieldOf looks a destination up in the cluster's schemas. An object whose kind a value decides is mostly a workload.
func (g *Generator) fieldOf(destination symbolic.Destination) *schema.Schema {
	kind, item := cmp.Or(destination.Kind, "Deployment"), fieldpath.Step{IsIndex: true}
	versions := g.cluster.VersionsOf(kind)
	if len(versions) == 0 {
		versions = g.cluster.EmbeddedVersionsOf(kind)
	}
	if len(versions) == 0 && len(destination.Keys) > 1 && destination.Keys[0] == "metadata" {
		kind, versions = "ConfigMap", []string{"v1"}
	}
	for _, version := range slices.Backward(versions) {
		field := g.cluster.Kind(version + "/" + kind).Schema()
		for _, key := range destination.Keys {
			if field.Is("array") {
				field = field.Step(item)
			}
			field = field.Step(fieldpath.Step{Key: key})
		}
		if destination.IsItem {
			field = field.Step(item)
		}
		if field != nil && len(destination.Keys) > 0 {
			return field
		}
	}
	return nil
}

// name is the value's own key or, for an entry, that of its list or map.
func (v *value) name() string {
	for _, step := range slices.Backward(v.path) {
		if !step.IsIndex {
			return step.Key
		}
	}
	return ""
}

func (v *value) isManifest() bool {
	return v.hasDestination && len(v.destination.Keys) == 0 && v.destination.IsBlock && !v.destination.IsShared
}

// askedShape is the shape that the chart asks for, apart from what its default says. It is noShape if nothing tells.
func (v *value) askedShape() shape {
	documented := cmp.Or(v.schemaShape(), shapeOf(v.example), v.readmeShape, v.shapeInCases())
	byField := v.shapeOfField()
	// A block among others may be indented wrongly, so its place does not outweigh a default.
	if standard := shapeOf(v.standard); standard.isCollection() && v.destination.IsShared && byField != standard && (v.destination.IsItem || standard == shapeOf(byName(v.name()))) {
		byField = standard
	}
	if v.usage.Has(symbolic.KindTested) && len(v.usage.Kinds) == 0 && byField.isCollection() && v.destination.IsEncoded {
		return byField
	} else if v.usage.Has(symbolic.KindTested) {
		return cmp.Or(ifCollection(shapeOf(v.standard)), byField, documented)
	}
	if byUse := v.shapeOfUse(); byUse != noShape {
		return byUse
	}
	if v.usage.Has(symbolic.Ranged | symbolic.Indexed) {
		return v.shapeOfRange(documented)
	}
	if v.usage.Has(symbolic.AsScalar) && !v.usage.Has(symbolic.Whole) && byField == noShape && !shapeOf(v.standard).isCollection() {
		return cmp.Or(ifScalar(documented), text)
	}
	return cmp.Or(byField, documented)
}

func ifCollection(s shape) shape {
	if s.isCollection() {
		return s
	}
	return noShape
}

func ifScalar(s shape) shape {
	if s.isCollection() {
		return noShape
	}
	return s
}

func (v *value) shapeOfUse() shape {
	switch {
	case len(v.usage.Fields()) > 0, v.usage.Has(symbolic.AsMap):
		return mapping
	case v.usage.Has(symbolic.AsList):
		return list
	case v.usage.Has(symbolic.AsText):
		return text
	case v.usage.Has(symbolic.AsNumber):
		return number
	case v.usage.Has(symbolic.AsBoolean):
		return boolean
	case v.usage != nil && len(v.usage.Words) > 0:
		return shapeOf(v.usage.Words[0])
	}
	return noShape
}

// shapeOfRange is for a value that may be a list or a map. One whose keys no template looks at is a list, unless
// the chart shows a map.
func (v *value) shapeOfRange(documented shape) shape {
	shown := ifCollection(cmp.Or(shapeOf(v.example), v.shapeInCases()))
	if !v.usage.Has(symbolic.Keyed | symbolic.Indexed | symbolic.Whole) {
		if shapeOf(v.standard) == list {
			return cmp.Or(shown, list)
		}
		return cmp.Or(shown, ifCollection(v.schemaShape()), ifCollection(shapeOf(byName(v.name()))), v.shapeOfKeyless())
	}
	for _, destination := range v.describe(v.path.Join(symbolic.Each)).usageDestinations() {
		if len(destination.Keys) > 0 && destination.Keys[len(destination.Keys)-1] == symbolic.AnyKey && !destination.IsItem && !v.usage.Has(symbolic.Whole) {
			return cmp.Or(shown, ifCollection(shapeOf(v.standard)), mapping)
		}
	}
	return cmp.Or(ifCollection(v.shapeOfField()), shown, ifCollection(shapeOf(v.standard)), ifCollection(documented), mapping)
}

// shapeOfKeyless allows for a map of maps, which charts use so that users can merge an entry into the defaults.
func (v *value) shapeOfKeyless() shape {
	if item := v.usage.Step(symbolic.Each); shapeOf(v.standard) == mapping && (item.Fields() != nil || item.Has(symbolic.Whole)) {
		return mapping
	}
	return list
}

func (v *value) usageDestinations() []symbolic.Destination {
	if v.usage == nil {
		return nil
	}
	return v.usage.Destinations
}

func (v *value) shapeOfField() shape {
	switch {
	case v.isManifest() && v.destination.IsEncoded:
		return mapping
	case v.field == nil && v.standard == nil && v.destination.IsEncoded:
		return ifCollection(shapeOf(byName(v.fieldName)))
	case v.field == nil:
		return noShape
	case v.field.Format == "quantity":
		return text
	case v.field.IntOrString || v.field.Is("integer"):
		return number
	case len(v.field.Type) == 0:
		return noShape
	}
	return shapesByName[v.field.Type[0]]
}

func (v *value) shapeInCases() shape {
	for _, supplied := range v.cases {
		if data, _ := Get(supplied, v.path); !IsEmpty(data) {
			return shapeOf(data)
		}
	}
	return noShape
}

// guessedShape goes by the name.
func (v *value) guessedShape() shape {
	switch {
	case switchName.MatchString(v.name()) && v.path.Last() != symbolic.Each:
		return boolean
	case v.path.Last() != symbolic.Each && byName(v.name()) != nil:
		return shapeOf(byName(v.name()))
	case v.usage.Has(symbolic.Whole) && strings.HasSuffix(v.name(), "s") && v.path.Last() != symbolic.Each:
		return list
	case v.usage.Has(symbolic.Whole):
		return mapping
	}
	return text
}

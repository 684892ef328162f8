package main

import (
	"fmt"
	"go/ast"
	"math"
	"path"
	"reflect"
	"slices"
	"strings"
)

type schema struct {
	Ref        string             `json:"$ref,omitempty"`
	Type       []string           `json:"type,omitempty"`
	Format     string             `json:"format,omitempty"`
	Pattern    string             `json:"pattern,omitempty"`
	Minimum    int64              `json:"minimum,omitempty"`
	Maximum    int64              `json:"maximum,omitempty"`
	Enum       []string           `json:"enum,omitempty"`
	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`
	// Additional is false for a struct, and the schema of the values for a map.
	Additional any      `json:"additionalProperties,omitempty"`
	ListKeys   []string `json:"x-kubernetes-list-map-keys,omitempty"`
	// ListType is set for a list that server-side apply merges: a "map" by its keys, or a "set".
	ListType string `json:"x-kubernetes-list-type,omitempty"`
}

func typed(names ...string) *schema { return &schema{Type: names} }

const (
	quantityPattern = `^ *(?:` + quantityNumber + quantitySuffix + `?|` + quantitySuffix + `) *$`
	quantityNumber  = `(?:[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]*)|[+-])`
	quantitySuffix  = `(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)`
	base64Pattern   = `^[\r\n]*(?:(?:[A-Za-z0-9+/][\r\n]*){4})*(?:(?:[A-Za-z0-9+/][\r\n]*){2}[A-Za-z0-9+/=][\r\n]*=[\r\n]*)?$`
)

// primitives are Go's own types, and customJSON the API types that have their own JSON form.
var (
	primitives = map[string]schema{
		"string":  {Type: []string{"string"}},
		"bool":    {Type: []string{"boolean"}},
		"int32":   {Type: []string{"integer"}, Minimum: math.MinInt32, Maximum: math.MaxInt32},
		"int64":   {Type: []string{"integer"}, Minimum: math.MinInt64, Maximum: math.MaxInt64},
		"int":     {Type: []string{"integer"}},
		"uint32":  {Type: []string{"integer"}},
		"uint64":  {Type: []string{"integer"}},
		"float64": {Type: []string{"number"}},
	}
	customJSON = map[string]schema{
		"resource.Quantity":                          {Type: []string{"string", "number"}, Format: "quantity", Pattern: quantityPattern},
		"intstr.IntOrString":                         {Type: []string{"string", "integer"}, Minimum: math.MinInt32, Maximum: math.MaxInt32},
		"meta.Time":                                  {Type: []string{"string"}, Format: "date-time"},
		"meta.MicroTime":                             {Type: []string{"string"}, Format: "date-time"},
		"meta.Duration":                              {Type: []string{"string"}},
		"meta.FieldsV1":                              {},
		"runtime.RawExtension":                       {},
		"apiextensions.JSON":                         {},
		"apiextensions.JSONSchemaPropsOrArray":       {Type: []string{"object", "array"}},
		"apiextensions.JSONSchemaPropsOrBool":        {Type: []string{"object", "boolean"}},
		"apiextensions.JSONSchemaPropsOrStringArray": {Type: []string{"object", "array"}},
	}
)

// hindsight holds what newer sources say about the types of older ones.
type hindsight struct {
	enums    map[string]bool // by definition name
	optional map[string]bool // by definition name and field
}

func newHindsight() *hindsight {
	return &hindsight{enums: map[string]bool{}, optional: map[string]bool{}}
}

type builder struct {
	source      *source
	definitions map[string]*schema
	known       *hindsight
}

// definitionName is "apps.v1.Deployment"; groupName leaves out the version.
func definitionName(t *goType) string {
	return path.Base(path.Dir(t.pkg.path)) + "." + path.Base(t.pkg.path) + "." + t.name
}

func groupName(t *goType) string {
	folder := t.pkg.path
	if strings.HasPrefix(path.Base(folder), "v") {
		folder = path.Dir(folder)
	}
	return path.Base(folder) + "." + t.name
}

// named returns a reference for a struct, and the schema itself for any other type.
func (b *builder) named(t *goType) (*schema, error) {
	if custom, ok := customJSON[groupName(t)]; ok {
		return &custom, nil
	}
	name := definitionName(t)
	if _, isStruct := t.expr.(*ast.StructType); isStruct {
		if b.definitions[name] == nil {
			s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Additional: false}
			b.definitions[name] = s
			if err := b.addFields(s, t); err != nil {
				return nil, err
			}
		}
		return &schema{Ref: "#/definitions/" + name}, nil
	}
	s, err := b.expr(t.expr, t)
	if err != nil {
		return nil, err
	}
	b.known.enums[name] = b.known.enums[name] || t.markers.has("enum")
	if values := t.pkg.values[t.name]; b.known.enums[name] && len(values) > 0 && !slices.Contains(openEnums, groupName(t)) {
		s.Enum = slices.Compact(slices.Sorted(slices.Values(values)))
	}
	return s, nil
}

func (b *builder) expr(expr ast.Expr, in *goType) (*schema, error) {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return b.expr(expr.X, in)
	case *ast.ArrayType:
		if fmt.Sprint(expr.Elt) == "byte" {
			return &schema{Type: []string{"string"}, Format: "byte", Pattern: base64Pattern}, nil
		}
		items, err := b.expr(expr.Elt, in)
		return &schema{Type: []string{"array"}, Items: items}, err
	case *ast.MapType:
		values, err := b.expr(expr.Value, in)
		return &schema{Type: []string{"object"}, Additional: values}, err
	case *ast.Ident:
		if primitive, ok := primitives[expr.Name]; ok {
			return &primitive, nil
		}
	}
	t, err := b.resolve(expr, in)
	if err != nil {
		return nil, err
	}
	return b.named(t)
}

func (b *builder) resolve(expr ast.Expr, in *goType) (*goType, error) {
	var found *goType
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return b.resolve(expr.X, in)
	case *ast.Ident:
		found = in.pkg.types[expr.Name]
	case *ast.SelectorExpr:
		pkg, err := b.source.load(in.imports[fmt.Sprint(expr.X)])
		if err != nil {
			return nil, err
		}
		found = pkg.types[expr.Sel.Name]
	}
	if found == nil {
		return nil, fmt.Errorf("%s: cannot describe the type %v", definitionName(in), expr)
	}
	return found, nil
}

func (b *builder) addFields(s *schema, t *goType) error {
	fields, ok := t.expr.(*ast.StructType)
	if !ok {
		aliased, err := b.resolve(t.expr, t)
		if err != nil {
			return err
		}
		return b.addFields(s, aliased)
	}
	for _, field := range fields.Fields.List {
		var tag reflect.StructTag
		if field.Tag != nil {
			tag = reflect.StructTag(literal(field.Tag))
		}
		name, options, _ := strings.Cut(tag.Get("json"), ",")
		if len(field.Names) == 0 && name == "" {
			embedded, err := b.resolve(field.Type, t)
			if err != nil {
				return err
			}
			if err := b.addFields(s, embedded); err != nil {
				return err
			}
			continue
		}
		if name == "-" || name == "" {
			continue
		}
		property, err := b.expr(field.Type, t)
		if err != nil {
			return err
		}
		// Unless it is behind a pointer, the server reads an empty string as "not set".
		_, isPointer := field.Type.(*ast.StarExpr)
		if len(property.Enum) > 0 && property.Enum[0] != "" && (!isPointer || slices.Contains(emptyAllowed, groupName(t)+"."+name)) {
			property.Enum = slices.Insert(property.Enum, 0, "")
		}
		marks := markersOf(field.Doc)
		if name == "status" && s.Properties["kind"] != nil {
			property = typed("object") // the server discards the status of a new object
		} else if b.required(t, name, options, marks) {
			s.Required = append(s.Required, name)
		}
		if property.Items != nil {
			property.ListKeys = marks["listMapKey"]
			if key := tag.Get("patchMergeKey"); key != "" && len(property.ListKeys) == 0 {
				property.ListKeys = []string{key}
			}
			property.ListKeys = slices.Compact(slices.Sorted(slices.Values(property.ListKeys)))
			property.ListType = listType(marks["listType"], tag.Get("patchStrategy"), property.ListKeys)
		}
		s.Properties[name] = property
	}
	return nil
}

// listType follows the server, which goes by the patch strategy where there is no marker.
func listType(marked []string, patchStrategy string, keys []string) string {
	switch {
	case slices.Contains(marked, "atomic"), len(marked) == 0 && !strings.Contains(patchStrategy, "merge"):
		return ""
	case slices.Contains(marked, "set"), len(keys) == 0:
		return "set"
	}
	return "map"
}

// required errs towards "no": a field that any later version calls optional is optional.
func (b *builder) required(t *goType, field, options string, marks markers) bool {
	name := definitionName(t) + "." + field
	if marks.has("optional") || marks.has("default") || strings.Contains(options, "omit") {
		b.known.optional[name] = true
	}
	return !b.known.optional[name] && !slices.Contains(notEnforced, groupName(t)+"."+field)
}

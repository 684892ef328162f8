package schema

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// A Schema is the part of JSON Schema that Kubernetes uses. Its methods accept nil, which allows anything.
type Schema struct {
	Ref        string             `json:"$ref,omitempty"`
	Type       typeList           `json:"type,omitempty"`
	Format     string             `json:"format,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	Additional *additional        `json:"additionalProperties,omitempty"`
	Items      *Schema            `json:"items,omitempty"`
	Required   []string           `json:"required,omitempty"`
	Enum       []any              `json:"enum,omitempty"`
	Default    json.RawMessage    `json:"default,omitempty"`
	Nullable   bool               `json:"nullable,omitempty"`

	Pattern          string      `json:"pattern,omitempty"`
	Minimum          json.Number `json:"minimum,omitempty"`
	Maximum          json.Number `json:"maximum,omitempty"`
	ExclusiveMinimum bool        `json:"exclusiveMinimum,omitempty"`
	ExclusiveMaximum bool        `json:"exclusiveMaximum,omitempty"`
	MultipleOf       json.Number `json:"multipleOf,omitempty"`
	MinLength        json.Number `json:"minLength,omitempty"`
	MaxLength        json.Number `json:"maxLength,omitempty"`
	MinItems         json.Number `json:"minItems,omitempty"`
	MaxItems         json.Number `json:"maxItems,omitempty"`
	MinProperties    json.Number `json:"minProperties,omitempty"`
	MaxProperties    json.Number `json:"maxProperties,omitempty"`
	AllOf            []*Schema   `json:"allOf,omitempty"`
	AnyOf            []*Schema   `json:"anyOf,omitempty"`
	OneOf            []*Schema   `json:"oneOf,omitempty"`
	Not              *Schema     `json:"not,omitempty"`

	ListKeys     []string `json:"x-kubernetes-list-map-keys,omitempty"`
	ListType     string   `json:"x-kubernetes-list-type,omitempty"`
	KeepsUnknown bool     `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
	IntOrString  bool     `json:"x-kubernetes-int-or-string,omitempty"`
	Embedded     bool     `json:"x-kubernetes-embedded-resource,omitempty"`

	name     string  // of a definition, such as core.v1.Container
	typeName string  // the same without the version
	target   *Schema // of Ref
	pattern  pattern
}

type typeList []string

func (t *typeList) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		*t = make(typeList, 1)
		return json.Unmarshal(text, &(*t)[0])
	}
	return json.Unmarshal(text, (*[]string)(t))
}

// additional is the schema of a map's values or, without one, whether unknown keys are allowed.
type additional struct {
	values  *Schema
	allowed bool
}

func (a *additional) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, &a.values)
	}
	return json.Unmarshal(text, &a.allowed)
}

func (a *additional) MarshalJSON() ([]byte, error) {
	if a.values != nil {
		return json.Marshal(a.values)
	}
	return json.Marshal(a.allowed)
}

func (s *Schema) resolved() *Schema {
	if s != nil && s.target != nil {
		return s.target
	}
	return s
}

// children lists the schemas of the fields, map values and list items.
func (s *Schema) children() []*Schema {
	children := append(slices.Collect(maps.Values(s.Properties)), s.Items)
	if s.Additional != nil {
		children = append(children, s.Additional.values)
	}
	return slices.DeleteFunc(children, func(child *Schema) bool { return child == nil })
}

// Step returns the schema one step further in, or nil.
func (s *Schema) Step(step fieldpath.Step) *Schema {
	switch {
	case s == nil:
		return nil
	case step.IsIndex:
		return s.Items.resolved()
	case s.Properties[step.Key] != nil:
		return s.Properties[step.Key].resolved()
	case s.Additional != nil:
		return s.Additional.values.resolved()
	}
	return nil
}

// At returns the schema at a path, or nil.
func (s *Schema) At(path fieldpath.Path) *Schema {
	for _, step := range path {
		s = s.Step(step)
	}
	return s
}

// Name is the Go type of a built-in struct, such as "Container", or "".
func (s *Schema) Name() string {
	if s == nil {
		return ""
	}
	return s.name[strings.LastIndex(s.name, ".")+1:]
}

// TypeName is the Go type of a built-in struct with its group, such as "core.Container", or "".
func (s *Schema) TypeName() string {
	if s == nil {
		return ""
	}
	return s.typeName
}

// Zero returns what the server decodes a null list item or map value of a built-in kind to.
func (s *Schema) Zero() any {
	if s == nil || len(s.Type) == 0 {
		return nil
	}
	if s.Format == "quantity" {
		return "0"
	}
	return zeroValues[s.Type[0]]
}

var zeroValues = map[string]any{"object": map[string]any{}, "array": []any{}, "string": "", "integer": json.Number("0"), "boolean": false}

// Is reports whether the schema names a JSON type.
func (s *Schema) Is(jsonType string) bool { return s != nil && slices.Contains(s.Type, jsonType) }

// HasField reports whether the schema declares a field by name.
func (s *Schema) HasField(name string) bool { return s != nil && s.Properties[name] != nil }

// Fields lists the declared fields in order.
func (s *Schema) Fields() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.Properties))
}

// IsMap reports whether the schema is that of a map with keys of the user's choice.
func (s *Schema) IsMap() bool { return s != nil && s.Additional != nil && s.Additional.values != nil }

// Closed reports whether the schema allows only its declared fields.
func (s *Schema) Closed() bool {
	return s != nil && s.Additional != nil && !s.Additional.allowed && !s.IsMap()
}

var typeWords = map[string]string{
	"object": "a map", "array": "a list", "string": "a string", "integer": "an integer", "number": "a number", "boolean": "a boolean",
}

// Wants words the allowed types, as in "a string or an integer".
func (s *Schema) Wants() string {
	var words []string
	for _, name := range s.Type {
		if typeWords[name] != "" {
			words = append(words, typeWords[name])
		}
	}
	return strings.Join(words, " or ")
}

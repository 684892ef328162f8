package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/xeipuuv/gojsonschema"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// A Fault is a way in which an object can be invalid.
type Fault int

// The faults.
const (
	UnknownField Fault = iota
	WrongType
	MissingField
	InvalidValue
)

// A Problem is one reason for the API server to refuse an object.
type Problem struct {
	Fault Fault
	Path  fieldpath.Path
	// Detail completes "the value …" for an invalid value, as in "must be at most 10".
	Detail string
	// Allowed lists the values of an enum.
	Allowed []string
	// Statement, if set, continues the path into a whole sentence, as in "repeats an earlier item".
	Statement string
	// Undecodable says that the server fails before it validates, so even in a field that it would drop.
	Undecodable bool
}

func compile(root *Schema) (*gojsonschema.Schema, error) {
	if root == nil {
		return nil, nil
	}
	document := struct {
		*Schema
		Definitions map[string]*Schema `json:"definitions"`
	}{root, map[string]*Schema{}}
	var collect func(*Schema)
	collect = func(s *Schema) {
		if s.target != nil && document.Definitions[s.target.name] == nil {
			document.Definitions[s.target.name] = s.target
			collect(s.target)
		}
		for _, child := range s.children() {
			collect(child)
		}
	}
	collect(root)
	text, err := json.Marshal(document)
	if err != nil {
		return nil, err
	}
	loader := gojsonschema.NewSchemaLoader()
	loader.Draft, loader.AutoDetect = gojsonschema.Draft4, false // as OpenAPI 3.0 is
	return loader.Compile(gojsonschema.NewBytesLoader(text))
}

// Check validates an object of this kind. It reports false if the kind has no usable schema.
func (k *Kind) Check(data map[string]any) ([]Problem, bool) {
	if k.Schema() == nil {
		return nil, false
	}
	var err error
	var validator *crdValidator
	var defaulted map[string]any
	if k.crdValidator != nil {
		validator = k.crdValidator()
	}
	if validator != nil {
		if defaulted, data, err = validator.applyDefaults(data); err != nil {
			return nil, false
		}
	}
	problems, err := k.validate(asDecoded(data, k.Schema(), k.CRD == nil))
	if err != nil {
		return nil, false
	}
	if k.jsonSchema != nil {
		problems = append(problems, k.checkJSONSchema(data)...)
	}
	if validator != nil {
		problems = validator.check(defaulted, problems)
	}
	// The library reports in map order, and sometimes twice for one place.
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.Path.String(), b.Path.String()), cmp.Compare(a.Fault, b.Fault), strings.Compare(a.Statement, b.Statement), strings.Compare(a.Detail, b.Detail))
	})
	return slices.CompactFunc(problems, func(a, b Problem) bool {
		return slices.Equal(a.Path, b.Path) && a.Statement == b.Statement
	}), true
}

func (k *Kind) validate(data any) ([]Problem, error) {
	if k.Schema().conforms(data) {
		return nil, nil
	}
	compiled, err := k.compiled()
	if err != nil {
		return nil, err
	}
	result, err := compiled.Validate(gojsonschema.NewRawLoader(data))
	if err != nil {
		return nil, err
	}
	var problems []Problem
	for _, failure := range result.Errors() {
		problem := k.problem(failure, data)
		problem.Undecodable = failure.Type() != "required" && failure.Type() != "enum"
		problems = append(problems, problem)
	}
	return problems, nil
}

// asDecoded returns data as the server's decoder leaves it: a null field is no field and, in a built-in
// kind, a null list item is an empty one.
func asDecoded(data any, s *Schema, builtIn bool) any {
	switch data := data.(type) {
	case map[string]any:
		if s == nil {
			return data
		}
		kept := make(map[string]any, len(data))
		for key, value := range data {
			if field := s.Step(fieldpath.Step{Key: key}); value != nil || field == nil || field.Nullable {
				kept[key] = asDecoded(value, field, builtIn)
			}
		}
		return kept
	case []any:
		items, kept := s.Step(fieldpath.Step{IsIndex: true}), make([]any, len(data))
		for i, item := range data {
			if item == nil && builtIn {
				item = items.Zero()
			}
			kept[i] = asDecoded(item, items, builtIn)
		}
		return kept
	}
	return data
}

func (k *Kind) problem(failure gojsonschema.ResultError, data any) Problem {
	path := pathTo(data, strings.Split(failure.Context().String("\x00"), "\x00")[1:])
	s, property := k.Schema().At(path), fmt.Sprint(failure.Details()["property"])
	switch kind := failure.Type(); {
	case kind == "additional_property_not_allowed":
		return Problem{Fault: UnknownField, Path: path.Key(property)}
	case kind == "required" && s != nil && slices.Contains(s.Required, property):
		return Problem{Fault: MissingField, Path: path.Key(property)}
	case kind == "invalid_type" && s != nil && len(s.Type) > 0:
		return Problem{Fault: WrongType, Path: path}
	case kind == "enum" && s != nil && len(s.Enum) > 0:
		return k.notAmong(path, s.Enum)
	case s != nil && formatWords[s.Format] != "":
		return Problem{Fault: InvalidValue, Path: path, Detail: "must be " + formatWords[s.Format]}
	case kind == "number_gte" && s != nil && s.Minimum != "":
		return Problem{Fault: InvalidValue, Path: path, Detail: "must be at least " + s.Minimum.String()}
	case kind == "number_lte" && s != nil && s.Maximum != "":
		return Problem{Fault: InvalidValue, Path: path, Detail: "must be at most " + s.Maximum.String()}
	}
	description := failure.Description()
	return Problem{Fault: InvalidValue, Path: path, Detail: "breaks its schema: " + strings.ToLower(description[:1]) + description[1:]}
}

func (k *Kind) notAmong(path fieldpath.Path, enum []any) Problem {
	var allowed []string
	for _, value := range enum {
		if value != nil && (value != "" || k.CRD != nil) {
			allowed = append(allowed, fmt.Sprint(value))
		}
	}
	return Problem{Fault: InvalidValue, Path: path, Allowed: allowed, Detail: "must be one of " + strings.Join(allowed, ", ")}
}

var formatWords = map[string]string{
	"quantity":  "a quantity such as 500m or 1Gi",
	"byte":      "base64",
	"date-time": "a time such as 2006-01-02T15:04:05Z",
}

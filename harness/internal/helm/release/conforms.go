package release

import (
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/chartrig/chartrig/harness/internal/memo"
)

// A schemaCache spares each case the validation of the defaults that it does not touch.
type schemaCache struct {
	verdicts memo.Cache[untouched, bool]
	splits   memo.Map[*jsonschema.Schema, bool]
}

// An untouched entry is a scalar, or a map of a baseline, which never changes, with the schema that applies to it.
type untouched struct {
	schema  *jsonschema.Schema
	scalar  any
	address unsafe.Pointer
}

// validate leaves it to the library to say what is wrong.
func (c *schemaCache) validate(schema *jsonschema.Schema, merged mergedValues) error {
	if merged.touched != nil && c.conforms(schema, merged.data, merged.touched) {
		return nil
	}
	return schema.Validate(merged.data)
}

// conforms reports whether a schema accepts a part of the merged values.
func (c *schemaCache) conforms(schema *jsonschema.Schema, data any, touched pathSet) bool {
	mapping, isMap := data.(map[string]any)
	if !isMap || touched == nil || !c.splits.Get(schema, func() bool { return splitsByKey(schema) }) {
		return schema.Validate(data) == nil
	}
	for _, key := range schema.Required {
		if _, isPresent := mapping[key]; !isPresent {
			return false
		}
	}
	for key, value := range mapping {
		property := schema.Properties[key]
		if property == nil {
			property, _ = schema.AdditionalProperties.(*jsonschema.Schema)
		}
		if property == nil && schema.AdditionalProperties == false || property != nil && !c.entryConforms(property, key, value, touched) {
			return false
		}
	}
	return true
}

func (c *schemaCache) entryConforms(schema *jsonschema.Schema, key string, value any, touched pathSet) bool {
	below, isTouched := touched[key]
	isShared := !isTouched
	entry := untouched{schema: schema}
	switch value := value.(type) {
	case nil, bool, string, float64:
		entry.scalar = value
	case map[string]any:
		entry.address = reflect.ValueOf(value).UnsafePointer()
		isShared = isShared && value != nil
	default:
		isShared = false
	}
	if !isShared {
		return c.conforms(schema, value, below)
	}
	return c.verdicts.Get(entry, func() bool { return schema.Validate(value) == nil })
}

// splitFields are the fields of a compiled schema that conforms applies itself, or that restrict nothing.
var splitFields = []string{
	"Types", "Required", "Properties", "AdditionalProperties",
	"DraftVersion", "Location", "ID", "Title", "Description", "Default", "Comment", "ReadOnly", "WriteOnly", "Examples", "Deprecated",
}

// splitsByKey reports whether a schema accepts a map just if it has the right keys, and each entry is valid by itself.
func splitsByKey(schema *jsonschema.Schema) bool {
	for field, value := range reflect.ValueOf(*schema).Fields() {
		if field.IsExported() && !value.IsZero() && !slices.Contains(splitFields, field.Name) {
			return false
		}
	}
	// Below an $id, a dynamic reference leads elsewhere if the validation starts there.
	hasID := func(below *jsonschema.Schema) bool { return below != nil && below.ID != "" }
	additional, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	if hasID(additional) || slices.ContainsFunc(slices.Collect(maps.Values(schema.Properties)), hasID) {
		return false
	}
	return schema.Types == nil || slices.Contains(schema.Types.ToStrings(), "object")
}

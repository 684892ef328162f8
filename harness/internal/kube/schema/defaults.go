package schema

import (
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// withDefaults copies data, and fills in the defaults of a catalogue's schema as a server does for a CRD's. Filling
// lists the schemas whose defaults enclose data. They are not applied again, since a recursive schema would never end.
func withDefaults(data any, schema *jsonschema.Schema, filling []*jsonschema.Schema) any {
	for _, part := range partsOf(schema, nil) {
		switch given := data.(type) {
		case map[string]any:
			data = fieldsWithDefaults(given, part, filling)
		case []any:
			items := make([]any, len(given))
			for i, item := range given {
				itemSchema := part.Items2020
				if i < len(part.PrefixItems) {
					itemSchema = part.PrefixItems[i]
				}
				items[i] = withDefaults(item, itemSchema, filling)
			}
			data = items
		}
	}
	return data
}

func fieldsWithDefaults(given map[string]any, schema *jsonschema.Schema, filling []*jsonschema.Schema) map[string]any {
	mapping := make(map[string]any, len(given))
	maps.Copy(mapping, given)
	others, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	for name, value := range given {
		if field := schema.Properties[name]; field != nil {
			mapping[name] = withDefaults(value, field, filling)
		} else if len(schema.PatternProperties) == 0 {
			mapping[name] = withDefaults(value, others, filling)
		}
	}
	for name, field := range schema.Properties {
		if value, present := given[name]; value != nil || present && field.Validate(nil) == nil {
			continue
		}
		for _, part := range partsOf(field, nil) {
			if part.Default != nil && *part.Default != nil && !slices.Contains(filling, part) {
				mapping[name] = withDefaults(*part.Default, field, append(slices.Clip(filling), part))
				break
			}
		}
	}
	return mapping
}

// partsOf appends a schema to parts, with those that always apply together with it, as through $ref and allOf.
func partsOf(schema *jsonschema.Schema, parts []*jsonschema.Schema) []*jsonschema.Schema {
	if schema == nil || slices.Contains(parts, schema) {
		return parts
	}
	parts = partsOf(schema.Ref, append(parts, schema))
	for _, each := range schema.AllOf {
		parts = partsOf(each, parts)
	}
	return parts
}

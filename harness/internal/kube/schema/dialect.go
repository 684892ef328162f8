package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A catalogue's file is in the dialect of CRDs, in a draft of JSON Schema, or in a mix of them.

var (
	// namedKeywords hold a schema for each name, and dataKeywords hold no schema at all.
	namedKeywords = strings.Fields("properties patternProperties definitions $defs dependencies dependentSchemas")
	dataKeywords  = strings.Fields("const enum default example examples dependentRequired x-kubernetes-validations")

	// No validator here can enforce these and say where they fail.
	unsupportedKeywords = strings.Fields("divisibleBy extends disallow contentSchema")
	unsupportedFormats  = strings.Fields("idn-email idn-hostname")
)

// walkSchemas visits a schema and all below it, with the keys that lead to each. It also enters the keywords
// that it does not know, since a reference may point there.
func walkSchemas(data any, route []string, visit func(schema map[string]any, route []string)) {
	switch data := data.(type) {
	case []any:
		for i, item := range data {
			walkSchemas(item, append(slices.Clip(route), fmt.Sprint(i)), visit)
		}
	case map[string]any:
		visit(data, route)
		for _, keyword := range slices.Sorted(maps.Keys(data)) {
			below := append(slices.Clip(route), keyword)
			if named, isMap := data[keyword].(map[string]any); isMap && slices.Contains(namedKeywords, keyword) {
				for _, name := range slices.Sorted(maps.Keys(named)) {
					walkSchemas(named[name], append(slices.Clip(below), name), visit)
				}
			} else if !slices.Contains(dataKeywords, keyword) {
				walkSchemas(data[keyword], below, visit)
			}
		}
	}
}

// checkSupported refuses a schema with a keyword that nothing would enforce. Kubernetes' own keywords are enforced
// only at the places in typed, which outlineOf lists as JSON pointers.
func checkSupported(root any, typed map[string]bool) (err error) {
	walkSchemas(root, nil, func(schema map[string]any, route []string) {
		place := pointer(route)
		for _, keyword := range slices.Sorted(maps.Keys(schema)) {
			switch format, _ := schema[keyword].(string); {
			case err != nil:
			case slices.Contains(unsupportedKeywords, keyword):
				err = fmt.Errorf("the keyword %s at %s is not supported", keyword, place)
			case keyword == "format" && slices.Contains(unsupportedFormats, format):
				err = fmt.Errorf("the format %s at %s is not supported", format, place)
			case restrictsOnServer(keyword, schema[keyword]) && !typed[place]:
				err = fmt.Errorf("%s at %s cannot be enforced: only properties, additionalProperties and items may lead there, each with one type", keyword, place)
			}
		}
	})
	return err
}

func pointer(route []string) string { return strings.Join(append([]string{"#"}, route...), "/") }

func restrictsOnServer(keyword string, value any) bool {
	return keyword == "x-kubernetes-validations" && value != nil ||
		keyword == "x-kubernetes-list-type" && value != "atomic" ||
		keyword == "x-kubernetes-embedded-resource" && value == true
}

// completeRoot gives a schema what every object has, whether or not its author has listed it.
func completeRoot(root map[string]any) {
	if root["type"] == nil {
		root["type"] = "object"
	}
	if root["properties"] == nil {
		root["properties"] = map[string]any{}
	}
	properties, isMap := root["properties"].(map[string]any)
	if !isMap {
		return
	}
	for name, jsonType := range map[string]string{"apiVersion": "string", "kind": "string", "metadata": "object"} {
		if properties[name] == nil {
			properties[name] = map[string]any{"type": jsonType}
		}
	}
	// The built-in ObjectMeta stands in for a catalogue's own.
	metadata, _ := properties["metadata"].(map[string]any)
	if target, _ := metadata["$ref"].(string); strings.Contains(strings.ToLower(target), "objectmeta") {
		delete(metadata, "$ref")
		metadata["type"] = "object"
	}
	// A CRD can limit only the names in metadata, so a schema that was made of one lists no more.
	if listed, _ := metadata["properties"].(map[string]any); listed != nil && metadata["additionalProperties"] == false {
		for _, name := range objectMetaFields {
			if listed[name] == nil {
				listed[name] = map[string]any{}
			}
		}
	}
}

var objectMetaFields = strings.Fields(`name generateName namespace labels annotations finalizers ownerReferences uid resourceVersion
	generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds managedFields selfLink`)

// toNewestDraft rewrites a schema in place as one of draft 2020-12. A validator passes over the keywords that
// the declared draft lacks, and in this one all of them count.
func toNewestDraft(root any) {
	walkSchemas(root, nil, func(schema map[string]any, route []string) {
		delete(schema, "$schema")
		isolatePropertyNames(schema, route)
		if id, _ := schema["$id"].(string); strings.HasPrefix(id, "#") {
			delete(schema, "$id")
			if len(id) > 1 && !strings.Contains(id, "/") {
				schema["$anchor"] = id[1:]
			}
		}
		for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
			if limit, bounded := schema[bound].(json.Number); bounded && schema[exclusive] == true {
				schema[exclusive] = limit
			} else if schema[exclusive] == false {
				delete(schema, exclusive)
			}
		}
		if tuple, isTuple := schema["items"].([]any); isTuple && schema["prefixItems"] == nil {
			schema["prefixItems"], schema["items"] = tuple, true
		}
		if rest, present := schema["additionalItems"]; present && schema["prefixItems"] != nil && (schema["items"] == true || schema["items"] == nil) {
			schema["items"] = rest
		} else if schema["items"] == true && schema["prefixItems"] != nil {
			delete(schema, "items") // which would leave unevaluatedItems nothing to look at
		}
		if schema["x-kubernetes-preserve-unknown-fields"] == true && schema["additionalProperties"] == false {
			delete(schema, "additionalProperties") // as the converters that write catalogues leave it
		}
		if schema["x-kubernetes-int-or-string"] == true || schema["format"] == "int-or-string" && schema["type"] == "string" {
			schema["type"] = []any{"string", "integer"}
		}
		if schema["nullable"] == true {
			allowNull(schema)
		}
	})
}

// isolatePropertyNames moves the keyword propertyNames into an allOf. The validator overwrites the location of that
// keyword's errors as it goes on, but the error of the allOf keeps the right one.
func isolatePropertyNames(schema map[string]any, route []string) {
	names, present := schema["propertyNames"]
	others, isList := schema["allOf"].([]any)
	isolated := len(schema) == 1 && len(route) >= 2 && route[len(route)-2] == "allOf"
	if present && !isolated && (isList || schema["allOf"] == nil) {
		schema["allOf"] = append(others, map[string]any{"propertyNames": names})
		delete(schema, "propertyNames")
	}
}

func typesOf(schema map[string]any) []any {
	if name, isOne := schema["type"].(string); isOne {
		return []any{name}
	}
	names, _ := schema["type"].([]any)
	return slices.Clone(names)
}

func allowNull(schema map[string]any) {
	if types := typesOf(schema); len(types) > 0 && !slices.Contains(types, "null") {
		schema["type"] = append(types, "null")
	}
	if values, isEnum := schema["enum"].([]any); isEnum {
		schema["enum"] = append(values, nil)
	}
}

var outlineKeywords = strings.Fields(`default format x-kubernetes-validations x-kubernetes-list-type x-kubernetes-list-map-keys
	x-kubernetes-int-or-string x-kubernetes-embedded-resource x-kubernetes-preserve-unknown-fields`)

// outlineOf returns the part of a schema that a CRD can hold: its fields with their types, defaults and CEL rules. The
// outline accepts all that the schema does. If typed is not nil, it receives each place that has exactly one type and
// lies only below such places.
func outlineOf(data any, route []string, typed map[string]bool) map[string]any {
	schema, _ := data.(map[string]any)
	types := typesOf(schema)
	outline := map[string]any{"nullable": len(types) == 0 || slices.Contains(types, "null")}
	types = slices.DeleteFunc(types, func(name any) bool { return name == "null" })
	switch {
	case schema["x-kubernetes-int-or-string"] == true:
		outline["nullable"] = schema["nullable"] == true
	case len(types) == 1:
		outline["type"] = types[0]
	default:
		typed = nil
	}
	if typed != nil {
		typed[pointer(route)] = true
	}
	for _, keyword := range outlineKeywords {
		if value := schema[keyword]; value != nil && (keyword != "format" || outline["type"] != nil) {
			outline[keyword] = value
		}
	}
	if properties, isMap := schema["properties"].(map[string]any); isMap {
		fields := map[string]any{}
		for name, field := range properties {
			fields[name] = outlineOf(field, append(slices.Clip(route), "properties", name), typed)
		}
		outline["properties"] = fields
	}
	// Beside its rival, a keyword covers only some of the values, which a CRD cannot express.
	for keyword, rival := range map[string]string{"additionalProperties": "patternProperties", "items": "prefixItems"} {
		if below, isMap := schema[keyword].(map[string]any); isMap && schema[rival] == nil {
			outline[keyword] = outlineOf(below, append(slices.Clip(route), keyword), typed)
		} else if keyword == "items" && outline["type"] == "array" {
			outline[keyword] = outlineOf(nil, nil, nil) // Kubernetes wants a schema for every list's items
		}
	}
	return outline
}

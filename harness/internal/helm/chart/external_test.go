package chart

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/source"
)

func TestExternalReferences(t *testing.T) {
	for _, test := range []struct{ name, schema, want string }{
		{"within the file", `{"$schema": "http://json-schema.org/draft-07/schema#", "items": {"$ref": "#/definitions/a"}, "definitions": {"a": {}}}`, ""},
		{"each document once", `{"allOf": [
			{"$ref": "https://a.invalid/all.json#/definitions/a"},
			{"$ref": "https://a.invalid/all.json#/definitions/b"},
			{"$ref": "http://b.invalid/b.json#anchor"}]}`, "2 https://a.invalid/all.json, 4 http://b.invalid/b.json"},
		{"files", `{"allOf": [
			{"$ref": "./schemas/a.json"},
			{"$ref": "file:///b.json"}]}`, "2 ./schemas/a.json, 3 file:///b.json"},
		{"relative to an $id", `{"$id": "https://a.invalid/v1/values.json",
			"$ref": "../b.json"}`, "2 ../b.json"},
		{"escaped slashes", `{"$ref": "https:\/\/a.invalid\/a.json"}`, "1 https://a.invalid/a.json"},
		{"a metaschema", `{"$schema": "https://a.invalid/meta"}`, "1 https://a.invalid/meta"},
		{"the file's own $id", `{"$id": "https://a.invalid/values.json", "items": {"$ref": "https://a.invalid/values.json#/$defs/a"}, "$defs": {"a": {}}}`, ""},
		{"the file's own name", `{"items": {"$ref": "values.schema.json#/$defs/a"}, "$defs": {"a": {}}}`, ""},
		{"behind the file's own name", `{"items": {"$ref": "values.schema.json#/$defs/a"},
			"$defs": {"a": {"$ref": "b.json"}}}`, "2 b.json"},
		{"a copy under its $id", `{"$ref": "https://a.invalid/a.json", "$defs": {"a": {"$id": "https://a.invalid/a.json"}}}`, ""},
		{"a URN", `{"$ref": "urn:example:a"}`, ""},
		{"an unused definition", `{"$defs": {"a": {"$ref": "https://a.invalid/a.json"}}}`, ""},
		{"data", `{"default": {"$ref": "https://a.invalid/a.json"}}`, ""},
		{"no JSON", `{"$ref": "https://a.invalid/a.json"`, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			var found []string
			for _, r := range ExternalReferences(&source.File{Text: test.schema}) {
				found = append(found, fmt.Sprint(r.At.Line(), " ", r.Target))
			}
			if got := strings.Join(found, ", "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

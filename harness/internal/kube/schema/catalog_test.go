package schema_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

func TestCatalogEnforcesEveryKeyword(t *testing.T) {
	const rule = `"x-kubernetes-validations": [{"rule": "self.a < 5"}]`
	for name, row := range map[string]struct{ schema, valid, invalid string }{
		"const":                    {`{"const": "x"}`, "x", "other"},
		"$ref":                     {`{"$ref": "#/definitions/word"}`, "a", "1"},
		"beside a $ref":            {`{"$ref": "#/definitions/word", "maxLength": 1}`, "a", "ab"},
		"a $ref to a parent":       {`{"type": "object", "properties": {"a": {"$ref": "#/properties/spec"}}}`, "{a: {a: {}}}", "{a: {a: 1}}"},
		"an $id of draft 7":        {`{"$id": "#/properties/spec", "items": {"$ref": "#one"}, "definitions": {"one": {"$id": "#one", "const": 1}}}`, "[1]", "[2]"},
		"if":                       {`{"if": {"required": ["a"]}, "then": {"required": ["b"]}, "else": {"required": ["c"]}}`, "{c: 1}", "{a: 1, c: 1}"},
		"patternProperties":        {`{"patternProperties": {"^x": {"type": "integer"}}, "additionalProperties": false}`, "{x1: 1}", "{x1: a}"},
		"beside patternProperties": {`{"type": "object", "patternProperties": {"^x": true}, "additionalProperties": {"type": "string"}}`, "{x: 1}", "{b: 1}"},
		"propertyNames":            {`{"propertyNames": {"maxLength": 1}}`, "{a: 1}", "{ab: 1}"},
		"dependencies":             {`{"dependencies": {"a": ["b"]}}`, "{a: 1, b: 1}", "{a: 1}"},
		"dependentRequired":        {`{"dependentRequired": {"a": ["b"]}}`, "{b: 1}", "{a: 1}"},
		"dependentSchemas":         {`{"dependentSchemas": {"a": {"required": ["b"]}}}`, "{b: 1}", "{a: 1}"},
		"unevaluatedProperties":    {`{"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false}`, "{a: 1}", "{b: 1}"},
		"contains":                 {`{"type": "array", "contains": {"const": 1}, "maxContains": 1}`, "[1, 2]", "[1, 1]"},
		"uniqueItems":              {`{"uniqueItems": true}`, "[1, 2]", "[1, 1]"},
		"a tuple":                  {`{"items": [{"type": "string"}]}`, "[a, 1]", "[1]"},
		"additionalItems":          {`{"items": [{"type": "string"}], "additionalItems": false}`, "[a]", "[a, b]"},
		"prefixItems":              {`{"type": "array", "prefixItems": [{"type": "string"}], "items": {"type": "integer"}}`, "[a, 1]", "[a, b]"},
		"unevaluatedItems":         {`{"items": [{}], "unevaluatedItems": false}`, "[a]", "[a, b]"},
		"a bound of draft 4":       {`{"minimum": 1, "exclusiveMinimum": true, "not": {"const": 3}}`, "2", "1"},
		"a bound of draft 6":       {`{"exclusiveMaximum": 2}`, "1", "2"},
		"boolean schemas":          {`{"properties": {"a": true, "b": false}}`, "{a: 1}", "{b: 1}"},
		"below oneOf":              {`{"oneOf": [{"const": 1}, {"const": 2}]}`, "1", "3"},
		"a format of both":         {`{"type": "string", "format": "ipv4"}`, "10.0.0.1", "ten"},
		"a format with no type":    {`{"format": "email"}`, "a@example.com", "a"},
		"a format with two types":  {`{"type": ["string", "null"], "format": "date"}`, `"2020-01-02"`, "never"},
		"a format of JSON Schema":  {`{"type": "string", "format": "regex"}`, "a", `"("`},
		"a format of Kubernetes":   {`{"allOf": [{"format": "cidr"}]}`, "10.0.0.0/8", "ten"},
		"a duration":               {`{"format": "duration"}`, "30s", "long"},
		"contentEncoding":          {`{"contentEncoding": "base64"}`, "YQ==", `"!"`},
		"nullable":                 {`{"items": {"type": "string", "nullable": true}, "uniqueItems": true}`, "[null]", "[1]"},
		"a null field":             {`{"properties": {"a": {"$ref": "#/definitions/word"}, "b": {"$ref": "#/definitions/word"}}, "required": ["b"]}`, "{a: null, b: x}", "{b: null}"},
		"a field named const":      {`{"properties": {"const": {"type": "string"}, "extends": {"const": 1}}}`, "{const: a}", "{extends: 2}"},
		"a default":                {`{"properties": {"a": {"default": 1, "const": 1}}, "required": ["a"]}`, "{}", "{a: 2}"},
		"a default behind a $ref":  {`{"$ref": "#/properties/spec/$defs/a", "$defs": {"a": {"required": ["a"], "properties": {"a": {"default": 1, "const": 1}}}}}`, "{a: null}", "{a: 2}"},
		"a default in items":       {`{"items": {"allOf": [{"required": ["a"], "properties": {"a": {"$ref": "#/properties/spec/$defs/a"}}}]}, "$defs": {"a": {"default": 1, "const": 1}}}`, "[{}]", "[{a: 2}]"},
		"a default within itself":  {`{"type": "object", "default": {}, "properties": {"a": {"$ref": "#/properties/spec"}}}`, "{}", "{a: 1}"},
		"a relative uri":           {`{"type": "string", "format": "uri"}`, "https://example.com/a", "/a"},
		"int-or-string":            {`{"type": "string", "format": "int-or-string"}`, "1", "true"},
		"a rule beside const":      {`{"type": "object", "properties": {"a": {"type": "integer"}, "b": {"const": 1}}, ` + rule + `}`, "{a: 1}", "{a: 5}"},
		"a rule with two types":    {`{"type": ["object", "null"], "properties": {"a": {"type": "integer"}}, ` + rule + `}`, "{a: 1}", "{a: 5}"},
		"a set with two types":     {`{"type": ["array", "null"], "items": {"type": "string"}, "x-kubernetes-list-type": "set"}`, "[a, b]", "[a, a]"},
	} {
		for _, draft := range []string{"", "http://json-schema.org/draft-04/schema#", "http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"} {
			t.Run(name, func(t *testing.T) {
				text := `{"$schema": "` + draft + `", "additionalProperties": false, "definitions": {"word": {"type": "string"}}, "properties": {"spec": ` + row.schema + `}}`
				cluster := withCatalog(t, "", "thing_v1.json", text)
				if _, err := cluster.Lookup("example.com/v1/Thing"); err != nil {
					t.Fatal(err)
				}
				if paths := faults(t, cluster, thing("spec: "+row.valid)); len(paths) > 0 {
					t.Errorf("%s is refused at %v", row.valid, paths)
				}
				if paths := faults(t, cluster, thing("spec: "+row.invalid)); len(paths) != 1 || !strings.HasPrefix(paths[0], "spec") {
					t.Errorf("%s is refused at %v", row.invalid, paths)
				}
			})
		}
	}
}

func TestCatalogRefusesWhatItCannotEnforce(t *testing.T) {
	for text, want := range map[string]string{
		`{"$ref": "urn:example:thing"}`:                               "may lead only to a file in",
		`{"$ref": "../thing.json"}`:                                   "may lead only to a file in",
		`{"$ref": "#/definitions/absent"}`:                            "absent",
		`{"properties": {"spec": {"format": "idn-email"}}}`:           "idn-email at #/properties/spec",
		`{"properties": {"spec": {"divisibleBy": 2}}}`:                "divisibleBy",
		`{"allOf": [{"x-kubernetes-validations": [{"rule": "1"}]}]}`:  "x-kubernetes-validations at #/allOf/0",
		`{"properties": {"spec": {"x-kubernetes-list-type": "set"}}}`: "x-kubernetes-list-type at #/properties/spec",
		`{"properties": {"spec": {"required": true}}}`:                "required",
		`[]`: "cannot be used",
	} {
		if _, err := withCatalog(t, "", "thing_v1.json", text).Lookup("example.com/v1/Thing"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

func TestCatalogOfFalse(t *testing.T) {
	if paths := faults(t, withCatalog(t, "", "thing_v1.json", "false"), thing("spec: {}")); len(paths) != 1 {
		t.Errorf("the object is refused at %v", paths)
	}
}

func TestCatalogFollowsReferencesToItsFiles(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"thing_v1.json": `{"properties": {"metadata": {"$ref": "absent.json#/ObjectMeta"}, "spec": {"$ref": "shared.json#/definitions/size"}}}`,
		"shared.json":   `{"$schema": "http://json-schema.org/draft-04/schema#", "definitions": {"size": {"const": 1}}}`,
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	catalog, err := schema.OpenCatalog([]string{folder})
	if err != nil {
		t.Fatal(err)
	}
	cluster := newCluster(t, 34)
	cluster.Catalog = catalog
	if valid, invalid := faults(t, cluster, thing("spec: 1")), faults(t, cluster, thing("spec: 2")); len(valid) != 0 || len(invalid) != 1 {
		t.Errorf("1 is refused at %v, and 2 at %v", valid, invalid)
	}
}

func TestCatalogClosesMetadata(t *testing.T) {
	cluster := withCatalog(t, "", "thing_v1.json", `{"properties": {"metadata": {"additionalProperties": false, "properties": {"labels": {}}}}}`)
	if paths := faults(t, cluster, "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a, namespace: b, lables: {}}}"); len(paths) != 1 || paths[0] != "metadata.lables" {
		t.Errorf("the object is refused at %v", paths)
	}
}

package kustomize

import (
	"encoding/json"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func TestPatchKeepsEachObjectAtItsIndex(t *testing.T) {
	var objects []map[string]any
	for _, name := range []string{"replaced", "deleted", "renamed", "same"} {
		objects = append(objects, manifest.Parse("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}").Objects[0].Data)
	}
	var overlay Overlay
	if err := json.Unmarshal([]byte(`{"patches": [
		{"patch": "{apiVersion: v1, kind: ConfigMap, metadata: {name: replaced, annotations: {$patch: replace, a: b}}}"},
		{"patch": "{apiVersion: v1, kind: ConfigMap, metadata: {name: deleted}, $patch: delete}"},
		{"patch": "- {op: replace, path: /metadata/name, value: other}", "target": {"name": "renamed"}}
	]}`), &overlay); err != nil {
		t.Fatal(err)
	}
	var got []any
	for _, data := range testchart.Must(Patch(objects, overlay)) {
		got = append(got, data["metadata"])
	}
	if want := `[{"annotations":{"a":"b"},"name":"replaced"},null,{"name":"other"},{"name":"same"}]`; string(encode(got)) != want {
		t.Errorf("got %s", encode(got))
	}
}

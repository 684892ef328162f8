package release

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func TestValuesSchemasReachNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	local := testchart.Write(t, map[string]string{"v1/text.json": `{"$ref": "number.json"}`, "v1/number.json": `{"type": "number"}`, "v1/loop.json": `{"$ref": "loop.json"}`})
	remote := `{"properties": {"text": {"$ref": "` + server.URL + `/v1/text.json"}}}`
	doubling := `{"$ref": "#/$defs/d0", "$defs": {"d60": {}`
	for i := range 60 {
		doubling += fmt.Sprintf(`, "d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1)
	}
	const applies = "text: got string, want number"
	for _, test := range []struct {
		name, schema string
		copies       map[string]string
		want         string
	}{
		{"a remote reference", "\n" + remote, nil, "values.schema.json:2: the schema refers to " + server.URL + "/v1/text.json: it is not downloaded; run `chartrig fetch`, or name a copy with --schema-ref"},
		{"a remote metaschema", `{"$schema": "` + server.URL + `/meta"}`, nil, "--schema-ref"},
		{"its copy", remote, map[string]string{server.URL + "/v1/text.json": filepath.Join(local, "v1/number.json")}, applies},
		{"a folder of copies", remote, map[string]string{server.URL + "/": local}, applies},
		{"a copy's own reference", remote, map[string]string{server.URL + "/v1/text.json": filepath.Join(local, "v1/text.json")}, "/v1/number.json=PATH"},
		{"a copy under $defs", `{"$defs": {"a": {"$id": "` + server.URL + `/v1/text.json", "type": "number"}}, ` + remote[1:], nil, applies},
		{"a file", `{"$ref": "file://` + filepath.ToSlash(local) + `/v1/number.json"}`, nil, "may read no other file"},
		{"a file of the chart", `{"$ref": "values.yaml"}`, nil, "may read no other file"},
		{"a cycle", `{"$ref": "#"}`, nil, "the $ref to # leads back to itself"},
		{"a longer cycle", `{"items": {"$ref": "#/$defs/a"}, "$defs": {"a": {"$ref": "#/$defs/b"}, "b": {"anyOf": [{"$ref": "#/$defs/a"}]}}, "properties": {"list": {"$ref": "#/items"}}}`, nil, "leads back to itself"},
		{"a cycle among copies", `{"$ref": "` + server.URL + `/v1/loop.json"}`, map[string]string{server.URL: local}, "leads back to itself"},
		{"a tree", `{"additionalProperties": {"$ref": "#"}}`, nil, ""},
		{"references that double", doubling + "}}", nil, "more than 100000 schemas"},
		{"depth", strings.Repeat(`{"not":`, 5000) + "{}" + strings.Repeat("}", 5000), nil, "nested too deep"},
	} {
		t.Run(test.name, func(t *testing.T) {
			folder := testchart.Write(t, map[string]string{chart.SchemaFile: test.schema, "templates/a.yaml": ""})
			testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
				r := releaseOf(t, folder, chart.Options{Helm: helm, SchemaRefs: test.copies}, "")
				_, err := r.Render(t.Context(), target)
				testchart.WantError(t, err, test.want)
				// What --verify runs must not look at the schema, whatever became of it above.
				_, err = r.reference(t.Context(), target)
				testchart.WantError(t, err, "")
			})
		})
	}
}

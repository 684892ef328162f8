package assert_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

const withStrings = `
kind: ConfigMap
data:
  app.yaml: |
    debug: yes
    server:
      port: 80
      users: [{name: ann}, {name: bob}]
    inner: '{"a": 1}'
  app.json: "{\n\t\"on\": \"yes\",\n\t\"url\": \"a\\/b\"\n}"
  many: |
    # a comment
    ---
    size: 1
    ---
    size: 2
  broken: "a: 1\nb: c: d\n"
  unended: "text: |\n  a"
  empty: ""
  encoded: YTogMQ==
  x[fromYaml]: plain
list: [{id: "[fromYaml]", text: "a: 1"}]
`

func TestPathsIntoStrings(t *testing.T) {
	r := &assert.Render{Templates: []assert.Template{{
		Name: "templates/a.yaml", Documents: []assert.Document{{Content: assert.KubernetesContent(manifest.Parse(withStrings).Data)}},
	}}}
	// A failure is given as its field, the line within that, and its message.
	for _, row := range []struct{ name, assertion, want string }{
		{"a number", `equal: {path: 'data["app.yaml"][fromYaml].server.port', value: 80}`, ""},
		{"YAML as Helm reads it", `equal: {path: 'data["app.yaml"][fromYaml].debug', value: true}`, ""},
		{"a filter", `exists: {path: 'data["app.yaml"][fromYaml].server.users[?(@.name == "bob")]'}`, ""},
		{"JSON as JSON", `isSubset: {path: 'data["app.json"][fromJson]', content: {"on": "yes", url: a/b}}`, ""},
		{"Base64", `equal: {path: 'data.encoded[b64dec][fromYaml].a', value: 1}`, ""},
		{"no newline is added", `equal: {path: 'data.unended[fromYaml].text', value: a}`, ""},
		{"an empty string", `equal: {path: 'data.empty[fromYaml]', value: null}`, ""},
		{"a selector", `documentSelector: {path: 'data.many[fromYaml].size', value: 2}, hasDocuments: {count: 1}`, ""},
		{"the word in a key", `equal: {path: 'data["x[fromYaml]"]', value: plain}`, ""},
		{"the word in a filter", `equal: {path: 'list[?(@.id == "[fromYaml]")].text[fromYaml].a', value: 1}`, ""},
		{
			"another value", `equal: {path: 'data["app.yaml"][fromYaml].server', value: {port: 81}}`,
			`data["app.yaml"]:3: expected data["app.yaml"][fromYaml].server.port to be 81, but found 80`,
		},
		{
			"a line of JSON", `equal: {path: 'data["app.json"][fromJson].url', value: c}`,
			`data["app.json"]:3: expected data["app.json"][fromJson].url to be "c", but found "a/b"`,
		},
		{
			"a string in a string", `equal: {path: 'data["app.yaml"][fromYaml].inner[fromJson].a', value: 2}`,
			`data["app.yaml"]:5: expected data["app.yaml"][fromYaml].inner[fromJson].a to be 2, but found 1`,
		},
		{
			"every document", `equal: {path: 'data.many[fromYaml].size', value: 1}`,
			`data.many:5: expected data.many[fromYaml].size to be 1, but found 2`,
		},
		{
			"a mistyped key", `notEqual: {path: 'data["app.yaml"][fromYaml].server.prot', value: 1}`,
			`data["app.yaml"]:0: expected data["app.yaml"][fromYaml].server.prot not to be 1, but it does not exist: data["app.yaml"][fromYaml].server has only port, users`,
		},
		{"broken YAML is no absence", `notExists: {path: 'data.broken[fromYaml].z'}`, `data.broken:2: data.broken is not YAML: line 2: `},
		{"other text is no absence", `notExists: {path: 'data.encoded[fromYaml].a'}`, `data.encoded:1: data.encoded holds no map or list in YAML, but "YTogMQ=="`},
		{"YAML is no JSON", `exists: {path: 'data.many[fromJson]'}`, `data.many:1: data.many is not JSON: line 1: `},
		{"nothing is no JSON", `exists: {path: 'data.empty[fromJson]'}`, `data.empty:1: data.empty is not JSON`},
		{"no Base64", `exists: {path: 'kind[b64dec]'}`, `kind:0: kind is not Base64: "ConfigMap"`},
		{"no string", `notExists: {path: 'list[0][fromYaml].a'}`, `list[0]:0: list[0] is {id: "[fromYaml]", text: "a: 1"}, and [fromYaml] needs a string`},
	} {
		t.Run(row.name, func(t *testing.T) {
			a, node := read(t, row.assertion, false)
			if node.Err() != nil {
				t.Fatal(node.Err())
			}
			got := ""
			for _, f := range a.Check(r).Failures {
				got += fmt.Sprintf("%s:%d: %s", f.Path, f.TextLine, f.Message)
			}
			if !strings.HasPrefix(got, row.want) || row.want == "" && got != "" {
				t.Errorf("got  %s\nwant %s", got, row.want)
			}
		})
	}
}

func TestASuiteHasNoPathsIntoStrings(t *testing.T) {
	_, node := read(t, `exists: {path: 'data.a[fromYaml].b'}`, true)
	if err := node.Err(); err == nil || !strings.Contains(err.Error(), "works only in a config") {
		t.Errorf("got %v", err)
	}
}

package assert_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

var files = []struct{ name, text string }{
	{"templates/NOTES.txt", "\nOpen  \nport 80\n"},
	{"templates/empty.yaml", ""},
	{"templates/pod.yaml", `
apiVersion: v1
kind: Pod
metadata: {name: web, namespace: shop, labels: {app.kubernetes.io/name: web, tier: front}, annotations: {}}
secret: aHVudGVyMg==
switch: yes
large: 1e+06
nothing:
files: {all: ["\na \nb\n"]}
spec:
  replicas: 3
  initContainers: [{name: setup, image: "setup:latest"}]
  containers:
    - {name: app, image: "app:1", args: [a, b, a], resources: {limits: {cpu: 1}}}
    - {name: proxy, image: "proxy:2", args: [c, d, e]}
`},
	{"templates/services.yaml", "{apiVersion: v1, kind: Service, metadata: {name: a}}\n---\n{apiVersion: v1, kind: Service, metadata: {name: b}}"},
}

func rendered(t *testing.T, inSuite bool) *assert.Render {
	t.Helper()
	r, id := &assert.Render{}, 0
	for _, file := range files {
		template := assert.Template{Name: file.name}
		for _, part := range manifest.Split(file.text) {
			content := assert.TextContent(file.text)
			var data any
			if isYAML := strings.HasSuffix(file.name, ".yaml"); isYAML && !inSuite {
				content = assert.KubernetesContent(manifest.Parse(part.Text).Data)
			} else if isYAML {
				if err := yaml.Unmarshal([]byte(part.Text), &data); err != nil {
					t.Fatal(err)
				}
				content = assert.NewContent(data)
			}
			template.Documents, id = append(template.Documents, assert.Document{Content: content, ID: id}), id+1
		}
		r.Templates = append(r.Templates, template)
	}
	return r
}

func read(t *testing.T, text string, inSuite bool) (*assert.Assertion, decode.Node) {
	t.Helper()
	file := &source.File{Path: "test.yaml", Text: "{" + text + "}"}
	node, err := decode.Parse(file)
	if nodes, _ := decode.ParseLenient(file); err != nil {
		t.Fatal(err)
	} else if inSuite {
		node = nodes[0]
	}
	return assert.Parse(node, nil), node
}

// check returns the messages of an assertion's failures. A snapshot holds "web", and a render fails if the
// assertion is marked with the key x-fails.
func check(t *testing.T, text string, inSuite bool) string {
	t.Helper()
	a, node := read(t, text, inSuite)
	if node.Err() != nil || len(node.Notes()) > 0 {
		t.Fatal(node.Err(), node.Notes())
	}
	r := rendered(t, inSuite)
	if strings.Contains(text, "x-fails") {
		r = &assert.Render{Failure: &assert.RenderFailure{Template: "templates/pod.yaml", Messages: []string{"set a (host)"}}}
	}
	r.Snapshot = func(string) (string, error) {
		if a.Type == "matchSnapshotRaw" {
			return `"Open\nport 80\n"`, nil
		}
		return "web\n", nil
	}
	var messages []string
	for _, failure := range a.Check(r).Failures {
		messages = append(messages, failure.Message)
	}
	return strings.Join(messages, "\n")
}

// claims has, for each type and its antonym, parameters that hold and parameters that do not.
var claims = []struct{ name, antonym, template, holds, fails string }{
	{"equal", "notEqual", "pod.yaml", `{path: spec.replicas, value: 3}`, `{path: spec.replicas, value: "3"}`},
	{"equal", "notEqual", "pod.yaml", `{path: secret, value: hunter2, decodeBase64: true}`, `{path: secret, value: hunter2}`},
	{"equal", "notEqual", "pod.yaml", `{path: 'metadata.labels["app.kubernetes.io/name"]', value: web}`, `{path: metadata.labels, value: {tier: front}}`},
	{"equal", "notEqual", "pod.yaml", `{path: 'spec.containers[?(@.name == "proxy")].image', value: "proxy:2"}`, `{path: "spec.containers[-1].name", value: app}`},
	{"equalRaw", "notEqualRaw", "NOTES.txt", `{value: "Open\nport 80\n"}`, `{value: Open}`},
	{"exists", "notExists", "pod.yaml", `{path: nothing}`, `{path: spec.volumes}`},
	{"isNotNull", "isNull", "pod.yaml", `{path: nothing}`, `{path: "spec.containers[2]"}`},
	{"isNullOrEmpty", "isNotNullOrEmpty", "pod.yaml", `{path: nothing}`, `{path: spec.replicas}`},
	{"isEmpty", "isNotEmpty", "pod.yaml", `{path: metadata.annotations}`, `{path: metadata.labels}`},
	{"contains", "notContains", "pod.yaml", `{path: spec.containers, content: {name: app}, any: true}`, `{path: spec.containers, content: {name: app}}`},
	{"contains", "notContains", "pod.yaml", `{path: "spec.containers[0].args", content: a, count: 2}`, `{path: "spec.containers[0].args", content: a, count: 1}`},
	{"isSubset", "isNotSubset", "pod.yaml", `{path: metadata, content: {name: web}}`, `{path: metadata, content: {labels: {tier: front}}}`},
	{"isType", "isNotType", "pod.yaml", `{path: spec.replicas, type: int}`, `{path: spec.replicas, type: string}`},
	{"lengthEqual", "notLengthEqual", "pod.yaml", `{path: spec.containers, count: 2}`, `{path: metadata.labels, count: 0}`},
	{"lengthEqual", "notLengthEqual", "pod.yaml", `{paths: ["spec.containers[0].args", "spec.containers[1].args"]}`, `{paths: [spec.containers, spec.initContainers]}`},
	{"greaterOrEqual", "notGreaterOrEqual", "pod.yaml", `{path: spec.replicas, value: 3}`, `{path: spec.replicas, value: 3.5}`},
	{"lessOrEqual", "notLessOrEqual", "pod.yaml", `{path: metadata.name, value: web}`, `{path: spec.replicas, value: 2}`},
	{"matchRegex", "notMatchRegex", "pod.yaml", `{path: "spec.containers[*].image", pattern: ':\d$'}`, `{path: secret, pattern: "^aH", decodeBase64: true}`},
	{"matchRegexRaw", "notMatchRegexRaw", "NOTES.txt", `{pattern: 'port \d+'}`, `{pattern: Close}`},
	{"failedTemplate", "notFailedTemplate", "pod.yaml", `{}, x-fails: 1`, `{}`},
	{"failedTemplate", "", "pod.yaml", `{errorMessage: set a (host)}, x-fails: 1`, `{errorMessage: set a}, x-fails: 1`},
	{"failedTemplate", "", "pod.yaml", `{errorPattern: "a (host"}, x-fails: 1`, `{errorPattern: "^host"}, x-fails: 1`},
	{"isKind", "", "services.yaml", `{of: Service}`, `{of: Pod}`},
	{"isAPIVersion", "", "services.yaml", `{of: v1}`, `{of: apps/v1}`},
	{"hasDocuments", "", "services.yaml", `{count: 2}`, `{count: 1}`},
	{"containsDocument", "", "services.yaml", `{kind: Service, apiVersion: v1, name: b, any: true}`, `{kind: Service, apiVersion: v1, namespace: shop}`},
	{"matchSnapshot", "", "pod.yaml", `{path: metadata.name}`, `{path: kind}`},
	{"matchSnapshot", "", "pod.yaml", `{path: kind, matchRegex: {pattern: Pod}}`, `{path: metadata.name, notMatchRegex: {pattern: web}}`},
	{"matchSnapshotRaw", "", "NOTES.txt", `{}`, `{}, not: true`},
}

func TestEveryTypePassesAndFails(t *testing.T) {
	untested := assert.Types()
	for _, row := range claims {
		untested = slices.DeleteFunc(untested, func(name string) bool { return name == row.name || name == row.antonym })
		for _, inSuite := range []bool{true, false} {
			expect := func(name, parameters string, passes bool) {
				text := fmt.Sprintf("template: %s, %s: %s", row.template, name, parameters)
				if message := check(t, text, inSuite); (message == "") != passes {
					t.Errorf("%s (in a suite: %t): should pass: %t, but the failures are %q", text, inSuite, passes, message)
				}
			}
			expect(row.name, row.holds, true)
			expect(row.name, row.fails, false)
			if row.antonym != "" {
				expect(row.antonym, row.holds, inSuite && row.antonym == "notGreaterOrEqual")
				expect(row.antonym, row.fails, true)
				expect(row.antonym, row.holds+", not: true", true)
				expect(row.name, row.fails+", not: true", true)
			}
		}
	}
	if len(untested) > 0 {
		t.Error("no test for", untested)
	}
}

func TestSuitesAndConfigs(t *testing.T) {
	const passes = ""
	for _, row := range []struct{ name, text, inSuite, inConfig string }{
		{"a negated claim about an absent value", `template: pod.yaml, notEqual: {path: spec.replica, value: 1}`, passes, `did you mean "replicas"?`},
		{"a negated claim about no document", `template: empty.yaml, notExists: {path: spec}`, passes, "selects no document"},
		{"a claim about no document", `template: empty.yaml, exists: {path: spec}`, "renders no document", "selects no document"},
		{"a mistyped template", `template: pods.yaml, hasDocuments: {count: 0}`, `did you mean "templates/pod.yaml"`, "has no templates/pods.yaml"},
		{"null for an absent key", `template: pod.yaml, isSubset: {path: metadata, content: {uid: null}}`, passes, "to include {uid: null}"},
		{"a count of none", `template: pod.yaml, contains: {path: "spec.containers[0].args", content: z, count: 0}`, "to contain 0 of", passes},
		{"yes", `template: pod.yaml, equal: {path: switch, value: true}`, `found "yes"`, passes},
		{"a number in scientific notation", `template: pod.yaml, equal: {path: large, value: 1000000}`, "found 1e+06", passes},
		{"a selector across templates", `documentSelector: {path: kind, value: Service}, exists: {path: metadata}`, "matchMany allows", passes},
		{"a selector that matches in one template", `documentSelector: {path: kind, value: Pod}, isKind: {of: Pod}`, passes, passes},
		{"a false claim about that match", `documentSelector: {path: kind, value: Pod}, isKind: {of: Job}`, `found "Pod"`, `found "Pod"`},
		{"a selector with no match", `documentSelector: {path: kind, value: Job}, notExists: {path: a}`, `no document has kind = "Job"`, "selects no document"},
		{"spaces in a nested text", `template: pod.yaml, equal: {path: files, value: {all: ["a\nb\n"]}}`, passes, "line 1 of files.all[0]"},
		{"the same, negated", `template: pod.yaml, notEqual: {path: files, value: {all: ["a\nb\n"]}}`, "not to be", passes},
		{"a line of a nested text", `template: pod.yaml, equal: {path: files, value: {all: ["a\nc\n"]}}`, "line 3 of files.all[0]", "line 1 of files.all[0]"},
		{"a selector with two matches", `documentSelector: {path: kind, value: Service, skipEmptyTemplates: true}, exists: {path: kind}`, "matchMany allows", passes},
		{"a count ignores the selector in a suite", `template: services.yaml, documentSelector: {path: metadata.name, value: a}, hasDocuments: {count: 1}`, "it has 2: Service a, Service b", passes},
		{"a count that knows the selector", `template: services.yaml, documentIndex: 1, hasDocuments: {count: 1, filterAware: true}`, passes, passes},
		{"an index", `template: services.yaml, documentIndex: 1, equal: {path: metadata.name, value: b}`, passes, passes},
		{"an index too far", `template: services.yaml, documentIndex: 2, notExists: {path: a}`, "no document with the index 2", "no document with the index 2"},
		{"a document among others", `template: services.yaml, containsDocument: {kind: Service, apiVersion: v1, name: a}`, "to hold only", passes},
		{"every match must hold", `template: pod.yaml, equal: {path: "spec.containers[*].name", value: app}`, "spec.containers[1].name", "spec.containers[1].name"},
		{"the first difference", `template: pod.yaml, equal: {path: metadata.labels, value: {app.kubernetes.io/name: web}}`, "metadata.labels.tier to be nothing", "metadata.labels.tier to be nothing"},
		{"a line of a text", `template: NOTES.txt, equalRaw: {value: "Open\nport 81\n"}`, "line 3 of the text", "line 3 of the text"},
		{"a key with dots", `template: pod.yaml, exists: {path: metadata.labels.app.kubernetes.io/name}`, `is written ["app.kubernetes.io/name"]`, `is written [`},
		{"a short list", `template: pod.yaml, exists: {path: "spec.containers[5].name"}`, "spec.containers is a list of 2", "is a list of 2"},
		{"the wrong shape, even negated", `template: pod.yaml, notContains: {path: metadata, content: a}`, "expected a list", "expected a list"},
		{"a filter on maps", `template: pod.yaml, exists: {path: "spec.containers[?(@.resources == @.args)]"}`, "spec.containers", "spec.containers"},
		{"a failure elsewhere", `template: services.yaml, failedTemplate: {}, x-fails: 1`, "it is templates/pod.yaml that does", "it is templates/pod.yaml"},
		{"a claim about a failed render", `notExists: {path: a}, x-fails: 1`, "the render fails", "the render fails"},
	} {
		t.Run(row.name, func(t *testing.T) {
			for inSuite, want := range map[bool]string{true: row.inSuite, false: row.inConfig} {
				if got := check(t, row.text, inSuite); !strings.Contains(got, want) || want == passes && got != passes {
					t.Errorf("in a suite: %t: got %q, want %q", inSuite, got, want)
				}
			}
		})
	}
}

func TestEach(t *testing.T) {
	for text, want := range map[string]string{
		`each: mainContainer, exists: {path: resources.limits}`:          `in the container "proxy", expected resources.limits to exist, but it does not exist: the document has only args, image, name`,
		`each: container, notMatchRegex: {path: image, pattern: latest}`: `in the container "setup", expected image not to match /latest/, but found "setup:latest"`,
		`each: [Pod, initContainer], equal: {path: name, value: setup}`:  "",
		`each: podSpec, equal: {path: replicas, value: 3}`:               "",
		`each: [Service, Pod], hasDocuments: {count: 3}`:                 "",
		`each: Ingress, exists: {path: spec.tls}`:                        "the assertion selects no document",
		`each: Ingress, optional: true, exists: {path: spec.tls}`:        "",
	} {
		if got := check(t, text, false); got != want {
			t.Errorf("%s:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for _, row := range []struct {
		text, want  string
		noteInSuite bool
	}{
		{`equl: {path: a, value: 1}`, `did you mean "equal"?`, false},
		{`equal: {path: a, valeu: 1}`, `did you mean "value"?`, true},
		{`exists: {path: a}, documentIndx: 1`, `did you mean "documentIndex"?`, true},
		{`exists: {path: a}, not: "true"`, "not must be true or false", true},
		{`isType: {path: a, type: integer}`, `no value has the type "integer"`, true},
		{`notContains: {path: a}`, `needs "content"`, true},
		{`exists: {path: a}, isKind: {of: Pod}`, "one type", false},
		{`notExists: {path: "a[["}`, "cannot read the path", false},
		{`notMatchRegex: {path: a, pattern: "("}`, "missing closing )", false},
		{`lengthEqual: {path: a}`, `needs "path" and "count"`, false},
		{`failedTemplate: {errorMessage: a, errorPattern: b}`, "not both", false},
	} {
		for _, inSuite := range []bool{true, false} {
			_, node := read(t, row.text, inSuite)
			got := fmt.Sprint(node.Err())
			if inSuite && row.noteInSuite && node.Err() == nil {
				got = fmt.Sprint(node.Notes())
			} else if inSuite && row.noteInSuite {
				got = "an error"
			}
			if !strings.Contains(got, row.want) || !strings.Contains(got, "test.yaml:1") {
				t.Errorf("%s (in a suite: %t): got %s, want %s", row.text, inSuite, got, row.want)
			}
		}
	}
}

func TestSchemaAndDocsNameEveryType(t *testing.T) {
	var schema map[string]any
	text, err := os.ReadFile("../../../schemas/chartrig.schema.json")
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	docs, unreadable := os.ReadFile("../../../docs/assertions.md")
	if err != nil || unreadable != nil {
		t.Fatal(err, unreadable)
	}
	for _, name := range assert.Types() {
		if manifest.Get(schema, "definitions", "assertion", "properties", name) == nil || !strings.Contains(string(docs), "`"+name+"`") {
			t.Error("the schema or docs/assertions.md lacks", name)
		}
	}
}

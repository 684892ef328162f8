package helmunittest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/source"
)

const (
	fullSuite = `suite: s
templates: [a.yaml, NOTES.txt]
set: &set {"a.b[1].[c.d]": 1}
release: {name: r, revision: 2}
capabilities: {minorVersion: 30, apiVersions: [x/v1]}
kubernetesProvider: {scheme: {v1/Pod: {namespaced: true}}, objects: [{kind: Pod}]}
tests:
  - it: one
    set: {<<: *set, e: [f]}
    template: a.yaml
    documentSelector: {path: kind, value: Pod, matchMany: true}
    asserts:
      - equal: {path: "spec.list[?(@.name=='a')].n", value: 1}
      - contains: {path: spec.list, content: {name: a}, any: true, count: 1}
      - {lengthEqual: {paths: [spec.list, "$..n"]}, not: true}
      - matchRegex: {path: 'metadata.labels["a.b/c"]', pattern: "d\.?", decodeBase64: false}
      - matchSnapshot: {path: "spec.list[0:2]"}
---
tests:
  - {it: two, skip: {reason: r}, asserts: [{failedTemplate: {errorPattern: x}}, {hasDocuments: {count: 1}}, {matchRegexRaw: {pattern: a}}]}
  - {it: three, documentIndex: 0, asserts: [{isSubset: {path: spec, content: {a: 1}}}, {lessOrEqual: {path: "spec.list[*].n", value: 2}}]}
`
	fuzzedPod = "{kind: Pod, metadata: {name: p, labels: {a.b/c: d}}, spec: {1: ~, list: [{name: a, n: 1}, {name: b, n: 2.5, on: [yes]}]}}"
)

// FuzzSuite reads a suite and checks its assertions on one render. The verdicts do not depend on line endings,
// and a path is either found or not: exists and notExists never agree.
func FuzzSuite(f *testing.F) {
	f.Add(fullSuite, "spec.list[?(@.n > 1 && @.name =~ /b/)].on[-1]")
	f.Add("tests: [{it: a, asserts: [{isKind: {of: Pod}}]}]", `$..labels["a.b/c"]~`)
	runner := &Runner{Parsed: &Cache{}}
	parts, fault := runner.parse(fuzzedPod)
	if fault != nil {
		f.Fatal(fault)
	}
	verdicts := func(text string) (all []string) {
		for _, test := range new(Reader).read(&source.File{Path: "tests/a_test.yaml", Text: text}, false) {
			if test.Err != nil {
				all = append(all, "unreadable")
				continue
			}
			for _, a := range test.Asserts {
				verdict := a.Check(&assert.Render{
					Templates: []assert.Template{
						{Name: "templates/a.yaml", Documents: []assert.Document{{Content: parts[0].Content}}},
						{Name: "templates/NOTES.txt", Documents: []assert.Document{{Content: assert.TextContent("a\n"), ID: 1}}},
					},
					Listed: test.listed, Snapshot: func(string) (string, error) { return "name: a\n", nil },
				})
				all = append(all, fmt.Sprint(len(verdict.Failures) == 0))
			}
		}
		return all
	}
	f.Fuzz(func(t *testing.T, text, path string) {
		clean := verdicts(text)
		if len(clean) == 0 {
			t.Error("the file gives neither a verdict nor an error")
		}
		if utf8.ValidString(text) && !strings.Contains(text, "\r") {
			if other := verdicts(strings.ReplaceAll(text, "\n", "\r\n")); !slices.Equal(other, clean) {
				t.Errorf("with CRLF it gives %v, not %v", other, clean)
			}
		}
		both := verdicts(fmt.Sprintf("{templates: [a.yaml], tests: [{asserts: [{exists: {path: %q}}, {notExists: {path: %[1]q}}]}]}", path))
		if slices.Equal(both, []string{"true", "true"}) {
			t.Errorf("%q both exists and does not", path)
		}
	})
}

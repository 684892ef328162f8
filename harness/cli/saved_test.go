package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/tools/txtar"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// In cleanFiles every kind of file has a part in the verdict, and its last line matters.
const cleanFiles = `
-- app/chartrig.yaml --
version: 1
baseline: ../known.yaml
crds: ../crds.yaml
lookup: ../fixtures.yaml
kubeVersions: ["1.30"]
cases:
  - name: sized
    matrix:
      size: [1, 11]
    asserts:
      - equal:
          path: spec.note
          value: |
            two
            lines
-- app/tests/a_test.yaml --
templates: [gadget.yaml]
tests:
  - it: holds
    asserts:
      - matchSnapshot: {path: spec}
---
tests:
  - it: fails
    asserts:
      - isKind: {of: Pod}
-- app/tests/__snapshot__/a_test.yaml.snap --
holds:
  1: |
    note: none
    size: 12
-- known.yaml --
version: 1
findings:
  - {chart: app, rule: invalid-value, file: templates/gadget.yaml, object: Gadget/g, path: spec.size}
-- crds.yaml --
apiVersion: v1
kind: Namespace
metadata: {name: first}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {note: {type: string}, size: {type: integer, maximum: 10}}}}}
-- fixtures.yaml --
apiVersion: v1
kind: Namespace
metadata: {name: first}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: found}
data:
  note: |
    two
    lines
-- manifests/all.yaml --
apiVersion: v1
kind: Namespace
metadata: {name: first}
---
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g}
spec:
  size: 11
`

const savedChart = `
-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- app/values.yaml --
size: 12
-- app/templates/gadget.yaml --
apiVersion: example.com/v1
kind: Gadget
metadata: {name: g}
spec:
  size: {{ .Values.size }}
  note: {{ lookup "v1" "ConfigMap" "default" "found" | dig "data" "note" "none" | quote }}
`

// eachAsJSON rewrites each document, and keeps a snapshot's first line.
func eachAsJSON(text string, rewrite func(asJSON string) string) (header string, documents []string) {
	if strings.HasPrefix(text, "#") {
		header, text, _ = strings.Cut(text, "---\n")
	}
	for document := range strings.SplitSeq(text, "---\n") {
		asJSON, _ := yaml.YAMLToJSON([]byte(document)) // a failure shows in the verdict
		documents = append(documents, rewrite(string(asJSON)))
	}
	return header, documents
}

// savedAs makes a form from a way to rewrite each document's JSON.
func savedAs(pattern string) func(_, text string) string {
	return func(name, text string) string {
		if strings.HasSuffix(name, ".snap") {
			return text // its keys are numbers
		}
		if header, list, isCompact := strings.Cut(text, "name.\n"); isCompact {
			asJSON, _ := yaml.YAMLToJSON([]byte(list))
			return header + "name.\n" + string(asJSON)
		}
		header, documents := eachAsJSON(text, func(asJSON string) string { return fmt.Sprintf(pattern, asJSON) })
		return header + strings.Join(documents, "---\n")
	}
}

// ofManifests makes a form that only the files of objects have.
func ofManifests(pattern, separator string) func(name, text string) string {
	return func(_, text string) string {
		if !strings.HasPrefix(text, "apiVersion") {
			return text
		}
		_, documents := eachAsJSON(text, func(asJSON string) string { return asJSON })
		return fmt.Sprintf(pattern, strings.Join(documents, separator))
	}
}

var savedForms = map[string]func(name, text string) string{
	"CRLF":              func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
	"CR":                func(_, text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	"a byte order mark": func(_, text string) string { return "\ufeff" + text },
	"UTF-16": func(_, text string) string {
		encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text) // it is valid text
		return encoded
	},
	"a leading ---":        func(_, text string) string { return "---\n" + text },
	"a licence on top":     func(_, text string) string { return "# Copyright\n#\n\n---\n" + text },
	"a closing marker":     func(_, text string) string { return text + "...\n" },
	"a comment at the end": func(_, text string) string { return text + "---\n# nothing more\n" },
	"no final newline":     func(_, text string) string { return strings.TrimSuffix(text, "\n") },
	"JSON":                 savedAs("%s\n"),
	"a merge key":          savedAs("<<: [&all %s, *all]\n"),
	"a List":               ofManifests("{apiVersion: v1, kind: List, items: [%s]}", ", "),
	"JSON objects":         ofManifests("%s\n", "\n"),
}

type savedFiles map[string]string

func unpack(archive string) savedFiles {
	files := savedFiles{}
	for _, file := range txtar.Parse([]byte(archive)).Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

func (files savedFiles) write(t *testing.T, folder string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// verdicts sums up a command's report without its places.
func verdicts(t *testing.T, folder string, words ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "chartrig", append(words, "--format=json")...)
	command.Dir = folder
	out, _ := command.CombinedOutput()
	var r result.Result
	if err := json.Unmarshal(out, &r); err != nil {
		t.Fatalf("%s", out)
	}
	summary := fmt.Sprint(r.Summary, r.Errors, r.NotValidated, len(r.Snapshots))
	for _, c := range r.Cases {
		summary += fmt.Sprintln(c.Status, c.SnapshotState, len(c.Assertions))
	}
	for _, f := range r.Findings {
		summary += fmt.Sprintln(f.Rule, f.Object, f.Path, f.Ignored)
	}
	return summary
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Run("whole", func(t *testing.T) { checkSavedForms(t, "whole", "defaults", "sized/size=1", "sized/size=11") })
	t.Run("compact", func(t *testing.T) {
		checkSavedForms(t, "compact", "_objects", "defaults", "sized/size=1", "sized/size=11")
	})
}

// checkSavedForms takes the files that a layout has, of which the first holds the object.
func checkSavedForms(t *testing.T, layout string, stored ...string) {
	run := func(t *testing.T, files savedFiles, folder string) string {
		unpack(savedChart).write(t, folder)
		files.write(t, folder)
		return verdicts(t, folder, "test", filepath.Join(folder, "app")) + verdicts(t, folder, "validate", filepath.Join(folder, "manifests"), "--crds", "crds.yaml")
	}
	clean, folder := unpack(cleanFiles), t.TempDir()
	run(t, clean, folder)
	verdicts(t, folder, "update", "--snapshot-layout", layout)
	for i, name := range stored {
		name = "snapshots/app/" + name + "@k1.30.yaml"
		data, err := os.ReadFile(filepath.Join(folder, name))
		if clean[name] = string(data); err != nil || i == 0 && !strings.Contains(clean[name], "lines") {
			t.Fatalf("%s holds %q (%v)", name, data, err)
		}
	}
	clean["snapshots/app/orphan@k1.30.yaml"] = clean["snapshots/app/defaults@k1.30.yaml"]
	want := run(t, clean, folder)
	if !strings.HasPrefix(want, "{4 1 0} [] [] 1") || !strings.Contains(want, "spec.size it is in the baseline") || !strings.HasSuffix(want, "invalid-value Gadget/g spec.size \n") {
		t.Fatalf("the clean files give:\n%s", want)
	}
	check := func(form string, files savedFiles, below string) {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			if got := run(t, files, filepath.Join(t.TempDir(), below)); got != want {
				t.Errorf("got:\n%swant:\n%s", got, want)
			}
		})
	}
	for form, save := range savedForms {
		files := savedFiles{}
		for name, text := range clean {
			files[name] = save(name, text)
		}
		check(form, files, "")
	}
	check("spaces, accents and brackets in the path", clean, "mes chartes [é] {1}")
	renamed := savedFiles{}
	for name, text := range clean {
		for _, stem := range []string{"chartrig", "a_test", "all"} {
			name, text = strings.Replace(name, stem+".yaml", stem+".yml", 1), strings.Replace(text, stem+".yaml", stem+".yml", 1)
		}
		renamed[name] = text
	}
	check(".yml", renamed, "")
}

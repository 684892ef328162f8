package values

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func outcome(o Overrides, helm int) string {
	merged, err := o.ReadBy(helm).Merge()
	if err != nil {
		return err.Error()
	}
	text, _ := json.Marshal(merged)
	return string(text)
}

// The readings are those of helm 3.22.1 and 4.2.0. An empty one under Helm 4 is Helm 3's.
func TestFilesAreReadAsEachHelmReadsThem(t *testing.T) {
	const clean, read = "a:\n  b: 1.10\n  c: |\n    x\n", `{"a":{"b":1.1,"c":"x\n"}}`
	bomb := "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 50) + "]\n"
	for _, test := range []struct{ name, text, three, four string }{
		{"clean.yaml", clean, read, ""},
		{"crlf.yaml", "---\r\n" + strings.ReplaceAll(clean, "\n", "\r\n"), read, ""},
		{"bom.yaml", "\ufeff" + clean, read, ""},
		{"bom and separator.yaml", "\ufeff---\n" + clean, read, ""},
		{"comment and separator.yaml", "# remark\n--- # another\n" + clean + "---\n", read, ""},
		{"end marker.yaml", clean + "...\n", read, ""},
		{"données à part.yml", clean, read, ""},
		{"values.json", "{\n\t\"a\": {\"b\": 1.10, \"c\": \"x\\n\"}\n}", read, ""},
		{"syntaxRoots.yaml", "x: &x {b: 1, c: on}\na: {<<: *x, b: 2}", `{"a":{"b":2,"c":true},"x":{"b":1,"c":true}}`, ""},
		{"utf-16.yaml", "\xff\xfea\x00:\x00 \x001\x00\n\x00", `{"a":1}`, "save it as UTF-8"},
		{"comments.yaml", "# nothing\n", "{}", ""},
		{"empty.yaml", "", "{}", ""},
		{"no final newline.yaml", "a: 1", `{"a":1}`, ""},
		{"no final newline in a block.yaml", "a: |\n  x", `{"a":"x"}`, `{"a":"x\n"}`},
		{"documents.yaml", "a: {b: 1, c: 2}\r\n---\r\na: {b: null, d: 3}\r\n", `{"a":{"b":1,"c":2}}`, `{"a":{"b":null,"c":2,"d":3}}`},
		{"directive.yaml", "%YAML 1.1\n---\na: 1\n", `{"a":1}`, "directive.yaml: Helm 4 cannot read the file"},
		{"text on a separator.yaml", "--- {a: 1}\n", `{"a":1}`, "Helm 4 cannot read the file"},
		{"later list.yaml", "a: 1\n---\n- b\n", `{"a":1}`, "later list.yaml:3: Helm 4 merges all documents"},
		{"later fault.yaml", "a: 1\n---\nb: 1\nc: d: e\n", `{"a":1}`, "later fault.yaml:4: invalid YAML"},
		{"list.yaml", "- a", "list.yaml:1: a values file must hold a map", ""},
		{"aliases.yaml", bomb, "aliases.yaml:2: the YAML's aliases expand", ""},
		{"later aliases.yaml", "c: 1\n---\n" + bomb, `{"c":1}`, "later aliases.yaml:4: the YAML's aliases expand"},
		{"deep.yaml", "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 256", ""},
	} {
		path := filepath.Join(t.TempDir(), test.name)
		if err := os.WriteFile(path, []byte(test.text), 0o666); err != nil {
			t.Fatal(err)
		}
		layer, err := Read(path)
		if err != nil {
			t.Fatal(err)
		}
		if test.four == "" {
			test.four = test.three
		}
		for helm, want := range map[int]string{3: test.three, 4: test.four} {
			if got := outcome(Overrides{Layers: []*Layer{layer}}, helm); !strings.Contains(got, want) {
				t.Errorf("%s under Helm %d: got %.200s, want %s", test.name, helm, got, want)
			}
		}
	}
}

func TestOnlyHelm4TakesAWholeJSONObject(t *testing.T) {
	o := Overrides{Flags: Flags{JSON: []string{`a={"b":1}`, ` {"a": {"c": 2}}`}, Set: []string{"d=3"}}}
	for helm, want := range map[int]string{3: "pass --helm 4", 4: `{"a":{"b":1,"c":2},"d":3}`} {
		if got := outcome(o, helm); !strings.Contains(got, want) {
			t.Errorf("Helm %d: got %s, want %s", helm, got, want)
		}
	}
}

func TestAValueIsPlacedInTheDocumentThatWins(t *testing.T) {
	o := Overrides{Layers: []*Layer{Parse(&source.File{Text: "a:\n  b: 1\n  c: 1\n---\na:\n  c: 2\n"})}}
	for helm, want := range map[int]string{3: "2 3", 4: "2 6"} {
		b, _ := o.ReadBy(helm).Locate(fieldpath.Keys("a", "b"), 0)
		c, _ := o.ReadBy(helm).Locate(fieldpath.Keys("a", "c"), 0)
		if got := fmt.Sprint(b.Line(), c.Line()); got != want {
			t.Errorf("Helm %d: got the lines %s, want %s", helm, got, want)
		}
	}
}

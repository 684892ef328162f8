package chart

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const overlaidMetadata = `apiVersion: v2
name: app
version: 1.0.0
dependencies:
- {name: sub, version: 1.x}
- {name: local, version: 1.x, repository: "file://../local"}
- {name: given, version: 1.x}
- {name: copied, version: 1.x, repository: "file://charts/copied"}
`

// overlaidFiles has a dependency of each origin.
var overlaidFiles = fileSet{
	"app/Chart.yaml": overlaidMetadata, "app/values.yaml": "a: 1\n", "app/values.schema.json": `{"$ref": "https://example.com/a.json"}`,
	"app/Chart.lock": listing("name: sub, version: 1.0.0"), "app/.helmignore": "ignored\n", "app/ignored": "", "app/notes/a.md": "a",
	"app/templates/a.yaml": "a: 1\n", "app/templates/a/b.yaml": "b: 1\n", "app/crds/a.yaml": "a: 1\n", "app/schemas/a.json": `{"title": "a"}`, "app/snapshots/a": "",
	"app/charts/sub/Chart.yaml": metadataOf("sub", "1.0.0"), "app/charts/sub/values.yaml": "", "app/charts/sub/templates/a.yaml": "",
	"app/charts/sub/charts/deep/Chart.yaml": metadataOf("deep", "1.0.0"), "app/charts/sub/charts/deep/values.yaml": "",
	"app/charts/copied/Chart.yaml": metadataOf("copied", "1.0.0"), "app/charts/copied/values.yaml": "",
	"app/charts/packed.tgz":       archiveOf("packed", "values.yaml", "", "charts/inner/Chart.yaml", metadataOf("inner", "1.0.0")),
	"app/charts/given/Chart.yaml": metadataOf("given", "1.0.0"), "app/charts/_off/Chart.yaml": metadataOf("off", "1.0.0"),
	"local/Chart.yaml": metadataOf("local", "1.0.0"), "local/values.yaml": "", "local/templates/a.yaml": "",
	"given/Chart.yaml": metadataOf("given", "1.0.0"), "given/values.yaml": "", "given/templates/_a.tpl": "",
}

func loadOverlaid(folder string, options Options, edits fileSet) (*Chart, error) {
	options.Dependencies = map[string]string{"given": filepath.Join(folder, "given")}
	options.SchemaRefs = map[string]string{"https://example.com/": filepath.Join(folder, "app", "schemas")}
	options.Exclude = filepath.Join(folder, "app", "snapshots")
	options.Overlay = map[string]string{}
	for name, text := range edits {
		options.Overlay[filepath.Join(folder, name)] = text
	}
	return Load(filepath.Join(folder, "app"), options)
}

// spellLoad spells all that can be learned of a chart, or why it does not load.
func spellLoad(folder string, options Options, edits fileSet) (text string, loads bool) {
	c, err := loadOverlaid(folder, options, edits)
	if err != nil {
		return strings.ReplaceAll(filepath.ToSlash(err.Error()), filepath.ToSlash(folder), ""), false
	}
	var out strings.Builder
	for _, tree := range sdk.Flatten(c.Tree) {
		fmt.Fprintf(&out, "%s %s\n", tree.ChartFullPath(), testchart.Must(json.Marshal([]any{tree.Metadata, c.DefaultsOf(tree).Data, tree.Schema, tree.Templates, tree.Files})))
		for _, file := range tree.Raw {
			fmt.Fprintf(&out, "%s %q\n", source.Relative(folder, c.FileOf(tree, file.Name).Path), c.FileOf(tree, file.Name).Text)
		}
	}
	if schema, err := c.CompiledSchemaOf(c.Tree); err == nil && schema.Ref != nil {
		fmt.Fprintln(&out, schema.Ref.Title)
	}
	for _, m := range c.Mismatches() {
		fmt.Fprintln(&out, m.At.Line(), m.Message)
	}
	return out.String(), true
}

func TestAnOverlayLoadsAsItsEditsWouldOnDisk(t *testing.T) {
	anyText := []string{"", "b: 2\n", "\ufeffb: é\r\nc: 3\r\n", "b: 2\n---\nc: 3\n"}
	valuesTexts := append([]string{"a: 1\nb: [\n", "a: 1\n---\n- b\n", "a: &a [*a]\n"}, slices.Repeat(anyText, 2)...)
	texts := map[string][]string{
		"app/Chart.yaml": {overlaidMetadata + "appVersion: x\n", strings.Replace(overlaidMetadata, "1.x", "2.x", 1), overlaidMetadata + "type: [\n", overlaidMetadata + "type: library\n"},
		"app/Chart.lock": {"", listing("name: sub, version: 1.1.0")}, "app/.helmignore": {"", "*.md\n", "notes/\n", "**\n"},
		"app/values.schema.json": {"{}", "{"}, "app/schemas/a.json": {`{"title": "b"}`},
		"app/charts/sub/Chart.yaml": {metadataOf("sub", "1.1.0"), metadataOf("sub", "x")}, "local/Chart.yaml": {metadataOf("local", "2.0.0"), metadataOf("other", "1.0.0")},
		"app/templates/a.yaml": anyText, "app/templates/a/b.yaml": anyText, "app/crds/a.yaml": anyText, "app/charts/sub/templates/a.yaml": anyText,
		"local/templates/a.yaml": anyText, "given/templates/_a.tpl": anyText,
		"app/values.yaml": valuesTexts, "app/charts/sub/charts/deep/values.yaml": valuesTexts, "app/charts/copied/values.yaml": valuesTexts,
		"local/values.yaml": valuesTexts, "given/values.yaml": valuesTexts,
	}
	names := slices.Sorted(maps.Keys(texts))
	testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
		const count = 150
		random, loaded := rand.New(rand.NewPCG(1, 2)), 0
		for i := range count {
			// What is on disk is edited too, so that an overlay also repairs charts that do not load.
			onDisk, edits := maps.Clone(overlaidFiles), fileSet{}
			for range 1 + i%3 {
				name := names[random.IntN(len(names))]
				onDisk[name] = texts[name][random.IntN(len(texts[name]))]
				edits[name] = texts[name][random.IntN(len(texts[name]))]
			}
			written := maps.Clone(onDisk)
			maps.Copy(written, edits)
			options := Options{Helm: helm, UnixLineEndings: i%2 == 0}
			folder := testchart.Write(t, onDisk)
			got, _ := spellLoad(folder, options, edits)
			want, loads := spellLoad(testchart.Write(t, written), options, nil)
			if got != want {
				t.Fatalf("the overlay %q gives\n%s\nbut on disk it gives\n%s", edits, got, want)
			}
			for name := range edits {
				if text := testchart.Must(os.ReadFile(filepath.Join(folder, name))); string(text) != onDisk[name] {
					t.Fatalf("%s was written", name)
				}
			}
			if loads {
				loaded++
			}
		}
		if loaded < count/2 || loaded > count*9/10 {
			t.Errorf("%d of %d charts load, which tests too little", loaded, count)
		}
	})
}

func TestAnEditThatCannotApplyIsRefused(t *testing.T) {
	const notLoaded, inArchive = "the edited file is not one that the chart", "the edited file lies inside an archive"
	folder := testchart.Write(t, overlaidFiles)
	for name, want := range map[string]string{
		"app/templates/new.yaml": notLoaded, "app/templates": notLoaded, "app/ignored": notLoaded, "app/snapshots/a": notLoaded, "values.yaml": notLoaded,
		"app/charts/_off/Chart.yaml": notLoaded, "app/charts/given/Chart.yaml": notLoaded, "app/charts/packed.tgz/values.yaml": notLoaded,
		"app/charts/packed/values.yaml": inArchive, "app/charts/packed/charts/inner/Chart.yaml": inArchive,
	} {
		testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
			_, err := loadOverlaid(folder, Options{Helm: helm}, fileSet{name: metadataOf("given", "1.0.0")})
			testchart.WantError(t, err, name+": "+want)
		})
	}
	archive := filepath.Join(folder, "app", "charts", "packed.tgz")
	_, err := Load(archive, Options{Overlay: map[string]string{filepath.Join(archive, "values.yaml"): ""}})
	testchart.WantError(t, err, inArchive)
	_, err = Load(folder, Options{Overlay: map[string]string{folder + "/values.yaml": "a: 1", folder + "/./values.yaml": "a: 2"}})
	testchart.WantError(t, err, "two different edits")
}

func TestAnOverlayKeepsToTheLimits(t *testing.T) {
	folder := testchart.Write(t, overlaidFiles)
	_, err := loadOverlaid(folder, Options{}, fileSet{"app/crds/a.yaml": strings.Repeat("a", 6<<20)})
	testchart.WantError(t, err, `chart file "a.yaml" is larger than the maximum file size`)
	_, err = loadOverlaid(folder, Options{Helm: 4}, fileSet{"app/crds/a.yaml": strings.Repeat("a", maxChartBytes)})
	testchart.WantError(t, err, "larger than 100 MiB")
}

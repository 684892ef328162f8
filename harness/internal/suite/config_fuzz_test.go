package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const fullConfig = `version: 1
x-common: &common {release: {name: edge, upgrade: yes}}
kubeVersions: [1.30]
asserts: [{each: container, exists: {path: image}}]
cases:
  - <<: *common
    name: a/Con
    values: v.yaml
    set: {a.b: on, 'c[1]["d.e"]': {f: ~}}
    lookup: [{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: v}}]
    matrix: {p: [1, "1", X, x, "", [], {k: 1.5}], size: {s: v.yaml, none: []}}
    exclude: [{p: [1, x], size: s}]
    asserts: [{when: {p: ""}, equal: {path: "a[?(@.b=='c')]", value: 1}}]
    expect: [{rule: indent, line: 3}]
`

// FuzzConfig reads a chart's config. The cases of one that is accepted have names that are safe and apart on
// every file system, and do not depend on how the file was saved.
func FuzzConfig(f *testing.F) {
	for _, seed := range []string{fullConfig, `{"cases": [{"name": "../é"}, {"name": "b", "matrix": {"a": [true]}}], "discover": false}`, "# nothing"} {
		f.Add(seed)
	}
	folder := f.TempDir()
	config := filepath.Join(folder, "chartrig.yaml")
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666); err != nil {
			panic(err)
		}
	}
	write("Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	write("v.yaml", "a: {b: 1}")
	read := func(text string) (names []string, settings []any, err error) {
		write("chartrig.yaml", text)
		plan, err := NewPlan([]string{config}, Settings{}, "")
		if err != nil {
			return nil, nil, err
		}
		for _, c := range Only[*Case](plan.Entries) {
			names, settings = append(names, c.SnapshotName()), append(settings, fmt.Sprint(c.ReleaseName, c.Namespace, *c.Upgrade, len(c.Asserts)))
			for _, layer := range c.Overrides.Layers {
				settings = append(settings, layer.Data)
			}
		}
		return names, settings, nil
	}
	if _, _, err := read(fullConfig); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if slices.ContainsFunc([]string{"chart", "suites"}, func(key string) bool { return strings.Contains(text, key) }) {
			t.Skip("a glob could search the whole machine")
		}
		names, settings, err := read(text)
		if err != nil {
			return
		}
		seen := map[string]bool{}
		for _, name := range names {
			if checkPortable(t, name); seen[strings.ToLower(name)] {
				t.Errorf("two cases share %s", name)
			}
			seen[strings.ToLower(name)] = true
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") {
			return
		}
		otherNames, otherSettings, err := read("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))
		if !slices.Equal(names, otherNames) || !reflect.DeepEqual(settings, otherSettings) {
			t.Errorf("saved on Windows it gives %q with %v (%v), not %q with %v", otherNames, otherSettings, err, names, settings)
		}
	})
}

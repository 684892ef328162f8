//go:build linux

package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestYAMLLimits(t *testing.T) {
	laughs := "x-0: &a0 [a, a, a, a, a, a, a, a, a]\n"
	for i := range 30 {
		laughs += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	wide := "x-a: &a " + strings.Repeat("a", 200_000) + "\nx-b: [" + strings.Repeat("*a,", 50_000) + "]\n"
	nested := func(levels int) string {
		return "x-a: " + strings.Repeat("[", levels) + strings.Repeat("]", levels) + "\n"
	}
	const header = "# chartrig snapshot, format 1\n"
	for _, bad := range []struct{ name, text, message string }{
		{"aliases of aliases", laughs, "aliases expand to more than 250000 values or 4 MiB"},
		{"aliases of a long string", wide, "aliases expand to more than"},
		{"the same before a syntax error", wide + "c: d\ne: f: g\n", "mapping values are not allowed"},
		{"a loop", "x-a: &a [*a]\n", "the alias *a lies inside its own anchor"},
		{"depth", nested(9000), "nested more than 256 levels deep"},
		{"more depth than the parser takes", nested(200_000), "nested more than 256 levels deep"},
	} {
		for _, place := range []struct {
			file, start, command string
			status               int
		}{
			{"app/templates/b.yaml", "", "update --run =0$", 1},
			{"app/templates/b.yaml", "", "unittest app", 1},
			{"app/crds/a.yaml", "", "check app", 1},
			{"manifest.yaml", "", "validate manifest.yaml", 1},
			{"app/chartrig.yaml", "", "test", 2},
			{"baseline.yaml", "", "test --run =0$ --baseline baseline.yaml", 2},
			{"app/tests/a_test.yaml", "", "unittest app", 1},
			{"app/tests/values.yaml", "", "unittest app", 1},
			{"app/tests/__snapshot__/a_test.yaml.snap", "", "unittest app", 1},
			{"snapshots/app/m/cell=0.yaml", header, "test --run =0$", 1},
		} {
			if strings.HasSuffix(place.file, ".snap") && bad.name == "depth" {
				continue // its shape is refused first
			}
			t.Run(bad.name+" in "+place.file, func(t *testing.T) {
				w := newWorkspace(t)
				w.write("app/values.yaml", "text: a")
				w.write("app/tests/values.yaml", "")
				w.write("app/tests/a_test.yaml", "tests: [{it: a, values: [values.yaml], asserts: [{matchSnapshot: {}}]}]")
				w.write(place.file, place.start+bad.text)
				w.expect(w.start("confined memory "+place.command), place.status, bad.message)
			})
		}
	}
}

func TestAliasesInFromYaml(t *testing.T) {
	w := newWorkspace(t)
	w.write("app/templates/a.yaml", `{{ printf "a: &a %s\nb: [%s]" (repeat 200000 "a") (repeat 50000 "*a,") | fromYaml | len }}`)
	w.expect(w.start("confined memory update --run =0$"), 1, "fromYaml: the YAML's aliases expand to more than")
}

func TestCaseLimit(t *testing.T) {
	matrix := func(axes int) string {
		var text strings.Builder
		for i := range axes {
			fmt.Fprintf(&text, "a%d: [1, 2], ", i)
		}
		return "{" + text.String() + "}"
	}
	for name, config := range map[string]string{
		"one matrix":            "cases: [{name: a, matrix: " + matrix(17) + "}]",
		"a size that overflows": "cases: [{name: a, matrix: " + matrix(64) + "}]",
		"many matrices":         "cases: [&c {name: a, matrix: " + matrix(16) + "}" + strings.Repeat(", *c", 2000) + "]",
		"versions":              "cases: [{name: a, matrix: " + matrix(16) + "}]\nkubeVersions: [1.30, 1.31]",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t)
			w.write("app/chartrig.yaml", config)
			w.expect(w.start("confined memory test"), 2, "more than 100000 cases")
		})
	}
}

func TestLinksWithNoEnd(t *testing.T) {
	w := newWorkspace(t)
	w.write("app/.helmignore", "tests/")
	w.write("app/tests/a_test.yaml", "tests: [{it: a, set: {text: a}, asserts: [{isKind: {of: ConfigMap}}]}]")
	for name, target := range map[string]string{"app/tests/a": ".", "app/tests/b": ".", "endless.yaml": "/dev/zero"} {
		w.must(os.Symlink(target, filepath.Join(w.folder, name)))
	}
	w.expect(w.start("confined memory validate endless.yaml"), 2, "endless.yaml: the file is larger than 128 MiB")
	w.expect(w.start("confined memory unittest app -f tests/**/*_test.yaml"), 0, "1 passed")
}

package harness_test

import (
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness"
)

// sourceLiterals are the short strings in chartrig's own code. If any text means something special to a cache,
// it is one of these.
func sourceLiterals(t *testing.T) []string {
	t.Helper()
	files, _ := doublestar.FilepathGlob("internal/**/*.go")
	found := map[string]bool{}
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		var tokens scanner.Scanner
		tokens.Init(token.NewFileSet().AddFile(name, -1, len(text)), text, nil, 0)
		for _, kind, literal := tokens.Scan(); kind != token.EOF; _, kind, literal = tokens.Scan() {
			if unquoted, _ := strconv.Unquote(literal); kind == token.STRING && len(unquoted) <= 12 && strconv.CanBackquote(unquoted) {
				found[unquoted] = true
			}
		}
	}
	if len(found) < 500 {
		t.Fatalf("found only %d literals", len(found))
	}
	return slices.Sorted(maps.Keys(found))
}

// A chartGenerator draws from few words, so that its cases share much and differ in little.
type chartGenerator struct {
	*rand.Rand
	words []string
}

func pick[T any](g chartGenerator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g chartGenerator) data(depth int) any {
	switch n := g.IntN(8); {
	case n < 2 && depth > 0:
		return g.table(depth - 1)
	case n == 2 && depth > 0:
		return []any{g.data(depth - 1), pick(g, g.words...)}
	case n == 3:
		return pick[any](g, 0, 1, true, false, 1e6)
	}
	return pick(g, g.words...)
}

func (g chartGenerator) table(depth int) map[string]any {
	table := map[string]any{}
	for range 1 + g.IntN(2) {
		table[pick(g, g.words...)] = g.data(depth)
	}
	return table
}

func (g chartGenerator) values() map[string]any {
	all := map[string]any{
		"labels": g.table(0), "a": g.table(2), "b": g.table(1), "left": g.IntN(2) == 0, "mutate": g.IntN(3) == 0,
		"password": pick(g, "", "", "Made-up_1", "made"), "port": pick[any](g, nil, 80, "80"),
		"sub": map[string]any{"enabled": g.IntN(2) == 0, "a": g.table(1)}, "global": g.table(1),
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if g.IntN(2) == 0 {
			delete(all, key)
		}
	}
	return all
}

// mutations change what a later file, and with a fault a later case, can see.
var mutations = []string{
	`set .Values.a "a" "changed"`, `unset .Values.b "b"`, `mergeOverwrite .Values.a .Values.b`, `set .Values.global "a" .Values.b`,
	`sortAlpha .Chart.Keywords`, `range .Chart.Dependencies }}{{ $_ := sortAlpha .Tags }}{{ end`, `set .Release "Name" "changed"`,
	`mergeOverwrite (dict "k" .Chart.Annotations) (dict "k" (splitn "," 1 "changed"))`,
	`and .Subcharts.sub (mergeOverwrite (dict "k" .Files) (dict "k" .Subcharts.sub.Files))`,
}

var expressions = []string{
	`include "show" .Values.a`, `include "show" .Values.b`, `include "show" .Values.global`, `include "show" (values .Values.labels)`,
	`include "each" .Values.a`, `include "each" .Values.b`, `include "show" .Chart`, `include "file" .`, `.Release.Name`,
	`tpl "{{ toJson .a }}" .Values.a`, `printf "%v" .Values.b`, `.Values.password | default (randAlpha 4)`, `.Values.password | b64enc`,
}

func (g chartGenerator) template(name string) string {
	text := ""
	if g.IntN(2) == 0 {
		action := pick(g, mutations...)
		if !strings.HasPrefix(action, "range") {
			action = "$_ := " + action
		}
		text = "{{ if .Values.mutate }}{{ " + action + " }}{{ end }}\n"
	}
	text += "apiVersion: v1\nkind: " + pick(g, "ConfigMap\ndata:\n", "Secret\nstringData:\n")
	for i := range 3 {
		text += fmt.Sprintf("  k%d: {{ %s | quote }}\n", i, pick(g, expressions...))
	}
	// The two branches write the same text, and only one of them may be ignored.
	ignore := pick(g, "", "{{/* chartrig:ignore null-field,null-label wanted */}}")
	line := pick(g, "  annotations: null", "  labels: {a: null}", "  labels: {{ toJson .Values.labels }}")
	return text + fmt.Sprintf("metadata:\n  name: %s\n{{- if .Values.left }}\n%s%s\n{{- else }}\n%s\n{{- end }}\n", name, line, ignore, line)
}

func (g chartGenerator) chart() map[string]string {
	return map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0, keywords: [b, a], annotations: {_0: a},\n" +
			" dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled, tags: [b, a]}]}",
		"values.yaml": asJSON(map[string]any{"labels": map[string]any{}, "a": g.table(1), "b": g.table(1), "global": g.table(0), "password": ""}),
		"a.txt":       "of the chart",
		"templates/_helpers.tpl": `{{ define "show" }}{{ toJson . }}{{ end }}{{ define "file" }}{{ .Files.Get "a.txt" }}{{ end }}` +
			`{{ define "each" }}{{ range $k, $v := . }}{{ $k }}={{ include "show" $v }}{{ end }}{{ end }}`,
		"templates/a.yaml": g.template("a"), "templates/b.yaml": g.template("b"), "templates/c.yaml": g.template("c"),
		"templates/service.yaml":      "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {type: NodePort, ports: [{port: 80, nodePort: {{ toJson .Values.port }} }]}}",
		"charts/sub/Chart.yaml":       "{apiVersion: v2, name: sub, version: 1.0.0}",
		"charts/sub/a.txt":            "of the subchart",
		"charts/sub/templates/a.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: sub}, data: {k: {{ include "show" .Values | quote }} }}`,
	}
}

func asJSON(data any) string {
	text, _ := json.Marshal(data) // it is plain data
	return string(text)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

// A record is all that some runs have reported and stored.
type record struct {
	reports   []*harness.Result
	snapshots map[string]string
}

// runTwice stores the snapshots of the cases, and then tests the cases with other values.
func runTwice(t *testing.T, order []string, options harness.Options) record {
	t.Helper()
	config := "chart: app\ndiscover: false\ncases:\n"
	for _, name := range order {
		config += fmt.Sprintf("- {name: %s, values: %[1]s.yaml}\n", name)
	}
	writeFile(t, "chartrig.yaml", config)
	if err := os.RemoveAll("snapshots"); err != nil {
		t.Fatal(err)
	}
	r := record{snapshots: map[string]string{}}
	for _, options.Update = range []bool{true, false} {
		if !options.Update {
			options.Values = []string{"other.yaml"}
		}
		report, err := harness.Run(t.Context(), options)
		if err != nil {
			t.Fatal(err)
		}
		r.reports = append(r.reports, report)
	}
	_ = filepath.WalkDir("snapshots", func(path string, _ fs.DirEntry, _ error) error {
		if text, err := os.ReadFile(path); err == nil { // a folder has none
			r.snapshots[filepath.ToSlash(path)] = string(text)
		}
		return nil
	})
	return r
}

// about lists what a record says of one case. It leaves out what compares that case with others, and what a
// finding takes from the first of its cases.
func (r record) about(name string) (lines []string) {
	for _, report := range r.reports {
		c := report.Cases[slices.IndexFunc(report.Cases, func(c harness.Case) bool { return c.ID == "app/"+name })]
		c.Diffs = slices.Clone(c.Diffs)
		for i := range c.Diffs {
			c.Diffs[i].When = nil
		}
		own := []string{asJSON(c)}
		for _, f := range report.Findings {
			if slices.Contains(f.Cases, c.ID) {
				own = append(own, fmt.Sprint(f.Rule, " ", f.Severity, " ", f.Place, " ", f.Message, " ", f.Ignored))
			}
		}
		lines = append(lines, slices.Sorted(slices.Values(own))...)
	}
	return append(lines, r.snapshots["snapshots/app/"+name+".yaml"])
}

func TestSharedWorkChangesNoResult(t *testing.T) {
	literals, rounds, stored := sourceLiterals(t), 24, 0
	if testing.Short() {
		rounds = 4
	}
	names := strings.Fields("one two three four five six")
	for seed := range uint64(rounds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := chartGenerator{Rand: rand.New(rand.NewPCG(seed, 1))}
			g.words = []string{"a", "b", pick(g, "foo", "", "0"), pick(g, literals...), pick(g, literals...)}
			t.Chdir(t.TempDir())
			for name, text := range g.chart() {
				writeFile(t, filepath.Join("app", name), text)
			}
			for _, name := range append(names, "other") {
				writeFile(t, name+".yaml", asJSON(g.values()))
			}
			// Every other round also renders through Helm's engine, which must leave no trace either.
			options := harness.Options{Workers: 1 + g.IntN(3), Helm: pick(g, 0, 0, 4), NoVerify: seed%2 == 0}
			suffix := map[int]string{4: "@helm4"}[options.Helm]
			shared := runTwice(t, names, options)
			stored += len(shared.snapshots)

			unshared := options
			unshared.NoCache = true
			if difference := cmp.Diff(runTwice(t, names, unshared), shared, cmp.AllowUnexported(record{})); difference != "" {
				t.Errorf("without (-) and with (+) the caches:\n%s", difference)
			}
			order := slices.Clone(names)
			g.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			shuffled := runTwice(t, order, options)
			for _, name := range names {
				options.Run = "^" + regexp.QuoteMeta("app/"+name+suffix) + "$"
				want := runTwice(t, names, options).about(name + suffix)
				for _, other := range []record{shared, shuffled} {
					if difference := cmp.Diff(want, other.about(name+suffix)); difference != "" {
						t.Errorf("%s alone (-) and among others (+):\n%s", name, difference)
					}
				}
			}
		})
	}
	if stored < rounds*len(names)*2/3 {
		t.Errorf("only %d cases render, which tests too little", stored)
	}
}

func TestAPanicWhilePlacingFailsOneCase(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	writeFile(t, "app/templates/a.yaml", "{{ range until (int .Values.count) }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ . }} }}\n{{ end }}")
	writeFile(t, "chartrig.yaml", "{chart: app, discover: false, cases: [{name: c, snapshot: false, matrix: {count: [2, 1, 3]}}]}")
	// The rule reports an object of another case, which has no place in this one.
	var second *harness.Object
	rule := harness.Rule{ID: "acme/stale", Check: func(pass *harness.Pass) {
		if len(pass.Objects) > 1 {
			second = pass.Objects[1]
		} else {
			pass.Reportf(second, "", "stale")
		}
	}}
	r, err := harness.Run(t.Context(), harness.Options{Workers: 1, Rules: []harness.Rule{rule}})
	if err != nil {
		t.Fatal(err)
	}
	if r.Summary.Passed != 2 || len(r.Findings) != 1 || !slices.Equal(r.Findings[0].Cases, []string{"app/c/count=1"}) || !strings.Contains(r.Findings[0].Stack, "lint/") {
		t.Errorf("got %s", asJSON(r))
	}
}

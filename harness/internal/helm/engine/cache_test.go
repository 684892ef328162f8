package engine

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// helmValues and chartInfo stand in for Helm's types.
type helmValues map[string]any

type chartInfo struct {
	Name     string
	Keywords []string
}

func newSet(t testing.TB, files map[string]string) *Set {
	t.Helper()
	var templates []*Template
	for name, text := range files {
		template := &Template{Name: "c/templates/" + name, Chart: "c", File: &source.File{Path: name, Text: text}}
		if strings.HasPrefix(name, "_lib") {
			template.Owner = ForeignLibrary
		}
		templates = append(templates, template)
	}
	set, err := NewSet(templates, &Cache{})
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func execute(ctx context.Context, set *Set, supplied map[string]any, trace bool) (*Result, error) {
	return Run(ctx, jobFor(set, supplied, trace))
}

func jobFor(set *Set, supplied map[string]any, trace bool) Job {
	own, _ := yamldata.Copy(supplied).(map[string]any)
	if supplied["alias"] == true { // as Helm shares the maps of globals
		own["b"] = own["a"]
	}
	info := chartInfo{fmt.Sprint(supplied["alias"]), []string{"z", "a"}}
	return Job{
		Lookup: func(_, _, _, _ string) (map[string]any, error) {
			found := map[string]any{}
			installed, _ := yamldata.Copy(supplied["list"]).([]any)
			for _, object := range installed {
				found, _ = object.(map[string]any)
			}
			return found, nil
		},
		Set: set, Watch: []map[string]any{supplied}, Trace: trace,
		Scopes:   map[string]*Scope{"c": {Objects: map[string]any{"Values": helmValues(own), "Chart": info}}},
		ToValues: func(mapping map[string]any) any { return helmValues(mapping) },
		FromValues: func(data any) (map[string]any, bool) {
			mapping, ok := data.(helmValues)
			return mapping, ok
		},
	}
}

// everything lists all that rules can see of a render.
func everything(result *Result, err error) string {
	if err != nil {
		return err.Error()
	}
	place := func(at source.Place) string { return fmt.Sprint(at.File.Path, ":", at.Offset) }
	lines := []string{fmt.Sprint(result.Volatile)}
	for _, output := range result.Outputs {
		lines = append(lines, output.Template.Name+": "+output.Text)
		if output.Mutates {
			lines = append(lines, "mutates "+output.Template.Name)
		}
		for i, d := range output.Discards {
			lines = append(lines, fmt.Sprint("discard ", output.Template.Name, i, d.Kind, d.Data, d.Key, d.Function))
		}
	}
	for path, reads := range result.Reads {
		lines = append(lines, fmt.Sprint("whole ", path, " ", reads.Whole))
		for _, key := range slices.Sorted(maps.Keys(reads.Keys)) {
			if !reads.Whole {
				lines = append(lines, fmt.Sprint("read ", path, " ", key, " ", place(reads.Keys[key])))
			}
		}
	}
	for _, miss := range result.Misses {
		if !miss.Whole { // the cache asks only for the whole of such a map
			lines = append(lines, fmt.Sprint("miss ", miss.Key, " ", miss.PrintedIn, " ", place(miss.At)))
		}
	}
	for _, event := range result.Events {
		lines = append(lines, fmt.Sprint("event ", event.Kind, " ", event.Text, " ", event.Output, " ", place(event.At)))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// mapping is an expression for a map, where $c is the root context and $d any map.
func (g generator) mapping() string {
	if g.IntN(4) > 0 {
		return g.pick("$d", "$d", "$d", "$own", "$c.Values.a", "$c.Values.b", "$c.Values.a.m", "(first $c.Values.list)")
	}
	return fmt.Sprintf(g.pick(`(dict "m" %s)`, `(deepCopy %s)`, `(omit %s "x")`, `(first (list %s))`, `(default $d %s)`, `(toYaml %s | fromYaml)`,
		`(merge (dict) %s (dict "x" 5 "m" (dict "z" 6)))`, `(get (dict "k" %s) "k")`, `(first (pluck "k" (dict "k" %s)))`), g.mapping())
}

func (g generator) statement(helpers int) string {
	switch n := g.IntN(20); {
	case n < 7 && helpers > 0:
		return fmt.Sprintf(`{{ %s "h%d" (list $c %s) }}`, g.pick("include", "include", "template"), g.IntN(helpers), g.mapping())
	case n == 7 || n == 11:
		return fmt.Sprintf(g.pick(`{{ $_ := set %s "x" 9 }}`, `{{ $_ := set %s "z" "" }}`, `{{ $_ := merge %s (dict "x" 4 "z" 0) }}`,
			`{{ $_ := unset %s "x" }}`, `{{ $_ := unset %s "z" }}`, `{{ $_ := mergeOverwrite %s (dict "m" (dict "y" 8)) }}`,
			`{{ $_ := mergeOverwrite (dict) %s (dict "m" (dict "x" 7)) }}`, `{{ $_ := set $own "m" (deepCopy %s) }}`), g.mapping())
	case n == 8:
		return g.pick(`{{ $c.Template.Name }}`, `{{ $c.Chart.Name }}`, `{{ first $c.Chart.Keywords }}`, `{{ $_ := sortAlpha $c.Chart.Keywords }}`,
			`{{ randAlpha 2 }}`, `{{ (lookup "v1" "Secret" "" "a").x }}`, `{{ toString $d.z }}`, `{{ date "2006" 0 }}`, `{{ tpl "{{ .x }}" $d }}`, `{{ index $c.Values.list (int64 0) "x" }}`, `{{ $_ := set $own "m" $d }}`,
			`{{ tpl "{{ define \"h0\" }}other{{ end }}{{ include \"h1\" . }}" (list $c $d) }}`)
	case n == 9:
		return fmt.Sprintf(`{{ if %s.%s }}%s{{ else }}%s{{ end }}`, g.mapping(), g.pick("x", "m"), g.statement(helpers), g.statement(helpers))
	case n == 10:
		return fmt.Sprintf(g.pick(`{{ default %s.x %s.y }}`, `{{ coalesce %s.x %s.y 3 }}`, `{{ with %s.x }}{{ . }}{{ end }}{{ if $d }}{{ %s.y }}{{ end }}`,
			`{{ template "fallback" (%s.z | quote) }}{{ template "fallback" (%s.y | quote) }}`, `{{ if and $d %s.m }}on{{ end }}{{ $d.z | quote | default %s.y }}`), g.mapping(), g.mapping())
	}
	return fmt.Sprintf(g.pick(`{{ %s.x }}`, `{{ %s.y }}`, `{{ %s.X }}`, `{{ (%s.m).x }}`, `{{ toJson %s }}`, `{{ len %s }}`, `{{ empty %s.m }}`, `{{ hasKey %s "x" }}`,
		`{{ range $k, $_ := %s }}{{ $k }}{{ end }}`, `{{ dig "x" 0 %s }}`, `{{ typeOf %s.x }}`, `{{ toJson (list %s) }}`, `{{ eq %s.x nil }}`), g.mapping())
}

func (g generator) body(helpers int) string {
	text := `{{ $own := dict "x" 0 }}`
	for range 1 + g.IntN(3) {
		text += g.statement(helpers)
	}
	return text
}

func (g generator) chart() map[string]string {
	const helpers = 5
	files := map[string]string{"_own.tpl": `{{ define "fallback" }}{{ default "x" . }}{{ end }}`}
	for i := range helpers {
		body := strings.ReplaceAll(g.body(i), `include \"h1\"`, `include \"h0\"`)
		files[g.pick("_lib.tpl", "_own.tpl")] += fmt.Sprintf(`{{ define "h%d" }}{{ $c := first . }}{{ $d := last . }}%s{{ end }}`, i, body)
	}
	for i := range 3 {
		files[fmt.Sprint(i, ".yaml")] = "{{ $c := . }}{{ $d := .Values.a }}" + g.body(helpers) + g.body(helpers)
	}
	return files
}

// values differ in little, so that most questions get an answer that they have had before.
func (g generator) values() map[string]any {
	mapping := func() map[string]any {
		t := map[string]any{"x": 1.0, "y": "a"}
		if g.IntN(4) == 0 {
			t[g.pick("x", "y", "z", "a", "enabled", "enabled", "")] = []any{nil, 1, "1", true, 2.0, "a", "b", "", false, false}[g.IntN(10)]
		}
		if g.IntN(8) == 0 {
			delete(t, g.pick("x", "y"))
		}
		return t
	}
	a, b := mapping(), mapping()
	a["m"], b["m"] = mapping(), mapping()
	return map[string]any{"a": a, "b": b, "list": []any{mapping()}, "alias": g.IntN(4) == 0}
}

// A traced render uses no cache, and tests of package release hold it to the SDK's engine.
func TestCacheChangesNoResult(t *testing.T) {
	g, rendered := generator{rand.New(rand.NewPCG(3, 4))}, 0
	const charts, cases = 400, 24
	for range charts {
		files := g.chart()
		set := newSet(t, files)
		var group sync.WaitGroup
		workers := make(chan struct{}, 1+g.IntN(4))
		for range cases {
			supplied := g.values()
			result, err := execute(t.Context(), set, supplied, true)
			if err == nil {
				rendered++
			}
			workers <- struct{}{}
			group.Go(func() {
				defer func() { <-workers }()
				if got, want := everything(execute(t.Context(), set, supplied, false)), everything(result, err); got != want {
					t.Errorf("%v\nwith %v gives\n%s\nbut with no cache\n%s", files, supplied, got, want)
				}
			})
		}
		if group.Wait(); t.Failed() {
			return
		}
	}
	if rendered < charts*cases/2 {
		t.Errorf("only %d cases render, which tests too little", rendered)
	}
}

func TestSharedCallsChangeNoCoverage(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(5, 6))}
	reach := func(job Job) (reached []string) {
		job.Coverage = &Coverage{SkipConditions: true}
		_, _ = Run(t.Context(), job) // a failed render has its coverage too
		for block := range job.Coverage.Ran {
			reached = append(reached, fmt.Sprint(block))
		}
		for _, read := range job.Coverage.Reads {
			reached = append(reached, read.Path.String())
		}
		return slices.Sorted(slices.Values(slices.AppendSeq(reached, maps.Keys(job.Coverage.Whole))))
	}
	for range 200 {
		files := g.chart()
		set := newSet(t, files)
		for range 12 {
			supplied := g.values()
			delete(supplied, "alias") // which gives one map two paths
			alone := jobFor(set, supplied, false)
			alone.NoCache = true
			if got, want := reach(jobFor(set, supplied, false)), reach(alone); !slices.Equal(got, want) {
				t.Fatalf("%v\nwith %v reaches\n%s\nbut with no cache\n%s", files, supplied, got, want)
			}
		}
	}
}

func TestDeepCopyIsSprigs(t *testing.T) {
	type files map[string][]byte
	original := helmValues{"a": map[string]any{"list": []any{1.0, nil, []string{"x"}}, "none": nil}, "Files": files{"f": []byte("x")}, "Chart": &chartInfo{"c", nil}}
	copied, err := deepCopy(original)
	if want, _ := fromSprig[func(any) (any, error)]("mustDeepCopy")(original); err != nil || !reflect.DeepEqual(copied, want) {
		t.Fatalf("got %#v, %v", copied, err)
	}
	inner, _ := copied.(helmValues)["a"].(map[string]any)
	if inner["none"] = 1; !reflect.DeepEqual(original["a"], map[string]any{"list": []any{1.0, nil, []string{"x"}}, "none": nil}) {
		t.Errorf("the original has become %v", original)
	}
}

func TestAFileRunsAgainOnlyForWhatItReads(t *testing.T) {
	set := newSet(t, map[string]string{"a.yaml": `{{ if .Values.on }}{{ toJson .Values.a }}{{ end }}`})
	for _, row := range []struct {
		name     string
		supplied map[string]any
		runs     bool
	}{
		{"first", map[string]any{"on": false, "a": map[string]any{"x": 1}}, true},
		{"a value that it does not reach", map[string]any{"on": false, "a": map[string]any{"x": 2}}, false},
		{"its condition", map[string]any{"on": true, "a": map[string]any{"x": 2}}, true},
		{"a value that it now prints", map[string]any{"on": true, "a": map[string]any{"x": 1}}, true},
		{"values seen before", map[string]any{"on": true, "a": map[string]any{"x": 2}}, false},
	} {
		size := &set.cache.callsFor(Job{}).bytes
		before := size.Load()
		if _, err := execute(t.Context(), set, row.supplied, false); err != nil || (size.Load() > before) != row.runs {
			t.Errorf("%s: error %v, and ran is not %v", row.name, err, row.runs)
		}
	}
}

func TestWhichEffectsOfAFileAreStored(t *testing.T) {
	const later = `{{ $_ := unset .Values.a "z" }}{{ if .Values.a.z }}{{ end }}{{ len .Values.a }}`
	for _, row := range []struct {
		name, text string
		isStored   bool
	}{
		{"chance and the clock", `{{ randAlpha 4 }}{{ now }}`, true},
		{"a lookup", `{{ lookup "v1" "Secret" "" "a" | toJson }}`, true},
		{"an event", `{{ toString (list 1 2) }}`, true},
		{"a scalar that it sets and reads", `{{ $_ := set .Values.a "z" 2 }}{{ if .Values.a.z }}set{{ end }}`, true},
		{"scalars that it merges", `{{ $_ := merge .Values.a (dict "z" 2) }}`, true},
		{"a map that it sets", `{{ $_ := set .Values.a "z" (dict) }}`, false},
		{"a key that it sets and removes", `{{ $_ := set .Values.a "y" 2 }}{{ .Values.a.y }}{{ $_ := unset .Values.a "y" }}`, false},
		{"an empty map that it fills and prints", `{{ $_ := set .Values.empty "y" 2 }}{{ toYaml .Values.empty }}`, false},
		{"a key that it removes", `{{ $_ := unset .Values.a "x" }}`, false},
	} {
		set := newSet(t, map[string]string{"b.yaml": row.text, "a.yaml": later})
		supplied := map[string]any{"a": map[string]any{"x": 1}, "empty": map[string]any{}}
		want := everything(execute(t.Context(), set, supplied, true))
		for range 2 {
			if got := everything(execute(t.Context(), set, supplied, false)); got != want {
				t.Errorf("%s gives\n%s\nbut with no cache\n%s", row.name, got, want)
			}
		}
		stored := set.cache.callsFor(Job{}).tree(callKey{set, set.units["c/templates/b.yaml"], true})
		if got := stored.root.next != nil; got != row.isStored {
			t.Errorf("%s: stored is %v", row.name, got)
		}
	}
}

package symbolic

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func analyze(t *testing.T, template string) *Analysis {
	t.Helper()
	folder := testchart.Write(t, map[string]string{"templates/a.yaml": template})
	return Analyze(t.Context(), testchart.Must(chart.Load(folder, chart.Options{})).Parts())
}

// pathOf takes * for Each.
func pathOf(text string) (path fieldpath.Path) {
	for key := range strings.SplitSeq(text, ".") {
		if path = path.Key(key); key == "*" {
			path[len(path)-1] = Each
		}
	}
	return path
}

// flat is a model that holds each value under its whole path. It offers true, false and the hints.
type flat map[string]any

func (f flat) Get(path fieldpath.Path) any { return f[path[1:].String()] }

func (f flat) Changes(path fieldpath.Path, hints []any) iter.Seq[flat] {
	return func(yield func(flat) bool) {
		for _, value := range append(slices.Clone(hints), true, false) {
			changed := maps.Clone(f)
			if changed[path[1:].String()] = value; !yield(changed) {
				return
			}
		}
	}
}

func TestTheWayToARefusalIsSolved(t *testing.T) {
	for _, row := range []struct{ name, before, condition, want string }{
		{"a switch", "", ".Values.a", "map[a:true]"},
		{"and with not", "", "and .Values.a (not .Values.on)", "map[a:true on:false]"},
		{"or needs one", "", "or .Values.a .Values.b", "map[a:true]"},
		{"empty", "", "empty .Values.on", "map[on:false]"},
		{"eq through functions", "", `eq (.Values.mode | toString | lower) "ha"`, "map[mode:ha]"},
		{"has", "", `has .Values.mode (list "x" "y")`, "map[mode:x]"},
		{"default", "", `eq (default "x" .Values.mode) "y"`, "map[mode:y]"},
		{"index and dig", "", `and (index .Values "a" "b") (dig "c" "d" false .Values.AsMap)`, "map[a.b:true c.d:true]"},
		{"a key from a variable", `{{ $key := "a" }}{{ if .Values.on }}{{ $key = "b" }}{{ end }}`, "index .Values $key", "map[b:true]"},
		{"a helper's text", `{{ define "h" }}{{ if .a }}yes{{ end }}{{ end }}`, `include "h" .Values`, "map[a:true]"},
		{"a helper's dict", `{{ define "h" }}{{ .value.b }}{{ end }}`, `eq (include "h" (dict "value" .Values.a)) "true"`, "map[a.b:true]"},
		{"a key that set has put into the dot", `{{ if .Values.a }}{{ $_ := set . "mode" "ha" }}{{ end }}`, `eq .mode "ha"`, "map[a:true]"},
		{"a merge", "", "(merge (dict) .Values.a .Values.b).c", "map[a.c:true]"},
		{"YAML that is read again", "", "(toYaml .Values.a | fromYaml).b", "map[a.b:true]"},
		{"a contradiction", "", "and .Values.a (not .Values.a)", "no way"},
		{"what cannot be evaluated is hoped for", "", `and .Values.a (lookup "v1" "Pod" "" "")`, "map[a:true]"},
	} {
		t.Run(row.name, func(t *testing.T) {
			analysis := analyze(t, row.before+"{{ if "+row.condition+` }}{{ fail "" }}{{ end }}`)
			solved, ok := Solution[flat]{Model: flat{"on": true}}.Solve(Constraint{analysis.Refusals[0].When, true}, nil)
			maps.DeleteFunc(solved.Model, func(key string, value any) bool { return key == "on" && value == true })
			if got := fmt.Sprint(solved.Model); ok && got != row.want || !ok && row.want != "no way" {
				t.Errorf("got %s (%t), want %s", got, ok, row.want)
			}
		})
	}
}

func TestUses(t *testing.T) {
	for _, row := range []struct {
		template, path string
		want           Use
	}{
		{"{{ if .Values.a }}{{ end }}", "a", Tested},
		{"{{ .Values.a | default 1 | quote }}", "a", Tested | Defaulted | AsScalar},
		{"{{ tpl .Values.a . }}", "a", AsText | AsTemplate},
		{"{{ add .Values.a 1 }}", "a", AsNumber},
		{"{{ with .Values.a }}{{ toYaml . }}{{ end }}", "a", Tested | Whole},
		{"{{ range .Values.a }}{{ b64enc .b }}{{ end }}", "a.*.b", AsText},
		{"{{ range $key, $_ := .Values.a }}{{ $key }}{{ end }}", "a", Ranged | Keyed},
		{`{{ range list "a" "b" }}{{ index $.Values . }}{{ end }}`, "b", AsScalar},
		{`{{ if kindIs "map" .Values.a }}{{ end }}`, "a", Inspected | KindTested},
		{"{{ range .Values.a }}{{ .Values.b }}{{ end }}", "a.*.Values", 0},
	} {
		t.Run(row.template, func(t *testing.T) {
			var got Use
			if usage := analyze(t, row.template).Values.Find(pathOf(row.path)); usage != nil {
				got = usage.uses
			}
			if got != row.want {
				t.Errorf("got %b, want %b", got, row.want)
			}
		})
	}
}

func TestDestinations(t *testing.T) {
	for _, row := range []struct{ name, template, want string }{
		{"a field", "kind: Pod\nspec:\n  hostname: {{ quote .Values.a }}", "Pod spec.hostname"},
		{"a part of a field", "kind: Pod\nimage: {{ .Values.a }}:1", ""},
		{"a block", "spec:\n  tolerations: {{- toYaml .Values.a | nindent 4 }}", " spec.tolerations block"},
		{"a block that is indented wrongly", "spec:\n  tolerations:\n{{ toYaml .Values.a }}", " spec.tolerations block"},
		{"among items", "env:\n- name: a\n{{ toYaml .Values.a }}", " env block shared"},
		{"inside an item", "env:\n- name: a\n{{ toYaml .Values.a | indent 2 }}", " env item block shared"},
		{"an item", "args:\n  - {{ .Values.a }}", " args item"},
		{"through a helper", `{{ define "h" }}name: {{ . }}{{ end }}metadata: {{ include "h" .Values.a | nindent 2 }}`, " metadata.name"},
		{"inside a text", "data: |\n  name: {{ .Values.a }}", ""},
		{"inside an item's text", "args:\n  - |\n    {{ .Values.a }}", ""},
	} {
		t.Run(row.name, func(t *testing.T) {
			got := ""
			for _, l := range analyze(t, row.template).Values.Find(pathOf("a")).Destinations {
				got += l.Kind + " " + strings.Join(l.Keys, ".")
				for i, isSet := range []bool{l.IsItem, l.IsBlock, l.IsShared} {
					if isSet {
						got += []string{" item", " block", " shared"}[i]
					}
				}
			}
			if got != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func TestHostileTemplatesEnd(t *testing.T) {
	var doubling strings.Builder
	for i := range 11 {
		fmt.Fprintf(&doubling, `{{ define "h%d" }}%s{{ end }}`, i, strings.Repeat(fmt.Sprintf(`{{ include "h%d" . }}`, i+1), 9))
	}
	for name, template := range map[string]string{
		"recursion":                `{{ define "h" }}{{ include "h" . }}{{ end }}{{ include "h" . }}`,
		"helpers that multiply":    doubling.String() + `{{ include "h0" . }}`,
		"a dict that holds itself": `{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $_ := merge $d $d }}{{ if toYaml $d.d.d }}{{ toYaml $d }}{{ end }}`,
		"a text that doubles":      "{{ $x := .Values.b }}" + strings.Repeat(`{{ $x = printf "%s%s" $x $x }}{{ if $x }}{{ $x = default $x $x }}{{ end }}`, 60) + "{{ $x }}",
		"wrong calls":              `{{ index }}{{ default }}{{ dict "a" }}{{ tpl }}{{ set . }}{{ first }}{{ trunc "a" 1 }}{{ required }}{{ nindent }}{{ toYaml }}{{ if join }}{{ end }}`,
	} {
		t.Run(name, func(t *testing.T) {
			analysis := analyze(t, template+"{{ if .Values.a }}{{ end }}")
			for _, branch := range analysis.Branches[max(len(analysis.Branches)-20, 0):] {
				Solution[flat]{Model: flat{}}.Solve(Constraint{branch.When, true}, nil)
			}
			if !analysis.Values.Find(pathOf("a")).Has(Tested) {
				t.Error("the end of the file is not reached")
			}
		})
	}
}

package sample

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

var (
	library         schema.Library
	confidenceNames = []string{"guessed", "shaped", "typed", "documented", "declared"}
	madeUpWord      = regexp.MustCompile(`sample-[0-9a-f]{4}`)
)

func TestSamples(t *testing.T) {
	const pod, opaque = "kind: Pod\nspec:\n  ", "kind: Widget\nspec: {{ toJson .Values.a }}"
	for _, row := range []struct {
		name, values, template string
		files                  map[string]string
		cases                  []map[string]any
		want                   []string
	}{
		{name: "a switch", values: "a: true", want: []string{"declared false", "declared true"}},
		{name: "a value that is only tested", template: "{{ if .Values.a }}{{ end }}", want: []string{"declared true"}},
		{name: "words", values: "a: x", template: `{{ if eq .Values.a "y" }}{{ end }}`, want: []string{`declared "y"`}},
		{name: "the schema's words", values: "a: x", files: map[string]string{"values.schema.json": `{"properties": {"a": {"$ref": "#/$defs/a"}}, "$defs": {"a": {"enum": ["x", "z"]}}}`}, want: []string{`declared "x"`, `declared "z"`}},
		{name: "a path is changed", values: "a: /data", template: "{{ .Values.a }}", want: []string{`typed "/S"`}},
		{name: "items have the fields that are needed", values: "a: []", template: "a: {{ range .Values.a }}{{ .b }}{{ with .c }}{{ end }}{{ end }}", want: []string{`typed [{"b":"S"},{"b":"Sx"}]`}},
		{name: "a map whose keys are used", template: "{{ range $k, $v := .Values.a }}\n{{ $k }}: {{ add $v 1 }}{{ end }}", want: []string{`typed {"S-one":2,"S-two":2}`}},
		{name: "the field tells the type", template: pod + "schedulingGates: {{ toJson .Values.a }}", want: []string{`typed [{"name":"S-one"},{"name":"S-one2"}]`}},
		{name: "an empty string for a number", values: `a: ""`, template: pod + "priority: {{ .Values.a }}", want: []string{"typed 2"}},
		{name: "YAML in a string", values: `a: ""`, template: pod + "nodeSelector: {{ tpl .Values.a . | nindent 4 }}", want: []string{`typed "example.com/S-team: first\nexample.com/S-tier: second\n"`}},
		{
			name: "a default of another shape", values: "a: {}", template: "a: {{ range .Values.a }}{{ . }}{{ end }}",
			want: []string{`typed ["S","Sx"]`, `guessed {"S-one":"S","S-two":"Sx"}`},
		},
		{name: "a shape and no more", values: "a: []", template: opaque, want: []string{`shaped ["S-one","S-two"]`}},
		{name: "nothing tells", template: opaque, want: []string{`guessed {"S-one":"first","S-two":"second"}`}},
		{name: "the README tells", template: opaque, files: map[string]string{"README.md": "| `a` | A list of things | |"}, want: []string{`shaped ["S-one","S-two"]`}},
		{name: "a case tells", template: opaque, cases: []map[string]any{{"a": []any{1.0}}}, want: []string{`shaped ["S-one","S-two"]`}},
		{name: "an example below", values: "a: []\n  # - b: 1\n# -- The next.\nc: 1", template: opaque, want: []string{`documented [{"b":1}]`, `shaped ["S-one","S-two"]`}},
		{name: "an example above, with CRLF", values: "## a:\r\n##   b: 1\r\na: {}\r\n", template: opaque, want: []string{`documented {"b":1}`, `shaped {"S-one":"first","S-two":"second"}`}},
		{name: "the same with CR", values: "## a:\r##   b: 1\ra: {}\r", template: opaque, want: []string{`documented {"b":1}`, `shaped {"S-one":"first","S-two":"second"}`}},
		{name: "a key that is commented out", values: "b: 1\n#a:\n#  - c", template: opaque, want: []string{`documented ["c","c2"]`, `shaped ["S-one","S-two"]`}},
		{name: "an example with a gap", values: "a: {}\n  # b: <yours>", template: opaque, want: []string{`shaped {"S-one":"first","S-two":"second"}`}},
		{name: "a sentence is no example", values: "a: {}\n  # Note: none", template: opaque, want: []string{`shaped {"S-one":"first","S-two":"second"}`}},
	} {
		t.Run(row.name, func(t *testing.T) {
			files := map[string]string{"values.yaml": row.values, "templates/a.yaml": row.template}
			maps.Copy(files, row.files)
			parts := testchart.Must(chart.Load(testchart.Write(t, files), chart.Options{})).Parts()
			cluster := schema.Cluster{API: testchart.Must(library.API(schema.MinorVersion(schema.NewestMinor)))}
			var got []string
			for _, s := range NewGenerator(parts, symbolic.Analyze(t.Context(), parts).Values, cluster, row.cases).Samples(fieldpath.Keys("a")) {
				got = append(got, fmt.Sprint(confidenceNames[s.Confidence], " ", madeUpWord.ReplaceAllString(JSON(s.Value), "S")))
			}
			if !slices.Equal(got, row.want) {
				t.Errorf("got %s, want %s", strings.Join(got, " | "), strings.Join(row.want, " | "))
			}
		})
	}
}

func TestANameMatchesAsAWordOfItsOwn(t *testing.T) {
	for key, want := range map[string]any{"dnsPolicy": "ClusterFirst", "podDnsPolicy": "ClusterFirst", "pod_dnspolicy": "ClusterFirst", "support": nil} {
		if got := byName(key); got != want {
			t.Errorf("%s: got %v, want %v", key, got, want)
		}
	}
}

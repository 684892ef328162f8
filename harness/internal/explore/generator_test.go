package explore

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func generatorOf(t *testing.T, values, valuesSchema string) *generator {
	files := map[string]string{"values.yaml": values}
	if valuesSchema != "" {
		files["values.schema.json"] = valuesSchema
	}
	return newGenerator(testchart.Must(chart.Load(testchart.Write(t, files), chart.Options{})))
}

func readDefault(g *generator, path string) *engine.ValueRead {
	data, _ := pathOf(path).Get(g.defaults.Data)
	return &engine.ValueRead{Path: pathOf(path), Data: data}
}

func TestCandidates(t *testing.T) {
	const labels = `{"example.com/team":"first","example.com/tier":"second"}`
	confidences := map[Confidence]string{guessed: "guessed", typed: "typed", documented: "documented", declared: "declared"}
	for _, row := range []struct {
		name, values, path string
		// schema is that of the key v.
		schema   string
		literals []string
		// want holds each confidence and value, with MARK for the path's probe.
		want string
	}{
		{name: "false", values: "v: false", want: "declared true"},
		{name: "true", values: "v: true", want: "declared false"},
		{name: "a count", values: "replicaCount: 2", path: "replicaCount", want: "declared 1; declared 3"},
		{name: "the default is not tried again", values: "replicas: 1", path: "replicas", want: "declared 3"},
		{name: "a bound is no count", values: "maxReplicas: 5", path: "maxReplicas"},
		{name: "a count that only starts like a bound", values: "minioReplicas: 3", path: "minioReplicas", want: "declared 1"},
		{name: "another number", values: "v: 80"},
		{name: "zero", values: "v: 0", want: "guessed 10"},
		{name: "a free text", values: "v: hello"},
		{name: "a list that has entries", values: "v: [a]"},
		{name: "the type of a Service", values: "v: NodePort", want: `declared "ClusterIP"; declared "LoadBalancer"`},
		{name: "words that templates compare with", values: "v: a", literals: []string{"b", "a", "c", "b"}, want: `declared "b"; declared "c"`},
		{name: "a word spares the sample", values: `v: ""`, literals: []string{"b"}, want: `declared "b"`},
		{name: "an enum rules other words out", values: "v: a", schema: `{"enum": ["a", null, "b"]}`, literals: []string{"c"}, want: `declared "b"`},
		{name: "an enum for any key", values: "v: {k: a}", path: "v.k", schema: `{"additionalProperties": {"enum": ["a", "b"]}}`, want: `declared "b"`},
		{name: "an undeclared switch", path: "metrics.enabled", want: "declared true"},
		{name: "what may be a switch", path: "useHostPort", want: "guessed true"},
		{name: "a null that the schema calls a boolean", values: "v:", schema: `{"type": ["boolean", "null"]}`, want: "declared true"},
		{name: "a null that the schema calls a list", values: "v:", schema: `{"type": ["array", "null"]}`, want: `guessed ["MARK","MARK-two"]`},
		{name: "a null that the schema calls an integer", values: "v:", schema: `{"type": "integer"}`, want: "guessed 10"},
		{name: "an empty string", values: `v: ""`, want: `guessed "MARK"`},
		{name: "an empty map", values: "v: {}", want: `guessed {"MARK":"MARK","MARK-two":"two"}`},
		{name: "a well-known name", values: "podLabels: {}", path: "podLabels", want: "typed " + labels},
		{name: "a well-known name after an underscore", values: `db_port: ""`, path: "db_port", want: "typed 8080"},
		{name: "a well-known name inside a word", values: `transport: ""`, path: "transport", want: `guessed "MARK"`},
		{name: "a well-known parent", values: `nodePorts: {http: ""}`, path: "nodePorts.http", want: "typed 30080"},
		{name: "a string gets no map", values: `labels: ""`, path: "labels", want: `guessed "MARK"`},
		{name: "a name of another shape than the default", values: "labels: []", path: "labels", want: "typed " + labels + `; guessed ["MARK","MARK-two"]`},
		{name: "the schema rules that shape out", values: "v: {labels: []}", path: "v.labels", schema: `{"properties": {"labels": {"type": "array"}}}`, want: `guessed ["MARK","MARK-two"]`},
		{name: "a comment beats the name", values: "labels: {}\n  # a: b\n", path: "labels", want: `documented {"a":"b"}`},
		{name: "a comment of another shape than the default", values: "v: {}\n# - a\n", want: `documented ["a","a2"]; guessed {"MARK":"MARK","MARK-two":"two"}`},
	} {
		t.Run(row.name, func(t *testing.T) {
			if row.schema != "" {
				row.schema = `{"properties": {"v": ` + row.schema + `}}`
			}
			g := generatorOf(t, row.values, row.schema)
			read := readDefault(g, cmp.Or(row.path, "v"))
			read.Literals = row.literals
			var got []string
			for _, s := range g.candidates(read) {
				got = append(got, confidences[s.Confidence]+" "+strings.ReplaceAll(s.JSON(), probeMark(read.Path), "MARK"))
			}
			if strings.Join(got, "; ") != row.want {
				t.Errorf("got %s, want %s", got, row.want)
			}
		})
	}
}

func TestSettingsForARefusal(t *testing.T) {
	g := generatorOf(t, `{auth: {password: "", user: ""}, db: {tls: {key: ""}}, debug: false, other: false}`, `{"properties": {"token": {"type": "string"}}}`)
	for _, row := range []struct {
		name, refusal string
		read, want    []string
	}{
		{"a default that the message names", "auth.password is required", nil, []string{"auth.password"}},
		{"as a template spells it", "set .Values.auth.user.", nil, []string{"auth.user"}},
		{"a value that only the schema has", "missing property 'token'", nil, []string{"token"}},
		{"the latest read first", "no", []string{"debug", "other"}, []string{"other", "debug"}},
		{"named ones before read ones, and each once", "debug is needed", []string{"debug", "other"}, []string{"debug", "other"}},
		{"a value that has moved to another parent", "tls.key is required", []string{"db.tls.key", "debug"}, []string{"db.tls.key", "debug"}},
		{"words that are no values", "see example.com for help", nil, nil},
	} {
		t.Run(row.name, func(t *testing.T) {
			var reads []*engine.ValueRead
			for _, path := range row.read {
				reads = append(reads, readDefault(g, path))
			}
			var got []string
			for _, s := range g.guardSettings(&observation{refusal: row.refusal, coverage: &engine.Coverage{Reads: reads, Last: reads}}) {
				got = append(got, s.Path.String())
			}
			if !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

// A sample that the schema refuses could never prove a fault of the chart.
func TestSamplesFromASchemaFitTheirField(t *testing.T) {
	pod := schema.Cluster{API: testchart.Must(new(schema.Library).API(schema.MinorVersion(schema.NewestMinor)))}.Kind("v1/Pod").Schema()
	for _, row := range []struct{ name, path, want string }{
		{"a boolean", "spec.hostNetwork", "true"},
		{"an integer", "spec.priority", "1"},
		{"an integer with a well-known name", "spec.containers[0].ports[0].hostPort", "8080"},
		{"a string with a well-known name", "spec.hostname", `"sample.example.com"`},
		{"a quantity", "spec.overhead.cpu", `"1Gi"`},
		{"a well-known list", "spec.imagePullSecrets", `[{"name":"sample-one"},{"name":"sample-two"}]`},
		{"two items with their required fields, and different names", "spec.schedulingGates", `[{"name":"sample"},{"name":"sample2"}]`},
		{"two items with different ports", "spec.containers[0].ports", `[{"containerPort":8080},{"containerPort":8081}]`},
	} {
		t.Run(row.name, func(t *testing.T) {
			path := pathOf(row.path)
			if got := jsonOf(fromSchema(pod.At(path), path.Last().Key, 0)); got != row.want {
				t.Errorf("got %s, want %s", got, row.want)
			}
		})
	}
}

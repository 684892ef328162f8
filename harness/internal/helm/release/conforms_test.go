package release

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// schema is lenient enough that values often conform.
func (g treeGenerator) schema(depth int) map[string]any {
	schema := map[string]any{}
	if depth > 0 {
		properties := map[string]any{}
		for range g.IntN(5) {
			properties[pick(g, pick(g, mapKeys, mapKeys, leafKeys)...)] = g.schema(depth - 1)
		}
		schema["properties"] = properties
	}
	switch key := pick(g, pick(g, mapKeys, leafKeys)...); g.IntN(24) {
	case 0, 1, 2:
		schema["type"] = pick[any](g, "object", "object", "boolean", []string{"object", "null"})
	case 3:
		schema["required"] = []string{key}
	case 4, 5:
		schema["additionalProperties"] = pick[any](g, false, true, g.schema(0), g.schema(0))
	case 6:
		schema["not"] = map[string]any{"required": []string{key}}
	case 7:
		schema["maxProperties"] = 3
	case 8:
		schema["dependentRequired"] = map[string]any{key: []string{"on"}}
	case 9:
		schema["patternProperties"] = map[string]any{"^o": map[string]any{"type": "boolean"}}
	}
	return schema
}

func TestSharedVerdictsAreTheLibrarys(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	verdicts := map[bool]int{}
	for range 150 {
		g := treeGenerator{random, map[string]string{}}
		g.chart("", "c", "1.0.0", 0)
		g.files[chart.SchemaFile] = string(testchart.Must(json.Marshal(g.schema(3))))
		builder := NewBuilder(testchart.Must(chart.Load(testchart.Write(t, g.files), chart.Options{})), Options{})
		schema := testchart.Must(builder.Chart.CompiledSchemaOf(builder.Chart.Tree))
		for range 30 {
			r := testchart.Must(builder.Release(values.Overrides{Layers: []*values.Layer{values.Parsed(nil, g.values(2))}}))
			merged := testchart.Must(r.merged())
			want := schema.Validate(merged.fresh()) == nil
			if got := builder.schemas.conforms(schema, merged.data, merged.touched); got != want {
				t.Fatalf("chart %v\nwith %v conforms: %v, want %v", g.files, r.Supplied, got, want)
			}
			verdicts[want]++
		}
	}
	if min(verdicts[true], verdicts[false]) < 500 {
		t.Errorf("the verdicts are %v, which tests too little", verdicts)
	}
}

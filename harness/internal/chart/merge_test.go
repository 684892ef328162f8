package chart

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/values"
)

// randomValues draws from few keys, so that the layers of a chart and its user often collide.
func randomValues(random *rand.Rand, depth int) map[string]any {
	table := map[string]any{}
	for range random.IntN(5) {
		key := []string{"a", "b", "on", "global", "mid", "leaf", "twin", "tags"}[random.IntN(8)]
		if container := len(key) > 2; depth > 0 && (container && random.IntN(30) > 0 || random.IntN(2) == 0) {
			table[key] = randomValues(random, depth-1)
		} else if !container || depth > 0 {
			table[key] = []any{nil, true, false, "text", []any{1.0}}[random.IntN(5)]
		}
	}
	return table
}

func TestShortcutsMergeAsTheSDKDoes(t *testing.T) { underBothHelms(t, testShortcuts) }

func testShortcuts(t *testing.T, helm int) {
	random, merged := rand.New(rand.NewPCG(5, 6)), 0
	defaults := func() string {
		text, _ := json.Marshal(randomValues(random, 4))
		return string(text)
	}
	for range 150 {
		folder := writeChart(t, map[string]string{
			"Chart.yaml": `{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: mid, version: 1.0.0, condition: "mid.on,a.b", import-values: [{child: a, parent: b}]},
  {name: mid, version: 1.0.0, alias: twin, tags: [a]}]}`,
			"charts/mid/Chart.yaml":              `{apiVersion: v2, name: mid, version: 1.0.0, dependencies: [{name: leaf, version: 1.0.0, condition: "leaf.on,global.on"}]}`,
			"charts/mid/charts/leaf/Chart.yaml":  `{apiVersion: v2, name: leaf, version: 1.0.0}`,
			"values.yaml":                        defaults(),
			"charts/mid/values.yaml":             defaults(),
			"charts/mid/charts/leaf/values.yaml": defaults(),
		})
		loaded, err := Load(folder, Options{Helm: helm})
		if err != nil {
			t.Fatal(err)
		}
		for range 20 {
			supplied := randomValues(random, 4)
			var got, want map[string]any
			tree, wantErr := loaded.process(supplied)
			if wantErr == nil {
				want, wantErr = loaded.sdk.coalesce(tree, supplied)
			}
			r, gotErr := loaded.Release(values.Overrides{Layers: []*values.Layer{values.Parsed(nil, supplied)}})
			if gotErr == nil {
				got, gotErr = r.layout.merge(r.Supplied)
			}
			if (gotErr == nil) != (wantErr == nil) || gotErr == nil && (!reflect.DeepEqual(got, want) || len(flatten(r.tree)) != len(flatten(tree))) {
				t.Fatalf("defaults %v\nsupplied %v\ngot  %v, %v\nwant %v, %v", fmt.Sprint(loaded.root.Values), supplied, got, gotErr, want, wantErr)
			}
			if gotErr == nil {
				merged++
			}
		}
	}
	if merged < 1500 {
		t.Errorf("only %d merges succeed, which tests too little", merged)
	}
}

package release

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// A treeGenerator draws from few names, so that the layers of a chart and its user often collide.
type treeGenerator struct {
	*rand.Rand
	files map[string]string
}

var (
	chartNames     = []string{"mid", "leaf", "x.y"}
	mapKeys        = []string{"mid", "leaf", "x.y", "x", "y", "twin", "global", "tags", "exports"}
	leafKeys       = []string{"a", "b", "on", "on", "a.b", " a", "other"}
	conditionTexts = []string{"on", "a.b", "global.on", "global.a.on", "mid.on", "leaf.on", "twin.on", "x.y.on", "mid.global.on", "mid.leaf.on", " a", "tags.a", ""}
)

func pick[T any](g treeGenerator, from ...T) T { return from[g.IntN(len(from))] }

func (g treeGenerator) values(depth int) map[string]any {
	mapping := map[string]any{}
	for range g.IntN(7) {
		switch kind := g.IntN(100); {
		case kind < 45 && depth > 0:
			mapping[pick(g, mapKeys...)] = g.values(depth - 1)
		case kind < 55 && depth > 0:
			mapping[pick(g, leafKeys...)] = g.values(depth - 1)
		case kind < 99:
			mapping[pick(g, leafKeys...)] = pick[any](g, nil, true, false, false, "text", []any{map[string]any{}})
		default:
			mapping[pick(g, mapKeys...)] = pick[any](g, nil, nil, false)
		}
	}
	return mapping
}

func (g treeGenerator) dependency(name string) *sdk.Dependency {
	d := &sdk.Dependency{Name: name, Version: pick(g, "1.0.0", "1.0.0", "*", "2.x", "")}
	for range g.IntN(3) {
		d.Condition += pick(g, conditionTexts...) + ","
	}
	for range g.IntN(3) {
		d.Tags = append(d.Tags, pick(g, "a", "b", "a.b"))
	}
	if g.IntN(3) == 0 {
		d.ImportValues = []any{pick[any](g, "mid", map[string]any{"child": pick(g, mapKeys...), "parent": pick(g, "a", ".", "global", "tags")})}
	}
	return d
}

// chart adds a chart whose subcharts are undeclared, declared, aliased, of another version, or there twice.
func (g treeGenerator) chart(folder, name, version string, depth int) {
	metadata := sdk.Metadata{APIVersion: "v2", Name: name, Version: version}
	aliases := []string{"twin", "x", "y"}
	for i, sub := range chartNames {
		if depth == 0 || g.IntN(5) < 2 {
			continue
		}
		g.chart(folder+"charts/"+sub+"/", sub, "1.0.0", depth-1)
		if g.IntN(8) == 0 {
			g.chart(folder+"charts/"+sub+"-2/", sub, "2.0.0", 0)
		}
		if g.IntN(3) > 0 {
			metadata.Dependencies = append(metadata.Dependencies, g.dependency(sub))
		}
		if g.IntN(3) == 0 {
			aliased := g.dependency(sub)
			aliased.Alias = aliases[i]
			metadata.Dependencies = append(metadata.Dependencies, aliased)
		}
	}
	g.files[folder+"Chart.yaml"] = string(testchart.Must(json.Marshal(metadata)))
	g.files[folder+"values.yaml"] = string(testchart.Must(json.Marshal(g.values(3))))
}

// supplied is noise, and some values at the paths that a chart's conditions and tags spell from any of its charts.
func (g treeGenerator) supplied() map[string]any {
	var assignments []values.Assignment
	for range g.IntN(6) {
		var path fieldpath.Path
		for range g.IntN(3) {
			path = path.Key(pick(g, "mid", "leaf", "twin", "x"))
		}
		path = pick(g, path.Key(strings.Split(pick(g, conditionTexts...), ".")...), fieldpath.Keys("tags", pick(g, "a", "b", "a.b")))
		assignments = append(assignments, values.Assignment{Path: path, Value: pick[any](g, true, false, false, nil)})
	}
	layers := []*values.Layer{values.Parsed(nil, g.values(4)), values.Assigned(nil, assignments)}
	return testchart.Must(values.Overrides{Layers: layers}.Merge())
}

// eachGeneratedTree loads each chart twice, so that what one load does to its data cannot show in the other.
func eachGeneratedTree(t *testing.T, helm int, visit func(g treeGenerator, builder *Builder, reference *chart.Chart)) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 60 {
		g := treeGenerator{random, map[string]string{}}
		g.chart("", "c", "1.0.0", 1+i%3)
		folder := testchart.Write(t, g.files)
		builder := NewBuilder(testchart.Must(chart.Load(folder, chart.Options{Helm: helm})), Options{NoCache: i%10 == 0})
		visit(g, builder, testchart.Must(chart.Load(folder, chart.Options{Helm: helm})))
	}
}

// spellTree spells all that processing decides about a tree.
func spellTree(tree *sdk.Tree) string {
	var text strings.Builder
	for _, each := range sdk.Flatten(tree) {
		fmt.Fprintf(&text, "%s %s %s\n", each.ChartFullPath(), testchart.Must(json.Marshal(each.Metadata)), testchart.Must(json.Marshal(each.Values)))
	}
	return text.String()
}

// scribble changes every map, as a template can. A map that two paths lead to is changed twice.
func scribble(data any) {
	switch data := data.(type) {
	case map[string]any:
		for _, value := range data {
			scribble(value)
		}
		count, _ := data["scribbled"].(int)
		data["scribbled"] = count + 1
	case []any:
		for _, value := range data {
			scribble(value)
		}
	}
}

func TestShortcutsMergeAsTheSDKDoes(t *testing.T) {
	testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
		merged := 0
		eachGeneratedTree(t, helm, func(g treeGenerator, builder *Builder, reference *chart.Chart) {
			for range 12 {
				supplied := g.supplied()
				var got, want map[string]any
				tree, wantErr := reference.Process(supplied)
				if wantErr == nil {
					want, wantErr = reference.Helm.Coalesce(tree, supplied)
				}
				r, gotErr := builder.Release(values.Overrides{Layers: []*values.Layer{values.Parsed(nil, supplied)}})
				if gotErr == nil {
					var shared mergedValues
					shared, gotErr = r.merged()
					scribble(shared.fresh())
					got = shared.fresh()
				}
				if gotErr != nil && wantErr != nil {
					continue
				}
				scribble(got)
				scribble(want)
				if gotErr != nil || wantErr != nil || !reflect.DeepEqual(got, want) || !reflect.DeepEqual(r.Supplied, supplied) {
					t.Fatalf("chart %v\nsupplied %v\ngot  %v, %v\nwant %v, %v", g.files, supplied, got, gotErr, want, wantErr)
				}
				if spellTree(r.tree) != spellTree(tree) {
					t.Fatalf("chart %v\nsupplied %v\ngot\n%swant\n%s", g.files, supplied, spellTree(r.tree), spellTree(tree))
				}
				merged++
			}
			if spellTree(builder.Chart.Tree) != spellTree(reference.Tree) {
				t.Fatalf("releases have changed the chart %v", g.files)
			}
		})
		if merged < 350 {
			t.Errorf("only %d merges succeed, which tests too little", merged)
		}
	})
}

// onPaths keeps only what lies on the way to some paths.
func onPaths(mapping map[string]any, at fieldpath.Path, paths []fieldpath.Path) map[string]any {
	kept := maps.Clone(mapping)
	for key, value := range mapping {
		if !slices.ContainsFunc(paths, func(path fieldpath.Path) bool { return path.HasPrefix(at.Key(key)) }) {
			delete(kept, key)
		} else if inner, isMap := value.(map[string]any); isMap {
			kept[key] = onPaths(inner, at.Key(key), paths)
		}
	}
	return kept
}

func TestOnlySwitchesChooseSubcharts(t *testing.T) {
	testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
		switched := 0
		eachGeneratedTree(t, helm, func(g treeGenerator, _ *Builder, loaded *chart.Chart) {
			enabled := func(supplied map[string]any) (names []string) {
				if tree, err := loaded.Process(supplied); err == nil {
					for _, each := range sdk.Flatten(tree) {
						names = append(names, each.ChartFullPath())
					}
				}
				return names
			}
			conditions, subcharts := loaded.SwitchPaths()
			byDefault := enabled(nil)
			for range 5 {
				supplied := g.supplied()
				want := enabled(supplied)
				if got := enabled(onPaths(supplied, nil, slices.Concat(conditions, subcharts))); want != nil && got != nil && !slices.Equal(got, want) {
					t.Fatalf("chart %v\nsupplied %v\nenables %v, but its switches %v enable %v", g.files, supplied, want, conditions, got)
				}
				if want != nil && !slices.Equal(want, byDefault) {
					switched++
				}
			}
		})
		if switched < 30 {
			t.Errorf("only %d sets of values switch a subchart, which tests too little", switched)
		}
	})
}

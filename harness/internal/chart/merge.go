package chart

import (
	"encoding/json"
	"fmt"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/values"
)

// The SDK copies every default several times for each render, by reflection, which costs more than the
// templates do. So it is asked once for what cases share, and for each case only about the paths that the
// case sets. Verify, and a test on generated values, hold the result to what the SDK gives for the whole.

// A layout is the chart with one choice of enabled subcharts. It is never changed.
type layout struct {
	tree *helmchart.Chart
	sdk  sdk
	// standards hold the merged values when the user supplies nothing but, at most, empty maps for subcharts.
	standards memo.Cache[string, map[string]any]
}

// process applies conditions, tags, aliases and import-values.
func (c *Chart) process(supplied map[string]any) (*helmchart.Chart, error) {
	tree, err := c.sdk.process(c.root, supplied)
	if err != nil {
		return nil, err
	}
	if c.options.PinVersion {
		pinVersions(tree) // only now, because dependencies are matched by version
	}
	return tree, nil
}

func (c *Chart) layoutFor(supplied map[string]any) (*layout, error) {
	switches := c.switchesIn(supplied)
	key, err := json.Marshal(switches)
	if err != nil {
		return nil, err
	}
	return c.layouts.Try(string(key), func() (*layout, error) {
		tree, err := c.process(switches)
		return &layout{tree: tree, sdk: c.sdk}, err
	})
}

// switchesIn returns the part of the user's values that can have a say in which subcharts are enabled.
func (c *Chart) switchesIn(supplied map[string]any) map[string]any {
	part := map[string]any{}
	conditions, subcharts := c.Switches()
	for _, path := range append(conditions, subcharts...) {
		// A nested chart's condition can also be met from above, through a global.
		for keys := strings.Split(path, "."); len(keys) > 0; keys = keys[1:] {
			copyPath(part, supplied, keys)
			for depth := 1; keys[0] == chartutil.GlobalKey && depth < strings.Count(path, ".")+1-len(keys); depth++ {
				copyPath(part, supplied, append(strings.Split(path, ".")[:depth], keys...))
			}
		}
	}
	return part
}

// copyPath copies what lies on a path, as far as the path goes, without the siblings.
func copyPath(into, from map[string]any, keys []string) {
	value, present := from[keys[0]]
	table, isTable := value.(map[string]any)
	switch {
	case !present:
	case !isTable:
		into[keys[0]] = value
	default:
		inner, started := into[keys[0]].(map[string]any)
		if !started {
			inner = map[string]any{}
			into[keys[0]] = inner
		}
		if len(keys) > 1 {
			copyPath(inner, table, keys[1:])
		}
	}
}

// merge lays the user's values over the defaults.
func (l *layout) merge(supplied map[string]any) (map[string]any, error) {
	standard := l.standard(supplied)
	touched := touchedBy(supplied, standard)
	touched.addCharts(l.tree, standard)
	merged, err := l.sdk.coalesce(touched.prunedTree(l.tree), supplied)
	if err == nil {
		touched.fill(merged, standard)
	}
	return merged, err
}

// standard returns the merged values as they are wherever the user's values do not reach.
func (l *layout) standard(supplied map[string]any) map[string]any {
	var mentioned map[string]any
	// Helm 4 lets a parent's null delete a subchart's default only if the user has a map for that subchart.
	if l.sdk == (helm4{}) {
		mentioned = subchartsIn(l.tree, supplied)
	}
	return l.standards.Get(fmt.Sprintf("%q", mentioned), func() map[string]any {
		merged, err := l.sdk.coalesce(l.tree, mentioned)
		if err != nil {
			return nil // then nothing is left out, and the error shows if the user's values do not mend it
		}
		return merged
	})
}

// subchartsIn keeps only the maps that stand for subcharts.
func subchartsIn(tree *helmchart.Chart, supplied map[string]any) map[string]any {
	mentioned := map[string]any{}
	for _, sub := range tree.Dependencies() {
		if table, isTable := supplied[sub.Name()].(map[string]any); isTable {
			mentioned[sub.Name()] = subchartsIn(sub, table)
		}
	}
	return mentioned
}

// A reach is a set of paths, as a tree. A nil reach holds everything below it.
type reach map[string]reach

func touchedBy(supplied, standard map[string]any) reach {
	if standard == nil {
		return nil
	}
	r := reach{}
	for key, value := range supplied {
		r[key] = nil
		if table, isTable := value.(map[string]any); isTable {
			inner, _ := standard[key].(map[string]any)
			r[key] = touchedBy(table, inner)
		}
	}
	return r
}

// addCharts adds each chart's globals, whose maps the SDK shares between charts.
func (r reach) addCharts(tree *helmchart.Chart, standard map[string]any) {
	if r == nil {
		return
	}
	r[chartutil.GlobalKey] = nil
	for _, sub := range tree.Dependencies() {
		inner, _ := standard[sub.Name()].(map[string]any)
		if _, reached := r[sub.Name()]; !reached {
			r[sub.Name()] = touchedBy(nil, inner)
		}
		r[sub.Name()].addCharts(sub, inner)
	}
}

func (r reach) pruned(defaults map[string]any) map[string]any {
	if r == nil || defaults == nil {
		return defaults
	}
	kept := make(map[string]any, len(r))
	for key, below := range r {
		if table, isTable := defaults[key].(map[string]any); isTable {
			kept[key] = below.pruned(table)
		} else if value, present := defaults[key]; present {
			kept[key] = value
		}
	}
	return kept
}

func (r reach) prunedTree(original *helmchart.Chart) *helmchart.Chart {
	tree := &helmchart.Chart{Metadata: original.Metadata, Values: r.pruned(original.Values)}
	for _, sub := range original.Dependencies() {
		tree.AddDependency(r[sub.Name()].prunedTree(sub))
	}
	return tree
}

// fill adds a fresh copy of all that lies outside the reach.
func (r reach) fill(merged, standard map[string]any) {
	if r == nil || merged == nil {
		return
	}
	for key, value := range standard {
		if below, reached := r[key]; !reached {
			merged[key] = values.Copy(value)
		} else {
			mergedBelow, _ := merged[key].(map[string]any)
			standardBelow, _ := value.(map[string]any)
			below.fill(mergedBelow, standardBelow)
		}
	}
}

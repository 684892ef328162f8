package chart

import (
	"fmt"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/memo"
)

// The SDK copies every default several times for each render, by reflection, which costs more than the
// templates do. So it is asked once for what cases share, and for each case only about the paths that the
// case sets. Verify, and a test on generated values, hold the result to what the SDK gives for the whole.

// A layout is the chart with one choice of enabled subcharts. It is never changed.
type layout struct {
	tree *helmchart.Chart
	sdk  sdk
	// unshared says that the SDK merges each release's values as a whole.
	unshared bool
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
	if c.options.NoCache {
		tree, err := c.process(supplied)
		return &layout{tree: tree, sdk: c.sdk, unshared: true}, err
	}
	decisive := withKeys(supplied, c.dependencyKeys())
	return c.layouts.Try(fmt.Sprintf("%#v", decisive), func() (*layout, error) {
		tree, err := c.process(decisive)
		return &layout{tree: tree, sdk: c.sdk, unshared: err == nil && hasNamesakes(tree)}, err
	})
}

// hasNamesakes reports whether two subcharts take their values from one map. The SDK merges that map twice, so
// a key that a case does not touch can still turn out otherwise.
func hasNamesakes(tree *helmchart.Chart) bool {
	seen := map[string]bool{}
	for _, sub := range tree.Dependencies() {
		if seen[sub.Name()] || hasNamesakes(sub) {
			return true
		}
		seen[sub.Name()] = true
	}
	return false
}

// dependencyKeys lists every key that the SDK can look up while it decides which subcharts are enabled.
//
// Its merging moves a value only between maps that these keys lead to, and what becomes of one key never
// depends on the keys beside it. Imports are taken from the defaults alone. So whatever lies under any other
// key, at any depth, has no say in the processed tree. That holds wherever the SDK looks for a condition, so
// nothing here follows aliases, versions or nesting.
func dependencyKeys(root *helmchart.Chart) map[string]bool {
	keys := map[string]bool{chartutil.GlobalKey: true, tagsKey: true}
	add := func(names ...string) {
		for _, name := range names {
			keys[name] = true
			for part := range strings.SplitSeq(name, ".") {
				keys[part] = true
			}
		}
	}
	for _, tree := range flatten(root) {
		add(tree.Name())
		for _, dependency := range tree.Metadata.Dependencies {
			add(dependency.Alias)
			add(dependency.Tags...)
			add(conditionsOf(dependency)...)
		}
	}
	return keys
}

// withKeys copies maps with only some keys, at every depth.
func withKeys(table map[string]any, keys map[string]bool) map[string]any {
	kept := map[string]any{}
	for key, value := range table {
		if !keys[key] {
			continue
		}
		if inner, isTable := value.(map[string]any); isTable {
			value = withKeys(inner, keys)
		}
		kept[key] = value
	}
	return kept
}

// merge lays the user's values over the defaults. The result shares nothing with either, so templates may change it.
func (l *layout) merge(supplied map[string]any) (map[string]any, error) {
	if l.unshared {
		return l.sdk.coalesce(l.tree, supplied)
	}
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

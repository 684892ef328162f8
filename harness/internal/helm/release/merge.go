package release

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// The SDK copies every default several times for each render, by reflection, which costs more than the
// templates do. So it is asked once for what cases share, and for each case only about the paths that the
// case sets. Verify, and a test on generated values, hold the result to what the SDK gives for the whole.

// A layout is the chart with one choice of enabled subcharts. It is never changed.
type layout struct {
	tree *sdk.Tree
	helm sdk.Helm
	// unshared says that the SDK merges each release's values as a whole.
	unshared bool
	// baselines hold the merged values when the user supplies nothing but, at most, empty maps for subcharts.
	baselines memo.Cache[string, map[string]any]
}

func (b *Builder) layoutFor(supplied map[string]any) (*layout, error) {
	if b.options.NoCache {
		tree, err := b.Chart.Process(supplied)
		return &layout{tree: tree, helm: b.Chart.Helm, unshared: true}, err
	}
	relevant := withKeys(supplied, b.dependencyKeys())
	return b.layouts.Try(fmt.Sprintf("%#v", relevant), func() (*layout, error) {
		tree, err := b.Chart.Process(relevant)
		return &layout{tree: tree, helm: b.Chart.Helm, unshared: err == nil && hasDuplicateNames(tree)}, err
	})
}

// hasDuplicateNames reports whether two subcharts take their values from one map. The SDK merges that map twice, so
// a key that a case does not touch can still turn out otherwise.
func hasDuplicateNames(tree *sdk.Tree) bool {
	seen := map[string]bool{}
	for _, sub := range tree.Dependencies() {
		if seen[sub.Name()] || hasDuplicateNames(sub) {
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
func dependencyKeys(root *sdk.Tree) map[string]bool {
	keys := map[string]bool{sdk.GlobalKey: true, sdk.TagsKey: true}
	add := func(names ...string) {
		for _, name := range names {
			keys[name] = true
			for part := range strings.SplitSeq(name, ".") {
				keys[part] = true
			}
		}
	}
	for _, tree := range sdk.Flatten(root) {
		add(tree.Name())
		for _, dependency := range tree.Metadata.Dependencies {
			add(dependency.Alias)
			add(dependency.Tags...)
			add(sdk.Conditions(dependency)...)
		}
	}
	return keys
}

// withKeys copies maps with only some keys, at every depth.
func withKeys(mapping map[string]any, keys map[string]bool) map[string]any {
	kept := map[string]any{}
	for key, value := range mapping {
		if !keys[key] {
			continue
		}
		if inner, isMap := value.(map[string]any); isMap {
			value = withKeys(inner, keys)
		}
		kept[key] = value
	}
	return kept
}

// mergedValues are the user's values laid over the defaults.
type mergedValues struct {
	// data must not be changed, since all that lies outside touched is shared with other releases.
	data    map[string]any
	touched pathSet
}

func (l *layout) merge(supplied map[string]any) (mergedValues, error) {
	if l.unshared {
		merged, err := l.helm.Coalesce(l.tree, supplied)
		return mergedValues{data: merged}, err
	}
	baseline := l.baseline(supplied)
	touched := touchedBy(supplied, baseline)
	touched.addCharts(l.tree, baseline)
	merged, err := l.helm.Coalesce(touched.prunedTree(l.tree), supplied)
	if err == nil {
		touched.fill(merged, baseline)
	}
	return mergedValues{merged, touched}, err
}

// fresh returns a copy that templates may change. A map that the SDK has put in several places is still one map.
func (m mergedValues) fresh() map[string]any {
	copied, _ := m.touched.copy(m.data, map[unsafe.Pointer]map[string]any{}).(map[string]any)
	return copied
}

// baseline returns the merged values as they are wherever the user's values do not reach.
func (l *layout) baseline(supplied map[string]any) map[string]any {
	var mentioned map[string]any
	// Helm 4 lets a parent's null delete a subchart's default only if the user has a map for that subchart.
	if l.helm.Major() == 4 {
		mentioned = subchartsIn(l.tree, supplied)
	}
	return l.baselines.Get(fmt.Sprintf("%q", mentioned), func() map[string]any {
		merged, err := l.helm.Coalesce(l.tree, mentioned)
		if err != nil {
			return nil // then nothing is left out, and the error shows if the user's values do not remove its cause
		}
		copied, _ := yamldata.Copy(merged).(map[string]any) // in which no map lies in two places
		return copied
	})
}

// subchartsIn keeps only the maps that stand for subcharts.
func subchartsIn(tree *sdk.Tree, supplied map[string]any) map[string]any {
	mentioned := map[string]any{}
	for _, sub := range tree.Dependencies() {
		if mapping, isMap := supplied[sub.Name()].(map[string]any); isMap {
			mentioned[sub.Name()] = subchartsIn(sub, mapping)
		}
	}
	return mentioned
}

// A pathSet is a set of paths, as a tree. A nil pathSet holds everything below it.
type pathSet map[string]pathSet

func touchedBy(supplied, baseline map[string]any) pathSet {
	if baseline == nil {
		return nil
	}
	s := pathSet{}
	for key, value := range supplied {
		s[key] = nil
		if mapping, isMap := value.(map[string]any); isMap {
			inner, _ := baseline[key].(map[string]any)
			s[key] = touchedBy(mapping, inner)
		}
	}
	return s
}

// addCharts adds each chart's globals, whose maps the SDK shares between charts.
func (s pathSet) addCharts(tree *sdk.Tree, baseline map[string]any) {
	if s == nil {
		return
	}
	s[sdk.GlobalKey] = nil
	for _, sub := range tree.Dependencies() {
		inner, _ := baseline[sub.Name()].(map[string]any)
		if _, included := s[sub.Name()]; !included {
			s[sub.Name()] = touchedBy(nil, inner)
		}
		s[sub.Name()].addCharts(sub, inner)
	}
}

func (s pathSet) pruned(defaults map[string]any) map[string]any {
	if s == nil || defaults == nil {
		return defaults
	}
	kept := make(map[string]any, len(s))
	for key, below := range s {
		if mapping, isMap := defaults[key].(map[string]any); isMap {
			kept[key] = below.pruned(mapping)
		} else if value, present := defaults[key]; present {
			kept[key] = value
		}
	}
	return kept
}

func (s pathSet) prunedTree(original *sdk.Tree) *sdk.Tree {
	tree := &sdk.Tree{Metadata: original.Metadata, Values: s.pruned(original.Values)}
	for _, sub := range original.Dependencies() {
		tree.AddDependency(s[sub.Name()].prunedTree(sub))
	}
	return tree
}

// fill adds all that lies outside the set.
func (s pathSet) fill(merged, baseline map[string]any) {
	if s == nil || merged == nil {
		return
	}
	for key, value := range baseline {
		if below, included := s[key]; !included {
			merged[key] = value
		} else {
			mergedBelow, _ := merged[key].(map[string]any)
			baselineBelow, _ := value.(map[string]any)
			below.fill(mergedBelow, baselineBelow)
		}
	}
}

// copy copies each map in the set only once. Copies holds those that it has made, by the addresses of their originals.
func (s pathSet) copy(data any, copies map[unsafe.Pointer]map[string]any) any {
	if list, isList := data.([]any); isList {
		copied := slices.Clone(list)
		for i, item := range list {
			copied[i] = pathSet(nil).copy(item, copies)
		}
		return copied
	}
	mapping, _ := data.(map[string]any)
	if mapping == nil {
		return data
	}
	address := reflect.ValueOf(mapping).UnsafePointer()
	if copies[address] != nil {
		return copies[address]
	}
	copied := make(map[string]any, len(mapping))
	copies[address] = copied
	for key, value := range mapping {
		if below, included := s[key]; included || s == nil {
			copied[key] = below.copy(value, copies)
		} else {
			copied[key] = yamldata.Copy(value)
		}
	}
	return copied
}

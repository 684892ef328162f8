package chart

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
)

type switches struct {
	conditions, subcharts []fieldpath.Path
}

// SwitchPaths lists the values that Helm itself reads, to decide which subcharts are enabled, and the
// paths at which every subchart finds its values, enabled or not. The lists must not be changed.
func (c *Chart) SwitchPaths() (conditions, subcharts []fieldpath.Path) {
	found := c.switches()
	return found.conditions, found.subcharts
}

// findSwitches has the SDK name the subcharts. Without any values, it leaves them all enabled.
func (c *Chart) findSwitches() (found switches) {
	bare := sdk.CopyTree(c.Tree)
	for _, tree := range sdk.Flatten(bare) {
		tree.Values = nil
	}
	all, err := c.Helm.Process(bare, nil)
	if err != nil {
		return found // every release fails too
	}
	found.subcharts = subchartPaths(all, nil)
	for _, path := range c.conditionPaths(all, "") {
		found.conditions = append(found.conditions, path)
		// A subchart's global also comes from each chart above it.
		if depth := slices.Index(path, fieldpath.Step{Key: sdk.GlobalKey}); depth > 0 {
			for above := range depth {
				found.conditions = append(found.conditions, path[:above].Join(path[depth:]...))
			}
		}
	}
	return found
}

func subchartPaths(tree *sdk.Tree, prefix fieldpath.Path) (paths []fieldpath.Path) {
	for _, sub := range tree.Dependencies() {
		paths = append(paths, prefix.Key(sub.Name()))
		paths = append(paths, subchartPaths(sub, prefix.Key(sub.Name()))...)
	}
	return paths
}

// conditionPaths takes its prefix as text, since the SDK splits the name of a subchart at its dots too.
func (c *Chart) conditionPaths(tree *sdk.Tree, prefix string) (paths []fieldpath.Path) {
	if c.charts.of(tree).tree.Metadata.Dependencies == nil {
		return nil // the SDK looks no deeper
	}
	for _, dependency := range tree.Metadata.Dependencies {
		for _, condition := range sdk.Conditions(dependency) {
			paths = append(paths, fieldpath.Keys(strings.Split(prefix+condition, ".")...))
		}
		for _, tag := range dependency.Tags {
			paths = append(paths, fieldpath.Keys(sdk.TagsKey, tag))
		}
	}
	for _, sub := range tree.Dependencies() {
		paths = append(paths, c.conditionPaths(sub, prefix+sub.Name()+".")...)
	}
	return paths
}

package chart

import (
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// tagsKey holds the tags of the charts at every depth.
const tagsKey = "tags"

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
	bare := copyTree(c.root)
	for _, tree := range flatten(bare) {
		tree.Values = nil
	}
	all, err := c.sdk.process(bare, nil)
	if err != nil {
		return found // every release fails too
	}
	found.subcharts = subchartPaths(all, nil)
	for _, path := range c.conditionPaths(all, "") {
		found.conditions = append(found.conditions, path)
		// A subchart's global also comes from each chart above it.
		if depth := slices.Index(path, fieldpath.Step{Key: chartutil.GlobalKey}); depth > 0 {
			for above := range depth {
				found.conditions = append(found.conditions, path[:above].Join(path[depth:]...))
			}
		}
	}
	return found
}

func subchartPaths(tree *helmchart.Chart, prefix fieldpath.Path) (paths []fieldpath.Path) {
	for _, sub := range tree.Dependencies() {
		paths = append(paths, prefix.Key(sub.Name()))
		paths = append(paths, subchartPaths(sub, prefix.Key(sub.Name()))...)
	}
	return paths
}

// conditionPaths takes its prefix as text, since the SDK splits the name of a subchart at its dots too.
func (c *Chart) conditionPaths(tree *helmchart.Chart, prefix string) (paths []fieldpath.Path) {
	if c.member(tree).loaded.Metadata.Dependencies == nil {
		return nil // the SDK looks no deeper
	}
	for _, dependency := range tree.Metadata.Dependencies {
		for _, condition := range conditionsOf(dependency) {
			paths = append(paths, fieldpath.Keys(strings.Split(prefix+condition, ".")...))
		}
		for _, tag := range dependency.Tags {
			paths = append(paths, fieldpath.Keys(tagsKey, tag))
		}
	}
	for _, sub := range tree.Dependencies() {
		paths = append(paths, c.conditionPaths(sub, prefix+sub.Name()+".")...)
	}
	return paths
}

// conditionsOf splits as the SDK does, which keeps a space after a comma.
func conditionsOf(dependency *helmchart.Dependency) []string {
	return strings.FieldsFunc(strings.TrimSpace(dependency.Condition), func(r rune) bool { return r == ',' })
}

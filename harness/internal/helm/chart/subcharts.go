package chart

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
)

// A Subchart is a dependency whose files lie in a folder.
type Subchart struct {
	Folder string
	// Route leads to it from the root chart, by names or aliases.
	Route []string
}

// Subcharts lists the vendored subcharts at every depth, enabled or not. One with several aliases goes by the first.
func (c *Chart) Subcharts() []Subchart { return c.subcharts(c.Tree, nil) }

func (c *Chart) subcharts(parent *sdk.Tree, route []string) []Subchart {
	var found []Subchart
	for _, sub := range parent.Dependencies() {
		name, folder := sub.Name(), c.charts.of(sub).folder
		if i := slices.IndexFunc(parent.Metadata.Dependencies, func(d *sdk.Dependency) bool { return d.Name == name }); i >= 0 {
			name = cmp.Or(parent.Metadata.Dependencies[i].Alias, name)
		}
		if IsChart(folder) && filepath.Dir(folder) == filepath.Join(c.charts.of(parent).folder, "charts") {
			own := append(slices.Clip(route), name)
			found = append(append(found, Subchart{folder, own}), c.subcharts(sub, own)...)
		}
	}
	return found
}

// Process returns a copy of the tree that holds only the subcharts which some values enable. They go by their
// aliases, and their import-values are applied.
func (c *Chart) Process(supplied map[string]any) (*sdk.Tree, error) {
	tree, err := c.Helm.Process(c.Tree, supplied)
	if err != nil {
		return nil, err
	}
	if c.options.PinVersion {
		pinVersions(tree) // only now, because dependencies are matched by version
	}
	return tree, nil
}

// pinnedVersion replaces each chart's version under Options.PinVersion.
const pinnedVersion = "0.0.0"

func pinVersions(tree *sdk.Tree) {
	tree.Metadata.Version = pinnedVersion
	for _, dependency := range tree.Metadata.Dependencies {
		dependency.Version = pinnedVersion
	}
	for _, sub := range tree.Dependencies() {
		pinVersions(sub)
	}
}

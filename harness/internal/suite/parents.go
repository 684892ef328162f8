package suite

import (
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Parents lists the charts that render a chart as a subchart, at any depth, from its folder or from a copy.
// They are those that a search could find and those of the plan.
func (p *Plan) Parents(tested *ChartUnderTest) []string {
	root, _ := treeAround(tested)
	sources := p.sourcesIn.Get(source.Absolute(root), func() map[string][]string {
		found, _ := search(root, isUnreadable) // with that, only an unreadable root fails
		for _, c := range p.ownerships {
			found.charts = append(found.charts, c.Chart)
		}
		parents, seen := map[string][]string{}, map[string]bool{}
		for _, parent := range withoutLibraries(found.charts) {
			if seen[source.RealPath(parent)] {
				continue
			}
			seen[source.RealPath(parent)] = true
			for _, d := range chart.DependencyPaths(parent, nil) {
				if d.Path != "" {
					parents[source.RealPath(d.Path)] = append(parents[source.RealPath(d.Path)], parent)
				}
			}
		}
		return parents
	})
	parents := slices.Clone(sources[source.RealPath(tested.Chart)])
	for path := tested.Chart; IsVendored(path); {
		path = filepath.Join(path, "..", "..")
		parents = append(parents, path)
	}
	return withoutLibraries(parents)
}

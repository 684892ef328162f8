package chart

import (
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Defaults are one chart's values.yaml, and the place that they take among the root chart's values.
type Defaults struct {
	Prefix fieldpath.Path
	*values.Layer
}

// Defaults lists those of the chart and of its enabled subcharts, the strongest first.
func (r *Release) Defaults() []Defaults { return r.defaults(r.tree, nil) }

func (r *Release) defaults(tree *helmchart.Chart, prefix fieldpath.Path) []Defaults {
	list := []Defaults{{prefix, r.Chart.member(tree).defaults}}
	for _, sub := range tree.Dependencies() {
		list = append(list, r.defaults(sub, prefix.Key(sub.Name()))...)
	}
	return list
}

// Locate finds the line that decides a value, in the user's files or in a chart's defaults. The place
// is nowhere for a value that a flag sets. Line counts lines within a string that has several.
func (r *Release) Locate(path fieldpath.Path, line int) (at source.Place, sets bool) {
	for _, candidate := range r.Sources(path) {
		if at, sets := r.Overrides.Locate(candidate, line); sets {
			return at, true
		}
		for _, defaults := range r.Defaults() {
			if candidate.HasPrefix(defaults.Prefix) {
				if at, sets := defaults.Locate(candidate[len(defaults.Prefix):], line); sets {
					return at, true
				}
			}
		}
	}
	return source.Place{}, false
}

// Sources lists the paths that can supply a value, the strongest first. There are several for a
// subchart's global, which comes from each chart above it.
func (r *Release) Sources(path fieldpath.Path) []fieldpath.Path {
	for _, defaults := range r.Defaults()[1:] {
		if depth := len(defaults.Prefix); path.HasPrefix(defaults.Prefix.Key(chartutil.GlobalKey)) {
			var sources []fieldpath.Path
			for above := range depth + 1 {
				sources = append(sources, path[:above].Join(path[depth:]...))
			}
			return sources
		}
	}
	return []fieldpath.Path{path}
}

// Defaults returns the chart's own values.yaml, which must not be changed.
func (c *Chart) Defaults() map[string]any { return c.root.Values }

// Versions returns the version and the appVersion that the templates of a chart see. The chart is named
// as in render.Template.
func (r *Release) Versions(chartName string) (version, appVersion string) {
	for _, tree := range flatten(r.tree) {
		if tree.ChartFullPath() == chartName {
			return tree.Metadata.Version, tree.Metadata.AppVersion
		}
	}
	return "", ""
}

// Sources lists the chart's own templates and values file, and those of its subcharts.
func (c *Chart) Sources() (own, ofSubcharts []*source.File) {
	for _, tree := range flatten(c.root) {
		own, ofSubcharts = nil, append(ofSubcharts, own...) // the root comes last
		m := c.member(tree)
		for _, template := range tree.Templates {
			own = append(own, m.file(template.Name))
		}
		if m.defaults.File != nil {
			own = append(own, m.defaults.File)
		}
	}
	return own, ofSubcharts
}

// DefaultsLayer is Defaults with the file that holds them.
func (c *Chart) DefaultsLayer() *values.Layer { return c.member(c.root).defaults }

// Schema returns the chart's own values.schema.json, or nil.
func (c *Chart) Schema() []byte { return c.root.Schema }

// Templates lists the chart's own template files.
func (c *Chart) Templates() []*source.File {
	own, _ := c.Sources()
	return slices.DeleteFunc(own, func(file *source.File) bool { return file == c.DefaultsLayer().File })
}

package release

import (
	"cmp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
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

func (r *Release) defaults(tree *sdk.Tree, prefix fieldpath.Path) []Defaults {
	list := []Defaults{{prefix, r.Chart.DefaultsOf(tree)}}
	for _, sub := range tree.Dependencies() {
		list = append(list, r.defaults(sub, prefix.Key(sub.Name()))...)
	}
	return list
}

// SetForSubcharts is the part of the chart's own values.yaml that it hands to its enabled subcharts. There the
// chart is a user like any other. It leaves out a subchart from which Helm itself imports values.
func (r *Release) SetForSubcharts() map[string]any {
	set := map[string]any{}
	for _, sub := range r.tree.Dependencies() {
		imports := func(d *sdk.Dependency) bool { return cmp.Or(d.Alias, d.Name) == sub.Name() && len(d.ImportValues) > 0 }
		if given, isSet := r.Chart.DefaultsLayer().Data[sub.Name()]; isSet && !slices.ContainsFunc(r.Chart.Tree.Metadata.Dependencies, imports) {
			set[sub.Name()] = given
		}
	}
	return set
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

// Value returns what the user or a values.yaml gives at a path, or nil.
func (r *Release) Value(path fieldpath.Path) any {
	for _, candidate := range r.Sources(path) {
		if data, set := candidate.Get(r.Supplied); set {
			return data
		}
		for _, defaults := range r.Defaults() {
			if !candidate.HasPrefix(defaults.Prefix) {
				continue
			}
			if data, set := candidate[len(defaults.Prefix):].Get(defaults.Data); set {
				return data
			}
		}
	}
	return nil
}

// Sources lists the paths that can supply a value, the strongest first. There are several for a
// subchart's global, which comes from each chart above it.
func (r *Release) Sources(path fieldpath.Path) []fieldpath.Path {
	for _, defaults := range r.Defaults()[1:] {
		if depth := len(defaults.Prefix); path.HasPrefix(defaults.Prefix.Key(sdk.GlobalKey)) {
			var sources []fieldpath.Path
			for above := range depth + 1 {
				sources = append(sources, path[:above].Join(path[depth:]...))
			}
			return sources
		}
	}
	return []fieldpath.Path{path}
}

// Versions returns the version and the appVersion that the templates of a chart see. The chart is named
// as in engine.Template.
func (r *Release) Versions(chartName string) (version, appVersion string) {
	for _, tree := range sdk.Flatten(r.tree) {
		if tree.ChartFullPath() == chartName {
			return tree.Metadata.Version, tree.Metadata.AppVersion
		}
	}
	return "", ""
}

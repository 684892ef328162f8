package chart

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
)

// A TestOverrides is a unit test's view of a chart: some of its templates, with built-in objects that no
// installation would give them. The chart's kubeVersion does not apply.
type TestOverrides struct {
	Selection
	Revision             int
	KubeMajor, KubeMinor string
}

// A Selection picks template files by their paths below the root chart, such as charts/db/templates/a.yaml.
// The zero value picks all. The others do not exist for the render, except for partials.
type Selection struct {
	Include, Exclude []string
}

func (b *TestOverrides) selection() Selection {
	if b == nil {
		return Selection{}
	}
	return b.Selection
}

// Has reports whether a file is picked. It takes the name that Helm gives it, which starts with the root chart's.
func (s Selection) Has(name string) bool {
	matches := func(pattern string) bool { return Matches(pattern, BelowRoot(name)) }
	return (len(s.Include) == 0 || slices.ContainsFunc(s.Include, matches)) && !slices.ContainsFunc(s.Exclude, matches)
}

// BelowRoot takes the root chart's name off the name that Helm gives a file.
func BelowRoot(name string) string {
	_, below, _ := strings.Cut(name, "/")
	return below
}

// Matches reports whether a name fits a pattern in which * stands for any text, slashes too, and **/ for
// any folders or none.
func Matches(pattern, name string) bool {
	parts := strings.Split(strings.ReplaceAll(pattern, "**/", "*"), "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if !ok || len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
	}
	return strings.HasSuffix(rest, parts[len(parts)-1])
}

func isPartial(name string) bool { return strings.HasPrefix(path.Base(name), "_") }

// SetVersions replaces the version and the appVersion of the chart and of every subchart, unless they are empty.
func (r *Release) SetVersions(version, appVersion string) {
	if version == "" && appVersion == "" {
		return
	}
	r.tree = copyTree(r.tree) // releases share their layout
	for _, tree := range flatten(r.tree) {
		tree.Metadata.Version, tree.Metadata.AppVersion = cmp.Or(version, tree.Metadata.Version), cmp.Or(appVersion, tree.Metadata.AppVersion)
	}
}

// Execute is Render without the parsing and the ordering of documents.
func (r *Release) Execute(ctx context.Context, target Target, trace bool) (*engine.Result, error) {
	return r.surveyed(ctx, target, engine.Job{Trace: trace})
}

// A Subchart is a dependency whose files lie in a folder.
type Subchart struct {
	Folder string
	// Route leads to it from the root chart, by names or aliases.
	Route []string
}

// Subcharts lists the vendored subcharts at every depth, enabled or not. One with several aliases goes by the first.
func (c *Chart) Subcharts() []Subchart { return c.subcharts(c.root, nil) }

func (c *Chart) subcharts(parent *helmchart.Chart, route []string) []Subchart {
	var found []Subchart
	for _, sub := range parent.Dependencies() {
		name, folder := sub.Name(), c.member(sub).folder
		if i := slices.IndexFunc(parent.Metadata.Dependencies, func(d *helmchart.Dependency) bool { return d.Name == name }); i >= 0 {
			name = cmp.Or(parent.Metadata.Dependencies[i].Alias, name)
		}
		if IsChart(folder) && filepath.Dir(folder) == filepath.Join(c.member(parent).folder, "charts") {
			own := append(slices.Clip(route), name)
			found = append(append(found, Subchart{folder, own}), c.subcharts(sub, own)...)
		}
	}
	return found
}

// Enables reports whether the subchart at the end of a route is part of the release.
func (r *Release) Enables(route []string) bool {
	wanted := strings.Join(append([]string{r.tree.Name()}, route...), "/charts/")
	return slices.ContainsFunc(flatten(r.tree), func(tree *helmchart.Chart) bool { return tree.ChartFullPath() == wanted })
}

// HelmMessage words a template's failure as Helm does, since that is the text which tests of failures quote.
func (r *Release) HelmMessage(ctx context.Context, target Target, failure *engine.Error) string {
	top, err := r.topValues(target)
	if err != nil || failure.Limit || len(target.Fixtures) > 0 {
		return failure.Message // the engine would not stop, or would take another way
	}
	selected, selection := copyTree(r.tree), target.TestOverrides.selection()
	for _, tree := range flatten(selected) {
		tree.Templates = slices.DeleteFunc(slices.Clone(tree.Templates), func(file *helmchart.File) bool {
			return !isPartial(file.Name) && !selection.Has(path.Join(tree.ChartFullPath(), file.Name))
		})
	}
	if _, err := deadline.Run(ctx, engineTooSlow, func(context.Context) (map[string]string, error) { return r.Chart.sdk.render(selected, top) }); err != nil {
		return err.Error()
	}
	return failure.Message
}

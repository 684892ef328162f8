package release

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
)

// TestOverrides are a unit test's view of a chart: some of its templates, with built-in objects that no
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

func (o *TestOverrides) selection() Selection {
	if o == nil {
		return Selection{}
	}
	return o.Selection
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

// SetVersions replaces the version and the appVersion of the chart and of every subchart, unless they are empty.
func (r *Release) SetVersions(version, appVersion string) {
	if version == "" && appVersion == "" {
		return
	}
	r.tree = sdk.CopyTree(r.tree) // releases share their layout
	for _, tree := range sdk.Flatten(r.tree) {
		tree.Metadata.Version, tree.Metadata.AppVersion = cmp.Or(version, tree.Metadata.Version), cmp.Or(appVersion, tree.Metadata.AppVersion)
	}
}

// Execute is Render without the parsing and the ordering of documents.
func (r *Release) Execute(ctx context.Context, target Target, trace bool) (*engine.Result, error) {
	return r.executeWithCoverage(ctx, target, engine.Job{Trace: trace})
}

// Enables reports whether the subchart at the end of a route is part of the release.
func (r *Release) Enables(route []string) bool {
	wanted := strings.Join(append([]string{r.tree.Name()}, route...), "/charts/")
	return slices.ContainsFunc(sdk.Flatten(r.tree), func(tree *sdk.Tree) bool { return tree.ChartFullPath() == wanted })
}

// HelmMessage words a template's failure as Helm does, since that is the text which tests of failures quote.
func (r *Release) HelmMessage(ctx context.Context, target Target, failure *engine.Error) string {
	top, err := r.topValues(target)
	if err != nil || failure.Limit || len(target.Fixtures) > 0 {
		return failure.Message // the engine would not stop, or would take another way
	}
	selected, selection := sdk.CopyTree(r.tree), target.TestOverrides.selection()
	for _, tree := range sdk.Flatten(selected) {
		tree.Templates = slices.DeleteFunc(slices.Clone(tree.Templates), func(file *sdk.File) bool {
			return !isPartial(file.Name) && !selection.Has(path.Join(tree.ChartFullPath(), file.Name))
		})
	}
	if _, err := deadline.Run(ctx, engineTooSlow, func(ctx context.Context) (map[string]string, error) { return r.Chart.Helm.Render(ctx, selected, top) }); err != nil {
		return err.Error()
	}
	return failure.Message
}

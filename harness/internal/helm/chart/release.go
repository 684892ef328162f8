package chart

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// pinnedVersion replaces each chart's version under Options.PinVersion.
const pinnedVersion = "0.0.0"

// A Release is a chart with a user's values applied to its dependencies.
type Release struct {
	Chart     *Chart
	Overrides values.Overrides
	// Supplied is the overrides as one map.
	Supplied map[string]any
	tree     *helmchart.Chart // holds only the enabled subcharts, under their aliases
	layout   *layout
	loan     loan
}

// A Target is where and how a release is installed.
type Target struct {
	Name, Namespace string
	Upgrade         bool
	KubeVersion     string // as --kube-version takes it
	APIVersions     []string
	// Fixtures are the objects that lookup finds.
	Fixtures []Fixture
	// SkipSchema leaves the values unchecked.
	SkipSchema bool
	// TestOverrides is set for a render that is no installation.
	TestOverrides *TestOverrides
	// Coverage, unless it is nil, hears of each untraced call of Render or Execute.
	Coverage CoverageSink
}

// HelmAPIVersions are those that `helm template` claims with no cluster, whatever the Kubernetes version.
func HelmAPIVersions() []string { return slices.Clone(chartutil.DefaultVersionSet) }

// CheckReleaseName says why Helm would refuse a release name.
func CheckReleaseName(name string) error {
	if err := chartutil.ValidateReleaseName(name); err != nil {
		return fmt.Errorf("the release name %q must be a lower-case DNS name of at most 53 characters", name)
	}
	return nil
}

// Release applies conditions, tags, aliases and import-values.
func (c *Chart) Release(overrides values.Overrides) (*Release, error) {
	overrides = overrides.ReadBy(c.options.Helm)
	supplied, err := overrides.Merge()
	if err != nil {
		return nil, err
	}
	r := &Release{Chart: c, Overrides: overrides, Supplied: supplied, tree: c.root}
	if r.layout, err = c.layoutFor(supplied); err != nil {
		return nil, r.valuesError(err)
	}
	r.tree = r.layout.tree
	return r, nil
}

// valuesError rewords the one failure of the SDK's merging.
func (r *Release) valuesError(err error) error {
	rest, ok := strings.CutPrefix(err.Error(), "type mismatch on ")
	if !ok {
		return err
	}
	name, _, _ := strings.Cut(rest, ":")
	at, _ := r.Locate(fieldpath.Keys(name), 0)
	return source.Errorf(at, "%s holds the values of a subchart, so it must be a map", name)
}

// copyTree copies what the SDK changes while it processes dependencies, and what templates can change.
func copyTree(original *helmchart.Chart) *helmchart.Chart {
	tree := *original
	tree.Metadata = copyMetadata(original.Metadata)
	tree.SetDependencies()
	for _, sub := range original.Dependencies() {
		tree.AddDependency(copyTree(sub))
	}
	return &tree
}

// copyMetadata leaves nothing shared. Templates can change .Chart, with such as sortAlpha, set and merge.
func copyMetadata(original *helmchart.Metadata) *helmchart.Metadata {
	metadata := *original
	metadata.Keywords = slices.Clone(metadata.Keywords)
	metadata.Sources = slices.Clone(metadata.Sources)
	metadata.Annotations = maps.Clone(metadata.Annotations)
	metadata.Maintainers = convertAll(metadata.Maintainers, func(m helmchart.Maintainer) helmchart.Maintainer { return m })
	metadata.Dependencies = convertAll(metadata.Dependencies, func(d helmchart.Dependency) helmchart.Dependency {
		d.Tags = slices.Clone(d.Tags)
		d.ImportValues, _ = values.Copy(d.ImportValues).([]any)
		for i, imported := range d.ImportValues {
			if pair, ok := imported.(map[string]string); ok { // as the SDK rewrites them
				d.ImportValues[i] = maps.Clone(pair)
			}
		}
		return d
	})
	return &metadata
}

// copyFiles copies .Files, into which a template can merge. No function changes the bytes.
func copyFiles(files any) any {
	original := reflect.ValueOf(files)
	copied := reflect.MakeMapWithSize(original.Type(), original.Len())
	for name, content := range original.Seq2() {
		copied.SetMapIndex(name, content)
	}
	return copied.Interface()
}

func pinVersions(tree *helmchart.Chart) {
	tree.Metadata.Version = pinnedVersion
	for _, dependency := range tree.Metadata.Dependencies {
		dependency.Version = pinnedVersion
	}
	for _, sub := range tree.Dependencies() {
		pinVersions(sub)
	}
}

// CRDs lists the CRD files of the chart and of its enabled subcharts.
func (r *Release) CRDs() []CRDFile { return r.Chart.crds(r.tree) }

// topValues returns fresh built-in objects, as the SDK's engine takes them. Templates change them.
func (r *Release) topValues(target Target) (map[string]any, error) {
	capabilities, version, err := r.capabilities(target)
	if err != nil {
		return nil, err
	}
	revision := 1
	if target.TestOverrides != nil {
		revision = target.TestOverrides.Revision
	} else if wanted := r.tree.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version) {
		return nil, source.Errorf(r.Chart.member(r.tree).metadataPlace("kubeVersion"),
			"the chart requires Kubernetes %s, which %s is not; name another with --kube-version", wanted, version)
	}
	merged, err := r.layout.merge(r.Supplied)
	if err != nil {
		return nil, r.valuesError(err)
	}
	r.loan.lendValues(merged)
	return map[string]any{"Values": r.Chart.sdk.table(merged), "Capabilities": capabilities, "Release": map[string]any{
		"Name": target.Name, "Namespace": target.Namespace, "Revision": revision, "IsInstall": !target.Upgrade, "IsUpgrade": target.Upgrade, "Service": "Helm",
	}}, nil
}

var schemaTooSlow = deadline.Exceeded{What: "checking the values against " + schemaFile, Limit: deadline.Stage}

// execute runs the templates. Of the job it takes only the mode.
func (r *Release) execute(ctx context.Context, target Target, job engine.Job) (*engine.Result, error) {
	top, err := r.topValues(target)
	if err != nil {
		return nil, err
	}
	merged, _ := r.Chart.sdk.asTable(top["Values"])
	// The templates are parsed while the schemas compile, though Helm reports the schemas' faults first.
	set, parseErr := r.templateSet(target.TestOverrides.selection())
	if job.Only == nil && !target.SkipSchema { // a part is only rendered after the whole
		if found, err := deadline.Run(ctx, schemaTooSlow, func(context.Context) (Violations, error) { return r.Chart.checkSchemas(r.tree, merged, nil) }); err != nil {
			return nil, err
		} else if len(found) > 0 {
			return nil, found
		}
	}
	if len(target.Fixtures) > 0 {
		job.Lookup = fixtures(target.Fixtures).lookup
	}
	job.Scopes = map[string]*engine.Scope{}
	if _, err := r.addScope(job.Scopes, r.tree, top, merged, nil); err != nil {
		return nil, err
	}
	if job.OwnFiles {
		for _, scope := range job.Scopes {
			scope.Objects["Files"] = copyFiles(scope.Objects["Files"])
		}
	}
	if parseErr != nil {
		return nil, parseErr
	}
	job.Set, job.ToValues, job.FromValues = set, r.Chart.sdk.table, r.Chart.sdk.asTable
	job.NoCache = r.Chart.options.NoCache
	result, err := engine.Run(ctx, job)
	if errors.Is(err, engine.ErrSharedFiles) {
		job.OwnFiles = true
		return r.execute(ctx, target, job)
	}
	return result, err
}

func (r *Release) addScope(scopes map[string]*engine.Scope, tree *helmchart.Chart, top, own map[string]any, valuesPath []string) (*engine.Scope, error) {
	m := r.Chart.member(tree)
	files, err := m.filesObject()
	if err != nil {
		return nil, err
	}
	subcharts := map[string]any{}
	scope := &engine.Scope{
		Objects: map[string]any{
			"Values": r.Chart.sdk.table(own), "Release": top["Release"], "Capabilities": top["Capabilities"], "Files": files, "Subcharts": subcharts,
			"Chart": r.chartObject(tree),
		},
		ValuesPath: valuesPath, Subcharts: map[string]*engine.Scope{}, Files: m.file,
	}
	for _, sub := range tree.Dependencies() {
		subValues, err := chartutil.Values(own).Table(sub.Name())
		if err != nil {
			subValues = chartutil.Values{}
		}
		subScope, err := r.addScope(scopes, sub, top, subValues, append(slices.Clip(valuesPath), sub.Name()))
		if err != nil {
			return nil, err
		}
		scope.Subcharts[sub.Name()], subcharts[sub.Name()] = subScope, subScope.Objects
	}
	scopes[tree.ChartFullPath()] = scope
	return scope, nil
}

type templateKey struct {
	chart string
	file  *helmchart.File
}

// templateSet is shared by all releases that enable the same subcharts and select the same files.
func (r *Release) templateSet(selection Selection) (*engine.Set, error) {
	c, trees, key := r.Chart, flatten(r.tree), fmt.Sprintf("%q", selection)
	for _, tree := range trees {
		key += fmt.Sprintf("%s %p\n", tree.ChartFullPath(), tree.Raw[0])
	}
	return c.sets.Try(key, func() (*engine.Set, error) {
		byName := map[string]*engine.Template{}
		for _, tree := range trees {
			chartPath, library := tree.ChartFullPath(), strings.EqualFold(tree.Metadata.Type, "library")
			for _, file := range tree.Templates {
				if !isPartial(file.Name) && (library || !selection.Has(path.Join(chartPath, file.Name))) {
					continue
				}
				t := c.templates.Get(templateKey{chartPath, file}, func() *engine.Template {
					return &engine.Template{Name: path.Join(chartPath, file.Name), Chart: chartPath, File: c.member(tree).file(file.Name), Library: library, Helm4: c.Helm4()}
				})
				byName[t.Name] = t
			}
		}
		return engine.NewSet(slices.Collect(maps.Values(byName)), &c.cache)
	})
}

// flatten lists a chart after its subcharts.
func flatten(tree *helmchart.Chart) []*helmchart.Chart {
	var trees []*helmchart.Chart
	for _, sub := range tree.Dependencies() {
		trees = append(trees, flatten(sub)...)
	}
	return append(trees, tree)
}

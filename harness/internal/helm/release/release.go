package release

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// copyFiles copies .Files, into which a template can merge. No function changes the bytes.
func copyFiles(files any) any {
	original := reflect.ValueOf(files)
	copied := reflect.MakeMapWithSize(original.Type(), original.Len())
	for name, content := range original.Seq2() {
		copied.SetMapIndex(name, content)
	}
	return copied.Interface()
}

// A Release is a chart with a user's values applied to its dependencies.
type Release struct {
	Chart     *chart.Chart
	Overrides values.Overrides
	// Supplied is the overrides as one map.
	Supplied map[string]any
	tree     *sdk.Tree // holds only the enabled subcharts, under their aliases
	merged   func() (mergedValues, error)
	builder  *Builder
	// fromHelm3 is set only for the experiments of Explain.
	fromHelm3 helm3Override
}

// A Target is where and how a release is installed.
type Target struct {
	Name, Namespace string
	Upgrade         bool
	Revision        int    // 0 stands for 1
	KubeVersion     string // as --kube-version takes it
	// VendorSuffix, if set, follows KubeVersion as it does in what a server reports. `helm template` would drop it.
	VendorSuffix string
	APIVersions  []string
	// Fixtures are the objects that lookup finds.
	Fixtures []Fixture
	// SkipSchema leaves the values unchecked.
	SkipSchema bool
	Deployer   Deployer
	// TestOverrides is set for a render that is no installation.
	TestOverrides *TestOverrides
	// Coverage, unless it is nil, is called after each untraced call of Render or Execute.
	Coverage CoverageSink
	// SkipConditions is as in engine.Coverage.
	SkipConditions bool
}

// A CoverageSink is told what a render reached, also one that failed. It may be called concurrently.
type CoverageSink func(*Release, *engine.Coverage)

func (t Target) cluster() sdk.Cluster {
	cluster := sdk.Cluster{KubeVersion: t.KubeVersion, APIVersions: t.APIVersions}
	if o := t.TestOverrides; o != nil {
		cluster.Unparsed = &sdk.KubeVersion{Version: "v" + o.KubeMajor + "." + o.KubeMinor + ".0", Major: o.KubeMajor, Minor: o.KubeMinor}
	} else if parts := strings.Split(t.KubeVersion, "."); t.VendorSuffix != "" {
		cluster.Unparsed = &sdk.KubeVersion{Version: "v" + t.KubeVersion + t.VendorSuffix, Major: parts[0], Minor: parts[1]}
	}
	return cluster
}

// HelmAPIVersions are those that `helm template` claims with no cluster, whatever the Kubernetes version.
func HelmAPIVersions() []string { return sdk.DefaultAPIVersions() }

// CheckReleaseName says why Helm would refuse a release name.
func CheckReleaseName(name string) error {
	if !sdk.IsReleaseName(name) {
		return fmt.Errorf("the release name %q must be a lower-case DNS name of at most 53 characters", name)
	}
	return nil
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

// CRDs lists the CRD files of the chart and of its enabled subcharts.
func (r *Release) CRDs() []chart.CRDFile { return r.Chart.CRDsOf(r.tree) }

// executeWithCoverage executes a job, and reports to the target's CoverageSink if it has one.
func (r *Release) executeWithCoverage(ctx context.Context, target Target, job engine.Job) (*engine.Result, error) {
	if target.Coverage != nil && !job.Trace {
		job.Coverage = &engine.Coverage{SkipConditions: target.SkipConditions}
		defer target.Coverage(r, job.Coverage)
	}
	return r.execute(ctx, target, job)
}

// topValues returns fresh built-in objects, as the SDK's engine takes them. Templates change them.
func (r *Release) topValues(target Target) (map[string]any, error) {
	return r.topValuesWith(target, func(merged mergedValues) map[string]any {
		fresh := merged.fresh()
		r.fromHelm3.apply(fresh)
		return fresh
	})
}

func (r *Release) topValuesWith(target Target, valuesOf func(mergedValues) map[string]any) (map[string]any, error) {
	capabilities, version, err := r.capabilities(target)
	if err != nil {
		return nil, err
	}
	revision := max(target.Revision, 1)
	if target.TestOverrides != nil {
		revision = target.TestOverrides.Revision
	} else if wanted := r.tree.Metadata.KubeVersion; wanted != "" && !r.builder.inRange(wanted, version) {
		return nil, source.Errorf(r.Chart.MetadataPlace(r.tree, "kubeVersion"),
			"the chart requires Kubernetes %s, which %s is not; name another with --kube-version", wanted, version)
	}
	merged, err := r.merged()
	if err != nil {
		return nil, r.valuesError(err)
	}
	return map[string]any{"Values": r.Chart.Helm.ToValues(valuesOf(merged)), "Capabilities": capabilities, "Release": map[string]any{
		"Name": target.Name, "Namespace": target.Namespace, "Revision": revision, "IsInstall": !target.Upgrade, "IsUpgrade": target.Upgrade, "Service": "Helm",
	}}, nil
}

// execute runs the templates. The job says how, and what to run them on is filled in here.
func (r *Release) execute(ctx context.Context, target Target, job engine.Job) (*engine.Result, error) {
	job.NoCache = r.builder.options.NoCache
	if result := r.cachedRerun(ctx, target, job); result != nil {
		return result, nil
	}
	top, err := r.topValues(target)
	if err != nil {
		return nil, err
	}
	if job, err = r.complete(ctx, target, job, top); err != nil {
		return nil, err
	}
	result, err := engine.Run(ctx, job)
	if errors.Is(err, engine.ErrSharedFiles) {
		job.OwnFiles = true
		return r.execute(ctx, target, job)
	}
	return result, err
}

// cachedRerun returns nil unless the engine has a job's result. No template runs, so the values need no copy.
func (r *Release) cachedRerun(ctx context.Context, target Target, job engine.Job) *engine.Result {
	if !job.IsSharedRerun() || len(r.fromHelm3.values) > 0 {
		return nil
	}
	top, err := r.topValuesWith(target, func(merged mergedValues) map[string]any { return merged.data })
	if err != nil {
		return nil
	}
	if job, err = r.complete(ctx, target, job, top); err != nil {
		return nil
	}
	return engine.CachedRerun(job)
}

// complete gives a job its templates and their built-in objects, and checks the values.
func (r *Release) complete(ctx context.Context, target Target, job engine.Job, top map[string]any) (engine.Job, error) {
	merged, _ := r.Chart.Helm.FromValues(top["Values"])
	checksSchema := job.Only == nil && !target.SkipSchema // a part is only rendered after the whole
	// Helm reports the faults of the values before those of the templates.
	set, parseErr := r.builder.parseTemplates(ctx, r.tree, target.TestOverrides.selection(), checksSchema)
	if checksSchema && len(r.Schemas()) > 0 {
		if _, err := deadline.Run(ctx, schemaTooSlow, func(context.Context) (struct{}, error) { return struct{}{}, r.checkSchemas(merged) }); err != nil {
			return job, err
		}
	}
	if len(target.Fixtures) > 0 {
		job.Lookup = fixtures(target.Fixtures).lookup
	}
	job.Scopes = map[string]*engine.Scope{}
	if _, err := r.addScope(ctx, job.Scopes, r.tree, top, merged, nil); err != nil {
		return job, err
	}
	if job.OwnFiles {
		for _, scope := range job.Scopes {
			scope.Objects["Files"] = copyFiles(scope.Objects["Files"])
		}
	}
	job.Set, job.ToValues, job.FromValues = set, r.Chart.Helm.ToValues, r.Chart.Helm.FromValues
	job.FileWithText = r.builder.fileWithText
	return job, parseErr
}

func (r *Release) addScope(ctx context.Context, scopes map[string]*engine.Scope, tree *sdk.Tree, top, own map[string]any, valuesPath []string) (*engine.Scope, error) {
	files, err := r.builder.filesObject(ctx, tree)
	if err != nil {
		return nil, err
	}
	subcharts := map[string]any{}
	scope := &engine.Scope{
		Objects: map[string]any{
			"Values": r.Chart.Helm.ToValues(own), "Release": top["Release"], "Capabilities": top["Capabilities"], "Files": files, "Subcharts": subcharts,
			"Chart": r.chartObject(tree),
		},
		ValuesPath: valuesPath, Subcharts: map[string]*engine.Scope{},
		Files: func(name string) *source.File { return r.Chart.FileOf(tree, name) },
	}
	for _, sub := range tree.Dependencies() {
		subScope, err := r.addScope(ctx, scopes, sub, top, sdk.SubchartValues(own, sub.Name()), append(slices.Clip(valuesPath), sub.Name()))
		if err != nil {
			return nil, err
		}
		scope.Subcharts[sub.Name()], subcharts[sub.Name()] = subScope, subScope.Objects
	}
	scopes[tree.ChartFullPath()] = scope
	return scope, nil
}

package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Render renders a case. On failure the input has the error, and as much as was reached before it.
func (r *Runner) Render(ctx context.Context, c Case) *lint.Input {
	skipsSchema := c.SkipSchema || c.SkipsSchema()
	r.prewarm(ctx, c.Case, !skipsSchema)
	in := &lint.Input{Namespace: c.Namespace, PodSecurity: c.PodSecurity, SkipsSchema: skipsSchema, Target: release.Target{
		Name: c.ReleaseName, Namespace: c.Namespace, Upgrade: *c.Upgrade, KubeVersion: c.KubeVersion.Full, Deployer: c.DeployedBy(),
		Fixtures: c.Fixtures, SkipSchema: skipsSchema || c.pastSchema, Coverage: c.Coverage, SkipConditions: c.SkipConditions,
	}}
	if in.Target.Deployer.Tool == release.ArgoCD { // `helm template` sees no cluster
		in.Target.Upgrade, in.Target.Fixtures = false, nil
	}
	in.Applied, in.RequiresSchemas, in.WantsFixes = in.Target.Deployer.AppliesOnServer(c.Helm()), c.RequiresSchemas(), c.WantsFixes
	if in.Err = r.prepare(ctx, c.Case, in); in.Err != nil {
		return in
	}
	if c.Declared != nil {
		r.prepareDeclared(ctx, c, in)
	}
	steps := []func(){func() { in.Rendered, in.Err = in.Release.Render(ctx, in.Target) }}
	// Judging a chart's CRDs takes longer than rendering it, and needs no render.
	if len(in.Documents) > 0 && c.Scope == Everything && !r.Options.NoCache {
		crds := &lint.Input{Cluster: in.Cluster, Documents: in.Documents, Applied: in.Applied}
		steps = append(steps, func() { r.caches().linter.Prewarm(ctx, crds) })
	}
	if err := r.Workers.Each(ctx, len(steps), func(i int) { steps[i]() }); err != nil && in.Rendered == nil {
		in.Err = cmp.Or(in.Err, err)
	}
	if c.Declared != nil && !in.Target.SkipSchema && refusesOnlyUnknown(c.Declared, in.Err) {
		in.Target.SkipSchema = true
		in.Rendered, in.Err = in.Release.Render(ctx, in.Target)
	}
	if in.Err == nil {
		in.Cluster = in.Cluster.With(release.Objects(in.Rendered.Documents))
		in.Documents = slices.Concat(in.Rendered.Documents, in.Documents)
	}
	return in
}

// prepare applies a case's values to its chart, and installs the CRDs that templates can see.
func (r *Runner) prepare(ctx context.Context, c *suite.Case, in *lint.Input) (err error) {
	if in.Release, err = r.Release(c); err != nil {
		return err
	}
	in.Documents = r.installedCRDs(ctx, in)
	if in.Cluster, err = r.Cluster(c); err != nil {
		return err
	}
	in.Cluster = in.Cluster.With(release.Objects(in.Documents))
	if c.Capabilities == "helm" {
		in.Target.KubeVersion = c.KubeVersion.Typed
		in.Target.APIVersions = release.HelmAPIVersions()
	} else {
		in.Target.APIVersions, in.Target.VendorSuffix = in.Cluster.Served(), c.KubeVersion.Suffix
	}
	in.Target.APIVersions = append(in.Target.APIVersions, c.APIVersions...)
	return nil
}

// installedCRDs returns the documents of the crds folders, unless the deployer skips them.
func (r *Runner) installedCRDs(ctx context.Context, in *lint.Input) []release.Document {
	if in.Target.Deployer.SkipsCRDs {
		return nil
	}
	return r.CRDDocuments(ctx, in.Release.CRDs())
}

// prewarm loads a case's chart and its Kubernetes schemas side by side. Each load is left to the first worker that
// comes to it, and errors show when the case asks for the result.
func (r *Runner) prewarm(ctx context.Context, c *suite.Case, withSchema bool) {
	if r.Options.NoCache {
		return
	}
	type load struct {
		name string
		do   func()
	}
	loads := []load{
		{"chart " + c.Chart, func() { _, _ = r.builder(c) }},
		{"Kubernetes " + c.KubeVersion.String(), func() {
			if cluster, err := r.Cluster(c); err == nil {
				cluster.Kind("v1/Pod").Schema() // which most kinds with a large schema hold
			}
		}},
	}
	loads = slices.DeleteFunc(loads, func(l load) bool { return r.shared.begun.Has(l.name) })
	parallel.Prewarm(ctx, r.Workers, loads, func(l load) {
		if !r.shared.begun.Has(l.name) {
			r.shared.begun.Get(l.name, func() bool {
				l.do()
				return true
			})
		}
	})
	// The first case goes on to merge its values, for which the second would only wait.
	builder, err := r.builder(c)
	if err == nil && r.shared.arrivals.Get(builder, func() *atomic.Int64 { return &atomic.Int64{} }).Add(1) == 2 {
		builder.Prewarm(ctx, withSchema)
	}
}

// builder loads a case's chart, once for each way of reading it.
func (r *Runner) builder(c *suite.Case) (*release.Builder, error) {
	if err := c.Stop(); err != nil {
		return nil, err
	}
	options := c.LoadOptions()
	builder, err := r.caches().builders.Try(fmt.Sprintf("%s\x00%v", c.Chart, options), func() (*release.Builder, error) {
		loaded, err := chart.Load(c.Chart, options)
		if err != nil {
			return nil, err
		}
		return release.NewBuilder(loaded, release.Options{NoCache: r.Options.NoCache, Workers: r.Workers}), nil
	})
	if err != nil && c.Declared != nil && c.IsPublished() {
		if _, isCached := options.Cache.Chart(c.Published); !isCached {
			err = source.Errorf(c.Declared.Chart.At, "the chart %s is not downloaded; `chartrig fetch` downloads it, or says why it cannot", c.Published)
		}
	}
	return builder, err
}

// Chart returns a case's chart.
func (r *Runner) Chart(c *suite.Case) (*chart.Chart, error) {
	builder, err := r.builder(c)
	if err != nil {
		return nil, err
	}
	return builder.Chart, nil
}

// Release returns a case's chart with its values applied.
func (r *Runner) Release(c *suite.Case) (*release.Release, error) {
	builder, err := r.builder(c)
	if err != nil {
		return nil, err
	}
	return builder.Release(c.Overrides)
}

// Cluster returns what a case is installed into: its version of Kubernetes, and the CRDs that the user names.
func (r *Runner) Cluster(c *suite.Case) (schema.Cluster, error) {
	api, err := r.caches().library.API(c.KubeVersion)
	if err != nil {
		return schema.Cluster{}, err
	}
	catalog, err := r.validators.catalog(slices.Concat(r.Options.SchemaLocations, c.SchemaLocations))
	if err != nil {
		return schema.Cluster{}, err
	}
	named, err := r.NamedCRDs(c.CRDs)
	return schema.Cluster{API: api, Catalog: catalog}.With(release.Objects(named)), err
}

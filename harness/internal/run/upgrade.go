package run

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// RenderUpgrade renders a case as `helm upgrade` would, in a cluster where another render is installed. Fresh is the
// case's own installation, which may have failed. Lookup finds the installed objects that canFind takes, and the
// templates see the installed CRDs in place of their own crds folders.
func (r *Runner) RenderUpgrade(ctx context.Context, c *suite.Case, fresh, installed *lint.Input, canFind func(*manifest.Object) bool) *lint.Input {
	in := AsUpgrade(fresh, installed)
	empty, err := r.Cluster(c)
	if in.Release == nil || err != nil {
		return in
	}
	var live, fromCRDs []*manifest.Object
	for each := range installed.History().Deployed.Objects() {
		live = append(live, each.Object)
		if each.Origin == action.InCRDs {
			fromCRDs = append(fromCRDs, each.Object)
		}
	}
	if in.Target.Deployer.Tool == release.ArgoCD { // a sync renders as the first did
		return in
	}
	if c.Capabilities != "helm" {
		in.Target.APIVersions = slices.Concat(empty.With(live).Served(), c.APIVersions, fresh.Declared.Served)
	}
	in.Target.Revision = 2
	in.Target = in.Target.Upgrading(slices.DeleteFunc(live, func(o *manifest.Object) bool { return !canFind(o) }), func(o *manifest.Object) map[string]any {
		return apiserver.Created(o, installed.Cluster.Kind(o.Type()), installed.Cluster.Version).Data
	})
	in.Documents = r.installedCRDs(ctx, in)
	in.Cluster = empty.Presuming(fresh.Cluster.Presumed()...).With(release.Objects(in.Documents))
	if !in.Target.Deployer.UpdatesCRDs {
		in.Cluster = in.Cluster.With(fromCRDs)
	}
	if in.Rendered, in.Err = in.Release.RenderLater(ctx, in.Target); in.Err == nil {
		in.Cluster = in.Cluster.With(release.Objects(in.Rendered.Documents))
		in.Documents = slices.Concat(in.Rendered.Documents, in.Documents)
	}
	return in
}

// AsUpgrade takes the documents of an installation for those of an upgrade.
func AsUpgrade(fresh, installed *lint.Input) *lint.Input {
	return &lint.Input{
		Cluster: fresh.Cluster, Namespace: fresh.Namespace, Applied: fresh.Applied, Documents: fresh.Documents,
		Release: fresh.Release, Target: fresh.Target, Rendered: fresh.Rendered, Err: fresh.Err,
		PodSecurity: fresh.PodSecurity, SkipsSchema: fresh.SkipsSchema, RequiresSchemas: fresh.RequiresSchemas, Base: installed, Fresh: fresh,
		Declared: fresh.Declared,
	}
}

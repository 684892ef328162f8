package release

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// Upgrades are two renders of the upgrade of an installed release, with lookup finding what is installed.
// They differ only where a template uses chance or the clock.
type Upgrades struct {
	// Second is nil if the first has used neither.
	First, Second *Rendered
	// Failures are those of the files that both renders leave out. A template may count on a field that only a
	// cluster fills in, and the other files can be judged all the same.
	Failures []*engine.Error
}

// Upgrades renders them. Its error is the chart's refusal, a limit, or the end of the context.
func (r *Rendered) Upgrades(ctx context.Context) (u Upgrades, err error) {
	target := r.upgradeTarget()
	target.Coverage = nil // these renders are not the case's
	only := map[string]bool{}
	for _, output := range r.Outputs {
		only[output.Template.Name] = true
	}
	for {
		u.First, err = r.release.renderVariant(ctx, target, 0, only)
		failure, inTemplate := errors.AsType[*engine.Error](err)
		if !inTemplate || failure.Limit || !only[failure.Template] || failure.Deliberate && r.refusesUpgrade(ctx) {
			break
		}
		only[failure.Template], u.Failures = false, append(u.Failures, failure)
	}
	if err == nil && len(u.First.Volatile) > 0 {
		u.Second, err = r.release.renderVariant(ctx, target, laterVariant, only)
	}
	return u, err
}

// refusesUpgrade reports whether the chart fails an upgrade even where lookup finds none of its objects, so
// that what those lack here cannot be the reason.
func (r *Rendered) refusesUpgrade(ctx context.Context) bool {
	target := r.Target
	target.Upgrade = target.Deployer.Tool != ArgoCD
	_, err := r.release.execute(ctx, target, engine.Job{})
	return err != nil
}

// KeepsGeneratedValues reports whether the files that use chance or the clock in the installation use neither in
// its upgrade, as when lookup guards each call. That is the usual case, and far cheaper to see than Upgrades.
func (r *Rendered) KeepsGeneratedValues(ctx context.Context) bool {
	only := map[string]bool{}
	for _, output := range r.Outputs {
		only[output.Template.Name] = output.Mutates
	}
	for _, event := range r.Events {
		only[event.Output] = only[event.Output] || event.Kind == engine.Unrepeatable
	}
	result, err := r.release.execute(ctx, r.upgradeTarget(), engine.Job{Only: only})
	return err == nil && len(result.Volatile) == 0
}

func (r *Rendered) upgradeTarget() Target {
	return r.Target.Upgrading(Objects(r.Documents), func(o *manifest.Object) map[string]any { return o.Data })
}

// Upgrading returns the target of an upgrade, in which lookup finds some installed objects. Stored gives one as the
// cluster holds it, and is called only for those that are looked up. Under Argo CD templates see no upgrade.
func (t Target) Upgrading(installed []*manifest.Object, stored func(*manifest.Object) map[string]any) Target {
	if t.Deployer.Tool == ArgoCD {
		return t
	}
	t.Upgrade = true
	t.Fixtures = slices.Concat(existingNamespaces(t), t.Fixtures)
	for _, o := range installed {
		served := sync.OnceValue(func() map[string]any { return asInstalled(stored(o), t) })
		t.Fixtures = append(t.Fixtures, Fixture{Data: o.Data, installedIn: t.Namespace, served: served})
	}
	return t
}

// RenderLater is Render at another time and with other random values, as a later revision has them.
func (r *Release) RenderLater(ctx context.Context, target Target) (*Rendered, error) {
	return r.renderVariant(ctx, target, laterVariant, nil)
}

// laterVariant is even, since an odd one would also move the time zone.
const laterVariant = 2

func (r *Release) renderVariant(ctx context.Context, target Target, variant int, only map[string]bool) (*Rendered, error) {
	result, err := r.executeWithCoverage(ctx, target, engine.Job{Watch: []map[string]any{r.Supplied, r.SetForSubcharts()}, Variant: variant, Only: only})
	if err != nil {
		return nil, err
	}
	rendered := r.builder.arrange(ctx, result)
	rendered.Target, rendered.release, rendered.variant = target, r, variant
	// A patch may be for an object of a file that is left out.
	if err := rendered.deploy(); err != nil && only == nil {
		return nil, err
	}
	return rendered, nil
}

// existingNamespaces are those that exist wherever a release is installed.
func existingNamespaces(target Target) (fixtures []Fixture) {
	for _, name := range []string{"default", "kube-system", "kube-public", "kube-node-lease", target.Namespace} {
		namespace := map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": name}}
		fillIn(namespace, assignedByServer())
		fixtures = append(fixtures, Fixture{Data: namespace, Everywhere: true})
	}
	return fixtures
}

func assignedByServer() map[string]any {
	return map[string]any{"metadata": map[string]any{
		"uid": "00000000-0000-4000-8000-000000000000", "resourceVersion": "1", "creationTimestamp": "2020-01-02T03:04:05Z",
	}}
}

// asInstalled gives an object what Helm and the server add to every one.
func asInstalled(written map[string]any, installer Target) map[string]any {
	object := AsServed(written)
	fillIn(object, assignedByServer())
	fillIn(object, map[string]any{"metadata": map[string]any{
		"namespace":   installer.Namespace,
		"labels":      map[string]any{"app.kubernetes.io/managed-by": "Helm"},
		"annotations": map[string]any{"meta.helm.sh/release-name": installer.Name, "meta.helm.sh/release-namespace": installer.Namespace},
	}})
	if object["kind"] == "Secret" {
		fillIn(object, map[string]any{"type": "Opaque"})
	}
	return object
}

// fillIn adds the entries that a map lacks, at any depth.
func fillIn(mapping, additions map[string]any) {
	for key, added := range additions {
		inner, isMap := mapping[key].(map[string]any)
		if addedInner, addsMap := added.(map[string]any); isMap && addsMap {
			fillIn(inner, addedInner)
		} else if mapping[key] == nil {
			mapping[key] = added
		}
	}
}

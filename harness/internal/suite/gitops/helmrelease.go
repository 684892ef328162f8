package gitops

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// helmReleaseSpec is what counts of a HelmRelease's spec.
type helmReleaseSpec struct {
	Chart                                          *struct{ Spec chartSpec }
	ChartRef                                       *reference
	ReleaseName, TargetNamespace, StorageNamespace string
	KubeConfig                                     kubeConfig
	Values                                         map[string]any
	ValuesFrom                                     []valuesReference
	Install                                        struct {
		actionSpec
		SkipCRDs        bool
		ServerSideApply *bool
	}
	Upgrade struct {
		actionSpec
		ServerSideApply, ChartNameChangeStrategy string
	}
	postRenderSpec
}

type actionSpec struct {
	CRDs                                                        string
	DisableHooks, DisableSchemaValidation, DisableTakeOwnership bool
}

func (c *cluster) readHelmRelease(o *object) *Release {
	r := o.newRelease()
	r.Deployer.Tool = release.Flux
	var spec helmReleaseSpec
	r.stopAt(o.decode(specPath, &spec))
	for _, key := range []string{"chart", "chartRef", "releaseName", "targetNamespace"} {
		r.stopAt(o.requireKnown("spec", key))
	}
	r.stopAt(cmp.Or(o.requireKnown("metadata", "name"), o.requireKnown("metadata", "namespace")))
	if r.Stop() != nil {
		return r
	}
	r.ReleaseName, r.TargetNamespace = spec.releaseName(o.name), cmp.Or(spec.TargetNamespace, o.namespace)
	r.StorageNamespace, r.Destination = cmp.Or(spec.StorageNamespace, o.namespace), cmp.Or(spec.KubeConfig.name(), o.remote)
	r.KeepsReleaseAcrossCharts = spec.Upgrade.ChartNameChangeStrategy == "InPlaceUpdate"
	r.SkipsSchema = spec.Install.DisableSchemaValidation
	r.Deployer = spec.deployer(o)
	if err := release.CheckReleaseName(r.ReleaseName); err != nil {
		r.stopAt(source.Errorf(r.At, "%v", err))
	}
	m := &merge{}
	r.stopAt(c.readFluxChart(o, spec, r, m))
	r.stopAt(c.mergeFluxValues(o, spec, r, m))
	r.addVariablesOf(o)
	m.finish(r)
	for _, gap := range slices.Concat(o.gapsBelow(specPath.Key("postRenderers")), o.gapsBelow(specPath.Key("commonMetadata"))) {
		gap.InPatch = true
		r.Gaps = append(r.Gaps, gap)
	}
	return r
}

// addVariablesOf takes over what is to be said, or hidden, of the variables in one of the release's objects.
func (r *Release) addVariablesOf(o *object) {
	for _, v := range o.allVariables() {
		r.SecretTexts = append(r.SecretTexts, v.secrets...)
	}
	if names, reason := o.uncertainVariables(); names != nil {
		gap := gapAt(o.at("metadata", "name"), "%s, and may replace ${%s}", reason, strings.Join(names, "} and ${"))
		r.Gaps = append(r.Gaps, *gap.withHint(standInHint))
	}
}

func (s helmReleaseSpec) releaseName(objectName string) string {
	const longest, kept, hashed = 53, 40, 12
	name := objectName
	if s.TargetNamespace != "" {
		name = s.TargetNamespace + "-" + name
	}
	if name = cmp.Or(s.ReleaseName, name); len(name) > longest {
		name = name[:kept] + "-" + fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:hashed]
	}
	return name
}

func (s helmReleaseSpec) deployer(o *object) release.Deployer {
	d := release.Deployer{Tool: release.Flux, TakesOwnership: !s.Install.DisableTakeOwnership && !s.Upgrade.DisableTakeOwnership}
	d.ClientSide = s.Install.ServerSideApply != nil && !*s.Install.ServerSideApply && s.Upgrade.ServerSideApply != "enabled" || s.Upgrade.ServerSideApply == "disabled"
	d.SkipsCRDs = s.Install.CRDs == "Skip" || s.Install.CRDs == "" && s.Install.SkipCRDs
	// Flux's docs say that an upgrade skips them unless told otherwise. Its code creates them, by server-side apply if that is on.
	d.CreatesCRDs = s.Upgrade.CRDs != "Skip"
	d.UpdatesCRDs = s.Upgrade.CRDs == "CreateReplace" || d.CreatesCRDs && !d.ClientSide
	if s.Install.DisableHooks {
		d.SkippedHooks = append(d.SkippedHooks, "pre-install", "post-install")
	}
	if s.Upgrade.DisableHooks {
		d.SkippedHooks = append(d.SkippedHooks, "pre-upgrade", "post-upgrade")
	}
	if len(s.PostRenderers) > 0 || s.CommonMetadata != nil {
		d.PostRenderer = &postRenderer{s.postRenderSpec, o}
	}
	return d
}

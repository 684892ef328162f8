package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// InstallOrder is for an object that the release has, and not at the moment when another needs it.
var InstallOrder = &lint.Rule{
	ID: "install-order", Severity: result.Error,
	Summary: "An object needs another that Helm has not created yet, or has deleted",
	Doc: "Helm installs crds/, checks that the cluster serves the kind of every ordinary object, runs the pre-install hooks by weight and name, and only then creates the rest. " +
		"So a custom resource fails beside its templated CRD, and so does a hook that needs a Namespace, an account, a ConfigMap, a Secret or a claim that comes later. " +
		"An upgrade never installs crds/. A kind that --crds or --api-versions names counts as served, and an object under lookup as present. " +
		"It is a warning where the release is deployed all the same, as when only helm test fails, or the pods of a workload do not start.",
	Example: example("install-order"),
	Needs:   lint.NeedsRender,
	Release: checkInstallOrder,
}

func checkInstallOrder(p *lint.Pass) {
	h := p.History()
	type fault struct {
		from  *action.Resource
		needs action.ID
	}
	reported := map[fault]bool{}
	isLacking := func(from *action.Resource, n need, at action.Moment) bool {
		key := fault{from, n.id}
		if reported[key] || at.Find(n.id) != nil || h.Release.Find(n.id) == nil && !at.Had(n.id) || isFixture(p, n.id) || isAlwaysThere(p, n.id) {
			return false
		}
		reported[key] = true
		return true
	}
	for _, step := range h.Steps {
		r := step.Resource
		switch step.Verb {
		case action.Build:
			checkKindIsServed(p, step)
		case action.Create:
			for _, n := range needsOnCreation(p, r) {
				if isLacking(r, n, step.Moment) {
					stopsAt(reportNeed(p, step, n, "when "+step.Phase.Command()+" creates "+describeResource(r, step.Phase)), step)
				}
			}
		}
	}
	// After an installation, a workload can lack only a hook.
	mayLack := p.Base != nil || slices.ContainsFunc(h.Release.Resources, func(r *action.Resource) bool { return r.Origin != action.Ordinary && h.Deployed.Find(r.ID) == nil })
	for _, r := range h.Release.Resources {
		if !mayLack || r.Origin != action.Ordinary {
			continue
		}
		for _, n := range needsOfPods(p, r) {
			if isLacking(r, n, h.Deployed) && !mayComeFromElsewhere(p, reference{kind: n.id.Kind, name: n.id.Name}, p.Namespace) {
				reportNeed(p, action.Step{Resource: r, Moment: h.Deployed}, n, "once Helm is done, so the pods of "+r.String()+" cannot start").Severity = result.Warning
			}
		}
	}
}

// A need is an object that another cannot do without, and the field that names it.
type need struct {
	id   action.ID
	path fieldpath.Path
}

// needsOnCreation has the needs of its pods too for a hook that Helm waits for. Any Pod is refused without its account
// and its classes.
func needsOnCreation(p *lint.Pass, r *action.Resource) []need {
	needs := []need{{action.ID{Kind: "Namespace", Name: r.ID.Namespace}, fieldpath.Keys("metadata", "namespace")}}
	isPod := r.Kind == "Pod" && r.ID.Group == ""
	if r.Origin == action.Hook && (isPod || r.Kind == "Job" && r.ID.Group == "batch") {
		return append(needs, needsOfPods(p, r)...)
	}
	if isPod {
		return append(needs, slices.DeleteFunc(needsOfPods(p, r), func(n need) bool { return n.id.Group == "" && n.id.Kind != "ServiceAccount" })...)
	}
	return needs
}

// systemNamespaces are those that every cluster has.
var systemNamespaces = []string{"default", "kube-system", "kube-public", "kube-node-lease"}

func needsOfPods(p *lint.Pass, r *action.Resource) (needs []need) {
	o := p.Resource(r).Object
	for _, spec := range pods.Of(o) {
		for _, each := range references.Of(o) {
			if each.path.HasPrefix(spec.path) && (each.kind == "PersistentVolumeClaim" || !isInUnusedVolume(o, spec, each.path)) {
				needs = append(needs, need{action.ID{Kind: each.kind, Namespace: r.ID.Namespace, Name: each.name}, each.path})
			}
		}
		add := func(field string, id action.ID) {
			if id.Name = manifest.Text(spec.fields, field); id.Name != "" {
				needs = append(needs, need{id, spec.path.Key(field)})
			}
		}
		add("priorityClassName", action.ID{Group: "scheduling.k8s.io", Kind: "PriorityClass"})
		add("runtimeClassName", action.ID{Group: "node.k8s.io", Kind: "RuntimeClass"})
		if manifest.Text(spec.fields, "serviceAccountName") == "" {
			add("serviceAccount", action.ID{Kind: "ServiceAccount", Namespace: r.ID.Namespace})
		}
	}
	return needs
}

// isInUnusedVolume reports whether a path lies in a volume that no container mounts. The kubelet passes over those.
func isInUnusedVolume(o *lint.Object, spec pod, path fieldpath.Path) bool {
	if !path.HasPrefix(spec.path.Key("volumes")) {
		return false
	}
	name := manifest.Text(o.Value(path[:len(spec.path)+2]), "name")
	return !slices.ContainsFunc(spec.containers(), func(container part) bool {
		return slices.Contains(fieldOfEach(manifest.List(container.fields, "volumeMounts"), "name"), name)
	})
}

func isFixture(p *lint.Pass, id action.ID) bool {
	for _, f := range p.Target.Fixtures {
		isInNamespace := f.Everywhere || id.Namespace == "" || cmp.Or(manifest.Text(f.Data, "metadata", "namespace"), p.Namespace) == id.Namespace
		if f.Data["kind"] == id.Kind && manifest.Text(f.Data, "metadata", "name") == id.Name && isInNamespace && !f.IsInstalled() {
			return true
		}
	}
	return false
}

func reportNeed(p *lint.Pass, at action.Step, n need, when string) *lint.Finding {
	from, needed := at.Resource, p.History().Release.Find(n.id)
	f := p.Report(lint.Finding{
		At:      targetIn(from, n.path),
		Message: fmt.Sprintf("%s names the %s %s, which does not exist %s", n.path, n.id.Kind, n.id.Name, when),
	})
	if needed == nil {
		f.Hint = "The upgrade deletes it, since the chart no longer writes it."
		return f
	}
	f.RelateField(targetIn(needed, fieldpath.Keys("metadata", "name")), "%s is written here", needed)
	switch {
	case needed.Origin == action.InCRDs:
		f.Hint = "Only helm install creates what lies in crds/. Move it to the templates."
	case needed.Origin == action.Ordinary && at.Had(n.id):
		f.Hint = "Helm deletes the ordinary objects before the post-delete hooks. Give this hook its own, as a hook with a lower weight."
	case needed.Origin == action.Ordinary && from.Origin == action.InCRDs:
		f.Hint = "Helm creates what lies in crds/ before all templates. Move the object to the templates."
	case needed.Origin == action.Ordinary:
		f.Hint = "Helm creates the ordinary objects after this hook. Give the hook its own, as a hook with a lower weight, or run it afterwards."
	case needed.RunsIn(at.Phase):
		f.Hint = "Hooks run by their weight, and those of one weight in the order of their names. Give it a lower helm.sh/hook-weight."
	case at.Had(n.id):
		f.Hint = "Helm has deleted it by then. Take hook-succeeded out of its helm.sh/hook-delete-policy, or let it run in this phase too."
	default:
		f.Hint = "It is a hook of other phases. Add an earlier one to its helm.sh/hook."
	}
	return f
}

// checkKindIsServed finds a custom resource whose CRD the release has, but the cluster does not serve at a step.
func checkKindIsServed(p *lint.Pass, step action.Step) {
	r := step.Resource
	crd := ownCRDs.Of(p)[[2]string{r.ID.Group, r.Kind}]
	if crd == nil || isSaidToBeServed(p, r.Object) || isFixture(p, crd.ID) {
		return
	}
	if installed := step.Find(crd.ID); installed != nil && serves(p, installed.Object, r.Type()) {
		return
	}
	if kind := p.Cluster.Kind(r.Type()); kind != nil && kind.CRD != nil && !kind.Served {
		return // the object's own finding says so
	}
	f := p.Report(lint.Finding{
		At:      targetIn(r, fieldpath.Keys("apiVersion")),
		Message: fmt.Sprintf("%s %s is not served yet when %s comes to %s, so it stops with \"no matches for kind\"", r.APIVersion, r.Kind, step.Phase.Command(), r),
		Hint:    "Helm looks up the kind of each ordinary object before it creates any. Move the CRD to crds/, or make the resource a post-install and post-upgrade hook.",
	})
	switch {
	case !serves(p, crd.Object, r.Type()):
		f.Rule, f.Hint = APIUnavailable, choices("The CRD has", fieldOfEach(manifest.List(crd.Data, "spec", "versions"), "name"), "")
		f.Message = fmt.Sprintf("%s %s is no version of its CRD, so %s cannot be installed", r.APIVersion, r.Kind, r)
	case crd.Origin == action.InCRDs:
		f.Hint = "helm upgrade neither installs nor updates crds/. Tell users to apply the CRD first, or guard the resource with .Capabilities.APIVersions.Has."
	case r.Origin == action.Hook:
		f.Hint = "Helm creates the CRD after this hook. Move the CRD to crds/, or let the hook run later."
	}
	f.RelateField(targetIn(crd, fieldpath.Keys("metadata", "name")), "its CRD is written here")
	stopsAt(f, step)
}

// ownCRDs holds the CRDs of the release, by the group and the kind that they define.
var ownCRDs = lint.NewCaseFact(func(p *lint.Pass) map[[2]string]*action.Resource {
	crds := map[[2]string]*action.Resource{}
	for _, r := range slices.Backward(p.History().Release.Resources) {
		if r.Kind == crdKind && r.ID.Group == "apiextensions.k8s.io" {
			crds[[2]string{r.Text("spec", "group"), r.Text("spec", "names", "kind")}] = r
		}
	}
	return crds
})

func serves(p *lint.Pass, crd *manifest.Object, objectType string) bool {
	kind := p.Cluster.With([]*manifest.Object{crd}).Kind(objectType)
	return kind != nil && kind.CRD == crd && kind.Served
}

// isSaidToBeServed reports whether the templates were told of an object's kind, or of its API with no word of any kind.
func isSaidToBeServed(p *lint.Pass, o *manifest.Object) bool {
	told := p.Target.APIVersions
	return slices.Contains(told, o.Type()) ||
		slices.Contains(told, o.APIVersion) && !slices.ContainsFunc(told, func(api string) bool { return strings.HasPrefix(api, o.APIVersion+"/") })
}

package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// ImmutableField is for an upgrade that the API server refuses.
var ImmutableField = &lint.Rule{
	ID: "immutable-field", Severity: result.Error,
	Summary: "An upgrade changes a field that cannot be changed",
	Doc: "The API server refuses the change, so helm upgrade fails part way. The server's defaults and the units of quantities are " +
		"taken into account. Hooks, and objects that get a new name in every release, are left alone. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase,
	Release: checkImmutableFields,
}

func checkImmutableFields(p *lint.Pass) {
	for _, both := range upgradePairs.Of(p) {
		if !both.after.templated {
			continue
		}
		both.checkImmutable()
		both.checkTransitions(p.Cluster)
		for _, f := range both.findings {
			if !isRecreated(p, both.after.Object) {
				p.Report(f)
			}
		}
	}
}

// isRecreated is true of an object whose name holds the revision, the time or a random part. The renders of the two
// sides agree on such a name, and two real releases do not.
func isRecreated(p *lint.Pass, o *manifest.Object) bool {
	return slices.ContainsFunc(laterRenders.Of(p), func(rendered *release.Rendered) bool {
		return !slices.ContainsFunc(release.Objects(rendered.Documents), func(other *manifest.Object) bool { return other.ID() == o.ID() })
	})
}

// laterRenders are those of the same chart as its next revision, and as two upgrades.
var laterRenders = lint.NewCaseFact(func(p *lint.Pass) (later []*release.Rendered) {
	if p.Rendered == nil {
		return nil
	}
	next := p.Target
	next.TestOverrides = &release.TestOverrides{Revision: 2, KubeMajor: "1", KubeMinor: strconv.Itoa(p.Cluster.Version.Minor)}
	if revised, err := p.Release.Render(p.Context, next); err == nil {
		later = append(later, revised)
	}
	if upgrades, err := p.Rendered.Upgrades(p.Context); err == nil {
		later = append(later, upgrades.First, cmp.Or(upgrades.Second, upgrades.First))
	}
	return later
})

// immutableFields lists, by "group/Kind", the fields that never change once an object exists. "=" gives a default.
var immutableFields = map[string]string{
	"apps/Deployment":        "spec.selector",
	"apps/DaemonSet":         "spec.selector",
	"apps/ReplicaSet":        "spec.selector",
	"apps/StatefulSet":       "spec.selector spec.serviceName spec.podManagementPolicy=OrderedReady spec.volumeClaimTemplates",
	"batch/Job":              "spec.selector spec.template spec.completionMode=NonIndexed spec.podFailurePolicy spec.backoffLimitPerIndex spec.managedBy spec.successPolicy",
	"/Secret":                "type=Opaque",
	"/PersistentVolumeClaim": "spec.accessModes spec.volumeMode=Filesystem spec.selector spec.dataSource spec.dataSourceRef spec.resources.limits",
	"/PersistentVolume":      "spec.volumeMode=Filesystem spec.hostPath spec.local spec.nfs spec.iscsi spec.csi.driver spec.csi.volumeHandle spec.csi.volumeAttributes",
	"/ResourceQuota":         "spec.scopes",

	"rbac.authorization.k8s.io/RoleBinding":        "roleRef.kind roleRef.name",
	"rbac.authorization.k8s.io/ClusterRoleBinding": "roleRef.kind roleRef.name",
	"storage.k8s.io/StorageClass":                  "provisioner parameters reclaimPolicy=Delete volumeBindingMode=Immediate",
	"storage.k8s.io/CSIDriver":                     "spec.attachRequired=true",
	"scheduling.k8s.io/PriorityClass":              "value=0 preemptionPolicy=PreemptLowerPriority",
	"networking.k8s.io/IngressClass":               "spec.controller",
	"node.k8s.io/RuntimeClass":                     "handler",
	"discovery.k8s.io/EndpointSlice":               "addressType",
	"apiextensions.k8s.io/" + crdKind:              "spec.scope spec.names.kind",
}

// conditionalChecks holds the kinds where it depends on the object what may change.
var conditionalChecks = map[string]func(*pair){
	"/Service": (*pair).checkService, "/PersistentVolumeClaim": (*pair).checkClaim, "/Pod": (*pair).checkPod,
	"/Secret": (*pair).checkSealed, "/ConfigMap": (*pair).checkSealed, "batch/Job": (*pair).checkJob,
}

const replaceHint = "The API server refuses the upgrade. Keep the old value, or tell users to delete the object first."

func (p *pair) checkImmutable() {
	kind := p.after.group + "/" + p.after.kind
	for field := range strings.FieldsSeq(immutableFields[kind]) {
		p.requireUnchanged(field)
	}
	if check := conditionalChecks[kind]; check != nil {
		check(p)
	}
}

// checkTransitions runs the rules of a custom resource that compare it with oldSelf.
func (p *pair) checkTransitions(cluster schema.Cluster) {
	if p.before.APIVersion != p.after.APIVersion || reflect.DeepEqual(p.before.Data, p.after.Data) {
		return
	}
	for _, problem := range cluster.Kind(p.after.Type()).Transitions(p.before.Data, p.after.Data) {
		if len(problem.Path) == 0 {
			problem.Path = fieldpath.Keys("spec")
		}
		p.refuse(problem.Path, fmt.Sprintf("breaks a transition rule (%s)", problem.Statement))
	}
}

// requireUnchanged refuses a change at or below a field, and returns the finding if there is one.
func (p *pair) requireUnchanged(field string) *lint.Finding {
	name, fallback, _ := strings.Cut(field, "=")
	path := fieldpath.Keys(strings.Split(name, ".")...)
	side := func(o live) any {
		data, _ := path.Get(o.Data)
		if data = stored(path.Last().Key, data); fallback != "" && fmt.Sprint(data) == fallback {
			return nil
		}
		return data
	}
	return p.refuseChange(path, side(p.before), side(p.after))
}

func (p *pair) refuseChange(path fieldpath.Path, before, after any) *lint.Finding {
	at, differs := firstDifference(path, before, after)
	if !differs {
		return nil
	}
	statement := "cannot be changed"
	if len(at) > len(path) {
		statement = fmt.Sprintf("changes, but %s is immutable", path)
	}
	return p.refuse(at, statement)
}

func (p *pair) refuse(path fieldpath.Path, statement string) *lint.Finding {
	f := p.report(path, statement, replaceHint)
	f.Rejected = true
	return f
}

// soften turns a refusal into a warning, where only the cluster knows.
func soften(f *lint.Finding, hint string) {
	f.Rejected, f.Severity, f.Hint = false, result.Warning, hint
}

func (p *pair) checkService() {
	before, after := p.before.Text("spec", "type"), p.after.Text("spec", "type")
	if before == "ExternalName" || after == "ExternalName" {
		return
	}
	address := func(o live) string {
		first, _ := fieldpath.Keys("spec", "clusterIPs").Index(0).Get(o.Data)
		return cmp.Or(o.Text("spec", "clusterIP"), manifest.Text(first))
	}
	// The server keeps the address of a Service that no longer names one.
	switch old, updated := address(p.before), address(p.after); {
	case updated != "" && updated != old:
		p.refuse(fieldpath.Keys("spec", "clusterIP"), "cannot be changed")
	case old == "None" && updated == "" && (after == "NodePort" || after == "LoadBalancer"):
		p.refuse(fieldpath.Keys("spec", "type"), "cannot become "+after+", since the live object stays headless,")
	}
	if before == "LoadBalancer" && after == before {
		p.requireUnchanged("spec.loadBalancerClass")
		if p.before.Get("spec", "healthCheckNodePort") != nil && p.after.Get("spec", "healthCheckNodePort") != nil {
			p.requireUnchanged("spec.healthCheckNodePort")
		}
	}
}

func (p *pair) checkClaim() {
	for _, key := range []string{"storageClassName", "volumeName"} {
		if f := p.requireUnchanged("spec." + key); f != nil && stored(key, p.before.Get("spec", key)) == nil {
			soften(f, "The cluster has filled this in. The API server refuses the upgrade unless it chose the same.")
		}
	}
	path := fieldpath.Keys("spec", "resources", "requests", "storage")
	size := func(o live) (resource.Quantity, error) {
		data, _ := path.Get(o.Data)
		return resource.ParseQuantity(fmt.Sprint(data))
	}
	old, oldErr := size(p.before)
	if updated, err := size(p.after); cmp.Or(oldErr, err) == nil && updated.Cmp(old) < 0 {
		p.refuse(path, fmt.Sprintf("cannot shrink from %s to %s", &old, &updated))
	}
}

// checkSealed holds a ConfigMap or a Secret that was marked immutable. Every byte of its data counts.
func (p *pair) checkSealed() {
	if p.before.Get("immutable") != true {
		return
	}
	p.requireUnchanged("immutable")
	for _, key := range []string{"data", "binaryData"} {
		p.refuseChange(fieldpath.Keys(key), content(p.before.Object, key), content(p.after.Object, key))
	}
}

func (p *pair) checkPod() {
	side := func(o live) any {
		spec := without(stored("spec", o.Get("spec")), "activeDeadlineSeconds", "tolerations", "schedulingGates")
		for _, key := range []string{"containers", "initContainers"} {
			for i, container := range manifest.List(spec, key) {
				manifest.List(spec, key)[i] = without(container, "image", "imagePullPolicy")
			}
		}
		return spec
	}
	p.refuseChange(fieldpath.Keys("spec"), side(p.before), side(p.after))
	// The pull policy was filled in for the first image, and stays unless the manifest speaks of it.
	for i, updated := range manifest.List(p.after.Data, "spec", "containers") {
		path := fieldpath.Keys("spec", "containers").Index(i)
		old, _ := path.Get(p.before.Data)
		named := func(container any) string { return manifest.Text(container, "imagePullPolicy") }
		policy := func(container any) string {
			return cmp.Or(named(container), pullPolicy(manifest.Text(container, "image")))
		}
		if old != nil && named(old) != named(updated) && policy(old) != policy(updated) {
			p.refuse(path.Key("imagePullPolicy"), "cannot be changed")
		}
	}
}

func (p *pair) checkJob() {
	if p.after.Text("spec", "completionMode") != "Indexed" {
		if p.before.Get("spec", "parallelism") == nil {
			p.requireUnchanged("spec.completions=1")
		} else {
			p.requireUnchanged("spec.completions")
		}
	}
	for i := range p.findings {
		switch f := &p.findings[i]; {
		case p.before.Get("spec", "ttlSecondsAfterFinished") != nil:
			soften(f, "The API server refuses the upgrade until the old Job has removed itself.")
		case p.before.Get("spec", "suspend") == true && f.At.Path.HasPrefix(fieldpath.Keys("spec", "template")):
			soften(f, "A suspended Job that has never run may change where it is scheduled. Most other changes are refused.")
		}
	}
}

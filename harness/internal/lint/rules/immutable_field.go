package rules

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// ImmutableField is for an upgrade that the API server refuses.
var ImmutableField = &lint.Rule{
	ID: "immutable-field", Severity: result.Error,
	Summary: "An upgrade changes a field that cannot be changed",
	Doc: "The API server refuses the change, so helm upgrade fails part way. The new manifest is merged with the live object first, so the server's defaults and the units of quantities are " +
		"taken into account. A hook of Argo CD that each sync makes anew gets only a note. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsObjects,
	Release: checkImmutableFields,
}

func checkImmutableFields(p *lint.Pass) {
	for _, u := range updates.Of(p) {
		for _, f := range immutableChanges(p, u) {
			reportUpdate(p, u, f)
		}
	}
}

func reportUpdate(p *lint.Pass, u update, f *lint.Finding) {
	o := u.Resource.Object
	// Argo CD takes that option from no Application.
	if p.Target.Deployer.Tool == release.ArgoCD && slices.Contains(release.AnnotationItems(o.Data, release.ArgoOptionsAnnotation), "Force=true") {
		soften(f, "With the sync option Force=true, Argo CD deletes the object and creates it anew.")
	} else if isRecreatedByArgo(o) {
		soften(f, "Argo CD deletes this hook and creates it anew, so a sync goes through. To Helm it is an ordinary object, and helm upgrade is refused.")
		f.Severity = result.Note
	}
	p.Report(*f)
}

func immutableChanges(p *lint.Pass, u update) []*lint.Finding {
	c := &updateCheck{update: u, minor: p.Cluster.Version.Minor}
	c.checkFields()
	c.checkTransitions()
	return c.findings
}

// isRecreatedByArgo reports whether an object is a hook of Argo CD that is gone whenever a sync creates it. With no
// policy, Argo CD deletes a hook before it creates it.
func isRecreatedByArgo(o *manifest.Object) bool {
	hook := o.Text("metadata", "annotations", release.ArgoHookAnnotation)
	policy := o.Text("metadata", "annotations", "argocd.argoproj.io/hook-delete-policy")
	return hook != "" && (policy == "" || strings.Contains(policy, "BeforeHookCreation") || strings.Contains(policy, "HookSucceeded"))
}

// immutableFields lists, by "group/Kind", the fields that never change once an object exists.
var immutableFields = map[string]string{
	"apps/Deployment":        "spec.selector",
	"apps/DaemonSet":         "spec.selector",
	"apps/ReplicaSet":        "spec.selector",
	"apps/StatefulSet":       "spec.selector spec.serviceName spec.podManagementPolicy spec.volumeClaimTemplates",
	"batch/Job":              "spec.selector spec.template spec.completionMode spec.podFailurePolicy spec.backoffLimitPerIndex spec.managedBy spec.successPolicy",
	"/Secret":                "type",
	"/PersistentVolumeClaim": "spec.accessModes spec.volumeMode spec.selector spec.dataSource spec.dataSourceRef spec.resources.limits",
	"/ResourceQuota":         "spec.scopes",

	"rbac.authorization.k8s.io/RoleBinding":        "roleRef.kind roleRef.name",
	"rbac.authorization.k8s.io/ClusterRoleBinding": "roleRef.kind roleRef.name",
	"storage.k8s.io/StorageClass":                  "provisioner parameters reclaimPolicy volumeBindingMode",
	"storage.k8s.io/VolumeAttributesClass":         "driverName parameters",
	"storage.k8s.io/CSIDriver":                     "spec.attachRequired spec.volumeLifecycleModes",
	"scheduling.k8s.io/PriorityClass":              "value preemptionPolicy",
	"networking.k8s.io/IngressClass":               "spec.controller",
	"node.k8s.io/RuntimeClass":                     "handler",
	"certificates.k8s.io/ClusterTrustBundle":       "spec.signerName",
	"discovery.k8s.io/EndpointSlice":               "addressType",
	"apiextensions.k8s.io/" + crdKind:              "spec.scope spec.names.kind",
}

// mutableSince lists the fields that can be changed only from some version on.
var mutableSince = []struct {
	kind, field string
	minor       int
}{
	{"apps/StatefulSet", "spec.revisionHistoryLimit", 33},
	{"storage.k8s.io/CSIDriver", "spec.storageCapacity", 23},
	{"storage.k8s.io/CSIDriver", "spec.podInfoOnMount", 29},
	{"storage.k8s.io/CSIDriver", "spec.fsGroupPolicy", 29},
}

// conditionalChecks holds the kinds where it depends on the object what may change.
var conditionalChecks = map[string]func(*updateCheck){
	"/Service": (*updateCheck).checkService, "/Pod": (*updateCheck).checkPod, "batch/Job": (*updateCheck).checkJob,
	"/PersistentVolumeClaim": (*updateCheck).checkClaim, "/PersistentVolume": (*updateCheck).checkVolume,
	"/Secret": (*updateCheck).checkSealed, "/ConfigMap": (*updateCheck).checkSealed,
	"apiextensions.k8s.io/" + crdKind: (*updateCheck).checkStoredVersion, "storage.k8s.io/StorageClass": (*updateCheck).checkParameters,
}

// An updateCheck gathers the findings of one update, since a later check may soften them.
type updateCheck struct {
	update
	minor    int
	findings []*lint.Finding
}

func (c *updateCheck) checkFields() {
	kind := c.Resource.ID.Group + "/" + c.Resource.Kind
	for field := range strings.FieldsSeq(immutableFields[kind]) {
		c.requireUnchanged(field)
	}
	for _, each := range mutableSince {
		if each.kind != kind || c.minor >= each.minor {
			continue
		}
		if f := c.requireUnchanged(each.field); f != nil {
			f.Hint += fmt.Sprintf(" Kubernetes 1.%d and later allow the change.", each.minor)
		}
	}
	if check := conditionalChecks[kind]; check != nil {
		check(c)
	}
}

// checkTransitions runs the rules of a custom resource that compare it with oldSelf.
func (c *updateCheck) checkTransitions() {
	if c.before.APIVersion != c.after.APIVersion {
		return
	}
	for _, problem := range c.kind.Transitions(c.before.Data, c.after.Data) {
		if len(problem.Path) == 0 {
			problem.Path = fieldpath.Keys("spec")
		}
		c.refuse(problem.Path, fmt.Sprintf("breaks a transition rule (%s)", problem.Statement))
	}
}

// requireUnchanged refuses a change at or below a field, and returns the finding if there is one.
func (c *updateCheck) requireUnchanged(field string) *lint.Finding {
	keys := strings.Split(field, ".")
	return c.refuseChange(fieldpath.Keys(keys...), c.before.Get(keys...), c.after.Get(keys...))
}

func (c *updateCheck) refuseChange(path fieldpath.Path, before, after any) *lint.Finding {
	at, differs := firstDifference(path, c.kind.Schema().At(path), before, after)
	if !differs {
		return nil
	}
	statement := "cannot be changed"
	if len(at) > len(path) {
		statement = fmt.Sprintf("changes, but %s is immutable", path)
	}
	return c.refuse(at, statement)
}

func (c *updateCheck) refuse(path fieldpath.Path, statement string) *lint.Finding {
	f := &lint.Finding{
		At: targetIn(c.Resource, path), Rejected: true, Message: fmt.Sprintf("%s %s in %s", path, statement, c.Resource),
		Hint: "The API server refuses the upgrade. Keep the old value, or tell users to delete the object first.",
	}
	c.findings = append(c.findings, f)
	return f
}

// soften turns a refusal into a warning, where only the cluster knows.
func soften(f *lint.Finding, hint string) {
	f.Rejected, f.DependsOnCluster = false, true
	f.Severity, f.Hint = result.Warning, hint
}

func (c *updateCheck) checkService() {
	before, after := c.before.Text("spec", "type"), c.after.Text("spec", "type")
	if before == "ExternalName" || after == "ExternalName" {
		return
	}
	address := func(o *manifest.Object) string {
		first, _ := fieldpath.Keys("spec", "clusterIPs").Index(0).Get(o.Data)
		return cmp.Or(o.Text("spec", "clusterIP"), manifest.Text(first))
	}
	// The server keeps the address of a Service that no longer names one.
	switch old, updated := address(c.before), address(c.after); {
	case updated != "" && updated != old:
		c.refuse(fieldpath.Keys("spec", "clusterIP"), "cannot be changed")
	case old == "None" && updated == "" && (after == "NodePort" || after == "LoadBalancer"):
		c.refuse(fieldpath.Keys("spec", "type"), "cannot become "+after+", since the live object stays headless,")
	}
	primary := fieldpath.Keys("spec", "ipFamilies").Index(0)
	oldFamily, _ := primary.Get(c.before.Data)
	if family, _ := primary.Get(c.after.Data); oldFamily != nil && family != nil && address(c.before) != "None" {
		c.refuseChange(primary, oldFamily, family)
	}
	if before != "LoadBalancer" || after != before {
		return
	}
	c.requireUnchanged("spec.loadBalancerClass")
	if c.before.Text("spec", "externalTrafficPolicy") == "Local" && c.after.Get("spec", "healthCheckNodePort") != nil {
		c.requireUnchanged("spec.healthCheckNodePort")
	}
}

func (c *updateCheck) checkClaim() {
	for _, key := range []string{"storageClassName", "volumeName"} {
		if f := c.requireUnchanged("spec." + key); f != nil && c.before.Get("spec", key) == nil {
			soften(f, "The cluster has filled this in. The API server refuses the upgrade unless it chose the same.")
		}
	}
	keys := []string{"spec", "resources", "requests", "storage"}
	old, oldErr := resource.ParseQuantity(c.before.Text(keys...))
	updated, err := resource.ParseQuantity(c.after.Text(keys...))
	switch {
	case cmp.Or(oldErr, err) != nil:
	case updated.Cmp(old) < 0:
		c.refuse(fieldpath.Keys(keys...), fmt.Sprintf("cannot shrink from %s to %s", &old, &updated))
	case updated.Cmp(old) > 0:
		f := c.refuse(fieldpath.Keys(keys...), fmt.Sprintf("grows from %s to %s", &old, &updated))
		soften(f, "The API server allows that only for a bound claim whose StorageClass has allowVolumeExpansion.")
		f.Severity = result.Note
	}
}

// mutableInVolumes are the fields of a PersistentVolume's spec that may change. The others name its source.
var mutableInVolumes = strings.Fields("accessModes capacity claimRef mountOptions persistentVolumeReclaimPolicy storageClassName volumeAttributesClassName")

func (c *updateCheck) checkVolume() {
	for _, key := range c.kind.Schema().At(fieldpath.Keys("spec")).Fields() {
		before, after := c.before.Get("spec", key), c.after.Get("spec", key)
		if key == "csi" && manifest.Get(before, "controllerExpandSecretRef") == nil {
			after = without(after, "controllerExpandSecretRef")
		}
		if !slices.Contains(mutableInVolumes, key) && (key != "nodeAffinity" || before != nil) {
			c.refuseChange(fieldpath.Keys("spec", key), before, after)
		}
	}
}

// checkParameters is for the one comparison in which the server tells an empty map from none, although it stores none.
func (c *updateCheck) checkParameters() {
	if hasEmptyParameters(c.Resource.Object) && c.before.Get("parameters") == nil {
		c.refuse(fieldpath.Keys("parameters"), "is an empty map, which the server takes for a change,").Hint = "Leave the key out when there are no parameters."
	}
}

func hasEmptyParameters(o *manifest.Object) bool {
	parameters := manifest.Map(o.Data, "parameters")
	return o.Kind == "StorageClass" && parameters != nil && len(parameters) == 0
}

// checkSealed holds a ConfigMap or a Secret that was marked immutable.
func (c *updateCheck) checkSealed() {
	if c.before.Get("immutable") == true {
		for _, key := range []string{"immutable", "data", "binaryData"} {
			c.requireUnchanged(key)
		}
	}
}

func (c *updateCheck) checkPod() {
	fixedPart := func(o *manifest.Object) any {
		spec := without(yamldata.Copy(o.Get("spec")), "activeDeadlineSeconds", "tolerations", "schedulingGates")
		for _, container := range slices.Concat(manifest.List(spec, "containers"), manifest.List(spec, "initContainers")) {
			delete(manifest.Map(container), "image")
		}
		return spec
	}
	c.refuseChange(fieldpath.Keys("spec"), fixedPart(c.before), fixedPart(c.after))
	for _, old := range manifest.List(c.before.Data, "spec", "tolerations") {
		if !slices.ContainsFunc(manifest.List(c.after.Data, "spec", "tolerations"), func(kept any) bool {
			return reflect.DeepEqual(without(old, "tolerationSeconds"), without(kept, "tolerationSeconds"))
		}) {
			c.refuse(fieldpath.Keys("spec", "tolerations"), "may only gain items")
			break
		}
	}
	old, hadDeadline := manifest.Int(c.before.Data, "spec", "activeDeadlineSeconds")
	if updated, has := manifest.Int(c.after.Data, "spec", "activeDeadlineSeconds"); hadDeadline && (!has || updated > old) {
		c.refuse(fieldpath.Keys("spec", "activeDeadlineSeconds"), "may only shrink")
	}
}

func (c *updateCheck) checkJob() {
	// An indexed Job may change its completions together with its parallelism.
	if c.after.Text("spec", "completionMode") != "Indexed" || c.minor < 27 || !reflect.DeepEqual(c.after.Get("spec", "completions"), c.after.Get("spec", "parallelism")) {
		c.requireUnchanged("spec.completions")
	}
	for _, f := range c.findings {
		switch {
		case c.before.Get("spec", "ttlSecondsAfterFinished") != nil:
			soften(f, "The API server refuses the upgrade until the old Job has removed itself.")
		case c.before.Get("spec", "suspend") == true && f.At.Path.HasPrefix(fieldpath.Keys("spec", "template")):
			soften(f, "A suspended Job that has never run may change where it is scheduled. Most other changes are refused.")
		}
	}
}

// checkStoredVersion holds a CRD to the version that its resources are stored in.
func (c *updateCheck) checkStoredVersion() {
	kept := fieldOfEach(manifest.List(c.after.Data, "spec", "versions"), "name")
	for _, old := range manifest.List(c.before.Data, "spec", "versions") {
		if name := manifest.Text(old, "name"); manifest.Get(old, "storage") == true && !slices.Contains(kept, name) {
			f := c.refuse(fieldpath.Keys("spec", "versions"), fmt.Sprintf("cannot lose %s, in which resources are stored,", name))
			f.Hint = "The API server refuses the upgrade. Keep the version with storage: false until users have migrated their resources."
		}
	}
}

// without returns a copy of a map that lacks some keys, and anything else as it is.
func without(data any, keys ...string) any {
	mapping := maps.Clone(manifest.Map(data))
	if mapping == nil {
		return data
	}
	for _, key := range keys {
		delete(mapping, key)
	}
	return mapping
}

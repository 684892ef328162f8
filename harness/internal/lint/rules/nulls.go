package rules

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// The rules for a null, by what it does where it stands.
var (
	NullDrift = &lint.Rule{
		ID: "null-drift", Severity: result.Warning,
		Summary: "A null stands where the cluster assigns a value",
		Doc:     "The live object then never equals the manifest, so Argo CD and Flux show it out of sync for ever. A null nodePort on a ClusterIP Service is harmless, since nothing is assigned there.",
		Example: example("null-drift"),
		Object:  checkNullDrift,
		Yields:  []*lint.Rule{Indent},
		Repair:  repairNull,
	}
	NullReset = &lint.Rule{
		ID: "null-reset", Severity: result.Warning,
		Summary: "replicas is null, which resets a scaled workload",
		Doc:     "Applying null deletes the field, and the server puts back its default of 1. An autoscaled workload loses its pods on every sync. Leaving the key out keeps the live count.",
		Example: example("null-reset"),
		Object:  checkNullReset,
		Yields:  []*lint.Rule{Indent},
		Repair:  repairNull,
	}
	NullItem = &lint.Rule{
		ID: "null-item", Severity: result.Warning,
		Summary: "A list holds a null",
		Doc:     "The server reads the item as an empty string or an empty map. That is an error where an empty item is invalid, and otherwise an empty argument or an entry that matches everything. Under Helm 4 it is also an error in a list that server-side apply merges, such as imagePullSecrets.",
		Example: example("null-item"),
		Object:  checkNullItems,
		Yields:  []*lint.Rule{Indent},
		Repair:  repairNull,
	}
	NullLabel = &lint.Rule{
		ID: "null-label", Severity: result.Warning,
		Summary: "A label or a selector's value is null",
		Doc:     "On creation the value becomes an empty string, and in a patch the null deletes the key, so selectors stop matching what was meant.",
		Example: example("null-label"),
		Object:  checkNullLabels,
		Yields:  []*lint.Rule{Indent},
		Repair:  repairNull,
	}
	NullField = &lint.Rule{
		ID: "null-field", Severity: result.Note,
		Summary: "A field is null, and the server ignores it",
		Doc: "This is mostly harmless. It usually comes from a key that is written even when its value is not set. " +
			"In a custom resource it is an error under Helm 4, since server-side apply refuses a null unless the field is nullable or has a default.",
		Example: example("null-field"),
		Object:  checkNullFields,
		Yields:  []*lint.Rule{Indent},
		Repair:  repairNull,
	}
)

const (
	leaveItOut    = "Leave the key out when there is no value."
	emptyDashHint = "A dash is written with nothing after it. Write the dash only when there is an item."
)

// nulls are the paths of an object's nulls, apart from those that are meant, and those of a key that is empty only
// because its content has the wrong indentation.
var nulls = lint.NewObjectFact(func(o *lint.Object) (paths []fieldpath.Path) {
	if hasTooManyProblems(o) {
		return nil
	}
	o.Walk(func(path fieldpath.Path, value any) {
		// The server discards a status.
		if value != nil || len(path) > 1 && path[0].Key == "status" || path.Last().Key == "creationTimestamp" {
			return
		}
		own := o.Schema.At(path)
		isHome := func(key misplaced) bool { return key.home.Equal(path) }
		if (own == nil || !own.Nullable) && !typeRefusals(o).rejectAbove(path) && !slices.ContainsFunc(misplacedKeys.Of(o), isHome) {
			paths = append(paths, slices.Clone(path))
		}
	})
	return paths
})

// nullFields are the nulls in maps that the schema lets pass.
var nullFields = lint.NewObjectFact(func(o *lint.Object) []fieldpath.Path {
	return slices.DeleteFunc(slices.Clone(nulls.Of(o)), func(path fieldpath.Path) bool {
		return path.Last().IsIndex || slices.ContainsFunc(placedProblems.Of(o), func(problem schema.Problem) bool { return path.HasPrefix(problem.Path) })
	})
})

func checkNullItems(p *lint.ObjectPass) {
	reportRefusals(p, nullItem)
	for _, path := range nulls.Of(p.Object) {
		if !path.Last().IsIndex || refusalsOnInstall.Of(p.Object).has(nullItem, path) {
			continue
		}
		f := p.Report(path, "is null", emptyDashHint)
		if p.Schema.At(path) == nil {
			f.Severity = result.Note // free-form data, where null may be meant
		}
	}
}

func checkNullDrift(p *lint.ObjectPass) {
	for _, path := range nullFields.Of(p.Object) {
		if what := assignedAt(p.Object, path); what != "" {
			p.Report(path, "is null", "The API server assigns "+what+" here, so the live object never equals this manifest and GitOps tools show drift.\n"+leaveItOut)
		}
	}
}

func checkNullReset(p *lint.ObjectPass) {
	for _, path := range nullFields.Of(p.Object) {
		if isReplicas(p.Object, path) {
			p.Report(path, "is null", "Applying a null sets the workload back to one replica, whatever it was scaled to.\n"+leaveItOut)
		}
	}
}

func checkNullLabels(p *lint.ObjectPass) {
	for _, path := range nullFields.Of(p.Object) {
		if isLabel(p.Object, path) {
			p.Report(path, "is null", "The label is created with an empty value, and a patch deletes it.\nGive it a quoted value, or leave the key out.")
		}
	}
}

func checkNullFields(p *lint.ObjectPass) {
	reportRefusals(p, nullField)
	for _, path := range nullFields.Of(p.Object) {
		hasOwnRule := assignedAt(p.Object, path) != "" || isReplicas(p.Object, path) || isLabel(p.Object, path) || effectOfAbsence(p.Object, path) != ""
		if !hasOwnRule && !refusalsOnInstall.Of(p.Object).has(nullField, path) {
			p.Report(path, "is null", leaveItOut)
		}
	}
}

// assignedFields are those that the cluster fills with a value of its own choice.
var assignedFields = []struct {
	kind, parent, field, what string
	when                      func(*lint.Object) bool
}{
	{"Service", "ServicePort", "nodePort", "a port", func(o *lint.Object) bool {
		kind := o.Text("spec", "type")
		return kind == "NodePort" || kind == "LoadBalancer" && o.Get("spec", "allocateLoadBalancerNodePorts") != false
	}},
	{"Service", "ServiceSpec", "healthCheckNodePort", "a port", func(o *lint.Object) bool {
		return o.Text("spec", "type") == "LoadBalancer" && o.Text("spec", "externalTrafficPolicy") == "Local"
	}},
	{"Service", "ServiceSpec", "clusterIP", "an address", hasClusterIP},
	{"Service", "ServiceSpec", "clusterIPs", "addresses", hasClusterIP},
	{"PersistentVolumeClaim", "PersistentVolumeClaimSpec", "volumeName", "a volume", func(*lint.Object) bool { return true }},
	{"PersistentVolumeClaim", "PersistentVolumeClaimSpec", "storageClassName", "the default class", func(*lint.Object) bool { return true }},
}

func hasClusterIP(o *lint.Object) bool { return o.Text("spec", "type") != "ExternalName" }

// assignedAt names what the cluster assigns to a field, or is "".
func assignedAt(o *lint.Object, path fieldpath.Path) string {
	for _, assigned := range assignedFields {
		if path.Last().Key == assigned.field && o.Schema.At(path.Parent()).Name() == assigned.parent && o.IsBuiltIn(assigned.kind) && assigned.when(o) {
			return assigned.what
		}
	}
	return ""
}

func isReplicas(o *lint.Object, path fieldpath.Path) bool {
	return path.Equal(fieldpath.Keys("spec", "replicas")) && o.IsBuiltIn("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
}

func isLabel(o *lint.Object, path fieldpath.Path) bool {
	if !slices.Contains([]string{"labels", "matchLabels", "selector", "nodeSelector"}, path.Parent().Last().Key) {
		return false
	}
	parent := o.Schema.At(path.Parent())
	if parent == nil {
		return path.HasPrefix(fieldpath.Keys("metadata"))
	}
	// In a custom resource, only the object's own labels and selector are known to be Kubernetes'.
	return parent.IsMap() && (o.APIKind.CRD == nil || len(path) == 3)
}

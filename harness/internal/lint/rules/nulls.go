package rules

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// The rules for a null, by what it does where it stands.
var (
	NullDrift = &Rule{
		ID: "null-drift", Severity: result.Warning,
		Summary: "A null stands where the cluster assigns a value",
		Doc:     "The live object then never equals the manifest, so Argo CD and Flux show it out of sync for ever. A null nodePort on a ClusterIP Service is harmless, since nothing is assigned there.",
	}
	NullReset = &Rule{
		ID: "null-reset", Severity: result.Warning,
		Summary: "replicas is null, which resets a scaled workload",
		Doc:     "Applying null deletes the field, and the server puts back its default of 1. An autoscaled workload loses its pods on every sync. Leaving the key out keeps the live count.",
	}
	NullItem = &Rule{
		ID: "null-item", Severity: result.Warning,
		Summary: "A list holds a null",
		Doc:     "The server reads the item as an empty string or an empty map. That is an error where an empty item is invalid, and otherwise an empty argument or an entry that matches everything. Under Helm 4 it is also an error in a list that server-side apply merges, such as imagePullSecrets.",
	}
	NullLabel = &Rule{
		ID: "null-label", Severity: result.Warning,
		Summary: "A label or a selector's value is null",
		Doc:     "On creation the value becomes an empty string, and in a patch the null deletes the key, so selectors stop matching what was meant.",
	}
	NullField = &Rule{
		ID: "null-field", Severity: result.Note,
		Summary: "A field is null, and the server ignores it",
		Doc: "This is mostly harmless. It usually comes from a key that is written even when its value is not set. " +
			"In a custom resource it is an error under Helm 4, since server-side apply refuses a null unless the field is nullable or has a default.",
	}
)

const leaveItOut = "Leave the key out when there is no value."

// assignedFields are those that the cluster fills with a value of its own choice.
var assignedFields = []struct {
	kind, parent, field, what string
	when                      func(*objectPass) bool
}{
	{"Service", "ServicePort", "nodePort", "a port", func(p *objectPass) bool {
		kind := p.Text("spec", "type")
		return kind == "NodePort" || kind == "LoadBalancer" && p.Get("spec", "allocateLoadBalancerNodePorts") != false
	}},
	{"Service", "ServiceSpec", "healthCheckNodePort", "a port", func(p *objectPass) bool {
		return p.Text("spec", "type") == "LoadBalancer" && p.Text("spec", "externalTrafficPolicy") == "Local"
	}},
	{"Service", "ServiceSpec", "clusterIP", "an address", hasClusterIP},
	{"Service", "ServiceSpec", "clusterIPs", "addresses", hasClusterIP},
	{"PersistentVolumeClaim", "PersistentVolumeClaimSpec", "volumeName", "a volume", func(*objectPass) bool { return true }},
	{"PersistentVolumeClaim", "PersistentVolumeClaimSpec", "storageClassName", "the default class", func(*objectPass) bool { return true }},
}

func hasClusterIP(p *objectPass) bool { return p.Text("spec", "type") != "ExternalName" }

var labelMaps = []string{"labels", "matchLabels", "selector", "nodeSelector"}

func checkNulls(p *objectPass) {
	fieldpath.Walk(p.Data, func(path fieldpath.Path, value any) bool {
		if value == nil {
			p.judgeNull(path)
		}
		// A CRD's own schema uses null as data, and the server discards a status.
		return !slices.Equal(path, fieldpath.Keys("status")) && path.Last().Key != "openAPIV3Schema"
	})
}

func (p *objectPass) judgeNull(path fieldpath.Path) {
	last, own, parent := path.Last(), p.schema.At(path), p.schema.At(path.Parent())
	if own != nil && own.Nullable || last.Key == "creationTimestamp" || p.reported(path) ||
		slices.ContainsFunc(p.explained, func(other fieldpath.Path) bool { return slices.Equal(other, path) }) {
		return
	}
	if last.IsIndex {
		f := p.report(NullItem, path, "is null", "A dash is written with nothing after it. Write the dash only when there is an item.")
		if p.claim(path) {
			f.Severity, f.Rejected = result.Error, true
		} else if own == nil {
			f.Severity = result.Note // free-form data, where null may be meant
		}
		return
	}
	if slices.ContainsFunc(p.problems, func(problem schema.Problem) bool { return path.HasPrefix(problem.Path) }) {
		return
	}
	for _, assigned := range assignedFields {
		if last.Key == assigned.field && parent.Name() == assigned.parent && p.isBuiltIn(assigned.kind) && assigned.when(p) {
			p.report(NullDrift, path, "is null", "The API server assigns "+assigned.what+
				" here, so the live object never equals this manifest and GitOps tools show drift.\n"+leaveItOut)
			return
		}
	}
	switch {
	case slices.Equal(path, fieldpath.Keys("spec", "replicas")) && p.isBuiltIn("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController"):
		p.report(NullReset, path, "is null", "Applying a null sets the workload back to one replica, whatever it was scaled to.\n"+leaveItOut)
	case slices.Contains(labelMaps, path.Parent().Last().Key) && (parent.IsMap() && (p.kind.CRD == nil || len(path) == 3) || parent == nil && path.HasPrefix(fieldpath.Keys("metadata"))):
		p.report(NullLabel, path, "is null", "The label is created with an empty value, and a patch deletes it.\nGive it a quoted value, or leave the key out.")
	default:
		p.report(NullField, path, "is null", leaveItOut)
	}
}

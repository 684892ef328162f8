package apiserver

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

func storageChecks() checksByType {
	className := []check{optional(dnsName)}
	accessModes := []check{required, each("[]", before(27, oneOf("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany"))), exclusiveAccess}
	return checksByType{
		"core.PersistentVolumeClaim": {"spec": {required}},
		"core.PersistentVolumeClaimSpec": {
			"accessModes":                accessModes,
			"dataSource":                 {optional(dataSource, sameSource)},
			"dataSourceRef":              {optional(dataSource)},
			"resources.requests.storage": {required, positive},
			"storageClassName":           className,
			"volumeAttributesClassName":  className,
		},
		"core.PersistentVolume": {"spec": {required}},
		"core.PersistentVolumeSpec": {
			self:                        {exactlyOneSource},
			"accessModes":               accessModes,
			"capacity":                  {keys(oneOf("storage"))},
			"capacity.storage":          {required, positive},
			"nodeAffinity":              {when(has("local"), required)},
			"storageClassName":          className,
			"volumeAttributesClassName": {notEmpty, dnsName, when(lacks("csi"), forbidden)},
		},
		"core.VolumeNodeAffinity": {"required": {required}},

		"storage.StorageClass": {
			"allowedTopologies": {distinctTopologies},
			"parameters":        {maxItems(512), keys(required)},
			"provisioner":       {required, rewritten(strings.ToLower, qualifiedName)},
			"reclaimPolicy":     {optional(oneOf("Delete", "Retain"))},
		},
		"core.TopologySelectorTerm":             {"matchLabelExpressions": {required, unique("key")}},
		"core.TopologySelectorLabelRequirement": {"key": {qualifiedName}, "values": {required, unique(self)}},
		"storage.VolumeAttributesClass":         {"driverName": {required, rewritten(strings.ToLower, qualifiedName)}, "parameters": {required, maxItems(512), keys(required)}},
		"storage.CSIDriver":                     {"metadata.name": {optional(rewritten(strings.ToLower, dnsName))}},
		"storage.CSIDriverSpec": {
			"fsGroupPolicy":                      {oneOf("ReadWriteOnceWithFSType", "File", "None")},
			"nodeAllocatableUpdatePeriodSeconds": {atLeast(10)},
			"serviceAccountTokenInSecrets":       {when(lacks("tokenRequests"), forbidden)},
			"tokenRequests":                      {since(21, unique("audience"))},
			"tokenRequests[].expirationSeconds":  {since(21, between(600, 1<<32))},
			"volumeLifecycleModes[]":             {oneOf("Persistent", "Ephemeral")},
		},
	}
}

func exclusiveAccess(n *node) {
	const alone = "ReadWriteOncePod"
	if modes := n.texts("[]"); slices.Contains(modes, alone) && slices.ContainsFunc(modes, func(mode string) bool { return mode != alone }) {
		n.fail("may not hold %s beside another mode", alone)
	}
}

func exactlyOneSource(spec *node) {
	if len(volumeSources(spec)) == 0 {
		spec.fail("needs a source, such as csi, nfs or hostPath,").Missing = true
	}
	oneSource(spec)
}

// keepsDataSource reports whether a claim's dataSource is one that the server does not silently drop.
func keepsDataSource(spec *node) bool {
	source := manifest.Text(spec.value, "dataSource", "apiGroup") + "/" + manifest.Text(spec.value, "dataSource", "kind")
	return spec.key("dataSourceRef").isSet() || source == "/PersistentVolumeClaim" || source == "snapshot.storage.k8s.io/VolumeSnapshot"
}

func dataSource(n *node) {
	n.must(each("name", required), each("kind", required), each("apiGroup", since(29, optional(dnsName))))
	if !n.key("apiGroup").isFilled() {
		n.key("kind").must(oneOf("PersistentVolumeClaim"))
	}
}

func sameSource(n *node) {
	other := n.owner.key("dataSourceRef")
	if other.isSet() && !slices.Equal(n.texts("apiGroup", "kind", "name"), other.texts("apiGroup", "kind", "name")) {
		n.fail("must equal dataSourceRef")
	}
}

func distinctTopologies(n *node) {
	seen := map[string]bool{}
	for _, term := range n.items() {
		var requirements []string
		for _, requirement := range term.all("matchLabelExpressions[]") {
			values := slices.Sorted(slices.Values(requirement.texts("values[]")))
			requirements = append(requirements, requirement.key("key").text()+"="+strings.Join(values, ","))
		}
		slices.Sort(requirements)
		identity := strings.Join(requirements, " ")
		if seen[identity] {
			term.fail("repeats an earlier item")
		}
		seen[identity] = true
	}
}

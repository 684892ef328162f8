package apiserver

import (
	"maps"
	"strings"
)

func volumeChecks() checksByType {
	partition := []check{between(0, 255)}
	needsReference := given("the volume is an image", func(n *node) bool { return n.Kind == "Pod" || n.minor >= 37 })
	checks := checksByType{
		"core.PodSpec": {"volumes": {unique("name")}},
		"core.Volume":  {self: {oneSource}, "name": {required, dnsLabel}},

		"core.ConfigMapVolumeSource":             {"name": {required}, "defaultMode": {fileMode}},
		"core.SecretVolumeSource":                {"secretName": {required}, "defaultMode": {fileMode}},
		"core.KeyToPath":                         {"key": {required}, "path": {filePath}, "mode": {fileMode}},
		"core.DownwardAPIVolumeSource":           {"defaultMode": {fileMode}},
		"core.DownwardAPIVolumeFile":             {self: {exactlyOne("fieldRef", "resourceFieldRef")}, "path": {filePath}, "mode": {fileMode}},
		"core.EmptyDirVolumeSource":              {"sizeLimit": {notNegative}},
		"core.ImageVolumeSource":                 {"reference": {when(needsReference, required)}},
		"core.HostPathVolumeSource":              {"path": {required, noBacksteps}},
		"core.PersistentVolumeClaimVolumeSource": {"claimName": {required}},
		"core.EphemeralVolumeSource":             {"volumeClaimTemplate": {required}},
		"core.PersistentVolumeClaimTemplate":     {"metadata.labels": {labels}, "metadata.annotations": {annotations}, "metadata.*": {onlyLabelsAndAnnotations}},

		"core.ProjectedVolumeSource":         {self: {distinctProjectedPaths}, "defaultMode": {fileMode}},
		"core.VolumeProjection":              {self: {atMostOne("secret", "configMap", "downwardAPI", "serviceAccountToken", "clusterTrustBundle", "podCertificate")}},
		"core.SecretProjection":              {"name": {required}},
		"core.ConfigMapProjection":           {"name": {required}},
		"core.ServiceAccountTokenProjection": {"path": {required, since(30, filePath)}, "expirationSeconds": {between(600, 1<<32)}},

		"core.CSIVolumeSource": {"driver": {required, driverName}, "nodePublishSecretRef": {optional(each("name", required, dnsName))}},
		"core.CSIPersistentVolumeSource": {
			"driver":                     {required, driverName},
			"volumeHandle":               {required},
			"controllerExpandSecretRef":  {optional(secretReference)},
			"controllerPublishSecretRef": {optional(secretReference)},
			"nodeExpandSecretRef":        {since(27, optional(secretReference))},
			"nodePublishSecretRef":       {optional(secretReference)},
		},
		"core.NFSVolumeSource":                  {"server": {required}, "path": {required, absolutePath}},
		"core.LocalVolumeSource":                {"path": {required, noBacksteps}},
		"core.GitRepoVolumeSource":              {"repository": {required}, "directory": {innerPath}},
		"core.AWSElasticBlockStoreVolumeSource": {"volumeID": {required}, "partition": partition},
		"core.GCEPersistentDiskVolumeSource":    {"pdName": {required}, "partition": partition},
		"core.AzureDiskVolumeSource": {
			"diskName": {required},
			"diskURI":  {required, when(is("kind", "Managed"), startsWith("/subscriptions/")), when(isNot("kind", "Managed"), startsWith("https://"))},
		},
		"core.FCVolumeSource":                   {self: {exactlyOne("targetWWNs", "wwids")}, "lun": {when(has("targetWWNs"), required, between(0, 255))}},
		"core.FlockerVolumeSource":              {self: {exactlyOne("datasetName", "datasetUUID")}},
		"core.PhotonPersistentDiskVolumeSource": {"pdID": {required}},
		"core.PortworxVolumeSource":             {"volumeID": {required}},
		"core.QuobyteVolumeSource":              {"registry": {required}, "volume": {required}},
		"core.VsphereVirtualDiskVolumeSource":   {"volumePath": {required}},
	}
	// These sources have one type for pods and another for persistent volumes.
	for name, shared := range (checksByType{
		"AzureFile": {"secretName": {required}, "shareName": {required}},
		"CephFS":    {"monitors": {required}},
		"Cinder":    {"volumeID": {required}, "secretRef": {optional(each("name", required))}},
		"Flex":      {"driver": {required}},
		"Glusterfs": {"endpoints": {required}, "path": {required}},
		"ISCSI": {
			"targetPortal":  {required},
			"iqn":           {required, iscsiName},
			"initiatorName": {iscsiName},
			"lun":           {between(0, 255)},
			"secretRef":     {when(has("chapAuthDiscovery"), required), when(has("chapAuthSession"), required)},
		},
		"RBD":       {"monitors": {required}, "image": {required}},
		"ScaleIO":   {"gateway": {required}, "system": {required}, "volumeName": {required}},
		"StorageOS": {"volumeName": {required, dnsLabel}, "volumeNamespace": {optional(dnsLabel)}},
	}) {
		maps.Copy(checks, checksByType{"core." + name + "VolumeSource": shared, "core." + name + "PersistentVolumeSource": shared})
	}
	return checks
}

var iscsiName = stringFormat("an iSCSI name of the iqn, eui or naa form", "", matches(`^(iqn\.\d{4}-\d{2}\.[[:alnum:].-]+:[^,;*&$|\s]+|eui.[[:alnum:]]{16}|naa.[[:alnum:]]{32})$`))

func startsWith(prefix string) check {
	return stringFormat("a text that starts with "+prefix, "", func(text string) bool { return strings.HasPrefix(text, prefix) })
}

func filePath(n *node) { n.must(required, innerPath, notReserved) }

func driverName(n *node) { n.must(maxLength(63), rewritten(strings.ToLower, dnsName)) }

func secretReference(n *node) {
	n.must(each("name", required, dnsName), each("namespace", required, dnsLabel))
}

// volumeSources lists the kinds of storage that a volume sets, such as configMap and hostPath.
func volumeSources(volume *node) []string {
	var names []string
	for _, field := range volume.entries() {
		if field.isSet() && strings.HasSuffix(field.schema.TypeName(), "Source") {
			names = append(names, field.step.Key)
		}
	}
	return names
}

// oneSource allows a pod's volume at most one source. With none, it is an emptyDir.
func oneSource(volume *node) { volume.must(atMostOne(volumeSources(volume)...)) }

func onlyLabelsAndAnnotations(n *node) {
	if key := n.step.Key; key != "labels" && key != "annotations" && n.isFilled() {
		forbidden(n)
	}
}

// distinctProjectedPaths leaves out the path of a token, as the server does.
func distinctProjectedPaths(n *node) {
	items := []string{"sources[].secret.items[]", "sources[].configMap.items[]", "sources[].downwardAPI.items[]"}
	distinct(n.all(items...), "path")
	var taken []string
	for _, item := range n.all(items...) {
		taken = append(taken, item.key("path").text())
	}
	for _, path := range n.all("sources[].clusterTrustBundle.path", "sources[].podCertificate.credentialBundlePath",
		"sources[].podCertificate.keyPath", "sources[].podCertificate.certificateChainPath") {
		if path.isFilled() && path.is(taken...) {
			path.refuse("another file of the volume has that path")
		}
		taken = append(taken, path.text())
	}
}

package apiserver

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/netip"
	"strings"
	"sync"

	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// Stored returns an object as the server keeps it: with its defaults, and without nulls, unknown fields, disabled fields
// and the status. An object of a custom kind, and one that
// the server cannot decode, is returned as it is.
func Stored(o *manifest.Object, kind *schema.Kind, version schema.Version) *manifest.Object {
	data, isDecoded := throughGoType(o)
	if !isDecoded || kind.Schema() == nil {
		return o
	}
	delete(data, "status")
	stored := *o
	stored.Data = data
	newObjectState(&stored, kind, version).root.store()
	return &stored
}

// Created is Stored for a new object, to which the server adds what it generates once: the address of a Service, and
// the selector of a Job with the labels that it selects.
func Created(o *manifest.Object, kind *schema.Kind, version schema.Version) *manifest.Object {
	stored := Stored(o, kind, version)
	switch spec := manifest.Map(stored.Data, "spec"); {
	case stored == o:
	case o.Type() == "v1/Service" && spec["type"] != "ExternalName":
		setDefault(spec, "clusterIP", allocatedAddress(o.Name))
	case o.Type() == "batch/v1/Job" && spec["manualSelector"] != true:
		const uid = "00000000-0000-4000-8000-000000000000"
		setDefault(spec, "selector", map[string]any{"matchLabels": map[string]any{"controller-uid": uid}})
		metadata := manifest.Map(spec, "template", "metadata")
		setDefault(metadata, "labels", map[string]any{})
		for _, prefix := range []string{"", "batch.kubernetes.io/"} {
			setDefault(manifest.Map(metadata, "labels"), prefix+"controller-uid", uid)
			setDefault(manifest.Map(metadata, "labels"), prefix+"job-name", o.Name)
		}
	}
	return stored
}

// allocatedAddress stands for the address that the server chooses for a Service. It lies in the range for benchmarks,
// which no chart would name.
func allocatedAddress(service string) string {
	sum := sha256.Sum256([]byte(service))
	return netip.AddrFrom4([4]byte{198, 18 + sum[0]%2, sum[1], sum[2]}).String()
}

// throughGoType decodes an object into its type and encodes it again. That shows which empty values the server keeps.
func throughGoType(o *manifest.Object) (data map[string]any, isDecoded bool) {
	typed, err := scheme.Scheme.New(runtimeschema.FromAPIVersionAndKind(o.APIVersion, o.Kind))
	if err != nil {
		return nil, false
	}
	text, err := json.Marshal(o.Data)
	if err != nil || utiljson.Unmarshal(text, typed) != nil {
		return nil, false
	}
	if text, err = json.Marshal(typed); err != nil {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return data, decoder.Decode(&data) == nil
}

// store changes a value in place.
func (n *node) store() {
	for _, item := range n.items() {
		item.store()
	}
	fields, isMap := n.value.(map[string]any)
	if !isMap || n.schema == nil {
		return
	}
	for key := range fields {
		if list, isList := fields[key].([]any); fields[key] == nil || isList && len(list) == 0 || n.key(key).value == nil {
			delete(fields, key)
		}
	}
	name := n.schema.TypeName()
	if complete := conditionalDefaults[name]; complete != nil {
		complete(n, fields)
	}
	for key, value := range storedDefaults()[name] {
		if current := fields[key]; (current == nil || current == "") && n.schema.HasField(key) {
			fields[key] = yamldata.Copy(value)
		}
	}
	for key := range fields {
		n.key(key).store()
	}
}

// storedDefaults holds, by type, the defaults that an update can come up against: those in an immutable part, and those
// that another field may contradict. It includes the defaults of validation.
var storedDefaults = sync.OnceValue(func() map[string]map[string]any {
	all := map[string]map[string]any{}
	for name, text := range map[string]string{
		"apps.DaemonSetSpec":                 "{revisionHistoryLimit: 10}",
		"apps.DeploymentSpec":                "{replicas: 1, revisionHistoryLimit: 10}",
		"apps.StatefulSetSpec":               "{replicas: 1, revisionHistoryLimit: 10, podManagementPolicy: OrderedReady}",
		"core.ConfigMapVolumeSource":         "{defaultMode: 420}",
		"core.Container":                     "{terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}",
		"core.DownwardAPIVolumeSource":       "{defaultMode: 420}",
		"core.GRPCAction":                    "{service: ''}",
		"core.HTTPGetAction":                 "{path: /, scheme: HTTP}",
		"core.HostPathVolumeSource":          "{type: ''}",
		"core.ISCSIPersistentVolumeSource":   "{iscsiInterface: default}",
		"core.ISCSIVolumeSource":             "{iscsiInterface: default}",
		"core.ObjectFieldSelector":           "{apiVersion: v1}",
		"core.PersistentVolumeClaimSpec":     "{volumeMode: Filesystem}",
		"core.PersistentVolumeClaimStatus":   "{phase: Pending}",
		"core.PersistentVolumeSpec":          "{volumeMode: Filesystem, persistentVolumeReclaimPolicy: Retain}",
		"core.PodSpec":                       "{dnsPolicy: ClusterFirst, schedulerName: default-scheduler, securityContext: {}}",
		"core.Probe":                         "{timeoutSeconds: 1, periodSeconds: 10, successThreshold: 1, failureThreshold: 3}",
		"core.ProjectedVolumeSource":         "{defaultMode: 420}",
		"core.Secret":                        "{type: Opaque}",
		"core.SecretVolumeSource":            "{defaultMode: 420}",
		"core.ServiceAccountTokenProjection": "{expirationSeconds: 3600}",
		"rbac.RoleRef":                       "{apiGroup: rbac.authorization.k8s.io}",
		"scheduling.PriorityClass":           "{preemptionPolicy: PreemptLowerPriority}",
		"storage.StorageClass":               "{reclaimPolicy: Delete, volumeBindingMode: Immediate}",
		"storage.CSIDriverSpec": "{attachRequired: true, podInfoOnMount: false, storageCapacity: false, " +
			"fsGroupPolicy: ReadWriteOnceWithFSType, volumeLifecycleModes: [Persistent]}",
	} {
		all[name] = manifest.Map(manifest.Parse(text).Data)
	}
	for field, value := range defaults() {
		if all[field.owner] == nil {
			all[field.owner] = map[string]any{}
		}
		all[field.owner][field.name] = value
	}
	return all
})

// conditionalDefaults holds, by type, those that depend on other fields. They come before storedDefaults.
var conditionalDefaults = map[string]func(n *node, fields map[string]any){
	"apps.DeploymentStrategy":        defaultRollingUpdate,
	"apps.DaemonSetUpdateStrategy":   defaultRollingUpdate,
	"apps.StatefulSetUpdateStrategy": defaultPartition,
	"batch.Job":                      defaultJob,
	"core.Container":                 defaultContainer,
	"core.PodSpec":                   defaultAccount,
	"core.Secret":                    encodeStringData,
	"core.PersistentVolumeClaim": func(n *node, fields map[string]any) {
		if n != n.root { // a claim template
			fields["apiVersion"], fields["kind"] = "v1", "PersistentVolumeClaim"
		}
	},
	"core.ServiceSpec": func(n *node, fields map[string]any) {
		if fields["type"] == "ExternalName" && fields["clusterIP"] == allocatedAddress(n.Name) {
			delete(fields, "clusterIP")
		}
	},
	"core.ServicePort": func(n *node, fields map[string]any) {
		if !n.key("targetPort").isFilled() {
			fields["targetPort"] = fields["port"]
		}
	},
	"core.Volume": func(_ *node, fields map[string]any) {
		if len(fields) == 1 {
			setDefault(fields, "emptyDir", map[string]any{})
		}
	},
}

func setDefault(fields map[string]any, key string, value any) {
	if fields[key] == nil {
		fields[key] = value
	}
}

func defaultRollingUpdate(n *node, fields map[string]any) {
	if n.key("type").is("RollingUpdate") {
		setDefault(fields, "rollingUpdate", map[string]any{})
	}
}

// defaultPartition adds rollingUpdate only where the type is a default too.
func defaultPartition(n *node, fields map[string]any) {
	if fields["type"] == nil {
		setDefault(fields, "rollingUpdate", map[string]any{})
	}
	if rolling := manifest.Map(fields, "rollingUpdate"); rolling != nil && n.key("type").is("RollingUpdate") {
		setDefault(rolling, "partition", json.Number("0"))
	}
}

// defaultJob is not for the template of a CronJob.
func defaultJob(_ *node, fields map[string]any) {
	spec := manifest.Map(fields, "spec")
	if spec["parallelism"] == nil {
		setDefault(spec, "completions", json.Number("1"))
	}
	setDefault(spec, "parallelism", json.Number("1"))
	setDefault(spec, "completionMode", "NonIndexed")
}

func defaultContainer(n *node, fields map[string]any) {
	name, _, hasDigest := strings.Cut(manifest.Text(fields, "image"), "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || tag == "" && !hasDigest {
		setDefault(fields, "imagePullPolicy", "Always")
	}
	setDefault(fields, "imagePullPolicy", "IfNotPresent")
	if resources := manifest.Map(fields, "resources"); n.Kind == "Pod" && resources["limits"] != nil {
		requests := maps.Clone(manifest.Map(resources, "limits"))
		maps.Copy(requests, manifest.Map(resources, "requests"))
		resources["requests"] = requests
	}
}

// defaultAccount keeps serviceAccountName and its deprecated alias equal.
func defaultAccount(n *node, fields map[string]any) {
	if alias := fields["serviceAccount"]; alias != nil {
		setDefault(fields, "serviceAccountName", alias)
	}
	if name := fields["serviceAccountName"]; name != nil {
		fields["serviceAccount"] = name
	}
	if n.Kind == "Pod" {
		setDefault(fields, "enableServiceLinks", true)
	}
}

func encodeStringData(_ *node, fields map[string]any) {
	for key, text := range manifest.Map(fields, "stringData") {
		setDefault(fields, "data", map[string]any{})
		manifest.Map(fields, "data")[key] = base64.StdEncoding.EncodeToString([]byte(manifest.Text(text)))
	}
	delete(fields, "stringData")
}

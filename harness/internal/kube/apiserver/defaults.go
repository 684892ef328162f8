package apiserver

import (
	"encoding/json"
	"math"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

type fieldName struct{ owner, name string }

// defaults are the values that the server fills in, as far as they decide a verdict.
var defaults = sync.OnceValue(func() map[fieldName]any {
	return map[fieldName]any{
		{"apps.DaemonSetUpdateStrategy", "type"}:                   "RollingUpdate",
		{"apps.DeploymentSpec", "progressDeadlineSeconds"}:         json.Number("600"),
		{"apps.DeploymentStrategy", "type"}:                        "RollingUpdate",
		{"apps.RollingUpdateDaemonSet", "maxSurge"}:                json.Number("0"),
		{"apps.RollingUpdateDaemonSet", "maxUnavailable"}:          json.Number("1"),
		{"apps.RollingUpdateDeployment", "maxSurge"}:               "25%",
		{"apps.RollingUpdateDeployment", "maxUnavailable"}:         "25%",
		{"apps.StatefulSetUpdateStrategy", "type"}:                 "RollingUpdate",
		{"autoscaling.HorizontalPodAutoscalerSpec", "minReplicas"}: json.Number("1"),
		{"core.AzureDiskVolumeSource", "kind"}:                     "Shared",
		{"core.ContainerPort", "protocol"}:                         "TCP",
		{"core.PodSpec", "restartPolicy"}:                          "Always",
		{"core.PodSpec", "terminationGracePeriodSeconds"}:          json.Number("30"),
		{"core.ServicePort", "protocol"}:                           "TCP",
		{"core.ServiceSpec", "sessionAffinity"}:                    "None",
		{"core.ServiceSpec", "type"}:                               "ClusterIP",
	}
})

const never = math.MaxInt

// enabledSince gives the first version in which a field's feature gate is on by default. An earlier server decodes the
// field and then drops it.
var enabledSince = sync.OnceValue(func() map[fieldName]int {
	return map[fieldName]int{
		{"apps.RollingUpdateDaemonSet", "maxSurge"}:                      22,
		{"apps.RollingUpdateStatefulSetStrategy", "maxUnavailable"}:      37,
		{"apps.StatefulSetSpec", "minReadySeconds"}:                      23,
		{"apps.StatefulSetSpec", "ordinals"}:                             27,
		{"apps.StatefulSetSpec", "persistentVolumeClaimRetentionPolicy"}: 27,
		{"admissionregistration.MutatingWebhook", "matchConditions"}:     28,
		{"admissionregistration.ValidatingWebhook", "matchConditions"}:   28,
		{"autoscaling.HPAScalingRules", "tolerance"}:                     35,
		{"autoscaling.MetricSpec", "containerResource"}:                  27,
		{"batch.CronJobSpec", "timeZone"}:                                25,
		{"batch.JobSpec", "backoffLimitPerIndex"}:                        29,
		{"batch.JobSpec", "completionMode"}:                              22,
		{"batch.JobSpec", "managedBy"}:                                   32,
		{"batch.JobSpec", "maxFailedIndexes"}:                            29,
		{"batch.JobSpec", "podFailurePolicy"}:                            26,
		{"batch.JobSpec", "podReplacementPolicy"}:                        29,
		{"batch.JobSpec", "scheduling"}:                                  never,
		{"batch.JobSpec", "successPolicy"}:                               31,
		{"batch.JobSpec", "ttlSecondsAfterFinished"}:                     21,
		{"core.ClusterTrustBundleProjection", "user"}:                    never,
		{"core.ConfigMapVolumeSource", "defaultUser"}:                    never,
		{"core.Container", "resizePolicy"}:                               33,
		{"core.Container", "restartPolicyRules"}:                         35,
		{"core.DownwardAPIVolumeFile", "user"}:                           never,
		{"core.DownwardAPIVolumeSource", "defaultUser"}:                  never,
		{"core.EmptyDirVolumeSource", "mode"}:                            never,
		{"core.EnvVarSource", "fileKeyRef"}:                              35,
		{"core.GRPCAction", "mode"}:                                      never,
		{"core.HTTPGetAction", "protocol"}:                               never,
		{"core.KeyToPath", "user"}:                                       never,
		{"core.VolumeMount", "bindMountOptions"}:                         never,
		{"core.Lifecycle", "stopSignal"}:                                 never,
		{"core.LifecycleHandler", "sleep"}:                               30,
		{"core.NodeSpec", "podPreemptionPolicy"}:                         never,
		{"core.PersistentVolumeClaimSpec", "dataSourceRef"}:              24,
		{"core.PersistentVolumeClaimSpec", "volumeAttributesClassName"}:  34,
		{"core.PersistentVolumeSpec", "volumeAttributesClassName"}:       34,
		{"core.PodAffinityTerm", "matchLabelKeys"}:                       31,
		{"core.PodAffinityTerm", "mismatchLabelKeys"}:                    31,
		{"core.PodAffinityTerm", "namespaceSelector"}:                    22,
		{"core.PodCertificateProjection", "user"}:                        never,
		{"core.PodCertificateProjection", "userAnnotations"}:             37,
		{"core.PodSecurityContext", "seLinuxChangePolicy"}:               33,
		{"core.PodSecurityContext", "supplementalGroupsPolicy"}:          33,
		{"core.PodSpec", "ephemeralContainers"}:                          23,
		{"core.PodSpec", "evictionResponders"}:                           never,
		{"core.PodSpec", "hostUsers"}:                                    33,
		{"core.PodSpec", "hostnameOverride"}:                             35,
		{"core.PodSpec", "os"}:                                           24,
		{"core.PodSpec", "resourceClaims"}:                               34,
		{"core.PodSpec", "resources"}:                                    34,
		{"core.PodSpec", "schedulingGates"}:                              27,
		{"core.PodSpec", "schedulingGroup"}:                              never,
		{"core.PodSpec", "workloadRef"}:                                  never,
		{"core.Probe", "grpc"}:                                           24,
		{"core.Probe", "terminationGracePeriodSeconds"}:                  25,
		{"core.ProjectedVolumeSource", "defaultUser"}:                    never,
		{"core.ResourceRequirements", "claims"}:                          34,
		{"core.SecretVolumeSource", "defaultUser"}:                       never,
		{"core.SecurityContext", "procMount"}:                            33,
		{"core.ServiceAccountTokenProjection", "user"}:                   never,
		{"core.ServiceSpec", "allocateLoadBalancerNodePorts"}:            22,
		{"core.ServiceSpec", "internalTrafficPolicy"}:                    22,
		{"core.ServiceSpec", "ipFamilies"}:                               21,
		{"core.ServiceSpec", "ipFamilyPolicy"}:                           21,
		{"core.ServiceSpec", "loadBalancerClass"}:                        22,
		{"core.ServiceSpec", "trafficDistribution"}:                      31,
		{"core.TopologySpreadConstraint", "matchLabelKeys"}:              27,
		{"core.TopologySpreadConstraint", "minDomains"}:                  27,
		{"core.TopologySpreadConstraint", "nodeAffinityPolicy"}:          26,
		{"core.TopologySpreadConstraint", "nodeTaintsPolicy"}:            26,
		{"core.TypedObjectReference", "namespace"}:                       never,
		{"core.Volume", "ephemeral"}:                                     21,
		{"core.Volume", "image"}:                                         35,
		{"core.VolumeMount", "recursiveReadOnly"}:                        31,
		{"core.VolumeProjection", "clusterTrustBundle"}:                  37,
		{"core.VolumeProjection", "podCertificate"}:                      37,
		{"networking.NetworkPolicyPort", "endPort"}:                      22,
		{"policy.PodDisruptionBudgetSpec", "unhealthyPodEvictionPolicy"}: 27,
		{"resource.Device", "consumesCounters"}:                          36,
		{"resource.Device", "nodeAllocatableResourceMappings"}:           never,
		{"resource.Device", "nodeAllocatableResources"}:                  never,
		{"resource.Device", "nodeSelector"}:                              36,
		{"resource.Device", "taints"}:                                    36,
		{"resource.DeviceAttribute", "bools"}:                            never,
		{"resource.DeviceAttribute", "ints"}:                             never,
		{"resource.DeviceAttribute", "strings"}:                          never,
		{"resource.DeviceAttribute", "versions"}:                         never,
		{"resource.DeviceCounterConsumption", "compatibilityGroups"}:     never,
		{"resource.DeviceSubRequest", "derivedAttributes"}:               never,
		{"resource.ExactDeviceRequest", "derivedAttributes"}:             never,
		{"resource.ResourceSliceSpec", "partitionTypeAttribute"}:         never,
		{"resource.ResourceSliceSpec", "sharedCounters"}:                 36,
		{"resource.ResourceSliceSpec", "skipNodeOperations"}:             never,
		{"storage.CSIDriverSpec", "nodeAllocatableUpdatePeriodSeconds"}:  35,
		{"storage.CSIDriverSpec", "preventPodSchedulingIfMissing"}:       37,
		{"storage.CSIDriverSpec", "serviceAccountTokenInSecrets"}:        35,
	}
})

// drops reports whether the server discards a field of this value before it validates, or never looks at it.
func (n *node) drops(field fieldName) bool {
	switch field {
	case fieldName{"core.ServiceSpec", "sessionAffinityConfig"}:
		return n.key("sessionAffinity").is("None")
	case fieldName{"meta.ObjectMeta", "ownerReferences"}:
		return n.parent != n.root
	case fieldName{"meta.ObjectMeta", "managedFields"}, fieldName{"autoscaling.MetricIdentifier", "selector"},
		fieldName{"autoscaling.PodsMetricSource", "selector"}, fieldName{"autoscaling.ObjectMetricSource", "selector"},
		fieldName{"autoscaling.ExternalMetricSource", "metricSelector"}:
		return true
	case fieldName{"core.TopologySpreadConstraint", "labelSelector"}:
		return n.minor < 27
	case fieldName{"core.Probe", "terminationGracePeriodSeconds"}:
		if n.step.Key == "readinessProbe" && n.minor >= 22 {
			return false
		}
	case fieldName{"core.Container", "restartPolicy"}:
		if n.minor == 28 {
			return isInitContainer(n)
		}
		// 1.34 alone drops the values that earlier versions refuse and later ones allow.
		if n.minor == 34 {
			return !isInitContainer(n) || manifest.Text(n.value, field.name) != "Always"
		}
	case fieldName{"core.PersistentVolumeClaimSpec", "dataSource"}:
		return n.parent == n.root && !keepsDataSource(n)
	case fieldName{"core.PodSpec", "hostname"}, fieldName{"core.PodSpec", "subdomain"}:
		return n.Kind == "StatefulSet" // its controller writes both
	}
	return n.minor < enabledSince()[field]
}

// alwaysValidated are the fields of unvalidatedTemplates that every version validates all the same.
var alwaysValidated = []string{"spec.template.spec.restartPolicy", "spec.template.spec.activeDeadlineSeconds"}

// unvalidatedTemplates are the parts of an object that servers before some version store without validation.
var unvalidatedTemplates = []struct {
	kind, prefix string
	until        int
}{
	{"StatefulSet", "spec.template.spec", 34},
	{"StatefulSet", "spec.volumeClaimTemplates[", 34},
}

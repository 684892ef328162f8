package main

// notEnforced lists fields that the Go types call required and that the server accepts without, because
// it fills them in or because their zero value is valid.
var notEnforced = []string{
	"apiextensions.CustomResourceDefinitionVersion.served",
	"apiextensions.CustomResourceDefinitionVersion.storage",
	"autoscaling.ObjectMetricSource.targetValue",
	"batch.PodFailurePolicy.rules",
	"core.Event.involvedObject",
	"core.HTTPHeader.value",
	"core.ISCSIPersistentVolumeSource.lun",
	"core.ISCSIVolumeSource.lun",
	"core.LimitRangeSpec.limits",
	"core.PreferredSchedulingTerm.preference",
	"core.ScaleIOPersistentVolumeSource.secretRef",
	"core.ScaleIOVolumeSource.secretRef",
	"core.SleepAction.seconds",
	"core.Sysctl.value",
	"discovery.EndpointSlice.endpoints",
	"meta.GroupResource.group",
	"policy.HostPortRange.max",
	"policy.HostPortRange.min",
	"policy.IDRange.max",
	"policy.IDRange.min",
	"policy.RuntimeClassStrategyOptions.allowedRuntimeClassNames",
	"rbac.RoleRef.apiGroup",
	"scheduling.PriorityClass.value",
	"storage.CSIDriver.spec",
	"storage.CSINode.spec",
	"storage.CSINodeSpec.drivers",
	"storage.TokenRequest.audience",
}

// emptyAllowed lists the enums behind a pointer in which the server accepts an empty string.
var emptyAllowed = []string{
	"storage.StorageClass.reclaimPolicy",
}

// openEnums lists types that are marked as enums although their constants are not the whole story.
var openEnums = []string{
	"core.Signal",           // the field is dropped while its feature gate is off
	"discovery.AddressType", // two of its constants are defined in another package
}

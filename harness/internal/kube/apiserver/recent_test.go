package apiserver_test

import (
	"strconv"
	"strings"
)

// These examples are for what changed in 1.35 and later.

func projection(sources string) string {
	return pod("", "volumes: [{name: v, projected: {sources: ["+sources+"]}}]")
}

func podCertificate(signer, rest string) string {
	return projection("{podCertificate: {signerName: " + signer + ", keyType: ED25519, keyPath: key, " + rest + "}}")
}

func initContainer(rest string) string {
	return pod("", "initContainers: [{name: i, image: a, "+rest+"}]")
}

func recentPodExamples() []example {
	const first, setup, sources = "spec.containers[0].", "spec.initContainers[0].", "spec.volumes[0].projected.sources"
	const bundle, certificate = sources + "[0].clusterTrustBundle", sources + "[0].podCertificate"
	const restarting = "resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]"
	const rules = "restartPolicyRules: [{action: Restart, exitCodes: {operator: In, values: [1]}}]"
	const fromFile = "env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: a, key: A}}}]"
	const pages = "{memory: 1Gi, hugepages-2Mi: 2Mi}"
	return []example{
		{"an eviction responder, which is dropped", pod("", "evictionResponders: [{}]"), "", 0, 0},
		{"a workload reference, which is dropped", pod("", "workloadRef: {}"), "", 0, 0},
		{"a scheduling group, which is dropped", pod("", "schedulingGroup: {podGroupName: 'a b'}"), "", 0, 0},
		{"a Job's scheduling, which is dropped", job("a", "", "scheduling: {resourceClaims: [{}]}"), "", 0, 0},
		{"an emptyDir's mode, which is dropped", pod("", "volumes: [{name: v, emptyDir: {mode: -1}}]"), "", 0, 0},
		{"a file's owner, which is dropped", pod("", "volumes: [{name: v, secret: {secretName: a, defaultUser: -1}}]"), "", 0, 0},
		{"a probe's protocol, which is dropped", pod("livenessProbe: {httpGet: {port: 80, protocol: HTTP9}}", ""), "", 0, 0},

		{"a toleration that compares", pod("", "tolerations: [{key: a, operator: Gt, value: '1'}]"), "spec.tolerations[0].operator", 0, always},
		{"own users on the host's network", pod("", "hostUsers: false, hostNetwork: true"), "spec.hostNetwork", 33, always},
		{"an SELinux label by mount option", pod("", "securityContext: {seLinuxChangePolicy: MountOption}"), "spec.securityContext", 33, 37},
		{"another hostname on the host's network", pod("", "hostnameOverride: a, hostNetwork: true"), "spec.hostnameOverride", 35, always},
		{"a mapped IPv4 address", pod("", "dnsConfig: {nameservers: ['::ffff:10.0.0.1']}"), "spec.dnsConfig.nameservers[0]", 36, always},
		{"an image volume without a reference", pod("", "volumes: [{name: v, image: {}}]"), "spec.volumes[0].image", 35, always},
		{"a template's image volume without a reference", workload("Deployment", "a", "", "volumes: [{name: v, image: {}}]", ""), "spec.template.spec.volumes[0].image", 37, always},
		{"a pod's huge pages without their limit", pod("resources: {limits: "+pages+"}", "resources: {requests: "+pages+"}"), "spec.resources.requests", 34, 37},
		{"huge pages that no container limits", pod("", "resources: {requests: "+pages+"}"), "spec.resources.requests", 34, always},

		{"a restart to resize an init container", initContainer(restarting), setup + "resizePolicy[0].restartPolicy", 36, always},
		{"a restart to resize a sidecar", initContainer("restartPolicy: Always, " + restarting), "", 0, 0},
		{"restart rules on a sidecar", initContainer("restartPolicy: Always, " + rules), setup + "restartPolicyRules", 35, 36},
		{"restart rules without a policy", pod(rules, ""), first + "restartPolicyRules", 35, always},
		{"an init container's restart rules without a policy", initContainer(rules), setup + "restartPolicyRules", 36, always},
		{"a restart of all containers", pod("restartPolicy: Never, "+strings.Replace(rules, "Restart,", "RestartAllContainers,", 1), ""), first + "restartPolicyRules[0].action", 35, 36},
		{"a variable from a volume with no source", pod(fromFile, "volumes: [{name: v}]"), first + "env[0].valueFrom", 34, 35},
		{"a variable from a ConfigMap's volume", pod(fromFile, "volumes: [{name: v, configMap: {name: a}}]"), first + "env[0].valueFrom", 34, always},

		{"a bundle of a signer without a path", projection("{clusterTrustBundle: {signerName: example.com, path: a}}"), bundle + ".signerName", 37, always},
		{"a bundle with a name and a signer", projection("{clusterTrustBundle: {name: a, signerName: example.com/a, path: a}}"), bundle + ".signerName", 37, always},
		{"a bundle's name in capitals", projection("{clusterTrustBundle: {name: 'example.com:a:B', path: a}}"), bundle + ".name", 37, always},
		{"a bundle's name with its signer", projection("{clusterTrustBundle: {name: 'example.com:a:b', path: a}}"), "", 0, 0},
		{"a bundle over a Secret's file", projection("{clusterTrustBundle: {name: a, path: a}}, {secret: {name: a, items: [{key: a, path: a}]}}"), bundle + ".path", 37, always},
		{"a certificate of an unknown key type", projection("{podCertificate: {signerName: example.com/a, keyType: RSA2048, keyPath: a}}"), certificate + ".keyType", 37, always},
		{"a certificate without a path", projection("{podCertificate: {signerName: example.com/a, keyType: ED25519}}"), certificate, 37, always},
		{"a certificate outside its volume", podCertificate("example.com/a", "credentialBundlePath: ../a"), certificate + ".credentialBundlePath", 37, always},
		{"a certificate over its key", podCertificate("example.com/a", "certificateChainPath: key"), certificate + ".certificateChainPath", 37, always},
		{"a signer in a domain of one label", podCertificate("example/a", ""), certificate + ".signerName", 37, always},
		{"a signer with two slashes", podCertificate("example.com/a/b", ""), certificate + ".signerName", 37, always},
		{"a certificate for less than an hour", podCertificate("example.com/a", "maxExpirationSeconds: 3599"), certificate + ".maxExpirationSeconds", 37, always},
		{"a certificate for 91 days", podCertificate("example.com/a", "maxExpirationSeconds: 7862400"), "", 0, 0},
		{"a certificate for more than 91 days", podCertificate("example.com/a", "maxExpirationSeconds: 7862401"), certificate + ".maxExpirationSeconds", 37, always},
		{"a certificate of Kubernetes for more than a day", podCertificate("a.kubernetes.io/a", "maxExpirationSeconds: 86401"), certificate + ".maxExpirationSeconds", 37, always},
		{"an annotation for a signer without a domain", podCertificate("example.com/a", "userAnnotations: {a: b}"), certificate + ".userAnnotations", 37, always},
		{"an annotation for a signer", podCertificate("example.com/a", "userAnnotations: {Example.com/a: b}"), "", 0, 0},
	}
}

const (
	admission = "admissionregistration.k8s.io/v1"

	caCertificate = `-----BEGIN CERTIFICATE-----
MIIBGzCBzqADAgECAgEBMAUGAytlcDAMMQowCAYDVQQDDAFhMCAXDTI2MTIzMTA3
MTA0NVoYDzIxMjYxMjA3MDcxMDQ1WjAMMQowCAYDVQQDDAFhMCowBQYDK2VwAyEA
wS+9+/0yiFtObac//2V6k4dNVHZ6kI3Eun/+dFsRk6CjUzBRMB0GA1UdDgQWBBTI
Tmg+NS9NFCsIkkZrtoG6AQxNIDAfBgNVHSMEGDAWgBTITmg+NS9NFCsIkkZrtoG6
AQxNIDAPBgNVHRMBAf8EBTADAQH/MAUGAytlcANBABewnh4bwaChSbYVn6GJzQJw
4gWngwD/tbV0vsVjPh3iB9lOJW0jMWrP0MWNP6Z/6TiPcOarZl7I6P3HDwWbgQI=
-----END CERTIFICATE-----
`
	leafCertificate = `-----BEGIN CERTIFICATE-----
MIIBFTCByKADAgECAgEBMAUGAytlcDAMMQowCAYDVQQDDAFhMCAXDTI2MTIzMTA3
MTA0NVoYDzIxMjYxMjA3MDcxMDQ1WjAMMQowCAYDVQQDDAFhMCowBQYDK2VwAyEA
pEiQecvap0oHVbx/6HXFcony0Qr3Gc4EaZy39uM8M9OjTTBLMB0GA1UdDgQWBBQV
YInJiaPbvhybzKSFUUUhBlcVHjAfBgNVHSMEGDAWgBQVYInJiaPbvhybzKSFUUUh
BlcVHjAJBgNVHRMEAjAAMAUGAytlcANBAAkZr5wZgp5ZeaTB9O7QdKh2qUwUtdQq
cKiVzFgqoajZN1A9HuTlgXSfSgOg0jsWmIg5QQg64jG73RMRWEMPFAo=
-----END CERTIFICATE-----
`
)

func resourceRules(operation string) string {
	return "{resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: ['" + operation + "']}]}"
}

func mutatingPolicy(name, operation, spec string) string {
	return object(admission, "MutatingAdmissionPolicy", "name: "+name, "spec: {matchConstraints: "+resourceRules(operation)+", "+spec+"}")
}

func mutation(item string) string {
	return mutatingPolicy("a", "CREATE", "reinvocationPolicy: Never, mutations: ["+item+"]")
}

func mutatingBinding(name, spec string) string {
	return object(admission, "MutatingAdmissionPolicyBinding", "name: "+name, "spec: {"+spec+"}")
}

func validatingPolicy(name, spec string) string {
	return object(admission, "ValidatingAdmissionPolicy", "name: "+name, "spec: {matchConstraints: "+resourceRules("DELETE")+", validations: [{expression: 'true'}], "+spec+"}")
}

func trustBundle(name, signer, text string) string {
	return object("certificates.k8s.io/v1", "ClusterTrustBundle", "name: '"+name+"'", "spec: {signerName: '"+signer+"', trustBundle: "+strconv.Quote(text)+"}")
}

func csiDriver(spec string) string {
	return object("storage.k8s.io/v1", "CSIDriver", "name: a", "spec: {"+spec+"}")
}

func autoscaler(spec string) string {
	return object("autoscaling/v2", "HorizontalPodAutoscaler", "name: a", "spec: {maxReplicas: 1, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}, "+spec+"}")
}

func deviceRequest(rest string) string {
	return object("resource.k8s.io/v1", "ResourceClaim", "name: a", "spec: {devices: {requests: [{name: a, exactly: {deviceClassName: a, "+rest+"}}]}}")
}

func resourceSlice(spec string) string {
	return object("resource.k8s.io/v1", "ResourceSlice", "name: a", "spec: {driver: a, allNodes: true, pool: {name: a, generation: 1, resourceSliceCount: 1}, "+spec+"}")
}

func taintRule(spec string) string {
	return object("resource.k8s.io/v1", "DeviceTaintRule", "name: a", "spec: {"+spec+"}")
}

func migration(resource string) string {
	return object("storagemigration.k8s.io/v1", "StorageVersionMigration", "name: a", "spec: {resource: {"+resource+"}}")
}

func recentKindExamples() []example {
	const applied = "{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{}'}}"
	const mutations = "mutations: [" + applied + "]"
	const complete = "reinvocationPolicy: Never, " + mutations
	const static, taint = "a.static.k8s.io", "taint: {key: a, effect: NoSchedule}"
	return []example{
		{"a StatefulSet that is recreated", workload("StatefulSet", "a", "", "", "updateStrategy: {type: Recreate}"), "spec.updateStrategy.type", 0, always},
		{"a StatefulSet with no pod unavailable", workload("StatefulSet", "a", "", "", "updateStrategy: {rollingUpdate: {maxUnavailable: 0}}"), "spec.updateStrategy", 37, always},
		{"a negative tolerance", autoscaler("behavior: {scaleUp: {tolerance: -1}}"), "spec.behavior.scaleUp.tolerance", 35, always},
		{"scaling to zero by an external metric", autoscaler("minReplicas: 0, metrics: [{type: External, external: {metric: {name: a}, target: {type: Value, value: 1}}}]"), "spec.minReplicas", 0, 37},
		{"scaling to zero by CPU", autoscaler("minReplicas: 0"), "spec.minReplicas", 0, always},
		{"a network with host bits", object("networking.k8s.io/v1", "NetworkPolicy", "name: a", "spec: {podSelector: {}, egress: [{to: [{ipBlock: {cidr: 10.0.0.1/8}}]}]}"), "spec.egress", 36, always},
		{"a source range with host bits", service("a", "type: LoadBalancer, loadBalancerSourceRanges: [10.0.0.1/8]"), "spec.loadBalancerSourceRanges[0]", 36, always},
		{"a backend that starts with a digit", object("networking.k8s.io/v1", "Ingress", "name: a", "spec: {defaultBackend: {service: {name: 1a, port: {number: 80}}}}"), "spec.defaultBackend", 0, 36},

		{"a driver that reports every 9 seconds", csiDriver("nodeAllocatableUpdatePeriodSeconds: 9"), "spec.nodeAllocatableUpdatePeriodSeconds", 35, always},
		{"a driver that reports every 10 seconds", csiDriver("nodeAllocatableUpdatePeriodSeconds: 10"), "", 0, 0},
		{"a place for tokens that are not requested", csiDriver("serviceAccountTokenInSecrets: false"), "spec.serviceAccountTokenInSecrets", 35, always},
		{"a place for tokens that are requested", csiDriver("serviceAccountTokenInSecrets: true, tokenRequests: [{audience: a}]"), "", 0, 0},

		{"a mutating policy for every operation", mutatingPolicy("a", "*", complete), "", 0, 0},
		{"a mutating policy for deletions", mutatingPolicy("a", "DELETE", complete), "spec.matchConstraints.resourceRules[0].operations[0]", 36, always},
		{"a policy that does not say whether it runs again", mutatingPolicy("a", "CREATE", mutations), "spec.reinvocationPolicy", 36, always},
		{"a policy without mutations", mutation(""), "spec.mutations", 36, always},
		{"a mutation without its patch", mutation("{patchType: JSONPatch}"), "spec.mutations[0].jsonPatch", 36, always},
		{"a mutation with both patches", mutation("{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{}'}, jsonPatch: {expression: '[JSONPatch{}]'}}"), "spec.mutations[0].jsonPatch", 36, always},
		{"a patch without an expression", mutation("{patchType: JSONPatch, jsonPatch: {}}"), "spec.mutations[0].jsonPatch.expression", 36, always},
		{"a patch that is not CEL", mutation(strings.Replace(applied, "{}", "{", 1)), "spec.mutations[0].applyConfiguration.expression", 36, always},
		{"a mutating binding without a policy", mutatingBinding("a", ""), "spec.policyName", 36, always},
		{"a mutating binding for deletions", mutatingBinding("a", "policyName: a, matchResources: "+resourceRules("DELETE")), "spec.matchResources", 36, always},
		{"a parameter's name with a slash", mutatingBinding("a", "policyName: a, paramRef: {name: a/b, parameterNotFoundAction: Deny}"), "spec.paramRef.name", 36, always},
		{"a policy's variable with a dash", validatingPolicy("a", "variables: [{name: a-b, expression: '1'}]"), "spec.variables[0].name", 0, always},
		{"a policy's variable named namespace", validatingPolicy("a", "variables: [{name: namespace, expression: '1'}]"), "spec.variables[0].name", 0, always},
		{"a parameter's group without a version", validatingPolicy("a", "paramKind: {apiVersion: example.com, kind: A}"), "spec.paramKind.apiVersion", 0, always},
		{"a parameter's kind with a dot", validatingPolicy("a", "paramKind: {apiVersion: example.com/v1, kind: A.B}"), "spec.paramKind.kind", 0, always},
		{"a patch of another type", mutation("{patchType: JSONPatch, jsonPatch: {expression: 'Object{}'}}"), "spec.mutations[0].jsonPatch.expression", 36, always},
		{"a patch that escapes a key", mutation(`{patchType: JSONPatch, jsonPatch: {expression: '[JSONPatch{op: "remove", path: jsonpatch.escapeKey("a/b")}]'}}`), "", 0, 0},
		{"parameters without a kind", validatingPolicy("a", "variables: [{name: a, expression: params.a}]"), "spec.variables[0].expression", 34, always},
		{"parameters with a kind", validatingPolicy("a", "variables: [{name: a, expression: params.a}], paramKind: {apiVersion: v1, kind: ConfigMap}"), "", 0, 0},
		{"a variable before its definition", validatingPolicy("a", "variables: [{name: a, expression: variables.b}, {name: b, expression: '1'}]"), "spec.variables[0].expression", 34, always},
		{"a variable after its definition", validatingPolicy("a", "variables: [{name: b, expression: '1'}, {name: a, expression: variables.b}]"), "", 0, 0},
		{"a variable in a match condition", validatingPolicy("a", "variables: [{name: a, expression: 'true'}], matchConditions: [{name: a, expression: variables.a}]"), "spec.matchConditions[0].expression", 34, always},
		{"an audit annotation that is a number", validatingPolicy("a", "auditAnnotations: [{key: a, valueExpression: '1'}]"), "spec.auditAnnotations[0].valueExpression", 34, always},
		{"a function that is new in 1.34", validatingPolicy("a", "variables: [{name: a, expression: '[2, 1].sort()'}]"), "spec.variables[0].expression", 34, 35},
		{"a function that is new in 1.37", validatingPolicy("a", "variables: [{name: a, expression: '[1].includes(1)'}]"), "spec.variables[0].expression", 34, always},
		{"a webhook's condition on no field of a request", object(admission, "ValidatingWebhookConfiguration", "name: a",
			"webhooks: [{name: a.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {name: a, namespace: a}}, matchConditions: [{name: a, expression: request.dry}]}]"),
			"webhooks[0].matchConditions[0].expression", 34, always},
		{"a reserved name for a mutating policy", mutatingPolicy(static, "CREATE", complete), "metadata.name", 37, always},
		{"a reserved name for a validating policy", validatingPolicy(static, ""), "metadata.name", 37, always},
		{"a reserved name for a binding", mutatingBinding(static, "policyName: a"), "metadata.name", 37, always},
		{"a reserved name for webhooks", object(admission, "ValidatingWebhookConfiguration", "name: "+static, "webhooks: []"), "metadata.name", 37, always},

		{"a trust bundle with text between its blocks", trustBundle("a", "", "Roots\n"+caCertificate+"End"), "", 0, 0},
		{"a trust bundle named after its signer", trustBundle("example.com:a:b", "example.com/a", caCertificate), "", 0, 0},
		{"a trust bundle not named after its signer", trustBundle("a", "example.com/a", caCertificate), "metadata.name", 37, always},
		{"a colon in a trust bundle without a signer", trustBundle("example.com:a:b", "", caCertificate), "metadata.name", 37, always},
		{"a trust bundle in base64", trustBundle("a", "", "LS0tLS1CRUdJTg=="), "spec.trustBundle", 37, always},
		{"a trust bundle with a key", trustBundle("a", "", strings.ReplaceAll(caCertificate, "CERTIFICATE", "PUBLIC KEY")), "spec.trustBundle", 37, always},
		{"a trust bundle with a PEM header", trustBundle("a", "", strings.Replace(caCertificate, "\n", "\nA: b\n\n", 1)), "spec.trustBundle", 37, always},
		{"a trust bundle with a leaf", trustBundle("a", "", caCertificate+leafCertificate), "spec.trustBundle", 37, always},
		{"a trust bundle with one CA twice", trustBundle("a", "", caCertificate+caCertificate), "spec.trustBundle", 37, always},
		{"a trust bundle that is too large", trustBundle("a", "", caCertificate+strings.Repeat("a", 1<<20)), "spec.trustBundle", 37, always},

		{"a device's toleration of an unknown effect", deviceRequest("tolerations: [{key: a, effect: Other}]"), "spec.devices.requests[0].exactly.tolerations[0].effect", 0, always},
		{"a device's taint of an unknown effect", resourceSlice("devices: [{name: a, taints: [{key: a, effect: Other}]}]"), "spec.devices[0].taints[0].effect", 36, always},
		{"a device's empty node selector", resourceSlice("devices: [{name: a, nodeSelector: {}}]"), "spec.devices[0].nodeSelector", 36, always},
		{"a device's counters of no set", resourceSlice("devices: [{name: a, consumesCounters: [{counters: {a: {value: 1}}}]}]"), "spec.devices[0].consumesCounters[0]", 36, always},
		{"shared counters without a name", resourceSlice("sharedCounters: [{counters: {a: {value: 1}}}]"), "spec.sharedCounters[0]", 36, always},
		{"operations to skip, which are dropped", resourceSlice("skipNodeOperations: [Other]"), "", 0, 0},
		{"a derived attribute, which is dropped", deviceRequest("derivedAttributes: [{}]"), "", 0, 0},
		{"a taint for every device", taintRule(taint), "", 0, 0},
		{"a rule without a taint", taintRule(""), "spec.taint", 37, always},
		{"a device taint's key with a space", taintRule("taint: {key: 'a b', effect: NoSchedule}"), "spec.taint.key", 37, always},
		{"a pool that ends in a slash", taintRule(taint + ", deviceSelector: {pool: a/}"), "spec.deviceSelector.pool", 37, always},
		{"a migration of a core resource", migration("resource: secrets"), "", 0, 0},
		{"a migration of a kind", migration("group: apps, resource: Deployment"), "spec.resource.resource", 37, always},
	}
}

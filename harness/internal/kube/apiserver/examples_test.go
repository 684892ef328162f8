package apiserver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

// An example is refused at a path from one minor version up to, but not in, another, and accepted in
// every other version that has its fields. The differential test holds each against the real server.
type example struct {
	name, manifest, path string
	first, end           int
}

const always = schema.NewestMinor + 1

func (e example) refusedIn(minor int) bool { return e.first <= minor && minor < e.end }

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}, %s}", apiVersion, kind, metadata, rest)
}

func pod(container, spec string) string {
	return object("v1", "Pod", "name: a", fmt.Sprintf("spec: {containers: [{name: a, image: a, %s}], %s}", container, spec))
}

func workload(kind, name, container, podSpec, spec string) string {
	return object("apps/v1", kind, "name: "+name, fmt.Sprintf(
		"spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a, %s}], %s}}, %s}", container, podSpec, spec))
}

func service(name, spec string) string {
	return object("v1", "Service", "name: "+name, "spec: {ports: [{port: 80}], "+spec+"}")
}

func cronJob(name, spec string) string {
	return object("batch/v1", "CronJob", "name: "+name, "spec: {jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}, "+spec+"}")
}

func job(name, labels, spec string) string {
	return object("batch/v1", "Job", "name: "+name, "spec: {template: {metadata: {labels: {"+labels+"}}, spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}, "+spec+"}")
}

func ingress(class string) string {
	return object("networking.k8s.io/v1", "Ingress", "name: a, annotations: {kubernetes.io/ingress.class: edge}",
		"spec: {ingressClassName: "+class+", defaultBackend: {service: {name: a, port: {number: 80}}}}")
}

func widget(spec string) string {
	return object("example.com/v1", "Widget", "name: a", "spec: {image: a, "+spec+"}")
}

func examples() []example {
	const first, template = "spec.containers[0].", "spec.template.spec."
	const terms = "requiredDuringSchedulingIgnoredDuringExecution"
	const annotated = "spec: {containers: [{name: a, image: a}]}"
	return slices.Concat(recentPodExamples(), recentKindExamples(), []example{
		{"a variable that starts with a digit", pod("env: [{name: 1a}]", ""), first + "env[0].name", 0, 32},
		{"a variable with =", pod("env: [{name: a=b}]", ""), first + "env[0].name", 0, always},
		{"a restart policy on a container", pod("restartPolicy: Always", ""), first + "restartPolicy", 28, 34},
		{"a sleep of nothing", pod("lifecycle: {preStop: {sleep: {seconds: 0}}}", ""), first + "lifecycle.preStop", 29, 33},
		{"a sleep past the grace period", pod("lifecycle: {preStop: {sleep: {seconds: 31}}}", ""), first + "lifecycle.preStop", 29, always},
		{"a search domain with an underscore", pod("", "dnsConfig: {searches: [_a.example.com]}"), "spec.dnsConfig.searches[0]", 0, 33},
		{"seven search domains", pod("", "dnsConfig: {searches: [a, b, c, d, e, f, g]}"), "spec.dnsConfig.searches", 0, 26},
		{"an address with a leading zero", pod("", "hostAliases: [{ip: 010.0.0.1}]"), "spec.hostAliases[0].ip", 36, always},
		{"a network sysctl on the host's network", pod("", "hostNetwork: true, securityContext: {sysctls: [{name: net.core.somaxconn, value: '1'}]}"), "spec.securityContext.sysctls[0].name", 29, always},
		{"a node selector's value", pod("", "affinity: {nodeAffinity: {"+terms+": {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: ['a b']}]}]}}}"), "spec.affinity", 32, always},
		{"a Linux field in a Windows pod", pod("securityContext: {runAsUser: 1}", "os: {name: windows}"), first + "securityContext.runAsUser", 24, always},
		{"a host process off the host's network", pod("securityContext: {windowsOptions: {hostProcess: true}}", ""), first + "securityContext", 22, always},
		{"one host port twice", pod("ports: [{containerPort: 1, hostPort: 80}, {containerPort: 2, hostPort: 80, protocol: TCP}]", ""), first + "ports[1].hostPort", 0, always},
		{"one host port for two protocols", pod("ports: [{containerPort: 1, hostPort: 80}, {containerPort: 1, hostPort: 80, protocol: UDP}]", ""), "", 0, 0},
		{"one port twice on the host's network", workload("Deployment", "a", "ports: [{containerPort: 1}, {containerPort: 1}]", "hostNetwork: true", ""), template, 0, 28},
		{"a device without a limit", pod("resources: {requests: {example.com/gpu: 1}}", ""), first + "resources.requests", 0, always},
		{"huge pages alone", pod("resources: {limits: {hugepages-2Mi: 2Mi}}", ""), first + "resources.limits", 0, always},
		{"a quantity with two points", pod("resources: {limits: {cpu: 1.2.3}}", ""), first + "resources.limits.cpu", 0, always},
		{"a volume with no source", pod("volumeMounts: [{name: v, mountPath: /v}]", "volumes: [{name: v}]"), "", 0, 0},
		{"a mount both ways without privilege", pod("volumeMounts: [{name: v, mountPath: /v, mountPropagation: Bidirectional}]", "volumes: [{name: v}]"), first + "volumeMounts[0].mountPropagation", 0, always},
		{"a mode in decimal", pod("", "volumes: [{name: v, secret: {secretName: a, defaultMode: 644}}]"), "spec.volumes[0].secret.defaultMode", 0, always},
		{"an image volume", pod("volumeMounts: [{name: v, mountPath: /v}]", "volumes: [{name: v, image: {reference: a}}]"), "", 0, 0},
		{"a profile for no container", object("v1", "Pod", "name: a, annotations: {container.apparmor.security.beta.kubernetes.io/b: unconfined}", annotated), "metadata.annotations", 0, always},
		{"a seccomp annotation", object("v1", "Pod", "name: a, annotations: {seccomp.security.alpha.kubernetes.io/pod: strict}", annotated), "metadata.annotations", 0, always},
		{"a generated name", object("v1", "Pod", "generateName: a-", annotated), "", 0, 0},

		{"a StatefulSet's name with a dot", workload("StatefulSet", "a.b", "", "", ""), "metadata.name", 27, always},
		{"a StatefulSet's service with a dot", workload("StatefulSet", "a", "", "", "serviceName: a.b"), "spec.serviceName", 33, always},
		{"a StatefulSet's mount of nothing", workload("StatefulSet", "a", "volumeMounts: [{name: v, mountPath: /v}]", "", ""), template + "containers[0].volumeMounts[0].name", 34, always},
		{"a StatefulSet's claim without a size", workload("StatefulSet", "a", "", "", "volumeClaimTemplates: [{metadata: {name: v}, spec: {accessModes: [ReadWriteOnce]}}]"), "spec.volumeClaimTemplates[0]", 34, always},
		{"a StatefulSet's pod that ends", workload("StatefulSet", "a", "", "restartPolicy: Never", ""), template + "restartPolicy", 0, always},
		{"a surge beside the default of a DaemonSet", workload("DaemonSet", "a", "", "", "updateStrategy: {rollingUpdate: {maxSurge: 1}}"), "spec.updateStrategy.rollingUpdate.maxSurge", 22, always},
		{"readiness past the default deadline", workload("Deployment", "a", "", "", "minReadySeconds: 600"), "spec.progressDeadlineSeconds", 0, always},

		{"a zone in a schedule", cronJob("a", "schedule: 'TZ=UTC 0 0 * * *'"), "spec.schedule", 29, always},
		{"an unknown zone", cronJob("a", "schedule: '@daily', timeZone: Mars/Olympus"), "spec.timeZone", 25, always},
		{"a known zone", cronJob("a", "schedule: '@every 1h', timeZone: Etc/GMT+5"), "", 0, 0},
		{"a long name for a CronJob", cronJob(strings.Repeat("a", 53), "schedule: '@daily'"), "metadata.name", 0, always},
		{"a long name for a Job", job(strings.Repeat("a", 64), "", ""), "metadata.name", 0, always},
		{"another Job's name as a label", job("a", "job-name: b", ""), "spec.template.metadata.labels", 0, always},
		{"a Job's own selector", job("a", "a: b", "selector: {matchLabels: {a: b}}"), "spec.selector", 0, always},
		{"a Job's manual selector", job("a", "a: b", "manualSelector: true, selector: {matchLabels: {a: b}}"), "", 0, 0},

		{"a Service that starts with a digit", service("1a", ""), "metadata.name", 0, 36},
		{"a traffic policy for external addresses", service("a", "externalIPs: [192.0.2.1], externalTrafficPolicy: Local"), "spec.externalTrafficPolicy", 0, 29},
		{"traffic within a node", service("a", "trafficDistribution: PreferSameNode"), "spec.trafficDistribution", 31, 34},
		{"affinity settings without affinity", service("a", "sessionAffinityConfig: {clientIP: {timeoutSeconds: 0}}"), "", 0, 0},
		{"one Ingress class twice", ingress("edge"), "metadata.annotations", 0, 27},
		{"two Ingress classes", ingress("other"), "metadata.annotations", 0, always},
		{"a selector's value", object("networking.k8s.io/v1", "NetworkPolicy", "name: a", "spec: {podSelector: {matchExpressions: [{key: a, operator: In, values: ['a b']}]}}"), "spec.podSelector", 26, always},
		{"a target without a group", object("autoscaling/v1", "HorizontalPodAutoscaler", "name: a", "spec: {maxReplicas: 1, scaleTargetRef: {kind: Deployment, name: a}}"), "spec.scaleTargetRef", 34, always},
		{"a budget of 0 beside another", object("policy/v1", "PodDisruptionBudget", "name: a", "spec: {minAvailable: 0, maxUnavailable: 1}"), "spec.maxUnavailable", 0, always},

		{"a Secret that is too large", object("v1", "Secret", "name: a", "stringData: {a: "+strings.Repeat("a", 1<<20+1)+"}"), "stringData.a", 0, always},
		{"a Secret that fits once it is decoded", object("v1", "Secret", "name: a", "data: {a: "+strings.Repeat("YWFh", 300_000)+"}"), "", 0, 0},
		{"a null key of a TLS Secret", object("v1", "Secret", "name: a", "type: kubernetes.io/tls, data: {tls.crt: null, tls.key: ''}"), "", 0, 0},
		{"annotations that are too large", object("v1", "ConfigMap", "name: a, annotations: {a: "+strings.Repeat("a", 1<<18)+"}", "data: {}"), "metadata.annotations", 0, always},
		{"a role's name with a colon", object("rbac.authorization.k8s.io/v1", "ClusterRole", "name: 'a:B', namespace: Not_Used", "rules: []"), "", 0, 0},

		{"a rule that a default breaks", widget("minReplicas: 4"), "spec", 25, always},
		{"a rule with a field path", widget("password: a, existingSecret: b"), "spec.password", 25, always},
		{"a repeated key in a list map", widget("endpoints: [{name: a}, {name: a, port: 1}]"), "spec.endpoints[1]", 0, always},
		{"a null where there is a default", widget("mode: null"), "", 0, 0},
	})
}

func TestExamplesInEveryVersion(t *testing.T) {
	for minor := schema.OldestMinor; minor <= schema.NewestMinor; minor++ {
		cluster := newCluster(t, minor)
		for _, e := range examples() {
			if len(e.manifest) > 1<<16 && minor != schema.NewestMinor || !knows(cluster, parse(e.manifest)[0].Objects[0]) {
				continue
			}
			switch found := rejections(cluster, e.manifest); {
			case !e.refusedIn(minor) && len(found) > 0:
				t.Errorf("1.%d accepts %s, but: %s", minor, e.name, found[0].Message)
			case e.refusedIn(minor) && (len(found) != 1 || !strings.HasPrefix(found[0].At.Path.String(), e.path)):
				t.Errorf("1.%d refuses %s at %s alone, but the findings are %v", minor, e.name, e.path, messages(found))
			}
		}
	}
}

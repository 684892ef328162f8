package podsecurity_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/podsecurity"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

var library schema.Library

// violations spells each as its path and its reasons.
func violations(policy podsecurity.Policy, minor int, text string, template fieldpath.Path) (found []string) {
	o := manifest.Parse(text).Objects[0]
	cluster := schema.Cluster{API: testchart.Must(library.API(schema.MinorVersion(minor)))}
	for _, v := range policy.Check(o, cluster.Kind(o.Type()), template) {
		found = append(found, v.Path.String()+": "+strings.Join(v.Reasons, ", "))
	}
	return found
}

func TestEachCauseIsOneViolation(t *testing.T) {
	const (
		ofPod       = "securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}"
		ofContainer = "allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}"
		hardened    = "{name: a, securityContext: {" + ofContainer + "}}"
		plain       = "containers: [{name: a}]"
		probed      = "containers: [{name: a, livenessProbe: {tcpSocket: {host: other, port: 1}}}]"
		unmasked    = "hostUsers: false, containers: [{name: a, securityContext: {procMount: Unmasked}}]"
		noSeccomp   = "securityContext: {runAsNonRoot: true}, containers: [" + hardened + "]"
		annotated   = "seccomp.security.alpha.kubernetes.io/pod: runtime/default"
	)
	for _, test := range []struct {
		name, level, version string
		minor                int
		annotations, spec    string
		want                 []string
	}{
		{name: "a plain pod", level: "baseline", minor: 37, spec: plain},
		{name: "a hardened pod", level: "restricted", minor: 37, spec: ofPod + ", containers: [" + hardened + "]"},
		{name: "no context", level: "restricted", minor: 37, spec: plain, want: []string{
			"spec.containers[0].securityContext: allowPrivilegeEscalation != false, unrestricted capabilities, runAsNonRoot != true, seccompProfile",
		}},
		{name: "one container of two", level: "restricted", minor: 37, spec: ofPod + ", containers: [" + hardened + "], initContainers: [{name: b}]", want: []string{
			"spec.initContainers[0].securityContext: allowPrivilegeEscalation != false, unrestricted capabilities",
		}},
		{name: "what the pod can set for all", level: "restricted", minor: 37, spec: noSeccomp + ", initContainers: [" + hardened + "]", want: []string{
			"spec.securityContext.seccompProfile: seccompProfile",
		}},
		{name: "what the pod sets wrongly", level: "restricted", minor: 37, spec: strings.Replace(ofPod, "true", "false", 1) + ", containers: [" + hardened + ", " + hardened + "]", want: []string{
			"spec.securityContext.runAsNonRoot: runAsNonRoot != true",
		}},
		{name: "one wrong field", level: "restricted", minor: 37, spec: ofPod + ", containers: [" + strings.Replace(hardened, "false", "true", 1) + "]", want: []string{
			"spec.containers[0].securityContext.allowPrivilegeEscalation: allowPrivilegeEscalation != false",
		}},
		{
			name: "forbidden fields", level: "baseline", minor: 37, annotations: "a: b, container.apparmor.security.beta.kubernetes.io/a: unconfined",
			spec: "hostPID: true, hostIPC: false, volumes: [{name: a, emptyDir: {}}, {name: b, hostPath: {path: /}}], containers: [{name: a}, {name: b, ports: [{hostPort: 80}], securityContext: {privileged: true}}]",
			want: []string{
				`metadata.annotations["container.apparmor.security.beta.kubernetes.io/a"]: forbidden AppArmor profile`, "spec.hostPID: host namespaces", "spec.volumes[1]: hostPath volumes",
				"spec.containers[1].ports: hostPort", "spec.containers[1].securityContext.privileged: privileged",
			},
		},
		{name: "the ports of hostNetwork", level: "baseline", minor: 37, spec: "hostNetwork: true, containers: [{name: a, ports: [{containerPort: 80}]}]", want: []string{"spec.hostNetwork: host namespaces"}},
		{name: "a volume with no source is an emptyDir", level: "restricted", minor: 37, spec: ofPod + ", volumes: [{name: a}, {name: b, hostPath: null}], containers: [" + hardened + "]"},
		{name: "Windows", level: "restricted", minor: 37, spec: "os: {name: windows}, " + plain, want: []string{"spec.securityContext.runAsNonRoot: runAsNonRoot != true"}},
		{name: "a check of 1.34", level: "baseline", minor: 34, spec: probed, want: []string{"spec.containers[0].livenessProbe: probe or lifecycle host"}},
		{name: "before that check", level: "baseline", minor: 33, spec: probed},
		{name: "pinned before it", level: "baseline", version: "v1.33", minor: 37, spec: probed},
		{name: "pinned beyond the server", level: "baseline", version: "v1.34", minor: 33, spec: probed},
		{name: "latest is the server's", level: "baseline", version: "latest", minor: 33, spec: probed},
		{name: "a field that the server drops", level: "baseline", minor: 26, spec: unmasked},
		{name: "that field once it is kept", level: "baseline", minor: 34, spec: unmasked, want: []string{"spec.containers[0].securityContext.procMount: procMount"}},
		{name: "that field in a user namespace", level: "baseline", minor: 37, spec: unmasked},
		{name: "an annotation that the server copies", level: "restricted", minor: 26, annotations: annotated, spec: noSeccomp},
		{name: "one that it does not", level: "restricted", minor: 27, annotations: annotated, spec: noSeccomp, want: []string{"spec.securityContext.seccompProfile: seccompProfile"}},
		{name: "a server that reads no labels", level: "restricted", minor: 22, spec: plain},
		{name: "a pod that does not decode", level: "restricted", minor: 37, spec: "hostPID: maybe, " + plain},
	} {
		t.Run(test.name, func(t *testing.T) {
			labels := map[string]string{podsecurity.LevelLabel: test.level}
			if test.version != "" {
				labels[podsecurity.LevelLabel+"-version"] = test.version
			}
			policy, faults := podsecurity.PolicyOf(labels, "", schema.MinorVersion(test.minor))
			pod := "{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: {" + test.annotations + "}}, spec: {" + test.spec + "}}"
			if difference := cmp.Diff(test.want, violations(policy, test.minor, pod, nil)); difference != "" || faults != nil {
				t.Errorf("faults %v, violations (-want +got):\n%s", faults, difference)
			}
		})
	}
}

func TestAClaimReplacesTheVolumeOfItsName(t *testing.T) {
	const set = `{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{metadata: {name: a}}],
  template: {spec: {containers: [{name: a}], volumes: [{name: a, hostPath: {path: /a}}, {name: b, hostPath: {path: /b}}]}}}}`
	policy, _ := podsecurity.PolicyOf(nil, "baseline", schema.MinorVersion(37))
	want := []string{"spec.template.spec.volumes[1]: hostPath volumes"}
	if difference := cmp.Diff(want, violations(policy, 37, set, fieldpath.Keys("spec", "template"))); difference != "" {
		t.Error(difference)
	}
}

package explore

import (
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/run"
)

func TestPodsThatNeverRun(t *testing.T) {
	const set = `apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ printf "%s-NAME" .Release.Name | trunc LENGTH }}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec: {containers: [{name: a, image: a}]}
`
	setOf := func(name, length string) string {
		return strings.NewReplacer("NAME", name, "LENGTH", length).Replace(set)
	}
	const nonRoot = workload + "      securityContext: {runAsNonRoot: true}\n"
	const hardened = workload + `          {{- if .Values.context.enabled }}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, privileged: {{ .Values.privileged }}}
          {{- end }}
          {{- with .Values.sidecars }}{{ toYaml . | nindent 8 }}{{ end }}
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      {{- if .Values.hostNetwork.enabled }}
      hostNetwork: true
      {{- end }}
`
	const privileges = "context: {enabled: true}\nprivileged: false\nsidecars: []\nhostNetwork: {enabled: false}\n"
	restricted := run.Options{PodSecurity: "restricted"}
	runScenarios(t, []scenario{
		{
			name:  "names that a long release name makes too long",
			files: withFiles(chartOf("", setOf("a", "63")), map[string]string{"templates/b.yaml": setOf("b", "63")}),
			want:  []string{"long-name a.yaml:4 release.name"},
		},
		{name: "a name that is cut enough", files: chartOf("", setOf("a", "52"))},
		{
			name:  "a switch that adds a container of user 0",
			files: chartOf("chown: false", nonRoot+"      {{- if .Values.chown }}\n      initContainers: [{name: b, image: b, securityContext: {runAsUser: 0}}]\n      {{- end }}"),
			want:  []string{"non-root-conflict a.yaml:15 chown=true"},
		},
		{
			name:  "a user who forbids the root that the chart needs",
			files: chartOf("context: {runAsNonRoot: false}", workload+"          securityContext: {runAsUser: 0}\n      securityContext: {runAsNonRoot: {{ .Values.context.runAsNonRoot }}}"),
		},
		{
			name:  "a user who asks for root",
			files: chartOf("user: 1000", nonRoot+"      initContainers: [{name: b, image: b, securityContext: {runAsUser: {{ .Values.user }}}}]"),
		},
		{name: "a user who asks for privileges", files: chartOf(privileges, hardened), options: restricted},
		{
			name: "a switch that adds a container with two faults", options: restricted,
			files: chartOf(privileges+"wait: false", hardened+"      {{- if .Values.wait }}\n      initContainers:\n        - name: b\n          image: b\n          ports: [{containerPort: 80, hostPort: 80}]\n      {{- end }}"),
			want:  []string{"uneven-setting a.yaml:23 wait=true", "pod-security a.yaml:25 wait=true"},
		},
	})
}

package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

func containerChecks() checksByType {
	onlyOnce := optional(oneOf("1"))
	return checksByType{
		"core.Container": {
			"name":                            {required, dnsLabel},
			"image":                           {required},
			"lifecycle":                       {when(runsOnce, forbidden)},
			"livenessProbe":                   {when(runsOnce, forbidden)},
			"livenessProbe.successThreshold":  {onlyOnce},
			"ports":                           {unique("name")},
			"readinessProbe":                  {when(runsOnce, forbidden), each("terminationGracePeriodSeconds", forbidden)},
			"resizePolicy":                    {unique("resourceName")},
			"resizePolicy[].restartPolicy":    {since(36, when(runsOnce, oneOf("NotRequired")))},
			"restartPolicy":                   {before(35, when(isRegular, forbidden), oneOf("Always")), oneOf("Always", "Never", "OnFailure")},
			"restartPolicyRules":              {maxItems(20), optional(restartRulesAllowed)},
			"startupProbe":                    {when(runsOnce, forbidden)},
			"startupProbe.successThreshold":   {onlyOnce},
			"volumeDevices":                   {unique("name"), unique("devicePath"), since(34, when(hasOwnUsers, optional(forbidden)))},
			"volumeDevices[].name":            {notMounted("name")},
			"volumeDevices[].devicePath":      {notMounted("mountPath")},
			"volumeMounts":                    {unique("mountPath")},
			"volumeMounts[].mountPropagation": {when(lacks("securityContext.privileged"), oneOf("None", "HostToContainer"))},
		},
		"core.ContainerPort": {"name": {optional(portName)}, "containerPort": {portNumber}, "hostPort": {optional(portNumber)}},
		"core.ContainerResizePolicy": {
			"resourceName":  {oneOf("cpu", "memory")},
			"restartPolicy": {oneOf("NotRequired", "RestartContainer"), when(neverRestarts, oneOf("NotRequired"))},
		},
		"core.ContainerRestartRule":            {"action": {required, before(36, oneOf("Restart")), oneOf("Restart", "RestartAllContainers")}, "exitCodes": {required}},
		"core.ContainerRestartRuleOnExitCodes": {"operator": {required, oneOf("In", "NotIn")}, "values": {maxItems(255)}},

		"core.EnvVar":               {"name": {required, variableName}, "valueFrom": {when(has("value"), forbidden)}},
		"core.EnvVarSource":         {self: {exactlyOne("configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef")}},
		"core.EnvFromSource":        {self: {exactlyOne("configMapRef", "secretRef")}, "prefix": {optional(variableName)}},
		"core.ConfigMapEnvSource":   {"name": {required, namePrefix}},
		"core.SecretEnvSource":      {"name": {required, namePrefix}},
		"core.ConfigMapKeySelector": {"name": {required, dnsName}, "key": {required, dataKey}},
		"core.SecretKeySelector":    {"name": {required, dnsName}, "key": {required, dataKey}},
		"core.FileKeySelector": {
			"key":        {required, variableName},
			"path":       {required, noBacksteps},
			"volumeName": {required, among("emptyDir volume", volumesOf("emptyDir"))},
		},
		"core.ObjectFieldSelector": {"apiVersion": {optional(oneOf("v1"))}, "fieldPath": {required, downwardField}},
		"core.ResourceFieldSelector": {
			"containerName": {when(inVolume, required)},
			"resource":      {required, downwardResource},
			"divisor":       {divisor},
		},

		"core.VolumeMount": {
			"name":        {required, among("volume", volumesOf())},
			"mountPath":   {required},
			"subPath":     {innerPath},
			"subPathExpr": {optional(innerPath, when(has("subPath"), forbidden))},
			"recursiveReadOnly": {
				oneOf("Disabled", "IfPossible", "Enabled"),
				when(lacks("readOnly"), oneOf("Disabled")), when(isNot("mountPropagation", "", "None"), oneOf("Disabled")),
			},
		},
		"core.VolumeDevice": {
			"name":       {required, among("claim volume", volumesOf("persistentVolumeClaim", "ephemeral"))},
			"devicePath": {required, noBacksteps},
		},

		"core.Probe": {
			self:                            {exactlyOne("exec", "httpGet", "tcpSocket", "grpc")},
			"failureThreshold":              {notNegative},
			"initialDelaySeconds":           {notNegative},
			"periodSeconds":                 {notNegative},
			"successThreshold":              {notNegative},
			"terminationGracePeriodSeconds": {positive},
			"timeoutSeconds":                {notNegative},
		},
		"core.Handler":          {self: {exactlyOne("exec", "httpGet", "tcpSocket")}},
		"core.LifecycleHandler": {self: {exactlyOne("exec", "httpGet", "tcpSocket", "sleep")}},
		"core.ExecAction":       {"command": {required}},
		"core.HTTPGetAction":    {"port": {port}},
		"core.HTTPHeader":       {"name": {stringFormat("a header name", "Use letters, digits and dashes.", passes(validation.IsHTTPHeaderName))}},
		"core.TCPSocketAction":  {"port": {port}},
		"core.GRPCAction":       {"port": {portNumber}},
		"core.SleepAction":      {"seconds": {before(33, required, positive), notNegative, withinGracePeriod}},
	}
}

func isInitContainer(container *node) bool { return container.parent.step.Key == "initContainers" }

var (
	isRegular = given("the container is no init container", func(c *node) bool { return !isInitContainer(c) })
	runsOnce  = given("an init container is no sidecar (restartPolicy: Always)", func(c *node) bool {
		return isInitContainer(c) && !c.key("restartPolicy").is("Always")
	})
	neverRestarts = given("the pod's restartPolicy is Never", func(n *node) bool { return enclosingPod(n).key("restartPolicy").is("Never") })
	hasOwnUsers   = given("hostUsers is false", func(n *node) bool { return enclosingPod(n).key("hostUsers").is("false") })
	inVolume      = given("it is part of a volume", func(n *node) bool { return n.within("core.Volume").isSet() })

	strictVariable  = stringFormat("a variable name", "Use letters, digits, underscores, dashes and dots, and do not start with a digit.", passes(validation.IsEnvVarName))
	relaxedVariable = stringFormat("printable ASCII without =", "", passes(validation.IsRelaxedEnvVarName))
)

func restartRulesAllowed(rules *node) {
	if rules.minor < 36 && isInitContainer(rules.owner) {
		rules.must(when(is("restartPolicy", "Always"), forbidden))
	} else {
		rules.must(when(lacks("restartPolicy"), forbidden))
	}
}

func variableName(n *node) { n.must(before(32, strictVariable), relaxedVariable) }

// namePrefix is dnsName for the references in which the server lets a final dash pass.
func namePrefix(n *node) { n.must(rewritten(withoutFinalDash, dnsName)) }

// volumesOf lists the volumes of a pod that are of some types, or all. A StatefulSet adds its claims.
func volumesOf(types ...string) func(*node) []string {
	return func(n *node) []string {
		var names []string
		for _, volume := range enclosingPod(n).all("volumes[]") {
			emptyByDefault := slices.Contains(types, "emptyDir") && len(volumeSources(volume)) == 0
			if len(types) == 0 || len(volume.filled(types)) > 0 || emptyByDefault {
				names = append(names, volume.key("name").text())
			}
		}
		if len(types) == 0 || slices.Contains(types, "persistentVolumeClaim") {
			names = append(names, n.within("apps.StatefulSetSpec").texts("volumeClaimTemplates[].metadata.name")...)
		}
		return names
	}
}

func notMounted(field string) check {
	return func(n *node) {
		if n.isFilled() && n.is(n.owner.texts("volumeMounts[]."+field)...) {
			n.refuse("is in volumeMounts too")
		}
	}
}

func downwardField(n *node) {
	name, subscript, subscripted := strings.Cut(n.text(), "['")
	key, closed := strings.CutSuffix(subscript, "']")
	switch {
	case subscripted && closed && name == "metadata.labels":
		n.must(rewritten(func(string) string { return key }, qualifiedName))
	case subscripted && closed && name == "metadata.annotations":
		n.must(rewritten(func(string) string { return strings.ToLower(key) }, qualifiedName))
	case inVolume.holds(n):
		n.must(oneOf("metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"))
	case n.is("spec.host"): // an old name of spec.nodeName
	case n.is("status.hostIPs") && n.minor >= 29:
	default:
		n.must(oneOf("metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels['KEY']", "metadata.annotations['KEY']",
			"spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.podIP", "status.podIPs"))
	}
}

func downwardResource(n *node) {
	if !strings.HasPrefix(n.text(), "limits."+hugePages) && !strings.HasPrefix(n.text(), "requests."+hugePages) {
		n.must(oneOf("limits.cpu", "limits.memory", "limits.ephemeral-storage", "requests.cpu", "requests.memory", "requests.ephemeral-storage"))
	}
}

func divisor(n *node) {
	if n.quantity().IsZero() {
		return
	}
	units := []string{"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"}
	if strings.HasSuffix(n.owner.key("resource").text(), ".cpu") {
		units = []string{"1m", "1"}
	}
	if !slices.Contains(units, n.quantity().String()) {
		n.refuse("must be %s", either(units))
	}
}

func withinGracePeriod(n *node) {
	if grace := enclosingPod(n).key("terminationGracePeriodSeconds"); n.isSet() && n.number() > grace.number() && (grace.number() >= 0 || n.Kind != "Pod") {
		n.refuse("may not be more than the pod's terminationGracePeriodSeconds (%s)", grace.text())
	}
}

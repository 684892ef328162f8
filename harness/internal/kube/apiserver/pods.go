package apiserver

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

func podChecks() checksByType {
	return checksByType{
		"core.Pod": {
			self:                          {podAnnotations},
			"spec":                        {required},
			"spec.containers[].image":     {trimmed},
			"spec.initContainers[].image": {trimmed},
			"spec.nodeName":               {when(has("spec.schedulingGates"), optional(forbidden))},
		},
		"core.PodTemplate": {"template": {required}},
		"core.PodTemplateSpec": {
			self:                   {podAnnotations},
			"metadata.labels":      {labels},
			"metadata.annotations": {annotations},
			"spec":                 {required},
		},
		"core.PodSpec": {
			self:                    {distinctContainers, distinctHostPorts},
			"activeDeadlineSeconds": {between(1, math.MaxInt32)},
			"containers":            {required},
			"containers[].ports[]":  {hostNetworkPort},
			"dnsConfig.nameservers": {when(is("dnsPolicy", "None"), required)},
			"ephemeralContainers":   {optional(forbidden)},
			"hostIPC":               {when(is("hostUsers", "false"), optional(forbidden))},
			"hostNetwork":           {when(is("hostUsers", "false"), optional(forbidden))},
			"hostPID":               {when(is("hostUsers", "false"), optional(forbidden))},
			"hostname":              {optional(dnsLabel)},
			"hostnameOverride":      {dnsName, maxLength(64), when(has("hostNetwork"), forbidden), when(has("setHostnameAsFQDN"), forbidden)},
			"nodeName":              {optional(dnsName)},
			"nodeSelector":          {labels},
			"priorityClassName":     {optional(dnsName)},
			"resourceClaims":        {unique("name")},
			"runtimeClassName":      {dnsName},
			"schedulingGates":       {unique("name")},
			"serviceAccount":        {when(lacks("serviceAccountName"), optional(dnsName))},
			"serviceAccountName":    {optional(dnsName)},
			"shareProcessNamespace": {when(has("hostPID"), optional(forbidden))},
			"subdomain":             {optional(dnsLabel)},
		},
		"core.PodDNSConfig": {
			"nameservers":    {maxItems(3)},
			"nameservers[]":  {ipAddress},
			"options[].name": {required},
			"searches":       {before(26, maxItems(6), joinedLength(256)), maxItems(32), joinedLength(2048)},
			"searches[]":     {before(33, rewritten(withoutFinalDot, dnsName)), searchDomain},
		},
		"core.HostAlias":         {"ip": {required, ipAddress}, "hostnames[]": {dnsName}},
		"core.PodOS":             {"name": {oneOf("linux", "windows")}},
		"core.PodReadinessGate":  {"conditionType": {qualifiedName}},
		"core.PodSchedulingGate": {"name": {qualifiedName}},
		"core.PodResourceClaim": {
			self:                        {exactlyOne("resourceClaimName", "resourceClaimTemplateName")},
			"name":                      {dnsLabel},
			"resourceClaimName":         {dnsName},
			"resourceClaimTemplateName": {dnsName},
		},
	}
}

var searchDomain = stringFormat("a DNS name", "", func(text string) bool {
	return text == "." || len(validation.IsDNS1123SubdomainWithUnderscore(withoutFinalDot(text))) == 0
})

func joinedLength(most int) check {
	return func(n *node) {
		if length := len(strings.Join(n.texts("[]"), " ")); length > most {
			n.fail("has %d characters in all but may have at most %d", length, most)
		}
	}
}

func enclosingPod(n *node) *node { return n.within("core.PodSpec") }

func containersOf(pod *node) []*node { return pod.all("containers[]", "initContainers[]") }

func distinctContainers(pod *node) { distinct(containersOf(pod), "name") }

// distinctHostPorts looks at each init container alone, since they run one after another.
func distinctHostPorts(pod *node) {
	groups := [][]*node{pod.all("containers[].ports[]")}
	for _, container := range pod.all("initContainers[]") {
		groups = append(groups, container.all("ports[]"))
	}
	for _, ports := range groups {
		// On the host's network, the server takes the container's port for the host's.
		if pod.key("hostNetwork").isTrue() && (pod.Kind == "Pod" || pod.minor < 28) {
			distinct(ports, "containerPort", "protocol", "hostIP")
		} else {
			distinct(ports, "hostPort", "protocol", "hostIP")
		}
	}
}

func hostNetworkPort(port *node) {
	host, own := port.key("hostPort"), port.key("containerPort")
	if enclosingPod(port).key("hostNetwork").isTrue() && host.isFilled() && host.number() != own.number() {
		host.refuse("must equal containerPort (%s) when hostNetwork is set", own.text())
	}
}

const (
	podSeccompAnnotation = "seccomp.security.alpha.kubernetes.io/pod"
	seccompAnnotation    = "container.seccomp.security.alpha.kubernetes.io/"
	appArmorAnnotation   = "container.apparmor.security.beta.kubernetes.io/"
)

// podAnnotations checks the annotations that stand in for fields of a pod.
func podAnnotations(owner *node) {
	pod := owner.key("spec")
	for _, annotation := range owner.at("metadata.annotations").entries() {
		prefix, name, _ := strings.Cut(annotation.step.Key, "/")
		container := &node{objectState: owner.objectState}
		if i := slices.IndexFunc(containersOf(pod), func(c *node) bool { return c.key("name").is(name) }); i >= 0 {
			container = containersOf(pod)[i]
		}
		switch key := annotation.step.Key; {
		case key == podSeccompAnnotation:
			annotation.must(profileAnnotation("docker/default"), agreesWith(pod.at("securityContext.seccompProfile")))
		case prefix+"/" == seccompAnnotation:
			annotation.must(profileAnnotation("docker/default"), agreesWith(container.at("securityContext.seccompProfile")))
		case prefix+"/" == appArmorAnnotation && !container.isSet():
			annotation.fail("names a container that does not exist")
		case prefix+"/" == appArmorAnnotation:
			annotation.must(profileAnnotation(""), agreesWith(container.at("securityContext.appArmorProfile")))
		case key == "controller.kubernetes.io/pod-deletion-cost":
			annotation.must(since(22, deletionCost))
		case key == "kubernetes.io/config.mirror" && !pod.key("nodeName").isFilled():
			annotation.fail("may not be used when nodeName is not set")
		}
	}
}

var deletionCost = stringFormat("a 32-bit integer", "", func(text string) bool {
	_, err := strconv.ParseInt(text, 10, 32)
	return err == nil && text[0] != '+' && (text == "0" || text[0] != '0')
})

func profileAnnotation(alsoAllowed string) check {
	return stringFormat("runtime/default, unconfined or localhost/NAME", "", func(text string) bool {
		return strings.HasPrefix(text, "localhost/") || slices.Contains([]string{"runtime/default", "unconfined", alsoAllowed}, text)
	})
}

func agreesWith(profile *node) check {
	spellings := map[string][]string{
		"Unconfined":     {"unconfined"},
		"RuntimeDefault": {"runtime/default", "docker/default"},
		"Localhost":      {"localhost/" + profile.key("localhostProfile").text()},
	}[profile.key("type").text()]
	return func(n *node) {
		if spellings != nil && !n.is(spellings...) {
			n.refuse("must agree with %s", profile.path())
		}
	}
}

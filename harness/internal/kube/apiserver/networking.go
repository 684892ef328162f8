package apiserver

import (
	"slices"
	"strings"

	netutils "k8s.io/utils/net"
)

func networkChecks() checksByType {
	checks := checksByType{
		"networking.Ingress": {"spec": {required}, "metadata.annotations": {ingressClassAnnotation}},
		"networking.IngressSpec": {
			self:               {atLeastOne("rules", "defaultBackend", "backend")},
			"ingressClassName": {dnsName},
		},
		"networking.IngressRule":          {"host": {optional(notAnAddress, hostName)}},
		"networking.IngressTLS":           {"hosts[]": {hostName}, "secretName": {optional(inStableAPI(dnsName))}},
		"networking.HTTPIngressRuleValue": {"paths": {required}},
		"networking.HTTPIngressPath": {
			"path":     {when(is("pathType", "Exact", "Prefix"), required, cleanPath), optional(absolutePath)},
			"pathType": {oneOf("Exact", "Prefix", "ImplementationSpecific")},
		},
		"networking.IngressBackend": {
			self:          {exactlyOne("service", "serviceName", "resource")},
			"resource":    {optional(typedReference)},
			"serviceName": {optional(serviceName)},
			"servicePort": {when(has("serviceName"), required, port)},
		},
		"networking.IngressServiceBackend": {"name": {required, serviceName}, "port": {required}},
		"networking.ServiceBackendPort":    {self: {exactlyOne("name", "number")}, "name": {optional(portName)}, "number": {optional(portNumber)}},

		"networking.IngressClass":     {"spec.controller": {required, maxLength(250), domainPath}},
		"networking.IngressClassSpec": {"parameters": {optional(typedReference)}},
		"networking.IngressClassParametersReference": {
			"scope":     {since(22, oneOf("Cluster", "Namespace"))},
			"namespace": {since(22, when(is("scope", "Namespace"), required), when(isNot("scope", "Namespace"), forbidden), dnsLabel)},
		},

		"networking.NetworkPolicySpec": {"policyTypes": {maxItems(2)}},
		"networking.NetworkPolicyPort": {"port": {port}, "endPort": {portNumber, portRange}},
		"networking.NetworkPolicyPeer": {self: {
			atLeastOne("podSelector", "namespaceSelector", "ipBlock"), atMostOne("podSelector", "ipBlock"), atMostOne("namespaceSelector", "ipBlock"),
		}},
		"networking.IPBlock": {"cidr": {required, ipRange}, "except[]": {ipRange, insideBlock}},
	}
	// Until 1.22, the group extensions serves the same Ingress.
	for _, name := range []string{"Ingress", "IngressSpec", "IngressRule", "IngressTLS", "HTTPIngressRuleValue", "HTTPIngressPath", "IngressBackend"} {
		checks["extensions."+name] = checks["networking."+name]
	}
	return checks
}

// inStableAPI applies checks that the server does not run on the beta versions of a kind.
func inStableAPI(checks ...check) check {
	return func(n *node) {
		if !strings.Contains(n.APIVersion, "beta") {
			n.must(checks...)
		}
	}
}

var (
	notAnAddress = stringFormat("a DNS name, not an IP address,", "", func(text string) bool { return netutils.ParseIPSloppy(text) == nil })
	cleanPath    = stringFormat("a path without //, %2F, or a segment of dots", "", func(text string) bool {
		return !slices.ContainsFunc([]string{"//", "%2f", "%2F"}, func(part string) bool { return strings.Contains(text, part) }) &&
			!strings.Contains(text+"/", "/./") && !strings.Contains(text+"/", "/../")
	})
)

func hostName(n *node) {
	if strings.Contains(n.text(), "*") {
		wildcardName(n)
	} else {
		dnsName(n)
	}
}

func typedReference(n *node) {
	n.must(each("apiGroup", dnsName), each("kind", required, pathSegment), each("name", required, pathSegment))
}

func ingressClassAnnotation(n *node) {
	annotation, class := n.key("kubernetes.io/ingress.class"), n.owner.at("spec.ingressClassName")
	switch {
	case !annotation.isSet() || !class.isSet():
	case n.minor < 27:
		annotation.fail("may not be used together with spec.ingressClassName")
	case !annotation.is(class.text()):
		annotation.refuse("must equal spec.ingressClassName (%s)", class.text())
	}
}

func portRange(end *node) {
	if start := end.owner.key("port"); end.isSet() && (!start.isSet() || start.isText()) {
		end.fail("needs a number in port")
		return
	}
	end.must(notBelow("port"))
}

func insideBlock(n *node) {
	cidr := n.owner.key("cidr").text()
	_, block, blockErr := netutils.ParseCIDRSloppy(cidr)
	_, hole, holeErr := netutils.ParseCIDRSloppy(n.text())
	if blockErr != nil || holeErr != nil {
		return
	}
	blockBits, _ := block.Mask.Size()
	if holeBits, _ := hole.Mask.Size(); holeBits <= blockBits || !block.Contains(hole.IP) {
		n.refuse("must be a smaller network inside %s", cidr)
	}
}

package apiserver

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	netutils "k8s.io/utils/net"
)

func serviceChecks() checksByType {
	balancerOnly := when(isNot("type", "LoadBalancer"), forbidden)
	notForAlias := when(is("type", "ExternalName"), forbidden)
	protocolName := []check{qualifiedName}
	return checksByType{
		"core.Service": {"spec": {required}, "metadata.annotations": {serviceAnnotations}},
		"core.ServiceSpec": {
			"allocateLoadBalancerNodePorts": {balancerOnly},
			"clusterIP":                     {optional(notForAlias, clusterAddress)},
			"clusterIPs":                    {optional(notForAlias, when(lacks("clusterIP"), forbidden), maxItems(2), clusterAddresses)},
			"externalIPs[]":                 {ipAddress, routable},
			"externalName":                  {when(is("type", "ExternalName"), required, rewritten(withoutFinalDot, dnsName))},
			"externalTrafficPolicy":         {optional(when(isInternal, forbidden))},
			"healthCheckNodePort":           {optional(balancerOnly, when(isNot("externalTrafficPolicy", "Local"), forbidden), portNumber)},
			"ipFamilies":                    {optional(notForAlias), each("[]", required), unique(self), when(is("ipFamilyPolicy", "SingleStack"), maxItems(1))},
			"ipFamilyPolicy":                {notForAlias},
			"loadBalancerClass":             {balancerOnly, qualifiedName},
			"loadBalancerSourceRanges":      {optional(balancerOnly)},
			"loadBalancerSourceRanges[]":    {rewritten(strings.TrimSpace, ipRange)},
			"ports":                         {when(needsPorts, required), namedPorts, unique("port", "protocol"), unique("nodePort", "protocol")},
			"ports[].nodePort":              {optional(when(is("type", "ClusterIP"), forbidden), when(isNot("type", "ExternalName"), portNumber))},
			"selector":                      {labels},
			"trafficDistribution":           {before(34, oneOf("PreferClose")), oneOf("PreferClose", "PreferSameZone", "PreferSameNode")},
		},
		"core.ServicePort":    {"name": {optional(dnsLabel)}, "port": {portNumber}, "targetPort": {optional(port)}, "appProtocol": protocolName},
		"core.ClientIPConfig": {"timeoutSeconds": {between(1, 86400)}},

		"core.EndpointSubset":  {self: {atLeastOne("addresses", "notReadyAddresses")}, "ports": {eachNamed}},
		"core.EndpointAddress": {"ip": {ipAddress, routable}, "hostname": {optional(dnsLabel)}, "nodeName": {dnsName}},
		"core.EndpointPort":    {"name": {optional(dnsLabel)}, "port": {portNumber}, "appProtocol": protocolName},
		"discovery.EndpointSlice": {
			"addressType": {oneOf("IPv4", "IPv6", "FQDN")},
			"endpoints":   {maxItems(1000)},
			"endpoints[].addresses[]": {
				when(is("addressType", "IPv4"), ipAddress, stringFormat("an IPv4 address", "", netutils.IsIPv4String), routable),
				when(is("addressType", "IPv6"), ipAddress, stringFormat("an IPv6 address", "", netutils.IsIPv6String), routable),
				when(is("addressType", "FQDN"), fullDomainName),
			},
			"ports": {unique("name")},
		},
		"discovery.Endpoint":     {"addresses": {required, maxItems(100)}, "hostname": {dnsLabel}, "nodeName": {since(21, dnsName)}},
		"discovery.EndpointPort": {"name": {optional(dnsLabel)}, "appProtocol": protocolName},
	}
}

var (
	needsPorts = given("the Service is not headless", func(spec *node) bool {
		return !spec.key("clusterIP").is("None") && !spec.key("type").is("ExternalName")
	})
	isInternal = condition{words: stateOf("type"), holds: func(spec *node) bool {
		exposed := spec.minor >= 29 && spec.key("type").is("ClusterIP") && spec.key("externalIPs").isFilled()
		return spec.key("type").is("ClusterIP", "ExternalName") && !exposed
	}}
	fullDomainName = stringFormat("a DNS name of two labels or more", "", func(text string) bool {
		return len(validation.IsFullyQualifiedDomainName(nil, text)) == 0
	})
)

func eachNamed(ports *node) {
	if ports.size() > 1 {
		ports.must(when(given("there are several ports", (*node).isSet), each("[].name", required)))
	}
}

func namedPorts(ports *node) { ports.must(eachNamed, unique("name")) }

func clusterAddress(n *node) {
	if !n.is("None") {
		ipAddress(n)
	} else if kind := n.owner.key("type"); kind.is("NodePort", "LoadBalancer") {
		n.refuse("a Service of type %s cannot be headless", kind.text())
	}
}

func clusterAddresses(n *node) {
	first, second := n.item(0), n.item(1)
	switch primary := n.owner.key("clusterIP").text(); {
	case !first.is(primary):
		first.refuse("must equal clusterIP (%s)", primary)
	case n.size() < 2:
	case first.is("None") || netutils.IsIPv6String(first.text()) == netutils.IsIPv6String(second.text()):
		second.refuse("must be of the other IP family than the first address")
	default:
		ipAddress(second)
	}
}

func serviceAnnotations(n *node) {
	spec := n.owner.key("spec")
	mode, hints := n.key("service.kubernetes.io/topology-mode"), n.key("service.kubernetes.io/topology-aware-hints")
	if n.minor >= 27 && mode.isSet() && hints.isSet() && !mode.is(hints.text()) {
		mode.refuse("must equal %s", hints.step.Key)
	}
	ranges := n.key("service.beta.kubernetes.io/load-balancer-source-ranges")
	if !ranges.isSet() || spec.key("loadBalancerSourceRanges").isFilled() {
		return
	}
	ranges.must(when(isNot("spec.type", "LoadBalancer"), forbidden))
	if list := strings.TrimSpace(ranges.text()); list != "" {
		for network := range strings.SplitSeq(list, ",") {
			ranges.must(rewritten(func(string) string { return strings.TrimSpace(network) }, ipRange))
		}
	}
}

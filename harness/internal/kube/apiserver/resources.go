package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

const hugePages = "hugepages-"

func resourceChecks() checksByType {
	return checksByType{
		"core.Container": {
			"resources":            {hugePagesAlone},
			"resources.claims":     {unique("name", "request")},
			"resources.limits":     {containerResources},
			"resources.requests":   {containerResources},
			"resources.requests.*": {withinLimit},
		},
		"core.PodSpec": {
			"overhead":             {containerResources},
			"resources":            {when(is("os.name", "windows"), forbidden)},
			"resources.claims":     {forbidden},
			"resources.limits":     {keys(podResource), containerResources},
			"resources.limits.*":   {coversEachLimit},
			"resources.requests":   {keys(podResource), containerResources},
			"resources.requests.*": {withinPodLimit, coversRequests},
		},
		"core.ResourceClaim": {
			"name":    {required, among("resource claim", func(n *node) []string { return enclosingPod(n).texts("resourceClaims[].name") })},
			"request": {optional(dnsLabel)},
		},
		"node.Overhead": {"podFixed": {containerResources}},
	}
}

func containerResources(n *node) { n.must(keys(containerResource), each("*", notNegative, wholeUnits)) }

// isExtended reports whether a resource is one that a device plugin or an operator offers.
func isExtended(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/")
}

func containerResource(n *node) {
	name := n.text()
	switch {
	case isExtended(name) && strings.HasPrefix(name, "requests."):
		n.refuse("may not start with requests.")
	case strings.Contains(name, "/") || strings.HasPrefix(name, hugePages):
		qualifiedName(n)
	default:
		n.must(oneOf("cpu", "memory", "ephemeral-storage", hugePages+"SIZE", "DOMAIN/NAME"))
	}
}

func podResource(n *node) {
	if !strings.HasPrefix(n.text(), hugePages) {
		n.must(oneOf("cpu", "memory", hugePages+"SIZE"))
	}
}

func wholeNumber(n *node) {
	if n.quantity().MilliValue()%1000 != 0 {
		n.refuse("must be a whole number")
	}
}

func wholeUnits(n *node) {
	if isExtended(n.step.Key) {
		wholeNumber(n)
	}
	if size, isPages := strings.CutPrefix(n.step.Key, hugePages); isPages && n.minor >= 22 {
		page, err := schema.ParseQuantity(size)
		if err != nil || page.Value() <= 0 || n.quantity().Value()%page.Value() != 0 {
			n.refuse("must be a multiple of the page size")
		}
	}
}

func withinLimit(request *node) {
	name := request.step.Key
	limit, exact := request.parent.parent.key("limits").key(name), isExtended(name) || strings.HasPrefix(name, hugePages)
	switch order := request.quantity().Cmp(*limit.quantity()); {
	case exact && !limit.isSet():
		request.fail("needs a limit of the same amount, since the resource cannot be overcommitted,")
	case exact && order != 0:
		request.refuse("must equal its limit (%s), since the resource cannot be overcommitted,", limit.text())
	case order > 0 && limit.isSet() && schema.IsQuantity(limit.text()):
		request.refuse("may not be more than its limit (%s)", limit.text())
	}
}

// withinPodLimit allows for the limit that a Pod gets by default if each of its containers has one.
func withinPodLimit(request *node) {
	pod := enclosingPod(request)
	unlimited := func(owner *node) bool { return !owner.at("resources.limits").key(request.step.Key).isSet() }
	defaulted := pod.minor >= 37 && pod.Kind == "Pod" && unlimited(pod) && !slices.ContainsFunc(containersOf(pod), unlimited)
	if !defaulted {
		withinLimit(request)
	}
}

func hugePagesAlone(resources *node) {
	var pages *node
	for _, amount := range resources.all("limits.*", "requests.*") {
		if name := amount.step.Key; name == "cpu" || name == "memory" {
			return
		} else if strings.HasPrefix(name, hugePages) {
			pages = amount
		}
	}
	if pages != nil {
		pages.fail("needs cpu or memory beside it")
	}
}

func coversEachLimit(limit *node) {
	for _, container := range enclosingPod(limit).all("containers[]") {
		if own := container.at("resources.limits").key(limit.step.Key); own.isSet() && own.quantity().Cmp(*limit.quantity()) > 0 {
			own.refuse("may not be more than the pod's limit (%s)", limit.text())
		}
	}
}

// coversRequests compares a pod's request with the most that its containers ask for at any one time.
func coversRequests(request *node) {
	var running, peak resource.Quantity
	for _, container := range enclosingPod(request).all("initContainers[]", "containers[]") {
		now := running.DeepCopy()
		now.Add(*container.at("resources.requests").key(request.step.Key).quantity())
		if now.Cmp(peak) > 0 {
			peak = now
		}
		if !runsOnce.holds(container) {
			running = now
		}
	}
	if peak.Cmp(*request.quantity()) > 0 {
		request.refuse("may not be less than what the containers request (%s)", peak.String())
	}
}

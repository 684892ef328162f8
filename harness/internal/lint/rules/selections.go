package rules

import (
	"fmt"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A selectingKind says how the objects of a kind pick others by their labels. All its fields lie under spec.
type selectingKind struct {
	selector string
	// target is "pod" or "Service".
	target string
	// ports is a list. In each item, the field portName names a port of a target. The fields containerPorts name one
	// that a container behind the target declares, by its name or its number.
	ports, portName string
	containerPorts  []string
}

var selectingKinds = map[string]selectingKind{
	"Service":               {"selector", "pod", "ports", "targetPort", nil},
	"PodDisruptionBudget":   {"selector", "pod", "", "", nil},
	"NetworkPolicy":         {"podSelector", "pod", "", "", nil},
	"PeerAuthentication":    {"selector", "pod", "", "", nil},
	"RequestAuthentication": {"selector", "pod", "", "", nil},
	"AuthorizationPolicy":   {"selector", "pod", "", "", nil},
	"PodMonitor":            {"selector", "pod", "podMetricsEndpoints", "port", []string{"portNumber", "targetPort"}},
	"VMPodScrape":           {"selector", "pod", "podMetricsEndpoints", "port", []string{"portNumber", "targetPort"}},
	"PodMonitoring":         {"selector", "pod", "endpoints", "port", nil},
	"ClusterPodMonitoring":  {"selector", "pod", "endpoints", "port", nil},
	"ServiceMonitor":        {"selector", "Service", "endpoints", "port", []string{"targetPort"}},
	"VMServiceScrape":       {"selector", "Service", "endpoints", "port", []string{"targetPort"}},
}

// A selectable is a pod or a Service.
type selectable struct {
	owner     lint.CaseObject
	namespace string
	labels    map[string]any
	// ports holds names. Numbers holds those of a pod's container ports.
	ports, numbers []string
}

// selectables lists a case's pods and its Services, under the names that selectingKind.target has for them.
var selectables = lint.NewCaseFact(func(p *lint.Pass) map[string][]selectable {
	found := map[string][]selectable{}
	for _, o := range p.Objects() {
		namespace := p.NamespaceOf(o.Object.Object)
		for target, inObject := range selectablesIn.Of(o.Object) {
			for _, each := range inObject {
				found[target] = append(found[target], selectable{o, namespace, each.labels, each.ports, each.numbers})
			}
		}
	}
	return found
})

// selectablesIn is selectables for one object, without what depends on its case.
var selectablesIn = lint.NewObjectFact(func(o *lint.Object) map[string][]selectable {
	found := map[string][]selectable{}
	if o.Type() == "v1/Service" {
		found["Service"] = []selectable{{labels: manifest.Map(o.Data, "metadata", "labels"), ports: servicePorts(o, "name")}}
	}
	for _, pod := range pods.Of(o) {
		found["pod"] = append(found["pod"], selectable{labels: pod.labels, ports: pod.ports("name"), numbers: pod.ports("containerPort")})
	}
	return found
})

// A selection is one object's selector, with what it could pick in one case and what it does.
type selection struct {
	owner               lint.CaseObject
	selector            []requirement
	candidates, matched []selectable
	// isWide says that it looks in several namespaces, so it may be meant for what others install.
	isWide bool
}

var selections = lint.NewCaseFact(func(p *lint.Pass) (found []selection) {
	for _, o := range p.Objects() {
		kind, selects := selectingKinds[o.Kind]
		if !selects || o.Text("spec", "type") == "ExternalName" {
			continue
		}
		s := selection{owner: o, selector: requirementsOf(o), candidates: selectables.Of(p)[kind.target]}
		if len(s.selector) == 0 {
			continue
		}
		var namespaces []string
		for _, name := range manifest.List(o.Data, "spec", "namespaceSelector", "matchNames") {
			namespaces = append(namespaces, fmt.Sprint(name))
		}
		if namespaces == nil {
			namespaces = []string{p.NamespaceOf(o.Object.Object)}
		}
		looksEverywhere := o.Get("spec", "namespaceSelector", "any") == true || strings.HasPrefix(o.Kind, "Cluster") ||
			o.Group() == "security.istio.io" && namespaces[0] == "istio-system" // the mesh's root
		if !looksEverywhere {
			s.candidates = inNamespaces(s.candidates, namespaces...)
		}
		s.matched = matching(s.candidates, s.selector)
		s.isWide = looksEverywhere || len(namespaces) > 1
		found = append(found, s)
	}
	return found
})

// selectedBy lists what one of the selectingKinds picks.
func selectedBy(p *lint.Pass, o *lint.Object) []selectable {
	for _, s := range selections.Of(p) {
		if s.owner.Object == o {
			return s.matched
		}
	}
	return nil
}

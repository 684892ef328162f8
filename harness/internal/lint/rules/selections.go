package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// selectingKinds says, by kind, where the selector stands, what it picks, and where ports of that are named.
var selectingKinds = map[string]struct {
	at          []string
	target      string
	ports, port string
}{
	"Service":             {[]string{"spec", "selector"}, "pod", "ports", "targetPort"},
	"PodDisruptionBudget": {[]string{"spec", "selector"}, "pod", "", ""},
	"NetworkPolicy":       {[]string{"spec", "podSelector"}, "pod", "", ""},
	"PodMonitor":          {[]string{"spec", "selector"}, "pod", "podMetricsEndpoints", "port"},
	"ServiceMonitor":      {[]string{"spec", "selector"}, "Service", "endpoints", "port"},
}

// A selectable is a pod or a Service.
type selectable struct {
	owner  lint.CaseObject
	labels map[string]any
	ports  []string
}

func selectables(p *lint.Pass, target, namespace string) []selectable {
	var found []selectable
	for _, o := range p.Objects() {
		if p.NamespaceOf(o.Object.Object) != namespace {
			continue
		}
		if target == "Service" && o.Type() == "v1/Service" {
			found = append(found, selectable{o, manifest.Map(o.Data, "metadata", "labels"), fieldOfEach(manifest.List(o.Data, "spec", "ports"), "name")})
		} else if target == "pod" {
			for _, pod := range pods.Of(o.Object) {
				found = append(found, selectable{o, pod.labels, pod.portNames()})
			}
		}
	}
	return found
}

// controllerLabel reports whether Kubernetes itself adds a label to pods.
func controllerLabel(key string) bool {
	return key == "job-name" || key == "controller-revision-hash" || key == "pod-template-hash" ||
		strings.HasPrefix(key, "statefulset.kubernetes.io/") || strings.HasPrefix(key, "batch.kubernetes.io/") || key == "apps.kubernetes.io/pod-index"
}

// A requirement is one label of a selector, or one of its matchExpressions.
type requirement struct {
	path          fieldpath.Path
	key, operator string
	values        []string
}

// requirementsOf reads an object's selector. A Service's is a plain map of labels.
func requirementsOf(o lint.CaseObject) []requirement {
	var all []requirement
	at := fieldpath.Keys(selectingKinds[o.Kind].at...)
	selector, labelsAt := manifest.Map(o.Data, selectingKinds[o.Kind].at...), at
	labels := selector
	if o.Kind != "Service" {
		labels, labelsAt = manifest.Map(selector, "matchLabels"), at.Key("matchLabels")
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, requirement{labelsAt.Key(key), key, "In", []string{manifest.Text(labels, key)}})
	}
	for i, expression := range manifest.List(selector, "matchExpressions") {
		r := requirement{path: at.Key("matchExpressions").Index(i), key: manifest.Text(expression, "key"), operator: manifest.Text(expression, "operator")}
		for _, value := range manifest.List(expression, "values") {
			r.values = append(r.values, fmt.Sprint(value))
		}
		all = append(all, r)
	}
	return all
}

// metBy takes an unknown operator as met, since that is another rule's finding.
func (r requirement) metBy(labels map[string]any) bool {
	_, has := labels[r.key]
	listed := has && slices.Contains(r.values, manifest.Text(labels, r.key))
	met, known := map[string]bool{"In": listed, "NotIn": !listed, "Exists": has, "DoesNotExist": !has}[r.operator]
	return met || !known || controllerLabel(r.key)
}

// unmet lists the requirements that a candidate fails.
func (s selectable) unmet(selector []requirement) []requirement {
	return slices.DeleteFunc(slices.Clone(selector), func(r requirement) bool { return r.metBy(s.labels) })
}

// A selection is one object's selector, with what it could pick in one case and what it does.
type selection struct {
	owner               lint.CaseObject
	selector            []requirement
	candidates, matched []selectable
}

var selections = lint.NewCaseFact(func(p *lint.Pass) (found []selection) {
	known := map[[2]string][]selectable{}
	for _, o := range p.Objects() {
		kind, selects := selectingKinds[o.Kind]
		if !selects {
			continue
		}
		selector := requirementsOf(o)
		namespaces := manifest.List(o.Data, "spec", "namespaceSelector", "matchNames")
		if len(selector) == 0 || len(namespaces) > 1 || o.Text("spec", "type") == "ExternalName" || o.Get("spec", "namespaceSelector", "any") == true {
			continue
		}
		namespace := p.NamespaceOf(o.Object.Object)
		if len(namespaces) == 1 {
			namespace = fmt.Sprint(namespaces[0])
		}
		key := [2]string{kind.target, namespace}
		if _, listed := known[key]; !listed {
			known[key] = selectables(p, kind.target, namespace)
		}
		matched := slices.DeleteFunc(slices.Clone(known[key]), func(c selectable) bool { return len(c.unmet(selector)) > 0 })
		found = append(found, selection{o, selector, known[key], matched})
	}
	return found
})

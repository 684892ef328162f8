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

// requirementsOf reads the selector of one of the selectingKinds. A Service's is a plain map of labels.
func requirementsOf(o lint.CaseObject) []requirement {
	field := selectingKinds[o.Kind].selector
	selector := part{fieldpath.Keys("spec", field), manifest.Map(o.Data, "spec", field)}
	if o.Kind == "Service" {
		return labelRequirements(selector)
	}
	return selectorRequirements(selector)
}

func labelRequirements(labels part) (all []requirement) {
	for _, key := range slices.Sorted(maps.Keys(labels.fields)) {
		all = append(all, requirement{labels.path.Key(key), key, "In", []string{manifest.Text(labels.fields, key)}})
	}
	return all
}

// selectorRequirements reads a LabelSelector.
func selectorRequirements(selector part) []requirement {
	all := labelRequirements(selector.child("matchLabels"))
	for _, expression := range selector.items("matchExpressions") {
		r := requirement{path: expression.path, key: manifest.Text(expression.fields, "key"), operator: manifest.Text(expression.fields, "operator")}
		for _, value := range manifest.List(expression.fields, "values") {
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

// hasUnderAnotherKey reports whether a candidate lacks a requirement's key, and has one of its values under another.
func (s selectable) hasUnderAnotherKey(r requirement) bool {
	for _, value := range s.labels {
		if text, _ := value.(string); r.operator == "In" && s.labels[r.key] == nil && slices.Contains(r.values, text) {
			return true
		}
	}
	return false
}

func matching(candidates []selectable, selector []requirement) []selectable {
	return slices.DeleteFunc(slices.Clone(candidates), func(c selectable) bool {
		return slices.ContainsFunc(selector, func(r requirement) bool { return !r.metBy(c.labels) })
	})
}

func inNamespaces(candidates []selectable, namespaces ...string) []selectable {
	return slices.DeleteFunc(slices.Clone(candidates), func(c selectable) bool { return !slices.Contains(namespaces, c.namespace) })
}

// nearestTo returns the candidate that fails the fewest requirements. There must be one.
func nearestTo(selector []requirement, candidates []selectable) selectable {
	return slices.MinFunc(candidates, func(a, b selectable) int { return len(a.unmet(selector)) - len(b.unmet(selector)) })
}

// differenceHint says what keeps a candidate from matching.
func (s selectable) differenceHint(selector []requirement) string {
	var keys []string
	for _, r := range s.unmet(selector) {
		keys = append(keys, r.key)
	}
	return fmt.Sprintf("The nearest is %s, which differs in %s.", s.owner, strings.Join(keys, ", "))
}

// namesRelease reports whether a selector asks for a label that is built from the release's name.
func namesRelease(p *lint.Pass, selector []requirement) bool {
	return slices.ContainsFunc(selector, func(r requirement) bool {
		return r.operator == "In" && slices.ContainsFunc(r.values, func(value string) bool { return isOwnName(p, value) })
	})
}

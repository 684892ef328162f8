package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// checkPlacementTerms is the part of EmptySelector for affinity terms and spread constraints.
func checkPlacementTerms(p *lint.Pass) {
	for _, own := range selectables.Of(p)["pod"] {
		terms := slices.Concat(structs.Of(own.owner.Object)["PodAffinityTerm"], structs.Of(own.owner.Object)["TopologySpreadConstraint"])
		for _, term := range terms {
			selector := selectorRequirements(term.child("labelSelector"))
			if len(own.unmet(selector)) > 0 && looksInOwnNamespace(term, own) && isAboutRelease(p, selector, own) {
				checkPlacementTerm(p, own, term, selector, terms)
			}
		}
	}
}

func looksInOwnNamespace(term part, own selectable) bool {
	namespaces, _ := term.fields["namespaces"].([]any)
	return term.fields["namespaceSelector"] == nil && !slices.ContainsFunc(namespaces, func(name any) bool { return name != own.namespace })
}

// isAboutRelease also accepts a selector that asks for one of the pod's own label values, under a key that it lacks.
func isAboutRelease(p *lint.Pass, selector []requirement, own selectable) bool {
	// A label that the user spells out is that of something else, even if it starts with the release's name.
	isUsers := func(r requirement) bool {
		return slices.ContainsFunc(r.values, func(value string) bool {
			return value != p.Rendered.Target.Name && valuesHold(p.Release.Supplied, value, false)
		})
	}
	return namesRelease(p, slices.DeleteFunc(slices.Clone(selector), isUsers)) || !slices.ContainsFunc(own.unmet(selector), func(r requirement) bool { return !own.hasUnderAnotherKey(r) })
}

func checkPlacementTerm(p *lint.Pass, own selectable, term part, selector []requirement, terms []part) {
	candidates := inNamespaces(selectables.Of(p)["pod"], own.namespace)
	if len(matching(candidates, selector)) > 0 {
		return
	}
	attracts := slices.Contains(term.path, fieldpath.Step{Key: "podAffinity"})
	nearest := own
	if attracts {
		nearest = nearestTo(selector, candidates)
	}
	unmet := nearest.unmet(selector)
	if attracts && slices.ContainsFunc(p.Objects(), startsPods) || len(unmet) == 1 && nearest.mayGetLabel(p, unmet[0].key) {
		return
	}
	at := unmet[0].path
	if at.Last().IsIndex && len(unmet[0].values) > 0 {
		at = at.Key("values")
	}
	f := p.Report(lint.Finding{
		At: own.owner.At(at), Hint: nearest.differenceHint(selector),
		Message: fmt.Sprintf("%s matches no pod of the release in %s", term.path.Key("labelSelector"), own.owner),
	})
	// Beside a term that spreads the pod's own kind, this one keeps it from a component that is switched off.
	spreadsOwn := func(other part) bool {
		requirements := selectorRequirements(other.child("labelSelector"))
		return len(requirements) > 0 && len(own.unmet(requirements)) == 0
	}
	isRequired := slices.Contains(term.path, fieldpath.Step{Key: "requiredDuringSchedulingIgnoredDuringExecution"})
	if attracts && !isRequired || !attracts && slices.ContainsFunc(terms, spreadsOwn) {
		f.Severity = result.Note
	}
}

package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// EmptySelector is for a selector that was meant for the release's own objects and matches none.
var EmptySelector = &lint.Rule{
	ID: "empty-selector", Severity: result.Warning,
	Summary: "A selector matches nothing in the release",
	Doc: "This covers Services, disruption budgets, network and mesh policies, monitors and scrapes, and a pod's affinity and spread terms. The selector must name the release, " +
		"or be one label away from a pod of it. Nothing is reported where a custom resource may have an operator start the pods. " +
		"A budget must match the workload that it is named after. A budget, a policy or an anti-affinity for a component that is switched off is a note.",
	Example: example("empty-selector"),
	Needs:   lint.NeedsRender,
	Release: func(p *lint.Pass) {
		for _, s := range selections.Of(p) {
			if !checkNamesake(p, s) && len(s.matched) == 0 && !checkOtherNamespaces(p, s) && len(s.candidates) > 0 {
				checkEmptySelector(p, s)
			}
		}
		checkPlacementTerms(p)
	},
}

// checkNamesake finds a budget that misses the workload of its own name, whatever else it matches. It reports
// whether it has found one.
func checkNamesake(p *lint.Pass, s selection) bool {
	if s.owner.Kind != "PodDisruptionBudget" {
		return false
	}
	name := strings.TrimSuffix(s.owner.Name, "-pdb")
	i := slices.IndexFunc(s.candidates, func(c selectable) bool { return c.owner.Name == name && c.owner.IsBuiltIn("Deployment", "StatefulSet") })
	if i < 0 {
		return false
	}
	workload := s.candidates[i]
	unmet := workload.unmet(s.selector)
	if len(unmet) == 0 || workload.mayGetLabel(p, unmet[0].key) ||
		len(s.matched) > 0 && coveredByAnother(p, s.owner, workload) {
		return false
	}
	f := reportEmpty(p, s, workload)
	if len(s.matched) > 0 {
		f.Message = fmt.Sprintf("%s matches the pods of %s, but not those of %s, in %s", unmet[0].path.Parent(), s.matched[0].owner, workload.owner, s.owner)
	}
	return true
}

// checkOtherNamespaces finds a selector whose only match lies where it does not look. It reports whether it has found one.
func checkOtherNamespaces(p *lint.Pass, s selection) bool {
	target := selectingKinds[s.owner.Kind].target
	elsewhere := matching(selectables.Of(p)[target], s.selector)
	if len(elsewhere) == 0 || !namesRelease(p, s.selector) {
		return false
	}
	f := p.ReportField(s.owner, s.selector[0].path.Parent(), "matches no "+target+" in the namespace where it looks,",
		fmt.Sprintf("%s has these labels, but lies in the namespace %s.", elsewhere[0].owner, elsewhere[0].namespace))
	f.RelateField(elsewhere[0].owner.At(fieldpath.Keys("metadata", "namespace")), "the other is written here")
	return true
}

func checkEmptySelector(p *lint.Pass, s selection) {
	nearest := nearestTo(s.selector, s.candidates)
	unmet := nearest.unmet(s.selector)
	// A label that the pod has with another value is a slip. One that it lacks may be added while it runs.
	_, hasKey := nearest.labels[unmet[0].key]
	isSlip := !s.isWide && len(unmet) == 1 && hasKey && (len(s.selector) > 1 || onlyChoice(p, s.candidates, s.selector[0]))
	if !isSlip && !namesRelease(p, s.selector) || slices.ContainsFunc(p.Objects(), startsPods) {
		return
	}
	if len(unmet) == 1 && !hasKey && labelledAtRunTime(p, unmet[0].key) || s.owner.Kind == "NetworkPolicy" && mayDoToPods(p, "create") {
		return
	}
	f := reportEmpty(p, s, nearest)
	// A budget or a policy for a component that is switched off does no harm. One with a slip in it
	// leaves some pod without any.
	if selectingKinds[s.owner.Kind].ports == "" && coveredByAnother(p, s.owner, nearest) {
		f.Severity = result.Note
	}
}

func reportEmpty(p *lint.Pass, s selection, nearest selectable) *lint.Finding {
	at := nearest.unmet(s.selector)[0].path
	return p.Report(lint.Finding{
		At: s.owner.At(at), Hint: nearest.differenceHint(s.selector),
		Message: fmt.Sprintf("%s matches no %s of the release in %s", at.Parent(), selectingKinds[s.owner.Kind].target, s.owner),
	})
}

// onlyChoice reports whether a one-label selector can only have been meant for the release's single
// workload: its value is not the user's.
func onlyChoice(p *lint.Pass, candidates []selectable, only requirement) bool {
	return len(candidates) == 1 && only.operator == "In" && !slices.ContainsFunc(only.values, func(value string) bool { return isFromValues(p, value) })
}

func coveredByAnother(p *lint.Pass, o lint.CaseObject, pod selectable) bool {
	return slices.ContainsFunc(p.Objects(), func(other lint.CaseObject) bool {
		return other.Kind == o.Kind && len(pod.unmet(requirementsOf(other))) == 0
	})
}

// labelledAtRunTime reports whether a pod may label itself, as the leader of a cluster does: a role lets
// pods be patched, or a script names the label.
func labelledAtRunTime(p *lint.Pass, label string) bool {
	return mayDoToPods(p, "patch") || mayDoToPods(p, "update") || slices.ContainsFunc(p.Objects(), func(o lint.CaseObject) bool {
		return slices.ContainsFunc(texts.Of(o.Object), func(t text) bool { return mayCreate(o.Object, t.path) && strings.Contains(t.text, label+"=") })
	})
}

// mayGetLabel reports whether a pod lacks a label that it may get while it runs.
func (s selectable) mayGetLabel(p *lint.Pass, key string) bool {
	return s.labels[key] == nil && labelledAtRunTime(p, key)
}

func mayDoToPods(p *lint.Pass, verb string) bool {
	return slices.ContainsFunc(p.Objects(), func(o lint.CaseObject) bool {
		return slices.ContainsFunc(manifest.List(o.Data, "rules"), func(rule any) bool {
			verbs := manifest.List(rule, "verbs")
			return slices.Contains(manifest.List(rule, "resources"), "pods") && (slices.Contains(verbs, any(verb)) || slices.Contains(verbs, "*"))
		})
	})
}

package rules

import (
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// NullScope is for a null in a field whose absence says something.
var NullScope = &lint.Rule{
	ID: "null-scope", Severity: result.Warning,
	Summary: "A null makes an object apply to everything, or to nothing",
	Doc: "The server reads a null as an absent field. In a network policy, an absent port means all ports. A budget with neither limit allows no eviction, " +
		"and a Service with no selector has no endpoints. To mean that, leave the key out. " +
		"A list or a selector that the template itself leaves empty, with no action, is taken to be meant.",
	Example: example("null-scope"),
	Object:  checkNullScope,
	Explain: explainNullScope,
	Yields:  []*lint.Rule{Indent},
}

const noLimit = "A budget with no limit allows no eviction, so nodes cannot be drained."

// scopeFields are the fields whose absence widens or voids an object, unless one of the fields in unless is set beside it.
var scopeFields = []struct {
	parent, field, effect string
	unless                []string
}{
	{"NetworkPolicyPort", "port", "The rule allows every port.", nil},
	{"NetworkPolicyIngressRule", "ports", "The rule allows every port.", nil},
	{"NetworkPolicyEgressRule", "ports", "The rule allows every port.", nil},
	{"NetworkPolicyIngressRule", "from", "The rule allows every source.", nil},
	{"NetworkPolicyEgressRule", "to", "The rule allows every destination.", nil},
	{"NetworkPolicySpec", "podSelector", "The policy applies to every pod of the namespace.", nil},
	{"PodDisruptionBudgetSpec", "minAvailable", noLimit, []string{"maxUnavailable"}},
	{"PodDisruptionBudgetSpec", "maxUnavailable", noLimit, []string{"minAvailable"}},
	{"PodDisruptionBudgetSpec", "selector", "The budget covers no pod.", nil},
	{"ServiceSpec", "selector", "The Service gets no endpoints.", []string{"externalName"}},
	{"LabelSelector", "matchLabels", "The selector matches everything.", []string{"matchExpressions"}},
	{"LabelSelector", "matchExpressions", "The selector matches everything.", []string{"matchLabels"}},
	{"PodAffinityTerm", "labelSelector", "The term matches no pod.", nil},
	{"TopologySpreadConstraint", "labelSelector", "The constraint counts no pod.", nil},
	{"PolicyRule", "resourceNames", "The rule grants access to every object of its resources.", nil},
	{"RoleBinding", "subjects", "The binding grants nothing.", nil},
	{"ClusterRoleBinding", "subjects", "The binding grants nothing.", nil},
}

// effectOfAbsence says what a null does to the scope of its object, or is "".
func effectOfAbsence(o *lint.Object, path fieldpath.Path) string {
	parent := o.Schema.At(path.Parent()).Name()
	isSet := func(field string) bool { return !isEmpty(manifest.Get(o.Value(path.Parent()), field)) }
	for _, row := range scopeFields {
		if row.parent == parent && row.field == path.Last().Key && !slices.ContainsFunc(row.unless, isSet) {
			return row.effect
		}
	}
	return ""
}

func checkNullScope(p *lint.ObjectPass) {
	for _, path := range nullFields.Of(p.Object) {
		if effect := effectOfAbsence(p.Object, path); effect != "" && !refusalsOnCreation.Of(p.Object).rejectAbove(path) {
			p.Report(path, "is null", effect+"\nGive it a value or, if that is meant, leave the key out.")
		}
	}
	spec := manifest.Map(p.Data, "spec")
	_, hasMinimum := spec["minAvailable"]
	_, hasMaximum := spec["maxUnavailable"]
	if p.IsBuiltIn("PodDisruptionBudget") && spec != nil && !hasMinimum && !hasMaximum {
		p.Report(fieldpath.Keys("spec"), "has neither minAvailable nor maxUnavailable", noLimit+"\nSet one, or leave the budget out.")
	}
}

// keyThenAction matches a template's text from a key to an action that was to give its value.
var keyThenAction = regexp.MustCompile(`^[^\n]*?:(?:\s|#[^\n]*)*\{\{-?\s*(?:[^e\s-]|e[^nl])`)

// peersUnlessAllowed matches a list of peers that a switch such as allowExternal is there to empty.
var peersUnlessAllowed = regexp.MustCompile(`^(?:from|to):\s*\{\{-?\s*if not `)

// explainNullScope hands a bare "to:" or "podSelector:" over to NullField, since people write them to mean everything.
func explainNullScope(p *lint.TracedPass, f *lint.Finding) {
	own := objectAt(p.Pass, f.At).Schema.At(f.At.Path)
	at := f.At.Place
	if f.At.Path.Equal(fieldpath.Keys("spec")) || !own.Is("array") && !own.Is("object") || !f.Cause.TemplateText && p.Origin(p.Offset).Value == nil {
		return
	}
	if p.Release == nil || !f.Cause.TemplateText || !keyThenAction.MatchString(at.File.Text[at.Offset:]) || peersUnlessAllowed.MatchString(at.File.Text[at.Offset:]) {
		f.Rule, f.Hint = NullField, leaveItOut
	}
}

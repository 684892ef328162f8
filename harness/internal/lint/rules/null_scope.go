package rules

import (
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
	Doc: "The server reads a null as an absent field. In a network policy, an absent port means all ports. A budget with neither limit protects nothing, " +
		"and a Service with no selector has no endpoints. To mean that, leave the key out.",
	Example: example("null-scope"),
	Object:  checkNullScope,
	Yields:  []*lint.Rule{Indent},
}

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
	{"PodDisruptionBudgetSpec", "minAvailable", "The budget has no limit.", []string{"maxUnavailable"}},
	{"PodDisruptionBudgetSpec", "maxUnavailable", "The budget has no limit.", []string{"minAvailable"}},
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
			p.Report(path, "is null", effect+"\nGive it a value, or leave out what it belongs to.")
		}
	}
}

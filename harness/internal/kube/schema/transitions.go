package schema

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// Transitions lists what a custom kind's rules with oldSelf refuse of a change from one object to another.
// It leaves out what they refuse of a new object too.
func (k *Kind) Transitions(before, after map[string]any) (problems []Problem) {
	if k == nil || k.crdValidator == nil || k.crdValidator() == nil || k.crdValidator().rules == nil {
		return nil
	}
	v := k.crdValidator()
	old, _, oldErr := v.applyDefaults(before)
	updated, _, err := v.applyDefaults(after)
	if oldErr != nil || err != nil {
		return nil
	}
	ctx := context.Background() // the rules are bounded by their cost
	anyway, _ := v.rules.Validate(ctx, nil, v.structure, updated, nil, celconfig.RuntimeCELCostBudget)
	refusals, _ := v.rules.Validate(ctx, nil, v.structure, updated, old, celconfig.RuntimeCELCostBudget)
	for _, refusal := range refusals {
		if !slices.ContainsFunc(anyway, func(other *field.Error) bool { return other.Field == refusal.Field && other.Detail == refusal.Detail }) {
			problems = append(problems, Problem{Fault: InvalidValue, Path: problemOf(refusal, updated).Path, Statement: refusal.Detail})
		}
	}
	return problems
}

package rules

import "github.com/chartrig/chartrig/harness/internal/lint"

// workloadsOf lists the objects with pods that an object belongs to: itself, those that it selects, and those that use it.
func workloadsOf(p *lint.Pass, o lint.CaseObject) []lint.CaseObject { return workloads.Of(p)[o.Object] }

var workloads = lint.NewCaseFact(func(p *lint.Pass) map[*lint.Object][]lint.CaseObject {
	found := map[*lint.Object][]lint.CaseObject{}
	for _, pod := range selectables.Of(p)["pod"] {
		found[pod.owner.Object] = append(found[pod.owner.Object], pod.owner)
	}
	for _, s := range selections.Of(p) {
		for _, pod := range podsBehind(p, s.matched) {
			found[s.owner.Object] = append(found[s.owner.Object], pod.owner)
		}
	}
	for _, r := range resolvedReferences.Of(p) {
		if r.target != nil && (r.kind == "ConfigMap" || r.kind == "Secret") {
			found[r.target.Object] = append(found[r.target.Object], r.from)
		}
	}
	return found
})

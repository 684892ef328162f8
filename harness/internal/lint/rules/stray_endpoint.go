package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// StrayEndpoint is for a selector that is too wide.
var StrayEndpoint = &lint.Rule{
	ID: "stray-endpoint", Severity: result.Warning,
	Summary: "A Service also selects pods that cannot serve it",
	Doc: "A share of the connections goes to a pod that does not listen, such as that of a migration Job. The pod must declare none of the Service's ports, " +
		"while another selected pod does. A Service that names its target ports sends nothing to such a pod, so that is a note. " +
		"A headless Service is left alone, since it only gives pods their names. So are tests, and hooks that run before the Service exists or when it is being deleted.",
	Example: example("stray-endpoint"),
	Needs:   lint.NeedsObjects,
	Release: checkStrayEndpoints,
}

// hooksBesideService are those whose pods run while the release's Service takes traffic.
var hooksBesideService = []string{"post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback"}

func checkStrayEndpoints(p *lint.Pass) {
	for _, s := range selections.Of(p) {
		if s.owner.Kind != "Service" || len(s.matched) < 2 || isHeadless(s.owner.Object) {
			continue
		}
		names, numbers := targetPorts(s.owner)
		serves := func(pod selectable) bool { return shareAny(pod.ports, names) || shareAny(pod.numbers, numbers) }
		server := slices.IndexFunc(s.matched, serves)
		for _, pod := range s.matched {
			hooks := p.Documents[pod.owner.DocumentIndex].Hooks
			if server < 0 || serves(pod) || hooks != nil && !shareAny(hooks, hooksBesideService) {
				continue
			}
			f := p.ReportField(s.owner, fieldpath.Keys("spec", "selector"), fmt.Sprintf("also matches the pods of %s, which have none of the target ports,", pod.owner),
				fmt.Sprintf("Add a label that only the pods of %s have, such as app.kubernetes.io/component.", s.matched[server].owner))
			f.RelateField(pod.owner.At(pods.Of(pod.owner.Object)[0].path.Parent().Key("metadata", "labels")), "those pods get their labels here")
			// A workload that declares no port at all may still listen on any.
			if len(numbers) == 0 || len(pod.numbers) == 0 && !pod.owner.IsBuiltIn("Job", "CronJob") && sameImages(pod.owner, s.matched[server].owner) {
				f.Severity = result.Note
			}
		}
	}
}

func sameImages(a, b lint.CaseObject) bool { return shareAny(imagesOf(a.Object), imagesOf(b.Object)) }

func shareAny(a, b []string) bool {
	return slices.ContainsFunc(a, func(each string) bool { return slices.Contains(b, each) })
}

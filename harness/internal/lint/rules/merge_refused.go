package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/apiserver"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// MergeRefused is for a manifest that installs, and that cannot be laid over the live object.
var MergeRefused = &lint.Rule{
	ID: "merge-refused", Severity: result.Error,
	Summary: "An upgrade merges a valid manifest and the live object into an invalid one",
	Doc: "Helm changes only what one of the two manifests names, so the server's defaults stay and may contradict a new field. " +
		"Helm 3 also fails to patch some lists that repeat a key. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsObjects,
	Release: checkMerges,
}

func checkMerges(p *lint.Pass) {
	for _, u := range updates.Of(p) {
		for _, f := range mergeFaults(p, u) {
			reportUpdate(p, u, f)
		}
	}
}

func mergeFaults(p *lint.Pass, u update) (findings []*lint.Finding) {
	o := p.Resource(u.Resource)
	created := apiserver.Created(o.Object.Object, u.kind, p.Cluster.Version)
	if created == o.Object.Object { // it is of a custom kind, or a creation is refused too
		return nil
	}
	if u.err != nil {
		reason, _, _ := strings.Cut(u.err.Error(), ":") // the rest quotes the object's data
		return []*lint.Finding{{
			At: o.At(fieldpath.Keys("kind")), Rejected: true, Message: fmt.Sprintf("Helm cannot patch %s (%s)", o, reason),
			Hint: "Look for a list that has, or had, two items with one key, such as a variable's name or a port's number. An item that lacks its key does the same, and so does a change inside an unknown field.",
		}}
	}
	alone := apiserver.Check(created, u.kind, p.Cluster.Version)
	for _, problem := range apiserver.Check(u.after, u.kind, p.Cluster.Version) {
		isOfManifest := slices.ContainsFunc(alone, func(other apiserver.Problem) bool { return other.Statement == problem.Statement })
		if !isOfManifest && apiserver.TreatmentOf(u.after, u.kind, p.Cluster.Version, problem.Path) == apiserver.Validated {
			findings = append(findings, &lint.Finding{
				At: o.At(problem.Path), Rejected: true, Hint: mergeHint(p, u, problem.Path),
				Message: fmt.Sprintf("merged with the live object, %s %s in %s", problem.Path, problem.Statement, o),
			})
		}
	}
	return findings
}

func mergeHint(p *lint.Pass, u update, path fieldpath.Path) string {
	if _, isWritten := path.Get(u.Resource.Data); isWritten {
		return "A field that the server has filled in, or an item with the same key, stays in the live object. Compare the two manifests around this field."
	}
	if p.Applied {
		return "The server has filled this field in, and server-side apply leaves it. First release a version that writes it out, or tell users to delete the object."
	}
	return "The server has filled this field in, and Helm leaves it. Set it to null in the template."
}

package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// ObjectExists is for a name that is taken when Helm comes to it.
var ObjectExists = &lint.Rule{
	ID: "object-exists", Severity: result.Error,
	Summary: "Helm meets an object that is already there, and that it does not own",
	Doc: "Helm marks only the ordinary objects of the templates as the release's. One from crds/, or a hook that was kept, stands in the way of an ordinary object with its name. " +
		"Helm 3 also cannot create a hook over one that is left from an earlier phase or release, and Helm 4 can only if no immutable field differs. " +
		"A Namespace that must exist before the release does is a warning, since a user may have marked it for Helm.",
	Example: example("object-exists"),
	Needs:   lint.NeedsRender,
	Release: checkExistingObjects,
}

func checkExistingObjects(p *lint.Pass) {
	reported := map[*action.Resource]bool{}
	for _, step := range p.History().Steps {
		r, existing := step.Resource, step.Existing()
		var f *lint.Finding
		switch {
		case reported[r]:
		case existing == nil && step.Verb == action.CheckOwner && r.Type() == "v1/Namespace":
			checkOwnNamespace(p, step)
		case existing == nil || r.Origin == action.InCRDs: // Helm passes over a CRD that is there
		case step.Verb == action.CheckOwner && !existing.IsOwned():
			f = reportExisting(p, step, "invalid ownership metadata")
		case step.Verb == action.Create && !p.Applied && !isWrittenTwice(r, existing, step.Phase):
			f = reportExisting(p, step, "already exists")
		case step.Verb == action.Create && p.Applied && p.Base == nil && isRefusedUpdate(p, newUpdate(p, step)): // under diff, those rules say more
			f = reportExisting(p, step, "server-side apply failed")
		}
		if f != nil {
			reported[r] = true
			stopsAt(f, step)
		}
	}
}

func isRefusedUpdate(p *lint.Pass, u update) bool {
	return slices.ContainsFunc(slices.Concat(immutableChanges(p, u), mergeFaults(p, u)), func(f *lint.Finding) bool { return f.Rejected })
}

// isWrittenTwice is true of two objects that DuplicateObject reports.
func isWrittenTwice(r, other *action.Resource, phase action.Phase) bool {
	return r != other && r.Release == other.Release && r.Origin == other.Origin && (r.Origin == action.Ordinary || other.RunsIn(phase))
}

func reportExisting(p *lint.Pass, step action.Step, complaint string) *lint.Finding {
	r, existing := step.Resource, step.Existing()
	name := fieldpath.Keys("metadata", "name")
	left := map[action.Origin]string{action.InCRDs: "from crds/", action.Hook: "from a hook", action.Ordinary: "as an ordinary object"}[existing.Origin]
	if existing.Release != r.Release {
		left += " of the installed release"
	}
	f := p.Report(lint.Finding{
		At:      targetIn(r, name),
		Message: fmt.Sprintf("%s is already there %s, so %s stops with %q", r, left, step.Phase.Command(), complaint),
	})
	switch {
	case r.Origin == action.Hook && r.Kind == crdKind:
		f.Hint = "Helm never deletes a CRD that is a hook, so it can run only once. Make it an ordinary object, or move it to crds/."
	case r.Origin == action.Hook:
		f.Hint = "Add before-hook-creation to its helm.sh/hook-delete-policy, or give it another name."
	case existing.Release != r.Release:
		f.Hint = "Helm does not own it. Give the new object another name, or tell users to upgrade once with --take-ownership."
	case existing.Origin == action.Hook:
		f.Hint = "Give the hook another name, or let Helm delete it with the helm.sh/hook-delete-policy hook-succeeded."
	default:
		f.Hint = "Keep it in crds/ or in the templates, and not in both."
	}
	if existing.Release == r.Release && existing != r {
		f.RelateField(targetIn(existing, name), "the other is written here")
	}
	return f
}

// checkOwnNamespace finds a Namespace that every installation finds in its way. With --create-namespace, Helm 4 makes
// the release's own after it has checked the owners, and then applies the chart's over it.
func checkOwnNamespace(p *lint.Pass, step action.Step) {
	r := step.Resource
	isOwn := r.Name == p.Namespace
	if isOwn && p.Applied || !isOwn && !slices.Contains(systemNamespaces, r.Name) {
		return
	}
	p.Report(lint.Finding{
		At: targetIn(r, fieldpath.Keys("metadata", "name")), Severity: result.Warning, DependsOnCluster: true,
		Message: fmt.Sprintf("%s exists before the release does, so %s stops unless someone has marked it as the release's", r, step.Phase.Command()),
		Hint:    "Helm stores a release in its namespace before it creates any object. Leave the Namespace out, and install with --create-namespace.",
	})
}

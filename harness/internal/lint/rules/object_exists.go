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
		"An ordinary object that exists before the release does, such as its own Namespace, is a warning, since a user may have marked it for Helm.",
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
		case existing == nil && isAlwaysThere(p, r.ID) && r.Origin != action.InCRDs:
			reported[r] = checkBuiltInObject(p, step)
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

// isAlwaysThere is true of the objects that exist wherever a release is installed.
func isAlwaysThere(p *lint.Pass, id action.ID) bool {
	switch id.Group + "/" + id.Kind {
	case "/Namespace":
		return id.Name == p.Namespace || slices.Contains(systemNamespaces, id.Name)
	case "/ServiceAccount":
		return id.Name == "default"
	case "rbac.authorization.k8s.io/ClusterRole":
		return id.Name != "default" && slices.Contains(builtInNames, id.Name)
	}
	return false
}

// checkBuiltInObject reports whether a step has a fault with an object that is always there.
func checkBuiltInObject(p *lint.Pass, step action.Step) bool {
	r := step.Resource
	isOwnNamespace := r.Kind == "Namespace" && r.Name == p.Namespace
	f := lint.Finding{At: targetIn(r, fieldpath.Keys("metadata", "name")), Hint: "Every cluster has it. Leave it out, or give it another name."}
	if isOwnNamespace {
		f.Hint = "Helm stores a release in its namespace before it creates any object. Leave the Namespace out, and install with --create-namespace."
	}
	switch {
	// With --create-namespace, Helm 4 makes the namespace after it has checked the owners, and applies the chart's over it.
	case step.Verb == action.CheckOwner && (!isOwnNamespace || !p.Applied):
		f.Severity, f.DependsOnCluster = result.Warning, true
		f.Message = fmt.Sprintf("%s exists before the release does, so %s stops unless someone has marked it as the release's", r, step.Phase.Command())
		p.Report(f)
	case step.Verb == action.Delete && r.Origin == action.Hook && r.Kind == "Namespace":
		f.Message = fmt.Sprintf("%s exists before the release does, so %s deletes it as a hook, with all that it holds", r, step.Phase.Command())
		stopsAt(p.Report(f), step)
	case step.Verb == action.Create && r.Origin == action.Hook && r.Kind == "Namespace" && !p.Applied:
		f.Message = fmt.Sprintf("%s exists before the release does, so %s stops with \"already exists\"", r, step.Phase.Command())
		stopsAt(p.Report(f), step)
	default:
		return false
	}
	return true
}

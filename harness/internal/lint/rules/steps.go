package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// targetIn is a field of one of the case's own resources.
func targetIn(r *action.Resource, path fieldpath.Path) lint.Target {
	return lint.Target{InDocument: true, Document: r.Document, Object: r.Object, Path: slices.Clone(path)}
}

// stopsAt marks a finding as one at which a step fails. It is only a warning if the release is deployed by then.
func stopsAt(f *lint.Finding, step action.Step) {
	switch step.Phase {
	case action.Test, action.PreDelete, action.Uninstall, action.PostDelete:
		f.Severity = result.Warning
	default:
		f.Rejected = true
	}
}

// describeResource gives "the pre-install hook Job migrate" for a hook.
func describeResource(r *action.Resource, phase action.Phase) string {
	if r.Origin == action.Hook {
		return fmt.Sprintf("the %s hook %s", phase, r)
	}
	return r.String()
}

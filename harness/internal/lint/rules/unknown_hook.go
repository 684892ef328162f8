package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// UnknownHook is for a document that Helm leaves out.
var UnknownHook = &lint.Rule{
	ID: "unknown-hook", Severity: result.Error,
	Summary: "A hook has a name that Helm does not know, so the object is dropped",
	Doc:     "Helm leaves out the whole document, and says so only in its log. Helm 2's crd-install and test-failure are notes, since charts keep them for that version.",
	Example: example("unknown-hook"),
	Needs:   lint.NeedsRender,
	Release: checkHooks,
}

// checkHooks places its findings itself, since a dropped document is not among those of the input.
func checkHooks(p *lint.Pass) {
	dropped := &lint.Input{Documents: p.Rendered.Dropped, Release: p.Release, Rendered: p.Rendered}
	for i, d := range dropped.Documents {
		name := d.Hooks[slices.IndexFunc(d.Hooks, release.UnknownHook)]
		annotation := lint.Locate(p.Context, dropped, lint.Target{InDocument: true, Document: i, Path: fieldpath.Keys("metadata", "annotations", "helm.sh/hook")})
		f := p.Report(lint.Finding{
			At: lint.Target{Place: annotation.At.Place}, Related: annotation.Related, Cause: annotation.Cause, Identity: hookIdentity(d),
			Message: fmt.Sprintf("Helm drops %s %s, because it knows no hook %q%s", d.Kind, manifest.Text(d.Data, "metadata", "name"), name, spelling.Suggest(name, release.HookNames)),
		})
		if name == "crd-install" || name == "test-failure" {
			f.Severity = result.Note
		}
	}
}

// hookIdentity names a dropped document, and the hooks for which it is dropped.
func hookIdentity(d release.Document) string {
	unknown := slices.DeleteFunc(slices.Clone(d.Hooks), func(name string) bool { return !release.UnknownHook(name) })
	return fmt.Sprintf("%q %q %q %q", release.BelowRoot(d.Output.Template.Name), d.Kind, manifest.Text(d.Data, "metadata", "name"), unknown)
}

package rules

import (
	"context"
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// UnknownHook is for a document that Helm leaves out.
var UnknownHook = &Rule{
	ID: "unknown-hook", Severity: result.Error,
	Summary: "A hook has a name that Helm does not know, so the object is dropped",
	Doc:     "Helm leaves out the whole document, and says so only in its log. Helm 2's crd-install and test-failure are notes, since charts keep them for that version.",
}

var hookAnnotation = fieldpath.Keys("metadata", "annotations", "helm.sh/hook")

// checkHooks places its findings itself, since those that wait for a place lie in installed documents.
func checkHooks(p *releasePass) {
	dropped := Input{Documents: p.Rendered.Dropped, Release: p.Release, Rendered: p.Rendered}
	for i, d := range p.Rendered.Dropped {
		name := d.Hooks[slices.IndexFunc(d.Hooks, release.UnknownHook)]
		f := Finding{
			Rule: UnknownHook, Identity: hookIdentity(d),
			Message: fmt.Sprintf("Helm drops %s %s, because it knows no hook %q%s", d.Kind, manifest.Text(d.Data, "metadata", "name"), name, spelling.Suggest(name, release.HookNames)),
		}
		if name == "crd-install" || name == "test-failure" {
			f.Severity = result.Note
		}
		placed := Place(context.Background(), Finding{InDocument: true, Document: i, Path: hookAnnotation}, dropped)[0] // a render has its own limits
		f.At, f.Literal, f.Value, f.Related = placed.At, placed.Literal, placed.Value, placed.Related
		p.findings = append(p.findings, f)
	}
}

// hookIdentity names a dropped document, and the hooks for which it is dropped.
func hookIdentity(d release.Document) string {
	unknown := slices.DeleteFunc(slices.Clone(d.Hooks), func(name string) bool { return !release.UnknownHook(name) })
	return fmt.Sprintf("%q %q %q %q", release.BelowRoot(d.Output.Template.Name), d.Kind, manifest.Text(d.Data, "metadata", "name"), unknown)
}

// checkGeneratedNames is for Helm 3, which asks for every object but a hook by name before it installs any.
func checkGeneratedNames(p *releasePass) {
	p.eachObject(func(i int, o *manifest.Object) {
		if !p.Applied && p.Documents[i].Hooks == nil && o.Get("metadata", "name") == nil && o.Text("metadata", "generateName") != "" {
			p.add(i, Finding{
				Rule: MissingField, Object: o, Path: fieldpath.Keys("metadata", "name"),
				Message: fmt.Sprintf("metadata.name is required but missing in %s", o), Hint: "Helm looks each object up by its name, so it cannot use generateName.",
			})
		}
	})
}

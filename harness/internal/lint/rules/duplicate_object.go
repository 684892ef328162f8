package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// DuplicateObject is for two manifests of one live object.
var DuplicateObject = &lint.Rule{
	ID: "duplicate-object", Severity: result.Error,
	Summary: "Two objects have the same kind, namespace and name",
	Doc:     "The install fails, or one replaces the other. A hook may share its name with an ordinary object, or with a hook for other events.",
	Example: example("duplicate-object"),
	Needs:   lint.NeedsObjects,
	Release: checkDuplicateObjects,
}

func checkDuplicateObjects(p *lint.Pass) {
	type identity struct{ group, kind, namespace, name, hook string }
	first := map[identity]int{}
	for _, o := range p.Objects() {
		d := p.Documents[o.DocumentIndex]
		hooks := d.Hooks
		if hooks == nil {
			hooks = []string{""}
		}
		for _, hook := range slices.Compact(slices.Sorted(slices.Values(hooks))) {
			id := identity{o.Group(), o.Kind, p.NamespaceOf(o.Object.Object), o.Name, hook}
			other, repeated := first[id]
			if !repeated {
				first[id] = o.DocumentIndex
				continue
			}
			// Helm skips a CRD that is already there, and separate manifest files are often alternatives.
			isInCRDs := p.Release != nil && d.Output.Template.Chart == ""
			isInOtherFile := p.Release == nil && p.Documents[other].Output != d.Output
			if o.Name != "" && !isInCRDs && !isInOtherFile {
				f := p.Report(lint.Finding{
					At:      o.At(fieldpath.Keys("metadata", "name")),
					Message: fmt.Sprintf("%s is written twice", o), Hint: "Give each its own name, or make their conditions exclude each other.",
				})
				f.Rejected = isCreatedOverAnother(p, o.Object.Object) || p.Target.Deployer.Tool == release.Flux // whose kustomize takes each once
				if looksCut(o.Name) {
					f.Hint = fmt.Sprintf("The name is %d characters long, so trunc may have cut off what tells the two apart. Cut the shared start, and then add the ending.", len(o.Name))
				}
				f.RelateField(lint.Target{InDocument: true, Document: other, Offset: new(0)}, "the first is written here")
			}
			break
		}
	}
}

// isCreatedOverAnother reports whether Helm 3 fails to create an object, since its name is taken.
func isCreatedOverAnother(p *lint.Pass, o *manifest.Object) bool {
	return p.Release != nil && !p.Applied && slices.ContainsFunc(p.History().Steps, func(step action.Step) bool {
		return step.Verb == action.Create && step.Resource.Object == o && step.Existing() != nil
	})
}

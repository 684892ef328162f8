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

// UnusableDocument is for what `helm template` prints, and Helm's client then stops at.
var UnusableDocument = &lint.Rule{
	ID: "unusable-document", Severity: result.Error,
	Summary: "Helm cannot send a document to the cluster",
	Doc: "This covers a file in crds/ with no object, a List whose items are null or no objects, and a hook that is an empty List. " +
		"Helm 4 also refuses an ordinary object that has both a name and generateName.",
	Example: example("unusable-document"),
	Needs:   lint.NeedsRender,
	Release: func(p *lint.Pass) {
		checkEmptyCRDFiles(p)
		checkLists(p)
		checkNameBesideGenerated(p)
	},
}

func checkEmptyCRDFiles(p *lint.Pass) {
	if p.Target.Upgrade {
		return
	}
	crds := p.Documents[len(p.Rendered.Documents):]
	for _, crd := range p.Release.CRDs() {
		if !slices.ContainsFunc(crds, func(d release.Document) bool { return d.Output.Template.Name == crd.Name && len(d.Objects) > 0 }) {
			p.Report(lint.Finding{
				At: lint.Target{Place: crd.File.Whole()}, Rejected: true,
				Message: "this file holds no object, so helm install stops with \"failed to install CRD\"", Hint: "Remove it, or list it in .helmignore.",
			})
		}
	}
}

func checkLists(p *lint.Pass) {
	items := fieldpath.Keys("items")
	for i, d := range p.Rendered.Documents {
		if !manifest.IsList(d.Data) {
			continue
		}
		report := func(path fieldpath.Path, statement string) {
			p.Report(lint.Finding{
				At: lint.Target{InDocument: true, Document: i, Path: path}, Rejected: true,
				Message: fmt.Sprintf("%s %s in a %s, which Helm cannot install", path, statement, d.Kind), Hint: "Write the List only when it has items, and each dash only with its object.",
			})
		}
		list := manifest.List(d.Data, "items")
		if list == nil {
			report(items, "is null")
		} else if len(list) == 0 && d.Hooks != nil {
			report(items, "is empty")
		}
		for index, item := range list {
			if manifest.Map(item) == nil {
				report(items.Index(index), "is "+describe(item))
			}
		}
	}
}

func checkNameBesideGenerated(p *lint.Pass) {
	for _, step := range p.History().Steps {
		if r := step.Resource; p.Applied && step.Verb == action.CheckOwner && r.Name != "" && r.Text("metadata", "generateName") != "" {
			stopsAt(p.ReportField(p.Resource(r), fieldpath.Keys("metadata", "generateName"), "stands beside a name, which Helm 4 refuses,", "Leave it out. The server ignores it anyway."), step)
		}
	}
}

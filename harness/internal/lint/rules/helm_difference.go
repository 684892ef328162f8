package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// HelmDifference is for an object that depends on Helm's major version.
var HelmDifference = &lint.Rule{
	ID: "helm-difference", Severity: result.Warning,
	Summary: "Helm 3 and Helm 4 render different objects",
	Doc: "The release changes when a user moves to Helm 4, although neither the chart nor the values did. The finding names the cause. " +
		"It is a warning for a case whose helmVersions lists both, and a note under --helm 4 alone. " +
		"It is also a note where the chart asks for Helm's version, and where a null that the server ignores is merely left out.",
	Example: example("helm-difference"),
	Needs:   lint.NeedsHelm3 | lint.NeedsDocuments,
	Release: checkHelmDifferences,
	Explain: explainHelmDifference,
}

var helmDifferences = lint.NewCaseFact(func(p *lint.Pass) []diff.Change { return changesBetween(p.Helm3.Rendered, p.Rendered) })

func changesBetween(three, four *release.Rendered) []diff.Change {
	var sides [2][]*manifest.Document
	for i, rendered := range []*release.Rendered{three, four} {
		for _, d := range rendered.Documents {
			if d.Data != nil {
				sides[i] = append(sides[i], d.Document)
			}
		}
	}
	return diff.Documents(sides[0], sides[1])
}

func checkHelmDifferences(p *lint.Pass) {
	if p.Rendered.Broken() {
		return
	}
	changes := helmDifferences.Of(p)
	for i, at := range lint.TargetsOfChanges(changes, p.Documents) {
		change := changes[i]
		f := p.Report(lint.Finding{At: at, Message: wordChange(change)})
		if !p.BothHelms {
			f.Severity = result.Note
		}
		if !f.At.InDocument { // only Helm 3 renders the object
			f.At = lint.Target{}
			documents := p.Helm3.Rendered.Documents
			if i := slices.IndexFunc(documents, func(d release.Document) bool { return nameOfDocument(d) == change.Object }); i >= 0 {
				f.At.Place = documents[i].Output.Template.File.At(1, 1)
			}
			addCause(p, f, causeOfChange(p, change))
		} else if objects := change.Document.Objects; len(objects) == 1 && len(objects[0].Path) == 0 {
			f.At.Object = objects[0]
			// In a map of the user's keys, such as labels, a null becomes an empty string.
			parent := p.Cluster.Kind(objects[0].Type()).Schema().At(change.Path)
			if change.Label != "" && change.Action == diff.Removed && change.Before == nil && !parent.IsMap() && !parent.Is("array") {
				f.Severity = result.Note
			}
		}
	}
}

// explainHelmDifference searches for the cause, which takes several renders.
func explainHelmDifference(p *lint.TracedPass, f *lint.Finding) {
	for _, change := range helmDifferences.Of(p.Pass) {
		if change.Document == p.Document.Document && change.Path.Equal(f.At.Path) && wordChange(change) == f.Message {
			addCause(p.Pass, f, causeOfChange(p.Pass, change))
			return
		}
	}
}

// causeOfChange finds the behaviour of Helm 3 under which a change is gone.
func causeOfChange(p *lint.Pass, change diff.Change) release.Cause {
	return p.Release.Explain(p.Context, p.Target, p.Helm3.Release, func(variant *release.Rendered) bool {
		return !slices.ContainsFunc(changesBetween(p.Helm3.Rendered, variant), func(other diff.Change) bool {
			return other.Object == change.Object && other.Namespace == change.Namespace && other.Label == change.Label
		})
	})
}

// explainByHelm3 tells the failure of a case under Helm 4 why Helm 3 renders it, if it does.
func explainByHelm3(p *lint.Pass, f *lint.Finding) {
	if p.Has(lint.NeedsHelm3 | lint.NeedsChart) {
		cause := p.Release.Explain(p.Context, p.Target, p.Helm3.Release, func(*release.Rendered) bool { return true })
		addCause(p, f, release.Cause{Message: "Helm 3 renders this case. " + cause.Message, Value: cause.Value})
	}
}

func addCause(p *lint.Pass, f *lint.Finding, cause release.Cause) {
	f.Hint = cause.Message
	if cause.Deliberate {
		f.Severity = result.Note
	}
	if len(cause.Value) > 0 {
		at, _ := p.Release.Locate(cause.Value, 0)
		f.Relate(at, "%s is set here", cause.Value)
	}
}

func nameOfDocument(d release.Document) string {
	return d.Kind + "/" + manifest.Text(d.Data, "metadata", "name")
}

func wordChange(change diff.Change) string {
	kind, name, _ := strings.Cut(change.Object, "/")
	object, shown := kind+" "+name, show
	if kind == "Secret" {
		shown = values.Describe
	}
	before, after := shown(change.Before), shown(change.After)
	switch {
	case change.Label == "" && change.Action == diff.Added:
		return "only Helm 4 renders " + object
	case change.Label == "" && change.Action == diff.Removed:
		return "only Helm 3 renders " + object
	case change.Action == diff.Added:
		before = "absent"
	case change.Action == diff.Removed:
		after = "absent"
	case before == after:
		return fmt.Sprintf("%s differs between Helm 3 and Helm 4 in %s", change.Label, object)
	}
	return fmt.Sprintf("%s is %s under Helm 3 and %s under Helm 4 in %s", change.Label, before, after, object)
}

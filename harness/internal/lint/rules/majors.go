package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// HelmDifference is for an object that depends on Helm's major version.
var HelmDifference = &Rule{
	ID: "helm-difference", Severity: result.Warning,
	Summary: "Helm 3 and Helm 4 render different objects",
	Doc: "The release changes when a user moves to Helm 4, although neither the chart nor the values did. The finding names the cause. " +
		"It is a warning for a case whose helmVersions lists both, and a note under --helm 4 alone. " +
		"It is also a note where the chart asks for Helm's version, and where a null that the server ignores is merely left out.",
}

// An Explainer finds the cause of a difference. Mended says whether one render has it no more, given Helm 3's.
type Explainer func(mended func(three, other *release.Rendered) bool) release.Cause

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

// CompareMajors reports how a render under Helm 4 differs from that under Helm 3. An empty severity is the rule's.
func CompareMajors(three *release.Rendered, four Input, severity result.Severity, explain Explainer) []Finding {
	var findings []Finding
	for _, change := range changesBetween(three, four.Rendered) {
		object, namespace, label := change.Object, change.Namespace, change.Label
		addCause := func(f *Finding, rel *release.Release) {
			f.explain(rel, explain(func(three, other *release.Rendered) bool {
				return !slices.ContainsFunc(changesBetween(three, other), func(c diff.Change) bool {
					return c.Object == object && c.Namespace == namespace && c.Label == label
				})
			}))
		}
		f := Finding{Rule: HelmDifference, Severity: severity, Path: change.Path, Message: wordChange(change)}
		if f.Document = slices.IndexFunc(four.Documents, func(d release.Document) bool { return d.Document == change.Document }); f.Document < 0 {
			f.Document, f.Path = 0, nil
			if i := slices.IndexFunc(three.Documents, func(d release.Document) bool { return nameOfDocument(d) == object }); i >= 0 {
				f.At = three.Documents[i].Output.Template.File.At(1, 1)
			}
			addCause(&f, four.Release)
			findings = append(findings, f)
			continue
		}
		if objects := change.Document.Objects; len(objects) == 1 && len(objects[0].Path) == 0 {
			f.Object = objects[0]
			// In a map of the user's keys, such as labels, a null becomes an empty string.
			parent := four.Cluster.Kind(f.Object.Type()).Schema().At(change.Path)
			if label != "" && change.Action == diff.Removed && change.Before == nil && !parent.IsMap() && !parent.Is("array") {
				f.Severity = result.Note
			}
		}
		if before, isText := change.Before.(string); isText {
			if after, isText := change.After.(string); isText {
				f.TextLine = diff.FirstChangedLine(before, after)
			}
		}
		// The search for the cause takes several renders, so it waits until the finding is placed.
		f.InDocument, f.Refine = true, func(f *Finding, site Site) bool {
			addCause(f, site.Release)
			return true
		}
		findings = append(findings, f)
	}
	return findings
}

// ExplainFailure adds to the findings of a case that Helm 4 cannot render why Helm 3 can.
func ExplainFailure(findings []Finding, four *release.Release, explain Explainer) {
	cause := explain(func(_, _ *release.Rendered) bool { return true })
	cause.Message, cause.Deliberate = "Helm 3 renders this case. "+cause.Message, false
	findings[0].explain(four, cause)
}

func (f *Finding) explain(rel *release.Release, cause release.Cause) {
	if f.Hint = cause.Message; cause.Deliberate {
		f.Severity = result.Note
	}
	if len(cause.Value) > 0 {
		at, _ := rel.Locate(cause.Value, 0)
		f.relate(at, "%s is set here", cause.Value)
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

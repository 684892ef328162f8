package run

import (
	"context"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Failure is an assertion that does not hold, with the place that wrote what it found.
type Failure struct {
	assert.Failure
	Origin Finding
	// About is the document that it found that in, or nil.
	About *manifest.Document
}

// checkAssertions tests a case's assertions. If the case is broken, its findings say why.
func (o *Outcome) checkAssertions(ctx context.Context, in *lint.Input, stored *helmunittest.Snapshots) {
	if o.Broken || len(o.Case.Asserts) == 0 {
		return
	}
	entry := helmunittest.Entry{File: helmunittest.SnapshotPath(o.Case.Config, ""), Key: o.Case.ID()}
	for _, verdict := range stored.Check(entry, o.Case.Asserts, o.assertable(in)) {
		o.addFailures(ctx, in, verdict.Failures)
	}
}

// assertable sorts a case's documents by template. The ID of each is its index, and that of a text is -1.
func (o *Outcome) assertable(in *lint.Input) *assert.Render {
	r, index := &assert.Render{}, map[*engine.Output]int{}
	template := func(output *engine.Output) *assert.Template {
		if _, seen := index[output]; !seen {
			index[output] = len(r.Templates)
			r.Templates = append(r.Templates, assert.Template{Name: release.BelowRoot(output.Template.Name)})
		}
		return &r.Templates[index[output]]
	}
	for _, output := range in.Rendered.Outputs {
		if t := template(output); strings.HasSuffix(t.Name, "NOTES.txt") {
			t.Documents = []assert.Document{{Content: assert.TextContent(output.Text), ID: -1}}
		}
	}
	for i, d := range in.Documents {
		if t := template(d.Output); d.Data != nil {
			content := o.runner.caches().contents.Get(d.Document, func() *assert.Content { return assert.KubernetesContent(d.Data) })
			t.Documents = append(t.Documents, assert.Document{Content: content, ID: i})
		}
	}
	return r
}

// checkExpectedFailure holds a failed render against the case's assertions, and reports whether one expects a failure.
func (o *Outcome) checkExpectedFailure(ctx context.Context, in *lint.Input) bool {
	if !slices.ContainsFunc(o.Case.Asserts, (*assert.Assertion).ExpectsFailure) {
		return false
	}
	failure := helmunittest.FailureOf(ctx, in.Release, in.Target, in.Err)
	if failure == nil {
		return false
	}
	for _, a := range o.Case.Asserts {
		o.addFailures(ctx, &lint.Input{}, a.Check(&assert.Render{Failure: failure}).Failures)
	}
	return true
}

// addFailures records assertions that do not hold of the input's documents.
func (o *Outcome) addFailures(ctx context.Context, in *lint.Input, failures []assert.Failure) {
	targets := make([]lint.Target, len(failures))
	for i, failure := range failures {
		targets[i] = targetOf(failure, in)
	}
	for i, origin := range o.locate(ctx, in, targets) {
		placed := Failure{Failure: failures[i], Origin: origin}
		if origin.At.InDocument {
			placed.About = in.Documents[origin.At.Document].Document
		}
		o.Failures = append(o.Failures, placed)
	}
}

func targetOf(failure assert.Failure, in *lint.Input) lint.Target {
	at := lint.Target{Path: failure.Path}
	if failure.Document < 0 {
		return at
	}
	switch d := in.Documents[failure.Document]; {
	case d.Document != nil:
		at = lint.Target{InDocument: true, Document: failure.Document, Path: failure.Path, TextLine: failure.TextLine}
		if len(d.Objects) == 1 && len(d.Objects[0].Path) == 0 {
			at.Object = d.Objects[0]
		}
	case d.Output != nil: // a test's text, such as NOTES.txt
		offset := (&source.File{Text: d.Output.Text}).At(failure.TextLine, 1).Offset
		at.Place = d.Output.Origin(min(offset, max(len(d.Output.Text)-1, 0))).At
	}
	return at
}

package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// checkAsserts tests a case's assertions. If the case is broken, its findings say why.
func (s *Session) checkAsserts(ctx context.Context, o *outcome, in rules.Input) {
	if o.broken || len(o.Asserts) == 0 {
		return
	}
	stored := helmunittest.Entry{File: helmunittest.SnapshotPath(o.Config, ""), Key: o.ID()}
	for _, verdict := range s.snaps.Check(stored, o.Asserts, s.assertable(in)) {
		o.addFailures(ctx, in, verdict.Failures)
	}
}

// assertable sorts a case's documents by template. The ID of each is its index, and that of a text is -1.
func (s *Session) assertable(in rules.Input) *assert.Render {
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
			content := s.caches().contents.Get(d.Document, func() *assert.Content { return assert.KubernetesContent(d.Data) })
			t.Documents = append(t.Documents, assert.Document{Content: content, ID: i})
		}
	}
	return r
}

// checkExpectedFailure holds a failed render against the case's assertions, if one of them expects a failure.
func (s *Session) checkExpectedFailure(ctx context.Context, o *outcome, rel *release.Release, target release.Target, err error) bool {
	if !slices.ContainsFunc(o.Asserts, (*assert.Assertion).ExpectsFailure) {
		return false
	}
	failure := helmunittest.FailureOf(ctx, rel, target, err)
	if failure == nil {
		return false
	}
	for _, a := range o.Asserts {
		o.addFailures(ctx, rules.Input{}, a.Check(&assert.Render{Failure: failure}).Failures)
	}
	return true
}

// A placedFailure is an assertion that does not hold, with the place that wrote what it found.
type placedFailure struct {
	assert.Failure
	at placed
	// about is the document that it found that in, or nil.
	about *manifest.Document
}

// addFailures records assertions that do not hold of the input's documents.
func (o *outcome) addFailures(ctx context.Context, in rules.Input, failures []assert.Failure) {
	sites, about := make([]rules.Finding, len(failures)), make([]*manifest.Document, len(failures))
	for i, failure := range failures {
		sites[i] = rules.Finding{Path: failure.Path}
		if failure.Document < 0 {
			continue
		}
		switch d := in.Documents[failure.Document]; {
		case d.Document != nil:
			about[i], sites[i].InDocument = d.Document, true
			sites[i].Document, sites[i].TextLine = failure.Document, failure.TextLine
			if len(d.Objects) == 1 && len(d.Objects[0].Path) == 0 {
				sites[i].Object = d.Objects[0]
			}
		case d.Output != nil: // a test's text, such as NOTES.txt
			offset := (&source.File{Text: d.Output.Text}).At(failure.TextLine, 1).Offset
			sites[i].At = d.Output.Origin(min(offset, max(len(d.Output.Text)-1, 0))).At
		}
	}
	for i, at := range o.place(ctx, in, sites) {
		o.failures = append(o.failures, placedFailure{failures[i], at[0], about[i]})
	}
}

func publishFailure(chartPath string, failure assert.Failure, placed rules.Finding) result.Assertion {
	a := result.Assertion{
		Type: failure.Assertion.Type, Message: failure.Message, Path: failure.Path.String(),
		Place: place(chartPath, cmp.Or(placed.At, failure.Assertion.At)), Related: related(chartPath, placed.Related),
	}
	if !failure.Assertion.InSuite() {
		a.Clause = failure.Assertion.Clause()
	}
	if placed.Object != nil {
		a.Object = placed.Object.ID()
	}
	if placed.At.File != nil {
		a.Related = append(a.Related, result.Related{Place: place(chartPath, failure.Assertion.At), Message: "the assertion"})
	}
	return a
}

package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/render"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/unittest"
)

// checkAsserts tests a case's assertions. If the case is broken, its findings say why.
func (s *Session) checkAsserts(o *outcome, in rules.Input) {
	if o.broken || len(o.Asserts) == 0 {
		return
	}
	stored := unittest.Entry{File: unittest.SnapshotPath(o.Config, ""), Key: o.ID()}
	for _, verdict := range s.snaps.Check(stored, o.Asserts, s.assertable(in)) {
		for _, failure := range verdict.Failures {
			o.failures = append(o.failures, pendingFailure(failure, in.Documents))
		}
	}
}

// assertable sorts a case's documents by template. The ID of each is its index, and that of a text is -1.
func (s *Session) assertable(in rules.Input) *assert.Render {
	r, index := &assert.Render{}, map[*render.Output]int{}
	template := func(output *render.Output) *assert.Template {
		if _, seen := index[output]; !seen {
			index[output] = len(r.Templates)
			r.Templates = append(r.Templates, assert.Template{Name: chart.BelowRoot(output.Template.Name)})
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
func (s *Session) checkExpectedFailure(ctx context.Context, o *outcome, release *chart.Release, target chart.Target, err error) bool {
	if !slices.ContainsFunc(o.Asserts, (*assert.Assertion).ExpectsFailure) {
		return false
	}
	failure := unittest.FailureOf(ctx, release, target, err)
	if failure == nil {
		return false
	}
	for _, a := range o.Asserts {
		for _, f := range a.Check(&assert.Render{Failure: failure}).Failures {
			o.failures = append(o.failures, pendingFailure(f, nil))
		}
	}
	return true
}

func pendingFailure(failure assert.Failure, documents []chart.Document) pending[assert.Failure] {
	f := rules.Finding{Document: failure.Document, InDocument: failure.Document >= 0, Path: failure.Path, TextLine: failure.TextLine}
	if f.InDocument && len(documents[f.Document].Objects) == 1 && len(documents[f.Document].Objects[0].Path) == 0 {
		f.Object = documents[f.Document].Objects[0]
	}
	return pending[assert.Failure]{failure, newLocator(f, documents, fmt.Sprint("assertion ", failure.Path, failure.TextLine), true)}
}

func publishFailure(chartPath string, failure assert.Failure, placed *rules.Finding) result.Assertion {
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

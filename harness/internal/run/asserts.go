package run

import (
	"cmp"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
)

// checkAsserts tests a case's assertions. If the case is broken, its findings say why.
func (o *outcome) checkAsserts(in rules.Input) {
	if o.broken {
		return
	}
	for _, a := range o.Asserts {
		for _, failure := range a.Check(in.Documents) {
			o.failures = append(o.failures, pendingFailure(failure, in.Documents))
		}
	}
}

func pendingFailure(failure assert.Failure, documents []chart.Document) pending[assert.Failure] {
	f := rules.Finding{Document: failure.Document, InDocument: failure.Document >= 0, Path: failure.Path}
	if f.InDocument && len(documents[f.Document].Objects) == 1 && len(documents[f.Document].Objects[0].Path) == 0 {
		f.Object = documents[f.Document].Objects[0]
	}
	return pending[assert.Failure]{failure, newLocator(f, documents, "assertion "+failure.Path.String(), true)}
}

func publishFailure(chartPath string, failure assert.Failure, placed *rules.Finding) result.Assertion {
	a := result.Assertion{
		Type: failure.Assertion.Type, Message: failure.Message, Path: failure.Path.String(),
		Place: place(chartPath, cmp.Or(placed.At, failure.Assertion.At)), Related: related(chartPath, placed.Related),
	}
	if placed.Object != nil {
		a.Object = placed.Object.ID()
	}
	if placed.At.File != nil {
		a.Related = append(a.Related, result.Related{Place: place(chartPath, failure.Assertion.At), Message: "the assertion"})
	}
	return a
}

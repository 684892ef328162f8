package rules

import (
	"fmt"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// ExternalSchema is for a values schema that only earlier releases of Helm can use.
var ExternalSchema = &lint.Rule{
	ID: "external-schema", Severity: result.Warning,
	Summary: "A values.schema.json refers to another document",
	Doc: "Helm 3.22.2 and 4.3.3 follow no reference to a URL or a file, and refuse the chart. A copy that --schema-ref names serves chartrig alone. " +
		"Each document is reported once, at the first reference to it. A URN, a schema that the file holds under its own $id, and a definition that nothing uses are left alone.",
	Example: example("external-schema"),
	Needs:   lint.NeedsChart | lint.NeedsDocuments,
	Release: checkExternalSchemas,
}

var externalReferences = lint.NewSharedFact(chart.ExternalReferences)

func checkExternalSchemas(p *lint.Pass) {
	if p.SkipsSchema {
		return
	}
	for _, schema := range p.Release.Schemas() {
		for _, reference := range externalReferences.Of(p, schema) {
			p.Report(lint.Finding{
				At: lint.Target{Place: reference.At}, Identity: reference.Target,
				Message: fmt.Sprintf("Helm 3.22.2 and 4.3.3 refuse the chart, since its schema refers to %s", reference.Target),
				Hint:    `Copy that schema into "$defs", and refer to it there. Until then, users need --skip-schema-validation.`,
			})
		}
	}
}

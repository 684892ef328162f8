package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// MissingSchema is for a kind that is not validated, where the user wants all to be.
var MissingSchema = &lint.Rule{
	ID: "missing-schema", Severity: result.Error,
	Summary: "A kind is not validated, and schemas are required",
	Doc: "It is reported only under --require-schemas, or requireSchemas in a config. Without a CRD, a schema or a server that knows the kind, " +
		"only the metadata of an object is checked.",
	Needs:   lint.NeedsDocuments,
	Release: checkSchemasExist,
	Example: `
-- chartrig.yaml --
chart: .
requireSchemas: true
-- faulty/templates/issuer.yaml --
apiVersion: example.com/v1
kind: Issuer # want missing-schema
metadata: {name: app}
spec: {selfSigned: {}}
-- fixed/templates/issuer.yaml --
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: app}
spec: {selfSigned: {}}
`,
}

func checkSchemasExist(p *lint.Pass) {
	if !p.RequiresSchemas {
		return
	}
	kinds := p.NotValidated()
	for _, o := range p.Objects() {
		if slices.Contains(kinds, o.Type()) {
			p.Report(lint.Finding{
				At:      o.At(fieldpath.Keys("kind")),
				Message: fmt.Sprintf("%s %s has no schema, so %s is not validated", o.APIVersion, o.Kind, o),
				Hint:    "Name its CRD, or the chart that has it, with --crds, or its schema with --schema-location.",
			})
		}
	}
}

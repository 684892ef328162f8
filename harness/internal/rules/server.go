package rules

import (
	"encoding/json"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// schemaRules are the rules for an object that the API server refuses.
var schemaRules = []*Rule{UnknownField, WrongType, MissingField, InvalidValue}

// checkServer applies the validation that the API server does beyond the schema.
func checkServer(p *objectPass) {
	if kind := p.Text("spec", "type"); !p.isBuiltIn("Service") || kind != "" && kind != "ClusterIP" {
		return
	}
	for i, port := range manifest.List(p.Data, "spec", "ports") {
		if number, ok := manifest.Get(port, "nodePort").(json.Number); ok && number != "0" {
			path := fieldpath.Keys("spec", "ports").Index(i).Key("nodePort")
			p.report(InvalidValue, path, "may not be used when the type is ClusterIP", "Write nodePort only for the types NodePort and LoadBalancer.").Rejected = true
		}
	}
}

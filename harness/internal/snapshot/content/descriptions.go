package content

import "github.com/chartrig/chartrig/harness/internal/manifest"

// dropDescriptions takes the prose out of a CRD's schemas. The first place is that of apiextensions.k8s.io/v1beta1.
func dropDescriptions(crd any) {
	dropFromSchema(manifest.Get(crd, "spec", "validation", "openAPIV3Schema"))
	for _, version := range manifest.List(crd, "spec", "versions") {
		dropFromSchema(manifest.Get(version, "schema", "openAPIV3Schema"))
	}
}

// dropFromSchema takes a schema or a list of them. It follows only the keywords that hold schemas, since a property
// or a part of a default may be called description too.
func dropFromSchema(schema any) {
	for _, item := range manifest.List(schema) {
		dropFromSchema(item)
	}
	fields := manifest.Map(schema)
	if fields == nil {
		return
	}
	delete(fields, "description")
	for _, keyword := range []string{"items", "additionalItems", "additionalProperties", "allOf", "anyOf", "oneOf", "not"} {
		dropFromSchema(fields[keyword])
	}
	for _, keyword := range []string{"properties", "patternProperties", "definitions"} {
		for _, property := range manifest.Map(fields[keyword]) {
			dropFromSchema(property)
		}
	}
}

package schema

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// kindsOf lists the kinds that a CRD defines, in either of its API versions. A schema is converted only
// when a resource of that kind appears.
func (a *API) kindsOf(crd *manifest.Object) map[string]*Kind {
	versions := manifest.List(crd.Data, "spec", "versions")
	if only := crd.Text("spec", "version"); len(versions) == 0 && only != "" {
		versions = []any{map[string]any{"name": only, "served": true}}
	}
	// Unknown fields are kept by default in v1beta1, and dropped in v1.
	keeps := crd.Get("spec", "preserveUnknownFields")
	strict := keeps == false || keeps == nil && crd.APIVersion != "apiextensions.k8s.io/v1beta1"

	kinds := map[string]*Kind{}
	for _, version := range versions {
		kind := &Kind{CRD: crd, Namespaced: crd.Text("spec", "scope") != "Cluster", Served: manifest.Get(version, "served") == true}
		data := manifest.Map(version, "schema", "openAPIV3Schema")
		if data == nil {
			data = manifest.Map(crd.Data, "spec", "validation", "openAPIV3Schema")
		}
		if data != nil {
			kind.setSchema(func() *Schema { return a.convert(data, strict) })
			dropsStatus := manifest.Get(version, "subresources", "status") != nil || crd.Get("spec", "subresources", "status") != nil
			kind.crdValidator = sync.OnceValue(func() *crdValidator { return newCRDValidator(data, dropsStatus, a.Version.Minor) })
		}
		kinds[crd.Text("spec", "group")+"/"+manifest.Text(version, "name")+"/"+cmp.Or(crd.Text("spec", "names", "kind"), "?")] = kind
	}
	return kinds
}

// convert turns a CRD's schema into a JSON Schema. It returns nil for one that the server would refuse.
func (a *API) convert(data map[string]any, strict bool) *Schema {
	text, err := json.Marshal(withoutDescriptions(data))
	if err != nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	root := &Schema{}
	if decoder.Decode(root) != nil {
		return nil
	}
	root.Embedded = true
	a.tighten(root, strict)
	return root
}

// withoutDescriptions leaves out a schema's descriptions, which are nine tenths of its text.
func withoutDescriptions(data map[string]any) map[string]any {
	short := make(map[string]any, len(data))
	for key, value := range data {
		if inner, isMap := value.(map[string]any); isMap && key != "default" {
			value = withoutDescriptions(inner)
		}
		if _, isText := value.(string); !isText || key != "description" {
			short[key] = value
		}
	}
	return short
}

func (a *API) tighten(s *Schema, strict bool) {
	// A reference could reach the network, and the formats of OpenAPI are not those of JSON Schema.
	s.Ref, s.Format = "", ""
	for _, child := range s.children() {
		a.tighten(child, strict)
	}
	for _, condition := range slices.Concat(s.AllOf, s.AnyOf, s.OneOf, []*Schema{s.Not}) {
		if condition != nil {
			a.tighten(condition, false)
		}
	}
	// The server fills in defaults before it validates.
	s.Required = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(s.Required))), func(name string) bool {
		return s.HasField(name) && s.Properties[name].Default != nil
	})
	if s.IntOrString {
		s.Type, s.AnyOf = typeList{"string", "integer"}, nil
	}
	if s.Nullable && len(s.Type) > 0 {
		s.Type = append(s.Type, "null")
	}
	if s.Nullable && len(s.Enum) > 0 && !slices.Contains(s.Enum, nil) {
		s.Enum = append(s.Enum, nil)
	}
	// The server lets an enum repeat a value, and JSON Schema does not.
	seen := map[string]bool{}
	s.Enum = slices.DeleteFunc(s.Enum, func(value any) bool {
		text := fmt.Sprintf("%#v", value)
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
	if s.Embedded {
		const objectMeta = "meta.v1.ObjectMeta"
		if s.Properties == nil {
			s.Properties = map[string]*Schema{}
		}
		s.Properties["metadata"] = &Schema{Ref: definitionPrefix + objectMeta, target: a.definition(objectMeta)}
		for _, name := range []string{"apiVersion", "kind"} {
			s.Properties[name] = cmp.Or(s.Properties[name], &Schema{Type: typeList{"string"}})
		}
	}
	if s.KeepsUnknown && s.Closed() { // as the converters that write catalogues leave it
		s.Additional = nil
	}
	if strict && s.Is("object") && s.Additional == nil && !s.KeepsUnknown {
		s.Additional = &additional{}
	}
}

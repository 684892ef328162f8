package schema

import (
	"errors"
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// Kubernetes decodes a schema through JSON, and reads the text again at each level of items. For large CRDs
// that costs more than rendering their chart. So this file converts the common keywords directly, and only the
// rare ones through JSON.

// decodeProps converts a schema to its Go type. The result is the same as that of recode.
func decodeProps(data any) (props apiextensionsv1.JSONSchemaProps, err error) {
	mapping, isMap := data.(map[string]any)
	if !isMap {
		return recoded(data, props)
	}
	var rare map[string]any
	below := func(data any) *apiextensionsv1.JSONSchemaProps {
		child, childErr := decodeProps(data)
		if childErr != nil {
			err = childErr
		}
		return &child
	}
	for key, value := range mapping {
		text, isText := value.(string)
		inner, isMap := value.(map[string]any)
		switch {
		case isText && key == "type":
			props.Type = text
		case isText && key == "description":
			props.Description = text
		case isText && key == "format":
			props.Format = text
		case isMap && key == "items":
			props.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: below(inner)}
		case isMap && key == "additionalProperties":
			props.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: below(inner)}
		case isMap && key == "properties":
			props.Properties = make(map[string]apiextensionsv1.JSONSchemaProps, len(inner))
			for name, field := range inner {
				props.Properties[name] = *below(field)
			}
		case rare == nil:
			rare = map[string]any{key: value}
		default:
			rare[key] = value
		}
	}
	if rare == nil || err != nil {
		return props, err
	}
	return recoded(rare, props)
}

func recoded[T any](data any, start T) (T, error) {
	err := recode(data, &start)
	return start, err
}

// decodeV1CRD converts a CRD to its Go type. The result is the same as that of recode.
func decodeV1CRD(data map[string]any) (apiextensionsv1.CustomResourceDefinition, error) {
	var bare []any
	var errs []error
	schemas := map[int]*apiextensionsv1.JSONSchemaProps{}
	for i, version := range manifest.List(data, "spec", "versions") {
		if schema := manifest.Map(version, "schema", "openAPIV3Schema"); schema != nil {
			props, err := decodeProps(schema)
			schemas[i], errs, version = &props, append(errs, err), with(manifest.Map(version), "schema", nil)
		}
		bare = append(bare, version)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if len(schemas) == 0 || errors.Join(errs...) != nil { // whose own error says where the fault lies
		return recoded(data, crd)
	}
	crd, err := recoded(with(data, "spec", with(manifest.Map(data, "spec"), "versions", bare)), crd)
	for i := range crd.Spec.Versions {
		if schemas[i] != nil {
			crd.Spec.Versions[i].Schema = &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: schemas[i]}
		}
	}
	return crd, err
}

func with(mapping map[string]any, key string, value any) map[string]any {
	mapping = maps.Clone(mapping)
	mapping[key] = value
	return mapping
}

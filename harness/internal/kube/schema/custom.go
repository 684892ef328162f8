package schema

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/version"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// The first versions that run a CRD's CEL rules, and that hold a number to the range of its format.
const (
	firstWithRules  = 25
	firstWithRanges = 36
)

const outOfRange = " value must be of type "

// isFromLaterCheck reports whether an error comes from a check that Kubernetes' libraries have, and a server of this
// version does not.
func isFromLaterCheck(err *field.Error, minor int) bool {
	return minor < firstWithRanges && strings.Contains(err.Detail, outOfRange)
}

// A crdValidator defaults and validates the resources of one version of a CRD, with the server's own libraries.
type crdValidator struct {
	structure *structuralschema.Structural
	values    validation.SchemaValidator
	rules     *cel.Validator
	// dropsStatus says that status is a subresource, which a new object cannot set.
	dropsStatus bool
	minor       int
}

// newCRDValidator returns nil for a schema that is not structural, since the server applies neither defaults nor CEL
// rules from one.
func newCRDValidator(schema map[string]any, dropsStatus bool, minor int) *crdValidator {
	external, err := decodeProps(schema)
	var props apiextensions.JSONSchemaProps
	if err != nil || apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil) != nil {
		return nil
	}
	structure, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil
	}
	values, _, err := validation.NewSchemaValidatorForVersion(&props, version.MajorMinor(1, uint(minor)))
	if err != nil {
		return nil
	}
	v := &crdValidator{structure: structure, values: values, dropsStatus: dropsStatus, minor: minor}
	if minor >= firstWithRules {
		v.rules = cel.NewValidator(structure, true, celconfig.PerCallLimit)
	}
	return v
}

// recode copies YAML data into a value as Kubernetes decodes it: keys by their exact case, integers as int64.
func recode(data, into any) error {
	text, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return utiljson.Unmarshal(text, into)
}

// applyDefaults returns an object with its defaults, both in the form that Kubernetes' libraries take and as YAML
// data.
func (v *crdValidator) applyDefaults(data map[string]any) (object, plain map[string]any, err error) {
	if err := recode(data, &object); err != nil {
		return nil, nil, err
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object, v.structure)
	defaulting.Default(object, v.structure)
	text, err := json.Marshal(object)
	if err != nil {
		return nil, nil, err
	}
	if v.dropsStatus {
		delete(object, "status")
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&plain)
	return object, plain, err
}

// check takes the problems that the JSON Schema has found, and adds those with formats, list types and CEL rules.
func (v *crdValidator) check(object map[string]any, known []Problem) []Problem {
	if v.dropsStatus {
		known = slices.DeleteFunc(known, func(p Problem) bool { return p.Fault != UnknownField && p.Path.HasPrefix(fieldpath.Keys("status")) })
	}
	ctx := context.Background() // the rules are bounded by their cost
	errs := slices.Concat(listtype.ValidateListSetsAndMaps(nil, v.structure, object), objectmeta.Validate(ctx, nil, object, v.structure, false))
	// CEL rules assume data that fits the schema, and Kubernetes' validator would only repeat the known problems.
	if !slices.ContainsFunc(known, func(p Problem) bool { return p.Fault != UnknownField }) {
		errs = append(errs, validation.ValidateCustomResource(nil, object, v.values)...)
		errs = slices.DeleteFunc(errs, func(err *field.Error) bool {
			return isFromLaterCheck(err, v.minor) || strings.HasSuffix(err.Detail, "is a forbidden property") // the JSON Schema reports unknown fields
		})
		if v.rules != nil && len(errs) == 0 {
			errs, _ = v.rules.Validate(ctx, nil, v.structure, object, nil, celconfig.RuntimeCELCostBudget)
		}
	}
	for _, err := range errs {
		known = append(known, problemOf(err, object))
	}
	return known
}

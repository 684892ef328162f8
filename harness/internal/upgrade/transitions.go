package upgrade

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"reflect"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/validate"
)

// firstWithRules is the first version that runs a CRD's CEL rules by default.
const firstWithRules = 25

// checkTransitions runs the rules of a custom resource that compare it with oldSelf.
func (p *pair) checkTransitions(cluster validate.Cluster) {
	kind := cluster.Kind(p.after.Type())
	if kind == nil || kind.CRD == nil || cluster.Version.Minor < firstWithRules ||
		p.before.APIVersion != p.after.APIVersion || reflect.DeepEqual(p.before.Data, p.after.Data) {
		return
	}
	version := servedVersion(kind.CRD, path.Base(p.after.APIVersion))
	data, _ := fieldpath.Keys("spec", "versions").Index(version).Key("schema", "openAPIV3Schema").Get(kind.CRD.Data)
	structure := structureOf(data)
	if structure == nil {
		return
	}
	validator := cel.NewValidator(structure, true, celconfig.PerCallLimit)
	old, updated := admitted(p.before.Object, structure), admitted(p.after.Object, structure)
	// What fails with no old object fails an installation too, which `chartrig test` reports.
	anyway, _ := validator.Validate(context.Background(), nil, structure, updated, nil, celconfig.RuntimeCELCostBudget)
	refusals, _ := validator.Validate(context.Background(), nil, structure, updated, old, celconfig.RuntimeCELCostBudget)
	for _, refusal := range refusals {
		if !slices.ContainsFunc(anyway, func(other *field.Error) bool { return other.Field == refusal.Field && other.Detail == refusal.Detail }) {
			at, err := fieldpath.Parse(refusal.Field)
			if err != nil || refusal.Field == "<nil>" {
				at = fieldpath.Keys("spec")
			}
			p.refuse(at, fmt.Sprintf("breaks a transition rule (%s)", refusal.Detail))
		}
	}
}

func decodeAsServer[T any](data any) (decoded T, ok bool) {
	text, err := json.Marshal(data)
	ok = err == nil && utiljson.Unmarshal(text, &decoded) == nil
	return decoded, ok
}

// structureOf returns nil for a schema that is not structural, which can have no rules.
func structureOf(data any) *schema.Structural {
	var props apiextensions.JSONSchemaProps
	external, ok := decodeAsServer[apiextensionsv1.JSONSchemaProps](data)
	if !ok || apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &props, nil) != nil {
		return nil
	}
	structure, _ := schema.NewStructural(&props)
	return structure
}

func admitted(o *manifest.Object, structure *schema.Structural) map[string]any {
	object, _ := decodeAsServer[map[string]any](o.Data) // the data came from JSON
	defaulting.PruneNonNullableNullsWithoutDefaults(object, structure)
	defaulting.Default(object, structure)
	return object
}

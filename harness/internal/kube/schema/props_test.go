package schema

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

func TestDefinitionsDecodeAsThroughJSON(t *testing.T) {
	schemas := []string{
		"null", "text", "{description: a, Type: b, format: 1}", "{description: {}, type: null}", "{items: [{type: string}]}",
		"{properties: {}}", "{properties: {a: null, b: 1}}", "{properties: {description: {description: a, default: {b: 1.5}}}}",
	}
	for random := rand.New(rand.NewPCG(3, 4)); len(schemas) < 500; {
		schemas = append(schemas, generateSchema(random, 3))
	}
	for _, schema := range schemas {
		data := manifest.Parse(fmt.Sprintf("spec: {group: g, versions: [null, {name: v1, schema: {openAPIV3Schema: %s}}]}", schema)).Objects[0].Data
		got, err := decodeV1CRD(data)
		want, wantErr := recoded(data, apiextensionsv1.CustomResourceDefinition{})
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %v, %v; want %v, %v", schema, got, err, want, wantErr)
		}
	}
}

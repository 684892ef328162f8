package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

func newCluster(t *testing.T, minor int) schema.Cluster {
	t.Helper()
	api, err := new(schema.Library).API(schema.MinorVersion(minor))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Cluster{API: api}
}

func parse(text string) *manifest.Object { return manifest.Parse(text).Objects[0] }

// faults lists the paths at which an object is invalid.
func faults(t *testing.T, cluster schema.Cluster, text string) []string {
	t.Helper()
	o := parse(text)
	problems, validated := cluster.Kind(o.Type()).Check(o.Data)
	if !validated {
		t.Fatalf("%s has no schema", o.Type())
	}
	var paths []string
	for _, problem := range problems {
		paths = append(paths, problem.Path.String())
	}
	return paths
}

func TestEveryServedKindDecodes(t *testing.T) {
	for minor := schema.OldestMinor; minor <= schema.NewestMinor; minor++ {
		cluster := newCluster(t, minor)
		for _, id := range cluster.Served() {
			if kind := cluster.Kind(id); kind != nil && !kind.Schema().HasField("kind") {
				t.Errorf("%s has no schema in 1.%d", id, minor)
			}
		}
	}
}

func TestQuantitiesAreThoseOfKubernetes(t *testing.T) {
	cluster := newCluster(t, schema.NewestMinor)
	for _, number := range []string{"", "1", "+1", "-1.5", ".5", "5.", ".", "+", "1.2.3", "1,5", "1 ", " 1", "0x1"} {
		for _, suffix := range []string{"", "m", "Mi", "mi", "K", "k", "Ki", "GB", "e3", "E-3", "e", "E", "i"} {
			text := number + suffix
			_, err := resource.ParseQuantity(strings.TrimSpace(text))
			found := faults(t, cluster, fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, spec: {hard: {cpu: %q}}}", text))
			if (err == nil) != (len(found) == 0) {
				t.Errorf("%q: Kubernetes says %v, and the schema %v", text, err, found)
			}
		}
	}
}

func definition(version, spec string) *manifest.Object {
	return parse(fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com},
		spec: {group: example.com, scope: Namespaced, names: {kind: Thing, plural: things}, versions: [{name: v1, served: true, storage: true, %s
		schema: {openAPIV3Schema: {type: object, properties: {status: {type: object, required: [a], properties: {a: {type: string}}}, spec: %s}}}}]}}`, version, spec))
}

func thing(rest string) string {
	return "{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, " + rest + "}"
}

func TestCustomResources(t *testing.T) {
	const rule = `{type: integer, x-kubernetes-validations: [{rule: self > 1}]}`
	for _, test := range []struct {
		name, version, schema, object string
		minor                         int
		want                          []string
	}{
		{"a default counts towards a choice", "", "{type: object, oneOf: [{required: [a]}], properties: {a: {type: string, default: b}}}", "spec: {}", 34, nil},
		{"a format", "", "{type: string, format: date-time}", "spec: today", 34, []string{"spec"}},
		{"a format that came later", "", "{type: string, format: k8s-short-name}", "spec: A_", 33, nil},
		{"an integer's range before it counts", "", "{type: integer, format: int32}", "spec: 3000000000", 35, nil},
		{"an integer's range", "", "{type: integer, format: int32}", "spec: 3000000000", 36, []string{"spec"}},
		{"a set", "", "{type: array, items: {type: string}, x-kubernetes-list-type: set}", "spec: [a, b, a]", 34, []string{"spec[2]"}},
		{"a rule", "", rule, "spec: 1", 25, []string{"spec"}},
		{"a rule before there are any", "", rule, "spec: 1", 24, nil},
		{"a rule under a key with dots", "", "{type: object, additionalProperties: " + rule + "}", "spec: {a: 2, a.b: 1}", 34, []string{`spec["a.b"]`}},
		{"an embedded object", "", "{type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}", "spec: {apiVersion: v1}", 34, []string{"spec.kind"}},
		{"an enum that repeats a value", "", "{type: string, enum: [a, a]}", "spec: b", 34, []string{"spec"}},
		{"a default with a description", "", "{type: object, default: {description: long}, properties: {description: {type: string, minLength: 2}}}", "", 34, nil},
		{"a status", "", "{type: string}", "status: {}", 34, []string{"status.a"}},
		{"a status that is dropped", "subresources: {status: {}},", "{type: string}", "status: {}", 34, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			cluster := newCluster(t, test.minor).With([]*manifest.Object{definition(test.version, test.schema)})
			if diff := cmp.Diff(test.want, faults(t, cluster, thing(test.object))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestDefinitions(t *testing.T) {
	const spec = "spec.versions[0].schema.openAPIV3Schema.properties.spec"
	for text, want := range map[string]string{
		"{type: string}":                   "",
		"{properties: {}}":                 spec + ".type",
		"{type: integer, default: text}":   spec + ".default",
		"{type: array, items: [a string]}": "spec.versions",
		"{type: integer, x-kubernetes-validations: [{rule: self.a}]}": spec + ".x-kubernetes-validations[0].rule",
	} {
		problems := schema.CheckDefinition(definition("", text), 34)
		if found := slices.ContainsFunc(problems, func(p schema.Problem) bool { return p.Path.String() == want }); found != (want != "") || want == "" && len(problems) > 0 {
			t.Errorf("%s: got %v, want a problem at %q", text, problems, want)
		}
	}
}

const catalogSchema = `{"type": "object", "properties": {"spec": {"type": "object", "additionalProperties": false,
	"x-kubernetes-validations": [{"rule": "self.size < 5"}], "properties": {"size": {"type": "integer", "default": 1},
	"port": {"oneOf": [{"type": "string"}, {"type": "integer"}], "x-kubernetes-int-or-string": true},
	"extra": {"type": "object", "properties": {}, "additionalProperties": false, "x-kubernetes-preserve-unknown-fields": true}}}}}`

func withCatalog(t *testing.T, location, file, text string) schema.Cluster {
	t.Helper()
	folder := t.TempDir()
	if err := os.MkdirAll(filepath.Dir(filepath.Join(folder, file)), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	catalog, err := schema.OpenCatalog([]string{"default", folder + location})
	if err != nil {
		t.Fatal(err)
	}
	cluster := newCluster(t, 34)
	cluster.Catalog = catalog
	return cluster.With(nil)
}

func TestCatalogLayouts(t *testing.T) {
	for file, location := range map[string]string{
		"example.com/thing_v1.json":                       "",
		"thing_v1.json":                                   "",
		"v1.34.0-standalone-strict/thing-example-v1.json": "",
		"master-standalone/thing-example-v1.json":         "",
		"own/v1/thing.json":                               "/own/{{ .ResourceAPIVersion }}/{{ .ResourceKind }}.json",
	} {
		cluster := withCatalog(t, location, file, catalogSchema)
		for object, want := range map[string][]string{
			"spec: {port: 80, extra: {a: b}}": nil, "spec: {sise: 1}": {"spec.sise"}, "spec: {size: 5}": {"spec"}, "spec: {size: a}": {"spec.size"},
		} {
			if diff := cmp.Diff(want, faults(t, cluster, thing(object))); diff != "" {
				t.Errorf("%s, %s: %s", file, object, diff)
			}
		}
		if slices.Contains(cluster.Served(), "example.com/v1") || cluster.Kind("example.com/v2/Thing") != nil {
			t.Errorf("%s: the catalogue reaches too far", file)
		}
	}
}

func TestCatalogFaults(t *testing.T) {
	for _, text := range []string{"{", `{"properties": {"spec": {"$ref": "other.json"}}}`, `{"pattern": "("}`} {
		if _, err := withCatalog(t, "", "thing_v1.json", text).Lookup("example.com/v1/Thing"); err == nil || !strings.Contains(err.Error(), "thing_v1.json") {
			t.Errorf("%s gives %v", text, err)
		}
	}
	folder := t.TempDir()
	for _, location := range []string{"https://example.com/schemas", folder + "/missing", folder + "/{{ .Kind }}.json", folder + "/{{"} {
		if _, err := schema.OpenCatalog([]string{location}); err == nil {
			t.Errorf("%s is accepted", location)
		}
	}
}

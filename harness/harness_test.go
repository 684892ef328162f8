package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/xeipuuv/gojsonschema"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/run"
)

func TestResultIsTheSameWithAnyNumberOfWorkers(t *testing.T) {
	var results []*harness.Result
	for _, workers := range []int{1, 8} {
		result, err := harness.Run(t.Context(), harness.Options{Paths: []string{"../cases"}, Workers: workers, Verify: true})
		if err != nil || result.Status != harness.Passed {
			t.Fatalf("%v: %+v", err, result)
		}
		results = append(results, result)
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Errorf("one worker gives\n%+v\nand eight give\n%+v", results[0], results[1])
	}
	for _, f := range results[0].Findings {
		if strings.HasSuffix(f.Chart, "-fixed") {
			t.Errorf("the fixed chart %s has a finding: %s", f.Chart, f.Message)
		}
	}
}

func TestNodePortInPlainManifests(t *testing.T) {
	result, err := check.Manifests(t.Context(), run.Options{Paths: []string{"../cases/ingress-nginx/manifests"}})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range result.Findings {
		got = append(got, fmt.Sprintf("%s:%d %s", filepath.Base(f.File), f.Line, f.Rule))
	}
	if want := []string{"faulty.yaml:22 wrong-type", "faulty.yaml:33 invalid-value", "faulty.yaml:11 null-drift"}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPublishedSchemaAcceptsOurConfigs(t *testing.T) {
	schemaText, err := os.ReadFile("../schemas/chartrig.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	valid := func(config []byte) bool {
		asJSON, err := yaml.YAMLToJSON(config)
		if err != nil {
			t.Fatal(err)
		}
		verdict, err := gojsonschema.Validate(gojsonschema.NewBytesLoader(schemaText), gojsonschema.NewBytesLoader(asJSON))
		if err != nil {
			t.Fatal(err)
		}
		return verdict.Valid()
	}
	paths, _ := filepath.Glob("../cases/*/chartrig.yaml")
	for _, path := range paths {
		if config, err := os.ReadFile(path); err != nil || !valid(config) {
			t.Errorf("%s is refused (%v)", path, err)
		}
	}
	if len(paths) != 5 || valid([]byte("cases: [{name: a, matrx: {}}]")) {
		t.Error("the five configs are not all there, or a misspelt key passes")
	}
}

func TestARuleWithoutACheckIsRefused(t *testing.T) {
	r, err := harness.Run(t.Context(), harness.Options{Paths: []string{"../cases/traefik"}, Rules: []harness.Rule{{ID: "acme/empty"}}})
	if r != nil || err == nil || !strings.Contains(err.Error(), "acme/empty has no Check function") {
		t.Errorf("got %v, %v", r, err)
	}
}

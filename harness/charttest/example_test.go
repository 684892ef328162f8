package charttest_test

import (
	"fmt"
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/charttest"
)

func ExampleRun() {
	_ = func(t *testing.T) { // func TestCharts(t *testing.T)
		charttest.Run(t, "charts/app")
	}
}

func ExampleRender() {
	objects := charttest.Render(t, "testdata/app", harness.Options{Set: []string{"replicas=3"}})
	fmt.Println(objects.One("Deployment", "").Get("spec.replicas"))
	// Output: 3
}

func ExampleRender_valuesYAML() {
	objects := charttest.Render(t, "testdata/app", harness.Options{ValuesYAML: `
		ingress:
		  enabled: true
		  host: example.com
	`})
	fmt.Println(objects.One("Ingress", "").Get("spec.rules[0].host"))
	// Output: example.com
}

func ExampleRender_valuesMap() {
	objects := charttest.Render(t, "testdata/app", harness.Options{ValuesMap: map[string]any{
		"podLabels": map[string]any{"example.com/team": "shop", "tier": nil},
	}})
	fmt.Println(objects.One("Deployment", "").Get("spec.template.metadata.labels"))
	// Output: map[app:app example.com/team:shop]
}

func ExampleTryRender() {
	_, err := charttest.TryRender(t, "testdata/app", harness.Options{Set: []string{"ingress.enabled=true"}})
	fmt.Println(err)
	// Output: ingress.host is required
}

func ExampleObjects_From() {
	objects := charttest.Render(t, "testdata/app", harness.Options{})
	fmt.Println(objects.From("deployment.yaml")[0].Kind, len(objects.From("ingress.yaml")))
	// Output: Deployment 0
}

func ExampleObjects_Text() {
	objects := charttest.Render(t, "testdata/app", harness.Options{ReleaseName: "shop"})
	fmt.Print(objects.Text("NOTES.txt"))
	// Output: shop listens on port 8080.
}

func ExampleObjects_Findings() {
	objects := charttest.Render(t, "testdata/app", harness.Options{Set: []string{"podLabels.canary=true"}})
	for _, f := range objects.Findings() {
		fmt.Println(f.Severity, f.Rule, f.File, f.Line)
	}
	// Output: error wrong-type templates/deployment.yaml 14
}

func ExampleObject_Get() {
	objects := charttest.Render(t, "testdata/app", harness.Options{})
	fmt.Println(objects.One("Deployment", "").Get(`spec.template.spec.containers[?(@.name == "proxy")].image`))
	fmt.Println(objects.One("ConfigMap", "").Get(`data["config.yaml"][fromYaml].server.port`))
	// Output:
	// proxy:2.0
	// 8080
}

func ExampleObject_GetAll() {
	deployment := charttest.Render(t, "testdata/app", harness.Options{}).One("Deployment", "")
	fmt.Println(deployment.GetAll("spec.template.spec.containers[*].image"))
	// Output: [app:1.0 proxy:2.0]
}

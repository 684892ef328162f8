package charttest_test

import (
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
	_ = func(t *testing.T) { // func TestReplicas(t *testing.T)
		objects := charttest.Render(t, "charts/app", harness.Options{Set: []string{"replicas=3"}})
		if got := objects.One("Deployment", "").Get("spec.replicas"); got != 3 {
			t.Errorf("got %v replicas", got)
		}
	}
}

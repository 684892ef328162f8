package charttest

import (
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func TestRendersShareTheLoadedChart(t *testing.T) {
	folder := testchart.Write(t, nil)
	load := func(options harness.Options) *chart.Chart { return render(t, folder, options).input.Release.Chart }
	first := load(harness.Options{})
	if load(harness.Options{Set: []string{"a=1"}, ReleaseName: "other"}) != first {
		t.Error("other values load the chart again")
	}
	if load(harness.Options{Helm: 4}) == first || load(harness.Options{NoCache: true}) == first {
		t.Error("Helm 4 or NoCache gets the same chart")
	}
}

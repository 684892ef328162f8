package run

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/coverage"
	"github.com/chartrig/chartrig/harness/internal/render"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// MeasureCoverage returns a context in which renders are counted, and a function that reports the count
// for each chart.
func MeasureCoverage(ctx context.Context) (context.Context, func() []result.Coverage) {
	var mu sync.Mutex
	tallies := map[string]*coverage.Tally{}
	counting := chart.WithSurveyor(ctx, func(release *chart.Release, survey *render.Survey) {
		mu.Lock()
		defer mu.Unlock()
		if tallies[release.Chart.Path] == nil {
			tallies[release.Chart.Path] = coverage.New(release.Chart)
		}
		tallies[release.Chart.Path].Add(release, survey)
	})
	return counting, func() []result.Coverage {
		reports := []result.Coverage{}
		for _, path := range slices.Sorted(maps.Keys(tallies)) {
			reports = append(reports, tallies[path].Report())
		}
		return reports
	}
}

package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/helm/coverage"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// MeasureCoverage returns a context in which renders are counted, and a function that adds each chart's
// count to a result.
func MeasureCoverage(ctx context.Context) (context.Context, func(*result.Result)) {
	var mu sync.Mutex
	tallies := map[string]*coverage.Tally{}
	counting := withSink(ctx, func(rel *release.Release, survey *engine.Coverage) {
		mu.Lock()
		defer mu.Unlock()
		if tallies[rel.Chart.Path] == nil {
			tallies[rel.Chart.Path] = coverage.New(rel.Chart)
		}
		tallies[rel.Chart.Path].Add(rel, survey)
	})
	return counting, func(r *result.Result) {
		varied := map[string][]string{}
		for _, path := range slices.Sorted(maps.Keys(tallies)) {
			report := tallies[path].Report()
			r.Coverage, varied[report.Chart] = append(r.Coverage, report), tallies[path].Varied()
		}
		if r.Shard != nil {
			r.Shard.Coverage = &result.ShardCoverage{Varied: varied}
		}
	}
}

// RequireCoverage fails a run with a chart that reaches less than a percentage of its branches. A shard
// has seen only some of a chart's cases, so it leaves that to Merge.
func RequireCoverage(r *result.Result, minimum float64) {
	if r.Shard != nil && r.Shard.Coverage != nil {
		r.Shard.Coverage.Minimum = minimum
		return
	}
	for _, c := range r.Coverage {
		if coverage.Percent(c.Branches) < minimum {
			r.Status, r.Errors = result.Failed, append(r.Errors,
				fmt.Sprintf("%s reaches %d of %d branches, which is less than %v%%", c.Chart, c.Branches.Covered, c.Branches.Total, minimum))
		}
	}
}

// joinCoverage adds up what the shards reached.
func joinCoverage(parts []*result.Result) (joined []result.Coverage, err error) {
	byChart, varied := map[string][]result.Coverage{}, map[string][]string{}
	for _, part := range parts {
		for _, c := range part.Coverage {
			byChart[c.Chart], varied[c.Chart] = append(byChart[c.Chart], c), append(varied[c.Chart], part.Shard.Coverage.Varied[c.Chart]...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byChart)) {
		c, err := coverage.Join(byChart[name], varied[name])
		if err != nil {
			return nil, err
		}
		joined = append(joined, c)
	}
	return joined, nil
}

type sinkKey struct{}

func withSink(ctx context.Context, sink release.CoverageSink) context.Context {
	return context.WithValue(ctx, sinkKey{}, sink)
}

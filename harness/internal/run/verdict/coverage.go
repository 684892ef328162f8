package verdict

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/helm/coverage"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Coverage adds up, by chart, what the renders of a run reach. Its zero value is ready.
type Coverage struct {
	mu      sync.Mutex
	tallies map[string]*coverage.Tally
}

// Add is a release.CoverageSink.
func (c *Coverage) Add(rel *release.Release, reached *engine.Coverage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tallies == nil {
		c.tallies = map[string]*coverage.Tally{}
	}
	if c.tallies[rel.Chart.Path] == nil {
		c.tallies[rel.Chart.Path] = coverage.New(rel.Chart)
	}
	c.tallies[rel.Chart.Path].Add(rel, reached)
}

// Report adds each chart's coverage to the result of a finished run.
func (c *Coverage) Report(r *result.Result) {
	varied := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(c.tallies)) {
		report := c.tallies[path].Report()
		r.Coverage = append(append(r.Coverage, report), c.tallies[path].Libraries()...)
		varied[report.Chart] = c.tallies[path].Varied()
	}
	AddUpLibraries(r)
	if r.Shard != nil {
		r.Shard.Coverage = &result.ShardCoverage{Varied: varied}
	}
}

// AddUpLibraries makes one entry of all those of each library chart. They follow those of the other charts.
func AddUpLibraries(r *result.Result) {
	byFolder := map[string][]result.Coverage{}
	r.Coverage = slices.DeleteFunc(r.Coverage, func(c result.Coverage) bool {
		if c.Library {
			folder := source.Absolute(c.Chart)
			byFolder[folder] = append(byFolder[folder], c)
		}
		return c.Library
	})
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		joined, err := coverage.Join(byFolder[folder], nil)
		if err != nil {
			Fail(r, fmt.Errorf("the templates of %s changed during the run", joined.Chart))
			continue
		}
		r.Coverage = append(r.Coverage, joined)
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
			Fail(r, fmt.Errorf("%s reaches %d of %d branches, which is less than %v%%", c.Chart, c.Branches.Covered, c.Branches.Total, minimum))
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
	var libraries []result.Coverage
	for _, name := range slices.Sorted(maps.Keys(byChart)) {
		c, err := coverage.Join(byChart[name], varied[name])
		if err != nil {
			return nil, err
		}
		if c.Library {
			libraries = append(libraries, c)
		} else {
			joined = append(joined, c)
		}
	}
	return append(joined, libraries...), nil
}

package suite

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
)

// Starts returns what `chartrig explore` starts from. The base has the settings of the chart's config, with no case's on
// top. Where several configs name the chart, the one that discovers its cases comes first. None of the cases takes a
// snapshot, so they read the chart as Helm does.
func Starts(chartPath string, flags Settings) (base *Case, cases []*Case, err error) {
	if flags.NamedChart != (fetch.Chart{}) {
		return singlePublished(flags), nil, nil
	}
	flags.SkipsReleases = true
	p, err := NewPlan([]string{chartPath}, flags, "")
	if err != nil {
		return nil, nil, err
	}
	s := bareSelection(chartPath)
	if i := slices.IndexFunc(p.selections, func(s *selection) bool { return s.discover }); len(p.selections) > 0 {
		s = p.selections[max(i, 0)]
	}
	tested, _ := p.newChartUnderTest(s, chartPath)
	tested.Use = AsItIs
	base = &Case{ChartUnderTest: tested, Settings: defaultSettings.with(s.settings).with(flags)}
	base.HelmVersions = base.HelmVersions[:min(len(base.HelmVersions), 1)]
	for _, c := range Only[*Case](p.Entries) {
		own := *c.ChartUnderTest
		own.Use, own.Chart = AsItIs, chartPath
		if SameTarget(c.Chart, chartPath) {
			c.ChartUnderTest = &own
			cases = append(cases, c)
		}
	}
	return base, cases, nil
}

// ExpectsFaults reports whether a case is there to show a fault or a refusal, which makes it no start for a search.
func (c *Case) ExpectsFaults() bool {
	return len(c.Expect) > 0 || slices.ContainsFunc(c.Asserts, (*assert.Assertion).ExpectsFailure)
}

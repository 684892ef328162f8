package suite

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// readForAnyChart reads a config for its settings, whichever charts it names. Extenders are the configs that have led to it.
func readForAnyChart(path string, extenders []string) (*config, error) {
	c, err := parseConfig(path)
	if err != nil {
		return nil, err
	}
	c.forAnyChart, c.extenders = true, extenders
	return c, c.read()
}

// inherit reads the config that "extends" names, or returns nil. It takes from it what this config's own keys replace.
func (c *config) inherit() *config {
	node, isNamed := c.entry("extends")
	if !isNamed {
		return nil
	}
	path, chain := c.existing(node), append(slices.Clip(c.extenders), c.path)
	if slices.ContainsFunc(chain, func(earlier string) bool { return SameTarget(earlier, path) }) {
		node.Failf("the configs extend each other in a circle")
		return nil
	}
	other, err := readForAnyChart(path, chain)
	if err != nil {
		node.Failf("%v", err)
		return nil
	}
	c.extended = append([]string{path}, other.extended...)
	c.snapshots, c.layout, c.pinVersion = other.snapshots, other.layout, other.pinVersion
	if other.isShared() {
		c.discover = other.discover
		if other.suites != nil {
			node.Failf(`"suites" is not shared; move it from %s to the config of the charts`, filepath.ToSlash(path))
		}
	}
	return other
}

// isShared is true of a config that has no charts of its own, and is there to be extended.
func (c *config) isShared() bool {
	_, namesCharts := c.entry("chart")
	_, liesInChart := source.FindAbove(filepath.Dir(c.path), chart.IsChart)
	return !namesCharts && !c.hasReleases && (!liesInChart || !slices.Contains(configNames, filepath.Base(c.path)))
}

// layOver puts the config's own keys over those that it inherits. The cases and assertions of a config that has charts
// stay with those charts, but it hands on the assertions that were shared with it.
func (c *config) layOver(inherited *config) {
	c.settings = inherited.settings.with(c.settings)
	c.policy = c.policy.Over(inherited.policy)
	c.sharedAsserts = inherited.sharedAsserts
	if inherited.isShared() {
		c.sharedAsserts = inherited.asserts
		c.cases = append(slices.DeleteFunc(inherited.cases, func(d *definition) bool {
			return slices.ContainsFunc(c.cases, func(own *definition) bool { return own.name == d.name })
		}), c.cases...)
	}
	c.asserts = slices.Concat(c.sharedAsserts, c.asserts)
}

// Following gives a case the settings at the top of a config, with its severities, its ignores and its baseline. It returns
// a case for each of the config's versions. With no config, that is the case itself.
func Following(configPath string, c *Case, flags Settings) ([]*Case, error) {
	if configPath == "" {
		return []*Case{c}, nil
	}
	followed, err := readForAnyChart(configPath, nil)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	own := *c
	own.ChartUnderTest = new(*c.ChartUnderTest)
	own.Config, own.Extended, own.Policy = configPath, followed.extended, followed.policy
	own.Settings = defaultSettings.with(followed.settings).with(flags)
	own.BothHelms = len(followed.settings.HelmVersions) > 1
	cases := own.versions()
	if len(cases) == 1 {
		cases[0].Name = c.Name
	}
	return cases, nil
}

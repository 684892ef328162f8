package suite

import (
	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
)

// PublishedPath is the name under which a published chart shows in reports and baselines. No such file exists.
// The name holds no version, so that a baseline and a diff can follow the chart to its next one.
func PublishedPath(published fetch.Chart) string { return published.Name + ".published.tgz" }

// readPublished reads an item of "chart" that names a chart in a repository.
func (c *config) readPublished(node decode.Node) {
	var published fetch.Chart
	node.Fields(decode.Fields{
		"repository": decode.Into(&published.Repository, decode.Node.Text),
		"name":       decode.Into(&published.Name, decode.Node.Text),
		"version":    decode.Into(&published.Version, decode.Node.Text),
	})
	path := c.join(PublishedPath(published))
	if published.Repository == "" || published.Name == "" {
		node.Failf("a published chart needs a repository and a name")
	} else if err := published.Check(); err != nil {
		node.Failf("%v", err)
	} else if _, isNamed := c.published[path]; isNamed {
		node.Failf("the config names %s twice; give each version a config and a snapshots folder of its own", published.Name)
	}
	if c.published == nil {
		c.published = map[string]fetch.Chart{}
	}
	c.published[path] = published
	c.charts = append(c.charts, path)
}

// singlePublished is Single for the chart of Settings.NamedChart.
func singlePublished(flags Settings) *Case {
	c := Plain(flags)
	c.Published = flags.NamedChart
	c.Chart, c.Folder = PublishedPath(c.Published), publishedFolder(c.Published)
	return c
}

func publishedFolder(published fetch.Chart) string { return segment(escape(published.Name)) }

// folderOf names the snapshot folder of one of the config's charts.
func (c *config) folderOf(chartPath string) string {
	if published, is := c.published[chartPath]; is {
		return publishedFolder(published)
	}
	folder, _ := describeChart(chartPath)
	return folder
}

// IsPublished reports whether the chart comes from a repository, so that nothing lies at its path.
func (s *ChartUnderTest) IsPublished() bool { return s.Published != fetch.Chart{} }

// Downloads lists the charts that a case takes from the cache. A release needs its neighbors too.
func (l *Lister) Downloads(c *Case) []fetch.Chart {
	charts := l.ownDownloads(c)
	for _, other := range c.Neighbors() {
		charts = append(charts, l.ownDownloads(other)...)
	}
	return charts
}

func (l *Lister) ownDownloads(c *Case) (charts []fetch.Chart) {
	if c.Stop() != nil {
		return nil
	}
	dependencies := l.crdDependencies(c)
	if c.IsPublished() {
		charts = append(charts, c.Published)
	} else {
		dependencies = append(dependencies, l.Dependencies(c)...)
	}
	for _, d := range dependencies {
		if d.Download != (fetch.Chart{}) {
			charts = append(charts, d.Download)
		}
	}
	return charts
}

package suite

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// ConfigVersion is the newest format of chartrig.yaml. A config that names none has format 1.
const ConfigVersion = 1

var configNames = []string{"chartrig.yaml", "chartrig.yml"}

// A config is one chartrig.yaml. Its zero value, with discover and pinVersion set, is that of a chart with none.
type config struct {
	path       string
	root       decode.Node
	charts     []string
	snapshots  string
	layout     snapshot.Layout
	discover   bool
	pinVersion bool
	settings   Settings
	policy     suppress.Policy
	cases      []*definition
	cellsRead  int
	// asserts apply to every case, and suites is nil unless the config names its helm-unittest suites.
	asserts []conditional[*assert.Assertion]
	suites  []decode.Node
	layers  map[string]*values.Layer
	// sharedAsserts are those of the asserts that come from shared configs.
	sharedAsserts []conditional[*assert.Assertion]
	// extended lists the configs whose settings this one starts from, the nearest first. Extenders are those that have led here.
	extended, extenders []string
	// excluded holds the globs of the charts that are not to be tested.
	excluded []string
	// forAnyChart says that the config is read for charts that it need not name.
	forAnyChart bool
	// published holds those of the charts that come from a repository.
	published map[string]fetch.Chart
	// globbed holds the folders in which the globs of "chart" look.
	globbed []string
	// hasReleases says that it has the key "releases".
	hasReleases bool
}

// parseConfig checks only the syntax and the format's version.
func parseConfig(path string) (*config, error) {
	file, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	c := &config{path: path, discover: true, pinVersion: true, layers: map[string]*values.Layer{}}
	if c.root, err = decode.Parse(file); err != nil {
		return nil, err
	}
	if version, isNamed := c.entry("version"); isNamed && (version.Int() > ConfigVersion || version.Int() < 1) {
		version.Failf("the config has format %s, and this chartrig reads up to format %d; install a newer one", version.Text(), ConfigVersion)
	}
	_, c.hasReleases = c.entry("releases")
	return c, nil
}

// openConfig reads as much of a config as it takes to know which charts it names.
func openConfig(path string) (*config, error) {
	c, err := parseConfig(path)
	if err != nil {
		return nil, err
	}
	if charts, areNamed := c.entry("chart"); areNamed {
		c.readCharts(charts)
		c.readExcluded()
	} else if c.hasReleases {
		c.readExcluded()
	} else if folder, found := source.FindAbove(filepath.Dir(path), chart.IsChart); found {
		c.charts = []string{folder}
	} else if err := c.read(); err == nil { // a misspelt key is the better message
		c.root.Failf(`the config lies in no chart, so it needs a "chart" key, or "releases"`)
	}
	return c, c.root.Err()
}

func (c *config) readCharts(node decode.Node) {
	for _, item := range node.OneOrMore() {
		if item.IsMap() {
			c.readPublished(item)
			continue
		}
		found := []string{c.resolve(item)}
		if _, err := os.Stat(found[0]); err != nil && strings.ContainsAny(item.Text(), "*?[{") {
			base, pattern := doublestar.SplitPattern(filepath.ToSlash(item.Text()))
			base = c.join(base)
			found, _ = doublestar.Glob(os.DirFS(base), pattern) // a malformed pattern matches nothing
			c.globbed = append(c.globbed, base)
			for i := range found {
				found[i] = filepath.Join(base, found[i])
			}
			found = slices.DeleteFunc(found, func(path string) bool {
				return requireChart(path) != nil || IsVendored(path) || chart.ReadMetadata(path).Library
			})
			for _, path := range found {
				c.globbed = append(c.globbed, filepath.Dir(path))
			}
			c.globbed = slices.Compact(c.globbed)
			if len(found) == 0 {
				item.Failf("no chart matches %q", item.Text())
			}
		} else if err := requireChart(found[0]); err != nil {
			item.Failf("%v", err)
		}
		c.charts = append(c.charts, found...)
	}
	slices.Sort(c.charts)
	if c.charts = slices.Compact(c.charts); len(c.charts) == 0 {
		node.Failf("chart names no chart")
	}
}

func (c *config) join(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(c.path), path)
}

func (c *config) resolve(node decode.Node) string { return c.join(node.Text()) }

func (c *config) existing(node decode.Node) string {
	path := c.resolve(node)
	if _, err := os.Stat(path); err != nil {
		node.Failf("%v", source.PathError(path, err))
	}
	return path
}

// read reads the rest of the config.
func (c *config) read() error {
	inherited := c.inherit()
	fields := c.settingsFields(&c.settings)
	maps.Copy(fields, decode.Fields{
		"version": func(decode.Node) {},
		"chart":   func(decode.Node) {},
		"extends": func(decode.Node) {},
		"releases": func(n decode.Node) {
			if len(n.OneOrMore()) == 0 {
				n.Failf("releases names no file or folder")
			}
		},
		"exclude": func(n decode.Node) {
			if _, areNamed := c.entry("chart"); !areNamed && !c.hasReleases {
				n.Failf(`exclude takes charts out of those under "chart"; to leave out cells of a matrix, put it in the case`)
			}
		},
		"snapshots": decode.Into(&c.snapshots, c.resolve),
		"snapshotLayout": func(n decode.Node) {
			var err error
			if c.layout, err = snapshot.ParseLayout(n.Text()); err != nil {
				n.Failf("snapshotLayout %v", err)
			}
		},
		"discover":        decode.Into(&c.discover, decode.Node.Bool),
		"pinChartVersion": decode.Into(&c.pinVersion, decode.Node.Bool),
		"suites":          func(n decode.Node) { c.suites = append([]decode.Node{}, n.OneOrMore()...) },
		"asserts":         func(n decode.Node) { c.asserts = c.readAsserts(nil, n.Items()) },
		"cases": func(n decode.Node) {
			for _, item := range n.Items() {
				c.cases = append(c.cases, c.readDefinition(item))
			}
		},
	})
	maps.Copy(fields, c.policy.Fields())
	c.root.Fields(fields)
	c.checkKeysOfReleases()
	if inherited != nil {
		c.layOver(inherited)
	}
	return c.root.Err()
}

func (c *config) entry(name string) (node decode.Node, exists bool) {
	entries := c.root.Entries()
	if i := slices.IndexFunc(entries, func(entry decode.Node) bool { return entry.Name() == name }); i >= 0 {
		return entries[i], true
	}
	return node, false
}

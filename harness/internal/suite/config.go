package suite

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/podsecurity"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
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
	// extended is the path of the config whose settings this one starts from, or "".
	extended string
	// globbed holds the folders in which the globs of "chart" look.
	globbed []string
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
	} else if folder, found := source.FindAbove(filepath.Dir(path), chart.IsChart); found {
		c.charts = []string{folder}
	} else if err := c.read(); err == nil { // a misspelt key is the better message
		c.root.Failf(`the config lies in no chart, so it needs a "chart" key`)
	}
	return c, c.root.Err()
}

func (c *config) readCharts(node decode.Node) {
	for _, item := range node.OneOrMore() {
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
				return requireChart(path) != nil || vendored(path) || chart.ReadMetadata(path).Library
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
		"version":         func(decode.Node) {},
		"chart":           func(decode.Node) {},
		"extends":         func(decode.Node) {},
		"snapshots":       decode.Into(&c.snapshots, c.resolve),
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
	if inherited != nil {
		c.settings = inherited.settings.with(c.settings)
		c.policy = c.policy.Over(inherited.policy)
	}
	return c.root.Err()
}

// inherit reads the config that "extends" names, or returns nil. It takes from it what this config's own keys replace.
func (c *config) inherit() *config {
	node, isNamed := c.entry("extends")
	if !isNamed {
		return nil
	}
	c.extended = c.existing(node)
	other, err := parseConfig(c.extended)
	if err == nil {
		if _, extendsToo := other.entry("extends"); extendsToo {
			err = fmt.Errorf("%s extends a config itself; name that one", filepath.ToSlash(c.extended))
		} else if other, err = openConfig(c.extended); err == nil {
			err = other.read()
		}
	}
	if err != nil {
		node.Failf("%v", err)
		return nil
	}
	c.snapshots, c.pinVersion = other.snapshots, other.pinVersion
	return other
}

func (c *config) entry(name string) (node decode.Node, exists bool) {
	entries := c.root.Entries()
	if i := slices.IndexFunc(entries, func(entry decode.Node) bool { return entry.Name() == name }); i >= 0 {
		return entries[i], true
	}
	return node, false
}

// settingsFields are the keys that both a config and a case take.
func (c *config) settingsFields(s *Settings) decode.Fields {
	// Whatever the order of the keys, set comes after values.
	var files, set []*values.Layer
	return decode.Fields{
		"values": func(n decode.Node) {
			files = c.readValueFiles(n)
			s.Overrides.Layers = slices.Concat(files, set)
		},
		"set": func(n decode.Node) {
			var assignments []values.Assignment
			for _, entry := range n.Entries() {
				assignments = append(assignments, values.Assignment{Path: valuesPath(entry), Value: entry.Data(), Entry: entry.Entry})
			}
			set = []*values.Layer{values.Assigned(n.File(), assignments)}
			s.Overrides.Layers = slices.Concat(files, set)
		},
		"release": func(n decode.Node) {
			n.Fields(decode.Fields{
				"name": func(n decode.Node) {
					if s.ReleaseName = n.Text(); release.CheckReleaseName(s.ReleaseName) != nil {
						n.Failf("%v", release.CheckReleaseName(s.ReleaseName))
					}
				},
				"namespace": decode.Into(&s.Namespace, decode.Node.Text),
				"upgrade":   func(n decode.Node) { s.Upgrade = new(n.Bool()) },
			})
		},
		"kubeVersions": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				version, err := schema.ParseVersion(item.Text())
				if err != nil {
					item.Failf("%v", err)
				}
				s.KubeVersions = append(s.KubeVersions, version)
			}
		},
		"helmVersions": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				if item.Text() != "3" && item.Text() != "4" {
					item.Failf("helmVersions takes the major versions 3 and 4, not %q", item.Text())
				}
				major, _ := strconv.Atoi(item.Text())
				s.HelmVersions = slices.Compact(slices.Sorted(slices.Values(append(s.HelmVersions, major))))
			}
		},
		"apiVersions": decode.Into(&s.APIVersions, decode.Node.Texts),
		"crds": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				s.CRDs = append(s.CRDs, c.existing(item))
			}
		},
		"lookup": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				s.Fixtures = append(s.Fixtures, c.readFixtures(item)...)
			}
		},
		"schemaRefs": func(n decode.Node) {
			s.SchemaRefs = map[string]string{}
			for _, entry := range n.Entries() {
				if s.SchemaRefs[entry.Name()] = c.existing(entry); !chart.IsSchemaURL(entry.Name()) {
					entry.Failf("%q is no http or https URL", entry.Name())
				}
			}
		},
		"skipSchemaValidation": func(n decode.Node) { s.SkipSchemaValidation = new(n.Bool()) },
		"podSecurity": func(n decode.Node) {
			s.PodSecurity = n.Text()
			if err := podsecurity.CheckLevel(s.PodSecurity); err != nil {
				n.Failf("podSecurity %v", err)
			}
		},
		"dependencies": func(n decode.Node) {
			s.Dependencies = map[string]string{}
			for _, entry := range n.Entries() {
				s.Dependencies[entry.Name()] = c.existing(entry)
			}
		},
	}
}

func valuesPath(entry decode.Node) fieldpath.Path {
	const longestList = 1 << 16 // as in --set
	path, err := fieldpath.Parse(entry.Name())
	if err != nil {
		entry.Failf("%v", err)
	} else if path[0].IsIndex || slices.ContainsFunc(path, func(step fieldpath.Step) bool { return step.Index > longestList }) {
		entry.Failf("%q is not a path in the values", entry.Name())
		return nil
	}
	return path
}

func (c *config) readValueFiles(node decode.Node) []*values.Layer {
	var layers []*values.Layer
	for _, item := range node.OneOrMore() {
		path := c.resolve(item)
		if c.layers[path] == nil {
			layer, err := values.Read(path)
			if err != nil {
				item.Failf("%v", err)
				continue
			}
			c.layers[path] = layer
		}
		layers = append(layers, c.layers[path])
	}
	return layers
}

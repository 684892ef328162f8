package suite

import (
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/podsecurity"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// settingsFields are the keys that both a config and a case take.
func (c *config) settingsFields(s *Settings) decode.Fields {
	// Whatever the order of the keys, set comes after values, and setFile after set.
	var files, set, setFile []*values.Layer
	return decode.Fields{
		"values": func(n decode.Node) {
			files = c.readValueFiles(n)
			s.Overrides.Layers = slices.Concat(files, set, setFile)
		},
		"set": func(n decode.Node) {
			var assignments []values.Assignment
			for _, entry := range n.Entries() {
				assignments = append(assignments, values.Assignment{Path: valuesPath(entry), Value: entry.Data(), Entry: entry.Entry})
			}
			set = []*values.Layer{values.Assigned(n.File(), assignments)}
			s.Overrides.Layers = slices.Concat(files, set, setFile)
		},
		"setFile": func(n decode.Node) {
			var assignments []values.Assignment
			for _, entry := range n.Entries() {
				s.SetFiles = append(s.SetFiles, c.resolve(entry))
				if file, err := source.Read(c.resolve(entry)); err != nil {
					entry.Failf("%v", err)
				} else { // with the same line endings in every checkout
					assignments = append(assignments, values.Assignment{Path: valuesPath(entry), Value: strings.ReplaceAll(file.Text, "\r\n", "\n"), Entry: entry.Entry})
				}
			}
			setFile = []*values.Layer{values.Assigned(n.File(), assignments)}
			s.Overrides.Layers = slices.Concat(files, set, setFile)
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
		"capabilities": func(n decode.Node) {
			if s.Capabilities = n.Text(); s.Capabilities != "cluster" && s.Capabilities != "helm" {
				n.Failf("capabilities takes cluster or helm, not %q", s.Capabilities)
			}
		},
		"deployer": func(n decode.Node) {
			if s.Deployer = n.Text(); s.Deployer != "helm" && s.Deployer != argoCD {
				n.Failf("deployer takes helm or %s, not %q", argoCD, s.Deployer)
			}
		},
		"crds": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				s.CRDs = append(s.CRDs, c.existing(item))
			}
		},
		"schemaLocations": func(n decode.Node) {
			for _, item := range n.OneOrMore() {
				if item.Text() == "default" { // kubeconform's name for the built-in kinds
					continue
				}
				if _, err := schema.OpenCatalog([]string{c.resolve(item)}); err != nil {
					item.Failf("%v", err)
				}
				s.SchemaLocations = append(s.SchemaLocations, c.resolve(item))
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
				if s.SchemaRefs[entry.Name()] = c.existing(entry); !chart.CanStandIn(entry.Name()) {
					entry.Failf("%q is no http or https URL", entry.Name())
				}
			}
		},
		"snapshotContent":      decode.Into(&s.Content, content.Read),
		"requireSchemas":       func(n decode.Node) { s.RequireSchemas = new(n.Bool()) },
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

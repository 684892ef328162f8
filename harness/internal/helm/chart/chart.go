// Package chart loads a chart with its dependencies, and checks that those are the declared ones. It can also
// read a chart's metadata without loading it. Package release renders what is loaded here.
package chart

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Options say how a chart is read.
type Options struct {
	// Helm is the major version whose behaviour is wanted. The default is 3.
	Helm int
	// Dependencies gives the paths of subcharts that are not vendored, by name.
	Dependencies map[string]string
	// SchemaRefs gives the files and folders that stand in for the URLs which values schemas refer to.
	SchemaRefs map[string]string
	// Cache holds the dependencies and schemas that are found in no other way.
	Cache fetch.Cache
	// Published, if set, is the chart to take from Cache. The path is then only the name under which its files show.
	Published fetch.Chart
	// UnixLineEndings reads CRLF as LF in templates and text files.
	UnixLineEndings bool
	// PinVersion shows templates the version 0.0.0 for every chart.
	PinVersion bool
	// NoDefaults leaves the chart's own values.yaml unused, as Flux does where other files replace it.
	NoDefaults bool
	// Exclude is a folder whose files are no part of the chart, even if it lies inside.
	Exclude string
	// Lenient accepts a library chart, and a chart whose dependencies are missing.
	Lenient bool
	// Overlay gives edited texts by the paths of their files. The chart loads as if they had been written to disk.
	// Each must be a file that exists, and that the chart or a subchart loads from a folder: Load refuses any other.
	// Functions that take a path and no Chart, such as ReadMetadata, still read the disk, and so does values.Read.
	Overlay map[string]string
}

// A Chart is loaded once and never changes, so it is safe for concurrent use.
type Chart struct {
	Path string
	// Helm is the version that has loaded it.
	Helm sdk.Helm
	// Tree holds every subchart, enabled or not. A method that takes a tree takes any part of it, or of a copy.
	Tree *sdk.Tree

	options Options
	overlay overlay
	charts  loadedCharts
	// These follow from the tree, and are worked out on first use.
	switches func() switches
	audited  func() []Mismatch
}

// Load reads a chart folder or archive with its dependencies. Its errors are *source.Error.
func Load(path string, options Options) (*Chart, error) {
	edits, err := newOverlay(options.Overlay)
	if err != nil {
		return nil, err
	}
	l := &loader{options: options, overlay: edits, charts: loadedCharts{}}
	var tree *sdk.Tree
	if options.Published == (fetch.Chart{}) {
		tree, err = l.load(path, nil)
	} else {
		tree, err = l.loadPublished(path)
	}
	if err != nil {
		return nil, err
	}
	if err := l.checkOverlayIsUsed(tree); err != nil {
		return nil, err
	}
	root := l.charts.of(tree)
	if options.NoDefaults {
		tree.Values = map[string]any{}
		root.defaults = values.Parsed(nil, tree.Values)
	}
	if instances(tree) > maxSubcharts+1 {
		return nil, source.Errorf(root.metadataPlace("dependencies"), "the chart has more than %d subcharts, counting each alias", maxSubcharts)
	}
	if !options.Lenient {
		if err := root.checkInstallable(); err != nil {
			return nil, err
		}
	}
	c := &Chart{Path: path, Helm: sdk.Of(options.Helm), Tree: tree, options: options, overlay: edits, charts: l.charts}
	c.switches = sync.OnceValue(c.findSwitches)
	c.audited = sync.OnceValue(c.auditDependencies)
	return c, nil
}

// Helm4 reports whether the chart is read and rendered as Helm 4 does it.
func (c *Chart) Helm4() bool { return c.options.Helm == 4 }

// Name is the name in Chart.yaml.
func (c *Chart) Name() string { return c.Tree.Name() }

// AllowsKubernetes reports whether the kubeVersion of Chart.yaml lets the chart be installed on a version.
func (c *Chart) AllowsKubernetes(version string) bool {
	return c.Tree.Metadata.KubeVersion == "" || sdk.InRange(c.Tree.Metadata.KubeVersion, version)
}

// Defaults returns the chart's own values.yaml, which must not be changed.
func (c *Chart) Defaults() map[string]any { return c.Tree.Values }

// Sources lists the chart's own templates and values file, and those of its subcharts.
func (c *Chart) Sources() (own, ofSubcharts []*source.File) {
	for _, tree := range sdk.Flatten(c.Tree) {
		own, ofSubcharts = nil, append(ofSubcharts, own...) // the root comes last
		loaded := c.charts.of(tree)
		for _, template := range tree.Templates {
			own = append(own, loaded.file(template.Name))
		}
		if loaded.defaults.File != nil {
			own = append(own, loaded.defaults.File)
		}
	}
	return own, ofSubcharts
}

// OtherFiles lists the contents of what .Files holds, for the chart and all its subcharts.
func (c *Chart) OtherFiles() (contents [][]byte) {
	for _, tree := range sdk.Flatten(c.Tree) {
		for _, file := range tree.Files {
			contents = append(contents, file.Data)
		}
	}
	return contents
}

// DefaultsLayer is Defaults with the file that holds them.
func (c *Chart) DefaultsLayer() *values.Layer { return c.charts.of(c.Tree).defaults }

// Schema returns the chart's own values.schema.json, or nil.
func (c *Chart) Schema() []byte { return c.Tree.Schema }

// Templates lists the chart's own template files.
func (c *Chart) Templates() []*source.File {
	own, _ := c.Sources()
	return slices.DeleteFunc(own, func(file *source.File) bool { return file == c.DefaultsLayer().File })
}

// DefaultsOf returns the values.yaml of the chart or of one subchart.
func (c *Chart) DefaultsOf(tree *sdk.Tree) *values.Layer { return c.charts.of(tree).defaults }

// FileOf returns a file of the chart or of one subchart, by its name within that, or nil.
func (c *Chart) FileOf(tree *sdk.Tree, name string) *source.File { return c.charts.of(tree).file(name) }

// MetadataPlace finds a top-level key in the Chart.yaml of the chart or of one subchart.
func (c *Chart) MetadataPlace(tree *sdk.Tree, key string) source.Place {
	return c.charts.of(tree).metadataPlace(key)
}

// A CRDFile is a file in a crds folder, which Helm installs as it is.
type CRDFile struct {
	Name string // as Helm writes it after "# Source:"
	File *source.File
}

// CRDs lists the CRD files of the chart and of every subchart, enabled or not.
func (c *Chart) CRDs() []CRDFile { return c.CRDsOf(c.Tree) }

// CRDsOf lists the files in the crds folders of a chart and its subcharts.
func (c *Chart) CRDsOf(tree *sdk.Tree) []CRDFile {
	var files []CRDFile
	for _, file := range tree.Files {
		extension := strings.ToLower(filepath.Ext(file.Name))
		if strings.HasPrefix(file.Name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			files = append(files, CRDFile{Name: tree.ChartFullPath() + "/" + file.Name, File: c.charts.of(tree).file(file.Name)})
		}
	}
	for _, sub := range tree.Dependencies() {
		files = append(files, c.CRDsOf(sub)...)
	}
	return files
}

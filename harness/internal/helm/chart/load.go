// Package chart does with the Helm SDK all that `helm template` does around the templates themselves:
// loading, dependencies, values, hooks and order.
package chart

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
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
	// UnixLineEndings reads CRLF as LF in templates and text files.
	UnixLineEndings bool
	// PinVersion shows templates the version 0.0.0 for every chart.
	PinVersion bool
	// Exclude is a folder whose files are no part of the chart, even if it lies inside.
	Exclude string
	// Lenient accepts a library chart, and a chart whose dependencies are missing.
	Lenient bool
	// NoCache takes no shortcut in merging values, and runs every call of a template.
	NoCache bool
}

// A Chart is loaded once and rendered many times, also concurrently.
type Chart struct {
	Path    string
	options Options
	sdk     sdk
	root    *helmchart.Chart
	// members describes the chart and each subchart. The key survives the copies that the SDK makes.
	members map[*helmchart.File]*member
	// These follow from the loaded tree, and are worked out on first use.
	dependencyKeys func() map[string]bool
	switches       func() switches
	audited        func() []Mismatch

	layouts   memo.Cache[string, *layout]
	cache     engine.Cache
	templates memo.Cache[templateKey, *engine.Template]
	sets      memo.Cache[string, *engine.Set]
	documents memo.Cache[string, *parsedDocument]
}

// Load reads a chart folder or archive with its dependencies. Its errors are *source.Error.
func Load(path string, options Options) (*Chart, error) {
	c := &Chart{Path: path, options: options, sdk: sdkOf(options.Helm), members: map[*helmchart.File]*member{}}
	var err error
	if c.root, err = c.load(path, nil); err != nil {
		return nil, err
	}
	if instances(c.root) > maxSubcharts+1 {
		return nil, source.Errorf(c.member(c.root).metadataPlace("dependencies"), "the chart has more than %d subcharts, counting each alias", maxSubcharts)
	}
	c.dependencyKeys = sync.OnceValue(func() map[string]bool { return dependencyKeys(c.root) })
	c.switches = sync.OnceValue(c.findSwitches)
	c.audited = sync.OnceValue(c.auditDependencies)
	if c.root.Schema != nil { // which takes as long to compile as the templates take to parse
		go memo.Warm([]*member{c.member(c.root)}, func(m *member) { _, _ = m.schema() })
	}
	if options.Lenient {
		return c, nil
	}
	root := c.member(c.root)
	if kind := c.root.Metadata.Type; kind != "" && kind != "application" {
		return nil, source.Errorf(root.metadataPlace("type"), "a %s chart cannot be rendered on its own; test it through a chart that uses it", kind)
	}
	for i, dependency := range c.root.Metadata.Dependencies {
		if !hasSubchart(c.root, dependency.Name) {
			return nil, source.Errorf(root.dependencyPlace(i),
				"the dependency %q is not in charts/; run `helm dependency build`, or pass --dependency %s=PATH", dependency.Name, dependency.Name)
		}
	}
	return c, nil
}

// Helm4 reports whether the chart is read and rendered as Helm 4 does it.
func (c *Chart) Helm4() bool { return c.options.Helm == 4 }

// ClearCaches drops what earlier renders have left for later ones. The chart can still be rendered.
func (c *Chart) ClearCaches() {
	c.layouts.Clear()
	c.cache.Clear()
	c.templates.Clear()
	c.sets.Clear()
	c.documents.Clear()
}

// Name is the name in Chart.yaml.
func (c *Chart) Name() string { return c.root.Name() }

func hasSubchart(parent *helmchart.Chart, name string) bool {
	return slices.ContainsFunc(parent.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == name })
}

// load reads one folder or archive. Dependents are the charts that led to it.
func (c *Chart) load(path string, dependents []os.FileInfo) (*helmchart.Chart, error) {
	whole := (&source.File{Path: path}).Whole()
	info, err := os.Stat(path)
	if err != nil {
		return nil, &source.Error{Message: source.PathError(path, err).Error()}
	}
	if slices.ContainsFunc(dependents, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil, source.Errorf(whole, "the chart depends on itself")
	}
	if err := inspect(path, c.Helm4()); err != nil {
		return nil, err
	}
	loaded, err := c.sdk.load(path)
	if err != nil {
		return nil, c.loadError(path, err)
	}
	return loaded, c.adopt(loaded, path, append(dependents, info))
}

// adopt describes a loaded chart and its subcharts, and adds the dependencies that lie elsewhere.
func (c *Chart) adopt(loaded *helmchart.Chart, folder string, dependents []os.FileInfo) error {
	m := c.newMember(loaded, folder)
	if file := m.defaults.File; file != nil {
		if err := values.CheckDepth(file, loaded.Values); err != nil {
			return err
		}
	}
	var subcharts []*helmchart.Chart
	for _, sub := range loaded.Dependencies() {
		declared := slices.ContainsFunc(loaded.Metadata.Dependencies, func(d *helmchart.Dependency) bool { return d.Name == sub.Name() })
		if declared && c.options.Dependencies[sub.Name()] != "" {
			continue // the user's choice replaces the vendored copy
		}
		if err := c.adopt(sub, filepath.Join(folder, vendoredFolder(loaded, sub)), dependents); err != nil {
			return err
		}
		c.member(sub).origin = vendoredAsFolder
		if ownFolder(loaded, sub) == "" {
			c.member(sub).origin = vendoredAsArchive
		}
		subcharts = append(subcharts, sub)
	}
	loaded.SetDependencies(subcharts...)
	for i, dependency := range loaded.Metadata.Dependencies {
		path := c.options.Dependencies[dependency.Name]
		if local, ok := sourceOf(dependency, folder); ok && path == "" {
			if _, err := os.Stat(local); err != nil {
				continue // missing, which only the root chart may not be
			}
			path = local
		}
		// Two aliases can take two versions of one chart from two sources.
		if path == "" || slices.ContainsFunc(subcharts, func(sub *helmchart.Chart) bool {
			other := c.member(sub)
			return sub.Name() == dependency.Name && (other.origin != fromElsewhere || other.folder == path || meets(dependency, sub))
		}) {
			continue
		}
		sub, err := c.load(path, dependents)
		if err != nil {
			return err
		}
		if sub.Name() != dependency.Name {
			return source.Errorf(m.dependencyPlace(i), "the dependency %q leads to %s, where the chart is named %q", dependency.Name, path, sub.Name())
		}
		subcharts = append(subcharts, sub)
		loaded.SetDependencies(subcharts...)
	}
	// The SDK lists subcharts in map order, and takes the first of those that meet a declaration.
	slices.SortFunc(subcharts, func(a, b *helmchart.Chart) int {
		return cmp.Or(strings.Compare(a.Name(), b.Name()), strings.Compare(a.Metadata.Version, b.Metadata.Version),
			cmp.Compare(c.member(a).origin, c.member(b).origin), strings.Compare(c.member(a).folder, c.member(b).folder),
			slices.CompareFunc(a.Raw, b.Raw, compareFiles))
	})
	loaded.SetDependencies(subcharts...)
	return nil
}

func compareFiles(a, b *helmchart.File) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), bytes.Compare(a.Data, b.Data))
}

// sourceOf returns the path that a file:// dependency of the chart in a folder names.
func sourceOf(dependency *helmchart.Dependency, folder string) (path string, isLocal bool) {
	path, isLocal = strings.CutPrefix(dependency.Repository, "file://")
	path = filepath.FromSlash(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	return path, isLocal
}

// vendoredFolder finds a subchart's folder, which need not bear its name. One that came from an archive
// gets the folder that it would be unpacked to.
func vendoredFolder(parent, sub *helmchart.Chart) string {
	return cmp.Or(ownFolder(parent, sub), "charts/"+sub.Name())
}

// ownFolder is "" for a subchart that came from an archive. Both SDKs hand a folder's subchart the very slices
// that its parent holds. Equal bytes would prove nothing, since another copy can have the same Chart.yaml.
func ownFolder(parent, sub *helmchart.Chart) string {
	metadata := rawFile(sub, "Chart.yaml")
	if metadata == nil || len(metadata.Data) == 0 {
		return ""
	}
	for _, file := range parent.Raw {
		if len(file.Data) > 0 && &file.Data[0] == &metadata.Data[0] {
			return strings.TrimSuffix(file.Name, "/Chart.yaml")
		}
	}
	return ""
}

func rawFile(loaded *helmchart.Chart, name string) *helmchart.File {
	if i := slices.IndexFunc(loaded.Raw, func(file *helmchart.File) bool { return file.Name == name }); i >= 0 {
		return loaded.Raw[i]
	}
	return nil
}

var (
	inSubchart = regexp.MustCompile(`^error unpacking subchart (\S+) in \S+: `)
	inFile     = regexp.MustCompile(`^cannot load (\S+): `)
	inMetadata = regexp.MustCompile(`^validation: (?:chart\.metadata\.(\w+))?`)
)

// loadError finds the file and line behind one of the loader's messages.
func (c *Chart) loadError(path string, err error) error {
	message := err.Error()
	for match := inSubchart.FindStringSubmatch(message); match != nil; match = inSubchart.FindStringSubmatch(message) {
		path, message = filepath.Join(path, "charts", match[1]), message[len(match[0]):]
	}
	if match := inFile.FindStringSubmatch(message); match != nil {
		if file, unreadable := source.Read(filepath.Join(path, match[1])); unreadable == nil {
			if broken := manifest.Parse(file.Text).Err; broken != nil {
				return &source.Error{At: source.Place{File: file, Offset: broken.At.Offset}, Message: broken.Message}
			}
			if c.Helm4() && match[1] == "values.yaml" && values.Parse(file).Err == nil {
				return values.LaterDocumentError(file, err)
			}
			return source.Errorf(file.At(1, 1), "%s", message[len(match[0]):])
		}
	}
	if match := inMetadata.FindStringSubmatch(message); match != nil {
		if file, unreadable := source.Read(filepath.Join(path, "Chart.yaml")); unreadable == nil {
			return source.Errorf(placeIn(file, match[1]), "%s", strings.TrimPrefix(message, "validation: "))
		}
	}
	return &source.Error{At: (&source.File{Path: path}).Whole(), Message: fmt.Sprint("the chart does not load: ", message)}
}

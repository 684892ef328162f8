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

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func hasSubchart(parent *sdk.Tree, name string) bool {
	return slices.ContainsFunc(parent.Dependencies(), func(sub *sdk.Tree) bool { return sub.Name() == name })
}

// A loader reads a chart, and the dependencies that lie outside of it.
type loader struct {
	options Options
	overlay overlay
	charts  loadedCharts
}

func (l *loader) helm4() bool { return l.options.Helm == 4 }

// load reads one folder or archive. Dependents are the charts that led to it.
func (l *loader) load(path string, dependents []os.FileInfo) (*sdk.Tree, error) {
	whole := (&source.File{Path: path}).Whole()
	info, err := os.Stat(path)
	if err != nil {
		return nil, &source.Error{Message: source.PathError(path, err).Error()}
	}
	if slices.ContainsFunc(dependents, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
		return nil, source.Errorf(whole, "the chart depends on itself")
	}
	names, err := inspectWith(l.overlay, path, l.helm4())
	if err != nil {
		return nil, err
	}
	var loaded *sdk.Tree
	if helm := sdk.Of(l.options.Helm); info.IsDir() && len(l.overlay) > 0 {
		loaded, err = l.overlay.loadFolder(helm, path, names)
	} else {
		loaded, err = helm.Load(path)
	}
	if err != nil {
		return nil, l.loadError(path, err)
	}
	if err := l.register(loaded, path, append(dependents, info)); err != nil || !info.IsDir() {
		return loaded, err // an archive holds all that it renders with
	}
	return loaded, l.addDownloads(l.charts.of(loaded))
}

// register records a chart and its subcharts in l.charts, and adds the dependencies that lie elsewhere.
func (l *loader) register(loaded *sdk.Tree, folder string, dependents []os.FileInfo) error {
	own := l.newLoadedChart(loaded, folder)
	if file := own.defaults.File; file != nil {
		if err := values.CheckDepth(file, loaded.Values); err != nil {
			return err
		}
	}
	var subcharts []*sdk.Tree
	for _, sub := range loaded.Dependencies() {
		declared := slices.ContainsFunc(loaded.Metadata.Dependencies, func(d *sdk.Dependency) bool { return d.Name == sub.Name() })
		if declared && l.options.Dependencies[sub.Name()] != "" {
			continue // the user's choice replaces the vendored copy
		}
		if err := l.register(sub, filepath.Join(folder, vendoredFolder(loaded, sub)), dependents); err != nil {
			return err
		}
		l.charts.of(sub).origin = vendoredAsFolder
		if ownFolder(loaded, sub) == "" {
			l.charts.of(sub).origin = vendoredAsArchive
		}
		subcharts = append(subcharts, sub)
	}
	loaded.SetDependencies(subcharts...)
	for i, dependency := range loaded.Metadata.Dependencies {
		path := l.options.Dependencies[dependency.Name]
		if local, ok := sourceOf(dependency, folder); ok && path == "" {
			if _, err := os.Stat(local); err != nil {
				continue // missing, which only the root chart may not be
			}
			path = local
		}
		// Two aliases can take two versions of one chart from two sources.
		if path == "" || slices.ContainsFunc(subcharts, func(sub *sdk.Tree) bool {
			other := l.charts.of(sub)
			return sub.Name() == dependency.Name && (other.origin != fromElsewhere || other.folder == path || meets(dependency, sub))
		}) {
			continue
		}
		sub, err := l.load(path, dependents)
		if err != nil {
			return err
		}
		if sub.Name() != dependency.Name {
			return source.Errorf(own.dependencyPlace(i), "the dependency %q leads to %s, where the chart is named %q", dependency.Name, path, sub.Name())
		}
		subcharts = append(subcharts, sub)
		loaded.SetDependencies(subcharts...)
	}
	l.setSubcharts(loaded, subcharts)
	return nil
}

// setSubcharts sorts them. The SDK lists subcharts in map order, and takes the first of those that meet a declaration.
func (l *loader) setSubcharts(loaded *sdk.Tree, subcharts []*sdk.Tree) {
	slices.SortFunc(subcharts, func(a, b *sdk.Tree) int {
		return cmp.Or(strings.Compare(a.Name(), b.Name()), strings.Compare(a.Metadata.Version, b.Metadata.Version),
			cmp.Compare(l.charts.of(a).origin, l.charts.of(b).origin), strings.Compare(l.charts.of(a).folder, l.charts.of(b).folder),
			slices.CompareFunc(a.Raw, b.Raw, compareFiles))
	})
	loaded.SetDependencies(subcharts...)
}

func compareFiles(a, b *sdk.File) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), bytes.Compare(a.Data, b.Data))
}

// sourceOf returns the path that a file:// dependency of the chart in a folder names.
func sourceOf(dependency *sdk.Dependency, folder string) (path string, isLocal bool) {
	path, isLocal = strings.CutPrefix(dependency.Repository, "file://")
	path = filepath.FromSlash(path)
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	return path, isLocal
}

// vendoredFolder finds a subchart's folder, which need not bear its name. One that came from an archive
// gets the folder that it would be unpacked to.
func vendoredFolder(parent, sub *sdk.Tree) string {
	return cmp.Or(ownFolder(parent, sub), "charts/"+sub.Name())
}

// ownFolder is "" for a subchart that came from an archive. Both SDKs hand a folder's subchart the very slices
// that its parent holds. Equal bytes would prove nothing, since another copy can have the same Chart.yaml.
func ownFolder(parent, sub *sdk.Tree) string {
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

func rawFile(loaded *sdk.Tree, name string) *sdk.File {
	if i := slices.IndexFunc(loaded.Raw, func(file *sdk.File) bool { return file.Name == name }); i >= 0 {
		return loaded.Raw[i]
	}
	return nil
}

// loadError finds the file and line behind one of the loader's messages.
func (l *loader) loadError(path string, err error) error {
	inSubchart := regexp.MustCompile(`^error unpacking subchart (\S+) in \S+: `)
	inFile := regexp.MustCompile(`^cannot load (\S+): `)
	inMetadata := regexp.MustCompile(`^validation: (?:chart\.metadata\.(\w+))?`)
	message := err.Error()
	for match := inSubchart.FindStringSubmatch(message); match != nil; match = inSubchart.FindStringSubmatch(message) {
		path, message = filepath.Join(path, "charts", match[1]), message[len(match[0]):]
	}
	if match := inFile.FindStringSubmatch(message); match != nil {
		if file, unreadable := l.overlay.read(filepath.Join(path, match[1])); unreadable == nil {
			if broken := manifest.Parse(file.Text).Err; broken != nil {
				return &source.Error{At: source.Place{File: file, Offset: broken.At.Offset}, Message: broken.Message}
			}
			if l.helm4() && match[1] == "values.yaml" && values.Parse(file).Err == nil {
				return values.LaterDocumentError(file, err)
			}
			return source.Errorf(file.At(1, 1), "%s", message[len(match[0]):])
		}
	}
	if match := inMetadata.FindStringSubmatch(message); match != nil {
		if file, unreadable := l.overlay.read(filepath.Join(path, "Chart.yaml")); unreadable == nil {
			return source.Errorf(placeIn(file, match[1]), "%s", strings.TrimPrefix(message, "validation: "))
		}
	}
	return &source.Error{At: (&source.File{Path: path}).Whole(), Message: fmt.Sprint("the chart does not load: ", message)}
}

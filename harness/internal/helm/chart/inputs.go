package chart

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
)

// A Dependency is one entry of a chart's metadata or of its lock file.
type Dependency struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Repository string `json:"repository"`
}

// Declared lists the dependencies of a chart folder or archive. A broken chart has none, and loading it reports it.
func Declared(chartPath string) []Dependency { return readOutline(chartPath).declared() }

// Local returns the path that a file:// dependency of a chart names.
func (d Dependency) Local(folder string) (string, bool) {
	path, local := strings.CutPrefix(d.Repository, "file://")
	if path = filepath.FromSlash(path); !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	return path, local
}

// A DependencyPath says where a dependency of a chart, or of one of its subcharts, comes from.
type DependencyPath struct {
	Name string
	// Path is the one that the user supplies or that file:// names. It need not exist. It is empty for a
	// dependency from a chart repository.
	Path string
	// Vendored says that a copy in a charts folder is rendered in its place.
	Vendored bool
	// Download is what is taken from the cache, if nothing else gives the dependency.
	Download fetch.Chart
}

// DependencyPaths lists the dependencies of a chart at any depth. The chart need not load.
func DependencyPaths(chartPath string, supplied map[string]string) []DependencyPath {
	type visit struct {
		folder   string
		vendored bool
	}
	var found []DependencyPath
	visited := map[visit]bool{}
	var add func(o outline, vendored bool, depth int)
	add = func(o outline, vendored bool, depth int) {
		// Links can make the paths endless, and a chart beyond these limits does not load.
		if visited[visit{o.folder, vendored}] || depth > maxNesting || len(visited) > maxSubcharts {
			return
		}
		visited[visit{o.folder, vendored}] = true
		subcharts := o.subcharts()
		lock := sync.OnceValue(func() lock { return readLock(o.folder) })
		for _, entry := range o.metadata.Dependencies {
			if entry == nil {
				continue
			}
			declared := Dependency{entry.Name, entry.Version, entry.Repository}
			named := func(sub outline) bool { return sub.metadata.Name == declared.Name }
			d := DependencyPath{Name: declared.Name, Path: supplied[declared.Name], Vendored: vendored}
			if d.Path != "" {
				subcharts = slices.DeleteFunc(subcharts, named)
			} else if local, isLocal := declared.Local(o.folder); isLocal {
				d.Path = local
			}
			d.Vendored = d.Vendored || slices.ContainsFunc(subcharts, named)
			if !d.Vendored && d.Path == "" && o.archived == nil && !o.isSubchart && fetch.IsRemote(entry.Repository) {
				d.Download = downloadOf(entry, o.metadata.Dependencies, lock())
			}
			found = append(found, d)
			if d.Path != "" {
				add(readOutline(d.Path), d.Vendored, depth+1)
			}
		}
		for _, sub := range subcharts {
			add(sub, vendored, depth+1)
		}
	}
	add(readOutline(chartPath), false, 0)
	return found
}

// An outline is as much of a chart as it takes to follow its dependencies. That of a broken chart is empty.
type outline struct {
	// folder is where its file:// paths start, as in loader.register.
	folder   string
	metadata sdk.Metadata
	archived *sdk.Tree
	// isSubchart says that it lies in a charts folder, where Helm builds no dependencies.
	isSubchart bool
}

func readOutline(chartPath string) outline {
	o := outline{folder: chartPath}
	if IsChart(chartPath) {
		for _, name := range []string{"Chart.yaml", "requirements.yaml"} {
			if file, err := (Info{path: chartPath}).Read(name); err == nil && values.CheckAliases(file, false) == nil {
				_ = yaml.Unmarshal([]byte(file.Text), &o.metadata) // loading the chart reports it
			}
		}
		return o
	}
	if info, err := os.Stat(chartPath); err != nil || !info.Mode().IsRegular() {
		return o
	}
	// Each version loads some archives that the other does not.
	for _, major := range []int{3, 4} {
		if inspect(chartPath, major == 4) != nil {
			continue
		}
		if loaded, err := sdk.Of(major).Load(chartPath); err == nil {
			return outline{folder: chartPath, metadata: *loaded.Metadata, archived: loaded}
		}
	}
	return o
}

func (o outline) declared() []Dependency {
	var declared []Dependency
	for _, d := range o.metadata.Dependencies {
		if d != nil {
			declared = append(declared, Dependency{d.Name, d.Version, d.Repository})
		}
	}
	return declared
}

func (o outline) subcharts() []outline {
	var subcharts []outline
	if o.archived != nil {
		for _, sub := range o.archived.Dependencies() {
			subcharts = append(subcharts, outline{filepath.Join(o.folder, vendoredFolder(o.archived, sub)), *sub.Metadata, sub, true})
		}
		slices.SortFunc(subcharts, func(a, b outline) int { return strings.Compare(a.folder, b.folder) })
		return subcharts
	}
	if o.metadata.Name == "" {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(o.folder, "charts")) // most charts have no such folder
	for _, entry := range entries {
		name := "charts/" + entry.Name()
		if strings.ContainsAny(entry.Name()[:1], "._") || !IsPackaged(o.folder, name) || checkLinks(o.folder, name) != nil {
			continue
		}
		sub := readOutline(filepath.Join(o.folder, name))
		sub.isSubchart = true
		if sub.archived != nil {
			sub.folder = filepath.Join(o.folder, "charts", sub.metadata.Name)
		}
		subcharts = append(subcharts, sub)
	}
	return subcharts
}

// LoadFilter returns a test of whether loading a chart folder reads one of its entries. The entry's name
// has forward slashes, and its info is that of a link's target.
func LoadFilter(folder string) func(name string, info fs.FileInfo, isLink bool) bool {
	rules := sdk.NoIgnoreRules()
	if checkLinks(folder, sdk.IgnoreFile) == nil {
		rules, _ = ignoreRules(nil, folder) // loading the chart reports it
	}
	rules.AddDefaults()
	return func(name string, info fs.FileInfo, isLink bool) bool {
		ignored := name != sdk.IgnoreFile && rules.Ignore(name, info)
		return !ignored && (!isLink || checkLinks(folder, name) == nil)
	}
}

// SetFilePaths lists the files that --set-file reads. Both versions of Helm find the same.
func SetFilePaths(flags values.Flags) []string {
	var paths []string
	for _, text := range flags.File {
		_ = sdk.FlagParsersOf(false).File(text, map[string]any{}, func(path []rune) (any, error) { // Flags.Check reports it
			paths = append(paths, string(path))
			return "", nil
		})
	}
	return paths
}

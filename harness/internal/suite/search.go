package suite

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func isArchive(path string) bool {
	return strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz")
}

func requireChart(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return source.PathError(path, err)
	case info.IsDir() && !chart.IsChart(path):
		return fmt.Errorf("%s: the folder has no Chart.yaml", path)
	case !info.IsDir() && !isArchive(path):
		return fmt.Errorf("%s: a chart is a folder or a .tgz file", path)
	}
	return nil
}

// IsVendored reports whether a path lies directly in another chart's charts folder.
func IsVendored(path string) bool {
	parent := filepath.Dir(source.Absolute(path))
	return filepath.Base(parent) == "charts" && chart.IsChart(filepath.Dir(parent))
}

// Checkout is the tree that came with a chart: its Git repository or, with none, the folder that holds it.
func Checkout(chartPath string) string {
	if repository, found := source.RepositoryOf(chartPath); found {
		return repository
	}
	return filepath.Join(chartPath, "..")
}

func samePath(a, b string) bool { return source.Absolute(a) == source.Absolute(b) }

func isLibrary(path string) bool { return chart.IsChart(path) && chart.ReadMetadata(path).Library }

func withoutLibraries(charts []string) []string { return slices.DeleteFunc(charts, isLibrary) }

// isSkipped reports whether no search enters a folder.
func isSkipped(folder string) bool {
	base := filepath.Base(folder)
	return base[0] == '.' || base == "testdata" || base == "node_modules" ||
		(base == "charts" || base == "templates") && chart.IsChart(filepath.Dir(folder))
}

func skipNothing(string) bool { return false }

// visitTree visits a folder and what lies below it, without entering links or the folders that skip accepts.
func visitTree(root string, skip func(folder string) bool, visit func(path string, entry fs.DirEntry)) error {
	return fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(root, name)
		switch {
		case err != nil:
			return source.PathError(path, err)
		case entry.IsDir() && name != "." && (isSkipped(path) || skip(path)):
			return fs.SkipDir
		}
		visit(path, entry)
		return nil
	})
}

// contents are the configs, the charts and the symbolic links to folders that lie below a folder.
type contents struct {
	configs, charts, links []string
}

// search looks below a folder, without entering those that skip accepts.
func search(root string, skip func(folder string) bool) (found contents, err error) {
	err = visitTree(root, skip, func(path string, entry fs.DirEntry) {
		switch {
		case entry.IsDir():
			if chart.IsChart(path) {
				found.charts = append(found.charts, path)
			}
		case slices.Contains(configNames, entry.Name()):
			found.configs = append(found.configs, path)
		case !entry.Type().IsRegular() && !isSkipped(path) && !skip(path):
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				found.links = append(found.links, path)
			}
		}
	})
	return found, err
}

// searchConfigs lists the configs below a folder, and those that its links lead to.
func searchConfigs(root string, skip func(folder string) bool) ([]string, error) {
	direct, err := search(root, skip)
	if err != nil {
		return nil, err
	}
	behind, err := followLinks(root, direct)
	return append(direct.configs, behind.configs...), err
}

func configsAbove(path string) []string {
	var configs []string
	source.FindAbove(filepath.Join(path, ".."), func(folder string) bool {
		for _, name := range configNames {
			if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
				configs = append(configs, filepath.Join(folder, name))
			}
		}
		return false
	})
	return configs
}

// configsAround lists the configs outside a path that may name a chart inside it: those of its Git
// repository, other than in other charts, or with no repository those in the folders above it.
func (p *Plan) configsAround(path string) ([]string, error) {
	repository, inRepository := source.RepositoryOf(path)
	if !inRepository {
		return configsAbove(path), nil
	}
	if samePath(repository, path) {
		return nil, nil
	}
	root := source.Relative(".", repository)
	if source.RealPath(root) != source.RealPath(repository) { // the working folder was reached through a link
		root = repository
	}
	direct, err := search(root, func(folder string) bool {
		return samePath(folder, path) || !holds(folder, path) && chart.IsChart(folder)
	})
	if err != nil {
		return nil, err
	}
	behind, err := p.followLinks(root, direct)
	return slices.DeleteFunc(append(direct.configs, behind.configs...), func(config string) bool { return holds(path, config) }), err
}

// Charts lists the charts that some paths stand for. Of a config, only its exclusions count.
func Charts(paths []string) ([]string, error) {
	var charts []string
	for _, path := range paths {
		problem := requireChart(path)
		if problem == nil {
			charts = append(charts, path)
			continue
		}
		direct, _ := search(path, skipNothing)
		behind, err := followLinks(path, direct)
		if err != nil {
			return nil, err
		}
		for _, outside := range behind.outside {
			if chart.IsChart(outside) && !slices.ContainsFunc(paths, func(named string) bool { return SameTarget(named, outside) }) {
				return nil, unfollowed(outside)
			}
		}
		found, err := withoutExcluded(append(withoutLibraries(direct.charts), behind.charts...), path, direct.configs)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, problem
		}
		charts = append(charts, found...)
	}
	return charts, nil
}

// Libraries lists the library charts in a folder, apart from the vendored ones.
func Libraries(root string) (libraries []string, err error) {
	err = visitTree(root, isSkipped, func(path string, entry fs.DirEntry) {
		if folder := filepath.Dir(path); entry.Name() == "Chart.yaml" && isLibrary(folder) && !IsVendored(folder) {
			libraries = append(libraries, folder)
		}
	})
	return libraries, err
}

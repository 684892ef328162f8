package suite

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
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

// vendored reports whether a path lies directly in another chart's charts folder.
func vendored(path string) bool {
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

// search lists the configs and the charts below a folder, without entering those that skip accepts.
func search(root string, skip func(folder string) bool) (configs, charts []string, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		path, base := filepath.Join(root, name), filepath.Base(name)
		switch {
		case err != nil:
			return source.PathError(path, err)
		case !entry.IsDir():
			if slices.Contains(configNames, base) {
				configs = append(configs, path)
			}
		case name != "." && (base[0] == '.' || base == "testdata" || base == "node_modules" || skip(path)):
			return fs.SkipDir
		case name != "." && (base == "charts" || base == "templates") && chart.IsChart(filepath.Dir(path)):
			return fs.SkipDir
		case chart.IsChart(path):
			charts = append(charts, path)
		}
		return nil
	})
	return configs, charts, err
}

// configsAround lists the configs outside a path that may name a chart inside it: those of its Git
// repository, other than in other charts, or with no repository those in the folders above it.
func configsAround(path string) ([]string, error) {
	repository, inRepository := source.RepositoryOf(path)
	if !inRepository {
		var configs []string
		source.FindAbove(filepath.Join(path, ".."), func(folder string) bool {
			for _, name := range configNames {
				if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
					configs = append(configs, filepath.Join(folder, name))
				}
			}
			return false
		})
		return configs, nil
	}
	if samePath(repository, path) {
		return nil, nil
	}
	configs, _, err := search(source.Relative(".", repository), func(folder string) bool {
		_, leadsThere := source.Within(folder, path)
		return samePath(folder, path) || !leadsThere && chart.IsChart(folder)
	})
	return configs, err
}

// Charts lists the charts that some paths stand for, whatever any config says.
func Charts(paths []string) ([]string, error) {
	var charts []string
	for _, path := range paths {
		problem := requireChart(path)
		if problem == nil {
			charts = append(charts, path)
			continue
		}
		_, found, _ := search(path, func(string) bool { return false })
		if found = slices.DeleteFunc(found, func(each string) bool { return chart.Peek(each).Library }); len(found) == 0 {
			return nil, problem
		}
		charts = append(charts, found...)
	}
	return charts, nil
}

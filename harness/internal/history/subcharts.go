package history

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/chart"
)

// A Dependency is one entry of a chart's metadata or of its lock file.
type Dependency struct {
	Name       string `json:"name"`
	Version    string `json:"version"`
	Repository string `json:"repository"`
}

// Declared lists a chart folder's dependencies. A broken file has none, and loading the chart reports it.
func Declared(folder string) []Dependency { return listed(folder, "requirements.yaml", "Chart.yaml") }

func listed(folder string, names ...string) []Dependency {
	for _, name := range names {
		var file struct {
			Dependencies []Dependency `json:"dependencies"`
		}
		if data, err := os.ReadFile(filepath.Join(folder, name)); err == nil && yaml.Unmarshal(data, &file) == nil {
			return file.Dependencies
		}
	}
	return nil
}

// Local returns the folder that a file:// dependency of a chart names.
func (d Dependency) Local(folder string) (string, bool) {
	path, local := strings.CutPrefix(d.Repository, "file://")
	if path = filepath.FromSlash(path); !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	return path, local
}

// pins returns what fixes the version of a dependency: its lock entries or, with none, its declarations.
func pins(folder, name string) []Dependency {
	other := func(d Dependency) bool { return d.Name != name }
	if locked := slices.DeleteFunc(listed(folder, "Chart.lock", "requirements.lock"), other); len(locked) > 0 {
		return locked
	}
	return slices.DeleteFunc(Declared(folder), other)
}

// vendored returns the paths in a chart's charts folder, by the name of the subchart.
func vendored(folder string) map[string][]string {
	found := map[string][]string{}
	entries, _ := os.ReadDir(filepath.Join(folder, "charts")) // most charts have no such folder
	for _, entry := range entries {
		if path := filepath.Join(folder, "charts", entry.Name()); chart.IsChart(path) || filepath.Ext(path) == ".tgz" {
			name := chart.Peek(path).Name
			found[name] = append(found[name], path)
		}
	}
	return found
}

// Borrow copies into an exported chart the subcharts that Git does not hold, from the same chart in the
// working tree. Its error names each one that is pinned otherwise there, or absent. Those that are
// supplied in another way are left alone.
func Borrow(exported, working string, supplied map[string]string) error {
	return borrow(exported, working, supplied, map[string]bool{})
}

func borrow(exported, working string, supplied map[string]string, visited map[string]bool) error {
	declared := Declared(exported)
	if visited[exported] || len(declared) == 0 {
		return nil
	}
	visited[exported] = true
	var problems []error
	held, offered := vendored(exported), vendored(working)
	for _, d := range declared {
		local, isLocal := d.Local(exported)
		then, now := pins(exported, d.Name), pins(working, d.Name)
		switch {
		case supplied[d.Name] != "":
		case len(held[d.Name]) > 0:
			if len(offered[d.Name]) > 0 {
				problems = append(problems, borrow(held[d.Name][0], offered[d.Name][0], supplied, visited))
			}
		case isLocal && chart.IsChart(local):
			// An absolute path leads out of the export, where nothing may be written.
			if twin, _ := d.Local(working); twin != local {
				problems = append(problems, borrow(local, twin, supplied, visited))
			}
		case !slices.Equal(then, now):
			problems = append(problems, fmt.Errorf("the subchart %s %s is not in Git, and its lock entry has changed since", d.Name, then[0].Version))
		case len(offered[d.Name]) == 0:
			problems = append(problems, fmt.Errorf("the subchart %s %s is neither in Git nor in the working tree", d.Name, then[0].Version))
		default:
			held[d.Name] = offered[d.Name]
			for _, path := range offered[d.Name] {
				visited[path] = true
				problems = append(problems, copyInto(filepath.Join(exported, "charts"), path))
			}
		}
	}
	return errors.Join(problems...)
}

func copyInto(folder, path string) error {
	target := filepath.Join(folder, filepath.Base(path))
	if chart.IsChart(path) {
		return os.CopyFS(target, os.DirFS(path))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(folder, 0o777), os.WriteFile(target, data, 0o666))
}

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
	"github.com/chartrig/chartrig/harness/internal/source"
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
// supplied in another way are left alone. Nothing is written outside root, wherever a link or a path leads.
func Borrow(root, exported, working string, supplied map[string]string) error {
	return (&borrower{root, supplied, map[string]bool{}}).borrow(exported, working)
}

type borrower struct {
	root     string
	supplied map[string]string
	visited  map[string]bool
}

func (b *borrower) borrow(exported, working string) error {
	declared := Declared(exported)
	if b.visited[exported] || len(declared) == 0 {
		return nil
	}
	b.visited[exported] = true
	var problems []error
	held, offered := vendored(exported), vendored(working)
	for _, d := range declared {
		local, isLocal := d.Local(exported)
		twin, _ := d.Local(working)
		if isLocal && len(offered[d.Name]) == 0 && chart.IsChart(twin) { // beside the repository, or a submodule
			offered[d.Name] = []string{twin}
		}
		then, now := pins(exported, d.Name), pins(working, d.Name)
		switch {
		case b.supplied[d.Name] != "":
		case len(held[d.Name]) > 0:
			if len(offered[d.Name]) > 0 {
				problems = append(problems, b.borrow(held[d.Name][0], offered[d.Name][0]))
			}
		case isLocal && chart.IsChart(local):
			if twin != local { // an absolute path is the same chart on both sides
				problems = append(problems, b.borrow(local, twin))
			}
		case !slices.Equal(then, now):
			problems = append(problems, fmt.Errorf("the subchart %s %s is not in Git, and its lock entry has changed since", d.Name, then[0].Version))
		case len(offered[d.Name]) == 0:
			problems = append(problems, fmt.Errorf("the subchart %s %s is neither in Git nor in the working tree", d.Name, then[0].Version))
		default:
			held[d.Name] = offered[d.Name]
			for _, path := range offered[d.Name] {
				problems = append(problems, b.copyInto(filepath.Join(exported, "charts"), path))
			}
		}
	}
	return errors.Join(problems...)
}

func (b *borrower) copyInto(folder, path string) error {
	root, err := os.OpenRoot(b.root)
	if err != nil {
		return err
	}
	defer root.Close()
	name := source.Relative(b.root, folder)
	target := filepath.Join(folder, filepath.Base(path))
	// A root refuses a path that leaves it, and the target must be new, so it is no link.
	if _, err := os.Lstat(target); err == nil && !isEmptyFolder(target) || root.MkdirAll(name, 0o777) != nil {
		return fmt.Errorf("%s cannot take the subchart %s", name, filepath.Base(path))
	}
	if chart.IsChart(path) {
		return os.CopyFS(target, os.DirFS(path))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(target, data, 0o666)
}

// isEmptyFolder is true of what Git exports for a submodule.
func isEmptyFolder(path string) bool {
	info, err := os.Lstat(path)
	entries, _ := os.ReadDir(path) // a file has none
	return err == nil && info.IsDir() && len(entries) == 0
}

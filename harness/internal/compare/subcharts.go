package compare

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// locked lists the entries of a chart's lock file.
func locked(folder string) []chart.Dependency {
	for _, name := range []string{"Chart.lock", "requirements.lock"} {
		var file struct {
			Dependencies []chart.Dependency `json:"dependencies"`
		}
		if data, err := os.ReadFile(filepath.Join(folder, name)); err == nil && yaml.Unmarshal(data, &file) == nil {
			return file.Dependencies
		}
	}
	return nil
}

// pins returns what fixes the version of a dependency: its lock entries or, with none, its declarations.
func pins(folder, name string) []chart.Dependency {
	other := func(d chart.Dependency) bool { return d.Name != name }
	if entries := slices.DeleteFunc(locked(folder), other); len(entries) > 0 {
		return entries
	}
	return slices.DeleteFunc(chart.Declared(folder), other)
}

// vendored returns the paths in a chart's charts folder, by the name of the subchart.
func vendored(folder string) map[string][]string {
	found := map[string][]string{}
	entries, _ := os.ReadDir(filepath.Join(folder, "charts")) // most charts have no such folder
	for _, entry := range entries {
		if path := filepath.Join(folder, "charts", entry.Name()); chart.IsChart(path) || filepath.Ext(path) == ".tgz" {
			name := chart.ReadMetadata(path).Name
			found[name] = append(found[name], path)
		}
	}
	return found
}

// copySubcharts copies into an exported chart the subcharts that Git does not hold, from the same chart in the
// working tree. Its error names each one that is pinned otherwise there, or absent. Those that are
// supplied in another way are left alone. Nothing is written outside the export, wherever a link or a path leads.
func copySubcharts(e *git.Export, exported, working string, supplied map[string]string) error {
	return (&subchartCopier{e, supplied, map[string]bool{}}).copyInto(exported, working)
}

// A subchartError is about a version of a subchart that an export needs and cannot copy from the working tree.
type subchartError struct {
	pinned  chart.Dependency
	problem string
}

func (e subchartError) Error() string {
	return fmt.Sprintf("the subchart %s %s %s", e.pinned.Name, e.pinned.Version, e.problem)
}

type subchartCopier struct {
	*git.Export
	supplied map[string]string
	visited  map[string]bool
}

func (b *subchartCopier) copyInto(exported, working string) error {
	if b.visited[exported] || !chart.IsChart(exported) { // an archive holds its own subcharts
		return nil
	}
	b.visited[exported] = true
	declared := chart.Declared(exported)
	if len(declared) == 0 {
		return nil
	}
	var problems []error
	held, offered := vendored(exported), vendored(working)
	for _, d := range declared {
		local, isLocal := d.Local(exported)
		current, _ := d.Local(working)
		then, now := pins(exported, d.Name), pins(working, d.Name)
		switch {
		case b.supplied[d.Name] != "":
		case len(held[d.Name]) > 0:
			if len(offered[d.Name]) > 0 {
				problems = append(problems, b.copyInto(held[d.Name][0], offered[d.Name][0]))
			}
		case isLocal && b.CheckSubmodule(local) != nil:
			problems = append(problems, b.CheckSubmodule(local))
		case isLocal && isArchive(local):
		case isLocal && chart.IsChart(local):
			if current != local { // an absolute path is the same chart on both sides
				problems = append(problems, b.copyInto(local, current))
			}
		case b.isCached(exported, d.Name) && (!slices.Equal(then, now) || len(offered[d.Name]) == 0):
		case !slices.Equal(then, now):
			problems = append(problems, subchartError{then[0], "is not in Git, and its lock entry has changed since"})
		case len(offered[d.Name]) > 0:
			held[d.Name] = offered[d.Name]
			for _, path := range offered[d.Name] {
				// A published version never changes, so its archive is the one that the commit had.
				published := !isLocal && filepath.Base(path) == d.Name+"-"+then[0].Version+".tgz"
				problems = append(problems, b.copyChart(filepath.Join(exported, "charts", filepath.Base(path)), path, published))
			}
		case isLocal && (chart.IsChart(current) || isArchive(current)): // beside the repository, or ignored
			problems = append(problems, b.copyChart(local, current, false))
		default:
			problems = append(problems, subchartError{then[0], "is neither in Git nor in the working tree"})
		}
	}
	return errors.Join(problems...)
}

// isCached reports whether the cache has all that a chart folder would take from it under one name.
func (b *subchartCopier) isCached(folder, name string) bool {
	downloads := chart.Downloads(folder, name)
	return len(downloads) > 0 && !slices.ContainsFunc(downloads, func(wanted fetch.Chart) bool {
		_, isPresent := fetch.UserCache().Chart(wanted)
		return !isPresent
	})
}

func isArchive(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func (b *subchartCopier) copyChart(target, path string, published bool) error {
	top, err := os.OpenRoot(b.Top)
	if err != nil {
		return err
	}
	defer top.Close()
	// A root refuses a path that leaves it, and the target must be new, so it is no link.
	folder := filepath.Dir(target)
	if _, err := os.Lstat(target); err == nil && !git.IsEmptyFolder(target) || top.MkdirAll(source.Relative(b.Top, folder), 0o777) != nil {
		return fmt.Errorf("%s cannot take the subchart %s", source.Relative(b.Root, folder), filepath.Base(path))
	}
	if !published {
		b.Copied = append(b.Copied, filepath.Join(source.RealPath(folder), filepath.Base(target)))
	}
	if !chart.IsChart(path) {
		return b.Copy(target, path)
	}
	if err := os.CopyFS(target, os.DirFS(path)); err != nil {
		return err
	}
	return b.copyInto(target, path)
}

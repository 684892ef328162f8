package suite

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// SameTarget reports whether two paths lead to one place, through symbolic links or not.
func SameTarget(a, b string) bool { return samePath(a, b) || source.RealPath(a) == source.RealPath(b) }

func holds(folder, path string) bool {
	_, inside := source.Within(folder, path)
	return inside
}

// linkBoundary is the tree in which a search follows links: the Git repository or, with none, the working
// folder if that holds the root, or else the root's parent.
func linkBoundary(root string) string {
	if repository, found := source.RepositoryOf(root); found {
		return repository
	}
	if working := source.Absolute("."); holds(working, root) && filepath.Dir(working) != working {
		return "."
	}
	return filepath.Join(root, "..")
}

// linked is what a search reaches only through symbolic links.
type linked struct {
	configs, charts []string
	// outside holds the configs and charts behind the links that are not followed.
	outside []string
	// ways holds the path through the links to each config and chart, by its real path.
	ways map[string]string
}

// followLinks searches the folders that a search's links lead to, and gives each config and chart once.
func followLinks(root string, direct contents) (linked, error) {
	found := linked{ways: map[string]string{}}
	if len(direct.links) == 0 {
		return found, nil
	}
	boundary := linkBoundary(root)
	seen := map[string]bool{}
	isNew := func(path string) bool {
		target := source.RealPath(path)
		defer func() { seen[target] = true }()
		return !seen[target]
	}
	for _, path := range slices.Concat(direct.configs, direct.charts) {
		isNew(path)
	}
	followed := map[string]bool{}
	linkWays := map[string]string{} // of the links that lie behind others
	for links := slices.Clone(direct.links); len(links) > 0; links = links[1:] {
		link, target := links[0], source.RealPath(links[0])
		// A link to a folder above itself is a loop, and would also widen the search beyond its root.
		if followed[target] || holds(target, source.RealPath(filepath.Dir(link))) || holds(target, source.RealPath(root)) {
			continue
		}
		followed[target] = true
		tree, inside := treeOf(target, root, boundary)
		if !inside {
			found.outside = append(found.outside, lookBehind(link, boundary)...)
			continue
		}
		way := cmp.Or(linkWays[link], link)
		// A chart that a wider search finds by itself has the same case names whichever way it is reached.
		if isSearched(tree, directPath(tree, link)) {
			link = directPath(tree, link)
		}
		behind, err := search(link, skipNothing)
		if err != nil {
			return found, err
		}
		wayTo := func(path string) string { return filepath.Join(way, source.Relative(link, path)) }
		for _, config := range behind.configs {
			if isNew(config) { // its paths start from the folder in which it really lies
				found.ways[source.RealPath(config)] = wayTo(config)
				found.configs = append(found.configs, filepath.Join(directPath(tree, filepath.Dir(config)), filepath.Base(config)))
			}
		}
		for _, chartPath := range behind.charts {
			if isNew(chartPath) {
				found.ways[source.RealPath(chartPath)] = wayTo(chartPath)
				found.charts = append(found.charts, chartPath)
			}
		}
		for _, further := range behind.links {
			linkWays[further] = wayTo(further)
		}
		links = append(links, behind.links...)
	}
	found.charts = withoutLibraries(found.charts)
	return found, nil
}

// followLinks also keeps the ways that it finds.
func (p *Plan) followLinks(root string, direct contents) (linked, error) {
	found, err := followLinks(root, direct)
	maps.Copy(found.ways, p.ways) // the first way stays
	p.ways = found.ways
	return found, err
}

// waysTo lists the paths through links by which a search has found a config or a chart.
func (p *Plan) waysTo(config, chartPath string) (ways []string) {
	for _, path := range []string{config, chartPath} {
		if path == "" || len(p.ways) == 0 {
			continue
		}
		if way, found := p.ways[source.RealPath(path)]; found {
			ways = append(ways, way)
		}
	}
	return ways
}

// treeOf returns the first of some trees that holds a real path, other than in .git.
func treeOf(target string, trees ...string) (string, bool) {
	for _, tree := range trees {
		below, inside := source.Within(source.RealPath(tree), target)
		if inside && !slices.Contains(strings.Split(strings.ToLower(below), "/"), ".git") {
			return tree, true
		}
	}
	return "", false
}

// directPath spells a path inside a tree without the links that lie in that tree.
func directPath(tree, path string) string {
	direct := filepath.Join(tree, source.Relative(source.RealPath(tree), source.RealPath(path)))
	if filepath.IsAbs(path) {
		return source.Absolute(direct)
	}
	return filepath.FromSlash(source.Relative(".", direct))
}

// isSearched reports whether a search of a tree enters one of its folders.
func isSearched(tree, folder string) bool {
	for ; !samePath(folder, tree); folder = filepath.Join(folder, "..") {
		if isSkipped(source.Absolute(folder)) {
			return false
		}
	}
	return true
}

// isBehindLink reports whether the way from a folder to a path inside it passes a symbolic link.
func isBehindLink(folder, path string) bool {
	below, inside := source.Within(folder, path)
	return inside && source.RealPath(path) != filepath.Join(source.RealPath(folder), below)
}

// lookBehind lists the charts and configs behind a link that leaves the boundary. Such a link may lead to a
// whole disk, so only the first levels are looked at, and only for names.
func lookBehind(link, boundary string) []string {
	const levels = 3
	var found []string
	folders := []string{link}
	for range levels {
		var below []string
		for _, folder := range folders {
			entries, _ := os.ReadDir(folder) // what cannot be listed is not known to hold a chart
			for _, entry := range entries {
				switch path := filepath.Join(folder, entry.Name()); {
				case entry.Name() == "Chart.yaml":
					found = append(found, folder)
				case slices.Contains(configNames, entry.Name()):
					found = append(found, path)
				case entry.IsDir() && !isSkipped(path):
					below = append(below, path)
				}
			}
		}
		folders = below
	}
	return slices.DeleteFunc(found, func(path string) bool {
		_, comesBack := treeOf(source.RealPath(path), boundary)
		return comesBack || isLibrary(path)
	})
}

func unfollowed(path string) error {
	return fmt.Errorf("%s is not tested, since a search follows no symbolic link out of the repository; name it as a PATH or in a config", filepath.ToSlash(path))
}

// Unfollowed names each chart and config that a search has left behind a link, and that the run does not
// reach in another way.
func (p *Plan) Unfollowed() []error {
	var errs []error
	for _, path := range slices.Compact(slices.Sorted(slices.Values(p.outside))) {
		leadsThere := func(other string) bool { return other != "" && SameTarget(other, path) }
		if !slices.ContainsFunc(p.selections, func(s *selection) bool { return leadsThere(s.path) || slices.ContainsFunc(s.chosen, leadsThere) }) {
			errs = append(errs, unfollowed(path))
		}
	}
	return errs
}

// withoutSecondWays drops each chart with no config that a link led to, if the run also has it by another path.
func withoutSecondWays(selections []*selection) []*selection {
	if !slices.ContainsFunc(selections, func(s *selection) bool { return s.linked }) {
		return selections
	}
	taken := map[string]bool{}
	for _, s := range selections {
		for _, chartPath := range s.chosen {
			taken[source.RealPath(chartPath)] = taken[source.RealPath(chartPath)] || !s.linked
		}
	}
	var kept []*selection
	for _, s := range selections {
		if !s.linked {
			kept = append(kept, s)
		} else if target := source.RealPath(s.chosen[0]); !taken[target] {
			taken[target] = true
			kept = append(kept, s)
		}
	}
	return kept
}

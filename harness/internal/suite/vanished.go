package suite

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// IsGone reports whether the owner of a stored file can no longer be tested, even by naming it.
func IsGone(ownerPath, name string) bool {
	info, err := os.Stat(ownerPath)
	switch {
	case err != nil:
		return !Exists(ownerPath) || os.IsNotExist(err)
	case !info.IsDir():
		return false
	case !isNamedAfter(ownerPath, name):
		return false // the folder stands for the archives that are built into it
	case chart.IsChart(ownerPath):
		return isLibrary(ownerPath)
	}
	entries, _ := os.ReadDir(ownerPath) // with none to be seen, there is no archive
	holdsArchive := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isArchive(entry.Name()) })
	return !holdsArchive || Exists(filepath.Join(ownerPath, "templates"))
}

func isNamedAfter(folder, name string) bool {
	return slices.Contains(strings.Split(filepath.ToSlash(filepath.Dir(name)), "/"), segment(escape(filepath.Base(source.Absolute(folder)))))
}

// isUnbuilt reports whether a file is missing only because it has not been generated or fetched, which is so
// if Git ignores it.
func (p *orphanFinder) isUnbuilt(path string) bool {
	return p.unbuilt.Get(path, func() bool {
		target := source.RealPath(path)
		return !Exists(target) && git.IsIgnored(p.ctx, target)
	})
}

// mayReturn reports whether a build may bring back an owner that is gone.
func (p *orphanFinder) mayReturn(ownerPath, name string) bool {
	switch {
	case isNamedAfter(ownerPath, name):
		return p.isUnbuilt(filepath.Join(ownerPath, "Chart.yaml"))
	case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(ownerPath)):
		return p.isUnbuilt(ownerPath)
	}
	return true // it is a folder of archives, which no search finds
}

// searchOf returns the searched folder that holds a path.
func (p *orphanFinder) searchOf(path string) (string, bool) {
	i := slices.IndexFunc(p.searched, func(folder string) bool { return holds(folder, path) })
	if i < 0 {
		return "", false
	}
	return p.searched[i], true
}

// vanished makes an orphan of a file whose owner is gone. That owner can no longer prune, so a search of the
// folder that held it does.
func (p *orphanFinder) vanished(store snapshot.Store, name, ownerPath string) (Orphan, bool) {
	folder, searched := p.searchOf(ownerPath)
	if !searched || !IsGone(ownerPath, name) || p.mayReturn(ownerPath, name) {
		return Orphan{}, false
	}
	return Orphan{ChartUnderTest: &ChartUnderTest{Chart: folder, Store: store}, Name: name, ID: strings.TrimSuffix(name, ".yaml")}, true
}

// strays lists the orphans in the default snapshots folders that no chart of the run uses, as when the last has
// gone. Listed holds the absolute paths of the folders in use.
func (p *orphanFinder) strays(listed map[string]bool) ([]Orphan, error) {
	var orphans []Orphan
	for _, folder := range p.searched {
		if p.snapshots != "" || chart.IsChart(folder) {
			continue
		}
		for _, home := range homesOf(folder) {
			store := snapshot.Store{Folder: filepath.Join(home, defaultSnapshots), Checkout: home}
			if info, err := os.Lstat(store.Folder); err != nil || !info.IsDir() || listed[source.Absolute(store.Folder)] {
				continue
			}
			listed[source.Absolute(store.Folder)] = true
			owners, err := store.List(func(name string) bool { return isInOtherStore(listed, store, name) })
			if err != nil {
				return nil, err
			}
			for _, name := range slices.Sorted(maps.Keys(owners)) {
				if orphan, found := p.stray(store, name, filepath.Join(home, owners[name])); found {
					orphans = append(orphans, orphan)
				}
			}
		}
	}
	return orphans, nil
}

// isInOtherStore reports whether a file belongs to a listed store that lies inside this one.
func isInOtherStore(listed map[string]bool, store snapshot.Store, name string) bool {
	nearest, _ := source.FindAbove(store.Path(name), func(folder string) bool { return listed[source.Absolute(folder)] })
	return !samePath(nearest, store.Folder)
}

// homesOf lists the folders that may hold the default snapshots folder of a chart below a searched one.
func homesOf(folder string) []string {
	if repository, found := source.RepositoryOf(folder); found {
		return []string{repository}
	}
	var homes []string
	_ = visitTree(folder, chart.IsChart, func(path string, entry fs.DirEntry) { // the search has read them all
		if entry.IsDir() && entry.Name() == defaultSnapshots {
			homes = append(homes, filepath.Join(path, ".."))
		}
	})
	return homes
}

func (p *orphanFinder) stray(store snapshot.Store, name, ownerPath string) (Orphan, bool) {
	home := store.Checkout
	if _, inRepository := source.RepositoryOf(home); inRepository {
		return p.vanished(store, name, ownerPath)
	}
	// With no repository, a folder further down may be a copy. It is known to be none while its owner is there.
	isSearchedHome := slices.ContainsFunc(p.searched, func(folder string) bool { return samePath(folder, home) })
	if !isSearchedHome && !Exists(ownerPath) {
		return Orphan{}, false
	}
	folder, _, _ := strings.Cut(name, "/")
	if slices.ContainsFunc(p.ownerships, func(c ownership) bool { return c.Folder == folder }) {
		return Orphan{}, false
	}
	i := slices.IndexFunc(p.ownerships, func(c ownership) bool { return c.Whole && c.Config != "" && samePath(c.Config, ownerPath) })
	if i < 0 {
		return p.vanished(store, name, ownerPath)
	}
	return Orphan{ChartUnderTest: &ChartUnderTest{Chart: p.ownerships[i].Chart, Config: p.ownerships[i].Config, Store: store}, Name: name, ID: strings.TrimSuffix(name, ".yaml")}, true
}

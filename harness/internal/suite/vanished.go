package suite

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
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
	case !slices.Contains(strings.Split(filepath.ToSlash(filepath.Dir(name)), "/"), segment(escape(filepath.Base(source.Absolute(ownerPath))))):
		return false // the folder stands for the archives that are built into it
	case chart.IsChart(ownerPath):
		return isLibrary(ownerPath)
	}
	entries, _ := os.ReadDir(ownerPath) // with none to be seen, there is no archive
	holdsArchive := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isArchive(entry.Name()) })
	return !holdsArchive || Exists(filepath.Join(ownerPath, "templates"))
}

// searchOf returns the searched folder that holds a path.
func (p *Plan) searchOf(path string) (string, bool) {
	i := slices.IndexFunc(p.searched, func(folder string) bool { return holds(folder, path) })
	if i < 0 {
		return "", false
	}
	return p.searched[i], true
}

// vanished makes an orphan of a file whose owner is gone. That owner can no longer prune, so a search of the
// folder that held it does.
func (p *Plan) vanished(store snapshot.Store, name, ownerPath string) (Orphan, bool) {
	folder, searched := p.searchOf(ownerPath)
	if !searched || !IsGone(ownerPath, name) {
		return Orphan{}, false
	}
	return Orphan{Subject: &Subject{Chart: folder, Store: store}, Name: name, ID: strings.TrimSuffix(name, ".yaml")}, true
}

// strays lists the orphans in the snapshots folders that no chart of the run uses, as when the last has gone.
// Listed holds the absolute paths of the other folders.
func (p *Plan) strays(listed map[string]bool) ([]Orphan, error) {
	var orphans []Orphan
	for _, folder := range p.searched {
		root, inRepository := source.RepositoryOf(folder)
		if !inRepository {
			root = folder
		}
		_, done := source.FindAbove(root, func(above string) bool { return listed[source.Absolute(above)] })
		if done || p.snapshots != "" || chart.IsChart(folder) {
			continue
		}
		skip := func(folder string) bool { return listed[source.Absolute(folder)] || chart.IsChart(folder) }
		err := visitTree(root, skip, func(file string, entry fs.DirEntry) {
			if !entry.Type().IsRegular() || filepath.Ext(file) != ".yaml" {
				return
			}
			if orphan, found := p.stray(root, file); found {
				orphans = append(orphans, orphan)
			}
		})
		if err != nil {
			return nil, err
		}
		listed[source.Absolute(root)] = true
	}
	return orphans, nil
}

func (p *Plan) stray(root, file string) (Orphan, bool) {
	store, name := snapshot.Store{Folder: root}, source.Relative(root, file)
	owner, _ := store.Owner(name) // a file that cannot be read is not known to be a snapshot
	if owner == "" {
		return Orphan{}, false
	}
	// A project that was copied into this one counts its owners from a root of its own.
	_, lives := source.FindAbove(filepath.Dir(file), func(folder string) bool {
		return holds(root, folder) && !IsGone(filepath.Join(folder, owner), name)
	})
	if anchor, inRepository := source.RepositoryOf(file); inRepository {
		orphan, gone := p.vanished(store, name, filepath.Join(anchor, owner))
		return orphan, gone && !lives
	}
	// With no repository, only the default folder beside a chart says where its owners count from.
	above, below, isDefault := strings.Cut("/"+name, "/"+defaultSnapshots+"/")
	if !isDefault || slices.ContainsFunc(p.claims, func(c claim) bool { return strings.HasPrefix(below, c.Folder+"/") }) {
		return Orphan{}, false
	}
	ownerPath := filepath.Join(root, above, owner)
	if i := slices.IndexFunc(p.claims, func(c claim) bool { return c.Whole && c.Config != "" && samePath(c.Config, ownerPath) }); i >= 0 {
		return Orphan{Subject: &Subject{Chart: p.claims[i].Chart, Config: p.claims[i].Config, Store: store}, Name: name, ID: strings.TrimSuffix(name, ".yaml")}, true
	}
	return p.vanished(store, name, ownerPath)
}

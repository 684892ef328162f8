package suite

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A claim says which stored files one subject of the run answers for.
type claim struct {
	*Subject
	// inherits says that the files which the chart wrote with no config are now this config's.
	inherits bool
	versions map[string]bool // the suffixes of the names that ran
}

func (p *Plan) addClaim(s *selection, subject *Subject, cases []*Case) {
	c := claim{subject, s.discover || !s.named, map[string]bool{}}
	for _, each := range cases {
		c.versions[versionSuffix(each.Name)] = true
	}
	p.claims = append(p.claims, c)
}

func (p *Plan) answersFor(c claim, name, owner string) bool {
	inFolder := strings.HasPrefix(name, c.Folder+"/")
	switch {
	case name == c.CRDSnapshot():
		return owner == c.ChartOwner
	case !c.versions[versionSuffix(name)] && !strings.HasSuffix(name, crdSuffix):
		return false
	case owner == c.Owner && (inFolder || c.Whole && c.Config != ""), owner == c.ChartOwner && inFolder && c.inherits:
		return true
	}
	// An owner that was deleted can no longer prune, so a search of the folder that held it does.
	ownerPath := filepath.Join(c.Anchor, owner)
	return !Exists(ownerPath) && slices.ContainsFunc(p.searched, func(folder string) bool {
		_, inside := source.Within(folder, ownerPath)
		return inside
	})
}

// Exists reports whether there is a file or a folder at a path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// An Orphan is a snapshot that no case of its owner makes any more.
type Orphan struct {
	*Subject
	Name string
	// ID is what --run is held against.
	ID string
	// Twin is the name of a case that reaches this file, because the file system ignores letter case.
	Twin string
}

// twinOf looks among wanted paths, by their lower case, for another spelling of a file's.
func twinOf(store snapshot.Store, name string, wanted map[string]string) string {
	path := source.Absolute(store.Path(name))
	own, _ := os.Lstat(path) // SameFile says no to what is missing
	other, _ := os.Lstat(wanted[strings.ToLower(path)])
	if !os.SameFile(own, other) {
		return ""
	}
	return source.Relative(store.Folder, wanted[strings.ToLower(path)])
}

// Orphans lists the files that the run answers for and does not want. Wanted holds absolute paths.
func (p *Plan) Orphans(wanted map[string]bool) ([]Orphan, error) {
	orphans, listed, folded := slices.Clone(p.abandoned), map[string]bool{}, map[string]string{}
	for path, isWanted := range wanted {
		if isWanted {
			folded[strings.ToLower(path)] = path
		}
	}
	for _, first := range p.claims {
		folder := source.Absolute(first.Store.Folder)
		if listed[folder] {
			continue
		}
		listed[folder] = true
		owners, err := first.Store.List(func(name string) bool { return wanted[snapshot.Store{Folder: folder}.Path(name)] })
		if err != nil {
			return nil, err
		}
		for _, name := range slices.Sorted(maps.Keys(owners)) {
			if slices.ContainsFunc(p.disclaimed, func(s *Subject) bool { return strings.HasPrefix(name, s.Folder+"/") }) {
				continue
			}
			answers := func(c claim) bool { return samePath(c.Store.Folder, folder) && p.answersFor(c, name, owners[name]) }
			// Of a config's charts, the one in whose folder the file lies is the one to name.
			i := slices.IndexFunc(p.claims, func(c claim) bool { return strings.HasPrefix(name, c.Folder+"/") && answers(c) })
			if i < 0 {
				i = slices.IndexFunc(p.claims, answers)
			}
			if i >= 0 {
				orphans = append(orphans, Orphan{p.claims[i].Subject, name, strings.TrimSuffix(name, ".yaml"), twinOf(first.Store, name, folded)})
			}
		}
	}
	return orphans, nil
}

// Tidy removes what a killed update has left in the run's stores.
func (p *Plan) Tidy() {
	done := map[string]bool{}
	for _, c := range p.claims {
		if !done[c.Store.Folder] {
			done[c.Store.Folder] = true
			c.Store.Tidy()
		}
	}
}

// Disclaim makes the run leave a subject's stored files alone.
func (p *Plan) Disclaim(subject *Subject) { p.disclaimed = append(p.disclaimed, subject) }

package suite

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An ownership says which stored files one chart under test of the run answers for.
type ownership struct {
	*ChartUnderTest
	// inherits says that the files which the chart wrote with no config are now this config's.
	inherits bool
	versions map[string]bool // the suffixes of the names that ran
	config   *config
}

type ownedFolder struct {
	config        *config
	store, folder string
}

func (p *Plan) addOwnership(s *selection, tested *ChartUnderTest, cases []*Case) {
	c := ownership{tested, s.discover || !s.named, map[string]bool{}, s.config}
	for _, each := range cases {
		c.versions[snapshot.VersionSuffix(each.Name)] = true
	}
	p.ownerships = append(p.ownerships, c)
	p.owned[ownedFolder{s.config, source.Absolute(tested.Store.Folder), tested.Folder}] = true
}

// addOwnershipOfReleases makes one of a config's releases answer for the files of all.
func (p *Plan) addOwnershipOfReleases(s *selection, cases []*Case) {
	if len(cases) == 0 {
		return
	}
	p.addOwnership(s, cases[0].ChartUnderTest, cases)
	for _, c := range cases {
		folder, _, _ := strings.Cut(c.Folder, "/")
		p.owned[ownedFolder{s.config, source.Absolute(c.Store.Folder), folder}] = true
	}
}

func (p *orphanFinder) answersFor(c ownership, name, owner string) bool {
	folder, _, _ := strings.Cut(name, "/")
	if c.Declared != nil {
		return c.Whole && owner == c.Owner && c.versions[snapshot.VersionSuffix(name)] && !strings.HasSuffix(name, crdSuffix)
	}
	if folder != c.Folder {
		return owner == c.Owner && c.Config != "" && p.hasDropped(c, folder)
	}
	ownedByChart := owner == c.ChartOwner || SameTarget(filepath.Join(c.Anchor, owner), c.Chart)
	switch {
	case name == c.CRDSnapshot():
		return ownedByChart
	case len(c.versions) == 0: // no job, for any version, has a case of this chart under test
		return owner == c.Owner
	}
	return c.versions[snapshot.VersionSuffix(name)] && (owner == c.Owner || ownedByChart && c.inherits)
}

// hasDropped reports whether a config has no chart of a folder name any more, in the part of it that is run.
func (p *orphanFinder) hasDropped(c ownership, folder string) bool {
	if p.owned[ownedFolder{c.config, source.Absolute(c.Store.Folder), folder}] {
		return false
	}
	// A snapshot does not say which glob led to its chart, so the chart must be one to build under each.
	mayBeGone := func(parent string) bool { return !p.isUnbuilt(filepath.Join(parent, folder, "Chart.yaml")) }
	if len(c.config.globbed) > 0 && !slices.ContainsFunc(c.config.globbed, mayBeGone) {
		return false
	}
	if c.Whole {
		return true
	}
	neighbour := filepath.Join(c.Chart, "..", folder)
	_, searched := p.searchOf(neighbour)
	return searched && Exists(neighbour) && !slices.ContainsFunc(c.config.charts, func(chartPath string) bool {
		name, _ := describeChart(chartPath)
		return name == folder
	})
}

// Exists reports whether there is a file or a folder at a path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// An Orphan is a snapshot that no case of its owner makes any more.
type Orphan struct {
	*ChartUnderTest
	Name string
	// ID is what --run is held against.
	ID string
	// OtherSpelling is the name of a case that reaches this file, because the file system ignores letter case.
	OtherSpelling string
}

// otherSpelling looks among wanted paths, by their lower case, for another spelling of a file's.
func otherSpelling(store snapshot.Store, name string, wanted map[string]string) string {
	path := source.Absolute(store.Path(name))
	own, _ := os.Lstat(path) // SameFile says no to what is missing
	other, _ := os.Lstat(wanted[strings.ToLower(path)])
	if !os.SameFile(own, other) {
		return ""
	}
	return source.Relative(store.Folder, wanted[strings.ToLower(path)])
}

// Orphans lists the files that the run answers for and does not want. Wanted holds absolute paths. The files
// of the charts to skip are left alone. A file of copies in the list is an orphan only if no snapshot needs it.
func (p *Plan) Orphans(ctx context.Context, wanted map[string]bool, skip []*ChartUnderTest) ([]Orphan, error) {
	return (&orphanFinder{Plan: p, ctx: ctx}).find(wanted, skip)
}

// An orphanFinder is one search for orphans.
type orphanFinder struct {
	*Plan
	ctx     context.Context
	unbuilt memo.Map[string, bool]
}

func (p *orphanFinder) find(wanted map[string]bool, skip []*ChartUnderTest) ([]Orphan, error) {
	orphans, listed, folded := slices.Clone(p.abandoned), map[string]bool{}, map[string]string{}
	for path, isWanted := range wanted {
		if isWanted {
			folded[strings.ToLower(path)] = path
		}
	}
	for _, first := range p.ownerships {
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
			ownerPath := filepath.Join(first.Anchor, owners[name])
			if slices.ContainsFunc(skip, func(s *ChartUnderTest) bool { return strings.HasPrefix(name, s.Folder+"/") }) {
				continue
			}
			answers := func(c ownership) bool { return samePath(c.Store.Folder, folder) && p.answersFor(c, name, owners[name]) }
			// Of a config's charts, the one in whose folder the file lies is the one to name.
			i := slices.IndexFunc(p.ownerships, func(c ownership) bool { return strings.HasPrefix(name, c.Folder+"/") && answers(c) })
			if i < 0 {
				i = slices.IndexFunc(p.ownerships, answers)
			}
			orphan, found := p.vanished(first.Store, name, ownerPath)
			if i >= 0 {
				orphan, found = Orphan{ChartUnderTest: p.ownerships[i].ChartUnderTest, Name: name, ID: strings.TrimSuffix(name, ".yaml")}, true
			}
			if found {
				orphan.OtherSpelling = otherSpelling(first.Store, name, folded)
				orphans = append(orphans, orphan)
			}
		}
	}
	strays, err := p.strays(listed)
	return withCRDs(append(orphans, strays...), wanted), err
}

// withCRDs adds the snapshot of CRDs to the orphans of a chart that leaves nothing else. The chart owns that
// file, so a config that drops the chart does not answer for it.
func withCRDs(orphans []Orphan, wanted map[string]bool) []Orphan {
	isOrphan, done := map[string]bool{}, map[string]bool{}
	for _, orphan := range orphans {
		isOrphan[source.Absolute(orphan.Store.Path(orphan.Name))] = true
	}
	for _, orphan := range slices.Clone(orphans) {
		folder, _, _ := strings.Cut(orphan.Name, "/")
		name := folder + crdSuffix
		file := source.Absolute(orphan.Store.Path(name))
		if _, planned := wanted[file]; planned || done[file] || isOrphan[file] || !Exists(file) {
			continue
		}
		done[file] = true
		chartStore := snapshot.Store{Folder: filepath.Dir(file)}
		left, err := chartStore.List(func(name string) bool { return isOrphan[chartStore.Path(name)] || snapshot.IsCopies(name) })
		if _, isOurs := left[filepath.Base(file)]; err == nil && isOurs && len(left) == 1 {
			orphans = append(orphans, Orphan{ChartUnderTest: orphan.ChartUnderTest, Name: name, ID: strings.TrimSuffix(name, ".yaml")})
		}
	}
	return orphans
}

// Tidy removes what a killed update has left in the run's stores.
func (p *Plan) Tidy() {
	done := map[string]bool{}
	for _, c := range p.ownerships {
		if !done[c.Store.Folder] {
			done[c.Store.Folder] = true
			c.Store.Tidy()
		}
	}
}

// CheckOwner refuses a stored file that an update must not replace: one that is no snapshot, or another config's.
func (s *ChartUnderTest) CheckOwner(file *source.File) error {
	header := snapshot.ReadHeader(file.Text)
	if err := header.Check(file); err != nil {
		return err
	}
	ownerPath := filepath.Join(s.Anchor, header.Owner)
	if header.Owner != "" && header.Owner != s.Owner && header.Owner != s.ChartOwner && !IsGone(ownerPath, file.Path) && !SameTarget(ownerPath, s.Chart) {
		return source.Errorf(file.At(1, 1), "the snapshot belongs to %s, and two cases cannot share a file; update that first, or delete the file", ownerPath)
	}
	return nil
}

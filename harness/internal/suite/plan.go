package suite

import (
	"cmp"
	"path/filepath"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Plan is the cases of a run, and the snapshots that the run answers for.
type Plan struct {
	// Paths are those that the plan was made from.
	Paths   []string
	Entries []Entry

	flags      Settings
	snapshots  string
	ownerships []ownership
	owned      map[ownedFolder]bool
	selections []*selection
	// searched holds the folders among the paths, and outside what lies behind the links that leave them.
	searched, outside []string
	abandoned         []Orphan
	// suiteFiles holds each chart and suite file that is in the plan, since several configs may name one.
	suiteFiles map[[2]string]bool
	// ways is as in linked, for all searches.
	ways map[string]string

	// Family and Parents fill these, by absolute path.
	sourcesIn memo.Map[string, map[string][]string]
	configsIn memo.Map[string, []string]
	opened    memo.Map[string, openedConfig]
	read      memo.Map[string, struct{}]
}

const defaultSnapshots = "snapshots"

// NewPlan finds the cases that the paths stand for. Snapshots, if set, replaces every snapshots folder.
func NewPlan(paths []string, flags Settings, snapshots string) (*Plan, error) {
	p := &Plan{Paths: paths, flags: flags, snapshots: snapshots, suiteFiles: map[[2]string]bool{}, owned: map[ownedFolder]bool{}, ways: map[string]string{}}
	var selections []*selection
	for _, path := range paths {
		found, err := p.selectPath(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		selections = mergeSelections(selections, found)
	}
	p.selections = withoutSecondWays(selections)
	for _, s := range p.selections {
		if s.path != "" {
			if err := cmp.Or(s.read(), s.checkSize(), s.checkSuiteGlobs()); err != nil {
				return nil, err
			}
			if err := p.addReleases(s); err != nil {
				return nil, err
			}
		}
		for _, chartPath := range s.chosen {
			if err := p.addChart(s, chartPath); err != nil {
				return nil, err
			}
		}
	}
	p.Entries = WithoutInstalledDefaults(p.Entries)
	return p, p.checkNames()
}

// Again makes the plan anew, from the files as they are now.
func (p *Plan) Again() (*Plan, error) { return NewPlan(p.Paths, p.flags, p.snapshots) }

// describeChart names a chart's snapshot folder after its own. An archive's name holds its version, and a
// checkout's differs between machines, so those go by the name in Chart.yaml.
func describeChart(chartPath string) (string, chart.Info) {
	info, name := chart.ReadMetadata(chartPath), filepath.Base(source.Absolute(chartPath))
	if repository, ok := source.RepositoryOf(chartPath); info.IsArchive || ok && samePath(repository, chartPath) {
		name = info.Name
	}
	return segment(escape(name)), info
}

func (p *Plan) newChartUnderTest(s *selection, chartPath string) (*ChartUnderTest, chart.Info) {
	tested := &ChartUnderTest{Chart: chartPath, Config: s.path, Extended: s.extended, PinVersion: s.pinVersion, Use: ForSnapshots, Policy: s.policy}
	tested.Layout, tested.CRDContent = s.layout, s.settings.Content.ForCRDs()
	tested.Ways = p.waysTo(s.path, chartPath)
	tested.Whole = s.isWhole()
	var info chart.Info
	tested.Folder, info = describeChart(chartPath)
	if tested.Published = s.published[chartPath]; tested.IsPublished() {
		tested.Folder = s.folderOf(chartPath)
	}
	p.chooseStore(s, tested, filepath.Join(chartPath, ".."))
	ownChart := chartPath
	if tested.IsPublished() {
		ownChart = s.path
	} else if info.IsArchive {
		ownChart = filepath.Dir(chartPath) // its own name changes with every version
	}
	tested.ChartOwner = source.Relative(tested.Anchor, ownChart)
	tested.Owner = source.Relative(tested.Anchor, cmp.Or(s.path, ownChart))
	return tested, info
}

// chooseStore gives a chart under test its store and its anchor. Outside a Git repository, a folder stands for that.
func (p *Plan) chooseStore(s *selection, tested *ChartUnderTest, withoutRepository string) {
	owner := cmp.Or(s.path, tested.Chart)
	home, inRepository := source.RepositoryOf(owner)
	if !inRepository {
		home = withoutRepository
	}
	tested.Store.Folder = cmp.Or(p.snapshots, s.snapshots, filepath.Join(home, defaultSnapshots))
	if p.snapshots == "" {
		tested.Store.Checkout = home
	}
	// Owners must read the same on every machine.
	tested.Anchor = home
	if beside := filepath.Join(tested.Store.Folder, ".."); !inRepository {
		if _, below := source.Within(beside, owner); below {
			tested.Anchor = beside
		}
	}
}

func (p *Plan) addChart(s *selection, chartPath string) error {
	tested, info := p.newChartUnderTest(s, chartPath)
	suiteFiles := s.suiteFiles(chartPath)
	cases, err := s.casesOf(tested, info, p.flags, len(suiteFiles) > 0)
	if err != nil {
		return err
	}
	p.Entries = append(p.Entries, Entries(cases)...)
	p.addOwnership(s, tested, cases)
	p.addSuites(s.config, tested, s.settings.with(p.flags), suiteFiles)
	return nil
}

package suite

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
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

// A selection is a config, and which of its charts are to run.
type selection struct {
	*config
	chosen []string
	// named says that the config was asked for by name, so other configs of its charts are unknown.
	named bool
	// linked marks a chart with no config that only a symbolic link has led to.
	linked bool
}

func bareSelection(chartPath string) *selection {
	only := []string{chartPath}
	return &selection{config: &config{charts: only, discover: true, pinVersion: true}, chosen: only}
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
		}
		for _, chartPath := range s.chosen {
			if err := p.addChart(s, chartPath); err != nil {
				return nil, err
			}
		}
	}
	return p, p.checkNames()
}

// Again makes the plan anew, from the files as they are now.
func (p *Plan) Again() (*Plan, error) { return NewPlan(p.Paths, p.flags, p.snapshots) }

func mergeSelections(selections, more []*selection) []*selection {
	key := func(s *selection) string { return source.Absolute(cmp.Or(s.path, s.charts[0])) }
	for _, s := range more {
		i := slices.IndexFunc(selections, func(other *selection) bool { return key(other) == key(s) })
		if i < 0 {
			selections = append(selections, s)
			continue
		}
		selections[i].linked = selections[i].linked && s.linked
		for _, chartPath := range s.chosen {
			if !slices.ContainsFunc(selections[i].chosen, func(other string) bool { return samePath(other, chartPath) }) {
				selections[i].chosen = append(selections[i].chosen, chartPath)
			}
		}
	}
	return selections
}

func (p *Plan) selectPath(path string) ([]*selection, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, source.PathError(path, err)
	}
	if filepath.Base(path) == "Chart.yaml" {
		return p.selectPath(filepath.Dir(path))
	}
	if !info.IsDir() && !isArchive(path) {
		c, err := openConfig(path)
		if err != nil {
			return nil, err
		}
		return []*selection{{config: c, chosen: c.charts, named: true}}, nil
	}
	var direct contents
	var behind linked
	if info.IsDir() {
		if direct, err = search(path, skipNothing); err != nil {
			return nil, err
		}
		if behind, err = p.followLinks(path, direct); err != nil {
			return nil, err
		}
		p.searched = append(p.searched, path)
	}
	found := reach{charts: []string{path}, inside: direct.configs, around: behind.configs}
	if requireChart(path) != nil {
		found = reach{folder: path, charts: withoutLibraries(direct.charts), linked: behind.charts, inside: append(direct.configs, behind.configs...)}
		p.outside = append(p.outside, behind.outside...)
	}
	if len(found.charts)+len(direct.links) > 0 {
		around, err := p.configsAround(path)
		if err != nil {
			return nil, err
		}
		found.around = append(found.around, around...)
	}
	// The configs around a link are not always those around its target.
	if tree, inside := treeOf(source.RealPath(path), linkBoundary(path)); inside && isBehindLink(tree, path) {
		for _, chartPath := range found.charts {
			p.ways[source.RealPath(chartPath)] = chartPath
		}
		around, err := p.configsAround(directPath(tree, path))
		if err != nil {
			return nil, err
		}
		found.around = append(found.around, around...)
	}
	return found.selections()
}

// A reach is what one path leads to.
type reach struct {
	// folder is the path, unless that is a chart.
	folder         string
	charts, linked []string
	// inside and around are configs.
	inside, around []string
}

// chartsOf picks the charts of a config that lies around the path. Where a link leads to one, the config's own
// way to it gives the cases their names.
func (r reach) chartsOf(c *config) []string {
	own := map[string]bool{}
	for _, chartPath := range c.charts {
		own[source.Absolute(chartPath)] = true
	}
	var chosen []string
	unmatched := map[string]bool{} // by real path
	for i, found := range slices.Concat(r.charts, r.linked) {
		if own[source.Absolute(found)] {
			chosen = append(chosen, found)
		}
		if !own[source.Absolute(found)] || i >= len(r.charts) {
			unmatched[source.RealPath(found)] = true
		}
	}
	for _, chartPath := range c.charts {
		isReached := unmatched[source.RealPath(chartPath)] || r.folder != "" && isBehindLink(r.folder, chartPath)
		if isReached && !slices.ContainsFunc(chosen, func(other string) bool { return samePath(chartPath, other) }) {
			chosen = append(chosen, chartPath)
		}
	}
	return chosen
}

// selections takes the configs inside the path whole, those around it for the charts inside, and
// the charts that no config names.
func (r reach) selections() ([]*selection, error) {
	var selections []*selection
	// A link of another name has cases of its own, beside those that a config gives its target.
	key := func(chartPath string) [2]string {
		return [2]string{source.RealPath(chartPath), filepath.Base(source.Absolute(chartPath))}
	}
	named, opened := map[[2]string]bool{}, map[string]bool{}
	var configs []*config
	for i, path := range slices.Concat(r.inside, r.around) {
		// A config's paths start from its folder, so links to one file from several folders are several configs.
		file := filepath.Join(source.RealPath(filepath.Dir(path)), filepath.Base(path))
		if opened[file] {
			continue
		}
		opened[file] = true
		c, err := openConfig(path)
		if err != nil {
			return nil, err
		}
		configs = append(configs, c)
		s := &selection{config: c, chosen: c.charts}
		if i >= len(r.inside) {
			s.chosen = r.chartsOf(c)
		}
		for _, chartPath := range s.chosen {
			named[key(chartPath)] = true
		}
		if len(s.chosen) > 0 {
			selections = append(selections, s)
		}
	}
	for i, chartPath := range slices.Concat(r.charts, r.linked) {
		isExcluded := r.folder != "" && slices.ContainsFunc(configs, func(c *config) bool { return c.excludes(chartPath) })
		if !named[key(chartPath)] && !isExcluded {
			s := bareSelection(chartPath)
			s.linked = i >= len(r.charts)
			selections = append(selections, s)
		}
	}
	return selections, nil
}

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
	tested.Ways = p.waysTo(s.path, chartPath)
	tested.Whole = len(s.chosen) == len(s.charts)
	var info chart.Info
	tested.Folder, info = describeChart(chartPath)
	if tested.Published = s.published[chartPath]; tested.IsPublished() {
		tested.Folder = s.folderOf(chartPath)
	}
	owner := cmp.Or(s.path, chartPath)
	home, inRepository := source.RepositoryOf(owner)
	if !inRepository {
		home = filepath.Join(chartPath, "..")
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

// conventions are where chart repositories keep value files, and the names that those give their cases.
var conventions = []struct {
	glob string
	name *regexp.Regexp
}{
	{"ci/*-values.y*ml", regexp.MustCompile(`^(.*)-values\.ya?ml$`)},
	{"examples/*/values.y*ml", regexp.MustCompile(`^(.*)/values\.ya?ml$`)},
}

const defaultsName = "defaults"

func discover(info chart.Info) ([]*definition, error) {
	found := []*definition{{name: defaultsName, snapshot: true}}
	for _, convention := range conventions {
		for _, name := range info.Glob(convention.glob) {
			match := convention.name.FindStringSubmatch(name)
			if match == nil {
				continue
			}
			file, err := info.Read(name)
			if err != nil {
				return nil, err
			}
			d := &definition{name: caseName(match[1]), at: file.Whole(), snapshot: true}
			d.settings.Overrides.Layers = []*values.Layer{values.Parse(file)}
			found = append(found, d)
		}
	}
	return found, nil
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

// casesOf lists the cases of one of the selection's charts, without the tests of its suites.
func (s *selection) casesOf(tested *ChartUnderTest, info chart.Info, flags Settings, hasSuites bool) ([]*Case, error) {
	definitions, chartPath := s.cases, tested.Chart
	if s.discover {
		discovered, err := discover(info)
		if err != nil {
			return nil, err
		}
		// A config's own case takes the place of a discovered one with its name.
		discovered = slices.DeleteFunc(discovered, func(d *definition) bool {
			return slices.ContainsFunc(s.cases, func(own *definition) bool { return own.name == d.name && len(own.axes) == 0 })
		})
		definitions = slices.Concat(discovered, s.cases)
	}
	var cases []*Case
	for _, d := range definitions {
		for _, c := range d.cells() {
			settings := defaultSettings.with(s.settings).with(d.settings).with(Settings{Overrides: values.Overrides{Layers: d.layersOf(c)}}).with(flags)
			base := Case{
				ChartUnderTest: tested, Settings: settings, Name: d.nameOf(c), Snapshot: d.snapshot, At: d.at,
				KubeVersion: schema.MinorVersion(snapshot.DefaultKubeMinor),
				Optional:    d.name == defaultsName && d.at.File == nil && (len(definitions) > 1 || hasSuites),
				Asserts:     applicable(d.asserts, c, chartPath), Expect: applicable(d.expect, c, chartPath),
			}
			if !slices.ContainsFunc(base.Asserts, (*assert.Assertion).ExpectsFailure) {
				base.Asserts = append(applicable(s.asserts, c, chartPath), base.Asserts...)
			}
			base.BothHelms = len(s.settings.with(d.settings).HelmVersions) > 1
			cases = append(cases, base.versions()...)
		}
	}
	return cases, nil
}

// versions makes a case for each version of Kubernetes and of Helm. Helm 3 has no suffix.
func (c *Case) versions() []*Case {
	forKubes := []*Case{c}
	if len(c.KubeVersions) > 0 {
		forKubes = nil
	}
	for _, version := range c.KubeVersions {
		versioned := *c
		versioned.Name, versioned.KubeVersion = c.Name+"@k"+version.String(), version
		forKubes = append(forKubes, &versioned)
	}
	if len(c.HelmVersions) == 0 {
		return forKubes
	}
	var cases []*Case
	for _, forKube := range forKubes {
		for i, major := range c.HelmVersions {
			versioned := *forKube
			if versioned.HelmVersions = c.HelmVersions[i : i+1]; major == 4 {
				versioned.Name += "@helm4"
			} else { // only the case of Helm 4 can have that finding
				versioned.Expect = slices.DeleteFunc(slices.Clone(c.Expect), func(e Expectation) bool { return e.Rule == rules.HelmDifference.ID })
			}
			cases = append(cases, &versioned)
		}
	}
	return cases
}

func applicable[T any](list []conditional[T], c cell, chartPath string) []T {
	if list == nil {
		return nil
	}
	items := []T{}
	for _, entry := range list {
		if entry.when.matches(c) && entry.appliesTo(chartPath) {
			items = append(items, entry.item)
		}
	}
	return items
}

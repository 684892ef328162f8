package suite

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/validate"
	"github.com/chartrig/chartrig/harness/internal/values"
)

// A Plan is the cases of a run, and the snapshots that the run answers for.
type Plan struct {
	Cases []*Case

	flags      Settings
	snapshots  string
	claims     []claim
	searched   []string
	disclaimed []*Subject
	abandoned  []Orphan
	// suiteFiles holds each chart and suite file that is in the plan, since several configs may name one.
	suiteFiles map[[2]string]bool
}

// A selection is a config, and which of its charts are to run.
type selection struct {
	*config
	chosen []string
	// named says that the config was asked for by name, so other configs of its charts are unknown.
	named bool
}

// NewPlan finds the cases that the paths stand for. Snapshots, if set, replaces every snapshots folder.
func NewPlan(paths []string, flags Settings, snapshots string) (*Plan, error) {
	p := &Plan{flags: flags, snapshots: snapshots, suiteFiles: map[[2]string]bool{}}
	var selections []*selection
	for _, path := range paths {
		found, err := p.selectPath(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		selections = mergeSelections(selections, found)
	}
	for _, s := range selections {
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

func mergeSelections(selections, more []*selection) []*selection {
	key := func(s *selection) string { return source.Absolute(cmp.Or(s.path, s.charts[0])) }
	for _, s := range more {
		i := slices.IndexFunc(selections, func(other *selection) bool { return key(other) == key(s) })
		if i < 0 {
			selections = append(selections, s)
			continue
		}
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
	var inside, charts []string
	if info.IsDir() {
		if inside, charts, err = search(path, func(string) bool { return false }); err != nil {
			return nil, err
		}
	}
	if requireChart(path) == nil {
		charts = []string{path}
	} else {
		charts = slices.DeleteFunc(charts, func(found string) bool { return chart.Peek(found).Library })
		p.searched = append(p.searched, path)
	}
	var around []string
	if len(charts) > 0 {
		if around, err = configsAround(path); err != nil {
			return nil, err
		}
	}
	return selectConfigs(inside, around, charts)
}

// selectConfigs takes the configs inside a path whole, those around it for the charts inside, and
// the charts that no config names.
func selectConfigs(inside, around, charts []string) ([]*selection, error) {
	var selections []*selection
	named := map[string]bool{}
	for i, path := range slices.Concat(inside, around) {
		c, err := openConfig(path)
		if err != nil {
			return nil, err
		}
		s := &selection{config: c, chosen: c.charts}
		if i >= len(inside) {
			s.chosen = slices.DeleteFunc(slices.Clone(charts), func(found string) bool {
				return !slices.ContainsFunc(c.charts, func(own string) bool { return samePath(own, found) })
			})
		}
		for _, chartPath := range s.chosen {
			named[source.Absolute(chartPath)] = true
		}
		if len(s.chosen) > 0 {
			selections = append(selections, s)
		}
	}
	for _, chartPath := range charts {
		if only := []string{chartPath}; !named[source.Absolute(chartPath)] {
			selections = append(selections, &selection{config: &config{charts: only, discover: true, pinVersion: true}, chosen: only})
		}
	}
	return selections, nil
}

// describeChart names a chart's snapshot folder after its own. An archive's name holds its version, and a
// checkout's differs between machines, so those go by the name in Chart.yaml.
func describeChart(chartPath string) (string, chart.Info) {
	info, name := chart.Peek(chartPath), filepath.Base(source.Absolute(chartPath))
	if repository, ok := source.RepositoryOf(chartPath); info.IsArchive || ok && samePath(repository, chartPath) {
		name = info.Name
	}
	return segment(escape(name)), info
}

func (p *Plan) newSubject(s *selection, chartPath string) (*Subject, chart.Info) {
	subject := &Subject{Chart: chartPath, Config: s.path, PinVersion: s.pinVersion, Policy: s.policy}
	subject.Whole = len(s.chosen) == len(s.charts)
	var info chart.Info
	subject.Folder, info = describeChart(chartPath)
	owner := cmp.Or(s.path, chartPath)
	home, inRepository := source.RepositoryOf(owner)
	if !inRepository {
		home = filepath.Join(chartPath, "..")
	}
	subject.Store.Folder = cmp.Or(p.snapshots, s.snapshots, filepath.Join(home, "snapshots"))
	if p.snapshots == "" {
		subject.Store.Checkout = home
	}
	// Owners must read the same on every machine.
	subject.Anchor = home
	if beside := filepath.Join(subject.Store.Folder, ".."); !inRepository {
		if _, below := source.Within(beside, owner); below {
			subject.Anchor = beside
		}
	}
	ownChart := chartPath
	if info.IsArchive {
		ownChart = filepath.Dir(chartPath) // its own name changes with every version
	}
	subject.ChartOwner = source.Relative(subject.Anchor, ownChart)
	subject.Owner = source.Relative(subject.Anchor, cmp.Or(s.path, ownChart))
	return subject, info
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
	subject, info := p.newSubject(s, chartPath)
	definitions := s.cases
	if s.discover {
		discovered, err := discover(info)
		if err != nil {
			return err
		}
		// A config's own case takes the place of a discovered one with its name.
		discovered = slices.DeleteFunc(discovered, func(d *definition) bool {
			return slices.ContainsFunc(s.cases, func(own *definition) bool { return own.name == d.name && len(own.axes) == 0 })
		})
		definitions = slices.Concat(discovered, s.cases)
	}
	first, suiteFiles := len(p.Cases), s.suiteFiles(chartPath)
	for _, d := range definitions {
		for _, c := range d.cells() {
			settings := defaultSettings.with(s.settings).with(d.settings).with(Settings{Overrides: values.Overrides{Layers: d.layersOf(c)}}).with(p.flags)
			base := Case{
				Subject: subject, Settings: settings, Name: d.nameOf(c), Snapshot: d.snapshot, At: d.at,
				KubeVersion: validate.MinorVersion(snapshot.DefaultKubeMinor),
				Optional:    d.name == defaultsName && d.at.File == nil && len(definitions)+len(suiteFiles) > 1,
				Asserts:     applicable(d.asserts, c, chartPath), Expect: applicable(d.expect, c, chartPath),
			}
			if !slices.ContainsFunc(base.Asserts, (*assert.Assertion).ExpectsFailure) {
				base.Asserts = append(applicable(s.asserts, c, chartPath), base.Asserts...)
			}
			base.BothHelms = len(s.settings.with(d.settings).HelmVersions) > 1
			p.Cases = append(p.Cases, base.versions()...)
		}
	}
	p.addClaim(s, subject, p.Cases[first:])
	p.addSuites(s.config, subject, s.settings.with(p.flags), suiteFiles)
	return nil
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

package suite

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Family lists the cases of every chart that has a chart under test's folder name, from all configs, whether they are
// in the plan or not. It has the versions that the configs name, so it is the same in the jobs for each
// version. The tests of suites are not among them.
func (p *Plan) Family(tested *ChartUnderTest) ([]*Case, error) {
	if tested.Declared != nil { // a release has one config
		return nil, nil
	}
	configs, err := p.configsNear(tested)
	if err != nil {
		return nil, err
	}
	// A config that no search finds, by its name or its place, is known from the snapshots that it owns.
	owners, err := snapshot.Store{Folder: tested.Store.Path(tested.Folder)}.List(func(name string) bool { return "/"+name == crdSuffix || snapshot.IsCopies(name) })
	if err != nil {
		return nil, err
	}
	var family []*selection
	if slices.Contains(slices.Collect(maps.Values(owners)), tested.ChartOwner) {
		family = append(family, bareSelection(tested.Chart))
	}
	searchable := len(configs)
	for _, owner := range slices.Compact(slices.Sorted(maps.Values(owners))) {
		path := filepath.Join(tested.Anchor, owner)
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			configs = append(configs, path)
		}
	}
	for _, s := range p.selections {
		if s.path != "" {
			configs = append(configs, s.path)
		}
	}
	var configured []*selection
	seen := map[string]bool{}
	for i, path := range configs {
		if seen[source.Absolute(path)] {
			continue
		}
		seen[source.Absolute(path)] = true
		s, err := p.selectFolder(path, tested.Folder)
		if err != nil {
			return nil, err
		}
		if i < searchable && slices.ContainsFunc(s.chosen, func(other string) bool { return SameTarget(other, tested.Chart) }) {
			family = nil // the config inherits what the chart wrote with none
		}
		configured = append(configured, s)
	}
	if tested.Config == "" {
		family = []*selection{bareSelection(tested.Chart)}
	}
	return p.familyCases(append(family, configured...))
}

func (p *Plan) familyCases(family []*selection) ([]*Case, error) {
	flags := p.flags
	flags.KubeVersions, flags.HelmVersions = nil, nil
	var all []*Case
	for _, s := range family {
		for _, chartPath := range s.chosen {
			tested, info := p.newChartUnderTest(s, chartPath)
			cases, err := s.casesOf(tested, info, flags, false)
			if err != nil {
				return nil, err
			}
			all = append(all, cases...)
		}
	}
	return all, nil
}

// Includes reports whether the plan has a chart under test's chart under that chart under test's config.
func (p *Plan) Includes(tested *ChartUnderTest) bool {
	return slices.ContainsFunc(p.ownerships, func(c ownership) bool {
		return c.Folder == tested.Folder && SameTarget(c.Chart, tested.Chart) && SameTarget(cmp.Or(c.Config, c.Chart), cmp.Or(tested.Config, tested.Chart))
	})
}

// treeAround is the tree in which other configs and charts may have to do with a chart under test: its Git repository or,
// with none, the nearest folder that holds the chart's neighbours and its config. That is the working folder if
// it lies further up.
func treeAround(tested *ChartUnderTest) (root string, inRepository bool) {
	if repository, found := source.RepositoryOf(tested.Chart); found {
		return repository, true
	}
	root = filepath.Join(tested.Chart, "..")
	if holds(".", root) && !isTop(".") {
		root = "."
	}
	common, found := source.FindAbove(root, func(folder string) bool { return holds(folder, cmp.Or(tested.Config, tested.Chart)) })
	if found && !isTop(common) {
		root = common
	}
	if isTop(root) { // a whole disk is too much to search
		root = tested.Chart
	}
	return root, false
}

func isTop(folder string) bool { return samePath(folder, filepath.Join(folder, "..")) }

func isUnreadable(folder string) bool {
	opened, err := os.Open(folder)
	return err != nil || opened.Close() != nil
}

// configsNear lists the configs that a search could find for a chart.
func (p *Plan) configsNear(tested *ChartUnderTest) ([]string, error) {
	root, inRepository := treeAround(tested)
	configs, err := p.configsIn.Try(source.Absolute(root), func() ([]string, error) {
		if inRepository {
			return searchConfigs(root, skipNothing)
		}
		found, _ := searchConfigs(root, isUnreadable)
		return found, nil
	})
	if inRepository {
		return slices.Clone(configs), err
	}
	// With no repository the tree may hold other projects, whose faults must not count.
	configs = slices.DeleteFunc(slices.Clone(configs), func(path string) bool {
		opened, err := p.open(path)
		isOwn := func(chartPath string) bool { return SameTarget(chartPath, tested.Chart) }
		return !holds(tested.Chart, path) && (err != nil || !slices.ContainsFunc(opened.chartsByFolder[tested.Folder], isOwn))
	})
	return slices.Concat(configsAbove(tested.Chart), configs), nil
}

func (p *Plan) open(path string) (openedConfig, error) {
	return p.opened.Try(source.Absolute(path), func() (openedConfig, error) {
		c, err := openConfig(path)
		if err != nil {
			return openedConfig{}, err
		}
		opened := openedConfig{c, map[string][]string{}}
		for _, chartPath := range c.charts {
			name := c.folderOf(chartPath)
			opened.chartsByFolder[name] = append(opened.chartsByFolder[name], chartPath)
		}
		return opened, nil
	})
}

// selectFolder chooses those of a config's charts that have a folder name. It reads no more of a config that has none.
func (p *Plan) selectFolder(path, folder string) (*selection, error) {
	opened, err := p.open(path)
	if err != nil {
		return nil, err
	}
	s := &selection{config: opened.config, chosen: opened.chartsByFolder[folder]}
	if len(s.chosen) > 0 {
		_, err = p.read.Try(source.Absolute(path), func() (struct{}, error) { return struct{}{}, cmp.Or(s.read(), s.checkSize()) })
	}
	return s, err
}

type openedConfig struct {
	*config
	chartsByFolder map[string][]string
}

package suite

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A selection is a config, and which of its charts are to run.
type selection struct {
	*config
	chosen []string
	// named says that the config was asked for by name, so other configs of its charts are unknown.
	named bool
	// linked marks a chart with no config that only a symbolic link has led to.
	linked bool
	// releasesIn holds the folders whose releases are to run, if the config has any. "" stands for all.
	releasesIn []string
}

// isWhole reports whether all that the config names is to run.
func (s *selection) isWhole() bool {
	return len(s.chosen) == len(s.charts) && (!s.hasReleases || slices.Contains(s.releasesIn, ""))
}

func bareSelection(chartPath string) *selection {
	only := []string{chartPath}
	return &selection{config: &config{charts: only, discover: true, pinVersion: true}, chosen: only}
}

func mergeSelections(selections, more []*selection) []*selection {
	key := func(s *selection) string {
		if s.path == "" {
			return source.Absolute(s.charts[0])
		}
		return source.Absolute(s.path)
	}
	for _, s := range more {
		i := slices.IndexFunc(selections, func(other *selection) bool { return key(other) == key(s) })
		if i < 0 {
			selections = append(selections, s)
			continue
		}
		selections[i].linked = selections[i].linked && s.linked
		selections[i].releasesIn = append(selections[i].releasesIn, s.releasesIn...)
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
		return []*selection{{config: c, chosen: c.charts, named: true, releasesIn: []string{""}}}, nil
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
	} else if len(found.inside) == 0 { // it may hold some of a config's releases
		repository, inRepository := source.RepositoryOf(path)
		found.around = append(found.around, slices.DeleteFunc(configsAbove(path), func(config string) bool { return inRepository && !holds(repository, config) })...)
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
		s := &selection{config: c, chosen: c.charts, releasesIn: []string{""}}
		if i >= len(r.inside) {
			s.chosen, s.releasesIn = r.chartsOf(c), nil
			if r.folder != "" {
				s.releasesIn = []string{r.folder}
			}
		}
		for _, chartPath := range s.chosen {
			named[key(chartPath)] = true
		}
		if len(s.chosen) > 0 || c.hasReleases && s.releasesIn != nil {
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

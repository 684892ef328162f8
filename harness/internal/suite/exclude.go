package suite

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// readExcluded takes the charts under "exclude" out of the config's. An entry must match a chart, or a typing slip would go unseen.
func (c *config) readExcluded() {
	node, isNamed := c.entry("exclude")
	if !isNamed {
		return
	}
	for _, item := range node.OneOrMore() {
		glob := path.Clean(filepath.ToSlash(item.Text()))
		c.excluded = append(c.excluded, glob)
		found, _ := doublestar.FilepathGlob(c.join(filepath.FromSlash(glob))) // a malformed pattern matches nothing
		if len(found) == 0 && c.hasReleases {
			item.Failf("no file or folder matches %q", item.Text())
		} else if len(found) == 0 {
			item.Failf("no chart matches %q", item.Text())
		}
	}
	if c.charts = slices.DeleteFunc(c.charts, c.excludes); len(c.charts) == 0 && !c.hasReleases {
		node.Failf("exclude leaves no chart")
	}
}

// excludes reports whether a chart, or a folder above it, matches an entry of "exclude".
func (c *config) excludes(chartPath string) bool {
	name := source.Relative(filepath.Dir(c.path), chartPath)
	return slices.ContainsFunc(c.excluded, func(glob string) bool {
		return doublestar.MatchUnvalidated(glob, name) || doublestar.MatchUnvalidated(glob+"/**", name)
	})
}

// withoutExcluded leaves out of the charts below a folder those that a config excludes, and that no other names.
func withoutExcluded(charts []string, folder string, inside []string) ([]string, error) {
	var configs []*config
	for _, path := range slices.Concat(inside, configsAbove(folder)) {
		c, err := openConfig(path)
		if err != nil {
			return nil, err
		}
		configs = append(configs, c)
	}
	return slices.DeleteFunc(charts, func(chartPath string) bool {
		return slices.ContainsFunc(configs, func(c *config) bool { return c.excludes(chartPath) }) && !slices.ContainsFunc(configs, func(c *config) bool {
			return slices.ContainsFunc(c.charts, func(named string) bool { return samePath(named, chartPath) })
		})
	}), nil
}

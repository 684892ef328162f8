package run

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/history"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// affectedSince keeps the cases of the charts that a change since a ref can affect. In doubt it keeps them.
func (s *Session) affectedSince(ctx context.Context, cases []*suite.Case, ref string) ([]*suite.Case, error) {
	repository, err := history.Holding(s.paths())
	if err != nil {
		return nil, err
	}
	changed, untracked, err := repository.ChangedSince(ctx, ref)
	if err != nil {
		return nil, err
	}
	readers, dependents := s.inputs()
	affected := map[string]bool{}
	for i, path := range slices.Concat(changed, untracked) {
		var charts []string
		known := false
		for above := path; len(above) >= len(repository.Root) && above != filepath.Dir(above); above = filepath.Dir(above) {
			charts = append(charts, readers[above]...)
			if chart.IsChart(above) {
				charts, known = append(charts, dependents[chart.Peek(above).Name]...), true
			}
		}
		// An untracked file that nothing names is likelier the report of another shard, which must not change the plan.
		if !known && len(charts) == 0 && i < len(changed) && mayBeInput(source.Relative(repository.Root, path)) {
			return cases, nil
		}
		for _, each := range charts {
			affected[each] = true
		}
	}
	return slices.DeleteFunc(cases, func(c *suite.Case) bool { return !affected[c.Chart] }), nil
}

// mayBeInput picks the files that a chart could read in a way that the plan does not show, such as
// through a symbolic link.
func mayBeInput(name string) bool {
	return !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json", ".tpl", ".tgz"}, filepath.Ext(name))
}

// inputs lists the charts that read each absolute path, and those that depend on each chart name.
func (s *Session) inputs() (readers, dependents map[string][]string) {
	readers, dependents = map[string][]string{}, map[string][]string{}
	reads := func(c *suite.Case, path string) bool {
		absolute := source.Absolute(path)
		if path == "" || slices.Contains(readers[absolute], c.Chart) {
			return false
		}
		readers[absolute] = append(readers[absolute], c.Chart)
		return true
	}
	var readsChart func(c *suite.Case, folder string)
	readsChart = func(c *suite.Case, folder string) {
		if !reads(c, folder) {
			return
		}
		for _, d := range history.Declared(folder) {
			dependents[d.Name] = append(dependents[d.Name], c.Chart)
			if local, isLocal := d.Local(folder); isLocal {
				readsChart(c, local)
			}
		}
	}
	for _, c := range s.plan.Cases {
		for _, folder := range append(slices.Collect(maps.Values(c.Dependencies)), c.Chart) {
			readsChart(c, folder)
		}
		paths := slices.Concat(c.CRDs, slices.Collect(maps.Values(c.SchemaRefs)), s.options.SchemaLocations, []string{c.Config, c.Store.Path(c.Folder), s.baselinePath(c)})
		for _, layer := range c.Overrides.Layers {
			if layer.File != nil {
				paths = append(paths, layer.File.Path)
			}
		}
		if c.At.File != nil {
			paths = append(paths, c.At.File.Path)
		}
		for _, path := range paths {
			reads(c, path)
		}
	}
	return readers, dependents
}

package suite

import (
	"context"
	"iter"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// AffectedSince keeps those of some entries whose charts a change since a Git ref can affect. In doubt it keeps them.
func (p *Plan) AffectedSince(ctx context.Context, ref string, entries []Entry, lister *Lister) ([]Entry, error) {
	repository, err := git.Containing(ctx, p.Paths)
	if err != nil {
		return nil, err
	}
	found, err := repository.ChangedSince(ctx, ref)
	if err != nil {
		return nil, err
	}
	changes := newChanges(repository.Root, found)
	if p.lostAnInput(changes) {
		return entries, nil
	}
	affected := map[string]bool{}
	var verdicts memo.Map[Input, bool]
	touched := func(in Input) bool { return verdicts.Get(in, func() bool { return changes.touch(in) }) }
	changedByName := func(d chart.DependencyPath) bool { return changes.charts[d.Name] }
	for _, entry := range p.Entries {
		c := entry.Installation()
		affected[c.Chart] = affected[c.Chart] || HasUnknownInputs(entry) ||
			c.Config == "" && changes.anyConfig || // which may have named the chart before
			slices.ContainsFunc(lister.Inputs(entry), touched) || slices.ContainsFunc(lister.Dependencies(c), changedByName)
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry Entry) bool { return !affected[entry.Installation().Chart] }), nil
}

// changes are Git's, arranged for look-up.
type changes struct {
	*git.Changes
	root string
	// paths holds each changed path, and holders also the folders above it.
	paths, holders map[string]bool
	// charts holds the names of the charts that hold a change.
	charts    map[string]bool
	anyConfig bool
}

func newChanges(root string, found *git.Changes) *changes {
	c := &changes{Changes: found, root: root, paths: map[string]bool{}, holders: map[string]bool{}, charts: map[string]bool{}}
	for _, path := range found.Changed {
		c.paths[path] = true
		c.anyConfig = c.anyConfig || slices.Contains(configNames, filepath.Base(path))
		for above := range upwards(path) {
			if !c.holders[above] && len(above) >= len(root) && chart.IsChart(above) {
				c.charts[chart.ReadMetadata(above).Name] = true
			}
			c.holders[above] = true
		}
	}
	return c
}

// upwards yields an absolute path and the folders above it.
func upwards(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(path) && path != filepath.Dir(path) {
			path = filepath.Dir(path)
		}
	}
}

// touch reports whether an input has changed, or holds something that Git cannot vouch for.
func (c *changes) touch(in Input) bool {
	resolved := in.Resolve()
	overlaps := func(path string) bool {
		return c.holders[path] || slices.ContainsFunc(slices.Collect(upwards(path)), func(above string) bool { return c.paths[above] })
	}
	inside := func(path string) bool {
		_, is := source.Within(c.root, path)
		return is
	}
	unknownLink := func(link string) bool { return inside(link) && !c.Tracked[link] }
	unknownTarget := func(target string) bool { return !inside(target) && Exists(target) }
	unknownFile := func(file File) bool { return !c.Tracked[file.Path] && !file.Unloaded && !file.IsReport() }
	isStream := len(resolved.Files) == 0 && slices.Contains([]Role{ValuesRole, SetFileRole, CRDRole}, in.Role)
	return resolved.Partial || isStream || slices.ContainsFunc(slices.Concat(resolved.Targets, resolved.Links), overlaps) ||
		slices.ContainsFunc(resolved.Links, unknownLink) || slices.ContainsFunc(resolved.Targets, unknownTarget) || slices.ContainsFunc(resolved.Files, unknownFile)
}

// lostAnInput reports whether a file is gone that cases may have come from, such as a config, a suite or a link
// to one. The present cases cannot name it. Snapshots do not count, since one shard of an update may remove them.
func (p *Plan) lostAnInput(c *changes) bool {
	stores := p.RealStores()
	accountsFor := func(folder string) bool { return stores[folder] || len(folder) >= len(c.root) && chart.IsChart(folder) }
	return slices.ContainsFunc(c.Changed, func(path string) bool {
		return !Exists(path) && (c.WasLink[path] || slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path))) &&
			source.Relative(c.root, path)[0] != '.' && !slices.ContainsFunc(slices.Collect(upwards(path)), accountsFor)
	})
}

// RealStores holds the real paths of the plan's snapshots folders.
func (p *Plan) RealStores() map[string]bool {
	spelt, stores := map[string]bool{}, map[string]bool{}
	for _, c := range Installations(p.Entries) {
		if !spelt[c.Store.Folder] {
			spelt[c.Store.Folder], stores[source.RealPath(c.Store.Folder)] = true, true
		}
	}
	return stores
}

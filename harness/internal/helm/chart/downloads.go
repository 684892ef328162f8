package chart

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// downloadOf says what `helm dependency build` would download for a declaration. A lock that does not fit the
// declaration is passed over, and the audit reports it.
func downloadOf(declared *sdk.Dependency, all []*sdk.Dependency, l lock) fetch.Chart {
	wanted := fetch.Chart{Repository: declared.Repository, Name: declared.Name, Version: declared.Version}
	_, isAlias := fetch.AliasOf(declared.Repository) // which Helm locks under its address
	fits := func(entry *sdk.Dependency) bool {
		return entry.Name == declared.Name && !isRange(entry) && locks(entry, declaration{Dependency: declared}) &&
			(isAlias && fetch.IsRemote(entry.Repository) || strings.TrimSuffix(entry.Repository, "/") == strings.TrimSuffix(declared.Repository, "/"))
	}
	// Helm writes the entries in the order of the declarations, which tells two aliases of one chart apart.
	i := slices.Index(all, declared)
	if i >= len(l.entries) || !fits(l.entries[i]) {
		i = slices.IndexFunc(l.entries, fits)
	}
	if i >= 0 {
		wanted.Repository, wanted.Version = l.entries[i].Repository, l.entries[i].Version
	}
	return wanted
}

// Downloads lists what a chart folder's own declarations of one name would take from the cache.
func Downloads(folder, name string) (charts []fetch.Chart) {
	declarations := readOutline(folder).metadata.Dependencies
	for _, d := range declarations {
		if d != nil && d.Name == name && fetch.IsRemote(d.Repository) {
			charts = append(charts, downloadOf(d, declarations, readLock(folder)))
		}
	}
	return charts
}

// addDownloads gives a chart folder the dependencies from repositories that it has in no other way.
func (l *loader) addDownloads(own *loadedChart) error {
	subcharts := slices.Clone(own.tree.Dependencies())
	added := map[fetch.File]bool{}
	lock := sync.OnceValue(own.lock)
	declarations := own.tree.Metadata.Dependencies
	for i, dependency := range declarations {
		if !fetch.IsRemote(dependency.Repository) || hasSubchart(own.tree, dependency.Name) {
			continue
		}
		archive, isCached := l.options.Cache.Chart(downloadOf(dependency, declarations, lock()))
		if !isCached {
			own.unfetched = append(own.unfetched, i)
			continue
		}
		if added[archive] {
			continue
		}
		added[archive] = true
		sub, err := l.loadDownload(archive, dependency.Name, filepath.Join(own.folder, "charts", dependency.Name))
		if err != nil {
			return err
		}
		l.charts.of(sub).origin = vendoredAsArchive
		l.charts.of(sub).isDownloaded = true
		subcharts = append(subcharts, sub)
	}
	l.setSubcharts(own.tree, subcharts)
	return nil
}

// loadPublished loads the chart of Options.Published.
func (l *loader) loadPublished(path string) (*sdk.Tree, error) {
	published := l.options.Published
	archive, isCached := l.options.Cache.Chart(published)
	if !isCached {
		return nil, refuse(path, "the chart %s is not downloaded; run `chartrig fetch`, or pass --fetch", published)
	}
	return l.loadDownload(archive, published.Name, path)
}

// loadDownload reads an archive of the cache as if it lay at a path, which is all that findings and errors show.
func (l *loader) loadDownload(archive fetch.File, name, path string) (*sdk.Tree, error) {
	var loaded *sdk.Tree
	err := inspect(archive.Path, l.helm4())
	if err == nil {
		loaded, err = sdk.Of(l.options.Helm).Load(archive.Path)
	}
	if err != nil {
		message := err.Error()
		if placed, ok := errors.AsType[*source.Error](err); ok {
			message = placed.Message
		}
		return nil, refuse(path, "the downloaded chart does not load: %s", strings.ReplaceAll(message, archive.Path, name))
	}
	// A registry's path need not end in the chart's name, and only a dependency is found by that.
	if isRoot := len(l.charts) == 0; loaded.Name() != name && (!isRoot || !strings.HasPrefix(l.options.Published.Repository, "oci://")) {
		return nil, refuse(path, "the chart that was downloaded as %q is named %q", name, loaded.Name())
	}
	return loaded, l.register(loaded, path, nil)
}

// unfetchedBelow names the dependencies that the chart's file:// sources render without. Helm does so too.
func (c *Chart) unfetchedBelow() (found []Mismatch) {
	for _, tree := range sdk.Flatten(c.Tree) {
		loaded := c.charts.of(tree)
		for _, i := range loaded.unfetched {
			if d := (declaration{Dependency: tree.Metadata.Dependencies[i], parent: loaded, index: i}); tree != c.Tree {
				missing := d.mismatch("Run `chartrig fetch`, or pass --fetch.", "%s is not downloaded, so %s renders without it", d, tree.Name())
				missing.Unchecked = true
				found = append(found, *missing)
			}
		}
	}
	return found
}

// FetchSchemas calls download for each URL that the values schemas of the chart and its subcharts lead to, unless
// Options.SchemaRefs has it. That call must put it into Options.Cache, since a document can name further ones.
func (c *Chart) FetchSchemas(download func(url string)) {
	for _, tree := range sdk.Flatten(c.Tree) {
		if tree.Schema != nil {
			refs := schemaLoader{paths: c.options.SchemaRefs, overlay: c.overlay, cache: c.options.Cache, download: download}
			_, _ = c.charts.of(tree).compileSchema(refs) // a render reports what is wrong with it
		}
	}
}

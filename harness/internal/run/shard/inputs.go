package shard

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A digester reads the inputs of a run.
type digester struct {
	*run.Runner
	// stores holds the real paths of the snapshots folders, whose files are no part of a chart around them.
	stores map[string]bool
	// known holds the digest of each input, which is empty if it has no file.
	known   map[suite.Input]string
	labels  map[string]bool
	fetched map[string]string
}

// digestInputs has an entry for each role of input of each chart, and apart from those one for each thing
// that `helm dependency build` may have written.
func (r Run) digestInputs(entries []suite.Entry, withSnapshots bool) (inputs, fetched map[string]string) {
	d := &digester{r.Runner, r.Plan.RealStores(), map[suite.Input]string{}, map[string]bool{}, map[string]string{}}
	type use struct {
		name string
		suite.Input
	}
	lister, used, parts := r.Options.NewLister(), map[use]bool{}, map[string][]string{}
	for _, entry := range entries {
		c := entry.Installation()
		for _, download := range lister.Downloads(c) {
			// Two machines can resolve one range to two versions.
			if name := fmt.Sprintf("the download %s of %s", download, c.Folder); !d.labels[name] {
				d.labels[name] = true
				if file, isCached := fetch.UserCache().Chart(download); isCached {
					d.fetched[name] = file.Digest
				}
			}
		}
		for _, in := range lister.Inputs(entry) {
			if in.Role == suite.SourceRole { // only some shards may have built the archive that stands in for it
				in.Role = suite.ChartRole
			}
			name := fmt.Sprintf("the %s of %s", in.Role, c.Folder)
			if used[use{name, in}] || r.isValuesFlag(in) || in.Role == suite.SnapshotRole && !withSnapshots {
				continue
			}
			used[use{name, in}] = true
			if _, known := d.known[in]; !known {
				d.known[in] = d.input(c, in)
			}
			// A built archive also changes how often, and in which order, a subchart is reached.
			switch place, listed := slices.BinarySearch(parts[name], d.known[in]); {
			case d.known[in] == "":
			case in.Role != suite.ChartRole:
				parts[name] = append(parts[name], d.known[in])
			case !listed:
				parts[name] = slices.Insert(parts[name], place, d.known[in])
			}
		}
	}
	inputs = map[string]string{}
	for name, digests := range parts {
		inputs[name] = suite.DigestOf(digests...)
	}
	return inputs, d.fetched
}

func (r Run) isValuesFlag(in suite.Input) bool {
	return in.Role == suite.SetFileRole || in.Role == suite.ValuesRole &&
		slices.ContainsFunc(r.Flags.Overrides.Layers, func(layer *values.Layer) bool { return layer.File.Path == in.Path })
}

func (d *digester) input(c *suite.Case, in suite.Input) string {
	var texts []string
	if in.Role == suite.CRDRole { // they may have come through a pipe
		documents, _ := d.NamedCRDs([]string{in.Path}) // run.New has reported it
		for _, object := range release.Objects(documents) {
			if object.Kind == "CustomResourceDefinition" {
				texts = append(texts, asJSON(object.Data))
			}
		}
		return suite.DigestOf(texts...)
	}
	isChart := in.Role == suite.ChartRole
	fetched := map[string][]string{}
	for _, file := range in.Resolve().Files {
		// An empty file may be the report that a shell has just opened.
		if file.Unloaded || file.Name != "" && file.Info.Size() == 0 || isChart && d.isSnapshot(file) || file.IsReport() {
			continue
		}
		digest := file.Digest()
		if name, is := fetchedAs(in.Path, file); isChart && is {
			fetched[name] = append(fetched[name], digest)
		} else {
			texts = append(texts, file.Name, digest)
		}
	}
	if label := path.Join(c.Folder, source.Relative(c.Chart, in.Path)); isChart && !d.labels[label] {
		d.labels[label] = true
		for name, digests := range fetched {
			d.fetched[name+" of "+label] = suite.DigestOf(digests...)
		}
	}
	if len(texts) == 0 {
		return ""
	}
	return suite.DigestOf(texts...)
}

// isSnapshot looks for a folder of snapshots between a file and its chart.
func (d *digester) isSnapshot(file suite.File) bool {
	folder := file.Path
	for range strings.Count(file.Name, "/") {
		folder = filepath.Dir(folder)
		if d.stores[folder] || filepath.Base(folder) == "__snapshot__" {
			return true
		}
	}
	return false
}

// fetchedAs names a file of a chart folder that `helm dependency build` writes: a lock file, or the archive of
// a declared dependency.
func fetchedAs(chartPath string, file suite.File) (string, bool) {
	name := file.Name
	if file.IsLock() {
		return "the file " + name, true
	}
	folder := path.Dir(name)
	if path.Base(folder) != "charts" || path.Ext(name) != ".tgz" {
		return "", false
	}
	longest := ""
	for _, d := range chart.Declared(filepath.Join(chartPath, path.Dir(folder))) {
		if strings.HasPrefix(path.Base(name), d.Name+"-") && len(d.Name) > len(longest) {
			longest = d.Name
		}
	}
	return "the subchart " + path.Join(folder, longest), longest != ""
}

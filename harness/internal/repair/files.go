package repair

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A chartFile is one that a chart loads. The zero value stands for any other.
type chartFile struct {
	// folder is that of the chart or subchart which holds it.
	folder     string
	isEditable bool
}

// filesOf lists what a case's chart loads, by real path.
func (p *Prover) filesOf(c *suite.Case) map[string]chartFile {
	plain := asItIs(c)
	return p.files.Get(fmt.Sprint(c.Chart, plain.LoadOptions()), func() map[string]chartFile {
		files := map[string]chartFile{}
		loaded, err := p.runner.Chart(plain)
		if err != nil {
			return files
		}
		checkout := source.RealPath(suite.Checkout(c.Chart))
		for i, part := range loaded.Parts() {
			if !chart.IsChart(part.Folder) { // it lies in an archive
				continue
			}
			isOwn := part.IsOwn && !c.IsPublished() && (!isVendored(part.Folder) || i == 0 && !isDownloaded(part.Folder))
			for _, name := range pathsOf(part) {
				path := source.RealPath(name)
				_, isInside := source.Within(checkout, path)
				files[path] = chartFile{part.Folder, isOwn && isInside}
			}
		}
		return files
	})
}

// isVendored is true of all that lies in a chart's charts folder, since `helm dependency` may replace it.
func isVendored(folder string) bool { return suite.IsVendored(source.RealPath(folder)) }

// isDownloaded reports whether the chart above a vendored one names a repository for it.
func isDownloaded(folder string) bool {
	folder = source.RealPath(folder)
	return slices.ContainsFunc(chart.Declared(filepath.Dir(filepath.Dir(folder))), func(d chart.Dependency) bool {
		return d.Name == filepath.Base(folder) && fetch.IsRemote(d.Repository)
	})
}

func pathsOf(part chart.Part) (paths []string) {
	for _, template := range part.Templates {
		paths = append(paths, template.Path)
	}
	for _, name := range part.FileNames() {
		paths = append(paths, filepath.Join(part.Folder, name))
	}
	if part.Defaults.File != nil {
		paths = append(paths, part.Defaults.File.Path)
	}
	return paths
}

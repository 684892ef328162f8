package run

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// CRDDocuments parses the files of crds folders, each once.
func (r *Runner) CRDDocuments(ctx context.Context, files []chart.CRDFile) []release.Document {
	parsed := &r.caches().crdFiles
	parse := func(crd chart.CRDFile) []release.Document {
		return parsed.Get(crd.File, func() []release.Document { return release.Plain(crd.Name, crd.File) })
	}
	fresh := slices.DeleteFunc(slices.Clone(files), func(crd chart.CRDFile) bool { return parsed.Has(crd.File) })
	slices.SortStableFunc(fresh, func(a, b chart.CRDFile) int { return len(b.File.Text) - len(a.File.Text) })
	parallel.Prewarm(ctx, r.Workers, fresh, func(crd chart.CRDFile) {
		if !parsed.Has(crd.File) {
			parse(crd)
		}
	})
	var documents []release.Document
	for _, crd := range files {
		for _, d := range parse(crd) {
			if d.Output.Template.Name != crd.Name { // it was parsed under another alias of its subchart
				d.Output = engine.Verbatim(crd.Name, crd.File)
			}
			documents = append(documents, d)
		}
	}
	return documents
}

// NamedCRDs reads the files and folders that --crds and configs name.
func (r *Runner) NamedCRDs(paths []string) ([]release.Document, error) {
	var all []release.Document
	for _, path := range paths {
		documents, err := r.namedCRDs.Try(path, func() ([]release.Document, error) { return r.Options.readCRDs(path) })
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return all, nil
}

func (o Options) readCRDs(path string) ([]release.Document, error) {
	files, err := o.ReadManifests(path)
	if err != nil {
		return nil, err
	}
	var documents []release.Document
	for _, file := range files {
		for _, d := range release.Plain(file.Path, file) {
			if d.Err != nil {
				return nil, source.Errorf(d.Origin(d.Err.At.Offset).At, "%s", d.Err.Message)
			}
			documents = append(documents, d)
		}
	}
	for _, object := range release.Objects(documents) {
		if object.Kind == "CustomResourceDefinition" {
			return documents, nil
		}
	}
	return nil, fmt.Errorf("%s: there is no CustomResourceDefinition here", path)
}

// ReadManifests reads a file, or the YAML and JSON files below a folder.
func (o Options) ReadManifests(path string) ([]*source.File, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		file, err := o.read(path)
		return []*source.File{file}, err
	}
	var files []*source.File
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return source.PathError(filepath.Join(path, name), err)
		case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir() || !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			return nil
		}
		file, err := source.Read(filepath.Join(path, name))
		files = append(files, file)
		return err
	})
	return files, err
}

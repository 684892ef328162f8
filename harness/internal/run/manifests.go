package run

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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
		return parsed.Get(crd.File, func() []release.Document {
			// A chart that is loaded in two ways has each file twice.
			return r.caches().crdTexts.Get([2]string{crd.File.Path, crd.File.Text}, func() []release.Document { return release.Plain(crd.Name, crd.File) })
		})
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
		own := sync.OnceValue(func() *engine.Output { return engine.Verbatim(crd.Name, crd.File) })
		for _, d := range parse(crd) {
			if t := d.Output.Template; t.Name != crd.Name || t.File != crd.File { // it was parsed under another alias or load
				d.Output = own()
			}
			documents = append(documents, d)
		}
	}
	return documents
}

// NamedCRDs reads the files, folders and charts that --crds and configs name.
func (r *Runner) NamedCRDs(paths []string) ([]release.Document, error) {
	var all []release.Document
	for _, path := range paths {
		documents, err := r.namedCRDs.Try(path, func() ([]release.Document, error) { return r.readCRDs(path) })
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return all, nil
}

func (r *Runner) readCRDs(path string) (documents []release.Document, err error) {
	isArchive := strings.HasSuffix(path, ".tgz") || strings.HasSuffix(path, ".tar.gz")
	if isArchive || chart.IsChart(path) {
		// Every case shares the result, so no case's context may end it. A render has a time limit of its own.
		documents, err = r.crdsOfChart(context.Background(), withDefaults(path, r.Flags))
		if missing := missingDownload(path, r.Flags.Dependencies); missing != "" {
			documents, err = nil, fmt.Errorf("%s needs %s, which may bring CRDs and is not downloaded; run `chartrig fetch`, or add --fetch", path, missing)
		}
		if !isArchive && len(documents) == 0 { // they may lie elsewhere in the chart's folder
			if plain, plainErr := r.Options.readPlain(path); plainErr == nil && checkCRDs(path, plain) == nil {
				return plain, nil
			}
		}
	} else {
		documents, err = r.Options.readPlain(path)
	}
	if err != nil {
		return nil, err
	}
	return documents, checkCRDs(path, documents)
}

func (o Options) readPlain(path string) (documents []release.Document, err error) {
	files, err := o.ReadManifests(path)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		documents = append(documents, release.Plain(file.Path, file)...)
	}
	return documents, nil
}

// checkCRDs refuses documents that do not parse, or that hold no CRD.
func checkCRDs(path string, documents []release.Document) error {
	for _, d := range documents {
		if d.Err != nil {
			return source.Errorf(d.Origin(d.Err.At.Offset).At, "%s", d.Err.Message)
		}
	}
	for _, object := range release.Objects(documents) {
		if object.Kind == crdKind {
			return nil
		}
	}
	return fmt.Errorf("%s: there is no CustomResourceDefinition here", path)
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

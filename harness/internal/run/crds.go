package run

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// crdDocuments parses the files of crds folders, each once.
func (s *Session) crdDocuments(files []chart.CRDFile) []chart.Document {
	parsed := &s.caches().crdFiles
	parse := func(crd chart.CRDFile) []chart.Document {
		return parsed.Get(crd.File, func() []chart.Document { return chart.Plain(crd.Name, crd.File) })
	}
	fresh := slices.DeleteFunc(slices.Clone(files), func(crd chart.CRDFile) bool { return parsed.Has(crd.File) })
	slices.SortStableFunc(fresh, func(a, b chart.CRDFile) int { return len(b.File.Text) - len(a.File.Text) })
	memo.Warm(fresh, func(crd chart.CRDFile) { parse(crd) })
	var documents []chart.Document
	for _, crd := range files {
		documents = append(documents, parse(crd)...)
	}
	return documents
}

// namedCRDs reads the files and folders that --crds and configs name.
func (s *Session) namedCRDs(paths []string) ([]chart.Document, error) {
	var all []chart.Document
	for _, path := range paths {
		documents, err := s.crdPaths.Try(path, func() ([]chart.Document, error) { return s.readCRDs(path) })
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return all, nil
}

func (s *Session) readCRDs(path string) ([]chart.Document, error) {
	files, err := s.manifestFiles(path)
	if err != nil {
		return nil, err
	}
	var documents []chart.Document
	for _, file := range files {
		for _, d := range chart.Plain(file.Path, file) {
			if d.Err != nil {
				return nil, source.Errorf(d.Origin(d.Err.At.Offset).At, "%s", d.Err.Message)
			}
			documents = append(documents, d)
		}
	}
	for _, o := range chart.Objects(documents) {
		if o.Kind == "CustomResourceDefinition" {
			return documents, nil
		}
	}
	return nil, fmt.Errorf("%s: there is no CustomResourceDefinition here", path)
}

// manifestFiles reads a file, or the YAML and JSON files below a folder.
func (s *Session) manifestFiles(path string) ([]*source.File, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		file, err := s.read(path)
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

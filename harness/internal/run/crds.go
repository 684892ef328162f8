package run

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// crdDocuments parses the files of crds folders, each once.
func (s *Session) crdDocuments(files []chart.CRDFile) []release.Document {
	parsed := &s.caches().crdFiles
	parse := func(crd chart.CRDFile) []release.Document {
		return parsed.Get(crd.File, func() []release.Document { return release.Plain(crd.Name, crd.File) })
	}
	fresh := slices.DeleteFunc(slices.Clone(files), func(crd chart.CRDFile) bool { return parsed.Has(crd.File) })
	slices.SortStableFunc(fresh, func(a, b chart.CRDFile) int { return len(b.File.Text) - len(a.File.Text) })
	memo.Warm(fresh, func(crd chart.CRDFile) { parse(crd) })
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

// installedCRDs returns those of a chart's CRDs that one of its cases installs. While a case cannot tell, a
// CRD that is stored stays.
func (s *Session) installedCRDs(c *suite.Case, shipped []chart.CRDFile) []release.Document {
	names, certain := s.installedNames(c, shipped)
	var stored map[string]bool
	if !certain {
		stored = s.storedCRDs(c.ChartUnderTest)
	}
	var documents []release.Document
	for _, crd := range shipped {
		name, installed := names[crdKey(c, crd)]
		crd.Name = cmp.Or(name, crd.Name)
		for _, d := range s.crdDocuments([]chart.CRDFile{crd}) {
			if installed || stored[documentID(d.Document)] {
				documents = append(documents, d)
			}
		}
	}
	return documents
}

// installedNames gives, by crdKey, the name under which the first case installs each file. It asks the cases
// of all configs, whichever of them run, and reports whether they could all tell.
func (s *Session) installedNames(c *suite.Case, shipped []chart.CRDFile) (names map[string]string, certain bool) {
	names = map[string]string{}
	open := map[string]bool{}
	for _, crd := range shipped {
		if key := crdKey(c, crd); strings.HasPrefix(key, "crds/") {
			names[key] = crd.Name // every case installs the chart's own
		} else {
			open[key] = true
		}
	}
	if len(open) == 0 {
		return names, true
	}
	family, err := s.plan.Family(c.ChartUnderTest)
	certain = err == nil
	if !certain {
		family = s.casesWhere(func(other *suite.Case) bool { return other.Chart == c.Chart && other.Test == nil })
	}
	for _, other := range family {
		if len(open) == 0 {
			break
		}
		if other.Chart != c.Chart && !suite.SameTarget(other.Chart, c.Chart) || isMeantToFail(other) {
			continue
		}
		installed, err := s.crdsOf(other)
		certain = certain && err == nil
		for _, crd := range installed {
			if key := crdKey(other, crd); open[key] {
				names[key] = crd.Name
				delete(open, key)
			}
		}
	}
	return names, certain
}

// crdKey is the same for a file under every alias of its subchart, and by every way to the case's chart.
func crdKey(c *suite.Case, crd chart.CRDFile) string { return source.Relative(c.Chart, crd.File.Path) }

// crdsOf lists what a case installs, which is nothing if it is skipped.
func (s *Session) crdsOf(c *suite.Case) (files []chart.CRDFile, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the case reports it when it runs
			err = fmt.Errorf("%v", cause)
		}
	}()
	if c.Optional && !suite.Exists(c.Store.Path(c.SnapshotName())) {
		if _, _, err := s.render(context.Background(), c); s.maySkip(c, err) {
			return nil, nil
		}
	}
	loaded, err := s.builder(c)
	if err != nil {
		return nil, err
	}
	rel, err := loaded.Release(c.Overrides)
	if err != nil {
		return nil, err
	}
	return rel.CRDs(), nil
}

// isMeantToFail reports whether a case expects Helm to refuse it, and so installs nothing.
func isMeantToFail(c *suite.Case) bool {
	return slices.ContainsFunc(c.Asserts, (*assert.Assertion).ExpectsFailure) ||
		slices.ContainsFunc(c.Expect, func(e suite.Expectation) bool {
			rule, err := rules.Find(e.Rule)
			return err == nil && rule.Fatal
		})
}

func documentID(d *manifest.Document) string {
	return manifest.Text(d.Data, "kind") + "/" + manifest.Text(d.Data, "metadata", "name")
}

// storedCRDs names the objects in a chart's snapshot of CRDs. Comparing that file reports its faults.
func (s *Session) storedCRDs(subject *suite.ChartUnderTest) map[string]bool {
	ids := map[string]bool{}
	if file, _ := subject.Store.Read(subject.CRDSnapshot()); file != nil {
		if stored, err := s.caches().codec.Parse(file); err == nil {
			for _, d := range stored.Documents() {
				ids[documentID(d)] = true
			}
		}
	}
	return ids
}

// namedCRDs reads the files and folders that --crds and configs name.
func (s *Session) namedCRDs(paths []string) ([]release.Document, error) {
	var all []release.Document
	for _, path := range paths {
		documents, err := s.crdPaths.Try(path, func() ([]release.Document, error) { return s.readCRDs(path) })
		if err != nil {
			return nil, err
		}
		all = append(all, documents...)
	}
	return all, nil
}

func (s *Session) readCRDs(path string) ([]release.Document, error) {
	files, err := s.manifestFiles(path)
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
	for _, o := range release.Objects(documents) {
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

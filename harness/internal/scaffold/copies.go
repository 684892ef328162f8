package scaffold

import (
	"encoding/json"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// localCopies are the files of a repository that stand in for what its charts name by a URL. The paths start at the
// config's folder.
type localCopies struct {
	Dependencies, SchemaRefs map[string]string
}

// findLocalCopies looks among the libraries in a folder for what its charts would have to download.
func findLocalCopies(folder string, charts []string) localCopies {
	copies := localCopies{map[string]string{}, map[string]string{}}
	libraries, _ := suite.Libraries(folder) // the search for charts has reported it
	for _, library := range libraries {
		if name, serves := servesAll(library, libraries, charts); serves {
			copies.Dependencies[name] = source.Relative(folder, library)
		}
		if url, isPublished := publishedAt(library); isPublished {
			copies.SchemaRefs[url] = source.Relative(folder, library)
		}
	}
	for _, each := range charts {
		schema, err := source.Read(filepath.Join(each, chart.SchemaFile))
		if err != nil {
			continue
		}
		for _, reference := range chart.ExternalReferences(schema) {
			name, isFile := strings.CutPrefix(reference.Target, "file://")
			file := filepath.Join(each, filepath.FromSlash(name))
			if _, isInside := source.Within(folder, file); isFile && isInside && !path.IsAbs(name) && suite.Exists(file) {
				copies.SchemaRefs[reference.Target] = source.Relative(folder, file)
			}
		}
	}
	return copies
}

// servesAll reports whether some chart lacks a library, and the library may take the place of every dependency of its
// name. A config's entry holds for all its charts.
func servesAll(library string, libraries, charts []string) (name string, serves bool) {
	loaded, err := chart.Load(library, chart.Options{Lenient: true})
	if err != nil {
		return "", false
	}
	name = loaded.Name()
	if slices.ContainsFunc(libraries, func(other string) bool { return other != library && chart.ReadMetadata(other).Name == name }) {
		return name, false
	}
	for _, each := range charts {
		for _, d := range chart.DependencyPaths(each, nil) {
			locksAnother := d.Download.Version != "" && !sdk.InRange(d.Download.Version, loaded.Tree.Metadata.Version)
			if d.Name == name && (d.Vendored || locksAnother || d.Path != "" && !source.SameFile(d.Path, library)) {
				return name, false
			}
		}
		for _, d := range chart.Declared(each) {
			if _, isLocal := d.Local(each); d.Name == name && !isLocal {
				if !sdk.InRange(d.Version, loaded.Tree.Metadata.Version) {
					return name, false
				}
				serves = true
			}
		}
	}
	return name, serves
}

// publishedAt returns the URL of a library's folder, if the $id of its values schema tells that.
func publishedAt(library string) (url string, isPublished bool) {
	var schema struct {
		ID string `json:"$id"`
	}
	file, err := source.Read(filepath.Join(library, chart.SchemaFile))
	if err != nil || json.Unmarshal([]byte(file.Text), &schema) != nil {
		return "", false
	}
	url, isPublished = strings.CutSuffix(schema.ID, "/"+chart.SchemaFile)
	return url, isPublished && chart.IsSchemaURL(url)
}

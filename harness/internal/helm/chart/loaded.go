package chart

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A loadedChart is the chart or one subchart, as it was loaded.
type loadedChart struct {
	tree     *sdk.Tree
	folder   string
	origin   origin
	defaults *values.Layer
	files    memo.Map[string, *source.File]
	schema   func() (*jsonschema.Schema, error)
	// isDownloaded marks an archive of the cache, which counts as vendored.
	isDownloaded bool
	// unfetched lists the declarations whose download is not in the cache.
	unfetched []int
}

// An origin is where a chart's files come from.
type origin int

const (
	// fromElsewhere is the root chart, a file:// source or a path in Options.Dependencies.
	fromElsewhere origin = iota
	vendoredAsFolder
	vendoredAsArchive
)

// loadedCharts holds a chart and its subcharts by their first files, which the copies of a tree share.
type loadedCharts map[*sdk.File]*loadedChart

func (charts loadedCharts) of(tree *sdk.Tree) *loadedChart { return charts[tree.Raw[0]] }

// newLoadedChart applies the options to a chart's own files, and records it.
func (l *loader) newLoadedChart(loaded *sdk.Tree, folder string) *loadedChart {
	loaded.Files = slices.DeleteFunc(loaded.Files, func(file *sdk.File) bool { return l.excludes(filepath.Join(folder, file.Name)) })
	if l.options.UnixLineEndings {
		for _, file := range slices.Concat(loaded.Templates, loaded.Files) {
			if bytes.Contains(file.Data, []byte("\r\n")) && utf8.Valid(file.Data) && !bytes.Contains(file.Data, []byte{0}) {
				file.Data = bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n"))
			}
		}
	}
	c := &loadedChart{tree: loaded, folder: folder}
	c.defaults = values.Parsed(c.file("values.yaml"), loaded.Values)
	if l.helm4() {
		c.defaults = values.ParsedByHelm4(c.defaults.File, loaded.Values)
	}
	c.schema = sync.OnceValues(func() (*jsonschema.Schema, error) {
		return c.compileSchema(schemaLoader{paths: l.options.SchemaRefs, overlay: l.overlay, cache: l.options.Cache})
	})
	l.charts[loaded.Raw[0]] = c
	return c
}

func (l *loader) excludes(path string) bool {
	if l.options.Exclude == "" {
		return false
	}
	_, inside := source.Within(l.options.Exclude, path)
	return inside
}

// file returns one of the chart's own files by its name within the chart, or nil.
func (c *loadedChart) file(name string) *source.File {
	return c.files.Get(name, func() *source.File {
		for _, files := range [][]*sdk.File{c.tree.Templates, c.tree.Files, c.tree.Raw} {
			if i := slices.IndexFunc(files, func(file *sdk.File) bool { return file.Name == name }); i >= 0 {
				return &source.File{Path: filepath.Join(c.folder, name), Text: string(files[i].Data), IsTemplate: strings.HasPrefix(name, "templates/")}
			}
		}
		return nil
	})
}

// checkInstallable refuses what `helm install` refuses before it looks at any values.
func (c *loadedChart) checkInstallable() error {
	if kind := c.tree.Metadata.Type; kind != "" && kind != "application" {
		return source.Errorf(c.metadataPlace("type"), "a %s chart cannot be rendered on its own; test it through a chart that uses it", kind)
	}
	for i, dependency := range c.tree.Metadata.Dependencies {
		if slices.Contains(c.unfetched, i) {
			return source.Errorf(c.dependencyPlace(i), "the dependency %q is not in charts/, and is not downloaded; "+
				"run `chartrig fetch`, or pass --fetch or --dependency %s=PATH", dependency.Name, dependency.Name)
		}
		if !hasSubchart(c.tree, dependency.Name) {
			return source.Errorf(c.dependencyPlace(i),
				"the dependency %q is not in charts/; run `helm dependency build`, or pass --dependency %s=PATH", dependency.Name, dependency.Name)
		}
	}
	return nil
}

func (c *loadedChart) metadataPlace(key string) source.Place {
	return placeIn(c.file("Chart.yaml"), key)
}

// dependencyPlace finds a declaration. Those of requirements.yaml replace those of Chart.yaml.
func (c *loadedChart) dependencyPlace(i int) source.Place {
	for _, name := range []string{"requirements.yaml", "Chart.yaml"} {
		if at := entryPlace(c.file(name), i); at.File != nil {
			return at
		}
	}
	return c.metadataPlace("dependencies")
}

// entryPlace finds an item of a file's dependencies, or is nowhere.
func entryPlace(file *source.File, i int) source.Place {
	if file == nil {
		return source.Place{}
	}
	at, _ := values.Parse(file).Locate(fieldpath.Keys("dependencies").Index(i), 0)
	return at
}

// placeIn finds a top-level key of a YAML file, or else its first line.
func placeIn(file *source.File, key string) source.Place {
	if at, sets := values.Parse(file).Locate(fieldpath.Keys(key), 0); sets {
		return at
	}
	return file.At(1, 1)
}

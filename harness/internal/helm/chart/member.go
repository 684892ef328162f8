package chart

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	helmchart "helm.sh/helm/v3/pkg/chart"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A member is the chart or one subchart, as it was loaded.
type member struct {
	loaded   *helmchart.Chart
	folder   string
	origin   origin
	defaults *values.Layer
	files    memo.Map[string, *source.File]
	// filesObject is what templates know as .Files.
	filesObject func() (any, error)
	schema      func() (*jsonschema.Schema, error)
}

// An origin is where a member's files come from.
type origin int

const (
	// fromElsewhere is the root chart, a file:// source or a path in Options.Dependencies.
	fromElsewhere origin = iota
	vendoredAsFolder
	vendoredAsArchive
)

func (c *Chart) member(of *helmchart.Chart) *member { return c.members[of.Raw[0]] }

func (c *Chart) newMember(loaded *helmchart.Chart, folder string) *member {
	if c.options.Exclude != "" {
		loaded.Files = slices.DeleteFunc(loaded.Files, func(file *helmchart.File) bool {
			_, inside := source.Within(c.options.Exclude, filepath.Join(folder, file.Name))
			return inside
		})
	}
	if c.options.UnixLineEndings {
		for _, file := range slices.Concat(loaded.Templates, loaded.Files) {
			if bytes.Contains(file.Data, []byte("\r\n")) && utf8.Valid(file.Data) && !bytes.Contains(file.Data, []byte{0}) {
				file.Data = bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n"))
			}
		}
	}
	m := &member{loaded: loaded, folder: folder}
	m.defaults = values.Parsed(m.file("values.yaml"), loaded.Values)
	if c.Helm4() {
		m.defaults = values.ParsedByHelm4(m.defaults.File, loaded.Values)
	}
	m.filesObject = sync.OnceValues(func() (any, error) { return m.captureFiles(c.sdk) })
	m.schema = sync.OnceValues(func() (*jsonschema.Schema, error) { return m.compileSchema(c.options.SchemaRefs) })
	c.members[loaded.Raw[0]] = m
	return m
}

// file returns one of the member's files by its path within it, or nil.
func (m *member) file(name string) *source.File {
	return m.files.Get(name, func() *source.File {
		for _, file := range slices.Concat(m.loaded.Templates, m.loaded.Files, m.loaded.Raw) {
			if file.Name == name {
				return &source.File{Path: filepath.Join(m.folder, name), Text: string(file.Data)}
			}
		}
		return nil
	})
}

// captureFiles has the SDK's engine hand over its own .Files, whose type it does not export.
func (m *member) captureFiles(sdk sdk) (any, error) {
	captured := map[string]any{}
	_, err := sdk.render(&helmchart.Chart{
		Metadata:  &helmchart.Metadata{Name: "files"},
		Files:     m.loaded.Files,
		Templates: []*helmchart.File{{Name: "capture", Data: []byte(`{{ $_ := set .Values "files" .Files }}`)}},
	}, map[string]any{"Values": captured})
	return captured["files"], err
}

func (m *member) metadataPlace(key string) source.Place { return placeIn(m.file("Chart.yaml"), key) }

// dependencyPlace finds a declaration. Those of requirements.yaml replace those of Chart.yaml.
func (m *member) dependencyPlace(i int) source.Place {
	for _, name := range []string{"requirements.yaml", "Chart.yaml"} {
		if at := entryPlace(m.file(name), i); at.File != nil {
			return at
		}
	}
	return m.metadataPlace("dependencies")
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

// crds lists the files in the crds folders of a chart and its subcharts.
func (c *Chart) crds(tree *helmchart.Chart) []CRDFile {
	var files []CRDFile
	for _, file := range tree.Files {
		extension := strings.ToLower(filepath.Ext(file.Name))
		if strings.HasPrefix(file.Name, "crds/") && slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			files = append(files, CRDFile{Name: tree.ChartFullPath() + "/" + file.Name, File: c.member(tree).file(file.Name)})
		}
	}
	for _, sub := range tree.Dependencies() {
		files = append(files, c.crds(sub)...)
	}
	return files
}

// A CRDFile is a file in a crds folder, which Helm installs as it is.
type CRDFile struct {
	Name string // as Helm writes it after "# Source:"
	File *source.File
}

// CRDs lists the CRD files of the chart and of every subchart, enabled or not.
func (c *Chart) CRDs() []CRDFile { return c.crds(c.root) }

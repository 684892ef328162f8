package chart

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Info is what can be learned of a chart without loading it. For a chart that is broken it is little,
// and loading it says why.
type Info struct {
	Name               string
	Library, IsArchive bool

	path     string
	archived []*source.File // under their names in the chart
}

// IsChart reports whether a folder holds a chart.
func IsChart(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, "Chart.yaml"))
	return err == nil
}

// ReadMetadata looks at a chart folder or archive.
func ReadMetadata(chartPath string) Info {
	info := Info{Name: filepath.Base(source.Absolute(chartPath)), path: chartPath}
	if stat, err := os.Stat(chartPath); err == nil && stat.IsDir() {
		var metadata sdk.Metadata
		file, err := info.Read("Chart.yaml")
		if err == nil && values.CheckAliases(file, false) == nil && yaml.Unmarshal([]byte(file.Text), &metadata) == nil && metadata.Name != "" {
			info.Name, info.Library = metadata.Name, strings.EqualFold(metadata.Type, "library")
		}
		return info
	}
	info.IsArchive = true
	if inspect(chartPath, false) != nil {
		return info
	}
	// Each version loads some archives that the other does not.
	loaded, err := sdk.Of(3).Load(chartPath)
	if err != nil && inspect(chartPath, true) == nil {
		loaded, err = sdk.Of(4).Load(chartPath)
	}
	if err == nil {
		info.Name, info.Library = loaded.Name(), strings.EqualFold(loaded.Metadata.Type, "library")
		for _, file := range loaded.Raw {
			info.archived = append(info.archived, &source.File{Path: file.Name, Text: string(file.Data)})
		}
	}
	return info
}

// Glob lists the chart's files that match a pattern, in order. In a folder, .helmignore hides none.
func (i Info) Glob(pattern string) []string {
	names, _ := fs.Glob(os.DirFS(i.path), pattern) // only a malformed pattern fails
	for _, file := range i.archived {
		if matches, _ := path.Match(pattern, file.Path); matches {
			names = append(names, file.Path)
		}
	}
	slices.Sort(names)
	return names
}

// Read reads a file that Glob listed.
func (i Info) Read(name string) (*source.File, error) {
	for _, file := range i.archived {
		if file.Path == name {
			return &source.File{Path: filepath.Join(i.path, name), Text: file.Text}, nil
		}
	}
	if err := checkLinks(i.path, name); err != nil {
		return nil, err
	}
	return source.Read(filepath.Join(i.path, name))
}

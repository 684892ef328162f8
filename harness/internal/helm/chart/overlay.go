package chart

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An overlay holds the texts of Options.Overlay by their files' real paths, so that a symbolic link leads to
// the edited text too. The nil overlay reads the disk.
type overlay map[string]string

func newOverlay(texts map[string]string) (overlay, error) {
	o := overlay{}
	for _, path := range slices.Sorted(maps.Keys(texts)) {
		if other, twice := o.text(path); twice && other != texts[path] {
			return nil, refuse(path, "the file has two different edits, under two of its paths")
		}
		o[source.RealPath(path)] = texts[path]
	}
	return o, nil
}

func (o overlay) text(path string) (text string, edited bool) {
	if len(o) > 0 {
		text, edited = o[source.RealPath(path)]
	}
	return text, edited
}

func (o overlay) size(path string, onDisk fs.FileInfo) int64 {
	if text, edited := o.text(path); edited {
		return int64(len(text))
	}
	return onDisk.Size()
}

func (o overlay) open(path string) (io.ReadCloser, error) {
	if text, edited := o.text(path); edited {
		return io.NopCloser(strings.NewReader(text)), nil
	}
	return os.Open(path)
}

func (o overlay) read(path string) (*source.File, error) {
	if text, edited := o.text(path); edited {
		return source.Decode(path, []byte(text))
	}
	return source.Read(path)
}

// loadFolder takes the place of the SDK's walk through a folder, whose files an inspection has listed.
func (o overlay) loadFolder(helm sdk.Helm, folder string, names []string) (*sdk.Tree, error) {
	if _, err := ignoreRules(o, folder); err != nil {
		return nil, err
	}
	var files []*sdk.File
	for _, name := range names {
		path := filepath.Join(folder, name)
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is no regular file", name)
		}
		text, edited := o.text(path)
		data := []byte(text)
		if !edited {
			var err error
			if data, err = os.ReadFile(path); err != nil {
				return nil, source.PathError(name, err)
			}
		}
		files = append(files, &sdk.File{Name: name, Data: data})
	}
	return helm.LoadFiles(files)
}

// checkOverlayIsUsed refuses an edit that has had no effect on a loaded tree.
func (l *loader) checkOverlayIsUsed(root *sdk.Tree) error {
	if len(l.overlay) == 0 {
		return nil
	}
	editable := map[string]bool{} // has every loaded file, by its real path
	var add func(tree *sdk.Tree, inArchive bool)
	add = func(tree *sdk.Tree, inArchive bool) {
		loaded := l.charts.of(tree)
		if loaded.origin == fromElsewhere {
			inArchive = !IsChart(loaded.folder)
		}
		inArchive = inArchive || loaded.origin == vendoredAsArchive
		for _, file := range tree.Raw {
			path := filepath.Join(loaded.folder, file.Name)
			// A file in charts/ counts where its subchart does.
			if !strings.HasPrefix(file.Name, "charts/") && !l.excludes(path) {
				path = source.RealPath(path)
				editable[path] = editable[path] || !inArchive
			}
		}
		for _, sub := range tree.Dependencies() {
			add(sub, inArchive)
		}
	}
	add(root, false)
	for _, path := range slices.Sorted(maps.Keys(l.options.Overlay)) {
		switch fromFolder, isLoaded := editable[source.RealPath(path)]; {
		case !isLoaded:
			return refuse(path, "the edited file is not one that the chart or its subcharts load")
		case !fromFolder:
			return refuse(path, "the edited file lies inside an archive; edit the chart that the archive was made from")
		}
	}
	return nil
}

package suite

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Resolved is what an input stands for on disk. Its paths are absolute, and lead through no symbolic link.
type Resolved struct {
	// Targets are the input's own file or folder, and those that links inside it lead to. They need not exist.
	Targets []string
	// Links are the symbolic links on the way to the targets.
	Links []string
	// Files are in the order of a walk by name.
	Files []File
	// Partial says that there are more links than a walk follows.
	Partial bool
}

// A File is one regular file of an input.
type File struct {
	// Name leads to it from the input, with forward slashes. It is empty if the input is this file.
	Name string
	Path string
	Info fs.FileInfo
	// Unloaded says that the file lies in a chart's folder, and is no part of the chart.
	Unloaded bool
}

// mostLinkedFolders bounds what links can multiply.
const mostLinkedFolders = 2000

// Resolve looks at the input as it is now.
func (in Input) Resolve() Resolved {
	w := &walk{loads: func(string, fs.FileInfo, bool) bool { return true }}
	target := w.follow(in.Path)
	info, err := os.Stat(target)
	switch {
	case in.Role == WayRole:
		return Resolved{Links: w.Links}
	case err != nil:
	case info.Mode().IsRegular():
		w.Files = []File{{Path: target, Info: info}}
	case !info.IsDir():
	case in.Role == ChartRole || in.Role == SourceRole:
		if chart.IsChart(target) {
			w.loads = chart.LoadFilter(in.Path)
			w.folder("", []string{target}, true)
		}
	default:
		w.folder("", []string{target}, true)
		if in.Role == CRDRole || in.Role == SchemaRole {
			w.Files = slices.DeleteFunc(w.Files, func(file File) bool {
				return !slices.Contains([]string{".yaml", ".yml", ".json", ""}, strings.ToLower(path.Ext(file.Name)))
			})
		}
	}
	return w.Resolved
}

type walk struct {
	Resolved
	loads         func(name string, info fs.FileInfo, isLink bool) bool
	linkedFolders int
}

// folder adds the files of the last folder of a chain, in which each one has led to the next.
func (w *walk) folder(folderName string, chain []string, loaded bool) {
	folder := chain[len(chain)-1]
	entries, _ := os.ReadDir(folder) // whoever needs its files reports it
	for _, entry := range entries {
		if entry.Name() == ".git" {
			continue
		}
		name := path.Join(folderName, entry.Name())
		target := filepath.Join(folder, entry.Name())
		isLink := entry.Type()&fs.ModeSymlink != 0
		if isLink {
			target = w.follow(target)
		}
		info, err := os.Stat(target)
		if err != nil {
			continue
		}
		isLoaded := loaded && w.loads(name, info, isLink)
		switch {
		case info.Mode().IsRegular():
			w.Files = append(w.Files, File{Name: name, Path: target, Info: info, Unloaded: !isLoaded})
		case !info.IsDir(), slices.Contains(chain, target), isLink && !isLoaded:
		case isLink && w.linkedFolders == mostLinkedFolders:
			w.Partial = true
		default:
			if isLink {
				w.linkedFolders++
			}
			w.folder(name, append(chain, target), isLoaded)
		}
	}
}

// follow resolves a path, and records its target and the links on the way.
func (w *walk) follow(path string) string {
	target, links := source.Follow(path)
	w.Targets = append(w.Targets, target)
	w.Links = append(w.Links, links...)
	return target
}

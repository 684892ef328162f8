package chart

import (
	"io/fs"
	"path/filepath"
	"strings"

	"helm.sh/helm/v3/pkg/ignore"
)

// IsPackaged reports whether Helm would package a file at this path within the chart's folder.
func IsPackaged(folder, name string) bool {
	rules, err := ignore.ParseFile(filepath.Join(folder, ignore.HelmIgnore))
	if err != nil {
		return true
	}
	parts := strings.Split(filepath.ToSlash(name), "/")
	for i := range parts {
		if rules.Ignore(strings.Join(parts[:i+1], "/"), fileInfo{isDir: i < len(parts)-1}) {
			return false
		}
	}
	return true
}

// fileInfo answers the one question that ignore rules ask, for a file that may not exist yet.
type fileInfo struct {
	fs.FileInfo
	isDir bool
}

func (f fileInfo) IsDir() bool { return f.isDir }

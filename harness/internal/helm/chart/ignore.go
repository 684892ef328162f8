package chart

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
)

// ignoreRules reads a folder's .helmignore. There are no rules if it is absent, and none beside an error.
func ignoreRules(edits overlay, folder string) (*sdk.IgnoreRules, error) {
	file, err := edits.open(filepath.Join(folder, sdk.IgnoreFile))
	if errors.Is(err, fs.ErrNotExist) {
		return sdk.NoIgnoreRules(), nil
	} else if err != nil {
		return sdk.NoIgnoreRules(), err
	}
	defer file.Close()
	rules, err := sdk.ParseIgnore(file)
	if err != nil {
		return sdk.NoIgnoreRules(), err
	}
	return rules, nil
}

// IsPackaged reports whether Helm would package a file at this path within the chart's folder.
func IsPackaged(folder, name string) bool {
	rules, _ := ignoreRules(nil, folder) // loading the chart reports it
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

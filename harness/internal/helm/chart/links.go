package chart

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// checkLinks refuses a file of a chart that symbolic links place outside the chart's project. Helm follows any
// link, which would let a template print credentials, or the environment from /proc.
func checkLinks(chartFolder, name string) error {
	if hasNoLinks(chartFolder, name) {
		return nil
	}
	at := filepath.Join(chartFolder, name)
	target, err := filepath.EvalSymlinks(source.Absolute(at))
	folder, folderErr := filepath.EvalSymlinks(source.Absolute(chartFolder))
	if err != nil || folderErr != nil {
		return nil //nolint:nilerr // whoever reads the file says that it is missing
	}
	if below, inside := source.Within(folder, target); inside && filepath.ToSlash(below) == name {
		return nil
	}
	project := projectOf(folder)
	below, inside := source.Within(project, target)
	if !inside {
		return refuse(at, "the symbolic link leads out of %s; copy the file into the chart, or list the link in .helmignore", filepath.ToSlash(source.Relative(".", project))+"/")
	}
	if slices.ContainsFunc(strings.Split(filepath.ToSlash(below), "/"), func(part string) bool { return strings.EqualFold(part, ".git") }) {
		return refuse(at, "the symbolic link leads into .git, which can hold credentials")
	}
	return nil
}

// hasNoLinks reports whether only plain folders lead from a chart's folder to a plain file.
func hasNoLinks(chartFolder, name string) bool {
	if !filepath.IsLocal(name) {
		return false
	}
	for below := filepath.Clean(name); below != "."; below = filepath.Dir(below) {
		if info, err := os.Lstat(filepath.Join(chartFolder, below)); err != nil || info.Mode().Type()&^fs.ModeDir != 0 {
			return false
		}
	}
	return true
}

// projectOf is the Git repository that holds a chart. Without one it is the working folder, if that lies above
// the chart, or else the folder that holds the chart. It is never the whole file system.
func projectOf(chartFolder string) string {
	if repository, found := source.RepositoryOf(chartFolder); found && filepath.Dir(repository) != repository {
		return repository
	}
	working, _ := filepath.EvalSymlinks(source.Absolute("."))
	project := chartFolder
	for folder := chartFolder; filepath.Dir(folder) != folder; folder = filepath.Dir(folder) {
		if folder == working || folder == filepath.Dir(chartFolder) {
			project = folder
		}
	}
	return project
}

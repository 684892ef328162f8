package suite

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

var (
	suiteName = regexp.MustCompile(`_test\.ya?ml$`)
	testsKey  = regexp.MustCompile(`(?m)^tests:`)
)

// isSuite tells a helm-unittest suite by its content. One that does not parse counts if it is named like one,
// since it must then fail.
func isSuite(path string) bool {
	if !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
		return false
	}
	file, err := source.Read(path)
	if err != nil || !strings.Contains(file.Text, "tests") || !strings.Contains(file.Text, "assert") {
		return false
	}
	documents, err := decode.ParseLenient(file)
	if err != nil {
		return testsKey.MatchString(file.Text) && (suiteName.MatchString(path) || !strings.Contains(file.Text, "{{"))
	}
	return slices.ContainsFunc(documents, func(document decode.Node) bool {
		return slices.ContainsFunc(manifest.List(document.Data(), "tests"), func(test any) bool {
			return manifest.Get(test, "asserts") != nil || manifest.Get(test, "it") != nil
		})
	})
}

// suitesBelow lists the suites in a folder by their content, without those of the charts further down. Suites
// are also kept where a search does not go: in a folder such as .ci, or behind a link in a chart.
func suitesBelow(folder string) (files []string) {
	var visit func(parent string)
	visit = func(parent string) {
		entries, _ := os.ReadDir(parent) // an archive, or a folder that cannot be listed, has no suite to run
		for _, entry := range entries {
			path := filepath.Join(parent, entry.Name())
			isFolder := entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 && parent == folder && isLinkedFolder(folder, path)
			switch {
			case isFolder && mayHoldSuites(folder, path):
				visit(path)
			case !isFolder && isSuite(path):
				files = append(files, path)
			}
		}
	}
	visit(folder)
	return files
}

// isLinkedFolder reports whether a link in a chart leads to a folder that may be followed.
func isLinkedFolder(chartPath, link string) bool {
	_, inside := treeOf(source.RealPath(link), linkBoundary(chartPath))
	info, err := os.Stat(link)
	return chart.IsChart(chartPath) && err == nil && info.IsDir() && inside && !holds(source.RealPath(link), source.RealPath(chartPath))
}

// mayHoldSuites is false of a folder whose files belong to another chart, project or tool.
func mayHoldSuites(root, folder string) bool {
	switch filepath.Base(folder) {
	case ".git", "node_modules":
		return false
	case "charts":
		if chart.IsChart(filepath.Dir(folder)) {
			return false
		}
	case "testdata":
		if !chart.IsChart(root) {
			return false
		}
	}
	isHiddenCheckout := strings.Contains("/"+source.Relative(root, folder), "/.") && Exists(filepath.Join(folder, ".git"))
	return !chart.IsChart(folder) && !isHiddenCheckout
}

// MissedSuites lists the suites that lie in a folder or in the plan's charts, and that the plan does not run.
func (p *Plan) MissedSuites(folder string) []string {
	folders := []string{folder}
	for _, c := range p.ownerships {
		folders = append(folders, c.Chart)
	}
	var files []string
	for _, each := range slices.Compact(slices.Sorted(slices.Values(folders))) {
		files = append(files, suitesBelow(each)...)
	}
	planned := map[string]bool{}
	for key := range p.suiteFiles {
		planned[source.RealPath(key[1])] = true
	}
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return planned[source.RealPath(file)] })
}

// GlobsFor gives the "suites" of a new config for some charts, so that it runs all of their suites and no
// other file. It is nil where the default does that.
func GlobsFor(configPath string, charts []string) []string {
	l := layouts{config: &config{path: configPath, charts: charts}, wanted: map[string]bool{}}
	own, usual := map[string][]string{}, true
	for _, chartPath := range charts {
		found := suitesBelow(chartPath)
		if len(charts) == 1 { // with no other chart, those beside it are its own
			found = append(found, suitesBelow(filepath.Dir(configPath))...)
		}
		byDefault := suitesOf(chartPath)
		usual = usual && !slices.ContainsFunc(found, func(file string) bool { return !slices.Contains(byDefault, file) })
		own[chartPath] = slices.Concat(byDefault, found)
		for _, file := range own[chartPath] {
			l.wanted[source.Absolute(file)] = true
		}
	}
	if usual {
		return nil
	}
	l.try(defaultSuites[0])
	for _, chartPath := range charts {
		for _, file := range own[chartPath] {
			l.cover(chartPath, file)
		}
	}
	return l.globs
}

// layouts gathers globs that match only wanted files.
type layouts struct {
	*config
	// wanted says of each suite, by its absolute path, whether it still needs a glob.
	wanted map[string]bool
	globs  []string
}

// cover adds the widest glob for a suite, so that the suites which are written later run too.
func (l *layouts) cover(chartPath, file string) {
	fromConfig := escapeGlob(source.Relative(filepath.Dir(l.path), file))
	names := []string{fromConfig}
	if name, inside := source.Within(chartPath, file); inside {
		names = []string{escapeGlob(name), fromConfig}
	}
	var candidates []string
	for i, name := range names {
		folder := name[:strings.LastIndexByte(name, '/')+1]
		tree := folder
		if i == 0 && name[0] != '.' { // the rest of a folder such as .github is for other tools
			tree = name[:strings.IndexByte(name, '/')+1]
		}
		if suiteName.MatchString(name) && tree != "" {
			candidates = append(candidates, tree+"**/*_test.{yaml,yml}")
		}
		if suiteName.MatchString(name) {
			candidates = append(candidates, folder+"*_test.{yaml,yml}")
		}
		if folder != "" {
			candidates = append(candidates, folder+"*"+filepath.Ext(name))
		}
	}
	for _, glob := range append(candidates, fromConfig) {
		if l.wanted[source.Absolute(file)] {
			l.try(glob)
		}
	}
}

// try adds a glob unless it matches a file that is no suite of the charts.
func (l *layouts) try(glob string) {
	var matched []string
	for _, chartPath := range l.charts {
		found, _ := l.globSuites(glob, chartPath) // names are escaped, so the pattern is valid
		for _, file := range found {
			if _, isWanted := l.wanted[source.Absolute(file)]; !isWanted {
				return
			}
			matched = append(matched, source.Absolute(file))
		}
	}
	if len(matched) == 0 && glob != defaultSuites[0] {
		return
	}
	for _, file := range matched {
		l.wanted[file] = false
	}
	l.globs = append(l.globs, glob)
}

var globSyntax = regexp.MustCompile(`[*?\[{]`)

// escapeGlob uses classes, since a backslash separates folders on Windows.
func escapeGlob(name string) string { return globSyntax.ReplaceAllString(name, "[$0]") }

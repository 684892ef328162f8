package suite

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite/gitops"
)

// This file reads the key "releases" of a config.

// checkKeysOfReleases refuses the keys that would do nothing in a config with releases and no chart.
func (c *config) checkKeysOfReleases() {
	if _, namesCharts := c.entry("chart"); namesCharts || !c.hasReleases {
		return
	}
	for _, key := range []string{"cases", "values", "set", "setFile", "release", "deployer", "suites", "discover", "pinChartVersion"} {
		if node, isNamed := c.entry(key); isNamed {
			node.Failf(`%s is for the charts under "chart"; a release takes all that from its manifests`, key)
		}
	}
}

// rootOf is the folder from which the paths in manifests start.
func rootOf(folder string) string {
	if repository, found := source.RepositoryOf(folder); found {
		return repository
	}
	return folder
}

// newRequest has no entries yet. It leaves out a folder of snapshots.
func newRequest(root, snapshots string, excludes func(path string) bool) gitops.Request {
	request := gitops.Request{Root: root}
	if repository, found := git.Find(root); found {
		request.Remotes = repository.RemoteURLs(context.Background()) // Git only reads its config
	}
	store := source.Relative(root, snapshots)
	request.Skips = func(name string) bool { return name == store || excludes(filepath.Join(root, name)) }
	return request
}

// A manifestTree is the files from which a config's releases are read.
type manifestTree struct {
	root string
	// isCopy says that they are not the working tree's, so an entry may match nothing. Earlier is then the copy's config, or nil.
	isCopy  bool
	earlier *config
}

// readClusters also reports whether the cases are named after their clusters.
func (s *selection) readClusters(from manifestTree, snapshots string) (clusters []gitops.Cluster, areSeveral bool, err error) {
	own := rootOf(filepath.Dir(s.path))
	request := newRequest(own, snapshots, s.excludes)
	request.Root = from.root
	for _, fixture := range s.settings.Fixtures {
		request.StandIns = append(request.StandIns, fixture.Data)
	}
	if from.earlier != nil { // an entry may have been renamed
		node, _ := from.earlier.entry("releases")
		for _, item := range node.OneOrMore() {
			names, _ := matchEntry(from.root, source.Relative(own, s.resolve(item)))
			request.Entries = append(request.Entries, slices.DeleteFunc(names, func(name string) bool { return !filepath.IsLocal(name) || Exists(filepath.Join(own, name)) })...)
		}
	}
	node, _ := s.entry("releases")
	for _, item := range node.OneOrMore() {
		name, isInside := source.Within(own, s.resolve(item))
		if !isInside {
			item.Failf("%s lies outside the repository", item.Text())
			continue
		}
		names, isGlob := matchEntry(from.root, name)
		if names = slices.DeleteFunc(names, request.Skips); len(names) == 0 && !from.isCopy {
			failEntry(item, s.resolve(item))
		}
		request.Entries = append(request.Entries, names...)
		areSeveral = areSeveral || isGlob
	}
	if err := s.root.Err(); err != nil {
		return nil, false, err
	}
	request.Entries = slices.Compact(slices.Sorted(slices.Values(request.Entries)))
	clusters, err = gitops.Read(request)
	return clusters, areSeveral || len(clusters) > 1, err
}

func matchEntry(root, name string) (names []string, isGlob bool) {
	if Exists(filepath.Join(root, name)) {
		return []string{name}, false
	}
	names, _ = doublestar.Glob(os.DirFS(root), name) // a malformed pattern matches nothing
	return slices.DeleteFunc(names, func(each string) bool { return path.Base(each)[0] == '.' }), true
}

func failEntry(item decode.Node, resolved string) {
	if _, err := os.Stat(resolved); errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(item.Text(), "*?[{") {
		item.Failf("%v", source.PathError(resolved, err))
	} else {
		item.Failf("no file or folder matches %q, apart from those that are excluded", item.Text())
	}
}

// addReleases adds the cases of a config's releases, as far as they are selected.
func (p *Plan) addReleases(s *selection) error {
	if !s.hasReleases || s.releasesIn == nil || p.flags.SkipsReleases {
		return nil
	}
	cases, _, err := p.casesOfReleases(s, manifestTree{root: rootOf(filepath.Dir(s.path))})
	if err != nil {
		return err
	}
	// An object that cannot be followed hides its releases, so none is known to be gone.
	if slices.ContainsFunc(cases, func(c *Case) bool { return c.Declared.HidesReleases }) {
		s.releasesIn = append(slices.DeleteFunc(s.releasesIn, func(folder string) bool { return folder == "" }), rootOf(filepath.Dir(s.path)))
	}
	for _, c := range cases {
		c.Whole = s.isWhole()
	}
	p.Entries = append(p.Entries, Entries(cases)...)
	p.addOwnershipOfReleases(s, cases)
	return nil
}

// ReleasesAt lists the plan's releases as another copy of the working tree has them, such as that of an earlier commit. The
// settings are those of the present configs, so the copy needs none. PathIn gives the copy's path for one of the working tree.
// All also has the releases that lie outside the plan's paths there.
func (p *Plan) ReleasesAt(pathIn func(string) string) (selected, all []*Case, err error) {
	for _, s := range p.selections {
		if !s.hasReleases || s.releasesIn == nil {
			continue
		}
		from := manifestTree{root: pathIn(rootOf(filepath.Dir(s.path))), isCopy: true}
		if earlier, err := parseConfig(pathIn(s.path)); err == nil && earlier.hasReleases {
			from.earlier = earlier
		}
		some, found, err := p.casesOfReleases(s, from)
		if err != nil {
			return nil, nil, err
		}
		selected, all = append(selected, some...), append(all, found...)
	}
	return selected, all, nil
}

// BesideReleases gives the cases that a folder will have once a new config there names some entries under "releases".
func BesideReleases(folder string, entries []string, present []*Case) ([]*Case, error) {
	path := filepath.Join(folder, configNames[0])
	text, _ := json.Marshal(map[string][]string{"releases": entries}) // they are strings
	root, err := decode.Parse(&source.File{Path: path, Text: string(text)})
	if err != nil {
		return nil, err
	}
	s := &selection{config: &config{path: path, root: root, hasReleases: true}, releasesIn: []string{""}}
	releases, _, err := (&Plan{}).casesOfReleases(s, manifestTree{root: rootOf(folder)})
	return Only[*Case](WithoutInstalledDefaults(Entries(slices.Concat(present, releases)))), err
}

// ReleaseEntries proposes the "releases" for a new config in a folder.
func ReleaseEntries(folder string) ([]string, error) {
	root := rootOf(folder)
	request := newRequest(root, filepath.Join(root, defaultSnapshots), func(path string) bool { return filepath.Base(path) == "testdata" })
	request.Entries = []string{source.Relative(root, folder)}
	entries, err := gitops.Detect(request)
	var fromFolder []string
	for _, name := range entries {
		fromFolder = append(fromFolder, source.Relative(request.Entries[0], name))
	}
	return fromFolder, err
}

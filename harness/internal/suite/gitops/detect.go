package gitops

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
)

// Detect proposes the entries for the folder that is a request's one entry: the topmost folders that lead to releases, and to
// which no other leads.
func Detect(request Request) (entries []string, err error) {
	err = withRepository(request, func(r *repository) error {
		found, isRoot := r.detect(request.Entries[0], true), false
		for _, c := range found {
			leadsHere := func(other *cluster) bool { return other != c && other.leadsTo(c) && !c.leadsTo(other) }
			if !slices.ContainsFunc(found, leadsHere) {
				entries, isRoot = append(entries, c.entries...), isRoot || c.hasKustomization()
			}
		}
		if len(entries) > 1 && !isRoot { // nothing says that they are several clusters, unless they repeat each other
			whole := &cluster{repository: r, entries: request.Entries}
			err := whole.resolve()
			if first, _ := whole.repeated(); err == nil && first == nil {
				entries = request.Entries
			}
		}
		return nil
	})
	return entries, err
}

var deployerKind = regexp.MustCompile(`(?:helm|kustomize)\.toolkit\.fluxcd\.io/v|kind: Application`)

// mentionsDeployer searches the text of the files at a name, for those that do not parse or build.
func (r *repository) mentionsDeployer(name string) (found bool) {
	_ = fs.WalkDir(r.whole, name, func(each string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && r.whole.exists(path.Join(each, "Chart.yaml")) {
			return fs.SkipDir
		}
		if err == nil && manifestName.MatchString(each) {
			text, _ := fs.ReadFile(r.whole, each) // one that cannot be read mentions nothing
			found = found || deployerKind.Match(text)
		}
		return nil
	})
	return found
}

// detect goes down until a folder reads as one cluster. The top is taken apart in any case, since it holds much else.
func (r *repository) detect(name string, isTop bool) (found []*cluster) {
	isPlainFolder := r.whole.isFolder(name) && kustomize.FileIn(r.whole, name) == ""
	if !isTop || !isPlainFolder {
		c := &cluster{repository: r, entries: []string{name}}
		err := c.resolve()
		if first, _ := c.repeated(); first == nil || !isPlainFolder {
			if c.deploysAny() || err != nil && r.mentionsDeployer(name) { // reading the entry then reports the error
				return []*cluster{c}
			}
			return nil
		}
	}
	scanned := r.scan(r.whole, name)
	children, _ := fs.ReadDir(r.whole, name) // the scan has just read it
	for _, child := range children {
		own := path.Join(name, child.Name())
		if slices.ContainsFunc(scanned, func(each string) bool { return each == own || strings.HasPrefix(each, own+"/") }) {
			found = append(found, r.detect(own, false)...)
		}
	}
	return found
}

package gitops

import (
	"cmp"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An application is what counts of an Application of Argo CD.
type application struct {
	*object     `json:"-"`
	Project     string
	Destination struct{ Server, Name, Namespace string }
	Source      *applicationSource
	Sources     []applicationSource
	SyncPolicy  struct{ SyncOptions []string }
	// IgnoreDifferences holds the fields that never make it out of sync.
	IgnoreDifferences []struct {
		Group, Kind, Namespace, Name    string
		JSONPointers, JQPathExpressions []string
	}
}

type applicationSource struct {
	RepoURL, Path, Chart, TargetRevision, Ref string
	Helm                                      *helmSource
	Kustomize                                 *kustomizeSource
	Directory                                 *directorySource
	Plugin                                    *struct{ Name string }
	// at is its path in the Application.
	at fieldpath.Path
}

type kustomizeSource struct {
	Namespace, NamePrefix, NameSuffix string
	Components                        []string
	Patches                           []kustomize.PatchSpec
}

type directorySource struct {
	Recurse          bool
	Include, Exclude string
}

func readApplicationSpec(o *object) (*application, error) {
	a := &application{object: o}
	if err := o.decode(specPath, a); err != nil {
		return a, err
	}
	for i := range a.Sources {
		a.Sources[i].at = specPath.Key("sources").Index(i)
	}
	if len(a.Sources) == 0 && a.Source != nil {
		a.Source.at = specPath.Key("source")
		a.Sources = []applicationSource{*a.Source}
	}
	if len(a.Sources) == 0 {
		return a, gapAt(o.at("spec"), "%s has neither source nor sources", o.identity)
	}
	return a, nil
}

// givesFiles is false of a source that only lends its files to another.
func (s applicationSource) givesFiles() bool { return s.Ref == "" || s.Path != "" || s.Chart != "" }

func (s applicationSource) folder() string { return nameIn(".", s.Path) }

func (s applicationSource) isPublished() bool {
	return s.Chart != "" || strings.HasPrefix(s.RepoURL, "oci://") && s.folder() == "."
}

// isHelm goes by the source's own word, and then by the files of this repository.
func (c *cluster) isHelm(s applicationSource) bool {
	if s.Kustomize != nil || s.Directory != nil || s.Plugin != nil || !s.givesFiles() {
		return s.Chart != ""
	}
	return s.isPublished() || s.Helm != nil || c.isAt(s.RepoURL, s.folder()) && c.whole.exists(path.Join(s.folder(), "Chart.yaml"))
}

var fixedRevision = regexp.MustCompile(`^(?:[0-9a-f]{7,40}|v?\d+\.[\dx*].*|[~^<>=*].*|refs/tags/.*)$`)

// checkIsHere says why the files that an Application wants from a folder of a source are not those of the working tree.
func (c *cluster) checkIsHere(a *application, s applicationSource, folder string) error {
	if !c.isAt(s.RepoURL, folder) {
		return c.otherRepository(a.locate(s.at.Key("repoURL"), 0), s.RepoURL, folder)
	}
	if fixedRevision.MatchString(s.TargetRevision) || c.isOtherBranch(s.TargetRevision, folder) {
		return otherRevision(a.locate(s.at.Key("targetRevision"), 0), s.TargetRevision)
	}
	return nil
}

// followApplication returns the objects of an Application's plain and kustomize sources, among which may be more Applications.
func (c *cluster) followApplication(o *object) (own contents) {
	a, err := readApplicationSpec(o)
	if err != nil {
		return own // its release says why
	}
	for _, s := range a.Sources {
		if c.isHelm(s) || !s.givesFiles() {
			continue
		}
		b := c.buildSource(a, s)
		own.addRead(b.read...)
		own.stops = append(own.stops, stopsOf(b, o.newRelease)...)
		for _, applied := range b.objects {
			copied := *applied
			copied.isNamed, copied.remote = false, a.destination()
			if applied.text("metadata", "namespace") == "" {
				copied.namespace = cmp.Or(a.Destination.Namespace, applied.namespace)
			}
			own.objects = append(own.objects, &copied)
		}
	}
	return own
}

// destination is "" for the cluster in which Argo CD runs.
func (a *application) destination() string {
	name := cmp.Or(a.Destination.Server, a.Destination.Name)
	if name == "in-cluster" || strings.HasPrefix(name, "https://kubernetes.default.svc") {
		return ""
	}
	return strings.TrimPrefix(name, "https://")
}

func (c *cluster) buildSource(a *application, s applicationSource) *build {
	folder, at := s.folder(), a.locate(s.at.Key("path"), 0)
	if s.Plugin != nil {
		return &build{err: gapAt(a.locate(s.at.Key("plugin"), 0), "the plugin %s is not run", cmp.Or(s.Plugin.Name, "of "+a.String()))}
	}
	if err := c.checkIsHere(a, s, folder); err != nil {
		return &build{err: err}
	}
	if !c.whole.isFolder(folder) {
		return &build{err: source.Errorf(at, "the repository has no folder %s", s.Path)}
	}
	if s.Directory == nil && kustomize.FileIn(c.whole, folder) != "" {
		k := cmp.Or(s.Kustomize, &kustomizeSource{})
		overlay := kustomize.Overlay{Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Components: k.Components, Patches: k.Patches}
		return c.buildFolder(c.whole, folder, overlay, at, func() []patch { return patchesOf(a.object, s.at.Key("kustomize", "patches")) })
	}
	return c.readDirectory(folder, *cmp.Or(s.Directory, &directorySource{}), at)
}

func (c *cluster) readDirectory(folder string, options directorySource, at source.Place) *build {
	all := &build{}
	// In Argo CD's globs a star also matches a slash.
	matches := func(glob, name string) bool {
		return doublestar.MatchUnvalidated(strings.ReplaceAll(glob, "/", "\x00"), strings.ReplaceAll(source.Relative(folder, name), "/", "\x00"))
	}
	_ = fs.WalkDir(c.whole, folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			all.err = source.Errorf(at, "%v", err)
		case entry.IsDir() && name != folder && (!options.Recurse || entry.Name() == ".git" || c.Skips(name)):
			return fs.SkipDir
		case entry.IsDir(), c.Skips(name), matches(options.Exclude, name), options.Include != "" && !matches(options.Include, name):
		case path.Ext(name) == ".jsonnet":
			all.omitted = append(all.omitted, gapAt(at, "%s is Jsonnet, which is not run", name))
		case manifestName.MatchString(name):
			b := c.readManifests(name)
			all.objects, all.read, all.err = append(all.objects, b.objects...), append(all.read, name), cmp.Or(all.err, b.err)
		}
		return nil
	})
	return all
}

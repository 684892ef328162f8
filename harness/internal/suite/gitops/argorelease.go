package gitops

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// readApplication gives a release for each Helm source.
func (c *cluster) readApplication(o *object) (releases []*Release) {
	a, err := readApplicationSpec(o)
	if err != nil {
		r := o.newRelease()
		r.stopAt(err)
		r.Deployer.Tool, r.HidesReleases = release.ArgoCD, true
		return []*Release{r}
	}
	sources := slices.DeleteFunc(slices.Clone(a.Sources), func(s applicationSource) bool { return !c.isHelm(s) })
	counts := map[string]int{}
	for _, s := range sources {
		r := o.newRelease()
		r.Deployer, r.Destination = a.deployer(), a.destination()
		if len(sources) > 1 {
			r.Part = path.Base(cmp.Or(s.Chart, strings.Trim(s.Path, "./"), s.RepoURL))
			if counts[r.Part]++; counts[r.Part] > 1 {
				r.Part += "-" + strconv.Itoa(counts[r.Part])
			}
		}
		r.stopAt(c.readHelmSource(a, s, r))
		releases = append(releases, r)
	}
	return releases
}

func (a *application) deployer() release.Deployer {
	d := release.NewArgoCD()
	d.SyncOptions = a.SyncPolicy.SyncOptions
	for _, each := range a.IgnoreDifferences {
		ignored := release.IgnoredDifference{Group: each.Group, Kind: each.Kind, Namespace: each.Namespace, Name: each.Name}
		for _, pointer := range each.JSONPointers {
			ignored.Paths = append(ignored.Paths, pathOfPointer(pointer))
		}
		for _, expression := range each.JQPathExpressions {
			ignored.Paths = append(ignored.Paths, pathOfJQ(expression))
		}
		d.IgnoredDifferences = append(d.IgnoredDifferences, ignored)
	}
	return d
}

var jqStep = regexp.MustCompile(`^(?:\.(\w+)|\."([^"]*)"|\.?\["([^"]*)"\])\??`)

// pathOfJQ reads the keys with which a jq expression starts. All that it selects lies below them.
func pathOfJQ(expression string) (path fieldpath.Path) {
	for rest := strings.TrimSpace(expression); ; {
		step := jqStep.FindStringSubmatch(rest)
		if step == nil {
			return path
		}
		path, rest = path.Key(step[1]+step[2]+step[3]), rest[len(step[0]):]
	}
}

func pathOfPointer(pointer string) (path fieldpath.Path) {
	for _, step := range strings.Split(pointer, "/")[1:] {
		if index, err := strconv.Atoi(step); err == nil {
			path = path.Index(index)
		} else {
			path = path.Key(pointerEscapes.Replace(step))
		}
	}
	return path
}

// readArgoChart gives a release the chart of a source.
func (c *cluster) readArgoChart(a *application, s applicationSource, chart *Chart) error {
	if !s.isPublished() {
		chart.At = a.locate(s.at.Key("path"), 0)
		if err := c.checkIsHere(a, s, s.folder()); err != nil {
			return err
		}
		if !c.whole.exists(path.Join(s.folder(), "Chart.yaml")) {
			return source.Errorf(chart.At, "the repository has no chart at %s", s.Path)
		}
		chart.Path = c.pathOf(s.folder())
		return nil
	}
	chart.At = a.locate(s.at.Key("targetRevision"), 0)
	switch {
	case s.Chart == "" || strings.HasPrefix(s.RepoURL, "oci://") && path.Base(s.RepoURL) == s.Chart:
		chart.Published = fetch.ParseOCI(s.RepoURL)
		chart.Published.Version = s.TargetRevision
	case strings.Contains(s.RepoURL, "://"):
		chart.Published = publishedIn(s.RepoURL, s.Chart, s.TargetRevision)
	default: // a registry is written with no scheme
		chart.Published = publishedIn("oci://"+s.RepoURL, s.Chart, s.TargetRevision)
	}
	return checkPublished(*chart)
}

// argoHelm is the major version of Helm whose `helm template` Argo CD runs.
const argoHelm = 4

// An argoRelease is one Helm source while it is being read.
type argoRelease struct {
	*cluster
	app    *application
	source applicationSource
	helm   helmSource
	// owner has the helm at a path. It is the Application, unless a file beside the chart overrides that.
	owner   *object
	at      fieldpath.Path
	release *Release
	merge   merge
}

func (c *cluster) readHelmSource(a *application, s applicationSource, r *Release) error {
	if err := cmp.Or(a.requireKnown("spec", "destination"), c.readArgoChart(a, s, &r.Chart)); err != nil {
		return err
	}
	x := &argoRelease{cluster: c, app: a, source: s, owner: a.object, at: s.at.Key("helm"), release: r}
	if err := cmp.Or(x.applyOverrides(), x.owner.decode(x.at, &x.helm)); err != nil {
		return err
	}
	r.ReleaseName, r.TargetNamespace = cmp.Or(x.helm.ReleaseName, a.name), cmp.Or(x.helm.Namespace, a.Destination.Namespace, "default")
	r.KubeVersion, r.APIVersions = x.helm.KubeVersion, x.helm.APIVersions
	r.SkipsSchema, r.Deployer.SkipsCRDs = x.helm.SkipSchemaValidation, x.helm.SkipCrds
	if err := release.CheckReleaseName(r.ReleaseName); err != nil {
		return source.Errorf(r.At, "%v", err)
	}
	defer x.merge.finish(r)
	return cmp.Or(x.addValueFiles(), x.addInlineValues(), x.addParameters())
}

// applyOverrides lays over the source the files that Argo CD, and its Image Updater, keep beside a chart.
func (x *argoRelease) applyOverrides() error {
	if x.release.Chart.Path == "" {
		return nil
	}
	for _, base := range []string{".argocd-source.yaml", ".argocd-source-" + x.app.name + ".yaml"} {
		name := path.Join(x.source.folder(), base)
		if !x.whole.exists(name) {
			continue
		}
		x.addRead(name)
		file, err := x.readFile(name)
		if err != nil {
			return err
		}
		overrides, err := parseValues(file, 3)
		if err != nil {
			return err
		}
		x.owner = x.owner.withOverrides(x.source.at, overrides, locatorOf(documentsOf(file), source.Place{}))
	}
	return nil
}

// withOverrides returns the object with a JSON merge patch applied to the map at a path.
func (o *object) withOverrides(at fieldpath.Path, overrides map[string]any, locate locator) *object {
	patched := *o
	patched.data = copyOf(o.data)
	target, _ := valueAt(patched.data, at).(map[string]any)
	for key, value := range mergeMaps(target, overrides) {
		target[key] = value
	}
	patched.overridden = func(path fieldpath.Path, line int) source.Place {
		if path.HasPrefix(at) && len(path) > len(at) {
			return cmp.Or(locate(path[len(at):], line), o.locate(path, line))
		}
		return o.locate(path, line)
	}
	return &patched
}

// helmSource is the "helm" of an Application's source.
type helmSource struct {
	ReleaseName, Namespace, KubeVersion string
	APIVersions                         []string
	SkipCrds, SkipSchemaValidation      bool

	ValueFiles              []string
	IgnoreMissingValueFiles bool
	Values                  string
	ValuesObject            map[string]any
	Parameters              []parameter
	FileParameters          []parameter
}

type parameter struct {
	Name, Value, Path string
	ForceString       bool
}

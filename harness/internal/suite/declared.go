package suite

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite/gitops"
)

// Declared is a release that manifests declare for Flux or Argo CD.
type Declared struct {
	*gitops.Release
	Cluster *Cluster
}

// A Cluster holds the cases of all releases that are installed side by side, whether or not they are to run.
type Cluster struct {
	gitops.Cluster
	Cases []*Case
}

// Stop says why a case's manifests leave nothing to render. It is nil for a case that is no release.
func (c *Case) Stop() error {
	if c.Declared == nil {
		return nil
	}
	return c.Declared.Stop()
}

// Neighbors lists the cases that are installed beside one, and the case itself.
func (c *Case) Neighbors() []*Case {
	if c.Declared == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.Declared.Cluster.Cases), func(other *Case) bool {
		return other.Name != c.Name || other.Declared.Destination != c.Declared.Destination || other.Declared.Stop() != nil
	})
}

// casesOfReleases lists those of the selected releases, and those of all.
func (p *Plan) casesOfReleases(s *selection, from manifestTree) (selected, all []*Case, err error) {
	shared := ChartUnderTest{Config: s.path, Extended: s.extended, Use: ForSnapshots, Policy: s.policy, Layout: s.layout, Ways: p.waysTo(s.path, s.path)}
	p.chooseStore(s, &shared, filepath.Dir(s.path))
	shared.Owner = source.Relative(shared.Anchor, s.path)
	shared.ChartOwner = shared.Owner
	clusters, areSeveral, err := s.readClusters(from, shared.Store.Folder)
	if err != nil {
		return nil, nil, err
	}
	own := rootOf(filepath.Dir(s.path))
	for _, read := range clusters {
		cluster := &Cluster{Cluster: read}
		for _, r := range read.Releases {
			tested := shared
			tested.Declared, tested.Published = &Declared{r, cluster}, r.Chart.Published
			if tested.Folder = releaseFolder(r); areSeveral {
				tested.Folder = path.Join(caseName(read.Name), tested.Folder)
			}
			tested.Chart = cmp.Or(r.Chart.Path, filepath.Join(from.root, source.Relative(own, filepath.Dir(s.path)), shownChart(r)))
			cluster.Cases = append(cluster.Cases, s.casesOfRelease(&tested, p.flags)...)
		}
		slices.SortStableFunc(cluster.Cases, func(a, b *Case) int { return strings.Compare(a.Folder, b.Folder) })
		all = append(all, cluster.Cases...)
		for _, c := range cluster.Cases {
			names := []string{cmp.Or(read.Name, ".")}
			if file := c.Declared.At.File; file != nil {
				names = append(names, source.Relative(from.root, file.Path))
			}
			if slices.ContainsFunc(s.releasesIn, func(folder string) bool {
				return folder == "" || slices.ContainsFunc(names, func(name string) bool { return holds(folder, filepath.Join(own, name)) })
			}) {
				selected = append(selected, c)
			}
		}
	}
	return selected, all, nil
}

// shownChart is the name under which a release's chart shows in reports, if it has no path. No such file exists. The releases
// of one version share it, so that a fault of the chart is said once.
func shownChart(r *gitops.Release) string {
	published := r.Chart.Published
	switch {
	case r.Stop() != nil && published.Check() != nil:
		published.Name = "unknown"
	case published.IsExact():
		published.Name += "-" + strings.ReplaceAll(published.Version, ":", "-")
	}
	return PublishedPath(published)
}

// releaseFolder is "web/shop". It is a part of the snapshot format.
func releaseFolder(r *gitops.Release) string {
	name := path.Join(segment(escape(r.Remote)), segment(escape(r.Namespace)), caseName(r.Name), segment(escape(r.Part)))
	if !r.IsRelease() {
		return cmp.Or(name, "root") + "~" + r.Kind
	}
	return name
}

// casesOfRelease has one case for each pair of versions. Both tools use Helm 4, so here it is Helm 3 that has a suffix.
func (s *selection) casesOfRelease(tested *ChartUnderTest, flags Settings) []*Case {
	r, settings := tested.Declared, s.settings
	settings.Overrides, settings.Upgrade, settings.Deployer = values.Overrides{}, nil, ""
	settings.ReleaseName, settings.Namespace = r.ReleaseName, r.TargetNamespace
	if r.Values != nil {
		settings.Overrides.Layers = []*values.Layer{r.Values}
	}
	if len(settings.HelmVersions) > 1 { // that is for the config's charts, since a cluster has one Helm
		settings.HelmVersions = nil
	}
	if r.SkipsSchema {
		settings.SkipSchemaValidation = new(true)
	}
	base := Case{
		ChartUnderTest: tested, Settings: defaultSettings.with(Settings{HelmVersions: []int{4}}).with(settings).with(flags), Snapshot: true, At: r.At,
		KubeVersion: schema.MinorVersion(snapshot.DefaultKubeMinor), Asserts: applicable(s.asserts, cell{}, cmp.Or(r.Chart.Path, r.Chart.Published.Name)),
	}
	cases := base.versions()
	for _, c := range cases {
		if c.Name = strings.TrimSuffix(c.Name, "@helm4"); c.Helm() == 3 {
			c.Name += "@helm3"
		}
	}
	return cases
}

// WithoutInstalledDefaults leaves out the one case of a chart that has no config, value file, suite or snapshot, if releases
// install that chart. Nobody has said that it works with no values.
func WithoutInstalledDefaults(entries []Entry) []Entry {
	installed := map[string]bool{}
	for _, c := range Only[*Case](entries) {
		if c.Declared != nil && c.Declared.Chart.Path != "" {
			installed[source.Absolute(c.Chart)] = true
		}
	}
	return slices.DeleteFunc(entries, func(entry Entry) bool {
		c, isCase := entry.(*Case)
		return len(installed) > 0 && isCase && c.Config == "" && !c.Optional && c.At.File == nil && installed[source.Absolute(c.Chart)] &&
			!Exists(c.Store.Path(c.SnapshotName()))
	})
}

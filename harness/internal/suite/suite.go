// Package suite turns paths, configs and the conventions of chart repositories into a flat list of cases.
package suite

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Settings say how a chart is installed. A config, a case and the flags each hold some, and the later wins.
type Settings struct {
	Overrides              values.Overrides
	ReleaseName, Namespace string
	Upgrade                *bool
	KubeVersions           []schema.Version
	// HelmVersions are major versions. A case holds at most its own.
	HelmVersions []int
	APIVersions  []string
	// Capabilities says which APIs templates see: "helm", or else those of the cluster.
	Capabilities string
	// AskedForHelmCapabilities stays true where a later setting has replaced "helm".
	AskedForHelmCapabilities bool
	CRDs                     []string
	Dependencies             map[string]string
	// SchemaLocations are those of configs. The flag's are not among them, and come first.
	SchemaLocations []string
	// SchemaRefs gives the local copies of the URLs that values schemas refer to.
	SchemaRefs map[string]string
	// NamedChart is the published chart that the command line names, if it names one.
	NamedChart fetch.Chart
	// SkipSchemaValidation leaves the values schemas unread, as Helm's flag does.
	SkipSchemaValidation *bool
	// RequireSchemas fails a case that has a kind which is not validated.
	RequireSchemas *bool
	// PodSecurity is the level that the release's namespace enforces, or "".
	PodSecurity string
	// Fixtures are the objects that lookup finds.
	Fixtures []release.Fixture
	// FixtureFiles are all files that the config takes fixtures from, for any of its cases.
	FixtureFiles []string
	// SetFiles are those that a config reads values from as text.
	SetFiles []string
	// Content says what the snapshot holds.
	Content content.Settings
	// Deployer is "argocd" for a chart that is to be judged as Argo CD installs it. Anything else stands for Helm.
	Deployer string
	// SkipsReleases leaves the "releases" of every config unread.
	SkipsReleases bool
}

// with lays later settings over these. Lists of additions are joined.
func (s Settings) with(later Settings) Settings {
	s.Overrides = values.Overrides{Layers: slices.Concat(s.Overrides.Layers, later.Overrides.Layers), Flags: later.Overrides.Flags}
	s.ReleaseName, s.Namespace = cmp.Or(later.ReleaseName, s.ReleaseName), cmp.Or(later.Namespace, s.Namespace)
	s.Upgrade = cmp.Or(later.Upgrade, s.Upgrade)
	s.SkipSchemaValidation = cmp.Or(later.SkipSchemaValidation, s.SkipSchemaValidation)
	s.AskedForHelmCapabilities = s.AskedForHelmCapabilities || later.AskedForHelmCapabilities || s.Capabilities == "helm"
	s.Capabilities = cmp.Or(later.Capabilities, s.Capabilities)
	s.RequireSchemas = cmp.Or(later.RequireSchemas, s.RequireSchemas)
	s.PodSecurity, s.Deployer = cmp.Or(later.PodSecurity, s.PodSecurity), cmp.Or(later.Deployer, s.Deployer)
	if len(later.KubeVersions) > 0 {
		s.KubeVersions = later.KubeVersions
	}
	if len(later.HelmVersions) > 0 {
		s.HelmVersions = later.HelmVersions
	}
	s.APIVersions, s.CRDs = slices.Concat(s.APIVersions, later.APIVersions), slices.Concat(s.CRDs, later.CRDs)
	s.Fixtures = slices.Concat(s.Fixtures, later.Fixtures)
	s.FixtureFiles = slices.Concat(s.FixtureFiles, later.FixtureFiles)
	s.SchemaLocations = slices.Concat(s.SchemaLocations, later.SchemaLocations)
	s.SetFiles = slices.Concat(s.SetFiles, later.SetFiles)
	s.Content = s.Content.With(later.Content)
	s.Dependencies, s.SchemaRefs = joined(s.Dependencies, later.Dependencies), joined(s.SchemaRefs, later.SchemaRefs)
	return s
}

// SkipsSchema reports whether the values schemas are left unread.
func (s Settings) SkipsSchema() bool { return s.SkipSchemaValidation != nil && *s.SkipSchemaValidation }

// RequiresSchemas reports whether every kind must be validated.
func (s Settings) RequiresSchemas() bool { return s.RequireSchemas != nil && *s.RequireSchemas }

func joined(earlier, later map[string]string) map[string]string {
	if len(later) == 0 {
		return earlier
	}
	all := map[string]string{}
	maps.Copy(all, earlier)
	maps.Copy(all, later)
	return all
}

// A ChartUnderTest is one chart, as one config tests it or as it is tested with none.
type ChartUnderTest struct {
	Chart  string
	Folder string // starts each case's id, and holds its snapshots in the store
	// Config is the path of the chartrig.yaml, or "". Extended lists the configs that it takes settings from.
	Config   string
	Extended []string
	Store    snapshot.Store
	// Layout is the config's, if it names one. CRDContent says what is stored of the crds folders.
	Layout     snapshot.Layout
	CRDContent content.Settings
	PinVersion bool
	Use        Use
	Policy     suppress.Policy
	// Published is set for a chart from a repository. Chart is then only the name under which it shows.
	Published fetch.Chart
	// Declared is set for a release of Flux or Argo CD. Folder is then its name, and its cases add only their versions to that.
	Declared *Declared
	// Ways are the paths through symbolic links by which a search has found the config or the chart.
	Ways []string
	// Whole says that every chart of the config is in the run.
	Whole bool
	// Owner goes into the header of the cases' snapshots, and ChartOwner into that of the CRDs', which
	// all configs share. Both are paths from Anchor.
	Owner, ChartOwner, Anchor string
}

// A Use is what a chart is loaded for.
type Use int

// The uses.
const (
	// AsItIs reads the chart as Helm does.
	AsItIs Use = iota
	// ForSnapshots reads it the same in every checkout, and without the snapshots that may lie inside it.
	ForSnapshots
	// ForSuites accepts what helm-unittest does: a library chart, and missing dependencies.
	ForSuites
)

// LoadOptions say how the case's chart is read.
func (c *Case) LoadOptions() chart.Options {
	options := chart.Options{Helm: c.Helm(), Dependencies: c.Dependencies, SchemaRefs: c.SchemaRefs, Lenient: c.Use == ForSuites}
	options.Cache, options.Published, options.Overlay = fetch.UserCache(), c.Published, c.Overlay
	options.NoDefaults = c.Declared != nil && c.Declared.Chart.NoDefaults
	if c.Use == ForSnapshots {
		options.UnixLineEndings = true
		options.PinVersion = c.PinVersion
		if _, inside := source.Within(c.Chart, c.Store.Folder); inside {
			options.Exclude = c.Store.Folder
		}
	}
	return options
}

// CRDSnapshot is the name in the store of the chart's crds folders. No case's name can start with "_".
func (s *ChartUnderTest) CRDSnapshot() string { return s.Folder + crdSuffix }

const crdSuffix = "/_crds.yaml"

// A Case is one render and what is expected of it.
type Case struct {
	*ChartUnderTest
	Settings
	// Name is unique within the chart under test, and safe as a path on every file system.
	Name        string
	KubeVersion schema.Version
	// BothHelms says that the config wants the case to work under both major versions, whichever of them run.
	BothHelms bool
	Snapshot  bool
	// Optional marks the defaults beside other cases, which may stop at fail or required.
	Optional bool
	Asserts  []*assert.Assertion
	// Expect is nil unless the case lists its faults.
	Expect []Expectation
	At     source.Place // where the case is defined
	// Description names the values of a case that no config has.
	Description string
	// Overlay is as in chart.Options.
	Overlay map[string]string
}

// ID is "redis/ci/tls".
func (c *Case) ID() string {
	if c.Declared != nil {
		return c.Folder + c.Name
	}
	return path.Join(c.Folder, c.Name)
}

// DeployedBy says what brings the case into its cluster.
func (c *Case) DeployedBy() release.Deployer {
	switch {
	case c.Declared != nil:
		return c.Declared.Deployer
	case c.Deployer == argoCD:
		return release.NewArgoCD()
	}
	return release.Deployer{}
}

const argoCD = "argocd"

// Helm is the major version that renders the case.
func (c *Case) Helm() int {
	if len(c.HelmVersions) == 0 {
		return 3
	}
	return c.HelmVersions[0]
}

// SnapshotName is the case's file in the store.
func (c *Case) SnapshotName() string { return c.ID() + ".yaml" }

// CopiesName is the file in the store that the case's snapshot refers to, if that is compact.
func (c *Case) CopiesName() string { return snapshot.CopiesName(c.SnapshotName()) }

// An Expectation is a fault that a case is known to have. Its empty fields match anything.
type Expectation struct {
	Rule, File, Object, Path string
	Line                     int
	At                       source.Place
}

func (e Expectation) String() string {
	text := e.Rule
	for _, part := range [][2]string{{" in ", e.Object}, {" at ", e.Path}, {" in ", e.File}} {
		if part[1] != "" {
			text += part[0] + part[1]
		}
	}
	if e.Line > 0 {
		text += fmt.Sprintf(" on line %d", e.Line)
	}
	return text
}

// Single is the one case of `check` and `render`: no config, no snapshot, and the newest Kubernetes.
func Single(chartPath string, flags Settings) (*Case, error) {
	if flags.NamedChart != (fetch.Chart{}) {
		return singlePublished(flags), nil
	}
	if err := requireChart(chartPath); err != nil {
		return nil, err
	}
	c := Plain(flags)
	c.Chart = chartPath
	c.Folder, _ = describeChart(chartPath)
	return c, nil
}

// Plain is a case with no chart, for manifests that something else has generated.
func Plain(flags Settings) *Case {
	c := &Case{ChartUnderTest: &ChartUnderTest{}, Settings: defaultSettings.with(flags), KubeVersion: schema.MinorVersion(schema.NewestMinor)}
	if len(flags.KubeVersions) > 0 {
		c.KubeVersion = flags.KubeVersions[0]
	}
	return c
}

var defaultSettings = Settings{ReleaseName: "release-name", Namespace: "default", Upgrade: new(false)}

// Package helmunittest reads helm-unittest's suites, and runs their tests with that program's defaults.
package helmunittest

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Test is one entry of a suite's tests, with all that it takes over from the suite.
type Test struct {
	Suite, Name string
	At          source.Place
	// Err says why the test, or its whole file, cannot be read.
	Err error
	// Notes are the keys and values that helm-unittest passes over without a word.
	Notes []*source.Error
	// Skip is the reason not to run the test, if there is one.
	Skip      string
	Overrides values.Overrides
	Asserts   []*assert.Assertion
	Settings

	route  []string // to the subchart that holds the suite
	scope  assert.Scope
	stored Entry

	// The suite's templates and excludeTemplates, within the chart that holds it.
	listed, excluded []string
	includeCRDs      bool
}

// Settings are what both a suite and a test can say. The empty ones have helm-unittest's defaults.
type Settings struct {
	ReleaseName, Namespace string
	Upgrade                bool
	KubeMajor, KubeMinor   string
	APIVersions            []string
	// PostRenderer is a command and its arguments.
	PostRenderer []string

	revision            int
	version, appVersion string
	// namespaced has a key for each "apiVersion/Kind" that lookup knows.
	namespaced map[string]bool
	objects    []map[string]any
}

// Fixtures are the objects that lookup finds: those of the kinds in the provider's scheme.
func (s *Settings) Fixtures() []release.Fixture {
	var fixtures []release.Fixture
	for name := range s.namespaced {
		apiVersion, kind := path.Split(name)
		fixtures = append(fixtures, release.Fixture{Data: map[string]any{"apiVersion": path.Clean(apiVersion), "kind": kind}, KindOnly: true})
	}
	for _, object := range s.objects {
		if namespaced, known := s.namespaced[typeOf(object)]; known {
			fixtures = append(fixtures, release.Fixture{Data: object, Everywhere: !namespaced})
		}
	}
	return fixtures
}

func typeOf(object map[string]any) string {
	return manifest.Text(object, "apiVersion") + "/" + manifest.Text(object, "kind")
}

// prefix is the folder of the chart that holds the suite, within the root chart.
func (t *Test) prefix() string {
	var prefix strings.Builder
	for _, name := range t.route {
		prefix.WriteString("charts/" + name + "/")
	}
	return prefix.String()
}

// Selection picks the templates that the test renders.
func (t *Test) Selection() release.Selection {
	within := func(names []string) (full []string) {
		for _, name := range names {
			full = append(full, t.prefix()+name)
		}
		return full
	}
	if len(t.listed) == 0 && len(t.route) > 0 {
		return release.Selection{Include: within([]string{"*"}), Exclude: within(t.excluded)}
	}
	return release.Selection{Include: within(t.listed), Exclude: within(t.excluded)}
}

// Kubernetes is the version that templates are told, as major.minor.
func (s *Settings) Kubernetes() (major, minor string) {
	return cmp.Or(s.KubeMajor, "1"), cmp.Or(s.KubeMinor, "20")
}

// ExpectsFailure reports whether the test is about a render that fails.
func (t *Test) ExpectsFailure() bool {
	return slices.ContainsFunc(t.Asserts, (*assert.Assertion).ExpectsFailure)
}

func (t *Test) target(skipSchema bool) release.Target {
	overrides := &release.TestOverrides{Selection: t.Selection(), Revision: t.revision}
	overrides.KubeMajor, overrides.KubeMinor = t.Kubernetes()
	return release.Target{
		Name: cmp.Or(t.ReleaseName, "RELEASE-NAME"), Namespace: cmp.Or(t.Namespace, "NAMESPACE"), Upgrade: t.Upgrade,
		APIVersions: t.APIVersions, Fixtures: t.Fixtures(), SkipSchema: skipSchema, TestOverrides: overrides,
	}
}

package suite

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// defaultSuites is where a chart keeps its helm-unittest suites unless a config says otherwise.
var defaultSuites = []string{"tests/**/*_test.{yaml,yml}"}

func (c *config) discoversSuites() bool { return c.suites == nil && c.discover }

// suiteFiles lists the suites of one of the config's charts.
func (c *config) suiteFiles(chartPath string) []string {
	if c.discoversSuites() {
		return suitesOf(chartPath)
	}
	var files []string
	for _, glob := range c.suites {
		found, _ := c.globSuites(glob.Text(), chartPath) // checkSuiteGlobs has reported it
		files = append(files, found...)
	}
	return files
}

func suitesOf(chartPath string) []string {
	files, _ := helmunittest.Glob(chartPath, defaultSuites) // the pattern is valid
	// A chart that lies among the tests, as that of a library does, runs its own suites.
	return slices.DeleteFunc(files, func(file string) bool { return inOtherChart(file, chartPath) })
}

func inOtherChart(file, chartPath string) bool {
	owner, inChart := source.FindAbove(filepath.Dir(file), chart.IsChart)
	return inChart && !samePath(owner, chartPath)
}

// globSuites looks from the config's folder, as its other paths do, and from the chart's, as -f does.
func (c *config) globSuites(glob, chartPath string) ([]string, error) {
	beside, err := helmunittest.Glob(filepath.Dir(c.path), []string{glob})
	inside, _ := helmunittest.Glob(chartPath, []string{glob})
	return slices.DeleteFunc(append(beside, inside...), func(file string) bool { return inOtherChart(file, chartPath) }), err
}

// checkSuiteGlobs refuses a glob that matches nothing, since a mistyped one would switch tests off unseen.
func (c *config) checkSuiteGlobs() error {
	for _, glob := range c.suites {
		if glob.Text() == defaultSuites[0] && len(c.suites) > 1 {
			continue // it keeps the default beside the others, for the suites that are still to come
		}
		if !slices.ContainsFunc(c.charts, func(chartPath string) bool {
			found, err := c.globSuites(glob.Text(), chartPath)
			if err != nil {
				glob.Failf("%v", err)
			}
			return len(found) > 0
		}) {
			glob.Failf("no suite matches %q", glob.Text())
		}
	}
	return c.root.Err()
}

// addAbandoned makes an orphan of each .snap file whose suite is gone.
func (p *Plan) addAbandoned(c *config, tested *ChartUnderTest) {
	var files []string
	if c.discoversSuites() {
		files = helmunittest.Abandoned(tested.Chart, defaultSuites)
	}
	for _, glob := range c.suites {
		patterns := []string{glob.Text()}
		files = slices.Concat(files, helmunittest.Abandoned(filepath.Dir(c.path), patterns), helmunittest.Abandoned(tested.Chart, patterns))
	}
	for _, file := range files {
		if key := [2]string{"", source.Absolute(file)}; !p.suiteFiles[key] && !inOtherChart(file, tested.Chart) {
			own := *tested
			own.Store, p.suiteFiles[key] = snapshot.Store{Folder: filepath.Dir(file), Checkout: Checkout(tested.Chart)}, true
			p.abandoned = append(p.abandoned, Orphan{ChartUnderTest: &own, Name: filepath.Base(file), ID: tested.Folder + "/" + source.Relative(tested.Chart, file)})
		}
	}
}

func (p *Plan) addSuites(c *config, tested *ChartUnderTest, settings Settings, files []string) {
	var tests []*helmunittest.Test
	reader := helmunittest.Reader{Checkout: Checkout(tested.Chart)}
	for _, file := range files {
		if key := [2]string{source.Absolute(tested.Chart), source.Absolute(file)}; !p.suiteFiles[key] {
			p.suiteFiles[key], tests = true, append(tests, reader.ReadFile(file)...)
		}
	}
	p.addAbandoned(c, tested)
	p.Entries = append(p.Entries, Entries(NewTests(tested, settings, tests))...)
}

// NewTests names some tests, and gives each its installation. Of the settings, only those that suites cannot give apply.
func NewTests(tested *ChartUnderTest, settings Settings, tests []*helmunittest.Test) []*Test {
	tested = new(*tested) // tests load the chart in another way, so they say nothing about its snapshots
	tested.Use = ForSuites
	named, seen := make([]*Test, len(tests)), map[string]int{}
	for i, t := range tests {
		name := source.Relative(tested.Chart, t.At.File.Path)
		if t.Name != "" {
			name += "/" + t.Name
		}
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s (%d)", name, seen[name])
		}
		own := Settings{
			Overrides: t.Overrides, Upgrade: &t.Upgrade, APIVersions: t.APIVersions, Fixtures: t.Fixtures(),
			CRDs: settings.CRDs, Dependencies: settings.Dependencies, KubeVersions: settings.KubeVersions, HelmVersions: settings.HelmVersions,
			SchemaLocations: settings.SchemaLocations, Capabilities: settings.Capabilities,
			SchemaRefs: settings.SchemaRefs, SkipSchemaValidation: settings.SkipSchemaValidation, PodSecurity: settings.PodSecurity, RequireSchemas: settings.RequireSchemas,
		}
		// Kubernetes refuses the capitals of helm-unittest's default names.
		if t.ReleaseName != strings.ToUpper(t.ReleaseName) {
			own.ReleaseName = t.ReleaseName
		}
		own.Namespace = strings.ToLower(t.Namespace)
		if version, err := schema.ParseVersion(cmp.Or(t.KubeMajor, "1") + "." + t.KubeMinor); err == nil {
			own.KubeVersions = []schema.Version{version}
		}
		c := Plain(own)
		c.ChartUnderTest, c.Name, c.At = tested, name, t.At
		named[i] = &Test{t, c}
	}
	return named
}

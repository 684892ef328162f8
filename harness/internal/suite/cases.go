package suite

import (
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
)

// conventions are where chart repositories keep value files, and the names that those give their cases.
var conventions = []struct {
	glob string
	name *regexp.Regexp
}{
	{"ci/*-values.y*ml", regexp.MustCompile(`^(.*)-values\.ya?ml$`)},
	{"examples/*/values.y*ml", regexp.MustCompile(`^(.*)/values\.ya?ml$`)},
}

func discover(info chart.Info) ([]*definition, error) {
	found := []*definition{{name: snapshot.DefaultsName, snapshot: true}}
	for _, convention := range conventions {
		for _, name := range info.Glob(convention.glob) {
			match := convention.name.FindStringSubmatch(name)
			if match == nil {
				continue
			}
			file, err := info.Read(name)
			if err != nil {
				return nil, err
			}
			d := &definition{name: caseName(match[1]), at: file.Whole(), snapshot: true}
			d.settings.Overrides.Layers = []*values.Layer{values.Parse(file)}
			found = append(found, d)
		}
	}
	return found, nil
}

// casesOf lists the cases of one of the selection's charts, without the tests of its suites.
func (s *selection) casesOf(tested *ChartUnderTest, info chart.Info, flags Settings, hasSuites bool) ([]*Case, error) {
	definitions, chartPath := s.cases, tested.Chart
	if s.discover {
		discovered, err := discover(info)
		if err != nil {
			return nil, err
		}
		// A config's own case takes the place of a discovered one with its name.
		discovered = slices.DeleteFunc(discovered, func(d *definition) bool {
			return slices.ContainsFunc(s.cases, func(own *definition) bool { return own.name == d.name && len(own.axes) == 0 })
		})
		definitions = slices.Concat(discovered, s.cases)
	}
	var cases []*Case
	for _, d := range definitions {
		for _, c := range d.cells() {
			settings := defaultSettings.with(s.settings).with(d.settings).with(Settings{Overrides: values.Overrides{Layers: d.layersOf(c)}}).with(flags)
			base := Case{
				ChartUnderTest: tested, Settings: settings, Name: d.nameOf(c), Snapshot: d.snapshot, At: d.at,
				KubeVersion: schema.MinorVersion(snapshot.DefaultKubeMinor),
				Optional:    d.name == snapshot.DefaultsName && d.at.File == nil && (len(definitions) > 1 || hasSuites),
				Asserts:     applicable(d.asserts, c, chartPath), Expect: applicable(d.expect, c, chartPath),
			}
			if !slices.ContainsFunc(base.Asserts, (*assert.Assertion).ExpectsFailure) {
				base.Asserts = append(applicable(s.asserts, c, chartPath), base.Asserts...)
			}
			base.BothHelms = len(s.settings.with(d.settings).HelmVersions) > 1
			cases = append(cases, base.versions()...)
		}
	}
	return cases, nil
}

// versions makes a case for each version of Kubernetes and of Helm. Helm 3 has no suffix.
func (c *Case) versions() []*Case {
	forKubes := []*Case{c}
	if len(c.KubeVersions) > 0 {
		forKubes = nil
	}
	for _, version := range c.KubeVersions {
		versioned := *c
		versioned.Name, versioned.KubeVersion = c.Name+"@k"+version.String(), version
		forKubes = append(forKubes, &versioned)
	}
	if len(c.HelmVersions) == 0 {
		return forKubes
	}
	var cases []*Case
	for _, forKube := range forKubes {
		for i, major := range c.HelmVersions {
			versioned := *forKube
			if versioned.HelmVersions = c.HelmVersions[i : i+1]; major == 4 {
				versioned.Name += "@helm4"
			} else { // only the case of Helm 4 can have that finding
				versioned.Expect = slices.DeleteFunc(slices.Clone(c.Expect), func(e Expectation) bool { return e.Rule == rules.HelmDifference.ID })
			}
			cases = append(cases, &versioned)
		}
	}
	return cases
}

func applicable[T any](list []conditional[T], c cell, chartPath string) []T {
	if list == nil {
		return nil
	}
	items := []T{}
	for _, entry := range list {
		if entry.when.matches(c) && entry.appliesTo(chartPath) {
			items = append(items, entry.item)
		}
	}
	return items
}

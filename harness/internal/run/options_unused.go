package run

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// CheckOptions refuses an option that reaches no case, since the run would pass without what was asked for.
// It looks at all cases, so that a filter or a shard takes the options that the whole run does.
func (p *Plan) CheckOptions() error {
	if len(p.Entries) == 0 {
		return nil // the run fails for that
	}
	if flag := p.options.installFlag(); flag != "" && len(suite.Only[*suite.Case](p.Entries)) == 0 {
		return fmt.Errorf("%s reaches no case: there are only the tests of suites, which say for themselves what they render", flag)
	}
	return checkDeclared(p.options.Dependencies, suite.Installations(p.Entries))
}

// installFlag names one of the given options that the tests of suites do not see, or is "".
func (o Options) installFlag() string {
	given := map[string]bool{
		"--values": len(o.Values) > 0, "--set": len(o.Set) > 0, "--set-string": len(o.SetString) > 0, "--set-json": len(o.SetJSON) > 0,
		"--set-file": len(o.SetFile) > 0, "--set-literal": len(o.SetLiteral) > 0, "--release-name": o.ReleaseName != "",
		"--is-upgrade": o.Upgrade, "--verify": o.Verify, "--kube-version": o.KubeVersion != "", "--api-versions": len(o.APIVersions) > 0,
		"--crds": len(o.CRDs) > 0, "--schema-location": len(o.SchemaLocations) > 0, "--server": o.Server != "", "Options.Rules": len(o.Rules) > 0,
		"--pod-security": o.PodSecurity != "", "--require-schemas": o.RequireSchemas, "Options.ValuesYAML": o.ValuesYAML != "", "Options.ValuesMap": len(o.ValuesMap) > 0,
	}
	for _, flag := range slices.Sorted(maps.Keys(given)) {
		if given[flag] {
			return flag
		}
	}
	return ""
}

// CheckDependencies refuses a dependency among the options that no chart under some paths declares.
func CheckDependencies(options Options, paths []string) error {
	if len(options.Dependencies) == 0 {
		return nil
	}
	// What is wrong with a path or with another option is for the run to report.
	charts, _ := suite.Charts(paths)
	flags := suite.Settings{Dependencies: options.Dependencies, HelmVersions: []int{options.Helm}}
	var cases []*suite.Case
	for _, path := range charts {
		if c, err := suite.Single(path, flags); err == nil {
			cases = append(cases, c)
		}
	}
	return checkDeclared(options.Dependencies, cases)
}

func checkDeclared(dependencies map[string]string, cases []*suite.Case) error {
	byChart := map[string]*suite.Case{}
	for _, c := range cases {
		byChart[c.Chart] = c
	}
	charts := slices.Collect(maps.Values(byChart))
	for _, name := range slices.Sorted(maps.Keys(dependencies)) {
		declares := func(c *suite.Case) bool {
			return slices.ContainsFunc(chart.Declared(c.Chart), func(d chart.Dependency) bool { return d.Name == name })
		}
		if len(charts) == 0 || slices.ContainsFunc(charts, declares) {
			continue
		}
		if !slices.ContainsFunc(charts, func(c *suite.Case) bool { return !loadsWithout(c, name) }) {
			return fmt.Errorf("--dependency: no chart declares a dependency named %q", name)
		}
	}
	return nil
}

// loadsWithout reports whether a chart loads when one dependency's path leads nowhere. Then nothing declares
// that dependency, not even a subchart.
func loadsWithout(c *suite.Case, name string) bool {
	dependencies := maps.Clone(c.Dependencies)
	dependencies[name] = filepath.Join(c.Chart, "Chart.yaml", "absent")
	_, err := chart.Load(c.Chart, chart.Options{Helm: c.Helm(), Dependencies: dependencies, SchemaRefs: c.SchemaRefs, Lenient: true})
	return err == nil
}

// CheckChartNames refuses a chart that is given under another name than its own, which no dependency could load.
func CheckChartNames(flag string, paths map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if own := chart.ReadMetadata(paths[name]).Name; suite.Exists(paths[name]) && own != name {
			return fmt.Errorf("%s: the chart in %s is named %q, not %q", flag, paths[name], own, name)
		}
	}
	return nil
}

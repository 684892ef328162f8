package rules

import (
	"reflect"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
)

// A setting is one entry of what the user supplies, at any depth.
type setting struct {
	path fieldpath.Path
	data any
}

// settings lists all entries of the user's values, parents first. It leaves out nulls and the items of lists, but not
// the entries in those items.
var settings = lint.NewCaseFact(func(p *lint.Pass) (found []setting) {
	fieldpath.Walk(p.Release.Supplied, func(path fieldpath.Path, data any) bool {
		if len(path) > 0 && !path.Last().IsIndex && data != nil {
			found = append(found, setting{slices.Clone(path), data})
		}
		return true
	})
	slices.SortFunc(found, func(a, b setting) int { return comparePaths(a.path, b.path) })
	return found
})

// A chartSetting is a setting, with its path in the values of one chart.
type chartSetting struct {
	setting
	inChart fieldpath.Path
}

// settingsOf lists the settings that the chart or subchart which wrote an object has as its own, and the globals.
func settingsOf(p *lint.Pass, o lint.CaseObject) (found []chartSetting) {
	prefix := fieldpath.Keys(strings.Split(p.Documents[o.DocumentIndex].Output.Template.Chart, "/charts/")[1:]...)
	for _, s := range settings.Of(p) {
		if s.path[0].Key == "global" {
			found = append(found, chartSetting{s, s.path})
		} else if len(s.path) > len(prefix) && defaultsAbove(p, s.path.Parent()).Prefix.Equal(prefix) {
			found = append(found, chartSetting{s, s.path[len(prefix):]})
		}
	}
	return found
}

// suppliedAt finds the user's setting that a value comes from. The paths differ for a subchart's global.
func suppliedAt(rel *release.Release, value fieldpath.Path) (s setting, isSupplied bool) {
	for _, path := range rel.Sources(value) {
		if data, _ := path.Get(rel.Supplied); data != nil && len(path) > 0 {
			return setting{path, data}, true
		}
	}
	return s, false
}

// repeatsDefault reports whether a setting is what values.yaml has anyway, as in a copy of that file.
func (s setting) repeatsDefault(rel *release.Release) bool {
	standard, _ := defaultOf(rel, s.path)
	if shapeOf(s.data) != "" {
		return reflect.DeepEqual(standard, s.data)
	}
	return standard != nil && engine.Summary(standard) == engine.Summary(s.data)
}

// comesFromValue reports whether any value has gone into a scalar field.
func comesFromValue(p *lint.TracedPass, at lint.Target) bool {
	return slices.ContainsFunc(p.Inputs(at), func(input engine.Input) bool { return len(input.Value) > 0 })
}

// relateSetting points to the line that decides a value.
func relateSetting(p *lint.Pass, f *lint.Finding, value fieldpath.Path) {
	at, _ := p.Release.Locate(value, 0)
	f.Relate(at, "%s is set here", value)
}

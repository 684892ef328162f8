package rules

import (
	"reflect"
	"slices"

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

// relateSetting points to the line that decides a value.
func relateSetting(p *lint.Pass, f *lint.Finding, value fieldpath.Path) {
	at, _ := p.Release.Locate(value, 0)
	f.Relate(at, "%s is set here", value)
}

package rules

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/symbolic"
	"github.com/chartrig/chartrig/harness/internal/lint"
)

// readable is what a chart can read of its values, on any branch.
type readable struct {
	*symbolic.Usage
	subcharts []fieldpath.Path
}

var readableIn = lint.NewSharedFact(func(loaded *chart.Chart) readable {
	_, subcharts := loaded.SwitchPaths()
	return readable{symbolic.Readable(loaded), subcharts}
})

var readableInSubcharts = lint.NewSharedFact(func(loaded *chart.Chart) readable {
	_, subcharts := loaded.SwitchPaths()
	return readable{symbolic.ReadableBySubcharts(loaded), subcharts}
})

// has reports whether the chart may read a path, or something below it.
func (r readable) has(path fieldpath.Path) bool {
	// A subchart's globals are known by the path that they have in the root chart.
	if depth := slices.Index(path, fieldpath.Step{Key: "global"}); depth > 0 && r.isSubchart(path[:depth]) && r.MayRead(path[depth:]) {
		return true
	}
	takesGlobals := func(subchart fieldpath.Path) bool { return r.MayRead(subchart.Join(path...)) }
	return r.MayRead(path) || r.isSubchart(path) || path[0].Key == "global" && slices.ContainsFunc(r.subcharts, takesGlobals)
}

func (r readable) isSubchart(path fieldpath.Path) bool {
	return slices.ContainsFunc(r.subcharts, path.Equal)
}

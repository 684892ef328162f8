package rules

import (
	"fmt"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// ValueRemoved is for a setting that users lose in an upgrade.
var ValueRemoved = &lint.Rule{
	ID: "value-removed", Severity: result.Warning,
	Summary: "A key of values.yaml went away",
	Doc: "Whoever sets it loses the setting. A key that nothing read at the base is left alone, and so is one that a template " +
		"still reads on any branch, if only to fail. Only `chartrig diff` reports it.",
	Needs:   lint.NeedsBase | lint.NeedsChart,
	Release: checkRemovedValues,
	Yields:  []*lint.Rule{SettingLost},
}

func checkRemovedValues(p *lint.Pass) {
	for _, path := range removedValues(p) {
		at, _ := p.Release.Chart.DefaultsLayer().Locate(path.Parent(), 0)
		f := p.Report(lint.Finding{
			At: lint.Target{Path: path, Place: at}, Message: fmt.Sprintf("%s is no longer in values.yaml", path),
			Hint: "Whoever sets it loses the setting. Keep reading it, or stop at fail when it is set.",
		})
		if name := renames.Of(p).newName(path); name != nil {
			f.Message += fmt.Sprintf(", and seems to be %s now", name)
			f.Relate(declarationOf(p.Release, name), "%s is declared here", name)
		}
	}
}

// removedValues lists the topmost keys that are gone from values.yaml, and that only the base can read.
func removedValues(p *lint.Pass) (removed []fieldpath.Path) {
	before, after := p.Base.Release.Chart, p.Release.Chart
	fieldpath.Walk(before.Defaults(), func(path fieldpath.Path, _ any) bool {
		if path.Last().IsIndex {
			return false
		}
		if _, kept := path.Get(after.Defaults()); kept || readableIn.Of(p, after).has(path) {
			return true
		}
		if readableIn.Of(p, before).has(path) && !isAskedFor(p, path) {
			removed = append(removed, slices.Clone(path))
		}
		return false
	})
	slices.SortFunc(removed, comparePaths)
	return removed
}

// isAskedFor reports whether the case's render has read a key, as a template in the user's own values may.
func isAskedFor(p *lint.Pass, path fieldpath.Path) bool {
	if p.Rendered == nil {
		return false
	}
	return readingOf(p.Rendered, path) == readByKey || slices.ContainsFunc(missesByKey.Of(p)[path.Last().Key], func(miss engine.Miss) bool {
		parent, inValues := p.Rendered.PathOf(miss.Map)
		return inValues && parent.Equal(path.Parent())
	})
}

package rules

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// UnreadValue is for a setting that has no effect.
var UnreadValue = &lint.Rule{
	ID: "unread-value", Severity: result.Warning,
	Summary: "A value is set, and no template reads it",
	Doc: "Reads are tracked while the templates run, so toYaml, with, range, tpl and subcharts all count. " +
		"A value that some template names but this case does not reach, such as the port of a feature that is off, is only a note. " +
		"What the chart's own values.yaml sets for a subchart is checked too.",
	Example: example("unread-value"),
	Needs:   lint.NeedsRender,
	Release: checkUnreadValues,
	Yields:  []*lint.Rule{MisspeltKey},
}

// An unreadPass is the search for unread values in one case. What it learns for one value serves the others.
type unreadPass struct {
	*lint.Pass
	defaults []release.Defaults
	// switches are read by Helm itself. Subcharts holds the path of each one's values, and whether it is enabled.
	switches, subcharts map[string]bool
	// siblings holds the keys that the user may have meant, by the path of their map.
	siblings memo.Map[string, *spelling.Dictionary]
	anchors  memo.Map[fileLine, bool]
}

type fileLine struct {
	file *source.File
	line int
}

func checkUnreadValues(p *lint.Pass) {
	u := &unreadPass{Pass: p, defaults: p.Release.Defaults(), switches: map[string]bool{}, subcharts: map[string]bool{}}
	conditions, subcharts := p.Release.Chart.SwitchPaths()
	for _, condition := range conditions {
		for depth := range condition {
			u.switches[condition[:depth+1].String()] = true
		}
	}
	for _, path := range subcharts {
		u.subcharts[path.String()] = false
	}
	for _, defaults := range u.defaults {
		u.subcharts[defaults.Prefix.String()] = true
	}
	for _, path := range u.unreadIn(p.Release.Supplied) {
		at, _ := p.Release.Overrides.Locate(path, 0)
		p.Report(u.finding(path, at, p.Release.Supplied))
	}
	// The chart's own settings are there for all its cases, so it matters only that no case can read them.
	own := p.Release.SetForSubcharts()
	for _, path := range u.unreadIn(own) {
		data, _ := path.Get(own)
		if _, isSupplied := path.Get(p.Release.Supplied); !isSupplied && !isEmpty(data) && !u.mayRead(path) {
			at, _ := u.defaults[0].Locate(path, 0)
			p.Report(u.finding(path, at, own))
		}
	}
}

// unreadIn lists the topmost entries of some values that the render has not read.
func (u *unreadPass) unreadIn(set map[string]any) (unread []fieldpath.Path) {
	fieldpath.Walk(set, func(path fieldpath.Path, value any) bool {
		if len(path) == 0 {
			return true
		}
		reads := u.Rendered.Reads[path.Parent().String()]
		if reads == nil || reads.Whole || value == nil || path.Last().IsIndex {
			return false
		}
		name := path.String()
		_, read := reads.Keys[path.Last().Key]
		switch isEnabled, isSubchart := u.subcharts[name]; {
		case isSubchart:
			return isEnabled
		case read || u.switches[name] || path.Last().Key == "global":
			return true
		}
		unread = append(unread, slices.Clone(path))
		return false
	})
	slices.SortFunc(unread, comparePaths)
	return unread
}

func (u *unreadPass) mayRead(path fieldpath.Path) bool {
	return mentionsInChart.Of(u.Pass, u.Release.Chart).mayRead(path)
}

// finding is for an entry of set that stands at a place.
func (u *unreadPass) finding(path fieldpath.Path, at source.Place, set map[string]any) lint.Finding {
	f := lint.Finding{At: lint.Target{Path: path, Place: at}, Message: fmt.Sprintf("%s is set, but no template reads it", path)}
	if u.mayRead(path) {
		f.Severity, f.Message = result.Note, fmt.Sprintf("%s is set, but no template reads it in this case", path)
		f.Hint = "The lines that use it do not run with these values."
		return f
	}
	declaredAt := declarationOf(u.Release, path)
	if declaredAt == at { // the chart sets it for a subchart
		inner := defaultsAbove(u.Pass, path)
		declaredAt = source.Place{}
		if len(inner.Prefix) > 0 {
			declaredAt, _ = inner.Locate(path[len(inner.Prefix):], 0)
		}
	}
	if declaredAt.File != nil {
		f.Hint = "values.yaml declares it, but nothing uses it."
		f.Relate(declaredAt, "it is declared here")
		relateLikelyReader(u.Pass, &f, path)
		return f
	}
	reads := u.Rendered.Reads[path.Parent().String()]
	switch nearest := u.siblingsIn(path.Parent(), reads, set).Nearest(path.Last().Key); {
	case nearest != "":
		f.Hint = fmt.Sprintf("The nearest key that the chart knows is %s.", path.Parent().Key(nearest))
		f.Relate(reads.Keys[nearest], "%s is read here", path.Parent().Key(nearest))
	case u.holdsAnchor(f.At.Place) || slices.Contains(path, fieldpath.Step{Key: "global"}):
		f.Severity = result.Note // globals are often set for many charts at once
	default:
		f.Hint = u.elsewhere(path)
		relateLikelyReader(u.Pass, &f, path)
	}
	return f
}

var anchorLine = regexp.MustCompile(`^\s*["']?[.x][-_.]|:\s+&\S`)

// holdsAnchor reports whether a line exists to be referred to. One line of JSON can hold all the values.
func (u *unreadPass) holdsAnchor(at source.Place) bool {
	return u.anchors.Get(fileLine{at.File, at.Line()}, func() bool { return anchorLine.MatchString(at.LineText()) })
}

// siblingsIn holds the keys of a map that are read or declared, and that are not set.
func (u *unreadPass) siblingsIn(parent fieldpath.Path, reads *engine.Reads, set map[string]any) *spelling.Dictionary {
	return u.siblings.Get(parent.String(), func() *spelling.Dictionary {
		siblings, _ := defaultOf(u.Release, parent)
		declaredKeys, _ := siblings.(map[string]any)
		supplied, _ := parent.Get(set)
		return spelling.NewDictionary(slices.DeleteFunc(slices.Concat(slices.Sorted(maps.Keys(reads.Keys)), slices.Sorted(maps.Keys(declaredKeys))), func(key string) bool {
			_, alsoSet := fieldpath.Keys(key).Get(supplied)
			return alsoSet
		}))
	})
}

// elsewhere looks for a declared key of the same name under another parent.
func (u *unreadPass) elsewhere(path fieldpath.Path) string {
	var homes []string
	for _, defaults := range u.defaults {
		if paths := pathsByKey.Of(u.Pass, defaults.Layer)[path.Last().Key]; paths != nil && !defaults.Prefix.Join(paths[0]...).Equal(path) {
			homes = append(homes, defaults.Prefix.Join(paths[0]...).String())
		}
	}
	if len(homes) == 0 {
		return "Remove it, or check it against the chart's values.yaml."
	}
	return fmt.Sprintf("The nearest key that the chart knows is %s.", slices.MinFunc(homes, shortestFirst))
}

package rules

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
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
		"A value that some template names but this case does not reach, such as the port of a feature that is off, is only a note.",
	Example: example("unread-value"),
	Needs:   lint.NeedsRender,
	Release: checkUnreadValues,
	Yields:  []*lint.Rule{MisspeltKey},
}

// An unreadPass is the search for unread values in one case. What it learns for one value serves the others.
type unreadPass struct {
	*lint.Pass
	defaults []release.Defaults
	// siblings holds the keys that the user may have meant, by the path of their map.
	siblings memo.Map[string, *spelling.Dictionary]
	anchors  memo.Map[fileLine, bool]
}

type fileLine struct {
	file *source.File
	line int
}

func checkUnreadValues(p *lint.Pass) {
	u := &unreadPass{Pass: p, defaults: p.Release.Defaults()}
	conditions, subcharts := p.Release.Chart.SwitchPaths()
	switches, isSubchart, enabled := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, condition := range conditions {
		for depth := range condition {
			switches[condition[:depth+1].String()] = true
		}
	}
	for _, path := range subcharts {
		isSubchart[path.String()] = true
	}
	for _, defaults := range u.defaults {
		enabled[defaults.Prefix.String()] = true
	}
	unread := map[string]fieldpath.Path{}
	fieldpath.Walk(p.Release.Supplied, func(path fieldpath.Path, value any) bool {
		if len(path) == 0 {
			return true
		}
		name, reads := path.String(), p.Rendered.Reads[path.Parent().String()]
		if reads == nil || reads.Whole || value == nil || path.Last().IsIndex {
			return false
		}
		_, read := reads.Keys[path.Last().Key]
		switch {
		case isSubchart[name] && !enabled[name]:
		case read || enabled[name] || switches[name] || path.Last().Key == "global":
			return true
		default:
			unread[name] = slices.Clone(path)
		}
		return false
	})
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		p.Report(u.finding(unread[name]))
	}
}

func (u *unreadPass) finding(path fieldpath.Path) lint.Finding {
	f := lint.Finding{At: lint.Target{Path: path}, Message: fmt.Sprintf("%s is set, but no template reads it", path)}
	f.At.Place, _ = u.Release.Overrides.Locate(path, 0)
	if mentionsInChart.Of(u.Pass, u.Release.Chart).has(path, u.defaults) {
		f.Severity, f.Message = result.Note, fmt.Sprintf("%s is set, but no template reads it in this case", path)
		f.Hint = "The lines that use it do not run with these values."
		return f
	}
	if _, declaredAt, isDeclared := declared(u.Release, path); isDeclared {
		f.Hint = "values.yaml declares it, but nothing uses it."
		f.Relate(declaredAt, "it is declared here")
		return f
	}
	reads := u.Rendered.Reads[path.Parent().String()]
	switch nearest := u.siblingsIn(path.Parent(), reads).Nearest(path.Last().Key); {
	case nearest != "":
		f.Hint = fmt.Sprintf("The nearest key that the chart knows is %s.", path.Parent().Key(nearest))
		f.Relate(reads.Keys[nearest], "%s is read here", path.Parent().Key(nearest))
	case u.holdsAnchor(f.At.Place) || slices.Contains(path, fieldpath.Step{Key: "global"}):
		f.Severity = result.Note // globals are often set for many charts at once
	default:
		f.Hint = u.elsewhere(path.Last().Key)
	}
	return f
}

var anchorLine = regexp.MustCompile(`^\s*["']?[.x][-_.]|:\s+&\S`)

// holdsAnchor reports whether a line exists to be referred to. One line of JSON can hold all the values.
func (u *unreadPass) holdsAnchor(at source.Place) bool {
	return u.anchors.Get(fileLine{at.File, at.Line()}, func() bool { return anchorLine.MatchString(at.LineText()) })
}

// siblingsIn holds the keys of a map that are read or declared, and that the user has not set.
func (u *unreadPass) siblingsIn(parent fieldpath.Path, reads *engine.Reads) *spelling.Dictionary {
	return u.siblings.Get(parent.String(), func() *spelling.Dictionary {
		siblings, _, _ := declared(u.Release, parent)
		declaredKeys, _ := siblings.(map[string]any)
		supplied, _ := parent.Get(u.Release.Supplied)
		return spelling.NewDictionary(slices.DeleteFunc(slices.Concat(slices.Sorted(maps.Keys(reads.Keys)), slices.Sorted(maps.Keys(declaredKeys))), func(key string) bool {
			_, alsoSet := fieldpath.Keys(key).Get(supplied)
			return alsoSet
		}))
	})
}

// elsewhere looks for a declared key of the same name under another parent.
func (u *unreadPass) elsewhere(key string) string {
	var homes []string
	for _, defaults := range u.defaults {
		if path := shortestPaths.Of(u.Pass, defaults.Layer)[key]; path != nil {
			homes = append(homes, defaults.Prefix.Join(path...).String())
		}
	}
	if len(homes) == 0 {
		return "Remove it, or check it against the chart's values.yaml."
	}
	return fmt.Sprintf("The nearest key that the chart knows is %s.", slices.MinFunc(homes, shortestFirst))
}

// shortestPaths holds the shortest path that ends in each key of a values file.
var shortestPaths = lint.NewSharedFact(func(layer *values.Layer) map[string]fieldpath.Path {
	homes := map[string]fieldpath.Path{}
	fieldpath.Walk(layer.Data, func(path fieldpath.Path, _ any) bool {
		key := path.Last().Key
		if len(path) > 0 && !path.Last().IsIndex && (homes[key] == nil || shortestFirst(path.String(), homes[key].String()) < 0) {
			homes[key] = slices.Clone(path)
		}
		return true
	})
	return homes
})

func shortestFirst(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

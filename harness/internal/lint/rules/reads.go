package rules

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// The rules for values and templates that miss each other.
var (
	UnreadValue = &Rule{
		ID: "unread-value", Severity: result.Warning,
		Summary: "A value is set, and no template reads it",
		Doc: "Reads are tracked while the templates run, so toYaml, with, range, tpl and subcharts all count. " +
			"A value that some template names but this case does not reach, such as the port of a feature that is off, is only a note.",
	}
	MisspeltKey = &Rule{
		ID: "misspelt-key", Severity: result.Warning,
		Summary: "A template reads a key that values.yaml spells differently",
		Doc:     "The template gets nothing, and the documented setting has no effect. The two must differ in letter case or by one letter, and no template may name the declared one.",
	}
)

// mentions holds "parent.key" for each step of the field chains in a chart's files, executed or not.
// The parent is empty where it cannot be told: at the start of a chain, and for a quoted word.
type mentions map[string]bool

var fieldChain = regexp.MustCompile(`(?:\.\w+)+|"[^"\s]+"`)

func (c *Checker) mentionsIn(loaded *chart.Chart) mentions {
	return c.mentions.Get(loaded, func() mentions {
		found, seen := mentions{}, map[string]bool{}
		own, others := loaded.Sources()
		for _, file := range slices.Concat(own, others) {
			for _, rest, more := strings.Cut(file.Text, "{{"); more; _, rest, more = strings.Cut(rest, "{{") {
				var text string
				if text, rest, _ = strings.Cut(rest, "}}"); seen[text] {
					continue
				}
				seen[text] = true
				for _, chain := range fieldChain.FindAllString(text, -1) {
					keys := strings.Split(strings.Trim(chain, `"`), ".")
					found["."+strings.Trim(chain, `"`)], found["."+keys[0]] = true, true
					for i := 1; i < len(keys); i++ {
						found[keys[i-1]+"."+keys[i]] = true
					}
				}
			}
		}
		return found
	})
}

// has reports whether some template might read a path, under other values.
func (m mentions) has(path fieldpath.Path, all []release.Defaults) bool {
	key := "." + path.Last().Key
	startsValues := slices.ContainsFunc(all, func(d release.Defaults) bool { return slices.Equal(d.Prefix, path.Parent()) })
	return m[key] || m[path.Parent().Last().Key+key] || startsValues && m["Values"+key]
}

// declared returns what a path holds in the first values.yaml that has it.
func declared(rel *release.Release, path fieldpath.Path) (data any, at source.Place, ok bool) {
	for _, defaults := range rel.Defaults() {
		if !path.HasPrefix(defaults.Prefix) {
			continue
		}
		if data, ok = path[len(defaults.Prefix):].Get(defaults.Data); ok {
			at, _ = defaults.Locate(path[len(defaults.Prefix):], 0)
			return data, at, true
		}
	}
	return nil, at, false
}

func checkMisspeltKeys(p *releasePass) {
	for _, miss := range p.Rendered.NearMisses {
		meant := miss.Parent.Key(miss.Similar)
		if _, at, ok := declared(p.Release, meant); ok && !p.mentionsIn(p.Release.Chart).has(meant, p.Release.Defaults()) {
			f := Finding{
				Rule: MisspeltKey, At: miss.At, Path: meant,
				Message: fmt.Sprintf("the template reads %s, but the values call it %s", miss.Parent.Key(miss.Key), meant),
				Hint:    "The template gets nothing, and the setting has no effect. Spell the two alike.",
			}
			f.relate(at, "%s is declared here", meant)
			p.findings = append(p.findings, f)
		}
	}
}

// An unreadPass is the search for unread values in one case. What it learns for one value serves the others.
type unreadPass struct {
	*releasePass
	defaults []release.Defaults
	// siblings holds the keys that the user may have meant, by the path of their map.
	siblings memo.Map[string, *spelling.Dictionary]
	anchors  memo.Map[fileLine, bool]
}

type fileLine struct {
	file *source.File
	line int
}

func checkUnreadValues(p *releasePass) {
	u := &unreadPass{releasePass: p, defaults: p.Release.Defaults()}
	conditions, subcharts := p.Release.Chart.SwitchPaths()
	switches, isSubchart, enabled, misspelt := map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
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
	for _, f := range p.findings {
		if f.Rule == MisspeltKey {
			misspelt[f.Path.String()] = true
		}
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
		case !misspelt[name]:
			unread[name] = slices.Clone(path)
		}
		return false
	})
	for _, name := range slices.Sorted(maps.Keys(unread)) {
		p.findings = append(p.findings, u.finding(unread[name]))
	}
}

func (u *unreadPass) finding(path fieldpath.Path) Finding {
	f := Finding{Rule: UnreadValue, Path: path, Message: fmt.Sprintf("%s is set, but no template reads it", path)}
	f.At, _ = u.Release.Overrides.Locate(path, 0)
	if u.mentionsIn(u.Release.Chart).has(path, u.defaults) {
		f.Severity, f.Message = result.Note, fmt.Sprintf("%s is set, but no template reads it in this case", path)
		f.Hint = "The lines that use it do not run with these values."
		return f
	}
	if _, declaredAt, isDeclared := declared(u.Release, path); isDeclared {
		f.Hint = "values.yaml declares it, but nothing uses it."
		f.relate(declaredAt, "it is declared here")
		return f
	}
	reads := u.Rendered.Reads[path.Parent().String()]
	switch nearest := u.siblingsIn(path.Parent(), reads).Nearest(path.Last().Key); {
	case nearest != "":
		f.Hint = fmt.Sprintf("The nearest key that the chart knows is %s.", path.Parent().Key(nearest))
		f.relate(reads.Keys[nearest], "%s is read here", path.Parent().Key(nearest))
	case u.holdsAnchor(f.At) || slices.Contains(path, fieldpath.Step{Key: "global"}):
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
		table, _ := siblings.(map[string]any)
		supplied, _ := parent.Get(u.Release.Supplied)
		return spelling.NewDictionary(slices.DeleteFunc(slices.Concat(slices.Sorted(maps.Keys(reads.Keys)), slices.Sorted(maps.Keys(table))), func(key string) bool {
			_, alsoSet := fieldpath.Keys(key).Get(supplied)
			return alsoSet
		}))
	})
}

// elsewhere looks for a declared key of the same name under another parent.
func (u *unreadPass) elsewhere(key string) string {
	var homes []string
	for _, defaults := range u.defaults {
		if path := u.homes.Get(defaults.Layer, func() map[string]fieldpath.Path { return homesIn(defaults.Data) })[key]; path != nil {
			homes = append(homes, defaults.Prefix.Join(path...).String())
		}
	}
	if len(homes) == 0 {
		return "Remove it, or check it against the chart's values.yaml."
	}
	return fmt.Sprintf("The nearest key that the chart knows is %s.", slices.MinFunc(homes, shortestFirst))
}

// homesIn finds the shortest path that ends in each key.
func homesIn(data map[string]any) map[string]fieldpath.Path {
	homes := map[string]fieldpath.Path{}
	fieldpath.Walk(data, func(path fieldpath.Path, _ any) bool {
		key := path.Last().Key
		if len(path) > 0 && !path.Last().IsIndex && (homes[key] == nil || shortestFirst(path.String(), homes[key].String()) < 0) {
			homes[key] = slices.Clone(path)
		}
		return true
	})
	return homes
}

func shortestFirst(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

package rules

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/render"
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
func (m mentions) has(path fieldpath.Path, release *chart.Release) bool {
	key := "." + path.Last().Key
	startsValues := slices.ContainsFunc(release.Defaults(), func(d chart.Defaults) bool { return slices.Equal(d.Prefix, path.Parent()) })
	return m[key] || m[path.Parent().Last().Key+key] || startsValues && m["Values"+key]
}

// declared returns what a path holds in the first values.yaml that has it.
func declared(release *chart.Release, path fieldpath.Path) (data any, at source.Place, ok bool) {
	for _, defaults := range release.Defaults() {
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
		if _, at, ok := declared(p.Release, meant); ok && !p.mentionsIn(p.Release.Chart).has(meant, p.Release) {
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

func checkUnreadValues(p *releasePass) {
	conditions, subcharts := p.Release.Chart.SwitchPaths()
	var findings []Finding
	fieldpath.Walk(p.Release.Supplied, func(path fieldpath.Path, value any) bool {
		if len(path) == 0 {
			return true
		}
		reads := p.Rendered.Reads[path.Parent().String()]
		if reads == nil || reads.Whole || value == nil || path.Last().IsIndex {
			return false
		}
		_, read := reads.Keys[path.Last().Key]
		enabled := slices.ContainsFunc(p.Release.Defaults(), func(d chart.Defaults) bool { return slices.Equal(d.Prefix, path) })
		switches := slices.ContainsFunc(conditions, func(condition fieldpath.Path) bool { return condition.HasPrefix(path) })
		switch {
		case slices.ContainsFunc(subcharts, path.Equal) && !enabled:
		case read || enabled || switches || path.Last().Key == "global":
			return true
		case !slices.ContainsFunc(p.findings, func(f Finding) bool { return f.Rule == MisspeltKey && slices.Equal(f.Path, path) }):
			findings = append(findings, p.unread(slices.Clone(path), reads))
		}
		return false
	})
	slices.SortFunc(findings, func(a, b Finding) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	p.findings = append(p.findings, findings...)
}

// holdsAnchor matches a line that exists to be referred to.
var holdsAnchor = regexp.MustCompile(`^\s*["']?[.x][-_.]|:\s+&\S`)

func (p *releasePass) unread(path fieldpath.Path, reads *render.Reads) Finding {
	f := Finding{Rule: UnreadValue, Path: path, Message: fmt.Sprintf("%s is set, but no template reads it", path)}
	f.At, _ = p.Release.Overrides.Locate(path, 0)
	if p.mentionsIn(p.Release.Chart).has(path, p.Release) {
		f.Severity, f.Message = result.Note, fmt.Sprintf("%s is set, but no template reads it in this case", path)
		f.Hint = "The lines that use it do not run with these values."
		return f
	}
	siblings, _, _ := declared(p.Release, path.Parent())
	table, _ := siblings.(map[string]any)
	supplied, _ := path.Parent().Get(p.Release.Supplied)
	candidates := slices.DeleteFunc(slices.Concat(slices.Sorted(maps.Keys(reads.Keys)), slices.Sorted(maps.Keys(table))), func(key string) bool {
		_, alsoSet := fieldpath.Keys(key).Get(supplied)
		return alsoSet
	})
	_, declaredAt, isDeclared := declared(p.Release, path)
	switch nearest := spelling.Nearest(path.Last().Key, candidates); {
	case isDeclared:
		f.Hint = "values.yaml declares it, but nothing uses it."
		f.relate(declaredAt, "it is declared here")
	case nearest != "":
		f.Hint = fmt.Sprintf("The nearest key that the chart knows is %s.", path.Parent().Key(nearest))
		f.relate(reads.Keys[nearest], "%s is read here", path.Parent().Key(nearest))
	case holdsAnchor.MatchString(f.At.LineText()) || slices.Contains(path, fieldpath.Step{Key: "global"}):
		f.Severity = result.Note // globals are often set for many charts at once
	default:
		f.Hint = p.elsewhere(path)
	}
	return f
}

// elsewhere looks for a declared key of the same name under another parent.
func (p *releasePass) elsewhere(path fieldpath.Path) string {
	var homes []string
	for _, defaults := range p.Release.Defaults() {
		fieldpath.Walk(defaults.Data, func(other fieldpath.Path, _ any) bool {
			if other.Last() == path.Last() {
				homes = append(homes, defaults.Prefix.Join(other...).String())
			}
			return true
		})
	}
	if len(homes) == 0 {
		return "Remove it, or check it against the chart's values.yaml."
	}
	slices.SortFunc(homes, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return fmt.Sprintf("The nearest key that the chart knows is %s.", homes[0])
}

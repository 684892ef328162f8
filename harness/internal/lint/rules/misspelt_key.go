package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// MisspeltKey is for a template that misses a declared value.
var MisspeltKey = &lint.Rule{
	ID: "misspelt-key", Severity: result.Warning,
	Summary: "A template reads a key that values.yaml spells differently",
	Doc:     "The template gets nothing, and the documented setting has no effect. The two must differ in letter case or by one letter, and no template may name the declared one.",
	Example: example("misspelt-key"),
	Needs:   lint.NeedsRender,
	Release: checkMisspeltKeys,
}

func checkMisspeltKeys(p *lint.Pass) {
	for _, miss := range p.Rendered.NearMisses {
		meant := miss.Parent.Key(miss.Similar)
		if _, at, ok := declared(p.Release, meant); ok && !mentionsInChart.Of(p, p.Release.Chart).has(meant, p.Release.Defaults()) {
			f := p.Report(lint.Finding{
				At:      lint.Target{Place: miss.At, Path: meant},
				Message: fmt.Sprintf("the template reads %s, but the values call it %s", miss.Parent.Key(miss.Key), meant),
				Hint:    "The template gets nothing, and the setting has no effect. Spell the two alike.",
			})
			f.Relate(at, "%s is declared here", meant)
		}
	}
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

// mentions holds "parent.key" for each step of the field chains in a chart's files, executed or not.
// The parent is empty where it cannot be told: at the start of a chain, and for a quoted word.
type mentions map[string]bool

var fieldChain = regexp.MustCompile(`(?:\.\w+)+|"[^"\s]+"`)

var mentionsInChart = lint.NewSharedFact(func(loaded *chart.Chart) mentions {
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

// has reports whether some template might read a path, under other values.
func (m mentions) has(path fieldpath.Path, all []release.Defaults) bool {
	key := "." + path.Last().Key
	startsValues := slices.ContainsFunc(all, func(d release.Defaults) bool { return slices.Equal(d.Prefix, path.Parent()) })
	return m[key] || m[path.Parent().Last().Key+key] || startsValues && m["Values"+key]
}

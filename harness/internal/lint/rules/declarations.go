package rules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// defaultOf returns what a path holds in the first values.yaml that has it.
func defaultOf(rel *release.Release, path fieldpath.Path) (data any, isDeclared bool) {
	for _, defaults := range rel.Defaults() {
		if path.HasPrefix(defaults.Prefix) {
			if data, isDeclared = path[len(defaults.Prefix):].Get(defaults.Data); isDeclared {
				return data, true
			}
		}
	}
	return nil, false
}

// declarationOf is the place of that default, or nowhere.
func declarationOf(rel *release.Release, path fieldpath.Path) source.Place {
	for _, defaults := range rel.Defaults() {
		if path.HasPrefix(defaults.Prefix) {
			if at, isDeclared := defaults.Locate(path[len(defaults.Prefix):], 0); isDeclared {
				return at
			}
		}
	}
	return source.Place{}
}

// undeclaredParent returns the path of a miss's map, if values.yaml declares that map but not the key. The maps
// that a user names, and those in lists, have no declared keys to go by.
func undeclaredParent(p *lint.Pass, miss engine.Miss) (parent fieldpath.Path, isUndeclared bool) {
	parent, inValues := p.Rendered.PathOf(miss.Map)
	if !inValues || slices.ContainsFunc(parent, func(step fieldpath.Step) bool { return step.IsIndex }) {
		return nil, false
	}
	_, hasParent := defaultOf(p.Release, parent)
	_, hasKey := defaultOf(p.Release, parent.Key(miss.Key)) // which a null then removes
	return parent, hasParent && !hasKey
}

// defaultsAbove returns the values.yaml of the innermost chart whose values hold a path.
func defaultsAbove(p *lint.Pass, path fieldpath.Path) (found release.Defaults) {
	for _, defaults := range p.Release.Defaults() {
		if path.HasPrefix(defaults.Prefix) {
			found = defaults
		}
	}
	return found
}

// isDocumented reports whether a key that values.yaml does not have stands in a comment of its section, or in the schema.
func isDocumented(p *lint.Pass, path fieldpath.Path) bool {
	schema := valuesSchemas.Of(p, p.Release.Chart)
	for _, step := range path {
		schema = manifest.Get(schema, "properties", step.Key)
	}
	defaults := defaultsAbove(p, path.Parent())
	if schema != nil || defaults.File == nil {
		return schema != nil
	}
	path = path[len(defaults.Prefix):]
	indent := ` ?`
	if len(path) > 1 {
		indent = `[ \t]*`
	}
	comment := regexp.MustCompile(`(?m)^` + indent + `#+` + indent + regexp.QuoteMeta(path.Last().Key) + `:|#.* ` + regexp.QuoteMeta(path.String()) + `\s`)
	return comment.MatchString(sectionOf(defaults.Layer, path.Parent()))
}

var valuesSchemas = lint.NewSharedFact(func(loaded *chart.Chart) (schema any) {
	_ = json.Unmarshal(loaded.Schema(), &schema) // a chart with no schema documents nothing there
	return schema
})

// sectionOf returns the text of a map in a values file, up to the next key that is not in it. Comments after its last
// entry belong to it.
func sectionOf(layer *values.Layer, path fieldpath.Path) string {
	start, isDeclared := layer.Locate(path, 0)
	if len(path) == 0 || !isDeclared {
		return layer.File.Text
	}
	rest := layer.File.Text[start.Offset:]
	next := regexp.MustCompile(fmt.Sprintf(`\n {0,%d}[^\s#]`, min(start.Indent(), 1000))).FindStringIndex(rest)
	if next == nil {
		return rest
	}
	return rest[:next[0]]
}

// pathsByKey lists the paths of a values file by their last key, the shortest first.
var pathsByKey = lint.NewSharedFact(func(layer *values.Layer) map[string][]fieldpath.Path {
	homes := map[string][]fieldpath.Path{}
	fieldpath.Walk(layer.Data, func(path fieldpath.Path, _ any) bool {
		if len(path) > 0 && !path.Last().IsIndex {
			homes[path.Last().Key] = append(homes[path.Last().Key], slices.Clone(path))
		}
		return true
	})
	for _, paths := range homes {
		slices.SortFunc(paths, func(a, b fieldpath.Path) int { return shortestFirst(a.String(), b.String()) })
	}
	return homes
})

func shortestFirst(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

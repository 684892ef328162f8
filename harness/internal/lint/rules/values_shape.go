package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// ValuesShape is for a value that cannot be merged with its default.
var ValuesShape = &lint.Rule{
	ID: "values-shape", Severity: result.Warning,
	Summary: "A value is a map where its default is a list, or the other way round",
	Doc: "Helm cannot merge the two. It throws the default away and, for most keys, warns about a table on every install. " +
		"An empty default is the likely fault, so the finding points there. Where Helm gives no warning, a string in place of a map or a list is only a note, " +
		"since many charts take either.",
	Example: example("values-shape"),
	Needs:   lint.NeedsChart,
	Release: checkShapes,
	Repair:  repairShape,
}

func checkShapes(p *lint.Pass) {
	var findings []lint.Finding
	reported := map[string]bool{}
	all := p.Release.Defaults()
	for i, defaults := range all {
		compare := func(supplied any, locate func(fieldpath.Path) source.Place) {
			compareShapes(nil, supplied, defaults.Data, func(path fieldpath.Path, given, standard any) {
				full := defaults.Prefix.Join(path...)
				if !reported[full.String()] {
					reported[full.String()] = true
					defaultAt, _ := defaults.Locate(path, 0)
					findings = append(findings, shapeFinding(full, len(path) == 1, given, standard, locate(full), defaultAt))
				}
			})
		}
		supplied, _ := defaults.Prefix.Get(p.Release.Supplied)
		compare(supplied, func(path fieldpath.Path) source.Place {
			at, _ := p.Release.Overrides.Locate(path, 0)
			return at
		})
		// A subchart also gets the globals of the charts above it.
		for depth := range defaults.Prefix {
			globals := defaults.Prefix[:depth].Key("global")
			supplied, _ := globals.Get(p.Release.Supplied)
			standard, _ := defaultOf(p.Release, globals)
			for _, given := range []any{supplied, standard} {
				compare(map[string]any{"global": given}, func(path fieldpath.Path) source.Place {
					at, _ := p.Release.Locate(path, 0)
					return at
				})
			}
		}
		// A parent chart is a user of its subcharts.
		for _, parent := range all[:i] {
			if defaults.Prefix.HasPrefix(parent.Prefix) {
				supplied, _ := defaults.Prefix[len(parent.Prefix):].Get(parent.Data)
				compare(supplied, func(path fieldpath.Path) source.Place {
					at, _ := parent.Locate(path[len(parent.Prefix):], 0)
					return at
				})
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b lint.Finding) int { return strings.Compare(a.At.Path.String(), b.At.Path.String()) })
	for _, f := range findings {
		p.Report(f)
	}
}

func compareShapes(path fieldpath.Path, given, standard any, differ func(fieldpath.Path, any, any)) {
	givenMap, _ := given.(map[string]any)
	standardMap, _ := standard.(map[string]any)
	switch {
	case given == nil || standard == nil:
	case shapeOf(given) != shapeOf(standard):
		differ(path, given, standard)
	default:
		for key, value := range givenMap {
			if standardMap[key] != nil {
				compareShapes(path.Key(key), value, standardMap[key], differ)
			}
		}
	}
}

func shapeFinding(path fieldpath.Path, isAtTop bool, given, standard any, givenAt, defaultAt source.Place) lint.Finding {
	f := lint.Finding{
		At:      lint.Target{Path: path},
		Message: fmt.Sprintf("%s defaults to %s but is set to %s", path, values.Describe(standard), values.Describe(given)),
		Hint:    "Helm cannot merge the two, so it drops the default.",
	}
	// These are the cases of Helm's coalesce.go. It lets anything replace a map only at the top of a chart's values.
	helmWarns := shapeOf(given) == "{}" || shapeOf(standard) == "{}" && !isAtTop
	if helmWarns {
		f.Hint = "Helm cannot merge the two, so it drops the default and warns about a table on every install."
	}
	// A scalar that replaces a map with content loses that content, unless it plainly switches it off.
	_, isText := given.(string)
	losesDefaults := shapeOf(standard) == "{}" && !isEmpty(standard) && !isText && given != false
	if (shapeOf(given) == "" || shapeOf(standard) == "") && !losesDefaults && !helmWarns {
		f.Severity = result.Note
	}
	if isEmpty(standard) && shapeOf(given) != "" {
		f.At.Place = defaultAt
		f.Hint += fmt.Sprintf("\nIf the templates take %s here, write the default as %s.", values.Describe(given), shapeOf(given))
		f.Relate(givenAt, "it is set to %s here", values.Describe(given))
		return f
	}
	f.At.Place = givenAt
	if givenAt.File == nil {
		f.At.Place = defaultAt
	}
	f.Hint += fmt.Sprintf("\nSet it to %s, as the default is.", values.Describe(standard))
	f.Relate(defaultAt, "the default is %s", values.Describe(standard))
	return f
}

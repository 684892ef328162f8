package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// ValuesShape is for a value that cannot be merged with its default.
var ValuesShape = &Rule{
	ID: "values-shape", Severity: result.Warning,
	Summary: "A value is a map where its default is a list, or the other way round",
	Doc: "Helm cannot merge the two. It throws the default away and, for most keys, warns about a table on every install. " +
		"An empty default is the likely fault, so the finding points there. A string in place of a map or a list is only a note, " +
		"since many charts take either.",
}

// CheckValues finds the faults that need no render: those of the dependencies, and those that lie in the values alone.
func CheckValues(rel *release.Release) []Finding {
	if rel == nil {
		return nil
	}
	return append(CheckDependencies(rel), checkShapes(rel)...)
}

func checkShapes(rel *release.Release) []Finding {
	var findings []Finding
	reported := map[string]bool{}
	all := rel.Defaults()
	for i, defaults := range all {
		compare := func(supplied any, locate func(fieldpath.Path) source.Place) {
			compareShapes(nil, supplied, defaults.Data, func(path fieldpath.Path, given, standard any) {
				full := defaults.Prefix.Join(path...)
				if !reported[full.String()] {
					reported[full.String()] = true
					defaultAt, _ := defaults.Locate(path, 0)
					findings = append(findings, shapeFinding(full, given, standard, locate(full), defaultAt))
				}
			})
		}
		supplied, _ := defaults.Prefix.Get(rel.Supplied)
		compare(supplied, func(path fieldpath.Path) source.Place {
			at, _ := rel.Overrides.Locate(path, 0)
			return at
		})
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
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(a.Path.String(), b.Path.String()) })
	return findings
}

func compareShapes(path fieldpath.Path, given, standard any, differ func(fieldpath.Path, any, any)) {
	givenTable, _ := given.(map[string]any)
	standardTable, _ := standard.(map[string]any)
	switch {
	case given == nil || standard == nil:
	case shapeOf(given) != shapeOf(standard):
		differ(path, given, standard)
	default:
		for key, value := range givenTable {
			if standardTable[key] != nil {
				compareShapes(path.Key(key), value, standardTable[key], differ)
			}
		}
	}
}

// shapeOf is the empty form of a map or a list, and "" for a scalar.
func shapeOf(data any) string {
	switch data.(type) {
	case map[string]any:
		return "{}"
	case []any:
		return "[]"
	}
	return ""
}

func isEmpty(data any) bool {
	table, isTable := data.(map[string]any)
	list, isList := data.([]any)
	return data == nil || data == "" || isTable && len(table) == 0 || isList && len(list) == 0
}

func shapeFinding(path fieldpath.Path, given, standard any, givenAt, defaultAt source.Place) Finding {
	f := Finding{
		Rule: ValuesShape, Path: path,
		Message: fmt.Sprintf("%s defaults to %s but is set to %s", path, values.Describe(standard), values.Describe(given)),
		Hint:    "Helm cannot merge the two, so it drops the default.",
	}
	if shapeOf(given) == "{}" || shapeOf(standard) == "{}" && len(path) > 1 {
		f.Hint = "Helm cannot merge the two, so it drops the default and warns about a table on every install."
	}
	// A scalar that replaces a map with content loses that content, unless it plainly switches it off.
	_, isText := given.(string)
	losesDefaults := shapeOf(standard) == "{}" && !isEmpty(standard) && !isText && given != false
	if (shapeOf(given) == "" || shapeOf(standard) == "") && !losesDefaults {
		f.Severity = result.Note
	}
	if isEmpty(standard) && shapeOf(given) != "" {
		f.At = defaultAt
		f.Hint += fmt.Sprintf("\nIf the templates take %s here, write the default as %s.", values.Describe(given), shapeOf(given))
		f.relate(givenAt, "it is set to %s here", values.Describe(given))
		return f
	}
	if f.At = givenAt; givenAt.File == nil {
		f.At = defaultAt
	}
	f.Hint += fmt.Sprintf("\nSet it to %s, as the default is.", values.Describe(standard))
	f.relate(defaultAt, "the default is %s", values.Describe(standard))
	return f
}

package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// UndeclaredValue is for a hole in the output.
var UndeclaredValue = &lint.Rule{
	ID: "undeclared-value", Severity: result.Warning,
	Summary: "A template prints a value that values.yaml does not have, with no default and no test",
	Doc: "Helm prints nothing in its place, so a name, an argument or a line of a config file has a hole in it. " +
		"It is a note where the schema or a comment in values.yaml offers the key. Where a whole field of an object becomes null, the rules for nulls judge it. " +
		"A chart that declares no values at all is left alone.",
	Example: example("undeclared-value"),
	Needs:   lint.NeedsRender,
	Release: checkUndeclaredValues,
}

func checkUndeclaredValues(p *lint.Pass) {
	var printed []engine.Miss
	mapsAt := map[source.Place]int{}
	for _, miss := range p.Rendered.Misses {
		if miss.PrintedIn != "" && !isHiddenNotes(miss.PrintedIn) {
			printed = append(printed, miss)
			mapsAt[miss.At]++
		}
	}
	for _, miss := range printed {
		if miss.At.File == nil || strings.HasPrefix(strings.TrimSpace(miss.At.LineText()), "#") || slices.ContainsFunc(nearMisses.Of(p), func(near nearMiss) bool { return near.At == miss.At }) {
			continue
		}
		parent, isUndeclared := undeclaredParent(p, miss)
		if !isUndeclared || len(defaultsAbove(p, parent).Data) == 0 || isJudgedElsewhere(p, miss) {
			continue
		}
		path := parent.Key(miss.Key)
		f := p.Report(lint.Finding{
			At: lint.Target{Place: miss.At, Path: path, Template: miss.PrintedIn}, Cause: lint.Cause{TemplateLogic: true},
			Message: fmt.Sprintf("%s is printed, but is neither declared nor set", path),
			Hint:    "The template writes nothing in its place. Declare it in values.yaml, give it a default, or test it first.",
		})
		// An action that goes through several maps, as in a range, reads a key that only some of them need.
		if mapsAt[miss.At] > 1 || isDocumented(p, path) {
			f.Severity = result.Note
		}
	}
}

// wholeField matches a template's line on which one action gives the whole value of a key or of a list's item.
var wholeField = regexp.MustCompile(`^[\s-]*(?:["']?([\w./-]+)["']?:\s*)?\{\{[^{}]*\}\}\s*(?:#.*)?$`)

// isJudgedElsewhere reports whether an absent value shows as Go's <nil>, or as a null in a field that Kubernetes reads.
// A null in a program's own settings is a hole like any other.
func isJudgedElsewhere(p *lint.Pass, miss engine.Miss) bool {
	leaks := func(event engine.Event) bool {
		return (event.Kind == engine.GoNil || event.Kind == engine.BadFormat) && event.At.File == miss.At.File && event.At.Line() == miss.At.Line()
	}
	match := wholeField.FindStringSubmatch(miss.At.LineText())
	isTheField := func(path fieldpath.Path) bool {
		isProgramSetting := len(path) == 2 && slices.Contains(dataFields, path[0].Key) || path.Last().Key == "value" && path.Parent().Parent().Last().Key == "env"
		return (match[1] == "" || path.Last().Key == match[1]) && !isProgramSetting
	}
	return slices.ContainsFunc(p.Rendered.Events, leaks) ||
		match != nil && slices.ContainsFunc(objectsOfTemplate(p, miss.PrintedIn), func(o lint.CaseObject) bool { return slices.ContainsFunc(nulls.Of(o.Object), isTheField) })
}

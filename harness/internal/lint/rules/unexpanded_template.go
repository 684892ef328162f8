package rules

import (
	"bytes"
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

// UnexpandedTemplate is for an action that reaches the cluster as text.
var UnexpandedTemplate = &lint.Rule{
	ID: "unexpanded-template", Severity: result.Warning,
	Summary: "An action such as {{ .Values.name }} stands in the output",
	Doc: "A value or a file holds a template, and is printed without tpl. The action must use .Values, .Release, .Chart or include, so Prometheus' and Grafana's templates are left alone. " +
		"So are comments, braces that a template writes on purpose, and the values that a custom resource holds for another chart.",
	Example: example("unexpanded-template"),
	Needs:   lint.NeedsRender,
	Release: checkUnexpandedTemplates,
	Confirm: confirmUnexpanded,
}

// helmAction wants a small letter after .Values, since Grafana's alerts have .Values.A.
var helmAction = regexp.MustCompile(`\{\{-?\s*(?:[^{}\n]*[\s($])?(?:\.(?:Values\.[a-z_]|Release\.(?:Name|Namespace)\b|Chart\.(?:Name|Version|AppVersion)\b)|include\s+\\?"[^"\n]+"\s+[.$])[^{}\n]*\}\}`)

// An unexpanded is the first of Helm's actions in a text, with its line there.
type unexpanded struct {
	text
	action string
	line   int
}

var unexpandedActions = lint.NewObjectFact(func(o *lint.Object) (found []unexpanded) {
	for _, t := range texts.Of(o) {
		holdsChartValues := !o.IsBuiltIn(o.Kind) && slices.ContainsFunc(t.path, func(step fieldpath.Step) bool { return strings.HasPrefix(step.Key, "values") })
		if strings.HasPrefix(t.text, ".Values.") && !strings.ContainsAny(t.text, " \n") { // the braces are missing
			found = append(found, unexpanded{t, t.text, 1})
		}
		if !strings.Contains(t.text, "{{") || holdsChartValues || strings.Contains(t.path.Last().Key, "values.y") {
			continue
		}
		for _, match := range helmAction.FindAllStringIndex(t.text, -1) {
			at := source.Place{File: &source.File{Text: t.text}, Offset: match[0]}
			if line := strings.TrimSpace(at.LineText()); !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") {
				found = append(found, unexpanded{t, t.text[match[0]:match[1]], at.Line()})
				break
			}
		}
	}
	return found
})

func checkUnexpandedTemplates(p *lint.Pass) {
	for _, o := range p.Objects() {
		if p.Documents[o.DocumentIndex].Output.Template.Chart == "" {
			continue // crds/ holds no templates
		}
		for _, u := range unexpandedActions.Of(o.Object) {
			shown := "the action " + shorten(u.action)
			if o.Kind == "Secret" {
				shown = "an action" // which may hold a password as its default
			}
			f := p.Report(lint.Finding{
				At: o.At(u.path), Cause: lint.Cause{Printed: u.action},
				Message: fmt.Sprintf("%s%s holds %s in %s", u.path, u.inside, shown, o),
				Hint:    "Helm expands only templates. Pass the text through tpl, or write the result in its place.",
			})
			f.At.TextLine = u.line
			if !strings.HasPrefix(u.action, "{{") {
				f.Hint = "It is plain text without its braces. Put {{ and }} around it."
			}
		}
	}
}

// confirmUnexpanded requires the action to stand in a value or in a file, and not to be escaped there.
func confirmUnexpanded(p *lint.TracedPass, f lint.Finding) bool {
	action := f.Cause.Printed
	if !strings.HasPrefix(action, "{{") {
		return !comesFromValue(p, f.At)
	}
	holdsAction := func(text string) bool {
		before, _, found := strings.Cut(text, action)
		return found && strings.Count(before, "{{") == strings.Count(before, "}}")
	}
	found := unexpandedActions.Of(objectAt(p.Pass, f.At).Object)
	u := found[slices.IndexFunc(found, func(u unexpanded) bool { return u.path.Equal(f.At.Path) })]
	line := strings.TrimSpace(strings.Split(u.text.text, "\n")[u.line-1])
	for _, file := range p.Release.Chart.OtherFiles() {
		if bytes.Contains(file, []byte(line)) && holdsAction(string(file)) {
			return true
		}
	}
	return slices.ContainsFunc(p.Inputs(f.At), func(input engine.Input) (inValue bool) {
		fieldpath.Walk(p.Release.Value(input.Value), func(_ fieldpath.Path, value any) bool {
			text, _ := value.(string)
			inValue = inValue || len(input.Value) > 0 && holdsAction(text)
			return !inValue
		})
		return inValue
	})
}

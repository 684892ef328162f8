package rules

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// outputNamed returns what one template wrote.
func outputNamed(p *lint.Pass, template string) *engine.Output {
	return p.Rendered.Outputs[slices.IndexFunc(p.Rendered.Outputs, func(o *engine.Output) bool { return o.Template.Name == template })]
}

// isHiddenNotes reports whether a template is a subchart's NOTES.txt, which Helm runs and does not show.
func isHiddenNotes(template string) bool {
	return strings.HasSuffix(template, "/NOTES.txt") && strings.Contains(template, "/charts/")
}

// traceOutputs builds source maps for a tentative finding that lies in no document. Where that fails, it says so in
// a finding, and returns false.
func traceOutputs(p *lint.TracedPass, rule *lint.Rule, outputs ...*engine.Output) bool {
	err := p.Rendered.Trace(p.Context, outputs...)
	if err != nil {
		p.Report(Failure(LoadError, rule.NotApplied(outputs[0].Template.File.Whole(), err)))
	}
	return err == nil
}

// originOfKind says what wrote the key kind of an object in the finding's document.
func originOfKind(p *lint.TracedPass, o *manifest.Object) engine.Origin {
	return p.Origin(p.Document.Offset(o.Entry(fieldpath.Keys("kind")).Start()))
}

func objectsOfTemplate(p *lint.Pass, name string) (objects []lint.CaseObject) {
	for _, o := range p.Objects() {
		if p.Documents[o.DocumentIndex].Output.Template.Name == name {
			objects = append(objects, o)
		}
	}
	return objects
}

// reportEvents makes a finding of each event of a kind, at its action. Word gets the event's text.
func reportEvents(p *lint.Pass, kind engine.EventKind, word func(text string) (message, hint string)) {
	for _, event := range p.Rendered.Events {
		if event.Kind == kind && !isHiddenNotes(event.Output) {
			f := p.Report(lint.Finding{At: lint.Target{Place: event.At, Template: event.Output}, Cause: lint.Cause{TemplateLogic: true}})
			f.Message, f.Hint = word(event.Text)
		}
	}
}

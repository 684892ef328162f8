package rules

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// SwallowedError is for a decoding function whose failure goes unseen.
var SwallowedError = &lint.Rule{
	ID: "swallowed-error", Severity: result.Error,
	Summary: "fromYaml or fromJson fails, and the template goes on",
	Doc:     "These functions hand their error back as data, so what the text held is lost and the message may end up in an object. A template that looks at .Error is left alone.",
	Example: example("swallowed-error"),
	Needs:   lint.NeedsRender,
	Release: checkSwallowedErrors,
}

func checkSwallowedErrors(p *lint.Pass) {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for _, event := range p.Rendered.Events {
		if event.Kind != engine.SwallowedError {
			continue
		}
		f := p.Report(lint.Finding{
			Severity: result.Warning, At: lint.Target{Place: event.At},
			Message: "the text given here does not decode, and the template goes on without it: " + event.Text,
			Hint:    "fromYaml and fromJson take a map, and their Array forms a list. On failure they return the error as data.",
		})
		holdsError := func(t text) bool { return strings.Contains(oneLine(t.text), oneLine(event.Text)) }
		for _, o := range objectsOfTemplate(p, event.Output) {
			if slices.ContainsFunc(texts.Of(o.Object), holdsError) {
				f.Severity = result.Error
				f.At.Object = o.Object.Object
			}
		}
	}
}

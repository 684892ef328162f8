package rules

import (
	"context"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Format1 holds the rules whose findings have another place or path in a baseline of format 1. Each function
// lists the forms under which that format may hold a finding of a render.
var Format1 = map[*lint.Rule]func(context.Context, lint.Finding, *release.Rendered) []lint.Finding{
	UnknownHook:    hookInFormat1,
	UnstableOutput: unstableInFormat1,
}

// hookInFormat1 gives the first line of the document's file that has a hook's annotation, or else its first line.
func hookInFormat1(_ context.Context, f lint.Finding, rendered *release.Rendered) (forms []lint.Finding) {
	for _, d := range rendered.Dropped {
		if file := d.Output.Template.File; hookIdentity(d) == f.Identity {
			forms = append(forms, lint.Finding{Rule: f.Rule, At: lint.Target{Place: source.Place{File: file, Offset: max(strings.Index(file.Text, "helm.sh/hook"), 0)}}})
		}
	}
	return forms
}

// unstableInFormat1 gives each field that changes in the finding's template, since that format has one entry for
// them all. The place is that of any of the template's calls. A path starts at the document, which goes by its
// first object.
func unstableInFormat1(ctx context.Context, f lint.Finding, rendered *release.Rendered) (forms []lint.Finding) {
	upgrades, err := rendered.Upgrades(ctx)
	if err != nil || upgrades.Second == nil {
		return nil
	}
	outputs := map[*manifest.Document]*engine.Output{}
	for _, d := range upgrades.First.Documents {
		outputs[d.Document] = d.Output
	}
	fields := changedFields(ctx, upgrades)
	own := map[*engine.Output]bool{}
	for _, field := range fields {
		if other := unstableFinding(field, release.Helm); other.Message == f.Message && other.At.Place.File.Path == f.At.Place.File.Path && other.At.Place.Offset == f.At.Place.Offset {
			own[outputs[field.Document]] = true
		}
	}
	for _, field := range fields {
		if !own[outputs[field.Document]] {
			continue
		}
		for _, call := range unrepeatable(rendered, outputs[field.Document]) {
			form := lint.Finding{Rule: f.Rule, At: lint.Target{Place: call.At, Path: field.Path}}
			if len(field.Path) > 0 {
				form.At.Object = field.Document.Objects[0]
			}
			forms = append(forms, form)
			for _, caller := range rendered.Callers(ctx, call.At, call.Output) {
				form.At.Place = caller.Nearest
				forms = append(forms, form)
			}
		}
	}
	return forms
}

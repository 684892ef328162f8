package rules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// UnstableOutput is for a chart that installs, and changes at each upgrade.
var UnstableOutput = &lint.Rule{
	ID: "unstable-output", Severity: result.Warning,
	Summary: "An object changes on every helm upgrade",
	Doc: "A random value or the time is written with no lookup to keep the old one, so passwords rotate and pods restart. " +
		"To be sure, the upgrade is rendered twice, with lookup finding the installed objects. " +
		"An object that the chart does not install is found only if the case lists it under lookup. " +
		"Under Argo CD lookup finds nothing, so a guarded value changes too, unless the Application ignores that difference. " +
		"Hooks, and a chart that refuses the upgrade, are left alone. A file that fails in the upgrade gets a note.",
	Example: example("unstable-output"),
	Needs:   lint.NeedsRender,
	Release: checkUnstableOutput,
	Confirm: confirmUnstableOutput,
}

// unstableCandidates holds each file that draws a random value or looks at the clock, if an upgrade may show that.
var unstableCandidates = lint.NewCaseFact(func(p *lint.Pass) map[string]bool {
	candidates := map[string]bool{}
	for _, output := range p.Rendered.Outputs {
		// What a file stores in the values, another may print.
		mayShow := func(d release.Document) bool { return upgraded(d) && (d.Output == output || output.Mutates) }
		if len(unrepeatable(p.Rendered, output)) > 0 && slices.ContainsFunc(p.Documents, mayShow) {
			candidates[output.Template.Name] = true
		}
	}
	return candidates
})

func checkUnstableOutput(p *lint.Pass) {
	for _, file := range slices.Sorted(maps.Keys(unstableCandidates.Of(p))) {
		p.Report(lint.Finding{Tentative: true, At: lint.Target{Template: file}})
	}
}

// confirmUnstableOutput replaces a file's candidate with what two upgrades show of that file.
func confirmUnstableOutput(p *lint.TracedPass, candidate lint.Finding) bool {
	byFile := unstableFields.Of(p.Pass)
	for _, f := range slices.Concat(byFile[candidate.At.Template], byFile[anyFile]) {
		p.Report(f)
	}
	return false
}

// anyFile stands for the findings that belong to no candidate. Each reports them, and the report joins the copies.
const anyFile = ""

// unrepeatable lists the calls of random and clock functions while one file ran or, with nil, any.
func unrepeatable(rendered *release.Rendered, output *engine.Output) (events []*engine.Event) {
	for i, e := range rendered.Events {
		if e.Kind == engine.Unrepeatable && (output == nil || e.Output == output.Template.Name) {
			events = append(events, &rendered.Events[i])
		}
	}
	return events
}

// upgraded reports whether an upgrade patches a document's objects. Hooks are made anew, and crds/ is left alone.
func upgraded(d release.Document) bool {
	return d.Output.Template.Chart != "" && d.Hooks == nil && len(d.Objects) > 0
}

// unstableFields has a finding for each call that makes two upgrades differ, at the first field that it changes.
// They are listed by the file that makes the call.
var unstableFields = lint.NewCaseFact(func(p *lint.Pass) map[string][]lint.Finding {
	if p.Rendered.KeepsGeneratedValues(p.Context) {
		return nil
	}
	upgrades, err := p.Rendered.Upgrades(p.Context)
	if failure, inTemplate := errors.AsType[*engine.Error](err); inTemplate && failure.Deliberate {
		return nil // a chart that refuses the upgrade changes nothing
	}
	if err != nil {
		f := Failure(LoadError, err)
		f.Message = "the upgrades could not be compared: " + f.Message
		return map[string][]lint.Finding{anyFile: {f}}
	}
	findings := map[string][]lint.Finding{}
	for _, failure := range upgrades.Failures {
		findings[anyFile] = append(findings[anyFile], lint.Finding{
			Severity: result.Note, At: lint.Target{Place: failure.At},
			Message: fmt.Sprintf("%s is not checked, since it fails in an upgrade: %s", release.BelowRoot(failure.Template), failure.Message),
			Hint:    "lookup finds the objects as the chart writes them, without their status or the server's defaults.",
		})
	}
	if upgrades.Second == nil {
		return findings
	}
	reported, reportedAt := map[*engine.Event]bool{}, map[source.Place]bool{}
	for _, field := range changedFields(p.Context, upgrades) {
		// A checksum runs the calls of the file that it follows once more, and that has a finding of its own.
		known := slices.ContainsFunc(field.causes, func(cause *engine.Event) bool { return reported[cause] || isChecksum(field) && reportedAt[cause.At] })
		for _, cause := range field.causes {
			reported[cause], reportedAt[cause.At] = true, true
		}
		if !known && !isNeverCompared(p, field) {
			file := field.causes[0].Output
			if !unstableCandidates.Of(p)[file] { // the call runs only in an upgrade
				file = anyFile
			}
			findings[file] = append(findings[file], unstableFinding(field, p.Target.Deployer.Tool))
		}
	}
	return findings
})

// A changedField differs between two upgrades.
type changedField struct {
	diff.Change
	// causes are unrepeatable calls, of which there is at least one.
	causes []*engine.Event
}

func isChecksum(field changedField) bool { return strings.Contains(field.Label, "checksum") }

// changedFields lists the checksums last.
func changedFields(ctx context.Context, upgrades release.Upgrades) []changedField {
	var first, second []*manifest.Document
	documents := map[*manifest.Document]release.Document{}
	for _, d := range upgrades.First.Documents {
		if upgraded(d) {
			first, documents[d.Document] = append(first, d.Document), d
		}
	}
	for _, d := range upgrades.Second.Documents {
		if upgraded(d) {
			second = append(second, d.Document)
		}
	}
	var fields, checksums []changedField
	entries := map[*manifest.Document][]release.Field{}
	for _, change := range diff.Documents(second, first) {
		d, inFirst := documents[change.Document]
		if !inFirst {
			continue
		}
		if entries[d.Document] == nil {
			_ = upgrades.First.Trace(ctx, d.Output) // without a map, any call of the file may be the cause
			entries[d.Document] = d.Fields()
		}
		field := changedField{change, callsIn(entries[d.Document], change.Path)}
		if len(field.causes) == 0 { // as for a condition
			field.causes = unrepeatable(upgrades.First, d.Output)
		}
		if len(field.causes) == 0 {
			field.causes = unrepeatable(upgrades.First, nil)
		}
		switch {
		case len(field.causes) == 0: // the render has more events than it records
		case isChecksum(field):
			checksums = append(checksums, field)
		default:
			fields = append(fields, field)
		}
	}
	return append(fields, checksums...)
}

// callsIn lists the unrepeatable calls that went into the fields at and below a path, in the order of their places.
func callsIn(fields []release.Field, path fieldpath.Path) (calls []*engine.Event) {
	if len(path) == 0 {
		path = path.Key("metadata", "name")
	}
	for _, field := range fields {
		for _, input := range field.Inputs {
			if input.Call != nil && field.Path.HasPrefix(path) {
				calls = append(calls, input.Call)
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b *engine.Event) int { return a.At.Offset - b.At.Offset })
	return calls
}

// object returns the one that has the field, which may be an item of a List, and the path within it.
func (field changedField) object() (changed *manifest.Object, path fieldpath.Path) {
	changed, path = field.Document.Objects[0], field.Path
	for _, item := range field.Document.Objects {
		if field.Path.HasPrefix(item.Path) {
			changed, path = item, field.Path[len(item.Path):]
		}
	}
	return changed, path
}

func isNeverCompared(p *lint.Pass, field changedField) bool {
	o, path := field.object()
	return p.Target.Deployer.IgnoresDifference(o, p.NamespaceOf(o), path)
}

func unstableFinding(field changedField, tool release.Tool) lint.Finding {
	var functions []string
	for _, cause := range field.causes {
		functions = append(functions, cause.Text)
	}
	because := strings.Join(slices.Compact(slices.Sorted(slices.Values(functions))), " or ")
	changed, path := field.object()
	occasion, hint := "upgrade", "Keep the value that is installed with lookup, or take it from the values."
	if tool == release.ArgoCD {
		occasion, hint = "sync", "Under Argo CD lookup finds nothing. Give the value in the values, use an existing Secret, or list the field under ignoreDifferences."
	}
	f := lint.Finding{
		At:      lint.Target{Place: field.causes[0].At, Path: path},
		Message: fmt.Sprintf("the name of a %s changes on every %s, because of %s", changed.Kind, occasion, because),
		Hint:    hint,
	}
	if len(path) > 0 {
		f.At.Object = changed
		f.Message = fmt.Sprintf("%s changes on every %s in %s, because of %s", path, occasion, changed, because)
	}
	if because == "keys" || because == "values" {
		f.Hint = "The order of a map's keys is random. Pipe them through sortAlpha."
	}
	return f
}

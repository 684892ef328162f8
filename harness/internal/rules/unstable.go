package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/render"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// UnstableOutput is for a chart that installs, and changes at each upgrade.
var UnstableOutput = &Rule{
	ID: "unstable-output", Severity: result.Warning,
	Summary: "An object changes on every helm upgrade",
	Doc: "A random value or the time is written with no lookup to keep the old one, so passwords rotate and pods restart. " +
		"To be sure, the upgrade is rendered twice, with lookup finding the installed objects. Hooks are left alone.",
}

// checkUnstableOutput makes a candidate of each file that draws or looks at the clock. The first that is placed
// compares the upgrades, for all of them.
func checkUnstableOutput(p *releasePass) {
	compared := false
	compare := func(_ *Finding, site Site) bool {
		if !compared {
			compared = true
			*site.confirmed = unstableFields(site)
		}
		return false
	}
	for _, output := range p.Rendered.Outputs {
		events := unrepeatable(p.Rendered, output)
		if len(events) == 0 {
			continue
		}
		// What a file stores in the values, another may print.
		i := slices.IndexFunc(p.Documents, func(d chart.Document) bool { return upgraded(d) && (d.Output == output || output.Mutates) })
		if i >= 0 {
			p.add(i, Finding{Rule: UnstableOutput, Offset: new(0), Tentative: true, Message: fmt.Sprint(events[0].Text, events[0].At.Offset), Refine: compare})
		}
	}
}

// unrepeatable lists the calls of random and clock functions while one file ran or, with nil, any.
func unrepeatable(rendered *chart.Rendered, output *render.Output) (events []render.Event) {
	for _, e := range rendered.Events {
		if e.Kind == render.Unrepeatable && (output == nil || e.Output == output.Template.Name) {
			events = append(events, e)
		}
	}
	return events
}

// upgraded reports whether an upgrade patches a document's objects. Hooks are made anew, and crds/ is left alone.
func upgraded(d chart.Document) bool {
	return d.Output.Template.Chart != "" && d.Hooks == nil && len(d.Objects) > 0
}

// unstableFields reports, for each call that makes two upgrades differ, the first field that it changes.
func unstableFields(site Site) (findings []Finding) {
	upgrades, err := site.Rendered.Upgrades(site.ctx)
	if site.ctx.Err() != nil {
		return []Finding{{Rule: LoadError, At: site.Output.Template.File.Whole(), Message: fmt.Sprint("the upgrades could not be compared: ", err)}}
	}
	if err != nil || upgrades[0] == upgrades[1] {
		return nil // a chart that refuses the upgrade changes nothing
	}
	var sides [2][]*manifest.Document
	documents := map[*manifest.Document]chart.Document{}
	for i, upgrade := range slices.Backward(upgrades[:]) {
		for _, d := range upgrade.Documents {
			if upgraded(d) {
				sides[i], documents[d.Document] = append(sides[i], d.Document), d
			}
		}
	}
	var reported []render.Event
	for _, change := range diff.Documents(sides[1], sides[0]) {
		if change.Document == nil {
			continue
		}
		d := documents[change.Document]
		_ = upgrades[0].Trace(site.ctx, d.Output) // without a map, the cause is the file's first call
		causes := causesOf(change, d, upgrades[0])
		// A checksum only follows the object that really changes, which has a finding of its own.
		if len(causes) == 0 || causes[0].At.File != d.Output.Template.File && strings.Contains(change.Label, "checksum") {
			continue
		}
		known := slices.ContainsFunc(causes, func(cause render.Event) bool { return slices.Contains(reported, cause) })
		if reported = append(reported, causes...); !known {
			findings = append(findings, unstableFinding(change, causes))
		}
	}
	return findings
}

// causesOf lists the unrepeatable calls that went into a changed field, in the order in which they ran. Where the
// source map shows none, as for a condition, any call of the file may be the cause.
func causesOf(change diff.Change, d chart.Document, upgrade *chart.Rendered) []render.Event {
	path := change.Path
	if len(path) == 0 {
		path = path.Key("metadata", "name")
	}
	inputs := d.Inputs(path)
	causes := slices.DeleteFunc(unrepeatable(upgrade, nil), func(e render.Event) bool {
		return !slices.ContainsFunc(inputs, func(input render.Input) bool { return input.Call != nil && *input.Call == e })
	})
	if len(causes) == 0 {
		causes = unrepeatable(upgrade, d.Output)
	}
	if len(causes) == 0 {
		causes = unrepeatable(upgrade, nil)
	}
	return causes
}

func unstableFinding(change diff.Change, causes []render.Event) Finding {
	var functions []string
	for _, cause := range causes {
		functions = append(functions, cause.Text)
	}
	because := strings.Join(slices.Compact(slices.Sorted(slices.Values(functions))), " or ")
	changed := change.Document.Objects[0]
	f := Finding{
		Rule: UnstableOutput, At: causes[0].At, Path: change.Path,
		Message: fmt.Sprintf("the name of a %s changes on every upgrade, because of %s", changed.Kind, because),
		Hint:    "Keep the value that is installed with lookup, or take it from the values.",
	}
	if len(f.Path) > 0 {
		f.Object, f.Message = changed, fmt.Sprintf("%s changes on every upgrade in %s, because of %s", f.Path, changed, because)
	}
	if because == "keys" || because == "values" {
		f.Hint = "The order of a map's keys is random. Pipe them through sortAlpha."
	}
	return f
}

package rules

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/render"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// The rules for a chart that installs, and goes wrong at its first upgrade.
var (
	UnstableOutput = &Rule{
		ID: "unstable-output", Severity: result.Warning,
		Summary: "An object changes on every helm upgrade",
		Doc: "A random value or the time is written with no lookup to keep the old one, so passwords rotate and pods restart. " +
			"Two upgrades are rendered and compared to be sure. Hooks are left alone.",
	}
	VersionInImmutable = &Rule{
		ID: "version-in-immutable", Severity: result.Warning,
		Summary: "The chart's version or appVersion is inside an immutable field",
		Doc:     "Selectors, claim templates and a Job's pod template cannot be changed, so the API server refuses the upgrade to the next version.",
	}
)

func checkUnstableOutput(p *releasePass) {
	var done []string
	for _, event := range p.Rendered.Events {
		if event.Kind != render.Unrepeatable || slices.Contains(done, event.Output) {
			continue
		}
		done = append(done, event.Output)
		if i := slices.IndexFunc(p.Documents, func(d chart.Document) bool { return installedBy(d, event.Output) }); i >= 0 {
			p.add(i, Finding{
				Rule: UnstableOutput, Offset: new(0), Tentative: true, Message: fmt.Sprint(event.Text, event.At.Offset),
				Refine: func(f *Finding, site Site) bool { return confirmUnstable(f, site, event) },
			})
		}
	}
}

func installedBy(d chart.Document, output string) bool {
	return d.Output.Template.Name == output && d.Hooks == nil && len(d.Objects) > 0
}

func confirmUnstable(f *Finding, site Site, event render.Event) bool {
	upgrades, err := site.Release.Upgrades(context.Background(), site.Rendered.Target)
	if err != nil {
		return false // the chart refuses to be upgraded without its old values, which is one way to be safe
	}
	var sides [2][]*manifest.Document
	for i, upgrade := range upgrades {
		for _, d := range upgrade.Documents {
			if installedBy(d, event.Output) {
				sides[i] = append(sides[i], d.Document)
			}
		}
	}
	// A checksum only follows the object that really changes, which has a finding of its own.
	changes := slices.DeleteFunc(diff.Documents(sides[1], sides[0]), func(c diff.Change) bool {
		return c.Document == nil || len(c.Document.Objects) == 0 || event.At.File != site.Output.Template.File && strings.Contains(c.Label, "checksum")
	})
	if len(changes) == 0 {
		return false
	}
	changed := changes[0].Document.Objects[0]
	causes := site.causesOf(changed, changes[0].Path, event.Output)
	var functions []string
	for _, cause := range causes {
		functions = append(functions, cause.Text)
	}
	because := strings.Join(slices.Compact(slices.Sorted(slices.Values(functions))), " or ")
	f.At, f.moved = causes[0].At, true
	f.Message = fmt.Sprintf("the name of a %s changes on every upgrade, because of %s", changed.Kind, because)
	if f.Path = changes[0].Path; len(f.Path) > 0 {
		f.Object, f.Message = changed, fmt.Sprintf("%s changes on every upgrade in %s, because of %s", f.Path, changed, because)
	}
	f.Hint = "Keep the value that is installed with lookup, or take it from the values."
	if because == "keys" || because == "values" {
		f.Hint = "The order of a map's keys is random. Pipe them through sortAlpha."
	}
	return true
}

// causesOf lists the unrepeatable calls of a file: the one on the line that wrote a field, if there is one.
func (s Site) causesOf(changed *manifest.Object, path fieldpath.Path, output string) []render.Event {
	events := slices.DeleteFunc(slices.Clone(s.Rendered.Events), func(e render.Event) bool { return e.Kind != render.Unrepeatable || e.Output != output })
	for _, d := range s.Documents {
		if installedBy(d, output) && d.Objects[0].ID() == changed.ID() {
			entry, _ := path.Find(d.Syntax())
			at := d.Origin(d.Offset(entry.Value) + 1).At // past any quote
			if i := slices.IndexFunc(events, func(e render.Event) bool { return e.At.File == at.File && e.At.Line() == at.Line() }); i >= 0 {
				return events[i : i+1]
			}
		}
	}
	return events
}

func checkVersionInImmutable(p *releasePass) {
	for i, d := range p.Documents {
		for _, o := range d.Objects {
			paths := immutableMaps(o)
			if len(paths) == 0 || d.Hooks != nil {
				continue
			}
			version, appVersion := p.Release.Versions(d.Output.Template.Chart)
			if what, path := findVersion(o, paths, version, appVersion); what != "" {
				p.add(i, Finding{
					Rule: VersionInImmutable, Object: o, Path: path,
					Message: fmt.Sprintf("%s holds the chart's %s, and cannot be changed, in %s", path, what, o),
					Hint:    "The upgrade to the next version will be refused. Use only the selector labels here.",
				})
			}
		}
	}
}

func immutableMaps(o *manifest.Object) []fieldpath.Path {
	var paths []fieldpath.Path
	if o.Group() == "apps" {
		paths = append(paths, fieldpath.Keys("spec", "selector", "matchLabels"))
		for i := range manifest.List(o.Data, "spec", "volumeClaimTemplates") {
			metadata := fieldpath.Keys("spec", "volumeClaimTemplates").Index(i).Key("metadata")
			paths = append(paths, metadata.Key("labels"), metadata.Key("annotations"))
		}
	}
	// A Job that cleans itself up, or is named after the revision, is created anew.
	if o.Type() == "batch/v1/Job" && o.Get("spec", "ttlSecondsAfterFinished") == nil && o.Name != "" && !strings.ContainsAny(o.Name, "0123456789") &&
		!slices.ContainsFunc(slices.Collect(maps.Keys(manifest.Map(o.Data, "metadata", "annotations"))), func(key string) bool { return strings.HasSuffix(key, "/hook") }) {
		paths = append(paths, fieldpath.Keys("spec", "template", "metadata", "labels"))
	}
	return paths
}

func findVersion(o *manifest.Object, paths []fieldpath.Path, version, appVersion string) (string, fieldpath.Path) {
	for _, path := range paths {
		data, _ := path.Get(o.Data)
		table, _ := data.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(table)) {
			text := strings.ReplaceAll(manifest.Text(table, key), "_", "+")
			switch {
			case version != "" && (text == version || strings.HasSuffix(text, "-"+version)):
				return "version", path.Key(key)
			case appVersion != "" && text == appVersion && versionKey.MatchString(key):
				return "appVersion", path.Key(key)
			}
		}
	}
	return "", nil
}

package run

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// ForUser turns the findings of a release's render to the user of its chart. A fault of one of their values moves to that
// value. One that a published chart has without their values too, and that stops nothing, becomes a note.
func (r *Runner) ForUser(ctx context.Context, c *suite.Case, in *lint.Input, findings []Finding) []Finding {
	if in.Release == nil {
		return findings
	}
	findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool {
		// A published chart is packaged with the dependencies that it renders with.
		return f.Rule == rules.StaleDependency && c.IsPublished() || f.Rule == rules.MissingObject && isBesideRelease(c, in, f.Cause.Absent)
	})
	ofDefaults := sync.OnceValue(func() map[upstreamKey]bool { return r.faultsOfDefaults(ctx, c, in.Release.Supplied) })
	for i := range findings {
		f := &findings[i].Finding
		f.Hint = toUser.Replace(f.Hint)
		if f.Level() == result.Note || f.Rule == rules.UnknownOffline {
			continue
		}
		given, isGiven := placeOfGivenValue(in.Release, f)
		if isGiven && slices.Contains(valueRules, f.Rule) {
			f.MoveTo(given, "the chart has it here")
		}
		if f.Rule == rules.UnreadValue && repeatsDefault(in.Release, f.At.Path) {
			f.Severity = result.Note
		}
		isOwn := func(at source.Place) bool { return at.File != nil && !liesIn(c.Chart, at) }
		if !c.IsPublished() || isGiven || slices.ContainsFunc(f.Places(), isOwn) || concernsAnyUser(in, f) {
			continue
		}
		// One that lies in no object is about the chart's text, whichever values have led there.
		if f.At.Object == nil && !f.At.InDocument || ofDefaults()[upstreamKeyOf(f)] {
			f.Severity = result.Note
			f.Hint = strings.TrimSpace("This is the chart's own fault, which the release's values do not touch.\n" + f.Hint)
		}
	}
	return findings
}

// isBesideRelease is true of an object that the manifests or another release put into a release's namespace.
func isBesideRelease(c *suite.Case, in *lint.Input, o lint.ObjectName) bool {
	return c.Declared.Cluster.Has(o.Kind, c.Namespace, o.Name) ||
		in.Declared.OtherOwners != nil && len(in.Declared.OtherOwners(action.ID{Kind: o.Kind, Namespace: c.Namespace, Name: o.Name})) > 0
}

// toUser turns what a maintainer should tell users into what the user should do.
var toUser = strings.NewReplacer("tell users to ", "", "Tell users to apply", "Apply", "before they upgrade", "before you upgrade")

// valueRules blame a value, if one has gone into the faulty field.
var valueRules = []*lint.Rule{rules.InvalidValue, rules.RetypedScalar, rules.TemplateError, rules.UnknownField, rules.ValuesShape, rules.WrongType}

// placeOfGivenValue finds the line of the manifests that has given a fault its value.
func placeOfGivenValue(rel *release.Release, f *lint.Finding) (at source.Place, isGiven bool) {
	value := f.Cause.Value
	if f.Rule == rules.ValuesShape {
		value = f.At.Path
	}
	if len(value) == 0 {
		return at, false
	}
	for _, path := range rel.Sources(value) {
		if at, sets := rel.Overrides.Locate(path, 0); sets {
			// The finding may know a line within the value.
			if i := slices.IndexFunc(f.Places(), func(known source.Place) bool { return known.File == at.File }); i >= 0 {
				at = f.Places()[i]
			}
			return at, at.File != nil
		}
	}
	return at, false
}

// repeatsDefault is true of a value that is as the chart declares it, as in a copy of the whole values.yaml.
func repeatsDefault(rel *release.Release, path fieldpath.Path) bool {
	given, _ := path.Get(rel.Supplied)
	declared, isDeclared := path.Get(rel.Chart.Defaults())
	return isDeclared && yamldata.Equal(given, declared)
}

func liesIn(chartPath string, at source.Place) bool {
	_, inside := source.Within(chartPath, at.File.Path)
	return inside
}

// concernsAnyUser is true of a fault that stops the release or keeps it out of sync, or that an upgrade brings about.
func concernsAnyUser(in *lint.Input, f *lint.Finding) bool {
	isDrift := slices.Contains([]*lint.Rule{rules.ApplySize, rules.NullDrift, rules.UnstableOutput}, f.Rule)
	stopsPods := slices.Contains([]*lint.Rule{rules.LongName, rules.MissingKey, rules.MissingObject, rules.NonRootConflict, rules.PodSecurity}, f.Rule)
	isRejected := f.Rejected && (f.Rule != rules.DuplicateKey || in.Target.Deployer.Tool == release.Flux)
	return f.IsFatal() || isRejected || f.DependsOnCluster || stopsPods || f.Rule.Needs&lint.NeedsBase != 0 || lint.IsCustomID(f.Rule.ID) ||
		f.Rule == rules.MissingSchema || isDrift && in.Target.Deployer.Tool == release.ArgoCD
}

// An upstreamKey is the same for a fault of a chart under any values.
type upstreamKey struct {
	rule   *lint.Rule
	file   string
	offset int
}

func upstreamKeyOf(f *lint.Finding) upstreamKey {
	if f.At.Place.File == nil {
		return upstreamKey{rule: f.Rule}
	}
	return upstreamKey{f.Rule, f.At.Place.File.Path, f.At.Place.Offset}
}

// faultsOfDefaults holds those of a release with only those of its values without which it does not render.
func (r *Runner) faultsOfDefaults(ctx context.Context, c *suite.Case, supplied map[string]any) map[upstreamKey]bool {
	render := func(data map[string]any) *lint.Input {
		bare := *c
		bare.Overrides = values.Overrides{Layers: []*values.Layer{values.Parsed(nil, manifest.Map(yamldata.Copy(data)))}}
		in := r.Render(ctx, Case{Case: &bare, SkipSchema: true})
		in.Declared.UnknownValues, in.Declared.LacksValues = nil, false
		return in
	}
	in := render(nil)
	if in.Err != nil {
		in = render(fewestValues(supplied, func(data map[string]any) bool { return render(data).Err == nil }))
	}
	faults := map[upstreamKey]bool{}
	for _, f := range r.NewOutcome(c).Place(ctx, in, r.CheckOffline(ctx, in)) {
		faults[upstreamKeyOf(&f.Finding)] = f.Level() != result.Note || faults[upstreamKeyOf(&f.Finding)]
	}
	return faults
}

// fewestValues leaves out of some values each entry that a test can do without.
func fewestValues(all map[string]any, suffice func(map[string]any) bool) map[string]any {
	kept := manifest.Map(yamldata.Copy(all))
	var shrink func(mapping map[string]any)
	shrink = func(mapping map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			value := mapping[key]
			if delete(mapping, key); !suffice(kept) {
				mapping[key] = value
				shrink(manifest.Map(value))
			}
		}
	}
	shrink(kept)
	return kept
}

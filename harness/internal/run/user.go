package run

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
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
	if c.IsPublished() { // it is packaged with the dependencies that it renders with
		findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Rule == rules.StaleDependency })
	}
	ofDefaults := sync.OnceValues(func() (map[upstreamKey]bool, bool) { return r.faultsOfDefaults(ctx, c) })
	isOfDefaults := func(f *lint.Finding) bool {
		faults, areKnown := ofDefaults()
		return faults[upstreamKeyOf(f)] || !areKnown
	}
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
		if f.At.Object == nil && !f.At.InDocument || isOfDefaults(f) {
			f.Severity = result.Note
			f.Hint = strings.TrimSpace("This is the chart's own fault, which the release's values do not touch.\n" + f.Hint)
		}
	}
	return findings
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

// faultsOfDefaults holds those of a release with no values. They are not known if that does not render.
func (r *Runner) faultsOfDefaults(ctx context.Context, c *suite.Case) (faults map[upstreamKey]bool, areKnown bool) {
	bare := *c
	bare.Overrides = values.Overrides{}
	in := r.Render(ctx, Case{Case: &bare, SkipSchema: true})
	if in.Err != nil {
		return nil, false
	}
	in.Declared.UnknownValues, in.Declared.LacksValues = nil, false
	faults = map[upstreamKey]bool{}
	for _, f := range r.NewOutcome(&bare).Place(ctx, in, r.CheckOffline(ctx, in)) {
		faults[upstreamKeyOf(&f.Finding)] = true
	}
	return faults, true
}

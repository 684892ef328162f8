package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// UnknownOffline is for what only a cluster knows of a release.
var UnknownOffline = &lint.Rule{
	ID: "unknown-offline", Severity: result.Note,
	Summary: "A part of a Flux or Argo CD release cannot be known offline",
	Doc: "An encrypted or absent Secret, a variable with no value, an ApplicationSet and a source in another repository are examples. " +
		"The report shows the first ten without --notes, and its last line counts them all. Nothing is decrypted or guessed, and a finding that may come only from an unknown value is a note too. " +
		"A remote base or a plugin in a kustomization is an error, since the repository can do without it.",
}

// Doubted turns into notes the findings that may come only from the placeholder of an unknown value, or from the lack of one.
// A fault of an upgrade stays a warning, and leaves the verdict open.
func Doubted(ctx context.Context, linter *lint.Linter, in *lint.Input, findings []lint.Finding) []lint.Finding {
	if in.Rendered == nil || len(in.Declared.UnknownValues) == 0 && !in.Declared.LacksValues && !in.Declared.HasUnknownPatch {
		return findings
	}
	// A placeholder counts as true, so it may switch on what the real value does not.
	needsPlaceholder := func(*lint.Finding) bool { return false }
	if in.Declared.Emptied != nil && in.Declared.Emptied().Has(lint.NeedsRender) {
		others := linter.Check(ctx, in.Declared.Emptied())
		needsPlaceholder = func(f *lint.Finding) bool {
			return f.Rule.Needs&lint.NeedsBase == 0 && !slices.ContainsFunc(others, func(other lint.Finding) bool {
				return other.Rule == f.Rule && other.At.Path.Equal(f.At.Path) && other.At.Template == f.At.Template && kindAt(other.At) == kindAt(f.At)
			})
		}
	}
	for i := range findings {
		f := &findings[i]
		if f.Level() == result.Note && !f.Tentative || f.IsFatal() || !needsPlaceholder(f) && !mayComeFromUnknown(ctx, in, f) {
			continue
		}
		if f.Rule.Needs&lint.NeedsBase != 0 && f.Rejected {
			f.Hint = strings.TrimSpace("This depends on a value that is unknown here.\n" + f.Hint)
			f.Severity, f.Rejected, f.DependsOnCluster = result.Warning, false, true
		} else {
			f.Doubted, f.Rejected, f.DependsOnCluster = true, false, false
		}
	}
	return findings
}

func kindAt(at lint.Target) string {
	if at.Object == nil {
		return ""
	}
	return at.Object.Kind
}

func mayComeFromUnknown(ctx context.Context, in *lint.Input, f *lint.Finding) bool {
	isUnknown := func(value fieldpath.Path) bool {
		return slices.ContainsFunc(in.Release.Sources(value), func(path fieldpath.Path) bool {
			return slices.ContainsFunc(in.Declared.UnknownValues, path.HasPrefix)
		})
	}
	if !f.At.InDocument {
		if f.At.Object == nil && len(f.At.Path) > 0 { // it is about a value
			return isUnknown(f.At.Path) && f.Rule != UnreadValue && f.Rule != MisspeltKey && f.Rule != SettingLost
		}
		return in.Declared.LacksValues && f.Rule == UnstableOutput
	}
	d, hasGivenValue, hasValue := in.Documents[f.At.Document], false, false
	if path := f.At.PathInDocument(); d.PatchEffect(path) == manifest.Replaced {
		value, _ := path.Get(d.Data)
		return in.Declared.HasUnknownPatch && strings.Contains(fmt.Sprint(path, value), "${")
	}
	_ = in.Trace(ctx, d) // without a map, no value has a part in it
	for _, field := range d.Fields() {
		for _, input := range field.Inputs {
			if input.Value == nil || !field.Path.HasPrefix(f.At.PathInDocument()) {
				continue
			}
			if isUnknown(input.Value) {
				return true
			}
			_, isGiven := in.Release.Overrides.Locate(input.Value, 0)
			hasGivenValue, hasValue = hasGivenValue || isGiven, true
		}
	}
	// The values that are missing may replace a default.
	return in.Declared.LacksValues && !hasGivenValue && (hasValue || !f.Rejected) && f.Rule.Needs&lint.NeedsBase == 0
}

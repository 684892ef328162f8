package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/suite/gitops"
)

// This file has what the pipeline does only for a release of Flux or Argo CD.

// prepareDeclared adds to prepare what the manifests say.
func (r *Runner) prepareDeclared(ctx context.Context, c Case, in *lint.Input) {
	d := c.Declared
	in.Declared.At = d.At
	for _, gap := range d.Gaps {
		in.Declared.LacksValues, in.Declared.HasUnknownPatch = in.Declared.LacksValues || gap.AnyValue, in.Declared.HasUnknownPatch || gap.InPatch
		if gap.Value != nil {
			in.Declared.UnknownValues = append(in.Declared.UnknownValues, gap.Value)
		}
	}
	if d.Emptied != nil {
		emptied := *c.Case
		emptied.Overrides.Layers = append([]*values.Layer{d.Emptied}, c.Overrides.Layers[min(len(c.Overrides.Layers), 1):]...)
		in.Declared.Emptied = sync.OnceValue(func() *lint.Input { return r.Render(ctx, Case{Case: &emptied, SkipSchema: true}) })
	}
	if !c.isAlone {
		r.addNeighbors(ctx, c.Case, in)
	}
	if d.APIVersions != nil {
		in.Target.APIVersions = append(release.HelmAPIVersions(), d.APIVersions...)
	} else if c.Capabilities != "helm" {
		in.Target.APIVersions = slices.Concat(in.Target.APIVersions, in.Declared.Served)
	}
	if d.KubeVersion != "" {
		in.Target.KubeVersion, in.Target.VendorSuffix = d.KubeVersion, ""
	}
}

// mayBeUnknown reports whether a value, or one within it, is unknown.
func mayBeUnknown(d *suite.Declared, path fieldpath.Path) bool {
	return slices.ContainsFunc(d.Gaps, func(gap gitops.Gap) bool {
		_, isSet := path.Get(d.Values.Data)
		return gap.Value != nil && path.HasPrefix(gap.Value) || gap.AnyValue && !isSet
	})
}

// refusesOnlyUnknown reports whether a schema has refused nothing but placeholders, and the lack of values that may be there.
func refusesOnlyUnknown(d *suite.Declared, err error) bool {
	refused, _ := errors.AsType[release.Violations](err)
	return len(refused) > 0 && !slices.ContainsFunc(refused, func(v release.Violation) bool {
		if len(v.Missing) > 0 {
			return slices.ContainsFunc(v.Missing, func(key string) bool { return !mayBeUnknown(d, v.Path.Key(key)) })
		}
		return v.IsUnknownKey || !mayBeUnknown(d, v.Path)
	})
}

// mayFailForUnknown reports whether a release's template may have failed only for want of its real values.
func mayFailForUnknown(ctx context.Context, in *lint.Input) bool {
	failure, inTemplate := errors.AsType[*engine.Error](in.Err)
	if !inTemplate || failure.Limit {
		return false
	}
	if !in.Declared.LacksValues && len(in.Declared.UnknownValues) == 0 {
		return false
	}
	// A value that the manifests give is the same in the cluster.
	for _, f := range rules.FromError(ctx, in.Err, in.Release) {
		if _, isGiven := in.Release.Overrides.Locate(f.Cause.Value, 0); isGiven && len(f.Cause.Value) > 0 {
			return slices.ContainsFunc(in.Declared.UnknownValues, func(unknown fieldpath.Path) bool { return unknown.HasPrefix(f.Cause.Value) })
		}
	}
	return in.Declared.LacksValues || failure.Deliberate
}

// describeDeclared records a release's chart, and what is unknown about it. It reports whether that leaves nothing to judge.
func (o *Outcome) describeDeclared(ctx context.Context, in *lint.Input) (isSkipped bool) {
	d := o.Case.Declared
	o.Release = &result.Release{Kind: d.Kind, Chart: d.Chart.Published.Name}
	if in.Release != nil {
		o.Release.Chart, o.Release.Version = in.Release.Chart.Name(), in.Release.Chart.Tree.Metadata.Version
	}
	if published := d.Chart.Published; published != (fetch.Chart{}) && !published.IsExact() {
		o.Release.Range = cmp.Or(published.Version, "*")
	}
	for _, gap := range d.Gaps {
		o.Add(findingOfGap(gap))
	}
	for _, object := range release.Objects(in.Documents) {
		if in.Err == nil && gitops.Deploys(object.Group(), object.Kind) {
			message := fmt.Sprintf("the chart renders %s, and the releases that come from a chart are not followed", object)
			o.Add(findingOfGap(gitops.Gap{At: d.Chart.At, Message: message}))
		}
	}
	switch {
	case d.Err != nil:
		return false
	case d.Unknown != nil:
		o.Add(findingOfGap(*d.Unknown))
	case mayFailForUnknown(ctx, in):
		f := rules.FromError(ctx, in.Err, in.Release)[0]
		o.Add(lint.Finding{Rule: rules.UnknownOffline, At: f.At, Related: f.Related, Message: "the chart does not render without the unknown values: " + f.Message})
	default:
		return false
	}
	o.Broken, o.Skipped = true, true
	return true
}

func findingOfGap(gap gitops.Gap) lint.Finding {
	f := lint.Finding{Rule: rules.UnknownOffline, At: lint.Target{Place: gap.At}, Message: gap.Message, Hint: gap.Hint, Identity: gap.Message}
	if gap.Refused {
		f.Severity, f.Hint = result.Error, "What it holds is not tested. Keep a copy in the repository, or ignore this finding."
	}
	return f
}

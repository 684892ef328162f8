package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/suite/gitops"
)

// This file compares the releases of Flux and Argo CD. Each is one installation, so nothing here is about other values, or
// about what the chart's maintainers should have done.

// earlierRelease finds a release in the base. It is new if the base lacks it, and could follow all that might lead to it.
func (b *base) earlierRelease(c *suite.Case) baseCase {
	if b.releasesErr != nil {
		return baseCase{missing: b.releasesErr}
	}
	isSame := func(old *suite.Case) bool {
		a, b := old.Declared, c.Declared
		return old.Config == c.Config && old.Name == c.Name && a.Kind == b.Kind && a.IsRelease() == b.IsRelease() &&
			a.Remote == b.Remote && a.Namespace == b.Namespace && a.Name == b.Name
	}
	same := slices.DeleteFunc(slices.Clone(b.releases), func(old *suite.Case) bool { return !isSame(old) })
	// A cluster's folder may have been renamed, and an Application may have gained or lost a chart.
	isTaken := func(old *suite.Case) bool { return b.presentReleases[old.ID()] }
	for _, fits := range []func(*suite.Case) bool{
		func(old *suite.Case) bool { return old.Folder == c.Folder },
		func(old *suite.Case) bool {
			return !isTaken(old) && !b.matched[old] && chartNameOf(old) == chartNameOf(c)
		},
	} {
		if i := slices.IndexFunc(same, fits); i >= 0 {
			b.matched[same[i]] = true
			return baseCase{Case: same[i]}
		}
	}
	for _, old := range b.releases {
		if old.Config == c.Config && old.Declared.Err != nil && !old.Declared.IsRelease() && c.Declared.IsRelease() {
			return baseCase{unplanned: old.Declared.Err}
		}
	}
	return baseCase{}
}

func chartNameOf(c *suite.Case) string {
	return cmp.Or(c.Published.Name, filepath.Base(c.Declared.Chart.Path))
}

// judgeRelease reports what a change brings about. A release that has not changed is not upgraded, and has no verdict.
func (b *base) judgeRelease(ctx context.Context, each *comparison, before *lint.Input, baseErr error) *run.Outcome {
	c, old := each.now, each.then.Case
	_, refused := errors.AsType[refusal](baseErr)
	isInstalled := before.Rendered != nil
	scope := run.Installable
	if !isInstalled {
		scope = run.Everything
	}
	o, after := b.runner.Evaluate(ctx, run.Case{Case: c, Scope: scope})
	if old != nil {
		o.LearnOldSecrets(old, before.Release)
	}
	if before.Release != nil && o.Release != nil {
		o.Release.BaseVersion = before.Release.Chart.Tree.Metadata.Version
	}
	switch {
	case o.Skipped:
		if c.Declared.IsRelease() && old != nil && !b.isDeclaredAlike(old, c) {
			o.Upgrade = result.UpgradeUnknown
		}
		if old != nil && old.Declared.Unknown != nil { // a refusal is nothing that this change brings about
			for i := range o.Findings {
				o.Findings[i].Severity = result.Note
			}
		}
		return o
	case after == nil || after.Release == nil:
		if c.Declared.Err != nil && c.Declared.IsRelease() && isInstalled {
			o.Upgrade = result.UpgradeFails
		} else if old != nil {
			o.Upgrade = result.UpgradeUnknown
		}
		return o
	case !o.Broken && (isInstalled || old == nil):
		addChanges(ctx, o, before, after)
	}
	_, isGap := errors.AsType[*gitops.Gap](baseErr)
	switch cause := cmp.Or(baseErr, each.then.unplanned); {
	case refused || old != nil && old.Declared.Err != nil:
		o.Add(baseNote("the release does not render at %s: %s", b.Ref, b.describe(cause)))
		o.Upgrade = result.UpgradeUnknown
	case isGap || each.then.unplanned != nil:
		o.Add(baseNote("the release at %s is unknown: %s", b.Ref, b.describe(cause)))
		o.Upgrade = result.UpgradeUnknown
	case baseErr != nil:
		f := b.unknown(baseErr)
		if old != nil && old.IsPublished() {
			f.Hint = "Run `chartrig fetch --base REF`, or pass --fetch."
		}
		o.Add(f)
		o.Upgrade = result.UpgradeUnknown
	case isInstalled:
		b.judgeInstalled(ctx, o, side{old, before}, side{c, after})
	}
	return o
}

// judgeInstalled is for a release that the base has.
func (b *base) judgeInstalled(ctx context.Context, o *run.Outcome, from, to side) {
	u := &upgrade{base: b, outcome: o, from: from, to: to}
	reason := whyReinstalled(from, to)
	switch {
	case reason != "":
		o.Add(lint.Finding{
			Rule: rules.LostObject, Severity: result.Warning, At: lint.Target{Place: to.At}, Identity: "reinstall",
			Message: fmt.Sprintf("%s, so Flux uninstalls the release and installs it anew", reason),
			Hint:    "Each object is deleted first, also a PersistentVolumeClaim, unless it has the annotation helm.sh/resource-policy: keep.",
		})
		fallthrough
	case !o.Broken && len(o.Changes) == 0 && b.isDeclaredAlike(from.Case, to.Case):
		// Another release may have come to own one of its objects.
		u.findings = o.Place(ctx, to.in, u.faultsOf(ctx, to.in).without(u.faultsOf(ctx, from.in)))
	default:
		u.judge(ctx)
		if u.verdict == result.UpgradeSucceeds && (to.in.Declared.LacksValues || from.in.Declared.LacksValues) {
			u.verdict = result.UpgradeUnknown
		}
		if o.Upgrade = u.verdict; to.in.Err != nil && !release.HelmRefusesRelease(to.in.Err) {
			o.Upgrade = result.UpgradeUnknown
		}
	}
	if !o.Broken || len(o.Findings) == 0 || to.in.Err == nil {
		for _, f := range b.runner.ForUser(ctx, to.Case, to.in, u.findings) {
			isLost := func(other run.Finding) bool { return other.Rule == rules.SettingLost && other.At.Path.HasPrefix(f.At.Path) }
			if f.Rule != rules.UnreadValue || !slices.ContainsFunc(u.findings, isLost) {
				b.dropPlacesInBase(&f.Finding)
				o.Findings = append(o.Findings, f)
			}
		}
	}
}

// whyReinstalled names a change after which Flux takes a release for another, or returns "".
func whyReinstalled(from, to side) string {
	old, now := from.Declared, to.Declared
	if now.Deployer.Tool != release.Flux {
		return ""
	}
	changes := [][3]string{
		{"release's name", old.ReleaseName, now.ReleaseName}, {"target namespace", old.TargetNamespace, now.TargetNamespace},
		{"storage namespace", old.StorageNamespace, now.StorageNamespace},
	}
	if !now.KeepsReleaseAcrossCharts {
		changes = append(changes, [3]string{"chart", from.in.Release.Chart.Name(), to.in.Release.Chart.Name()})
	}
	for _, change := range changes {
		if change[1] != change[2] {
			return fmt.Sprintf("the %s changes from %s to %s", change[0], change[1], change[2])
		}
	}
	return ""
}

// isDeclaredAlike reports whether two releases have the same chart and the same values, as far as they are known.
func (b *base) isDeclaredAlike(old, now *suite.Case) bool {
	if old.Declared.Digest != now.Declared.Digest || old.Published != now.Published {
		return false
	}
	if old.Declared.Values != nil && now.Declared.Values != nil && !reflect.DeepEqual(old.Declared.Values.Data, now.Declared.Values.Data) {
		return false
	}
	if now.Declared.Chart.Path == "" {
		return true
	}
	filesOf := func(c *suite.Case) (files []suite.File) {
		for _, in := range b.runner.Options.NewLister().Inputs(c) {
			if in.Role == suite.ChartRole {
				files = append(files, in.Resolve().Files...)
			}
		}
		return files
	}
	return sameFiles(filesOf(old), filesOf(now))
}

package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/suite/gitops"
)

// This file judges the releases of Flux and Argo CD. Each is one installation, so nothing here is about other values, or
// about what the chart's maintainers should have done.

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
		if old != nil && !b.isDeclaredAlike(old, c) {
			o.Upgrade = result.UpgradeUnknown
		}
		if old != nil && old.Declared.Unknown != nil { // a refusal is nothing that this change brings about
			for i := range o.Findings {
				o.Findings[i].Severity = result.Note
			}
		}
		return o
	case o.Broken && old != nil && baseErr != nil && b.isDeclaredAlike(old, c):
		o.Findings = nil
		b.skip(o, baseErr)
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
			Message: reason, Hint: "What its objects hold is not carried over. Helm keeps a PersistentVolumeClaim only if it has the annotation helm.sh/resource-policy: keep.",
		})
		fallthrough
	case !o.Broken && len(o.Changes) == 0 && b.isDeclaredAlike(from.Case, to.Case):
		// Another release may have come to own one of its objects.
		u.findings = o.Place(ctx, to.in, u.faultsOf(ctx, to.in).without(u.faultsOf(ctx, from.in)))
	default:
		u.judge(ctx)
		if u.verdict == result.UpgradeUnknown && !slices.ContainsFunc(u.findings, func(f run.Finding) bool { return f.Level() != result.Note }) {
			// The reason is one that the base has too.
			u.findings = append(u.findings, o.Place(ctx, to.in, slices.DeleteFunc(u.faultsOf(ctx, to.in), func(f lint.Finding) bool { return !mayStop(to.in, f) }))...)
		}
		if to.in.Declared.LacksValues || from.in.Declared.LacksValues || changesDeployer(from.in, to.in) {
			u.lower(result.UpgradeUnknown)
		}
		if o.Upgrade = u.verdict; to.in.Err != nil && !release.HelmRefusesRelease(to.in.Err) {
			o.Upgrade = result.UpgradeUnknown
		}
	}
	if !o.Broken || len(o.Findings) == 0 || to.in.Err == nil {
		for _, f := range b.runner.ForUser(ctx, to.Case, to.in, u.findings) {
			isLost := func(other run.Finding) bool {
				return other.Rule == rules.SettingLost && other.At.Path.HasPrefix(f.At.Path)
			}
			if f.Rule != rules.UnreadValue || !slices.ContainsFunc(u.findings, isLost) {
				b.dropPlacesInBase(&f.Finding)
				o.Findings = append(o.Findings, f)
			}
		}
	}
}

// changesDeployer reports whether a chart renders an Application or the like with another spec than before. Its releases are
// not followed.
func changesDeployer(before, after *lint.Input) bool {
	return slices.ContainsFunc(release.Objects(after.Documents), func(o *manifest.Object) bool {
		return gitops.Deploys(o.Group(), o.Kind) && slices.ContainsFunc(release.Objects(before.Documents), func(old *manifest.Object) bool {
			return old.ID() == o.ID() && old.Namespace == o.Namespace && !reflect.DeepEqual(old.Data["spec"], o.Data["spec"])
		})
	})
}

// whyReinstalled names a change after which a release is another to its tool, or returns "".
func whyReinstalled(from, to side) string {
	old, now := from.Declared, to.Declared
	if old.Destination != now.Destination {
		return fmt.Sprintf("the release moves to the cluster %s, so it is installed anew", cmp.Or(now.Destination, "of "+string(now.Deployer.Tool)))
	}
	if old.Deployer.Tool != release.Flux || now.Deployer.Tool != release.Flux {
		return ""
	}
	changes := [][3]string{
		{"release's name", old.ReleaseName, now.ReleaseName}, {"target namespace", old.TargetNamespace, now.TargetNamespace},
		{"storage namespace", old.StorageNamespace, now.StorageNamespace}, {"HelmRelease", old.Namespace + "/" + old.Name, now.Namespace + "/" + now.Name},
	}
	if !now.KeepsReleaseAcrossCharts {
		changes = append(changes, [3]string{"chart", from.in.Release.Chart.Name(), to.in.Release.Chart.Name()})
	}
	for _, change := range changes {
		if change[1] != change[2] {
			return fmt.Sprintf("the %s changes from %s to %s, so Flux uninstalls the release and installs it anew", change[0], change[1], change[2])
		}
	}
	return ""
}

func faultOf(c *suite.Case) string {
	if c.Declared.Err == nil {
		return ""
	}
	return c.Declared.Err.Message
}

// isDeclaredAlike reports whether two releases have the same chart and the same values, as far as they are known.
func (b *base) isDeclaredAlike(old, now *suite.Case) bool {
	if old.Declared.Digest != now.Declared.Digest || old.Published != now.Published || faultOf(old) != faultOf(now) {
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

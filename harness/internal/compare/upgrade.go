package compare

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A side is a case, rendered as an installation.
type side struct {
	*suite.Case
	in *lint.Input
}

// An upgrade is `helm upgrade` from one side to another. It reports only what the change brings about, and a refusal
// that would meet any upgrade.
type upgrade struct {
	*base
	// outcome places the findings, and does not receive them.
	outcome  *run.Outcome
	from, to side

	findings []run.Finding
	verdict  result.Upgrade
}

func (u *upgrade) judge(ctx context.Context) {
	u.verdict = result.UpgradeSucceeds
	old, fresh := u.faultsOf(ctx, u.from.in), u.faultsOf(ctx, u.to.in)
	// A fault that stops the installation is never the same as one that did not.
	ofBase, ofFresh := old.stopping(u.from.in), fresh.stopping(u.to.in)
	added := slices.Concat(ofFresh.without(ofBase), fresh.without(ofFresh).without(old))
	if !u.outcome.Broken { // else it has the reason already
		u.findings = u.outcome.Place(ctx, u.to.in, added)
	}
	in := u.render(ctx, u.from, u.to, anyObject)
	if in.Err != nil && u.to.in.Err == nil {
		u.addFailure(ctx, in)
		in = run.AsUpgrade(u.to.in, u.from.in) // which still shows what the objects would run into
	}
	if len(ofBase) > 0 {
		u.findings = append(u.findings, run.Finding{Finding: baseNote("Helm cannot install the case at %s: %s", u.Ref, ofBase[0].Message)})
		u.lower(result.UpgradeUnknown)
	}
	all := u.faultsOf(ctx, in).without(ofBase)
	stopping := all.stopping(in)
	var doubtful, ofAnyUpgrade faults
	if len(stopping) > 0 && in.Err == nil && in.Target.Upgrade {
		if sure := u.render(ctx, u.from, u.to, isWholeAsWritten); sure.Err == nil {
			doubtful = stopping.without(u.faultsOf(ctx, sure))
			stopping = stopping.without(doubtful)
		}
	}
	if len(stopping) > 0 && in.Err == nil {
		itself := u.render(ctx, u.from, u.from, anyObject)
		if itself.Err != nil {
			itself = run.AsUpgrade(u.from.in, u.from.in)
		}
		ofAnyUpgrade = stopping.without(stopping.without(u.faultsOf(ctx, itself).stopping(itself)))
	}
	if len(stopping) > 0 {
		u.lower(result.UpgradeFails)
	} else if len(doubtful) > 0 || slices.ContainsFunc(all, func(f lint.Finding) bool { return mayStop(in, f) }) {
		u.lower(result.UpgradeUnknown)
	}
	others := all.without(slices.Concat(stopping, doubtful)).without(fresh)
	u.findings = append(u.findings, u.outcome.Place(ctx, in, slices.Concat(stopping.without(ofAnyUpgrade).without(added), others))...)
	u.addWarnings(ctx, in, ofAnyUpgrade, refusesItself)
	u.addWarnings(ctx, in, doubtful, restsOnLookup)
}

func (u *upgrade) addWarnings(ctx context.Context, in *lint.Input, some faults, why string) {
	for _, f := range u.outcome.Place(ctx, in, some) {
		f.Severity, f.Fatal = result.Warning, false
		f.Hint = strings.TrimSpace(why + "\n" + f.Hint)
		u.findings = append(u.findings, f)
	}
}

const (
	refusesItself = "The chart refuses even an upgrade to itself, so this change is not the cause."
	restsOnLookup = "This happens in an upgrade. Here lookup finds the objects without their status and their node ports, so a real one may pass."
)

// lower never makes a verdict better.
func (u *upgrade) lower(verdict result.Upgrade) {
	if u.verdict != result.UpgradeFails {
		u.verdict = verdict
	}
}

func anyObject(*manifest.Object) bool { return true }

// isWholeAsWritten is true of the objects to which a cluster adds nothing that a template would read.
func isWholeAsWritten(o *manifest.Object) bool {
	return o.Type() == "v1/ConfigMap" || o.Type() == "v1/Secret" && o.Text("type") != "kubernetes.io/service-account-token"
}

func (u *upgrade) render(ctx context.Context, from, to side, canFind func(*manifest.Object) bool) *lint.Input {
	return u.runner.RenderUpgrade(ctx, to.Case, to.in, from.in, canFind)
}

// addFailure reports a chart that renders as an installation, and not as this upgrade.
func (u *upgrade) addFailure(ctx context.Context, in *lint.Input) {
	fails := func(from, to side, canFind func(*manifest.Object) bool) bool {
		return u.render(ctx, from, to, canFind).Err != nil
	}
	failure, inTemplate := errors.AsType[*engine.Error](in.Err)
	f := rules.FromError(ctx, in.Err, in.Release)[0]
	hint, verdict := "This happens only in an upgrade, where lookup finds the objects of "+u.Ref+".", result.UpgradeFails
	switch {
	case !inTemplate || failure.Limit:
		verdict = result.UpgradeUnknown
	case !fails(u.from, u.to, isWholeAsWritten):
		f.Rule, hint, verdict = rules.TemplateRefusesUpgrade, restsOnLookup, result.UpgradeUnknown
	case fails(u.from, u.from, anyObject) && fails(u.to, u.to, anyObject):
		f.Rule, hint = rules.TemplateRefusesUpgrade, refusesItself+" If users must pass some values to upgrade, give them to the case."
	}
	f.Hint = strings.TrimSpace(hint + "\n" + f.Hint)
	u.findings = append(u.findings, run.Finding{Finding: f})
	u.lower(verdict)
}

// deploymentRules have warnings about a release that does not come up.
var deploymentRules = append([]*lint.Rule{rules.ExternalSchema, rules.InstallOrder, rules.ObjectExists, rules.ReleaseSize}, podRules...)

// faultsOf keeps the findings that concern a deployment: errors, and all of deploymentRules and of the rules that need a base.
// The user of a release also hears of each warning, and not of the values that they do not set.
func (u *upgrade) faultsOf(ctx context.Context, in *lint.Input) faults {
	return slices.DeleteFunc(u.runner.CheckOffline(ctx, in), func(f lint.Finding) bool {
		isKept := f.Level() == result.Error || f.Rule.Needs&lint.NeedsBase != 0 || slices.Contains(deploymentRules, f.Rule)
		if u.to.Declared != nil {
			isKept = (isKept || f.Level() == result.Warning) && !f.Doubted && f.Rule != rules.ValueRemoved && f.Rule != rules.KubeVersionNarrowed && f.Rule != rules.SchemaNarrowed
		}
		return !isKept || lint.IsCustomID(f.Rule.ID) || f.Rule == rules.StaleDependency || f.Rule == rules.MissingSchema
	})
}

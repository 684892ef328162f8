package compare

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

func (b *base) judge(ctx context.Context, each *comparison) (o *run.Outcome) {
	o = b.runner.NewOutcome(each.now)
	defer func() {
		if bug := deadline.Recovered(recover()); bug != nil {
			o.Add(rules.Failure(rules.LoadError, bug))
			o.Upgrade = result.UpgradeUnknown
		}
	}()
	before, baseErr := b.render(ctx, each.then)
	if each.isGone { // nobody upgrades to it, so there is no verdict
		if baseErr != nil {
			b.skip(o, baseErr)
		}
		o.LearnSecrets(ctx, before)
		if declared := each.now.Declared; declared != nil {
			o.LearnOldSecrets(each.then.Case, before.Release)
			o.Release = &result.Release{Kind: declared.Kind, Chart: chartNameOf(each.then.Case)}
		}
		if baseErr == nil && each.sibling != nil && each.now.Declared == nil {
			b.tryOldValues(ctx, o, side{each.then.Case, before}, each.sibling)
		}
		o.AddChanges(ctx, &lint.Input{}, diff.Documents(parsed(before.Documents), nil))
		return o
	}
	if each.now.Declared != nil {
		return b.judgeRelease(ctx, each, before, baseErr)
	}
	_, refused := errors.AsType[refusal](baseErr)
	// Defaults that used to render, or may have, must go on doing so.
	each.now.Optional = each.now.Optional && before.Rendered == nil && (baseErr == nil || refused)
	o, after := b.runner.Evaluate(ctx, run.Case{Case: each.now, Scope: run.Installable})
	if each.then.Case != nil {
		o.LearnOldSecrets(each.then.Case, before.Release)
	}
	if o.Broken {
		o.Skipped = o.Skipped || len(o.Findings) == 0 // it is meant not to render
		if !o.Skipped && each.now.Expect == nil && before.Rendered != nil && after != nil {
			b.judgeUpgrade(ctx, o, each, before, after)
		}
		return o
	}
	// Few of the rules for one render run, so what the case expects of them cannot be met.
	expected := each.now.Expect
	each.now.Expect = nil
	o.Add(lint.Check(ctx, after, rules.StaleDependency)...)
	if each.then.unplanned != nil {
		o.Add(lint.Finding{
			Rule: rules.BaseUnusable, Message: fmt.Sprintf("the case's values at %s are unknown: %s", b.Ref, b.describe(each.then.unplanned)),
			Hint: "The old chart is compared under the present values, so a change of the values alone goes unseen.",
		})
	}
	switch {
	case refused:
		b.skip(o, baseErr)
	case baseErr != nil:
		o.Add(b.unknown(baseErr))
		o.Upgrade = result.UpgradeUnknown
	default:
		for _, path := range each.then.present {
			o.Add(baseNote("%s is not in Git at %s, so both sides use it as it is now", filepath.ToSlash(path), b.Ref))
		}
		addChanges(ctx, o, before, after)
		if before.Rendered != nil { // else the chart is new
			b.judgeUpgrade(ctx, o, each, before, after)
		}
	}
	o.Findings = slices.DeleteFunc(o.Findings, func(f run.Finding) bool {
		isAbout := func(e suite.Expectation) bool { return e.Rule == f.Rule.ID }
		// What the base expected too is no new fault, and has been left out as such.
		isNewlyExpected := each.then.Case == nil || each.then.isNew || !slices.ContainsFunc(each.then.Expect, isAbout)
		return slices.ContainsFunc(expected, isAbout) && (isNewlyExpected || f.Rule == rules.StaleDependency) && f.Rule.Needs&lint.NeedsBase == 0 && !f.IsFatal()
	})
	return o
}

// addChanges compares two installations, so that a chart which has not changed shows nothing.
func addChanges(ctx context.Context, o *run.Outcome, before, after *lint.Input) {
	o.AddChanges(ctx, after, diff.Documents(parsed(before.Documents), parsed(after.Documents)))
	for _, object := range release.Objects(after.Documents) {
		if after.Cluster.Kind(object.Type()) == nil {
			o.NotValidated = append(o.NotValidated, object.Type())
		}
	}
}

// judgeUpgrade records what `helm upgrade` runs into, with the case's values and with those that it had.
func (b *base) judgeUpgrade(ctx context.Context, o *run.Outcome, each *comparison, before, after *lint.Input) {
	u := &upgrade{base: b, outcome: o, from: side{each.then.Case, before}, to: side{each.now, after}}
	u.judge(ctx)
	o.Findings = append(o.Findings, u.findings...)
	o.Upgrade = u.verdict
	if after.Err != nil && !release.HelmRefusesRelease(after.Err) {
		o.Upgrade = result.UpgradeUnknown
	}
	if after.Release == nil {
		return
	}
	if !o.Broken && !reflect.DeepEqual(before.Release.Supplied, after.Release.Supplied) {
		b.tryOldValues(ctx, o, u.from, each.now)
	}
	b.checkVersion(o, before.Release, after.Release)
}

func baseNote(format string, args ...any) lint.Finding {
	return lint.Finding{Rule: rules.BaseUnusable, Severity: result.Note, Message: fmt.Sprintf(format, args...)}
}

// skip passes over a case that nobody can have installed at the base.
func (b *base) skip(o *run.Outcome, cause error) {
	o.Skipped = true
	o.Add(baseNote("the case does not render at %s: %s", b.Ref, b.describe(cause)))
}

// unknown is the finding for a base that Helm may well have installed.
func (b *base) unknown(cause error) lint.Finding {
	f := lint.Finding{Rule: rules.BaseUnusable, Fatal: true, Message: fmt.Sprintf("at %s, %s", b.Ref, b.describe(cause))}
	f.Hint = "Nothing is known about the upgrade."
	if _, absent := errors.AsType[git.Submodule](cause); absent {
		f.Hint = "Fetch that commit in the submodule."
	} else if _, absent := errors.AsType[subchartError](cause); absent {
		f.Hint = "Run `chartrig fetch --base REF`, pass --fetch, or name a copy with --base-dependency NAME=PATH."
	}
	return f
}

func parsed(documents []release.Document) []*manifest.Document {
	var all []*manifest.Document
	for _, d := range documents {
		if d.Data != nil {
			all = append(all, d.Document)
		}
	}
	return all
}

// A refusal is a failure of the base at which Helm would stop too, so that nobody can have installed it.
type refusal struct{ error }

// render gives an empty input for a new chart, or a case that fails. Any error but a refusal means that the base is unknown.
func (b *base) render(ctx context.Context, earlier baseCase) (*lint.Input, error) {
	c, nothing := earlier.Case, &lint.Input{}
	if c == nil || earlier.missing != nil {
		return nothing, earlier.missing
	}
	if _, err := b.runner.Chart(c); err != nil {
		if (c.Declared == nil || c.Declared.Stop() == nil && !c.IsPublished()) && chart.HelmRefusesChart(c.Chart, c.Dependencies, c.Helm()) {
			err = refusal{err}
		}
		return nothing, err
	}
	if _, err := b.runner.Cluster(c); err != nil {
		return nothing, err
	}
	in := b.runner.Render(ctx, run.Case{Case: c, Scope: run.Installable})
	// A template may have failed for want of a subchart's subchart, which loading does not insist on.
	lacking := func(d chart.DependencyPath) bool { return !d.Vendored && !holdsChart(d.Path) }
	doesNotParse := func(d release.Document) bool { return d.Broken() && (d.Err == nil || !d.Err.Limit) }
	switch {
	case in.Err != nil && release.HelmRefusesRelease(in.Err) && !slices.ContainsFunc(b.lister.Dependencies(c), lacking):
		return nothing, refusal{in.Err}
	case in.Err != nil:
		return nothing, in.Err
	case slices.ContainsFunc(in.Rendered.Documents, doesNotParse):
		return nothing, refusal{errors.New("its output does not parse")}
	case in.Rendered.Broken():
		return nothing, errors.New("its output is beyond the limits of what chartrig parses")
	}
	return in, nil
}

package run

import (
	"context"
	"errors"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A Case is a case of a suite, and how to evaluate it.
type Case struct {
	*suite.Case
	Scope Scope
	// SkipSchema leaves the values unchecked against values.schema.json.
	SkipSchema bool
	// pastSchema does so too, for a case that has already failed for its schema.
	pastSchema bool
	// isAlone renders a release without its neighbors.
	isAlone bool
	// HideNotes says that no report shows notes, so the outcome need not hold them.
	HideNotes bool
	// WantsFixes is as in a lint.Input.
	WantsFixes bool
	// Coverage, if set, hears what the render reaches. SkipConditions is as in engine.Coverage.
	Coverage       release.CoverageSink
	SkipConditions bool
	// Stored holds what the case's matchSnapshot assertions compare with. A case with no assertions needs none.
	Stored *helmunittest.Snapshots
}

// A Scope says how much of a case is judged.
type Scope int

// The scopes.
const (
	// Everything applies all rules, and the case's assertions.
	Everything Scope = iota
	// Installable asks only whether Helm would render the case and read its output.
	Installable
)

// Evaluate renders a case and judges it. The input is for steps that follow, such as comparing a snapshot, and is
// usable unless the outcome is broken. The outcome keeps no render, so that many fit in memory.
func (r *Runner) Evaluate(ctx context.Context, c Case) (o *Outcome, in *lint.Input) {
	o = r.NewOutcome(c.Case)
	defer o.RecoverPanic()
	in = r.Render(ctx, c)
	o.LearnSecrets(ctx, in)
	if c.Declared != nil {
		if o.describeDeclared(ctx, in) {
			return o, in
		}
		defer func() { o.Findings = r.ForUser(ctx, c.Case, in, o.Findings) }()
	}
	if mismatch := r.verify(ctx, in); mismatch != nil {
		o.Add(rules.Failure(rules.EngineMismatch, mismatch))
		return o, in
	}
	switch {
	case in.Err != nil:
		r.judgeFailure(ctx, c, o, in)
	case c.Scope == Installable:
		r.judgeSyntax(ctx, o, in)
	default:
		r.addHelm3(ctx, c, in)
		findings, notValidated := r.Check(ctx, in)
		o.AddFromRender(ctx, in, r.withoutUnseenNotes(c, in, findings))
		o.NotValidated = notValidated
		o.checkAssertions(ctx, in, c.Stored)
	}
	return o, in
}

// verify holds a render against that of Helm's own engine, if the options ask for it.
func (r *Runner) verify(ctx context.Context, in *lint.Input) *source.Error {
	// That engine finds nothing with lookup, so it cannot vouch for a render that has fixtures.
	if !r.Options.Verifies() || in.Release == nil || len(in.Target.Fixtures) > 0 || ctx.Err() != nil {
		return nil
	}
	return in.Release.Verify(ctx, in.Target, in.Rendered, in.Err)
}

// judgeFailure records why a case gives no objects, unless one of its assertions expects just that.
func (r *Runner) judgeFailure(ctx context.Context, c Case, o *Outcome, in *lint.Input) {
	o.Broken = true
	if o.checkExpectedFailure(ctx, in) {
		o.Add(lint.Check(ctx, in, rules.StaleDependency)...)
		return
	}
	r.addHelm3(ctx, c, in)
	o.Skipped = MaySkip(c.Case, in.Err)
	for _, f := range r.caches().linter.Check(ctx, in) {
		if o.Skipped && f.Rule == rules.TemplateRefusal {
			f.Severity = result.Note
			f.Hint = "The defaults are skipped, since the chart needs values and other cases supply them."
		}
		r.caches().linter.Propose(ctx, in, &f)
		o.Add(f)
	}
	r.judgePastSchema(ctx, c, o, in)
}

// MaySkip lets the defaults stop at fail or required, unless a snapshot shows that they once rendered.
func MaySkip(c *suite.Case, err error) bool {
	failure, inTemplate := errors.AsType[*engine.Error](err)
	return c.Optional && inTemplate && failure.Deliberate && !suite.Exists(c.Store.Path(c.SnapshotName()))
}

// judgeSyntax records why Helm cannot read a render's output. A case that lists its faults gets them all, since it
// is held to that list.
func (r *Runner) judgeSyntax(ctx context.Context, o *Outcome, in *lint.Input) {
	if in.Rendered.Broken() {
		o.AddFromRender(ctx, in, slices.DeleteFunc(r.CheckOffline(ctx, in), func(f lint.Finding) bool { return !f.IsFatal() && o.Case.Expect == nil }))
	}
}

// addHelm3 gives a case of Helm 4 its render under Helm 3, if there is one to compare with. Each case does this
// for itself, so that shards and filters change no result.
func (r *Runner) addHelm3(ctx context.Context, c Case, in *lint.Input) {
	if c.Helm() != 4 || !c.BothHelms && r.Options.Helm != 4 || c.Declared != nil {
		return
	}
	variant := *c.Case
	variant.HelmVersions = nil
	if three := r.Render(ctx, Case{Case: &variant, SkipSchema: c.SkipSchema, pastSchema: c.pastSchema}); three.Err == nil && !three.Rendered.Broken() {
		in.Helm3 = three
		in.BothHelms = c.BothHelms
	}
}

// withoutUnseenNotes spares the source map for notes that no report shows, unless an ignore may be waiting for one.
func (r *Runner) withoutUnseenNotes(c Case, in *lint.Input, findings []lint.Finding) []lint.Finding {
	if !c.HideNotes || len(c.Policy.Ignores) > 0 {
		return findings
	}
	if r.hasIgnoreComments(in.Release.Chart) {
		return findings
	}
	return slices.DeleteFunc(findings, func(f lint.Finding) bool { return f.At.InDocument && staysNote(c.Case, f) })
}

func (r *Runner) hasIgnoreComments(c *chart.Chart) bool {
	return r.caches().commented.Get(c, func() bool {
		own, _ := c.Sources()
		return slices.ContainsFunc(own, func(file *source.File) bool { return len(suppress.Comments(file)) > 0 })
	})
}

package run

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// An Outcome is what one case or test gave, before ignores, baselines and expectations have had their say.
type Outcome struct {
	Entry suite.Entry
	// Case is the entry's installation.
	Case *suite.Case

	Findings []Finding
	Failures []Failure
	Changes  []Change
	// SuiteNotes are about a test itself, whatever the chart does.
	SuiteNotes    []lint.Finding
	NotValidated  []string
	SnapshotState result.SnapshotState
	Upgrade       result.Upgrade
	Release       *result.Release
	// Broken says that there are no objects to store, and Skipped that this is in order.
	Broken, Skipped bool
	SkipReason      string
	// Secrets are the case's own, so that it reads the same in a shard as in the whole run. Under --show-secrets
	// it is the nil mask, which hides nothing.
	Secrets *redact.Mask

	runner        *Runner
	secretsTraced bool
}

// A Finding is one that has its template line.
type Finding struct {
	lint.Finding
	// Uses are the credentials at and below its path.
	Uses redact.Uses
	// When lists the values that trigger it, where something has searched for them.
	When []string
}

// A Change is a difference, with the place that wrote the new value.
type Change struct {
	diff.Change
	Origin Finding
}

// NewOutcome returns an empty one.
func (r *Runner) NewOutcome(entry suite.Entry) *Outcome {
	return &Outcome{Entry: entry, Case: entry.Installation(), Secrets: r.Options.NewMask(), runner: r}
}

// RecoverPanic is deferred, so that a bug fails one case and not the run.
func (o *Outcome) RecoverPanic() {
	if bug := deadline.Recovered(recover()); bug != nil {
		o.Add(rules.Failure(rules.LoadError, bug))
	}
}

// Add records findings that lie in no document.
func (o *Outcome) Add(findings ...lint.Finding) {
	for _, f := range findings {
		o.Findings = append(o.Findings, Finding{Finding: f})
		o.Broken = o.Broken || f.IsFatal()
	}
}

// AddFromRender places the findings of a render, and records those that stand.
func (o *Outcome) AddFromRender(ctx context.Context, in *lint.Input, findings []lint.Finding) {
	for _, f := range o.Place(ctx, in, findings) {
		// Nearly every case has notes, and they must not keep its documents in memory.
		if object := f.At.Object; object != nil && object.Name != "" && staysNote(o.Case, f.Finding) {
			f.At.Object = &manifest.Object{Path: object.Path, APIVersion: object.APIVersion, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
		}
		o.Findings = append(o.Findings, f)
		o.Broken = o.Broken || f.IsFatal()
	}
}

func staysNote(c *suite.Case, f lint.Finding) bool {
	return f.Level() == result.Note && c.Policy.Severities[f.Rule.ID] == ""
}

// AddChanges records differences, whose new side is the input.
func (o *Outcome) AddChanges(ctx context.Context, in *lint.Input, changes []diff.Change) {
	for i, origin := range o.locate(ctx, in, lint.TargetsOfChanges(changes, in.Documents)) {
		o.Changes = append(o.Changes, Change{changes[i], origin})
	}
}

// Place returns what stands of a render's findings. Each case goes by its own source map: another case may write the
// same text from another line or value, and that decides both whether a finding stands and what ignores it.
func (o *Outcome) Place(ctx context.Context, in *lint.Input, findings []lint.Finding) (placed []Finding) {
	targets := make([]lint.Target, len(findings))
	for i, f := range findings {
		targets[i] = f.At
	}
	ctx, cancel := trace(ctx, in, targets)
	defer cancel()
	linter, withUses := o.runner.caches().linter, o.usesFinder(ctx, in)
	for _, candidate := range findings {
		standing, err := linter.Place(ctx, in, candidate)
		if err != nil {
			standing = []lint.Finding{rules.Failure(rules.LoadError, err)}
		}
		for _, f := range standing {
			placed = append(placed, withUses(f))
		}
	}
	return placed
}

// locate finds what wrote each of some targets.
func (o *Outcome) locate(ctx context.Context, in *lint.Input, targets []lint.Target) []Finding {
	ctx, cancel := trace(ctx, in, targets)
	defer cancel()
	origins, withUses := make([]Finding, len(targets)), o.usesFinder(ctx, in)
	for i, target := range targets {
		origins[i] = withUses(lint.Locate(ctx, in, target))
	}
	return origins
}

// trace starts the time for placing some targets, and builds all their source maps in one render.
func trace(ctx context.Context, in *lint.Input, targets []lint.Target) (context.Context, context.CancelFunc) {
	tooSlow := deadline.Exceeded{What: "finding the template lines", Limit: deadline.Stage}
	ctx, cancel := context.WithTimeoutCause(ctx, tooSlow.Limit, tooSlow)
	_ = in.TraceTargets(ctx, targets...) // placing each deals with a failure
	return ctx, cancel
}

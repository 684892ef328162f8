package run

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/diff"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/upgrade"
)

// A Comparison says what Diff compares the working tree with.
type Comparison struct {
	Ref string
	// Subcharts gives the paths of dependencies for the ref alone.
	Subcharts map[string]string
	Progress  func(done, total int)
}

// Diff renders every case at a Git ref and in the working tree, and judges the upgrade from one to the other.
func Diff(ctx context.Context, options Options, with Comparison) (*result.Result, error) {
	s, _, err := Steer(ctx, options, Steering{Progress: with.Progress})
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "chartrig-base-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	b, err := s.openBase(ctx, with.Ref, scratch, with.Subcharts)
	if err != nil {
		return nil, err
	}
	cases := installations(s.Cases())
	earlier := make([]baseCase, len(cases))
	for i, c := range cases {
		earlier[i] = b.counterpart(c)
	}
	outcomes := make([]*outcome, len(cases))
	if err := s.each(ctx, len(cases), func(i int) { outcomes[i] = s.diffCase(ctx, cases[i], earlier[i], b) }); err != nil {
		return nil, err
	}
	for _, gone := range b.unmatched() {
		outcomes = append(outcomes, s.removedCase(ctx, gone, b))
	}
	r, err := s.conclude(ctx, outcomes)
	if err != nil {
		return nil, err
	}
	if r.Base = with.Ref; len(outcomes) == 0 {
		r.Errors, r.Status = append(r.Errors, s.whyNoCase()), result.Failed
	}
	return r, nil
}

// installations leaves out the tests of suites. The rest see their real version, since a bump of it can be
// what an upgrade trips over.
func installations(cases []*suite.Case) []*suite.Case {
	var kept []*suite.Case
	for _, c := range cases {
		if c.Test == nil {
			c.PinVersion = false
			kept = append(kept, c)
		}
	}
	return kept
}

func parsed(documents []chart.Document) []*manifest.Document {
	var all []*manifest.Document
	for _, d := range documents {
		if d.Data != nil {
			all = append(all, d.Document)
		}
	}
	return all
}

func (s *Session) diffCase(ctx context.Context, c *suite.Case, earlier baseCase, b *base) (o *outcome) {
	o = s.newOutcome(new(*c))
	defer o.survive()
	var before rules.Input
	var unusable error
	if earlier.Case != nil && earlier.missing == nil {
		before, unusable = b.render(ctx, s, earlier.Case)
	}
	o.Optional = c.Optional && before.Rendered == nil // defaults that used to render must go on doing so
	after := s.produce(ctx, o)
	if after.Rendered != nil && after.Rendered.Broken() {
		findings, _ := s.caches().checker.Check(after)
		o.add(after.Documents, slices.DeleteFunc(findings, func(f rules.Finding) bool { return !f.IsFatal() && c.Expect == nil })...)
	}
	if o.broken {
		o.skipped = o.skipped || len(o.findings) == 0 // it is meant not to render
		return o
	}
	// The rules for one render do not run, so what the case expects of them cannot be met.
	o.Expect = nil
	if earlier.missing != nil {
		o.add(nil, rules.Finding{
			Rule: rules.BaseUnusable, Fatal: true, Message: fmt.Sprintf("at %s, %v", b.ref, earlier.missing),
			Hint: "Fetch that version, and name it with --base-dependency NAME=PATH.",
		})
		return o
	}
	if unusable != nil {
		o.skipped = true
		o.add(nil, b.unusable(unusable))
		return o
	}
	if before.Rendered != nil {
		o.add(after.Documents, withoutRecreated(ctx, c, after, upgrade.Check(before, after))...)
	}
	for _, change := range diff.Documents(parsed(before.Documents), parsed(after.Documents)) {
		o.changes = append(o.changes, pendingChange(change, after.Documents))
	}
	for _, object := range chart.Objects(after.Documents) {
		if after.Cluster.Kind(object.Type()) == nil {
			o.notValidated = append(o.notValidated, object.Type())
		}
	}
	return o
}

// withoutRecreated drops the refusals of objects whose name holds the revision, the time or a random
// part. The two renders agree on such a name, and two real releases do not.
func withoutRecreated(ctx context.Context, c *suite.Case, in rules.Input, findings []rules.Finding) []rules.Finding {
	refusal := func(f rules.Finding) bool { return f.Rule == rules.ImmutableField }
	if !slices.ContainsFunc(findings, refusal) {
		return findings
	}
	next := in.Rendered.Target
	next.Bench = &chart.Bench{Revision: 2, KubeMajor: "1", KubeMinor: strconv.Itoa(c.KubeVersion.Minor)}
	var later []*chart.Rendered
	if revised, err := in.Release.Render(ctx, next, false); err == nil {
		later = append(later, revised)
	}
	if upgrades, err := in.Release.Upgrades(ctx, in.Rendered.Target); err == nil {
		later = append(later, upgrades[:]...)
	}
	return slices.DeleteFunc(findings, func(f rules.Finding) bool {
		return refusal(f) && slices.ContainsFunc(later, func(rendered *chart.Rendered) bool {
			return !slices.ContainsFunc(chart.Objects(rendered.Documents), func(o *manifest.Object) bool { return o.ID() == f.Object.ID() })
		})
	})
}

// removedCase shows a case that only the base has. Nobody upgrades to it, so there is no verdict.
func (s *Session) removedCase(ctx context.Context, gone *suite.Case, b *base) *outcome {
	o := s.newOutcome(b.inWorkingTree(gone))
	before, err := b.render(ctx, s, gone)
	if o.skipped = err != nil; o.skipped {
		o.add(nil, b.unusable(err))
	}
	for _, change := range diff.Documents(parsed(before.Documents), nil) {
		o.changes = append(o.changes, pendingChange(change, nil))
	}
	return o
}

// Package testrun is the workflow of `chartrig test`, `update` and `list`, and of `go test`. It evaluates the cases of a
// plan, holds each against its snapshot, and then looks after what belongs to no case.
package testrun

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/repair"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/shard"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Options are the flags that only `test` and `update` take.
type Options struct {
	Shard suite.Shard
	// ChangedSince is a Git ref. Only the charts that a change since then can affect are run.
	ChangedSince string
	// DryRun makes an update report as it would, and write nothing.
	DryRun bool
	// OnlyNew makes an update create snapshots, and change or remove none.
	OnlyNew bool
	// FirstLayout is that of a chart which has no snapshots, and whose config names none.
	FirstLayout       snapshot.Layout
	AllowPostRenderer bool
	// HideNotes and Coverage are as in a run.Case.
	HideNotes bool
	Coverage  release.CoverageSink
	Progress  run.Progress
}

// A Session is one run of `test` or `update`. Run may be called concurrently.
type Session struct {
	Plan *run.Plan
	// Selected are the entries of all shards, after --run and --changed-since.
	Selected []suite.Entry

	options  Options
	runner   *run.Runner
	verdicts *verdict.Aggregator
	keeper   snapshot.Keeper
	stored   *helmunittest.Snapshots
	ran      ranCases
	// layouts holds, in an update, those that the charts' snapshots had at its start.
	layouts map[*suite.ChartUnderTest]snapshot.Layout
	// repacks says that the run may rewrite compact snapshots, with their meaning kept.
	repacks bool
}

// Open finds the cases. Its error is one of usage: an option, a path or a config.
func Open(ctx context.Context, options run.Options, own Options) (*Session, error) {
	if options.WriteBaseline && (own.Shard.Count > 0 || own.DryRun) {
		return nil, errors.New("--write-baseline cannot be combined with --shard or --dry-run")
	}
	runner, err := run.New(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &Session{
		options: own, runner: runner, verdicts: verdict.NewAggregator(runner), ran: newRanCases(),
		layouts: map[*suite.ChartUnderTest]snapshot.Layout{}, repacks: options.Update,
		keeper: snapshot.Keeper{MayChange: func(string) bool { return options.Update }, OnlyNew: own.OnlyNew, DryRun: own.DryRun},
		stored: &helmunittest.Snapshots{Update: options.Update && !own.OnlyNew, Create: own.OnlyNew, DryRun: own.DryRun},
	}
	if s.Plan, err = runner.Plan(); err != nil {
		return nil, err
	}
	runner.ShareCRDs(s.Plan)
	s.Selected = s.Plan.Picked
	if own.ChangedSince != "" {
		s.Selected, err = s.affectedSince(ctx, own.ChangedSince)
	}
	if options.Update {
		s.findLayouts()
	}
	return s, err
}

// Test opens a session and completes it.
func Test(ctx context.Context, options run.Options, own Options) (*result.Result, error) {
	s, err := Open(ctx, options, own)
	if err != nil {
		return nil, err
	}
	if err := s.Plan.CheckOptions(); err != nil {
		return nil, err
	}
	return s.Complete(ctx)
}

// List returns the entries of all shards. There may be none only because nothing has changed.
func List(ctx context.Context, options run.Options, own Options) ([]suite.Entry, error) {
	s, err := Open(ctx, options, own)
	if err != nil {
		return nil, err
	}
	if len(s.Plan.Picked) == 0 {
		return nil, errors.New(s.Plan.WhyEmpty())
	}
	return s.Selected, errors.Join(s.Plan.Unfollowed()...)
}

// Complete runs the session's shard, and then looks after all that belongs to no case.
func (s *Session) Complete(ctx context.Context) (*result.Result, error) {
	sharded := shard.Run{Runner: s.runner, Plan: s.Plan, Shard: s.options.Shard, AllowPostRenderer: s.options.AllowPostRenderer, DryRun: s.options.DryRun}
	// The shards of an update change the snapshots for each other.
	identity, err := sharded.Identify(s.Selected, s.Selected, !s.runner.Options.Update)
	if err != nil {
		return nil, err
	}
	own := s.options.Shard.Of(s.Selected)
	if identity != nil && s.repacks {
		if err := s.seedCopies(ctx, own); err != nil {
			return nil, err
		}
	}
	r, err := s.Run(ctx, own)
	if err != nil {
		return nil, err
	}
	if identity != nil {
		s.verdicts.DescribeShard(identity, s.Selected, own)
		s.ran.addOtherShards(s.Selected)
		r.Shard = identity
	}
	s.Finish(ctx, r, true)
	// A review must keep the charts that it has loaded, and a text report that passes is not worth the wait.
	if !s.runner.Options.Update && (r.Status == result.Failed || !s.options.HideNotes) {
		repair.Mark(ctx, s.runner, r, suite.Only[*suite.Case](s.Plan.Entries))
	}
	r.DryRun = s.options.DryRun
	return r, ctx.Err()
}

// Review runs an update in two rounds. The first writes nothing, and choose picks from its result the
// paths of the files that the second may change. Charts are loaded once, so an edit in between cannot
// slip in unseen.
func (s *Session) Review(ctx context.Context, choose func(*result.Result) ([]string, error)) (*result.Result, error) {
	s.stored.DryRun, s.repacks = true, false
	s.keeper.MayChange = func(string) bool { return false }
	r, err := s.Complete(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(r)
	if err != nil || len(chosen)+len(r.Snapshots) == 0 {
		return r, err
	}
	accepted := append([]string{}, slices.Sorted(slices.Values(chosen))...)
	s.stored, s.repacks = &helmunittest.Snapshots{Update: true, Only: accepted}, len(accepted) > 0
	s.keeper.MayChange = func(path string) bool {
		_, found := slices.BinarySearch(accepted, filepath.ToSlash(path))
		return found
	}
	return s.Complete(ctx)
}

// Run runs some of the session's entries. Its error is a baseline that cannot be used, or the end of the context.
func (s *Session) Run(ctx context.Context, entries []suite.Entry) (*result.Result, error) {
	cases := suite.Only[*suite.Case](entries)
	outcomes := make([]*run.Outcome, len(cases))
	if err := s.runner.EachCase(ctx, cases, s.options.Progress, func(i int) { outcomes[i] = s.runCase(ctx, cases[i]) }); err != nil {
		return nil, err
	}
	ofTests, err := s.runner.EvaluateTests(ctx, suite.Only[*suite.Test](entries), run.TestOptions{
		AllowPostRenderer: s.options.AllowPostRenderer, SkipPostRenderer: true, Coverage: s.options.Coverage, Stored: s.stored,
	}, s.options.Progress)
	if err != nil {
		return nil, err
	}
	outcomes = append(outcomes, ofTests...)
	r, err := s.verdicts.Aggregate(ctx, outcomes...)
	if err != nil {
		return nil, err
	}
	for i, o := range outcomes {
		s.ran.add(o, r.Cases[i].Status)
	}
	s.verdicts.WriteSnaps(r, s.stored)
	return r, nil
}

func (s *Session) runCase(ctx context.Context, c *suite.Case) *run.Outcome {
	o, in := s.runner.Evaluate(ctx, run.Case{Case: c, HideNotes: s.options.HideNotes, Coverage: s.options.Coverage, Stored: s.stored})
	s.ran.addFile(c, caseFile{})
	if c.Snapshot && !o.Broken && ctx.Err() == nil {
		s.compare(ctx, o, in)
	}
	return o
}

// Finish adds to a result what concerns no single case: the CRDs of the charts that ran, unused ignores and, if
// asked for, the snapshots that no case makes. No case may be running.
func (s *Session) Finish(ctx context.Context, r *result.Result, orphans bool) {
	if len(s.Plan.Picked) == 0 {
		verdict.Fail(r, errors.New(s.Plan.WhyEmpty()))
	}
	if s.options.Shard.IsFirst() {
		verdict.Fail(r, s.Plan.Unfollowed()...)
	}
	wanted := s.finishCharts(ctx, r)
	if orphans && (len(s.Plan.Picked) > 0 || len(s.Plan.Entries) == 0) {
		s.finishOrphans(ctx, r, wanted)
	}
	if s.repacks {
		s.repack(ctx, r)
	}
	if r.Shard == nil {
		s.newAudit(r).report(ctx, r)
	} else { // another shard may have what an ignore is for, so merge decides
		unused := result.New()
		s.newAudit(r).report(ctx, unused)
		r.Shard.Unused = unused.Findings
	}
	verdict.Sort(r)
	if slices.ContainsFunc(r.Snapshots, func(stored result.Snapshot) bool { return verdict.IsOutOfPlace(stored.State) }) {
		r.Status = result.Failed
	}
}

// Workers is the pool that callers of Run must share with it.
func (s *Session) Workers() *parallel.Pool { return s.runner.Workers }

// HideFlag is the verdict.FlagMask of the cases that have run.
func (s *Session) HideFlag(name, text string) string { return s.verdicts.HideFlag(name, text) }

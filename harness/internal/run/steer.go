package run

import (
	"context"
	"errors"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Steering holds the choices that only the command line offers, which keeps them out of the Go API.
type Steering struct {
	Shard suite.Shard
	// ChangedSince is a Git ref. Only the charts that a change since then can affect are run.
	ChangedSince string
	// DryRun makes an update report as it would, and write nothing.
	DryRun bool
	// OnlyNew makes an update create snapshots, and change or remove none.
	OnlyNew           bool
	AllowPostRenderer bool
	// HideNotes says that no report shows notes, so the result need not hold them.
	HideNotes bool
	// Progress, which may be nil, hears of each finished piece of work. Calls do not overlap.
	Progress func(done, total int)
}

// Steer opens a session, and returns its cases across all shards.
func Steer(ctx context.Context, options Options, steering Steering) (*Session, []*suite.Case, error) {
	if options.WriteBaseline && (steering.Shard.Count > 0 || steering.DryRun) {
		return nil, nil, errors.New("--write-baseline cannot be combined with --shard or --dry-run")
	}
	s, err := Open(options)
	if err != nil {
		return nil, nil, err
	}
	s.steering, s.unit.AllowPostRenderer = steering, steering.AllowPostRenderer
	s.snaps.Update, s.snaps.Create, s.snaps.DryRun = s.snaps.Update && !steering.OnlyNew, steering.OnlyNew, steering.DryRun
	cases := s.Cases()
	if steering.ChangedSince != "" {
		cases, err = s.affectedSince(ctx, cases, steering.ChangedSince)
	}
	return s, cases, err
}

// Listed is Steer for a list of cases, which may be empty only because nothing has changed.
func Listed(ctx context.Context, options Options, steering Steering) ([]*suite.Case, error) {
	s, cases, err := Steer(ctx, options, steering)
	if err == nil && len(s.Cases()) == 0 {
		err = errors.New(s.whyNoCase())
	}
	if err == nil {
		err = errors.Join(s.plan.Unfollowed()...)
	}
	return cases, err
}

// Complete runs the session's share of the cases, and then looks after the snapshots that belong to none.
func (s *Session) Complete(ctx context.Context, cases []*suite.Case) (*result.Result, error) {
	// The shards of an update change the snapshots for each other.
	shard, err := s.identify(cases, cases, !s.options.Update)
	if err != nil {
		return nil, err
	}
	own := s.steering.Shard.Of(cases)
	r, err := s.Run(ctx, own)
	if err != nil {
		return nil, err
	}
	if shard != nil {
		s.describeShard(shard, cases, own)
		r.Shard = shard
	}
	s.Finish(r, true)
	r.DryRun = s.steering.DryRun
	return r, ctx.Err()
}

// Review runs an update in two rounds. The first writes nothing, and choose picks from its result the
// paths of the files that the second may change. Charts are loaded once, so an edit in between cannot
// slip in unseen.
func (s *Session) Review(ctx context.Context, cases []*suite.Case, choose func(*result.Result) ([]string, error)) (*result.Result, error) {
	s.snaps.DryRun, s.accepted = true, []string{}
	r, err := s.Complete(ctx, cases)
	if err != nil {
		return nil, err
	}
	chosen, err := choose(r)
	if err != nil || len(chosen)+len(r.Snapshots) == 0 {
		return r, err
	}
	s.accepted = append(s.accepted, slices.Sorted(slices.Values(chosen))...)
	s.snaps = helmunittest.Snapshots{Update: true, Only: s.accepted}
	return s.Complete(ctx, cases)
}

// Package compare is the workflow of `chartrig diff`. It exports the repository at a Git ref, which is the base, pairs
// each case with what it was there, and judges the upgrade.
package compare

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/shard"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Options are the flags that only `chartrig diff` takes.
type Options struct {
	// Ref is the commit to compare the working tree with.
	Ref string
	// Subcharts gives the paths of dependencies for the ref alone.
	Subcharts map[string]string
	Shard     suite.Shard
	Progress  run.Progress
}

// A comparison is one line of the report: a case, and what it was at the base.
type comparison struct {
	// now is a copy of the plan's case, which judging adjusts. For a case that is gone it holds only the names.
	now    *suite.Case
	then   baseCase
	isGone bool
	// expectsFaults says that the case is not meant to install, and isComplete that its base has its untracked inputs.
	expectsFaults, isComplete bool
	// sibling is a present case of the same chart, for a case that is gone while its chart stays.
	sibling *suite.Case
}

// Run renders every case at a Git ref and in the working tree, and judges the upgrade from one to the other.
func Run(ctx context.Context, options run.Options, with Options) (*result.Result, error) {
	runner, err := run.New(ctx, options)
	if err != nil {
		return nil, err
	}
	plan, err := runner.Plan()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "chartrig-base-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	b, err := openBase(ctx, runner, plan, with, scratch)
	if err != nil {
		return nil, err
	}
	all, own := b.pairUp(plan.Picked)
	identity, err := b.identify(plan, all)
	if err != nil {
		return nil, err
	}
	for _, each := range own {
		each.then = b.complete(ctx, each.then, each.now.Chart)
		each.isComplete = true
	}
	outcomes, count := make([]*run.Outcome, len(own)), with.Progress.Counter(len(own))
	if err := runner.Workers.Each(ctx, len(own), func(i int) {
		outcomes[i] = b.judge(ctx, own[i])
		count()
	}); err != nil {
		return nil, err
	}
	verdicts := verdict.NewAggregator(runner)
	r, err := verdicts.Aggregate(ctx, outcomes...)
	if err != nil {
		return nil, err
	}
	if err := b.addUnreachedLines(ctx, r, verdicts, all, own); err != nil {
		return nil, err
	}
	r.Base, r.Shard = with.Ref, identity
	if identity != nil {
		verdicts.DescribeShard(identity, entriesOf(all), entriesOf(own))
	}
	if len(all) == 0 {
		verdict.Fail(r, errors.New(plan.WhyEmpty()))
	}
	if with.Shard.IsFirst() {
		verdict.Fail(r, plan.Unfollowed()...)
		if b.planErr != nil && len(b.unplanned) == 0 {
			r.Findings = append(r.Findings, verdict.Publish("", baseNote("some cases and their values at %s are unknown: %s", b.Ref, b.describe(b.planErr))))
		}
	}
	verdict.Sort(r)
	return r, nil
}

// pairUp returns the comparisons of the whole run, and those of this shard. The shards are those of `list`, which
// tells a job what to fetch. The last also has the cases that are gone.
func (b *base) pairUp(picked []suite.Entry) (all, own []*comparison) {
	byCase, spellings := map[*suite.Case]*comparison{}, map[string]string{}
	siblings := map[string]*suite.Case{}
	for _, c := range installations(picked) {
		each := &comparison{now: new(*c), then: b.counterpart(c), expectsFaults: c.ExpectsFaults()}
		if each.then.Case != nil {
			spellings[each.then.Chart] = c.Chart
			if c.Declared == nil {
				siblings[each.then.Chart] = cmp.Or(siblings[each.then.Chart], c)
			}
		}
		byCase[c] = each
		all = append(all, each)
	}
	for _, c := range installations(b.Shard.Of(picked)) {
		own = append(own, byCase[c])
	}
	for _, gone := range b.unmatched() {
		each := &comparison{now: b.inWorkingTree(gone, spellings), then: baseCase{Case: gone}, isGone: true, sibling: siblings[source.Absolute(gone.Chart)]}
		all = append(all, each)
		if b.Shard.Index == b.Shard.Count {
			own = append(own, each)
		}
	}
	return all, own
}

func entriesOf(comparisons []*comparison) []suite.Entry {
	entries := make([]suite.Entry, len(comparisons))
	for i, each := range comparisons {
		entries[i] = each.now
	}
	return entries
}

// installations leaves out the tests of suites. The rest see their real version, since a bump of it can be
// what an upgrade trips over.
func installations(entries []suite.Entry) []*suite.Case {
	cases := suite.Only[*suite.Case](entries)
	for _, c := range cases {
		c.PinVersion = false
	}
	return cases
}

// identify says which run a shard belongs to, with the base among the inputs. It gives nil for a whole run.
func (b *base) identify(plan *run.Plan, all []*comparison) (*result.Shard, error) {
	present := slices.DeleteFunc(slices.Clone(all), func(each *comparison) bool { return each.isGone })
	identity, err := shard.Run{Runner: b.runner, Plan: plan, Shard: b.Shard}.Identify(entriesOf(all), entriesOf(present), false)
	if identity == nil {
		return nil, err
	}
	identity.Flags["--base"] = b.Commit
	for name, path := range b.Subcharts {
		var texts []string
		for _, file := range (suite.Input{Role: suite.ChartRole, Path: path}).Resolve().Files {
			if !file.Unloaded {
				texts = append(texts, file.Name, file.Digest())
			}
		}
		identity.Flags["--base-dependency "+name] = suite.DigestOf(texts...)
	}
	return identity, nil
}

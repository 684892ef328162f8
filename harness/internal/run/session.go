// Package run takes cases through the pipeline: render, rules, assertions and snapshots. The command line
// and `go test` both call it.
package run

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A Session holds what the cases of one run share. Its methods are safe for concurrent use.
type Session struct {
	options  Options
	steering Steering
	// accepted is nil unless an update is being reviewed. It then lists, sorted, the files that may change.
	accepted []string
	flags    suite.Settings
	failing  []result.Severity
	filter   *regexp.Regexp
	plan     *suite.Plan // nil for the commands that have no snapshots

	judges
	ledger
	suites
	masks sync.Map // the *secret.Mask of each concluded case
	// crdPaths is no cache, since the standard input can be read only once.
	crdPaths memo.Map[string, []release.Document]
	shared   caches

	mu sync.Mutex
	// ran holds one finished case of each subject, and unwanted the cases that turned out to have no snapshot.
	ran      map[*suite.ChartUnderTest]*suite.Case
	unwanted map[*suite.Case]bool
}

func newSession(options Options) (*Session, error) {
	s := &Session{options: options, ran: map[*suite.ChartUnderTest]*suite.Case{}, unwanted: map[*suite.Case]bool{}}
	s.snaps.Update = options.Update
	var err error
	if s.flags, err = s.configure(); err != nil {
		return nil, s.hideInUsageError(err)
	}
	return s, s.openJudges()
}

// Open finds the cases of a test run. Its error is one of usage: an option, a path or a config.
func Open(options Options) (*Session, error) {
	s, err := newSession(options)
	if err != nil {
		return nil, err
	}
	if s.plan, err = suite.NewPlan(s.paths(), s.flags, options.Snapshots); err != nil {
		return nil, err
	}
	for _, c := range s.plan.Cases {
		if _, err := s.namedCRDs(c.CRDs); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// Cases lists the cases that the filter picks.
func (s *Session) Cases() []*suite.Case {
	return slices.DeleteFunc(slices.Clone(s.plan.Cases), func(c *suite.Case) bool { return !s.filter.MatchString(c.ID()) })
}

// Test runs every case, and then looks after the snapshots that belong to none.
func Test(ctx context.Context, options Options) (*result.Result, error) {
	s, err := Open(options)
	if err != nil {
		return nil, err
	}
	return s.Complete(ctx, s.Cases())
}

// Run runs some of the session's cases. It fails only when the context ends.
func (s *Session) Run(ctx context.Context, cases []*suite.Case) (*result.Result, error) {
	tests := slices.DeleteFunc(slices.Clone(cases), func(c *suite.Case) bool { return c.Test == nil })
	cases = slices.DeleteFunc(slices.Clone(cases), func(c *suite.Case) bool { return c.Test != nil })
	outcomes, err := s.runCases(ctx, cases)
	if err != nil {
		return nil, err
	}
	r, err := s.conclude(ctx, outcomes)
	if err == nil && len(tests) > 0 {
		err = s.runTests(ctx, tests, r)
	}
	if err != nil {
		return nil, err
	}
	s.writeSnaps(r)
	return r, nil
}

// each is spread, with its progress shown.
func (s *Session) each(ctx context.Context, count int, work func(int)) error {
	counted := s.counter(count)
	return s.spread(ctx, count, func(i int) {
		work(i)
		counted()
	})
}

// counter returns what to call for each finished piece of work.
func (s *Session) counter(total int) func() {
	var counting sync.Mutex
	done := 0
	return func() {
		if s.steering.Progress != nil {
			counting.Lock()
			defer counting.Unlock()
			done++
			s.steering.Progress(done, total)
		}
	}
}

// spread calls work for every index below count, on all workers.
func (s *Session) spread(ctx context.Context, count int, work func(int)) error {
	var group errgroup.Group
	group.SetLimit(s.Workers())
	for i := 0; i < count && ctx.Err() == nil; i++ {
		group.Go(func() error {
			work(i)
			return ctx.Err()
		})
	}
	_ = group.Wait() // its error is the context's
	return ctx.Err()
}

// Workers is how many cases should run at once.
func (s *Session) Workers() int {
	if s.options.Workers > 0 {
		return s.options.Workers
	}
	return runtime.GOMAXPROCS(0)
}

func (s *Session) verifies() bool { return s.options.Verify || s.options.Update && !s.options.NoVerify }

// chart loads a case's chart, once for each way of reading it.
func (s *Session) chart(c *suite.Case) (*chart.Chart, error) {
	b, err := s.builder(c)
	if err != nil {
		return nil, err
	}
	return b.Chart, nil
}

func (s *Session) builder(c *suite.Case) (*release.Builder, error) {
	options := chart.Options{Dependencies: c.Dependencies, UnixLineEndings: s.plan != nil, PinVersion: c.PinVersion}
	if _, inside := source.Within(c.Chart, c.Store.Folder); inside && s.plan != nil {
		options.Exclude = c.Store.Folder
	}
	if c.Test != nil {
		options = chart.Options{Dependencies: c.Dependencies, Lenient: true}
	}
	options.Helm, options.SchemaRefs = c.Helm(), c.SchemaRefs
	return s.caches().charts.Try(fmt.Sprintf("%s\x00%v", c.Chart, options), func() (*release.Builder, error) {
		loaded, err := chart.Load(c.Chart, options)
		if err != nil {
			return nil, err
		}
		return release.NewBuilder(loaded, release.Options{NoCache: s.options.NoCache}), nil
	})
}

func sortedKeys(set map[string]bool) []string {
	return append([]string{}, slices.Sorted(maps.Keys(set))...)
}

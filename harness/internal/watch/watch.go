// Package watch is the workflow of `chartrig test --watch`.
package watch

import (
	"context"
	"slices"
	"time"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

// Run runs every case, and then after each saved file the cases that it affects, until the context ends.
// What has failed runs again in each round, so a round passes only when nothing is known to fail.
// A config that is broken for a while is reported and waited out.
func Run(ctx context.Context, options run.Options, report func(*result.Result, verdict.FlagMask, error)) error {
	s, err := testrun.Open(ctx, options, testrun.Options{})
	if err != nil {
		return err
	}
	w := newWatcher(s.Plan, options)
	for cases := s.Selected; ; {
		r, err := s.Run(ctx, cases)
		if err == nil {
			s.Finish(ctx, r, true)
		}
		if ctx.Err() == nil {
			report(r, s.HideFlag, err)
		}
		failed, onlyCases := failures(r)
		changed, err := w.waitForChange(ctx)
		if err != nil {
			return err
		}
		earlier, wasBroken := w, false
		if s, wasBroken, err = reopen(ctx, options, report); err != nil {
			return err
		}
		w, cases = newWatcher(s.Plan, options), s.Selected
		if !wasBroken && onlyCases {
			cases = w.affected(earlier, changed, failed)
		}
		// A file that is saved again while the session opens must count as changed.
		for in, files := range earlier.files {
			if _, watched := w.files[in]; watched && !wasBroken {
				w.files[in] = files
			}
		}
	}
}

// failures holds the ids of a round's failed cases, and says whether they account for all that failed in it.
func failures(r *result.Result) (ids map[string]bool, onlyCases bool) {
	if r == nil {
		return nil, false
	}
	ids = map[string]bool{}
	for _, c := range r.Cases {
		if c.Status == result.Failed {
			ids[c.ID] = true
		}
	}
	ofRun := func(f result.Finding) bool { return len(f.Cases) == 0 }
	failsRun := func(stored result.Snapshot) bool { return verdict.IsOutOfPlace(stored.State) }
	return ids, r.Status == result.Passed ||
		len(ids) > 0 && len(r.Errors) == 0 && !slices.ContainsFunc(r.Findings, ofRun) && !slices.ContainsFunc(r.Snapshots, failsRun)
}

// reopen tries until the configs can be read. It waits for no change, since what mends them may be a file
// that no case has named yet.
func reopen(ctx context.Context, options run.Options, report func(*result.Result, verdict.FlagMask, error)) (s *testrun.Session, wasBroken bool, err error) {
	for reported := ""; ; {
		if s, err = testrun.Open(ctx, options, testrun.Options{}); err == nil {
			return s, reported != "", nil
		}
		if err.Error() != reported {
			reported = err.Error()
			report(nil, nil, err)
		}
		if err := pause(ctx); err != nil {
			return nil, true, err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(interval):
		return nil
	}
}

// Looking at times and sizes works the same on every system, over network mounts, and with editors that
// save by renaming.
const interval = 200 * time.Millisecond

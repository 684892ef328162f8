package run

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Looking at times and sizes works the same on every system, over network mounts, and with editors that
// save by renaming.
const watchInterval = 200 * time.Millisecond

// Watch runs every case, and then after each saved file the cases that it affects, until the context ends.
// What has failed runs again in each round, so a round passes only when nothing is known to fail.
// A config that is broken for a while is reported and waited out.
func Watch(ctx context.Context, options Options, report func(*result.Result, FlagMask, error)) error {
	s, err := Open(options)
	if err != nil {
		return err
	}
	w := s.newWatcher()
	for cases := s.Cases(); ; {
		r, err := s.Run(ctx, cases)
		if err == nil {
			s.Finish(r, true)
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
		w, cases = s.newWatcher(), s.Cases()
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
	failsRun := func(stored result.Snapshot) bool { return outOfPlace(stored.State) }
	return ids, r.Status == result.Passed ||
		len(ids) > 0 && len(r.Errors) == 0 && !slices.ContainsFunc(r.Findings, ofRun) && !slices.ContainsFunc(r.Snapshots, failsRun)
}

// reopen tries until the configs can be read. It waits for no change, since what mends them may be a file
// that no case has named yet.
func reopen(ctx context.Context, options Options, report func(*result.Result, FlagMask, error)) (s *Session, wasBroken bool, err error) {
	for reported := ""; ; {
		if s, err = Open(options); err == nil {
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
	case <-time.After(watchInterval):
		return nil
	}
}

// A watcher holds the inputs of a session's cases, and their files by name as it last saw them.
type watcher struct {
	session *Session
	// nextSearch is when to look again for charts, configs and suites that have come or gone.
	nextSearch time.Time

	cases  []*suite.Case
	inputs map[string][]suite.Input // by the id of the case
	files  map[suite.Input]map[string]suite.File
}

func (s *Session) newWatcher() *watcher {
	w := &watcher{session: s, cases: s.Cases(), inputs: map[string][]suite.Input{}, files: map[suite.Input]map[string]suite.File{}}
	lister := s.newLister()
	for _, c := range w.cases {
		inputs := lister.Inputs(c)
		w.inputs[c.ID()] = append(w.inputs[c.ID()], inputs...)
		for _, in := range inputs {
			if w.files[in] == nil {
				w.files[in] = watchedFiles(in)
			}
		}
	}
	return w
}

func watchedFiles(in suite.Input) map[string]suite.File {
	files := map[string]suite.File{}
	for _, file := range in.Resolve().Files {
		if !strings.HasSuffix(file.Name, "~") && !strings.HasSuffix(file.Name, ".swp") {
			files[file.Name] = file
		}
	}
	return files
}

// findsOtherCases reports whether a search now gives another plan than the session's. In a large repository
// it searches less often, so that this takes about a tenth of the time.
func (w *watcher) findsOtherCases() bool {
	start, s := time.Now(), w.session
	if start.Before(w.nextSearch) {
		return false
	}
	plan, err := suite.NewPlan(s.paths(), s.flags, s.options.Snapshots)
	w.nextSearch = start.Add(10 * time.Since(start))
	return err != nil || fmt.Sprint(plan.Unfollowed()) != fmt.Sprint(s.plan.Unfollowed()) ||
		!slices.EqualFunc(plan.Cases, s.plan.Cases, func(a, b *suite.Case) bool {
			return a.ID() == b.ID() && a.Chart == b.Chart && a.Config == b.Config
		})
}

// waitForChange returns the files of each input that are new, changed or gone. There may be none, when the
// cases are others.
func (w *watcher) waitForChange(ctx context.Context) (map[suite.Input][]suite.File, error) {
	changed := map[suite.Input][]suite.File{}
	for otherCases := false; len(changed) == 0 && !otherCases; {
		if err := pause(ctx); err != nil {
			return nil, err
		}
		otherCases = w.findsOtherCases()
		for in, before := range w.files {
			now := watchedFiles(in)
			either := maps.Clone(before)
			maps.Copy(either, now)
			for name, file := range either {
				if !sameState(before[name], now[name]) && !isOutput(file) {
					changed[in] = append(changed[in], file)
				}
			}
			w.files[in] = now
		}
	}
	return changed, nil
}

func sameState(a, b suite.File) bool {
	return a.Path == b.Path && a.Info.Size() == b.Info.Size() && a.Info.Mode() == b.Info.Mode() && a.Info.ModTime().Equal(b.Info.ModTime())
}

// affected lists the cases that have failed, read a changed file, or read other files than before.
func (w *watcher) affected(earlier *watcher, changed map[suite.Input][]suite.File, failed map[string]bool) []*suite.Case {
	// A file among a chart's tests that some of its cases name concerns only those.
	named := map[[2]string]bool{}
	for _, c := range w.cases {
		for _, in := range w.inputs[c.ID()] {
			if in.Role == suite.ValuesRole || in.Role == suite.SuiteRole || in.Role == suite.SnapshotRole {
				for _, file := range changed[in] {
					named[[2]string{c.Chart, file.Path}] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(w.cases), func(c *suite.Case) bool {
		inputs := w.inputs[c.ID()]
		reads := func(in suite.Input) bool {
			return slices.ContainsFunc(changed[in], func(file suite.File) bool {
				return in.Role != suite.ChartRole || !amongTests(file) || !named[[2]string{c.Chart, file.Path}]
			})
		}
		return !failed[c.ID()] && !c.HasUnknownInputs() && slices.Equal(inputs, earlier.inputs[c.ID()]) && !slices.ContainsFunc(inputs, reads)
	})
}

func amongTests(file suite.File) bool {
	folder, _, _ := strings.Cut(file.Name, "/")
	return file.Unloaded || slices.Contains([]string{"ci", "examples", "tests"}, folder)
}

package run

import (
	"context"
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
// A config that is broken for a while is reported and waited out.
func Watch(ctx context.Context, options Options, report func(*result.Result, FlagMask, error)) error {
	s, err := Open(options)
	if err != nil {
		return err
	}
	w := s.newWatcher()
	for cases := s.Cases(); ; {
		if len(cases) > 0 {
			r, err := s.Run(ctx, cases)
			if err == nil {
				s.Finish(r, true)
			}
			if ctx.Err() == nil {
				report(r, s.HideFlag, err)
			}
		}
		changed, err := w.waitForChange(ctx)
		if err != nil {
			return err
		}
		earlier, wasBroken := w, false
		if s, wasBroken, err = reopen(ctx, options, report); err != nil {
			return err
		}
		w, cases = s.newWatcher(), s.Cases()
		if !wasBroken {
			cases = w.affected(earlier, changed)
		}
		// A file that is saved again while the session opens must count as changed.
		for in, files := range earlier.files {
			if _, watched := w.files[in]; watched && !wasBroken {
				w.files[in] = files
			}
		}
	}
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
	cases  []*suite.Case
	inputs map[string][]suite.Input // by the id of the case
	files  map[suite.Input]map[string]suite.File
}

func (s *Session) newWatcher() *watcher {
	w := &watcher{s.Cases(), map[string][]suite.Input{}, map[suite.Input]map[string]suite.File{}}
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

// waitForChange returns the files of each input that are new, changed or gone.
func (w *watcher) waitForChange(ctx context.Context) (map[suite.Input][]suite.File, error) {
	changed := map[suite.Input][]suite.File{}
	for len(changed) == 0 {
		if err := pause(ctx); err != nil {
			return nil, err
		}
		for in, before := range w.files {
			now := watchedFiles(in)
			either := maps.Clone(before)
			maps.Copy(either, now)
			for name, file := range either {
				if !sameState(before[name], now[name]) && !isReport(file) {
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

// affected lists the cases that read a changed file, or read other files than before.
func (w *watcher) affected(earlier *watcher, changed map[suite.Input][]suite.File) []*suite.Case {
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
		return !c.HasUnknownInputs() && slices.Equal(inputs, earlier.inputs[c.ID()]) && !slices.ContainsFunc(inputs, reads)
	})
}

func amongTests(file suite.File) bool {
	folder, _, _ := strings.Cut(file.Name, "/")
	return file.Unloaded || slices.Contains([]string{"ci", "examples", "tests"}, folder)
}

package watch

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A watcher holds the inputs of a plan's cases, and their files by name as it last saw them.
type watcher struct {
	plan *run.Plan
	// nextSearch is when to look again for charts, configs and suites that have come or gone.
	nextSearch time.Time

	inputs map[string][]suite.Input // by the id of the case
	files  map[suite.Input]map[string]suite.File
}

func newWatcher(plan *run.Plan, options run.Options) *watcher {
	w := &watcher{plan: plan, inputs: map[string][]suite.Input{}, files: map[suite.Input]map[string]suite.File{}}
	lister := options.NewLister()
	for _, c := range w.plan.Picked {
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

// findsOtherCases reports whether a search now gives another plan than the watcher's. In a large repository
// it searches less often, so that this takes about a tenth of the time.
func (w *watcher) findsOtherCases() bool {
	start := time.Now()
	if start.Before(w.nextSearch) {
		return false
	}
	plan, err := w.plan.Again()
	w.nextSearch = start.Add(10 * time.Since(start))
	return err != nil || fmt.Sprint(plan.Unfollowed()) != fmt.Sprint(w.plan.Unfollowed()) ||
		!slices.EqualFunc(plan.Entries, w.plan.Entries, func(a, b suite.Entry) bool {
			return a.ID() == b.ID() && a.Installation().Chart == b.Installation().Chart && a.Installation().Config == b.Installation().Config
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
				if !sameState(before[name], now[name]) && !file.IsReport() {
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
func (w *watcher) affected(earlier *watcher, changed map[suite.Input][]suite.File, failed map[string]bool) []suite.Entry {
	// A file among a chart's tests that some of its cases name concerns only those.
	named := map[[2]string]bool{}
	for _, c := range w.plan.Picked {
		for _, in := range w.inputs[c.ID()] {
			if in.Role == suite.ValuesRole || in.Role == suite.SuiteRole || in.Role == suite.SnapshotRole {
				for _, file := range changed[in] {
					named[[2]string{c.Installation().Chart, file.Path}] = true
				}
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(w.plan.Picked), func(c suite.Entry) bool {
		inputs := w.inputs[c.ID()]
		reads := func(in suite.Input) bool {
			return slices.ContainsFunc(changed[in], func(file suite.File) bool {
				return in.Role != suite.ChartRole || !amongTests(file) || !named[[2]string{c.Installation().Chart, file.Path}]
			})
		}
		return !failed[c.ID()] && !suite.HasUnknownInputs(c) && slices.Equal(inputs, earlier.inputs[c.ID()]) && !slices.ContainsFunc(inputs, reads)
	})
}

func amongTests(file suite.File) bool {
	folder, _, _ := strings.Cut(file.Name, "/")
	return file.Unloaded || slices.Contains([]string{"ci", "examples", "tests"}, folder)
}

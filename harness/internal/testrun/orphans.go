package testrun

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// finishOrphans reports the stored files that the run answers for and does not want. An update removes them.
func (s *Session) finishOrphans(ctx context.Context, r *result.Result, wanted map[string]bool) {
	// A chart that does not load says nothing reliable about its cases.
	var unloaded []*suite.ChartUnderTest
	for _, c := range s.ran.charts {
		if _, err := s.runner.Chart(c); err != nil {
			unloaded = append(unloaded, c.ChartUnderTest)
		}
	}
	if s.runner.Options.Update && !s.options.DryRun {
		s.Plan.Tidy()
	}
	orphans, err := s.Plan.Orphans(ctx, wanted, unloaded)
	verdict.Fail(r, err)
	if ctx.Err() != nil { // Git has not told which files a build would bring back
		return
	}
	// Only the shard that ran a case knows that it has turned out to need no snapshot.
	needless := map[string]bool{}
	for c, needs := range s.ran.needsSnapshot {
		needless[c.SnapshotName()] = needless[c.SnapshotName()] || !needs && c.Snapshot
	}
	orphans = slices.DeleteFunc(orphans, func(orphan suite.Orphan) bool {
		return !s.runner.Picks(orphan.ID) || !s.options.Shard.IsFirst() && !needless[orphan.Name]
	})
	// The copies go first, since their users may be all that leads a run to them.
	s.pruneCopies(r, orphans)
	for _, orphan := range slices.DeleteFunc(orphans, func(orphan suite.Orphan) bool { return snapshot.IsCopies(orphan.Name) }) {
		pruned, err := s.keeper.Prune(fileOf(orphan.ChartUnderTest, orphan.Name), orphan.OtherSpelling)
		if err != nil {
			verdict.Fail(r, err)
			continue
		}
		r.Snapshots = append(r.Snapshots, storedFile(orphan.ChartUnderTest, orphan.Name, pruned.State))
	}
}

// pruneCopies does so for the files of copies that only orphans use, or snapshots that have become whole.
func (s *Session) pruneCopies(r *result.Result, orphans []suite.Orphan) {
	candidates, leaving := map[string]suite.Orphan{}, map[string]bool{}
	suspect := func(tested *suite.ChartUnderTest, name string) {
		copies := snapshot.CopiesName(name)
		if path := source.Absolute(tested.Store.Path(copies)); candidates[path].Name == "" {
			candidates[path] = suite.Orphan{ChartUnderTest: tested, Name: copies}
		}
	}
	for _, orphan := range orphans {
		if strings.Contains(orphan.Name, "/") && orphan.OtherSpelling == "" { // a .snap file lies in no chart's folder
			suspect(orphan.ChartUnderTest, orphan.Name)
			leaving[source.Absolute(orphan.Store.Path(orphan.Name))] = true
		}
	}
	for _, g := range s.groups() {
		if slices.ContainsFunc(g.cases, s.mayNeedCopies) {
			delete(candidates, g.path)
			continue
		}
		for _, c := range g.cases {
			if s.ran.files[c].state == result.SnapshotUpdated {
				suspect(c.ChartUnderTest, c.SnapshotName())
				leaving[source.Absolute(c.Store.Path(c.SnapshotName()))] = true
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(candidates)) {
		copies := candidates[path]
		state, err := s.keeper.PruneCopies(fileOf(copies.ChartUnderTest, copies.Name), func(name string) bool {
			return leaving[source.Absolute(copies.Store.Path(name))]
		})
		verdict.Fail(r, err)
		if state != "" {
			r.Snapshots = append(r.Snapshots, storedFile(copies.ChartUnderTest, copies.Name, state))
		}
	}
}

// mayNeedCopies is true of a case whose snapshot is compact, or may yet be written so, as by another shard.
func (s *Session) mayNeedCopies(c *suite.Case) bool {
	if file, ran := s.ran.files[c]; ran {
		return file.state != "" && file.layout != snapshot.Whole
	}
	return s.fileOfCase(c).Layout != snapshot.Whole
}

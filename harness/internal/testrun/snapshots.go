package testrun

import (
	"context"
	"path/filepath"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

func fileOf(tested *suite.ChartUnderTest, name string) snapshot.File {
	return snapshot.File{Store: tested.Store, Name: name, CheckOwner: tested.CheckOwner}
}

func (s *Session) snapshotOf(owner string, documents []release.Document) *snapshot.Snapshot {
	entries := make([]snapshot.Entry, len(documents))
	for i, d := range documents {
		entries[i] = snapshot.Entry{Source: d.Output.Template.Name, Document: d.Document}
	}
	return s.runner.Codec().New(owner, entries)
}

// compare holds a case's documents against its snapshot.
func (s *Session) compare(ctx context.Context, o *run.Outcome, in *lint.Input) {
	defer o.RecoverPanic()
	c := o.Case
	found, err := s.keeper.Reconcile(s.runner.Codec(), fileOf(c.ChartUnderTest, c.SnapshotName()), s.snapshotOf(c.Owner, in.Rendered.Documents))
	if err != nil { // the case has given its objects, so it is not broken
		o.Findings = append(o.Findings, run.Finding{Finding: rules.Failure(rules.SnapshotError, err)})
	}
	o.SnapshotState = found.State
	o.AddChanges(ctx, in, found.Changes)
}

// Snapshot returns the text that a case's snapshot should have.
func (s *Session) Snapshot(ctx context.Context, c *suite.Case) (string, error) {
	in := s.runner.Render(ctx, run.Case{Case: c, Scope: run.Installable})
	if in.Err != nil {
		return "", in.Err
	}
	return s.snapshotOf(c.Owner, in.Rendered.Documents).Text(), nil
}

// SameSnapshot reports whether two texts are snapshots of equal objects.
func (s *Session) SameSnapshot(a, b []byte) bool {
	var parsed []*snapshot.Snapshot
	for _, data := range [][]byte{a, b} {
		if file, err := source.Decode("", data); err == nil {
			if one, err := s.runner.Codec().Parse(file); err == nil {
				parsed = append(parsed, one)
			}
		}
	}
	return len(parsed) == 2 && parsed[0].Equal(parsed[1])
}

// finishCharts looks after the files of each chart that ran. It returns, by absolute path, whether each file that
// the plan knows of should stay.
func (s *Session) finishCharts(ctx context.Context, r *result.Result) map[string]bool {
	wanted, checked := map[string]bool{}, map[string]bool{}
	for _, c := range suite.Installations(s.Plan.Entries) {
		wanted[source.Absolute(c.Store.Path(c.SnapshotName()))] = c.Snapshot && !s.ran.gaveNothing(c)
		crds := source.Absolute(c.Store.Path(c.CRDSnapshot()))
		if s.ran.charts[c.ChartUnderTest] == nil || !c.Snapshot || !s.options.Shard.IsFirst() {
			wanted[crds] = wanted[crds] || !checked[crds]
		} else if !checked[crds] {
			checked[crds] = true
			checkNotPackaged(r, c)
			wanted[crds] = s.finishCRDs(ctx, r, c)
		}
	}
	return wanted
}

func checkNotPackaged(r *result.Result, c *suite.Case) {
	if name, inside := source.Within(c.Chart, c.Store.Path(c.SnapshotName())); inside && chart.IsPackaged(c.Chart, name) {
		failRun(r, c, lint.Finding{
			Rule: rules.SnapshotError, At: lint.Target{Place: (&source.File{Path: filepath.Join(c.Chart, ".helmignore")}).Whole()},
			Message: "the snapshots lie inside the chart, so Helm would package them and store them in every release",
			Hint:    "Add the line /" + source.Relative(c.Chart, c.Store.Folder) + "/ to .helmignore.",
		})
	}
}

func failRun(r *result.Result, c *suite.Case, f lint.Finding) {
	r.Findings = append(r.Findings, verdict.Publish(c.Chart, f))
	r.Status = result.Failed
}

func storedFile(tested *suite.ChartUnderTest, name string, state result.SnapshotState) result.Snapshot {
	return result.Snapshot{
		Path: filepath.ToSlash(tested.Store.Path(name)), State: state,
		Chart: filepath.ToSlash(tested.Chart), Config: filepath.ToSlash(tested.Config), Diffs: []result.Diff{},
	}
}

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
	for _, orphan := range orphans {
		if !s.runner.Picks(orphan.ID) || !s.options.Shard.IsFirst() && !needless[orphan.Name] {
			continue
		}
		pruned, err := s.keeper.Prune(fileOf(orphan.ChartUnderTest, orphan.Name), orphan.OtherSpelling)
		if err != nil {
			verdict.Fail(r, err)
			continue
		}
		r.Snapshots = append(r.Snapshots, storedFile(orphan.ChartUnderTest, orphan.Name, pruned.State))
	}
}

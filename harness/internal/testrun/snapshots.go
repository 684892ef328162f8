package testrun

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

func fileOf(tested *suite.ChartUnderTest, name string) snapshot.File {
	return snapshot.File{Store: tested.Store, Name: name, CheckOwner: tested.CheckOwner}
}

// fileOfCase is fileOf with the layout that the flag or the config asks for.
func (s *Session) fileOfCase(c *suite.Case) snapshot.File {
	file := fileOf(c.ChartUnderTest, c.SnapshotName())
	flagged, _ := snapshot.ParseLayout(s.runner.Options.SnapshotLayout) // with no flag there is none
	file.Layout, file.NewLayout = cmp.Or(flagged, c.Layout), s.layouts[c.ChartUnderTest]
	return file
}

// findLayouts learns what layout each chart's new snapshots get, before an update changes any. Whoever needs a file that
// cannot be read reports that.
func (s *Session) findLayouts() {
	for _, c := range suite.Only[*suite.Case](s.Selected) {
		if _, isKnown := s.layouts[c.ChartUnderTest]; !isKnown {
			folder, _, _ := strings.Cut(c.Folder, "/")
			layout, _ := c.Store.LayoutOf(folder)
			s.layouts[c.ChartUnderTest] = cmp.Or(layout, s.options.FirstLayout)
		}
	}
}

// snapshotOf returns what is to be stored of some documents.
func (s *Session) snapshotOf(owner string, settings content.Settings, documents []release.Document) (*snapshot.Snapshot, content.Stored) {
	stored := s.runner.Filter().Apply(settings, documents)
	return s.runner.Codec().New(owner, stored.Entries), stored
}

// storedOf lists the documents of a case's own snapshot. A release shares its crds folders with no other case, so it has them too.
func storedOf(c *suite.Case, in *lint.Input) []release.Document {
	if c.Declared != nil {
		return in.Documents
	}
	return in.Rendered.Documents
}

// compare holds a case's documents against its snapshot.
func (s *Session) compare(ctx context.Context, o *run.Outcome, in *lint.Input) {
	defer o.RecoverPanic()
	c, file := o.Case, s.fileOfCase(o.Case)
	current, stored := s.snapshotOf(c.Owner, c.Content, storedOf(c, in))
	s.ran.addMatched(stored.Matched)
	found, err := s.keeper.Reconcile(s.runner.Codec(), file, current)
	if err != nil { // the case has given its objects, so it is not broken
		o.Findings = append(o.Findings, run.Finding{Finding: rules.Failure(rules.SnapshotError, err)})
	}
	s.keepForRepacking(c, file, current, found)
	o.SnapshotState = found.State
	o.AddChanges(ctx, in, stored.InRender(found.Changes))
}

// render returns the snapshot that a case should have.
func (s *Session) render(ctx context.Context, c *suite.Case) (*snapshot.Snapshot, error) {
	in := s.runner.Render(ctx, run.Case{Case: c, Scope: run.Installable})
	if in.Err != nil {
		return nil, in.Err
	}
	if in.Rendered.Broken() {
		return nil, errors.New("the output of " + c.ID() + " does not parse")
	}
	current, _ := s.snapshotOf(c.Owner, c.Content, storedOf(c, in))
	return current, nil
}

// Snapshot returns the text that a case's snapshot should have, in the whole layout.
func (s *Session) Snapshot(ctx context.Context, c *suite.Case) (string, error) {
	current, err := s.render(ctx, c)
	if err != nil {
		return "", err
	}
	return current.Text(), nil
}

// SameSnapshot reports whether two texts are snapshots of equal objects, if they stand in the file of a case.
func (s *Session) SameSnapshot(c *suite.Case, a, b []byte) bool {
	var parsed []*snapshot.Snapshot
	for _, data := range [][]byte{a, b} {
		if file, err := source.Decode("", data); err == nil {
			if one, err := s.fileOfCase(c).Parse(s.runner.Codec(), file); err == nil {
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
		if c.Declared != nil {
			continue
		}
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

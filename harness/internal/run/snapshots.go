package run

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

func (s *Session) snapshotOf(owner string, documents []release.Document) *snapshot.Snapshot {
	entries := make([]snapshot.Entry, len(documents))
	for i, d := range documents {
		entries[i] = snapshot.Entry{Source: d.Output.Template.Name, Document: d.Document}
	}
	return s.caches().codec.New(owner, entries)
}

// compare holds a case's documents against its snapshot.
func (s *Session) compare(ctx context.Context, o *outcome, in rules.Input) {
	state, changes, err := s.reconcile(o.ChartUnderTest, o.SnapshotName(), s.snapshotOf(o.Owner, in.Rendered.Documents))
	if o.state = state; err != nil {
		o.findings = append(o.findings, placed{Finding: rules.Failure(rules.SnapshotError, err)})
	}
	o.addChanges(ctx, in, changes)
}

// reconcile compares a stored file with what it should hold and, in an update, makes it so.
func (s *Session) reconcile(subject *suite.ChartUnderTest, name string, current *snapshot.Snapshot) (result.SnapshotState, []diff.Change, error) {
	text, update := current.Text(), s.mayChange(subject, name)
	file, err := subject.Store.Read(name)
	switch {
	case err != nil:
		return "", nil, err
	case file == nil && !update:
		return result.SnapshotMissing, nil, nil
	case file == nil:
		return written(result.SnapshotCreated, nil, s.write(subject, name, text))
	case file.Text == text || strings.ReplaceAll(file.Text, "\r\n", "\n") == text:
		return result.SnapshotMatches, nil, nil
	}
	var changes []diff.Change
	stored, damage := s.caches().codec.Parse(file)
	if damage == nil && !stored.Equal(current) {
		changes = diff.Documents(stored.Documents(), current.Documents())
	}
	switch {
	case update && !s.steering.OnlyNew:
		if err := mayOverwrite(subject, file); err != nil {
			return "", nil, err
		}
		return written(result.SnapshotUpdated, changes, s.write(subject, name, text))
	case damage != nil:
		return "", nil, damage
	case !stored.Equal(current):
		return result.SnapshotDiffers, changes, nil
	}
	return result.SnapshotMatches, nil, nil
}

func (s *Session) mayChange(subject *suite.ChartUnderTest, name string) bool {
	if s.accepted == nil {
		return s.options.Update
	}
	_, accepted := slices.BinarySearch(s.accepted, filepath.ToSlash(subject.Store.Path(name)))
	return accepted
}

func (s *Session) write(subject *suite.ChartUnderTest, name, text string) error {
	if s.steering.DryRun {
		return nil
	}
	return subject.Store.Write(name, text)
}

func (s *Session) remove(orphan suite.Orphan) error {
	if s.steering.DryRun {
		return nil
	}
	if orphan.Twin != "" {
		return orphan.Store.Respell(orphan.Name, orphan.Twin)
	}
	return orphan.Store.Remove(orphan.Name)
}

func written(state result.SnapshotState, changes []diff.Change, err error) (result.SnapshotState, []diff.Change, error) {
	if err != nil {
		return "", nil, err
	}
	return state, changes, nil
}

func mayOverwrite(subject *suite.ChartUnderTest, file *source.File) error {
	header := snapshot.ReadHeader(file.Text)
	if err := header.Check(file); err != nil {
		return err
	}
	ownerPath := filepath.Join(subject.Anchor, header.Owner)
	if header.Owner != "" && header.Owner != subject.Owner && header.Owner != subject.ChartOwner && !suite.IsGone(ownerPath, file.Path) && !suite.SameTarget(ownerPath, subject.Chart) {
		return source.Errorf(file.At(1, 1), "the snapshot belongs to %s, and two cases cannot share a file; update that first, or delete the file", ownerPath)
	}
	return nil
}

// Snapshot returns the text that a case's snapshot should have.
func (s *Session) Snapshot(ctx context.Context, c *suite.Case) (string, error) {
	in, _, err := s.render(ctx, c)
	if err != nil {
		return "", err
	}
	return s.snapshotOf(c.Owner, in.Rendered.Documents).Text(), nil
}

// SameSnapshot reports whether two texts are snapshots of equal objects.
func (s *Session) SameSnapshot(a, b []byte) bool {
	var parsed []*snapshot.Snapshot
	for _, data := range [][]byte{a, b} {
		if file, err := source.Decode("", data); err == nil {
			if one, err := s.caches().codec.Parse(file); err == nil {
				parsed = append(parsed, one)
			}
		}
	}
	return len(parsed) == 2 && parsed[0].Equal(parsed[1])
}

// Finish adds to a result what concerns no single case: the CRDs of the charts that ran and, if asked
// for, orphans.
func (s *Session) Finish(r *result.Result, orphans bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.Cases()) == 0 {
		r.Errors = append(r.Errors, s.whyNoCase())
	}
	s.failUnfollowed(r)
	wanted, checked := map[string]bool{}, map[string]bool{}
	for _, c := range s.plan.Cases {
		wanted[source.Absolute(c.Store.Path(c.SnapshotName()))] = c.Snapshot && !s.unwanted[c]
		crds := source.Absolute(c.Store.Path(c.CRDSnapshot()))
		if s.ran[c.ChartUnderTest] == nil || !c.Snapshot || !s.leads() {
			wanted[crds] = wanted[crds] || !checked[crds]
		} else if !checked[crds] {
			checked[crds], wanted[crds] = true, s.finishChart(r, c)
		}
	}
	if orphans && (len(s.Cases()) > 0 || len(s.plan.Cases) == 0) {
		s.finishOrphans(r, wanted)
	}
	if r.Shard == nil {
		s.finishPolicy(r, s.extentOf(r))
	} else { // another shard may have what an ignore is for, so merge decides
		unused := result.New()
		s.finishPolicy(unused, s.extentOf(r))
		r.Shard.Unused = unused.Findings
	}
	arrange(r)
	failsRun := func(stored result.Snapshot) bool { return outOfPlace(stored.State) }
	if len(r.Errors) > 0 || slices.ContainsFunc(r.Snapshots, failsRun) {
		r.Status = result.Failed
	}
}

// failUnfollowed names the charts that the search has left behind a link.
func (s *Session) failUnfollowed(r *result.Result) {
	if !s.leads() {
		return
	}
	for _, err := range s.plan.Unfollowed() {
		r.Errors, r.Status = append(r.Errors, err.Error()), result.Failed
	}
}

func (s *Session) whyNoCase() string {
	if len(s.plan.Cases) > 0 {
		return "no case matches --run " + s.options.Run
	}
	return "there is no case to run: no chart, and no config with cases, in " + cmp.Or(strings.Join(s.options.Paths, ", "), "this folder")
}

func outOfPlace(state result.SnapshotState) bool {
	return state == result.SnapshotMissing || state == result.SnapshotDiffers || state == result.SnapshotOrphaned
}

func failRun(r *result.Result, c *suite.Case, f rules.Finding) {
	r.Findings, r.Status = append(r.Findings, publish(c.Chart, f)), result.Failed
}

// finishChart checks a chart's CRDs, and that its snapshots are not packaged. It reports whether a
// snapshot of CRDs should stay.
func (s *Session) finishChart(r *result.Result, c *suite.Case) bool {
	if name, inside := source.Within(c.Chart, c.Store.Path(c.SnapshotName())); inside && chart.IsPackaged(c.Chart, name) {
		folder := source.Relative(c.Chart, c.Store.Folder)
		failRun(r, c, rules.Finding{
			Rule: rules.SnapshotError, At: (&source.File{Path: filepath.Join(c.Chart, ".helmignore")}).Whole(),
			Message: "the snapshots lie inside the chart, so Helm would package them and store them in every release",
			Hint:    "Add the line /" + folder + "/ to .helmignore.",
		})
	}
	loaded, err := s.chart(c)
	if err != nil {
		return true
	}
	shipped := loaded.CRDs()
	if len(s.crdDocuments(shipped)) == 0 {
		return false
	}
	documents := s.installedCRDs(c, shipped)
	if slices.ContainsFunc(documents, release.Document.Broken) {
		return true // the cases report it
	}
	reconcile := s.reconcile
	if len(documents) == 0 {
		reconcile = s.reconcileEmpty
	}
	state, changes, err := reconcile(c.ChartUnderTest, c.CRDSnapshot(), s.snapshotOf(c.ChartOwner, documents))
	if err != nil {
		failRun(r, c, rules.Failure(rules.SnapshotError, err))
	} else if state != result.SnapshotMatches {
		stored := storedFile(c.ChartUnderTest, c.CRDSnapshot(), state)
		for i, site := range sitesOf(changes, documents) {
			at := rules.Place(context.Background(), site, rules.Input{Documents: documents})[0] // plain files need no render
			stored.Diffs = append(stored.Diffs, publishChange(c.Chart, s.newMask().Change(changes[i], nil), at))
		}
		r.Snapshots = append(r.Snapshots, stored)
	}
	return true
}

// reconcileEmpty is reconcile for a file that has nothing to hold, and so should not exist.
func (s *Session) reconcileEmpty(subject *suite.ChartUnderTest, name string, empty *snapshot.Snapshot) (result.SnapshotState, []diff.Change, error) {
	file, err := subject.Store.Read(name)
	if file == nil {
		return result.SnapshotMatches, nil, err
	}
	var changes []diff.Change
	stored, damage := s.caches().codec.Parse(file)
	if damage == nil {
		changes = diff.Documents(stored.Documents(), empty.Documents())
	}
	switch {
	case damage == nil && len(changes) == 0:
		return result.SnapshotMatches, nil, nil
	case !s.mayChange(subject, name) || s.steering.OnlyNew:
		return result.SnapshotDiffers, changes, damage
	}
	if err := mayOverwrite(subject, file); err != nil {
		return "", nil, err
	}
	return written(result.SnapshotRemoved, changes, s.remove(suite.Orphan{ChartUnderTest: subject, Name: name}))
}

func storedFile(subject *suite.ChartUnderTest, name string, state result.SnapshotState) result.Snapshot {
	return result.Snapshot{
		Path: filepath.ToSlash(subject.Store.Path(name)), State: state,
		Chart: filepath.ToSlash(subject.Chart), Config: filepath.ToSlash(subject.Config), Diffs: []result.Diff{},
	}
}

func (s *Session) finishOrphans(r *result.Result, wanted map[string]bool) {
	// A chart that does not load says nothing reliable about its cases.
	for _, c := range slices.Collect(maps.Values(s.ran)) {
		if _, err := s.chart(c); err != nil {
			s.plan.SkipPruning(c.ChartUnderTest)
		}
	}
	if s.options.Update && !s.steering.DryRun {
		s.plan.Tidy()
	}
	orphans, err := s.plan.Orphans(wanted)
	if err != nil {
		r.Errors = append(r.Errors, err.Error())
	}
	// Only the shard that ran a case knows that it has turned out to need no snapshot.
	needless := map[string]bool{}
	for c, unwanted := range s.unwanted {
		needless[c.SnapshotName()] = unwanted && c.Snapshot
	}
	for _, orphan := range orphans {
		if !s.filter.MatchString(orphan.ID) || !s.leads() && !needless[orphan.Name] {
			continue
		}
		state := result.SnapshotOrphaned
		if s.mayChange(orphan.ChartUnderTest, orphan.Name) && !s.steering.OnlyNew {
			if err := s.remove(orphan); err != nil {
				r.Errors = append(r.Errors, err.Error())
				continue
			}
			state = result.SnapshotRemoved
		}
		r.Snapshots = append(r.Snapshots, storedFile(orphan.ChartUnderTest, orphan.Name, state))
	}
}

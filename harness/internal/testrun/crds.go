package testrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/parallel"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// finishCRDs holds a chart's crds folders against their snapshot, which all its cases share. It reports whether that
// file should stay.
func (s *Session) finishCRDs(ctx context.Context, r *result.Result, c *suite.Case) bool {
	loaded, err := s.runner.Chart(c)
	if err != nil {
		return true
	}
	packaged := loaded.CRDs()
	if len(s.runner.CRDDocuments(ctx, packaged)) == 0 {
		return false
	}
	documents := s.installedCRDs(ctx, c, packaged)
	if ctx.Err() != nil {
		return true // a render that was stopped has not told what its case installs
	}
	if slices.ContainsFunc(documents, release.Document.Broken) {
		return true // the cases report it
	}
	if !s.runner.Options.NoCache { // CRDs are long, and each is written by itself
		parallel.Prewarm(ctx, s.runner.Workers, documents, func(d release.Document) { s.snapshotOf("", c.CRDContent, []release.Document{d}) })
	}
	current, kept := s.snapshotOf(c.ChartOwner, s.crdContent(c, documents), documents)
	var found snapshot.Comparison
	if file := fileOf(c.ChartUnderTest, c.CRDSnapshot()); len(kept.Entries) == 0 {
		found, err = s.keeper.ReconcileEmpty(s.runner.Codec(), file)
	} else {
		found, err = s.keeper.Reconcile(s.runner.Codec(), file, current)
	}
	found.Changes = kept.InRender(found.Changes)
	if err != nil {
		failRun(r, c, rules.Failure(rules.SnapshotError, err))
	} else if found.State != result.SnapshotMatches {
		stored, in := storedFile(c.ChartUnderTest, c.CRDSnapshot(), found.State), &lint.Input{Documents: documents}
		for i, target := range lint.TargetsOfChanges(found.Changes, documents) {
			change := s.runner.Options.NewMask().Change(found.Changes[i], nil)
			stored.Diffs = append(stored.Diffs, verdict.PublishChange(c.Chart, change, lint.Locate(ctx, in, target)))
		}
		r.Snapshots = append(r.Snapshots, stored)
	}
	return true
}

// crdContent says what is stored of a chart's CRDs. All its configs share that file, so it holds everything unless they
// agree on what to leave out.
func (s *Session) crdContent(c *suite.Case, documents []release.Document) content.Settings {
	cases := suite.Only[*suite.Case](s.Plan.Entries)
	if !c.CRDContent.KeepsAll() {
		family, _ := s.family(c)
		cases = append(cases, family...)
	}
	own, _ := s.snapshotOf("", c.CRDContent, documents)
	agreed, seen := c.CRDContent, map[*suite.ChartUnderTest]bool{}
	for _, other := range cases {
		if seen[other.ChartUnderTest] || !other.Snapshot || other.Folder != c.Folder || source.Absolute(other.Store.Folder) != source.Absolute(c.Store.Folder) {
			continue
		}
		seen[other.ChartUnderTest] = true
		wanted, kept := s.snapshotOf("", other.CRDContent, documents)
		s.ran.addMatched(kept.Matched)
		if !wanted.Equal(own) {
			agreed = content.Settings{}
		}
	}
	return agreed
}

// family lists the cases of a chart from all its configs. If those cannot be read, it lists the plan's and reports false.
func (s *Session) family(c *suite.Case) (cases []*suite.Case, isComplete bool) {
	if family, err := s.Plan.Family(c.ChartUnderTest); err == nil {
		return family, true
	}
	return slices.DeleteFunc(suite.Only[*suite.Case](s.Plan.Entries), func(other *suite.Case) bool { return other.Chart != c.Chart }), false
}

// installedCRDs returns those of a chart's CRDs that one of its cases installs. While a case cannot tell, a
// CRD that is stored stays.
func (s *Session) installedCRDs(ctx context.Context, c *suite.Case, packaged []chart.CRDFile) []release.Document {
	names, certain := s.installedNames(ctx, c, packaged)
	var stored map[string]bool
	if !certain {
		stored = s.storedCRDs(c.ChartUnderTest)
	}
	var documents []release.Document
	for _, crd := range packaged {
		name, installed := names[crdKey(c, crd)]
		crd.Name = cmp.Or(name, crd.Name)
		for _, d := range s.runner.CRDDocuments(ctx, []chart.CRDFile{crd}) {
			if installed || stored[snapshot.IDOf(d.Data)] {
				documents = append(documents, d)
			}
		}
	}
	return documents
}

// installedNames gives, by crdKey, the name under which the first case installs each file. It asks the cases
// of all configs, whichever of them run, and reports whether they could all tell.
func (s *Session) installedNames(ctx context.Context, c *suite.Case, packaged []chart.CRDFile) (names map[string]string, certain bool) {
	names = map[string]string{}
	open := map[string]bool{}
	for _, crd := range packaged {
		if key := crdKey(c, crd); strings.HasPrefix(key, "crds/") {
			names[key] = crd.Name // every case installs the chart's own
		} else {
			open[key] = true
		}
	}
	if len(open) == 0 {
		return names, true
	}
	family, certain := s.family(c)
	for _, other := range family {
		if len(open) == 0 {
			break
		}
		if other.Chart != c.Chart && !suite.SameTarget(other.Chart, c.Chart) || isMeantToFail(other) {
			continue
		}
		installed, err := s.crdsOf(ctx, other)
		certain = certain && err == nil
		for _, crd := range installed {
			if key := crdKey(other, crd); open[key] {
				names[key] = crd.Name
				delete(open, key)
			}
		}
	}
	return names, certain
}

// crdKey is the same for a file under every alias of its subchart, and by every way to the case's chart.
func crdKey(c *suite.Case, crd chart.CRDFile) string { return source.Relative(c.Chart, crd.File.Path) }

// crdsOf lists what a case installs, which is nothing if it is skipped.
func (s *Session) crdsOf(ctx context.Context, c *suite.Case) (files []chart.CRDFile, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the case reports it when it runs
			err = fmt.Errorf("%v", cause)
		}
	}()
	if c.Optional && !suite.Exists(c.Store.Path(c.SnapshotName())) {
		if run.MaySkip(c, s.runner.Render(ctx, run.Case{Case: c, Scope: run.Installable}).Err) {
			return nil, nil
		}
	}
	rel, err := s.runner.Release(c)
	if err != nil {
		return nil, err
	}
	return rel.CRDs(), nil
}

// isMeantToFail reports whether a case expects Helm to refuse it, and so installs nothing.
func isMeantToFail(c *suite.Case) bool {
	return slices.ContainsFunc(c.Asserts, (*assert.Assertion).ExpectsFailure) ||
		slices.ContainsFunc(c.Expect, func(e suite.Expectation) bool {
			rule, err := rules.Find(e.Rule)
			return err == nil && rule.Fatal
		})
}

// storedCRDs names the objects in a chart's snapshot of CRDs. Comparing that file reports its faults.
func (s *Session) storedCRDs(tested *suite.ChartUnderTest) map[string]bool {
	ids := map[string]bool{}
	if file, _ := tested.Store.Read(tested.CRDSnapshot()); file != nil {
		if stored, err := fileOf(tested, tested.CRDSnapshot()).Parse(s.runner.Codec(), file); err == nil {
			for _, d := range stored.Documents() {
				ids[snapshot.IDOf(d.Data)] = true
			}
		}
	}
	return ids
}

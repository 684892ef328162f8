package testrun

import (
	"context"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/safefile"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// An audit looks for ignores, baseline entries and masks that have matched nothing. One is only unused if the run could
// have had its finding, so most of the work is in telling that.
type audit struct {
	*extent
	tracker *suppress.Tracker
}

func (s *Session) newAudit(r *result.Result) *audit {
	return &audit{s.newExtent(r), s.verdicts.Suppressions}
}

// report adds what is unused to a result, and writes the baselines under --write-baseline.
func (a *audit) report(ctx context.Context, r *result.Result) {
	for _, entries := range groupEntries(a.plan.Entries, func(c *suite.Case) string { return c.Config }) {
		a.checkIgnores(ctx, r, entries)
		a.checkMasks(r, entries)
	}
	for _, entries := range groupEntries(a.plan.Entries, func(c *suite.Case) string { return a.absolute(c.Chart) }) {
		a.checkComments(ctx, r, entries)
	}
	for _, entries := range groupEntries(a.plan.Entries, a.baselineOf) {
		a.checkBaseline(ctx, r, entries)
	}
}

func (a *audit) baselineOf(c *suite.Case) string { return a.absolute(a.runner.Options.BaselineOf(c)) }

// groupEntries gathers the entries that share a key, in the order of their first. It leaves out the key "".
func groupEntries(entries []suite.Entry, key func(*suite.Case) string) [][]suite.Entry {
	var groups [][]suite.Entry
	index := map[string]int{}
	for _, entry := range entries {
		name := key(entry.Installation())
		if name == "" {
			continue
		}
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], entry)
	}
	return groups
}

const matchesNothing = "this ignore matches no finding"

// checkIgnores takes the entries of one config.
func (a *audit) checkIgnores(ctx context.Context, r *result.Result, entries []suite.Entry) {
	c := entries[0].Installation()
	if !c.Whole || !a.plain || !a.ran.all(entries) {
		return
	}
	for _, ignore := range c.Policy.Ignores {
		isInherited := slices.Contains(c.Extended, ignore.At.File.Path) // so other charts may need it
		if !isInherited && !a.tracker.IsUsed(ignore.At) && a.ranRules(ignore.Rules, entries) && a.hadSchemas(ctx, ignore.Rules, entries, ignore.MayConcern) {
			a.reportUnused(r, c, ignore.At, result.Warning, matchesNothing)
		}
	}
}

// checkMasks takes the entries of one config.
func (a *audit) checkMasks(r *result.Result, entries []suite.Entry) {
	if !entries[0].Installation().Whole || !a.plain || !a.ran.all(entries) {
		return
	}
	reported := map[*content.Pattern]bool{}
	for _, c := range suite.Only[*suite.Case](entries) {
		for _, p := range c.Content.Patterns() {
			// Other charts may need what is inherited.
			if c.Snapshot && !a.ran.matched[p] && !reported[p] && !slices.Contains(c.Extended, p.At.File.Path) {
				reported[p] = true
				a.reportFinding(r, c, lint.Finding{Rule: rules.UnusedMask, At: lint.Target{Place: p.At}, Message: p.Unmatched})
			}
		}
	}
}

// checkComments takes the entries of one chart.
func (a *audit) checkComments(ctx context.Context, r *result.Result, entries []suite.Entry) {
	i := slices.IndexFunc(entries, func(entry suite.Entry) bool { return a.ran.charts[entry.Installation().ChartUnderTest] != nil })
	if i < 0 {
		return
	}
	c := entries[i].Installation()
	loaded, err := a.runner.Chart(c)
	if err != nil || c.Declared != nil { // a release reaches only a part of its chart
		return
	}
	own, _ := loaded.Sources()
	for _, file := range own {
		for _, comment := range a.tracker.Comments(file) {
			switch {
			case comment.Problem != "":
				a.reportUnused(r, c, comment.At, result.Warning, "this ignore has no effect: "+comment.Problem)
			case !a.tracker.IsUsed(comment.At) && a.plain && a.isUnused(ctx, comment, entries) && a.isUnusedByParents(ctx, comment, c.ChartUnderTest):
				a.reportUnused(r, c, comment.At, result.Warning, matchesNothing)
			}
		}
	}
}

// isUnused reports whether the entries of one chart are all that it has, and none needs a comment or a copy of it.
func (a *audit) isUnused(ctx context.Context, comment *suppress.Comment, entries []suite.Entry) bool {
	c := entries[0].Installation()
	uses := func(entry suite.Entry) bool { return a.tracker.IsUsedBy(entry.Installation().Chart, comment) }
	sameChart := func(other *suite.Case) bool { return suite.SameTarget(other.Chart, c.Chart) }
	anyObject := func(_, _ string) bool { return true }
	testNeeds := func(test *suite.Test) bool { return a.testNeeds(ctx, test, comment) }
	return !slices.ContainsFunc(entries, uses) && a.ran.all(entries) && a.ranRules(comment.Rules, entries) && a.hasFamily(c, sameChart) &&
		a.hadSchemas(ctx, comment.Rules, entries, anyObject) && !slices.ContainsFunc(suite.Only[*suite.Test](entries), testNeeds)
}

// isUnusedByParents is isUnused for each chart that renders one as a subchart, with values of its own.
func (a *audit) isUnusedByParents(ctx context.Context, comment *suppress.Comment, tested *suite.ChartUnderTest) bool {
	return !slices.ContainsFunc(a.plan.Parents(tested), func(parent string) bool {
		entries := slices.DeleteFunc(slices.Clone(a.plan.Entries), func(entry suite.Entry) bool { return !suite.SameTarget(entry.Installation().Chart, parent) })
		return len(entries) == 0 || !a.isUnused(ctx, comment, entries)
	})
}

// testNeeds reports whether `unittest --rules` has a finding for a comment. Under `test` no rule sees the
// values of a suite's tests.
func (a *audit) testNeeds(ctx context.Context, test *suite.Test, comment *suppress.Comment) bool {
	return test.Err == nil && a.isOwn(test) && slices.ContainsFunc(a.findingsOfTest(ctx, test), func(f run.Finding) bool {
		return slices.ContainsFunc(f.Places(), func(at source.Place) bool {
			return slices.ContainsFunc(a.tracker.Comments(at.File), func(found *suppress.Comment) bool {
				return found.Covers(f.Rule.ID, at) && found.Same(comment)
			})
		})
	})
}

// checkBaseline takes the entries that share one baseline.
func (a *audit) checkBaseline(ctx context.Context, r *result.Result, entries []suite.Entry) {
	path, writing := a.runner.Options.BaselineOf(entries[0].Installation()), a.runner.Options.WriteBaseline
	stored, _ := a.tracker.Baseline(path) // a broken one has ended the run
	if stored == nil {
		return
	}
	shares := func(other *suite.Case) bool { return a.baselineOf(other) == a.absolute(path) }
	complete := map[string][]suite.Entry{}
	for _, ofChart := range groupEntries(entries, func(c *suite.Case) string { return c.Folder }) {
		if a.ran.all(ofChart) {
			complete[ofChart[0].Installation().Folder] = ofChart
		}
	}
	updated := maps.Clone(stored)
	for _, known := range stored.Sorted() {
		ofChart, stillThere := complete[known.Chart], a.tracker.HasMatched(path, known)
		if ofChart == nil || stillThere && !writing || !a.couldFind(ctx, known, stored[known], stillThere, ofChart) || !a.hasFamily(ofChart[0].Installation(), shares) {
			continue
		}
		delete(updated, known) // what is still there comes back as this run has seen it
		if !writing {
			a.reportUnused(r, ofChart[0].Installation(), stored[known].At, result.Note, "this finding is gone, so the baseline no longer needs it")
		}
	}
	if !writing {
		return
	}
	for known, entry := range a.tracker.Seen(path) {
		entry.Flags = a.flags
		updated[known] = updated[known].With(entry)
	}
	if ctx.Err() == nil { // renders that were stopped have not told which entries are still needed
		verdict.Fail(r, safefile.Write(path, updated.Text()))
	}
}

func (a *audit) reportUnused(r *result.Result, c *suite.Case, at source.Place, severity result.Severity, message string) {
	a.reportFinding(r, c, lint.Finding{Rule: rules.UnusedIgnore, Severity: severity, At: lint.Target{Place: at}, Message: message})
}

func (a *audit) reportFinding(r *result.Result, c *suite.Case, f lint.Finding) {
	f.Severity = c.Policy.Severity(&f)
	if f.Severity == suppress.Off {
		return
	}
	r.Findings = append(r.Findings, verdict.Publish(c.Chart, f))
	if slices.Contains(a.runner.Options.Failing(), f.Severity) {
		r.Status = result.Failed
	}
}

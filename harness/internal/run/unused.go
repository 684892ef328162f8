package run

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

func (s *Session) casesWhere(test func(*suite.Case) bool) []*suite.Case {
	return slices.DeleteFunc(slices.Clone(s.plan.Cases), func(c *suite.Case) bool { return !test(c) })
}

// groupCases gathers the cases that share a key, in the order of their first. It leaves out the key "".
func groupCases(cases []*suite.Case, key func(*suite.Case) string) [][]*suite.Case {
	var groups [][]*suite.Case
	index := map[string]int{}
	for _, c := range cases {
		name := key(c)
		if name == "" {
			continue
		}
		if _, seen := index[name]; !seen {
			index[name] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[name]] = append(groups[index[name]], c)
	}
	return groups
}

// finishPolicy reports the ignores and baseline entries that nothing matched, and writes baselines.
func (s *Session) finishPolicy(r *result.Result, e *extent) {
	for _, cases := range groupCases(s.plan.Cases, func(c *suite.Case) string { return c.Config }) {
		s.finishIgnores(r, e, cases)
	}
	for _, cases := range groupCases(s.plan.Cases, func(c *suite.Case) string { return e.absolute(c.Chart) }) {
		s.finishComments(r, e, cases)
	}
	for _, cases := range groupCases(s.plan.Cases, func(c *suite.Case) string { return e.absolute(s.baselinePath(c)) }) {
		s.finishBaseline(r, e, cases)
	}
}

const matchesNothing = "this ignore matches no finding"

func (s *Session) finishIgnores(r *result.Result, e *extent, cases []*suite.Case) {
	c := cases[0]
	if !c.Whole || !e.plain || !e.ranAll(cases) {
		return
	}
	for _, ignore := range c.Policy.Ignores {
		if !s.used[placeID(ignore.At)] && e.ranRules(ignore.Rules, cases) && e.hadSchemas(ignore.Rules, cases, ignore.MayConcern) {
			s.reportUnused(r, c, rules.Finding{At: ignore.At, Message: matchesNothing})
		}
	}
}

func (s *Session) finishComments(r *result.Result, e *extent, cases []*suite.Case) {
	i := slices.IndexFunc(cases, func(c *suite.Case) bool { return s.ran[c.ChartUnderTest] != nil })
	if i < 0 {
		return
	}
	c := cases[i]
	loaded, err := s.chart(c)
	if err != nil {
		return
	}
	own, _ := loaded.Sources()
	for _, file := range own {
		for _, comment := range s.commentsIn(file) {
			switch {
			case comment.Problem != "":
				s.reportUnused(r, c, rules.Finding{At: comment.At, Message: "this ignore has no effect: " + comment.Problem})
			case !s.used[placeID(comment.At)] && e.plain && e.isUnused(comment, cases) && e.isUnusedByParents(comment, c.ChartUnderTest):
				s.reportUnused(r, c, rules.Finding{At: comment.At, Message: matchesNothing})
			}
		}
	}
}

// isUnused reports whether the cases of one chart are all that it has, and none needs a comment or a copy of it.
func (e *extent) isUnused(comment *suppress.Comment, cases []*suite.Case) bool {
	c := cases[0]
	uses := func(other *suite.Case) bool { return e.usedBy[commentUse{other.Chart, keyOfComment(comment)}] }
	sameChart := func(other *suite.Case) bool { return suite.SameTarget(other.Chart, c.Chart) }
	anyObject := func(_, _ string) bool { return true }
	return !slices.ContainsFunc(cases, uses) && e.ranAll(cases) && e.ranRules(comment.Rules, cases) &&
		e.hasFamily(c, sameChart) && e.hadSchemas(comment.Rules, cases, anyObject) && !e.testsNeed(comment, cases)
}

// isUnusedByParents is isUnused for each chart that renders a subject as a subchart, with values of its own.
func (e *extent) isUnusedByParents(comment *suppress.Comment, subject *suite.ChartUnderTest) bool {
	return !slices.ContainsFunc(e.plan.Parents(subject), func(parent string) bool {
		cases := e.casesWhere(func(c *suite.Case) bool { return suite.SameTarget(c.Chart, parent) })
		return len(cases) == 0 || !e.isUnused(comment, cases)
	})
}

func (s *Session) reportUnused(r *result.Result, c *suite.Case, f rules.Finding) {
	f.Rule = rules.UnusedIgnore
	if published := publish(c.Chart, f); adjust(c, &f, &published) {
		r.Findings = append(r.Findings, published)
		if slices.Contains(s.failing, published.Severity) {
			r.Status = result.Failed
		}
	}
}

// finishBaseline takes the cases that share one baseline.
func (s *Session) finishBaseline(r *result.Result, e *extent, cases []*suite.Case) {
	path := s.baselinePath(cases[0])
	stored, _ := s.baseline(cases[0]) // a broken one has ended the run
	if stored == nil {
		return
	}
	seen, updated := s.seen[source.Absolute(path)], maps.Clone(stored)
	shares := func(other *suite.Case) bool { return e.absolute(s.baselinePath(other)) == e.absolute(path) }
	complete := map[string][]*suite.Case{}
	for _, ofChart := range groupCases(cases, func(c *suite.Case) string { return c.Folder }) {
		if e.ranAll(ofChart) {
			complete[ofChart[0].Folder] = ofChart
		}
	}
	for _, known := range stored.Sorted() {
		ofChart := complete[known.Chart]
		stillThere := s.matched[baselineKey{source.Absolute(path), known}]
		if ofChart == nil || stillThere && !s.options.WriteBaseline || !e.couldFind(known, stored[known], stillThere, ofChart) || !e.hasFamily(ofChart[0], shares) {
			continue
		}
		delete(updated, known) // what is still there comes back as this run has seen it
		if !s.options.WriteBaseline {
			s.reportUnused(r, ofChart[0], rules.Finding{Severity: result.Note, At: stored[known].At, Message: "this finding is gone, so the baseline no longer needs it"})
		}
	}
	if !s.options.WriteBaseline {
		return
	}
	for known, entry := range seen {
		entry.Flags = e.flags
		updated[known] = updated[known].With(entry)
	}
	if err := (snapshot.Store{Folder: filepath.Dir(path)}).Write(filepath.Base(path), updated.Text()); err != nil {
		r.Errors = append(r.Errors, err.Error())
	}
}

// couldFind reports whether the run would have had an entry's findings, if its chart's cases still had them.
func (e *extent) couldFind(known suppress.Known, entry suppress.Entry, found bool, cases []*suite.Case) bool {
	if entry.Flags != e.flags || !e.ranRule(known.Rule, cases) {
		return false
	}
	if found || !known.Format1 {
		return true
	}
	// Format 1 does not say whether a server or a schema from a flag had a part in the finding.
	ids := []string{known.Rule}
	return e.ranRules(ids, cases) && e.hadSchemas(ids, cases, func(_, object string) bool { return object == known.Object })
}

package run

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/rules"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// sawEverything reports whether the run is the one that a chart's ignores were written for: all of its
// cases, with no flag that changes what they render.
func (s *Session) sawEverything(cases []*suite.Case) bool {
	o := s.options
	narrowed := o.KubeVersion != "" || o.Helm != 0 && (o.Helm == 4 || slices.ContainsFunc(cases, func(c *suite.Case) bool { return c.BothHelms })) ||
		len(slices.Concat(o.Values, o.Set, o.SetString, o.SetJSON, o.SetFile, o.SetLiteral, o.APIVersions)) > 0
	return !narrowed && !slices.ContainsFunc(cases, func(c *suite.Case) bool {
		_, ran := s.unwanted[c]
		return !ran || s.unjudged[c.Subject]
	})
}

func (s *Session) casesWhere(test func(*suite.Case) bool) []*suite.Case {
	return slices.DeleteFunc(slices.Clone(s.plan.Cases), func(c *suite.Case) bool { return !test(c) })
}

// finishPolicy reports the ignores and baseline entries that nothing matched, and writes baselines.
func (s *Session) finishPolicy(r *result.Result) {
	done := map[string]bool{}
	first := func(what, name string) bool {
		defer func() { done[what+name] = true }()
		return name != "" && !done[what+name]
	}
	for _, c := range s.plan.Cases {
		if first("config", c.Config) && c.Whole && s.sawEverything(s.casesWhere(func(other *suite.Case) bool { return other.Config == c.Config })) {
			for _, ignore := range c.Policy.Ignores {
				if !s.used[placeID(ignore.At)] && s.knowsRules(ignore.Rules) {
					s.reportUnused(r, c, rules.Finding{At: ignore.At, Message: "this ignore matches no finding"})
				}
			}
		}
		if first("chart", c.Chart) && s.ran[c.Subject] != nil {
			s.finishComments(r, c)
		}
		if first("baseline", s.baselinePath(c)) {
			s.finishBaseline(r, c)
		}
	}
}

// knowsRules is false where an ignore is for a custom rule that only `go test` runs.
func (s *Session) knowsRules(ids []string) bool {
	return !slices.ContainsFunc(ids, func(id string) bool {
		return rules.IsCustomID(id) && !slices.ContainsFunc(s.options.Rules, func(rule rules.Custom) bool { return rule.ID == id })
	})
}

func (s *Session) casesOfChart(c *suite.Case) []*suite.Case {
	return s.casesWhere(func(other *suite.Case) bool { return other.Chart == c.Chart })
}

func (s *Session) finishComments(r *result.Result, c *suite.Case) {
	loaded, err := s.chart(c)
	if err != nil {
		return
	}
	own, _ := loaded.Sources()
	for _, file := range own {
		for _, comment := range s.commentsIn(file) {
			if comment.Problem != "" {
				s.reportUnused(r, c, rules.Finding{At: comment.At, Message: "this ignore has no effect: " + comment.Problem})
			} else if !s.used[placeID(comment.At)] && s.knowsRules(comment.Rules) && s.sawEverything(s.casesOfChart(c)) {
				s.reportUnused(r, c, rules.Finding{At: comment.At, Message: "this ignore matches no finding"})
			}
		}
	}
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

func (s *Session) finishBaseline(r *result.Result, c *suite.Case) {
	path := s.baselinePath(c)
	stored, _ := s.baseline(c) // a broken one has ended the run
	updated := maps.Clone(stored)
	for _, known := range stored.Sorted() {
		if _, stillThere := s.seen[path][known]; stillThere || !s.knowsRules([]string{known.Rule}) {
			continue
		}
		if cases := s.casesWhere(func(other *suite.Case) bool { return other.Folder == known.Chart }); len(cases) > 0 && s.sawEverything(cases) {
			delete(updated, known)
			if !s.options.WriteBaseline {
				s.reportUnused(r, cases[0], rules.Finding{Severity: result.Note, At: stored[known], Message: "this finding is gone, so the baseline no longer needs it"})
			}
		}
	}
	if s.options.WriteBaseline && updated != nil {
		maps.Copy(updated, s.seen[path])
		if err := (snapshot.Store{Folder: filepath.Dir(path)}).Write(filepath.Base(path), updated.Text()); err != nil {
			r.Errors = append(r.Errors, err.Error())
		}
	}
}

package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/source"
)

var severities = []result.Severity{result.Error, result.Warning, result.Note}

// gather records one finding for each cause in the search's outcome. It returns the reports of errors and warnings.
func (s *search) gather(ctx context.Context, hide verdict.FlagMask) (serious []report) {
	for i := range s.reports {
		r := &s.reports[i]
		if s.noteOptionalObject(r); r.Level() == result.Warning && s.isForeign(r.Finding.Finding) {
			r.Severity = result.Note // no commit to this repository mends it
		}
	}
	// A field that is misspelt or misplaced is missing too.
	all := slices.Clone(s.reports)
	s.reports = slices.DeleteFunc(s.reports, func(r report) bool {
		return r.Rule == rules.MissingField && r.At.Object != nil && len(r.trigger.Settings) > 0 && slices.ContainsFunc(all, func(other report) bool {
			return other.Rule == rules.UnknownField && other.At.Object != nil && other.At.Object.ID() == r.At.Object.ID() &&
				other.trigger.String() == r.trigger.String() && other.At.Path.Parent().Equal(r.At.Path.Parent())
		})
	})
	slices.SortStableFunc(s.reports, func(a, b report) int {
		return cmp.Or(slices.Index(severities, a.Level())-slices.Index(severities, b.Level()), len(a.trigger.Settings)-len(b.trigger.Settings))
	})
	var kept []*report
	byCause := map[string]*report{}
	suppressions := verdict.NewAggregator(s.runner)
	for _, r := range s.reports {
		causes := s.causesOf(r)
		// An ignore of one place says nothing of the others.
		if r.isIgnored = suppressions.IsIgnored(ctx, s.base, r.Finding); r.isIgnored {
			causes = []string{"ignored " + causes[0]}
		}
		if i := slices.IndexFunc(causes, func(cause string) bool { return byCause[cause] != nil }); i >= 0 {
			if first := byCause[causes[i]]; first.Message == r.Message && !r.isIgnored {
				first.Relate(r.At.Place, "the same here")
			} else if r.Level() != result.Note && !r.isIgnored {
				first.Relate(r.At.Place, "also: %s", r.Message)
			}
			continue
		}
		kept = append(kept, &r)
		for _, cause := range causes {
			byCause[cause] = &r
		}
	}
	for _, r := range kept {
		if r.trigger.Start != nil {
			r.Hint += "\nReproduce with: " + s.Command(r.trigger, s.runner.Flags, hide)
			if len(r.trigger.Start.Fixtures) > 0 {
				r.Hint += "\nThat command lacks the config's lookup objects. --save writes a case that has them."
			}
			r.When = r.trigger.conditions()
			if r.Level() != result.Note && !r.isIgnored {
				serious = append(serious, *r)
			}
		}
		s.base.Findings = append(s.base.Findings, r.Finding)
	}
	notValidated := map[string]bool{}
	for _, seen := range s.seen {
		for _, kind := range seen.notValidated {
			notValidated[kind] = true
		}
	}
	s.base.NotValidated = slices.Collect(maps.Keys(notValidated))
	return serious
}

// coverage also has that of the repository's own subcharts.
func (s *search) coverage() result.Coverage {
	for _, branch := range s.analysis.Branches {
		if _, hasRun := s.reach.blocks[branch.Block]; !hasRun && branch.Block.Arm != engine.Body {
			s.tally.AddCondition(branch.Block, branch.Condition.Values())
		}
	}
	c := s.tally.Report()
	seen := map[string]bool{}
	for _, part := range s.parts[1:] {
		if part.IsOwn && !seen[part.Folder] {
			seen[part.Folder] = true
			c.Subcharts = append(c.Subcharts, s.tally.ReportFiles(part))
		}
	}
	return c
}

// noteUnexplored says what the search has not checked.
func (s *search) noteUnexplored() {
	isAtFault := func(file *source.File) bool {
		return slices.ContainsFunc(s.reports, func(r report) bool {
			return r.IsFatal() && slices.ContainsFunc(r.Places(), func(at source.Place) bool { return isSameFile(at.File, file) })
		})
	}
	for _, part := range s.parts {
		for _, file := range part.Templates {
			if _, writes := s.analysis.Kinds[file]; writes && !s.reach.written[file.Path] && !isAtFault(file) && !strings.HasSuffix(file.Path, "NOTES.txt") {
				s.noteUnchecked(lint.Finding{
					At: lint.Target{Place: file.Whole()}, Message: "this template never rendered, so nothing in it is checked",
					Hint: "Add a case whose values reach it. The search then starts from that case too.",
				})
			}
		}
	}
	if len(s.unjudged)+s.untried > 0 {
		message := fmt.Sprintf("the budget ended with %d of the experiments not tried, and %d of the possible faults not judged", s.untried, len(s.unjudged))
		s.noteUnchecked(lint.Finding{Message: message, Hint: "Raise --budget."})
	}
}

func (s *search) noteUnchecked(f lint.Finding) {
	f.Rule = rules.Unexplored
	s.reports = append(s.reports, report{Finding: run.Finding{Finding: f}})
}

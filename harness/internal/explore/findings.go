package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
)

var severities = []result.Severity{result.Error, result.Warning, result.Note}

// gather records one finding for each cause in the search's outcome. It returns the reports of errors and warnings.
func (s *search) gather(hide verdict.FlagMask) (serious []report) {
	for i := range s.reports {
		r := &s.reports[i]
		if s.noteOptionalObject(r); r.Level() == result.Warning && s.isForeign(r.Finding.Finding) {
			r.Severity = result.Note // no commit to this repository mends it
		}
	}
	slices.SortStableFunc(s.reports, func(a, b report) int {
		return cmp.Or(slices.Index(severities, a.Level())-slices.Index(severities, b.Level()), len(a.trigger.Settings)-len(b.trigger.Settings))
	})
	var kept []*report
	byCause := map[string]*report{}
	for _, r := range s.reports {
		causes := s.causesOf(r)
		if i := slices.IndexFunc(causes, func(cause string) bool { return byCause[cause] != nil }); i >= 0 {
			if first := byCause[causes[i]]; first.Message == r.Message {
				first.Relate(r.At.Place, "the same here")
			} else if r.Level() != result.Note {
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
			r.When = r.trigger.conditions()
			if r.Level() != result.Note {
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

// causesOf lists keys for a finding. Two findings that share one have the same cause, so one change mends both.
func (s *search) causesOf(r report) []string {
	line := r.Message
	if at := r.At.Place; at.File != nil {
		line = fmt.Sprint(at.File.Path, ":", at.Line())
	}
	causes := []string{fmt.Sprint("line ", r.Rule.ID, line, r.At.Path.Last().Key)}
	if r.trigger.Start == nil {
		return causes
	}
	trigger := r.trigger.without(func(own Setting) bool { return s.root.Model.has(own.equal) })
	if r.At.Place.Line() > 0 && r.At.Object != nil && len(trigger.Settings) > 0 {
		causes = append(causes, fmt.Sprint("settings ", briefly(trigger), line))
	}
	if samples := trigger.without(func(own Setting) bool { return !own.isMadeUp() }); len(samples.Settings) > 0 && r.At.Place.File != nil {
		causes = append(causes, fmt.Sprint("samples ", r.Rule.ID, briefly(samples), r.At.Place.File.Path))
		if r.Rule == rules.EmptySelector {
			causes = append(causes, "selectors "+briefly(samples))
		}
	}
	for _, own := range trigger.Settings {
		switch {
		case own.Confidence == sample.Documented && r.Cause.Value.HasPrefix(own.Path) && !r.Cause.TemplateText: // often copied from section to section
			causes = append(causes, fmt.Sprint("example ", r.Rule.ID, sample.JSON(own.Value)))
		case own.Purpose == sample.TemplateText, r.Rule == rules.UnevenSetting && own.isMadeUp():
			causes = append(causes, fmt.Sprint("setting ", r.Rule.ID, own.Path))
		}
	}
	version, hasVersion := trigger.setting(KubeVersion)
	switch name, _ := trigger.setting(ReleaseName); {
	case name.Text() == longestReleaseName:
		causes = append(causes, "long name")
	case r.Rule == rules.MissingCompanion, r.Rule == rules.ConflictingSettings, r.Rule == rules.ExternalObject, r.Rule == rules.OldestKubernetes:
		causes = append(causes, "note "+r.Message)
	case r.Rule == rules.TemplateError && r.Cause.TemplateLogic && r.At.Place.File != nil:
		causes = append(causes, fmt.Sprint("error ", r.At.Place.File.Path, r.Message))
	case r.Rule == rules.TemplateError:
		causes = append(causes, "error "+r.Message)
	case r.Rule == rules.MissingField && r.At.Object != nil && len(trigger.Settings) > 0:
		causes = append(causes, fmt.Sprint("fields ", trigger, r.At.Object, r.At.Path[:max(slices.IndexFunc(r.At.Path, func(step fieldpath.Step) bool { return step.IsIndex })+1, min(len(r.At.Path), 2))]))
	case r.Rule == rules.ValuesSchema && r.Cause.Value != nil: // a schema that is made from the defaults has many
		causes = append(causes, "schema types")
	case r.Cause.Absent.Name != "":
		causes = append(causes, fmt.Sprint("object ", trigger, r.Cause.Absent))
	case hasVersion && (r.Rule == rules.APIUnavailable || r.Rule == rules.UnknownField):
		causes = append(causes, fmt.Sprint("version ", r.Rule.ID, version))
	case r.Rule == rules.DuplicateKey && r.At.Object != nil:
		causes = append(causes, fmt.Sprint("keys ", trigger, r.At.Object, r.At.Path.Parent()))
	case r.Rule == rules.NotesCommand:
		causes = append(causes, "command "+r.Message)
	case r.Rule == rules.APIUnavailable && r.At.Object != nil:
		causes = append(causes, fmt.Sprint("API ", trigger, r.At.Object.Type()))
	case r.Rule == rules.StaleLiteral:
		causes = append(causes, fmt.Sprint("literal ", r.Cause.Value))
	case r.Rule == rules.ValuesSchema, r.Rule == rules.MisspeltKey, r.Rule == rules.UnreadValue, r.Rule == rules.UndeclaredValue:
		causes = append(causes, fmt.Sprint("value ", r.Rule.ID, r.At.Path))
	}
	return causes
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
			c.Subcharts = append(c.Subcharts, s.tally.ReportFiles(part.Folder, part.Templates))
		}
	}
	return c
}

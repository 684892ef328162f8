package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
)

// causesOf lists keys for a finding. Two findings that share one have the same cause. The first is that of its line.
func (s *search) causesOf(r report) []string {
	file, line := "", r.Message
	if at := r.At.Place; at.File != nil {
		file, line = at.File.Path, fmt.Sprint(at.File.Path, ":", at.Line())
	}
	rule := r.Rule
	if rule == rules.Indent { // which a misplaced field is only with some values
		rule = rules.UnknownField
	}
	causes := []string{causeKey("line", rule.ID, line, r.At.Path.Last().Key)}
	if r.trigger.Start == nil {
		return causes
	}
	trigger := r.trigger.without(s.root.Model.hasSetting)
	if r.At.Place.Line() > 0 && r.At.Object != nil && len(trigger.Settings) > 0 {
		causes = append(causes, causeKey("settings at line", briefly(trigger), line))
	}
	if samples := trigger.without(func(own Setting) bool { return !own.isMadeUp() }); len(samples.Settings) > 0 && slices.Contains(referenceRules, r.Rule) {
		causes = append(causes, causeKey("samples in file", r.Rule.ID, briefly(samples), file))
	}
	for _, own := range trigger.Settings {
		if cause := own.causeOf(r); cause != "" {
			causes = append(causes, cause)
		}
	}
	if identify := causesByRule[r.Rule]; identify != nil {
		if parts := identify(r, trigger); parts != nil {
			causes = append(causes, causeKey(r.Rule.ID, parts))
		}
	}
	return causes
}

func causeKey(parts ...any) string { return fmt.Sprintln(parts...) }

func (s Setting) isLongName() bool { return s.Input == ReleaseName && s.Text() == longestReleaseName }

// causeOf returns a key if the setting is itself the cause of a finding, in however many places that shows.
func (s Setting) causeOf(r report) string {
	switch {
	case s.isLongName():
		if slices.Contains(referenceRules, r.Rule) { // names that are cut in different ways
			return causeKey(s)
		}
		if r.Rule == rules.LongName { // names that are not cut enough, whether or not the server stores them
			return causeKey(s, rules.InvalidValue.ID)
		}
		return causeKey(s, r.Rule.ID)
	case s.Value == true && (r.Rule == rules.PodSecurity || r.Rule == rules.NonRootConflict): // the container that it adds to each workload
		return causeKey(s, r.Rule.ID)
	case s.Input == KubeVersion && r.At.Object != nil && (r.Rule == rules.APIUnavailable || r.Rule == rules.UnknownField):
		return causeKey(s, r.At.Object.Type(), r.At.Path.Last())
	case s.Confidence == sample.Documented && r.Cause.Value.HasPrefix(s.Path) && !r.Cause.TemplateText:
		return causeKey(r.Rule.ID, sample.JSON(s.Value)) // examples are copied from section to section
	case s.Purpose == sample.TemplateText, s.Purpose == sample.NeedsQuotes, s.isMadeUp() && (r.Rule == rules.UnevenSetting || r.Rule == rules.EmptySelector):
		return causeKey(r.Rule.ID, s.Path)
	}
	return ""
}

// causesByRule tells what a finding of a rule is about, where several lines can be about the same. It may give nil.
var causesByRule = map[*lint.Rule]func(r report, trigger Trial) []any{
	rules.MissingCompanion:    byMessage,
	rules.ConflictingSettings: byMessage,
	rules.ExternalObject:      byMessage,
	rules.OldestKubernetes:    byMessage,
	rules.NotesCommand:        byMessage,
	rules.MisspeltKey:         byValue,
	rules.UnreadValue:         byValue,
	rules.UndeclaredValue:     byValue,
	rules.StaleLiteral:        func(r report, _ Trial) []any { return []any{r.Cause.Value} },
	rules.TemplateError: func(r report, _ Trial) []any {
		if !strings.Contains(r.Message, ".Values.") && !strings.Contains(r.Message, `"`) { // it names neither a value nor a helper
			return nil
		}
		if r.Cause.TemplateLogic && r.At.Place.File != nil { // a slip that each file has for itself
			return []any{r.Message, r.At.Place.File.Path}
		}
		return []any{r.Message}
	},
	rules.ValuesSchema: func(r report, _ Trial) []any {
		if r.Cause.Value != nil { // a schema that is made from the defaults has many wrong types
			return []any{}
		}
		return []any{r.At.Path}
	},
	rules.MissingObject: func(r report, trigger Trial) []any {
		if r.Cause.Absent.Name == "" {
			return nil
		}
		return []any{trigger, r.Cause.Absent}
	},
	rules.APIUnavailable: inObject(func(r report) any { return r.At.Object.Type() }),
	rules.UnevenSetting: func(r report, trigger Trial) []any {
		if r.At.Object == nil || trigger.has(Setting.isMadeUp) {
			return nil
		}
		return []any{r.At.Object.Kind, r.At.Path}
	},
	rules.DuplicateKey: inObject(func(r report) any { return causeKey(r.At.Object, r.At.Path.Parent()) }),
	rules.MissingField: inObject(func(r report) any {
		item := slices.IndexFunc(r.At.Path, func(step fieldpath.Step) bool { return step.IsIndex })
		if item < 0 {
			return causeKey(r.At.Object, r.At.Path)
		}
		return causeKey(r.At.Object, r.At.Path[:item+1])
	}),
}

func byMessage(r report, _ Trial) []any { return []any{r.Message} }

func byValue(r report, _ Trial) []any { return []any{r.At.Path} }

// inObject is for findings that the same settings give in the same part of an object.
func inObject(part func(report) any) func(report, Trial) []any {
	return func(r report, trigger Trial) []any {
		if r.At.Object == nil || len(trigger.Settings) == 0 {
			return nil
		}
		return []any{trigger, part(r)}
	}
}

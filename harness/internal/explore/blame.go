package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// isInProbe reports whether the value that a finding is about holds the mark of one of the trial's probes.
// It needs no source map, so it can spare the shrinking. Other samples have no mark, and blamesChart tells them by their lineage.
func (t Trial) isInProbe(f lint.Finding) bool {
	if f.At.Object == nil || f.Rule == rules.Indent || f.Rule == rules.FormatLeak || f.Rule == rules.DuplicateKey || f.Rule == rules.MissingSeparator {
		return false
	}
	value, _ := f.At.Path.Get(f.At.Object.Data)
	text := jsonOf(value) + f.At.Path.String()
	if f.Rule == rules.UnknownField {
		text = f.At.Path.Last().Key // only the key is at fault, whatever stands above or below it
	}
	return slices.ContainsFunc(t.Settings, func(s Setting) bool { return s.Confidence == guessed && strings.Contains(text, probeMark(s.Path)) })
}

// blamesChart reports whether a placed finding is the chart's fault, given the shrunk trial that has it. It goes by the
// finding's rule and its cause. isSound says whether another trial renders with no new error.
func (t Trial) blamesChart(f lint.Finding, defaults map[string]any, isSound func(Trial) bool) bool {
	confidence := t.confidence()
	fromTrial := slices.ContainsFunc(t.Settings, func(s Setting) bool { return f.Cause.Value.HasPrefix(s.Path) })
	writtenWrongly := f.Cause.TemplateText && f.Rejected && (f.Rule == rules.UnknownField || f.Rule == rules.Indent || f.Rule == rules.APIUnavailable)
	switch {
	case f.Rule == rules.StaleDependency:
		return true // whatever values the chart needs to render
	case f.Rule == rules.TemplateRefusal || f.Rule == rules.ValuesSchema || f.Rule == rules.UnreadValue:
		return len(t.Settings) == 0
	case f.Rejected && fromTrial && f.Rule != rules.WrongType && f.Rule != rules.Indent && (!f.Cause.TemplateText || f.Rule != rules.UnknownField):
		return false // the chart has only handed on the value that the server refuses
	case confidence == declared, writtenWrongly && t.keepsShapes(defaults):
		return true
	case f.Rule == rules.ValuesShape:
		// The default's shape is wrong only if the other shape works, and is documented or the only one that does.
		standard, _ := f.At.Path.Get(defaults)
		return isCollection(standard) && isSound(t) && (confidence == documented || !isSound(t.with(probe(f.At.Path, standard))))
	case !t.keepsShapes(defaults):
		return false
	case f.Rule == rules.TemplateError:
		return f.Cause.TemplateLogic
	case f.Rule == rules.FormatLeak:
		// A list or a map that is printed whole is the template's doing. Any other leak may be the sample's.
		return slices.ContainsFunc(t.Settings, func(s Setting) bool {
			standard, _ := s.Path.Get(defaults)
			return isCollection(s.Value) && (isCollection(standard) || s.Confidence == documented) && strings.Contains(f.Cause.Printed, shortGo(s.Value))
		})
	case f.Rule == rules.MissingSeparator:
		return true
	case f.Rule == rules.Indent:
		// A key of ours that would fit elsewhere proves nothing. A tried repair of an action does.
		return confidence != guessed && f.Cause.TemplateLogic
	}
	return f.Level() == result.Note && !fromTrial
}

// keepsShapes reports whether each sample has the shape of its default.
func (t Trial) keepsShapes(defaults map[string]any) bool {
	return !slices.ContainsFunc(t.Settings, func(s Setting) bool {
		standard, _ := s.Path.Get(defaults)
		return s.Value == nil || isCollection(standard) && values.Describe(standard) != values.Describe(s.Value)
	})
}

// shortGo is the start of a value in Go's notation.
func shortGo(data any) string {
	text := []rune(fmt.Sprint(data))
	return string(text[:min(len(text), 40)])
}

package explore

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// Shrink removes settings from a trial for as long as the fault stays, until each that is left is needed.
func Shrink(t Trial, stays func(Trial) bool) Trial {
	if plain := (Trial{Settings: t.Settings}); t.KubeMinor != 0 && stays(plain) {
		t = plain
	}
	for size := (len(t.Settings) + 1) / 2; size > 0; size /= 2 {
		for start := 0; start < len(t.Settings); {
			smaller := t
			smaller.Settings = slices.Delete(slices.Clone(t.Settings), start, min(start+size, len(t.Settings)))
			if stays(smaller) {
				t = smaller
			} else {
				start += size
			}
		}
	}
	return t
}

// InSample reports whether the value that a finding is about holds the mark of one of the trial's probes.
// It needs no source map, so it can spare the shrinking. Other samples have no mark, and Blames tells them by their lineage.
func (t Trial) InSample(f rules.Finding) bool {
	if f.Object == nil || f.Rule == rules.Indent || f.Rule == rules.FormatLeak || f.Rule == rules.DuplicateKey || f.Rule == rules.MissingSeparator {
		return false
	}
	value, _ := f.Path.Get(f.Object.Data)
	text := jsonOf(value) + f.Path.String()
	if f.Rule == rules.UnknownField {
		text = f.Path.Last().Key // only the key is at fault, whatever stands above or below it
	}
	return slices.ContainsFunc(t.Settings, func(s Setting) bool { return s.Basis == Guessed && strings.Contains(text, probeMark(s.Path)) })
}

// ownFault matches the template errors that no value can be the cause of.
var ownFault = regexp.MustCompile(`^wrong number of args|^no template named|^undefined variable| at \.(?:Values|Release|Chart|Capabilities)\b.*\n?Inside range and with`)

// Blames reports whether a placed finding is the chart's fault, given the shrunk trial that has it.
// Sound says whether another trial renders with no new error.
func (t Trial) Blames(f rules.Finding, defaults map[string]any, sound func(Trial) bool) bool {
	basis := weakest(t)
	switch {
	case f.Rule == rules.StaleDependency:
		return true // whatever values the chart needs to render
	case f.Rule == rules.TemplateRefusal || f.Rule == rules.ValuesSchema || f.Rule == rules.UnreadValue:
		return len(t.Settings) == 0
	case f.Rejected && f.Rule != rules.WrongType && f.Rule != rules.Indent && (!f.Literal || f.Rule != rules.UnknownField) &&
		slices.ContainsFunc(t.Settings, func(s Setting) bool { return f.Value.HasPrefix(s.Path) }):
		return false // the chart has only handed on the value that the server refuses
	case basis == Vocabulary, f.Literal && f.Rejected && (f.Rule == rules.UnknownField || f.Rule == rules.Indent || f.Rule == rules.APIUnavailable) && t.keepsShapes(defaults):
		return true
	case f.Rule == rules.ValuesShape:
		// The default's shape is wrong only if the other shape works, and is documented or the only one that does.
		standard, _ := f.Path.Get(defaults)
		return isCollection(standard) && sound(t) && (basis == Documented || !sound(t.with(Probe(f.Path, standard))))
	case !t.keepsShapes(defaults):
		return false
	case f.Rule == rules.TemplateError:
		return ownFault.MatchString(f.Message + f.Hint)
	case f.Rule == rules.FormatLeak:
		// A list or a map that is printed whole is the template's doing. Any other leak may be the sample's.
		return slices.ContainsFunc(t.Settings, func(s Setting) bool {
			standard, _ := s.Path.Get(defaults)
			return isCollection(s.Value) && (isCollection(standard) || s.Basis == Documented) && strings.Contains(f.Message, shortGo(s.Value))
		})
	case f.Rule == rules.MissingSeparator:
		return true
	case f.Rule == rules.Indent:
		// A key of ours that would fit elsewhere proves nothing. A tried repair of an action does.
		return basis != Guessed && strings.Contains(f.Hint, " | nindent ") && (f.Severity == result.Warning || f.Repaired)
	}
	return f.Level() == result.Note && !slices.ContainsFunc(t.Settings, func(s Setting) bool { return f.Value.HasPrefix(s.Path) })
}

// keepsShapes reports whether each sample has the shape of its default.
func (t Trial) keepsShapes(defaults map[string]any) bool {
	return !slices.ContainsFunc(t.Settings, func(s Setting) bool {
		standard, _ := s.Path.Get(defaults)
		return s.Value == nil || isCollection(standard) && values.Describe(standard) != values.Describe(s.Value)
	})
}

// shortGo is the start of a value in Go's notation, as a finding quotes it.
func shortGo(data any) string {
	text := []rune(fmt.Sprint(data))
	return string(text[:min(len(text), 40)])
}

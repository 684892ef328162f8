package explore

import (
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

var blameDefaults = map[string]any{"on": false, "text": "", "list": []any{}, "map": map[string]any{}}

func TestBlameGoesByRuleAndCause(t *testing.T) {
	const rejected, accepted, chartsFault, valuesFault = true, false, true, false
	var (
		toggle     = trialOf(declared, "on=true")
		word       = trialOf(declared, `text="a"`)
		guess      = trialOf(guessed, `text="a"`)
		mixed      = guess.with(toggle.Settings...)
		list       = trialOf(typed, `list=["a","b"]`)
		otherShape = trialOf(typed, `map=["a","b"]`)
		unknown    = lint.Cause{}
		fromText   = lint.Cause{Value: pathOf("text")}
		written    = lint.Cause{TemplateText: true, Value: pathOf("text")}
		logic      = lint.Cause{TemplateLogic: true}
	)
	for _, row := range []struct {
		name     string
		trial    Trial
		rule     *lint.Rule
		rejected bool
		cause    lint.Cause
		want     bool
	}{
		{"a stale dependency, whatever the values", otherShape, rules.StaleDependency, accepted, unknown, chartsFault},
		{"the defaults are refused", Trial{}, rules.TemplateRefusal, accepted, unknown, chartsFault},
		{"a toggle is refused", toggle, rules.TemplateRefusal, accepted, unknown, valuesFault},
		{"a toggle breaks the values schema", toggle, rules.ValuesSchema, accepted, unknown, valuesFault},
		{"a toggle is not read", toggle, rules.UnreadValue, accepted, unknown, valuesFault},
		{"a toggle shows a fault", toggle, rules.InvalidValue, rejected, fromText, chartsFault},
		{"a toggle and a guess show it", mixed, rules.MissingField, rejected, unknown, valuesFault},
		{"the server refuses the chosen word", word, rules.InvalidValue, rejected, fromText, valuesFault},
		{"the chosen word is written as another type", word, rules.WrongType, rejected, fromText, chartsFault},
		{"a sample has the wrong type", guess, rules.WrongType, rejected, fromText, valuesFault},
		{"the template writes an unknown key for a sample", guess, rules.UnknownField, rejected, written, chartsFault},
		{"a sample brings an unknown key", list, rules.UnknownField, rejected, lint.Cause{Value: pathOf("list[0].k")}, valuesFault},
		{"an unknown key beside a sample of another shape", otherShape, rules.UnknownField, rejected, written, valuesFault},
		{"the template writes a removed API", guess, rules.APIUnavailable, rejected, lint.Cause{TemplateText: true}, chartsFault},
		{"a template error that no value explains", guess, rules.TemplateError, accepted, logic, chartsFault},
		{"a template error that a sample may explain", guess, rules.TemplateError, accepted, unknown, valuesFault},
		{"a template error after a null", trialOf(guessed, "text=null"), rules.TemplateError, accepted, logic, valuesFault},
		{"a list is printed whole", list, rules.FormatLeak, accepted, lint.Cause{Printed: "x: [a b]"}, chartsFault},
		{"something else leaks beside a list", list, rules.FormatLeak, accepted, lint.Cause{Printed: "%!d(string=a)"}, valuesFault},
		{"a list is printed where a string belongs", trialOf(typed, `text=["a","b"]`), rules.FormatLeak, accepted, lint.Cause{Printed: "[a b]"}, valuesFault},
		{"unless the comments show a list", trialOf(documented, `text=["a","b"]`), rules.FormatLeak, accepted, lint.Cause{Printed: "[a b]"}, chartsFault},
		{"a missing separator", guess, rules.MissingSeparator, accepted, unknown, chartsFault},
		{"indentation that a repair cures", list, rules.Indent, rejected, lint.Cause{TemplateLogic: true, Value: pathOf("list")}, chartsFault},
		{"indentation with no repair", list, rules.Indent, rejected, unknown, valuesFault},
		{"indentation of a guess", guess, rules.Indent, rejected, logic, valuesFault},
		{"a warning that needs a sample", guess, rules.NullDrift, accepted, unknown, valuesFault},
		{"a note beside a sample", guess, rules.NullField, accepted, unknown, chartsFault},
		{"a note about the sample", guess, rules.NullField, accepted, fromText, valuesFault},
	} {
		t.Run(row.name, func(t *testing.T) {
			// The last wording has all that could be mistaken for a cause.
			for _, wording := range []string{"", "text: [a b] nil pointer; no template named x. Write {{- toYaml . | nindent 4 }}"} {
				f := lint.Finding{Rule: row.rule, Rejected: row.rejected, Cause: row.cause, Message: wording, Hint: wording}
				if got := row.trial.blamesChart(f, blameDefaults, nil); got != row.want {
					t.Errorf("worded as %q, the chart is blamed: %t", wording, got)
				}
			}
		})
	}
}

func TestADefaultsShapeIsWrongOnlyIfTheOtherWorks(t *testing.T) {
	for _, row := range []struct {
		name, path                string
		confidence                Confidence
		listWorks, mapWorks, want bool
	}{
		{"only the other shape works", "map", typed, true, false, true},
		{"both work", "map", typed, true, true, false},
		{"both work, and the other is documented", "map", documented, true, true, true},
		{"the documented shape does not work", "map", documented, false, false, false},
		{"a string has no shape", "text", documented, true, false, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			f := lint.Finding{Rule: rules.ValuesShape, At: lint.Target{Path: pathOf(row.path)}}
			got := trialOf(row.confidence, row.path+`=["a"]`).blamesChart(f, blameDefaults, func(trial Trial) bool {
				if _, isList := trial.Settings[0].Value.([]any); isList {
					return row.listWorks
				}
				return row.mapWorks
			})
			if got != row.want {
				t.Errorf("the chart is blamed: %t", got)
			}
		})
	}
}

func TestFindingsInsideAProbe(t *testing.T) {
	guess := probe(pathOf("v"), "")
	mark := probeMark(guess.Path)
	object := &manifest.Object{Data: map[string]any{"marked": mark, "plain": "x", mark: map[string]any{"below": 1}}}
	for _, row := range []struct {
		name, path string
		rule       *lint.Rule
		want       bool
	}{
		{"the value is the probe", "marked", rules.InvalidValue, true},
		{"a key above it is", mark + ".below", rules.InvalidValue, true},
		{"another field", "plain", rules.InvalidValue, false},
		{"the unknown key is the probe", mark, rules.UnknownField, true},
		{"an unknown key holds the probe", "marked", rules.UnknownField, false},
		{"an unknown key is below the probe", mark + ".below", rules.UnknownField, false},
		{"the probe is printed wrongly", "marked", rules.FormatLeak, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			f := lint.Finding{Rule: row.rule, At: lint.Target{Object: object, Path: pathOf(row.path)}}
			if got := (Trial{Settings: []Setting{guess}}).isInProbe(f); got != row.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

func TestFaultKeys(t *testing.T) {
	file := &source.File{Path: "a.yaml", Text: "a\nb\n"}
	var documents []release.Document
	for _, name := range []string{"a.yaml", "a.yaml", "b.yaml"} {
		documents = append(documents, release.Document{Output: engine.Verbatim(name, file)})
	}
	inObject := lint.Finding{Rule: rules.WrongType, Message: "80", At: lint.Target{InDocument: true, Object: &manifest.Object{Kind: "Pod", Name: "a"}, Path: pathOf("env[0].value")}}
	unparsed := lint.Finding{Rule: rules.YAMLSyntax, Fatal: true, Message: "line 3", At: lint.Target{InDocument: true}}
	inFile := lint.Finding{Rule: rules.TemplateError, Message: "one", At: lint.Target{Place: file.At(1, 1)}}
	nowhere := lint.Finding{Rule: rules.LoadError, Message: "one"}
	reword := func(f *lint.Finding) { f.Message = "other" }
	for _, row := range []struct {
		name   string
		f      lint.Finding
		change func(*lint.Finding)
		same   bool
	}{
		{"another value in the message", inObject, reword, true},
		{"another list item", inObject, func(f *lint.Finding) { f.At.Path = pathOf("env[12].value") }, true},
		{"another name", inObject, func(f *lint.Finding) { f.At.Object = &manifest.Object{Kind: "Pod", Name: "b"} }, true},
		{"another document of the template", inObject, func(f *lint.Finding) { f.At.Document = 1 }, true},
		{"another template", inObject, func(f *lint.Finding) { f.At.Document = 2 }, false},
		{"another kind", inObject, func(f *lint.Finding) { f.At.Object = &manifest.Object{Kind: "Job", Name: "a"} }, false},
		{"another field", inObject, func(f *lint.Finding) { f.At.Path = pathOf("env[0].name") }, false},
		{"another rule", inObject, func(f *lint.Finding) { f.Rule = rules.InvalidValue }, false},
		{"another severity", inObject, func(f *lint.Finding) { f.Severity = result.Note }, false},
		{"a syntax error at another line of the output", unparsed, reword, true},
		{"another message at a template's line", inFile, reword, true},
		{"another line of the template", inFile, func(f *lint.Finding) { f.At.Place = file.At(2, 1) }, false},
		{"another message with no place", nowhere, reword, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			other := row.f
			row.change(&other)
			if a, b := faultKey(row.f, documents), faultKey(other, documents); (a == b) != row.same {
				t.Errorf("the keys are %q and %q", a, b)
			}
		})
	}
}

package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// FormatLeak is for Go's own notation in the output.
var FormatLeak = &lint.Rule{
	ID: "format-leak", Severity: result.Error,
	Summary: "Go's own notation for a value ends up in the output",
	Doc: "This covers %!s(<nil>), map[…], [a b], <nil> and 1e+06, also inside config files, base64 data and generated certificates. " +
		"The template must really have formatted such a value, so the same text in a script or a dashboard is left alone. " +
		"So is a list that a script pipes to tr, sed, awk or cut.",
	Example: example("format-leak"),
	Needs:   lint.NeedsObjects,
	Release: checkLeaks,
	Confirm: confirmLeak,
	Explain: explainLeak,
	Repair:  repairLeak,
}

var badFormat = regexp.MustCompile(`%!(?:\w?\([^()]*\)|\w?\(.*)`)

// pipedToEditor follows a list that a script takes apart itself, as in echo '[a b]' | tr -d '[]'.
var pipedToEditor = regexp.MustCompile(`^["']? *\| *(?:tr|sed|awk|cut) `)

var leakHints = map[engine.EventKind]string{
	engine.BadFormat: "printf's verbs do not fit its arguments. Check that each value is set, and use %v or toString for numbers.",
	engine.GoMap:     "A map is printed as it is. Pipe it through toYaml or toJson.",
	engine.GoList:    "A list is printed as it is, with no commas. Pipe it through toYaml, toJson or join.",
	engine.GoNil:     "A value that is not set is turned into text. Give it a default, or test it first.",
	engine.GoFloat:   "Numbers in a values file are floats, and large ones print with an exponent. Pipe it through int64.",
}

// A leak is a text in an object that holds what a template has printed in Go's notation.
type leak struct {
	object lint.CaseObject
	text
	event   engine.Event
	printed string
}

func (l leak) finding() lint.Finding {
	return lint.Finding{
		At: l.object.At(l.path), Cause: lint.Cause{Printed: l.printed}, Hint: leakHints[l.event.Kind],
		Message: fmt.Sprintf("%s%s holds %s in %s", l.path, l.inside, shorten(l.printed), l.object),
	}
}

func checkLeaks(p *lint.Pass) {
	if p.Release == nil {
		checkPlainLeaks(p)
		return
	}
	for _, l := range leaks.Of(p).list {
		p.Report(l.finding())
	}
}

// checkPlainLeaks is for manifests whose generator is out of sight. Only printf's complaints are sure there.
func checkPlainLeaks(p *lint.Pass) {
	for _, o := range p.Objects() {
		for _, t := range texts.Of(o.Object) {
			if printed := badFormat.FindString(t.text); printed != "" {
				p.Report(leak{o, t, engine.Event{Kind: engine.BadFormat}, printed}.finding())
			}
		}
	}
}

// A leakSet lists a case's leaks, and finds the one that a finding is about.
type leakSet struct {
	list  []leak
	byKey map[leakKey]leak
}

type leakKey struct {
	object        *manifest.Object
	path, printed string
}

func keyOfLeak(f lint.Finding) leakKey {
	return leakKey{f.At.Object, f.At.Path.String(), f.Cause.Printed}
}

// leaks come from a search of the output for the text of each suspicious thing that a template did.
var leaks = lint.NewCaseFact(func(p *lint.Pass) leakSet {
	found := leakSet{byKey: map[leakKey]leak{}}
	for _, event := range p.Rendered.Events {
		printed := event.Text
		if event.Kind == engine.BadFormat {
			printed = badFormat.FindString(printed)
		}
		if leakHints[event.Kind] == "" || printed == "" {
			continue
		}
		for _, o := range objectsOfTemplate(p, event.Output) {
			for _, t := range texts.Of(o.Object) {
				if !holdsLeak(t, event, printed) {
					continue
				}
				l := leak{o, t, event, printed}
				if key := keyOfLeak(l.finding()); found.byKey[key].printed == "" {
					found.byKey[key] = l
					found.list = append(found.list, l)
				}
			}
		}
	}
	return found
})

func holdsLeak(t text, event engine.Event, printed string) bool {
	if _, rest, _ := strings.Cut(t.text, printed); event.Kind == engine.GoList && pipedToEditor.MatchString(rest) {
		return false
	}
	// Printed bare, [a b] is a list to YAML, with one item.
	return strings.Contains(t.text, printed) ||
		event.Kind == engine.GoList && t.path.Last().IsIndex && t.text == printed[1:len(printed)-1]
}

// confirmLeak withdraws a text that only stands in the template, as in a script.
func confirmLeak(p *lint.TracedPass, f lint.Finding) bool {
	if p.Release == nil {
		return true
	}
	l := leaks.Of(p.Pass).byKey[keyOfLeak(f)]
	_, isPrinted := l.origin(p)
	return l.inside != "" || isPrinted
}

// explainLeak moves a finding to the action that formatted the value.
func explainLeak(p *lint.TracedPass, f *lint.Finding) {
	if p.Release == nil {
		return
	}
	l := leaks.Of(p.Pass).byKey[keyOfLeak(*f)]
	cause, effect := l.event.At, f.At.Place
	if l.inside == "" {
		origin, _ := l.origin(p)
		// Many templates compare with <nil>, so only the source map knows which one printed it.
		if l.event.Kind == engine.GoNil {
			cause = origin.At
		}
		p.RelateOrigins(f, origin, origin)
	}
	p.Move(f, cause)
	f.Related = slices.DeleteFunc(f.Related, func(r lint.Related) bool { return r.At.File == cause.File && r.At.Line() == cause.Line() })
	f.Relate(effect, "it ends up here")
}

// origin finds, among the next copies of the printed text from the finding's line on, one that is not literal
// template text. If quoting has changed the text beyond recognition, it trusts the finding's own place.
func (l leak) origin(p *lint.TracedPass) (engine.Origin, bool) {
	file := p.Document.File
	start := file.At(source.Place{File: file, Offset: p.Offset}.Line(), 1).Offset
	for range max(strings.Count(l.text.text, l.printed), 1) {
		next := strings.Index(file.Text[start:], l.printed)
		if next < 0 {
			return p.Origin(p.Offset), true
		}
		if origin := p.Origin(start + next); !origin.Literal {
			return origin, true
		}
		start += next + len(l.printed)
	}
	return engine.Origin{}, false
}

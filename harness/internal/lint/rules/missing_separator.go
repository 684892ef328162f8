package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// MissingSeparator is for objects that run into each other.
var MissingSeparator = &lint.Rule{
	ID: "missing-separator", Severity: result.Error,
	Summary: "Two objects have no --- between them",
	Doc:     "YAML reads them as one map, in which the last object's keys win. The others are never installed. A --- that trimming has glued to the line before it separates nothing.",
	Example: example("missing-separator"),
	Object:  checkSeparators,
	Confirm: func(p *lint.TracedPass, _ lint.Finding) bool { return gluedSeparator(p).File != nil },
	Explain: func(p *lint.TracedPass, f *lint.Finding) { explainGluedSeparator(p, f) },
	Repair:  repairSeparator,
}

func checkSeparators(p *lint.ObjectPass) {
	for _, key := range repeatedKeys.Of(p.Object) {
		if key.startsObject {
			f := p.Report(key.path, "", "Start each object with a line of ---, inside the range or the if.")
			f.Message = fmt.Sprintf("a second object starts at %s with no --- before it, so only %s is installed", key.path.Last().Key, p.Object)
			f.At.Offset = new(p.Document.Offset(key.second.Key))
			f.Certain = true
			return
		}
	}
	// Text can follow the end of a document, as a second object in JSON does.
	if unread := p.Document.Unread; unread != nil && p.Object.Object == p.Document.Objects[0] {
		f := p.Report(nil, "", "Start each object with a line of ---, and indent its top keys alike.")
		f.Message = fmt.Sprintf("the document of %s ends before this line, so Helm drops the rest", p.Object)
		f.At.Offset = new(unread.At.Offset)
		f.Certain = true
	} else if p.Object.Object == p.Document.Objects[0] && endsInDashes(p.Object) {
		f := p.Report(nil, "", "")
		f.Message = fmt.Sprintf("a --- has become part of the last value of %s", p.Object)
		f.At.Offset = new(strings.LastIndex(p.Document.File.Text, "---"))
		f.Tentative = true
	}
}

// gluedDashes matches a line that ends in --- after other text.
var gluedDashes = regexp.MustCompile(`(?m)[^-\s][ \t]*(---)[ \t\r]*$`)

// endsInDashes reports whether a value of an object does, with other text before them on the line.
func endsInDashes(o *lint.Object) bool {
	return strings.HasSuffix(strings.TrimSpace(o.Document.File.Text), "---") &&
		slices.ContainsFunc(texts.Of(o), func(t text) bool {
			return strings.HasSuffix(strings.TrimSpace(t.text), "---") && gluedDashes.MatchString(t.text)
		})
}

// gluedSeparator finds the last --- up to the finding's line that has a line of its own in the template, and none in
// the output. It returns its place in the template, or nowhere. Cut at all such separators, the text must parse.
func gluedSeparator(p *lint.TracedPass) (separator source.Place) {
	text, start := p.Document.File.Text, 0
	end := p.Offset + strings.IndexByte(text[p.Offset:]+"\n", '\n')
	for _, match := range gluedDashes.FindAllStringSubmatchIndex(text, -1) {
		origin := p.Origin(match[2])
		if !origin.Literal || origin.At.Column() != 1 {
			continue
		}
		before := manifest.Parse(text[start:match[2]])
		if before.Err != nil {
			return source.Place{}
		}
		if len(before.Objects) > 0 && match[2] < end {
			separator = origin.At
		}
		start = match[3]
	}
	if manifest.Parse(text[start:]).Err != nil {
		return source.Place{}
	}
	return separator
}

// explainGluedSeparator moves a finding to such a separator, and reports whether there is one.
func explainGluedSeparator(p *lint.TracedPass, f *lint.Finding) bool {
	separator, effect := gluedSeparator(p), f.At.Place
	if separator.File == nil {
		return false
	}
	p.Move(f, separator)
	f.Relate(effect, "it shows here")
	f.Hint = "The line break before this --- is trimmed away, so it lands at the end of the line above.\nRemove the dash of the -}} before it or, in a helper, the trim."
	return true
}

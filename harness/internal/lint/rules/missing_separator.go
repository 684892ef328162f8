package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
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
	} else if text := strings.TrimSpace(p.Document.File.Text); p.Object.Object == p.Document.Objects[0] && gluedAtEnd.MatchString(text[max(len(text)-len("x---"), 0):]) {
		f := p.Report(nil, "", "")
		f.Message = fmt.Sprintf("a --- has become part of the last value of %s", p.Object)
		f.At.Offset = new(strings.LastIndex(p.Document.File.Text, "---"))
		f.Tentative = true
	}
}

var gluedAtEnd = regexp.MustCompile(`(?m)[^-\n]---[ \t\r]*$`)

// gluedSeparator finds the last --- up to the finding's line that has a line of its own in the template, and none in
// the output. It returns its place in the template, or nowhere.
func gluedSeparator(p *lint.TracedPass) source.Place {
	text := p.Document.File.Text
	end := p.Offset + strings.IndexByte(text[p.Offset:]+"\n", '\n')
	for _, match := range slices.Backward(gluedAtEnd.FindAllStringIndex(text[:end], -1)) {
		if origin := p.Origin(match[0] + strings.Index(text[match[0]:], "---")); origin.Literal && origin.At.Column() == 1 {
			return origin.At
		}
	}
	return source.Place{}
}

// explainGluedSeparator moves a finding to such a separator, and reports whether there is one.
func explainGluedSeparator(p *lint.TracedPass, f *lint.Finding) bool {
	separator, effect := gluedSeparator(p), f.At.Place
	if separator.File == nil {
		return false
	}
	p.Move(f, separator)
	f.Relate(effect, "it shows here")
	f.Hint = "This --- lands at the end of the line before it, since the action above it ends in -}}. Remove that dash."
	return true
}

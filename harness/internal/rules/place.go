package rules

import (
	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/chart"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/render"
)

// A Site is a finding's document in a render that has a source map.
type Site struct {
	chart.Document
	Input
	// Offset is where the finding lies in the document's text.
	Offset int
}

// Place traces a finding back to its template line and its value. It reports false for a finding that
// the source map refutes.
func Place(f Finding, traced Input) (Finding, bool) {
	if !f.InDocument {
		return f, true
	}
	site := Site{Document: traced.Documents[f.Document], Input: traced}
	valueOffset := 0
	if f.Offset != nil {
		site.Offset, valueOffset = *f.Offset, *f.Offset
	} else {
		path := f.Path
		if f.Object != nil {
			path = f.Object.Path.Join(path...)
		}
		entry, _ := path.Find(site.Syntax())
		site.Offset, valueOffset = site.Document.Offset(entry.Start()), site.firstFromValues(site.valueOffset(entry))
		if f.TextLine > 0 && entry.Value.Style == yaml.LiteralStyle {
			site.Offset = site.lineStart(entry.Value.Line + f.TextLine)
			valueOffset = site.firstFromValues(site.Offset)
		}
	}
	origin := site.Origin(site.Offset)
	f.At, f.Literal = origin.At, origin.Literal
	if f.Refine != nil && !f.Refine(&f, site) {
		return f, false
	}
	if len(f.Related) == 0 && !f.moved {
		site.relateOrigins(&f, origin, site.Origin(valueOffset))
	}
	return f, true
}

// valueOffset is where a scalar's text starts. For anything else it is the start of the entry.
func (s Site) valueOffset(entry fieldpath.Entry) int {
	if entry.Value.Kind != yaml.ScalarNode || entry.Value.Value == "" {
		return s.Document.Offset(entry.Start())
	}
	if entry.Value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		return s.lineStart(entry.Value.Line + 1)
	}
	return s.Document.Offset(entry.Value)
}

func (s Site) relateOrigins(f *Finding, key, value render.Origin) {
	if value.Value == nil {
		value.Value, value.ValueLine = key.Value, key.ValueLine
	}
	if s.Release != nil && len(value.Value) > 0 {
		f.Value = value.Value
		at, _ := s.Release.Locate(value.Value, value.ValueLine)
		f.relate(at, "%s is set here", value.Value)
	}
	if value.At.Line() > 0 {
		f.relate(value.At, "the value is written here")
	}
	if count := len(key.Actions); count > 0 {
		f.relate(key.Actions[count-1].At, "included from here")
	}
}

// lineStart is the offset of a line's first character that is not a space.
func (s Site) lineStart(line int) int { return s.File.At(line, s.File.At(line, 1).Indent()+1).Offset }

// firstFromValues returns the first byte from here to the end of the line that came from a value, or else the start.
func (s Site) firstFromValues(start int) int {
	const furthest = 200
	for offset := start; offset < min(len(s.File.Text), start+furthest) && s.File.Text[offset] != '\n'; offset++ {
		if s.Origin(offset).Value != nil {
			return offset
		}
	}
	return start
}

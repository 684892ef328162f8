package rules

import (
	"cmp"
	"context"
	"fmt"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
)

// A Site is a finding's document, with its source map.
type Site struct {
	release.Document
	Input
	// Offset is where the finding lies in the document's text.
	Offset int

	ctx context.Context
	// confirmed takes the findings that Refine publishes in place of a candidate.
	confirmed *[]Finding
}

// Trace builds, in one go, the source maps that placing some findings takes.
func (in Input) Trace(ctx context.Context, findings ...Finding) error {
	var documents []release.Document
	for _, f := range findings {
		if f.InDocument && f.Rule != UnstableOutput { // which looks at other renders
			documents = append(documents, in.Documents[f.Document])
		}
	}
	return in.TraceDocuments(ctx, documents...)
}

// TraceDocuments builds the source maps of some documents. Plain manifests have theirs already.
func (in Input) TraceDocuments(ctx context.Context, documents ...chart.Document) error {
	if in.Rendered == nil {
		return nil
	}
	var outputs []*engine.Output
	for _, d := range documents {
		outputs = append(outputs, d.Output)
	}
	return in.Rendered.Trace(ctx, outputs...)
}

// Place traces a finding back to its template line and its value. It returns what stands of it: mostly the
// finding itself, and nothing if the source map refutes it.
func Place(ctx context.Context, f Finding, in Input) []Finding {
	if !f.InDocument {
		return []Finding{f}
	}
	if err := cmp.Or(ctx.Err(), in.Trace(ctx, f)); err != nil {
		return []Finding{unplaced(f, in, cmp.Or(deadline.Err(ctx), err))}
	}
	var confirmed []Finding
	site := Site{Document: in.Documents[f.Document], Input: in, ctx: ctx, confirmed: &confirmed}
	valueOffset := 0
	if f.Offset != nil {
		site.Offset, valueOffset = *f.Offset, *f.Offset
	} else {
		entry := site.Find(f.PathInDocument())
		site.Offset, valueOffset = site.Document.Offset(entry.Start()), site.firstFromValues(site.valueOffset(entry))
		if f.TextLine > 0 && entry.Value.Style == yaml.LiteralStyle {
			site.Offset = site.lineStart(entry.Value.Line + f.TextLine)
			valueOffset = site.firstFromValues(site.Offset)
		}
	}
	origin := site.Origin(site.Offset)
	f.At, f.Literal = origin.At, origin.Literal
	if f.Refine != nil && !f.Refine(&f, site) {
		return confirmed
	}
	if len(f.Related) == 0 && !f.moved {
		site.relateOrigins(&f, origin, site.Origin(valueOffset))
	}
	return []Finding{f}
}

// PathInDocument differs from the path where the object is an item of a List.
func (f *Finding) PathInDocument() fieldpath.Path {
	if f.Object == nil {
		return f.Path
	}
	return f.Object.Path.Join(f.Path...)
}

// unplaced is a finding for which there is no source map. One that the map might have refuted must neither be
// published nor pass.
func unplaced(f Finding, in Input, cause error) Finding {
	f.At = in.Documents[f.Document].Output.Template.File.Whole()
	if f.Refine == nil || f.Fatal || f.Rejected && !f.Tentative {
		return f
	}
	return Finding{Rule: LoadError, At: f.At, Message: fmt.Sprintf("the rule %s could not be applied to this template: %v", f.Rule.ID, cause)}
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

func (s Site) relateOrigins(f *Finding, key, value engine.Origin) {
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

package lint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A TracedPass is one rule's look at one finding, with the source map of its document.
type TracedPass struct {
	*Pass
	// Document holds the finding, and Offset is its byte in that document's text. Both are zero for a tentative
	// finding that lies in no document.
	Document release.Document
	Offset   int

	moved bool
}

// Place traces a finding back to its template line and its value. It returns what stands of it: mostly the finding
// itself, and nothing if its rule withdraws it. The error is for a finding that needed a source map to be confirmed
// and got none, so that it is neither published nor passed over.
func (l *Linter) Place(ctx context.Context, in *Input, f Finding) ([]Finding, error) {
	p := &TracedPass{Pass: l.newPass(ctx, in)}
	p.rule = f.Rule
	placed, err := p.place(f)
	for i := range placed {
		if f.Doubted { // as is all that stands in for it
			placed[i].Doubted, placed[i].Rejected = true, false
			placed[i].Hint = strings.TrimSpace("An unknown value may be the cause.\n" + placed[i].Hint)
		}
		p.relateCallers(&placed[i])
		p.propose(&placed[i])
	}
	return placed, err
}

func (p *TracedPass) place(f Finding) ([]Finding, error) {
	if !f.At.InDocument {
		if f.Tentative && f.Rule.Confirm != nil && !f.Rule.Confirm(p, f) {
			return dereference(p.reported), nil
		}
		return []Finding{f}, nil
	}
	valueOffset, err := p.locate(&f)
	patch, effect := p.patchOf(f.At)
	if effect == manifest.Replaced { // the template has no part in it
		if f.Tentative {
			return nil, nil
		}
		f.At.Place, f.Former, f.Cause, f.Hint = patch, nil, Cause{}, "A post-renderer sets this field."
		return []Finding{f}, nil
	}
	if err != nil {
		if isCertain := f.Certain || f.Fatal || f.Rejected && !f.Tentative; f.Rule.Confirm != nil && !isCertain {
			return nil, f.Rule.NotApplied(f.At.Place, err)
		}
		return []Finding{f}, nil
	}
	if f.Rule.Confirm != nil && !f.Certain && !f.Rule.Confirm(p, f) {
		return dereference(p.reported), nil
	}
	reportedByConfirm := len(p.reported)
	if f.Rule.Explain != nil {
		f.Rule.Explain(p, &f)
	}
	if len(f.Related) == 0 && !p.moved {
		p.RelateOrigins(&f, p.Origin(p.Offset), p.Origin(valueOffset))
	}
	for _, field := range f.relatedFields {
		f.Relate(Locate(p.Context, p.Input, field.at).At.Place, "%s", field.message)
	}
	f.relatedFields = nil
	f.Relate(patch, "a post-renderer changes a part of it here")
	return append([]Finding{f}, dereference(p.reported[reportedByConfirm:])...), nil
}

// patchOf says what a post-renderer has done to a target, and where. The place is nowhere if it has done nothing.
func (p *TracedPass) patchOf(at Target) (source.Place, manifest.PatchEffect) {
	patcher := p.Target.Deployer.PostRenderer
	if patcher == nil || at.Offset != nil {
		return source.Place{}, manifest.Untouched
	}
	path := at.PathInDocument()
	effect := p.Document.PatchEffect(path)
	for _, o := range p.Document.Objects {
		if effect != manifest.Untouched && path.HasPrefix(o.Path) {
			return patcher.Locate(o, path[len(o.Path):]), effect
		}
	}
	return source.Place{}, manifest.Untouched
}

// relateCallers tells a finding in a library, or in a file that goes through tpl, which template has led there.
func (p *TracedPass) relateCallers(f *Finding) {
	if p.Rendered == nil {
		return
	}
	template := f.At.Template
	if f.At.InDocument {
		template = p.Documents[f.At.Document].Output.Template.Name
	}
	for i, caller := range p.Rendered.Callers(p.Context, f.At.Place, template) {
		f.addFormer(caller.Nearest)
		if i == 0 && !slices.ContainsFunc(f.Related, func(r Related) bool { return r.Message == includedFrom }) {
			f.Relate(caller.Outermost, includedFrom)
		}
	}
}

const includedFrom = "included from here"

func (f *Finding) addFormer(at source.Place) {
	if at.File != nil && at != f.At.Place && !slices.Contains(f.Former, at) {
		f.Former = append(slices.Clip(f.Former), at)
	}
}

// NotApplied is the error for a template whose source map the rule needed, and did not get.
func (r *Rule) NotApplied(template source.Place, cause error) error {
	return source.Errorf(template, "the rule %s could not be applied to this template: %v", r.ID, cause)
}

// Locate is Place for a target that is no rule's, such as a difference from a snapshot. The finding that it returns
// has only the places and the cause.
func Locate(ctx context.Context, in *Input, at Target) Finding {
	f := Finding{At: at}
	if !at.InDocument {
		return f
	}
	p := &TracedPass{Pass: &Pass{Input: in, Context: ctx}}
	valueOffset, err := p.locate(&f)
	if patch, effect := p.patchOf(at); effect == manifest.Replaced {
		f.At.Place, f.Former, f.Cause = patch, nil, Cause{}
	} else if err == nil {
		p.RelateOrigins(&f, p.Origin(p.Offset), p.Origin(valueOffset))
	}
	return f
}

// locate gives a finding its place, which without a source map is the whole template. It returns the offset of the
// faulty field's value.
func (p *TracedPass) locate(f *Finding) (valueOffset int, err error) {
	p.Document = p.Documents[f.At.Document]
	if err := cmp.Or(p.Context.Err(), p.Trace(p.Context, p.Document)); err != nil {
		f.At.Place = p.Document.Output.Template.File.Whole()
		return 0, cmp.Or(deadline.Err(p.Context), err)
	}
	p.Offset, valueOffset = p.offsetsOf(f.At)
	origin := p.Origin(p.Offset)
	f.At.Place = origin.At
	f.addFormer(origin.Former)
	f.Cause.TemplateText = origin.Literal
	return valueOffset, nil
}

// offsetsOf returns where a target's key and its value start in the document.
func (p *TracedPass) offsetsOf(at Target) (key, value int) {
	if at.Offset != nil {
		return *at.Offset, *at.Offset
	}
	d := p.Document
	entry := d.Find(at.PathInDocument())
	key = d.Offset(entry.Start())
	switch {
	case at.TextLine > 0 && entry.Value.Style == yaml.LiteralStyle:
		key = p.lineStart(entry.Value.Line + at.TextLine)
		value = key
	case entry.Value.Kind != yaml.ScalarNode || entry.Value.Value == "":
		value = key
	case entry.Value.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		value = p.lineStart(entry.Value.Line + 1)
	default:
		value = d.Offset(entry.Value)
	}
	return key, p.firstFromValues(value)
}

// lineStart is the offset of a line's first character that is not a space.
func (p *TracedPass) lineStart(line int) int {
	file := p.Document.File
	return file.At(line, file.At(line, 1).Indent()+1).Offset
}

// firstFromValues returns the first byte from here to the end of the line that came from a value, or else the start.
func (p *TracedPass) firstFromValues(start int) int {
	const furthest = 200
	text := p.Document.File.Text
	for offset := start; offset < min(len(text), start+furthest) && text[offset] != '\n'; offset++ {
		if p.Origin(offset).Value != nil {
			return offset
		}
	}
	return start
}

// Origin says what wrote a byte of the document.
func (p *TracedPass) Origin(offset int) engine.Origin { return p.Document.Origin(offset) }

// Inputs lists the values that went into a scalar field of any document of the case.
func (p *TracedPass) Inputs(at Target) []engine.Input {
	d := p.Documents[at.Document]
	_ = p.Trace(p.Context, d) // without a map, there are none
	for _, field := range d.Fields() {
		if field.Path.Equal(at.PathInDocument()) {
			return field.Inputs
		}
	}
	return nil
}

// Prints lists the actions that wrote to a stretch of the document, with offsets in the document.
func (p *TracedPass) Prints(start, end int) []engine.Print {
	d := p.Document
	prints := d.Output.Prints(d.Start+start, d.Start+end)
	for i := range prints {
		prints[i].Start -= d.Start
		prints[i].End = min(prints[i].End-d.Start, len(d.File.Text)-1)
	}
	return slices.DeleteFunc(prints, func(each engine.Print) bool { return each.Start < 0 || each.Start >= each.End })
}

// Move puts a finding at the template text that must change. Its rule then chooses the related places itself.
func (p *TracedPass) Move(f *Finding, to source.Place) {
	f.At.Place = to
	p.moved = true
}

// RelateOrigins tells a finding where a field's value is set and written, and from where its key is included.
func (p *TracedPass) RelateOrigins(f *Finding, key, value engine.Origin) {
	if value.Value == nil {
		value.Value, value.ValueLine = key.Value, key.ValueLine
	}
	if p.Release != nil && len(value.Value) > 0 {
		f.Cause.Value = value.Value
		at, _ := p.Release.Locate(value.Value, value.ValueLine)
		f.Relate(at, "%s is set here", value.Value)
	}
	if value.At.Line() > 0 {
		f.Relate(value.At, "the value is written here")
	}
	if count := len(key.Actions); count > 0 {
		f.Relate(key.Actions[count-1].At, includedFrom)
	}
}

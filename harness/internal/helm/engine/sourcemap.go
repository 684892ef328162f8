package engine

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An Origin says where one byte of output came from.
type Origin struct {
	// At is the place to show: the text or expression that made the byte or, when that lies in a library
	// chart or in the values, the nearest action of an application chart that printed it.
	At source.Place
	// Literal says that the byte is a copy of the one there.
	Literal bool
	// Actions printed the byte, each into the output of the next.
	Actions []Action
	// Value is the values path that the byte came from, if it did. ValueLine counts lines within it.
	Value     fieldpath.Path
	ValueLine int
}

// An Action is a {{ … }} that printed something.
type Action struct {
	At   source.Place // of the opening braces
	Text string       // the pipeline, in Go's spelling
	// Indenter is "indent" or "nindent" when the pipeline calls one, and Spaces its argument, or -1 if
	// that is no constant.
	Indenter string
	Spaces   int
	// Trims says that the action starts with "{{-".
	Trims bool
	// Run tells apart the times that one action ran.
	Run     int
	library bool
}

// Origin looks a byte up in the source map. Without a trace it knows only the file.
func (o *Output) Origin(offset int) Origin {
	m := markAt(o.marks, offset)
	origin := Origin{At: m.at, Literal: m.literal, Value: m.value, ValueLine: m.valueLine}
	for s := m.via; s != nil; s = s.inner {
		origin.Actions = append(origin.Actions, s.action)
	}
	slices.Reverse(origin.Actions)
	if m.at.File == nil || m.library {
		if i := slices.IndexFunc(origin.Actions, func(a Action) bool { return !a.library }); i >= 0 {
			origin.At, origin.Literal = origin.Actions[i].At, false
		}
	}
	if origin.At.File == nil {
		origin.At = o.Template.File.Whole()
	}
	return origin
}

// markAt says where a byte of the frame's own text was written.
func (f *frame) markAt(offset int) mark {
	t := f.unit.template
	if t == nil {
		m := markAt(f.text, offset)
		m.start, m.literal = 0, false
		return m
	}
	return mark{at: source.Place{File: t.File, Offset: offset}, library: t.Library}
}

// Verbatim is the output of a file that is no template: every byte is its own origin.
func Verbatim(name string, file *source.File) *Output {
	return &Output{
		Template: &Template{Name: name, File: file}, Text: file.Text, Traced: true,
		marks: []mark{{at: source.Place{File: file}, literal: true}},
	}
}

// A Print is the stretch of output that one run of an action wrote.
type Print struct {
	Action
	Start, End int
	// Around is the indentation that the actions around this one add to its lines.
	Around int
}

// Prints lists the runs of the application charts' actions that touch a stretch of output. They are in
// the order of their starts, an action before those inside it.
func (o *Output) Prints(start, end int) []Print {
	var prints []Print
	index := map[int]int{}
	for i, m := range o.marks {
		next := len(o.Text)
		if i+1 < len(o.marks) {
			next = o.marks[i+1].start
		}
		for s, around := m.via, 0; s != nil; s = s.inner {
			if at, seen := index[s.action.Run]; seen && prints[at].End == m.start {
				prints[at].End = next
			} else if !s.action.library {
				index[s.action.Run] = len(prints)
				prints = append(prints, Print{s.action, m.start, next, around})
			}
			around += max(s.action.Spaces, 0)
		}
	}
	return slices.DeleteFunc(prints, func(p Print) bool { return p.End <= start || p.Start >= end })
}

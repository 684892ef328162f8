package engine

import (
	"cmp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An Origin says where one byte of output came from.
type Origin struct {
	// At is the place to show: the text or expression that made the byte or, when that lies in a foreign
	// library or in the values, the nearest action that printed it. An action in such a library is passed over, and
	// so is one in a helper that prints whatever it is given.
	At source.Place
	// Former is the nearest place in an application chart, where JSON and the keys of dict and set are not followed.
	// Stored baselines and ignores may know a finding by it.
	Former source.Place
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
	Run       int
	owner     Owner
	isGeneric bool
}

// Origin looks a byte up in the source map. Without a trace it knows only the file.
func (o *Output) Origin(offset int) Origin {
	m := markAt(o.marks, offset)
	origin := Origin{At: m.at, Literal: m.literal, Value: m.value, ValueLine: m.valueLine}
	for s := m.via; s != nil; s = s.inner {
		origin.Actions = append(origin.Actions, s.action)
	}
	slices.Reverse(origin.Actions)
	if m.at.File == nil || m.owner == ForeignLibrary {
		if i := slices.IndexFunc(origin.Actions, func(a Action) bool { return a.owner != ForeignLibrary && !a.isGeneric }); i >= 0 {
			origin.At, origin.Literal = origin.Actions[i].At, false
		}
	}
	former := cmp.Or(m.former, &ownedPlace{m.at, m.owner})
	origin.Former = former.at
	if former.at.File == nil || former.owner != Application {
		if i := slices.IndexFunc(origin.Actions, func(a Action) bool { return a.owner == Application }); i >= 0 {
			origin.Former = origin.Actions[i].At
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
	return mark{at: source.Place{File: t.File, Offset: offset}, owner: t.Owner}
}

// Verbatim is the output of a file that is no template: every byte is its own origin.
func Verbatim(name string, file *source.File) *Output {
	return &Output{
		Template: &Template{Name: name, File: file}, Text: file.Text, Traced: true,
		marks: wholeFile(file),
	}
}

// A Print is the stretch of output that one run of an action wrote.
type Print struct {
	Action
	Start, End int
	// Around is the indentation that the actions around this one add to its lines.
	Around int
}

// Prints lists the runs of actions that touch a stretch of output. They are in the order of their starts, an action
// before those inside it. Those that are not the chart's to change, in a foreign library or in a generic helper of
// any library, are left out.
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
			} else if s.action.owner == Application || s.action.owner == OwnLibrary && !s.action.isGeneric {
				index[s.action.Run] = len(prints)
				prints = append(prints, Print{s.action, m.start, next, around})
			}
			around += max(s.action.Spaces, 0)
		}
	}
	return slices.DeleteFunc(prints, func(p Print) bool { return p.End <= start || p.Start >= end })
}

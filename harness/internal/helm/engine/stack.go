package engine

import (
	"slices"
	"sync/atomic"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A callStack knows where a render is, and so can give a place to an event or a failure.
type callStack struct {
	frames []frame
	// outputName names the file that is being rendered.
	outputName string
	// current is that file. Run reads it while the templates execute.
	current atomic.Pointer[Template]
	// calling is the call of the function that is running, should it panic.
	calling     parse.Node
	callingName string
}

// A frame is one unit being executed.
type frame struct {
	unit   *unit
	caller parse.Node // in the frame below
	text   []mark     // where the text of a tpl call came from
	// variables is the index of the frame's own first variable.
	variables int
	// start is where the frame's output begins.
	start int
}

func (s *callStack) top() *frame { return &s.frames[len(s.frames)-1] }

// place is the innermost place, on the way to a node, that lies in a file which is no foreign library's.
func (s *callStack) place(node parse.Node) source.Place {
	at, _ := s.placeAndFrame(node)
	return at
}

// placeAndFrame is place, with the index of the frame that the place lies in.
func (s *callStack) placeAndFrame(node parse.Node) (source.Place, int) {
	for i := len(s.frames) - 1; i >= 0; i-- {
		f := &s.frames[i]
		if u := f.unit; u.file != nil && (u.template == nil || u.template.Owner != ForeignLibrary || f.caller == nil) {
			return source.Place{File: u.file, Offset: int(node.Position())}, i
		}
		node = f.caller
	}
	return source.Place{}, 0
}

// frameFor gives a define that stands in the text of a tpl call the source map of that text.
func (s *callStack) frameFor(u *unit, caller parse.Node) frame {
	f := frame{unit: u, caller: caller}
	if u.template == nil {
		if i := slices.IndexFunc(s.frames, func(f frame) bool { return f.unit.text == u.text }); i >= 0 {
			f.text = s.frames[i].text
		}
	}
	return f
}

package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Caller is a way from an application chart's templates to an action in a library, or in a file that goes through tpl.
type Caller struct {
	// Nearest is the last call in those templates, and Outermost the one in the file that is being rendered.
	Nearest, Outermost source.Place
}

type call struct {
	action source.Place
	Caller
}

// callers holds the ways to each such action that one file has run, numbered in their order.
type callers map[call]int

// note is called before a node runs.
func (c callers) note(s *callStack, node parse.Node) {
	inApplication := func(f *frame) bool { return f.unit.template != nil && f.unit.template.Owner == Application }
	top := s.top()
	if top.unit.file == nil || top.caller == nil || inApplication(top) || node.Type() == parse.NodeText {
		return
	}
	nearest := len(s.frames) - 2
	for nearest > 0 && !inApplication(&s.frames[nearest]) {
		nearest--
	}
	callIn := func(i int) source.Place {
		return source.Place{File: s.frames[i].unit.file, Offset: int(s.frames[i+1].caller.Position())}
	}
	key := call{source.Place{File: top.unit.file, Offset: int(node.Position())}, Caller{callIn(nearest), callIn(0)}}
	if _, isKnown := c[key]; !isKnown {
		c[key] = len(c)
	}
}

// Callers lists the ways by which a traced file came to the action at a place.
func (o *Output) Callers(at source.Place) (found []Caller) {
	holds := func(action source.Place) bool {
		return action.File == at.File && (action.Line() == at.Line() || action.Offset < at.Offset && !strings.Contains(at.File.Text[action.Offset:at.Offset], "}}"))
	}
	calls := slices.DeleteFunc(slices.Collect(maps.Keys(o.callers)), func(c call) bool { return !holds(c.action) })
	slices.SortFunc(calls, func(a, b call) int { return cmp.Compare(o.callers[a], o.callers[b]) })
	for _, c := range calls {
		if !slices.Contains(found, c.Caller) {
			found = append(found, c.Caller)
		}
	}
	return found
}

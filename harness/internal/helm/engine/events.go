package engine

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// An Event is something that a template did which may be a fault. Rules decide, from the output.
type Event struct {
	Kind EventKind
	At   source.Place
	// Text is what was produced or, for Unrepeatable, the function's name.
	Text string
	// Output is the name of the file that was being rendered.
	Output string
}

// An EventKind is a kind of event.
type EventKind int

// The kinds of event.
const (
	// BadFormat is a printf whose verbs do not fit its arguments.
	BadFormat EventKind = iota
	// GoMap, GoList, GoNil and GoFloat are values that became text in Go's own notation.
	GoMap
	GoList
	GoNil
	GoFloat
	// SwallowedError is the failure of fromYaml or a sibling, which the template never looked at.
	SwallowedError
	// FragileBlock is a toYaml that printed one line, where a second line would not line up.
	FragileBlock
	// Unrepeatable is a random or clock function.
	Unrepeatable
)

// observations are what a render notes on the side.
type observations struct {
	volatile  map[string]bool
	events    []Event
	swallowed []swallowed
	// lastBlock is what toYaml made of a map or a list with content, in the action that is running.
	lastBlock string
	// unrepeatable is set, when tracing, by a function whose result Helm would not repeat.
	unrepeatable *Event

	values   map[string]any // of the root chart
	watched  map[identity]*Reads
	consumed map[identity]bool
	missed   map[miss]bool
	misses   []NearMiss // without Similar and Parent
}

func newObservations() observations {
	return observations{
		volatile: map[string]bool{},
		watched:  map[identity]*Reads{}, consumed: map[identity]bool{}, missed: map[miss]bool{},
	}
}

const mostEvents = 1000

// place is the innermost place, on the way to a node, that lies in an application chart's own files.
func (x *executor) place(node parse.Node) source.Place {
	at, _ := x.placeAndFrame(node)
	return at
}

func (x *executor) placeAndFrame(node parse.Node) (source.Place, int) {
	for i := len(x.frames) - 1; i >= 0; i-- {
		f := &x.frames[i]
		if t := f.unit.template; t != nil && (!t.Library || f.caller == nil) {
			return source.Place{File: t.File, Offset: int(node.Position())}, i
		}
		node = f.caller
	}
	return source.Place{}, 0
}

func (x *executor) record(kind EventKind, node parse.Node, text string) {
	x.mutations.markUncacheable() // each call has a place and an output file of its own
	if x.Watch == nil || len(x.events) >= mostEvents {
		return
	}
	if event := (Event{kind, x.place(node), text, x.outputName}); !slices.Contains(x.events, event) {
		x.events = append(x.events, event)
	}
}

// noteFormatted looks at a value that is being turned into text with fmt.
func (x *executor) noteFormatted(node parse.Node, data any) {
	switch data := data.(type) {
	case nil, string, bool, int, int64, []byte:
	case float64:
		if math.Abs(data) >= 1e6 && data == math.Trunc(data) {
			x.record(GoFloat, node, fmt.Sprint(data))
		}
	default:
		switch v := reflect.ValueOf(data); {
		case v.Kind() == reflect.Map:
			x.record(GoMap, node, fmt.Sprint(data))
		case v.Kind() == reflect.Slice && v.Len() > 1:
			x.record(GoList, node, fmt.Sprint(data))
		}
	}
}

// formatters are the functions that turn any value into text with fmt, and say whether nil shows.
var formatters = map[string]bool{
	"print": true, "printf": true, "println": true, "toString": true, "quote": false, "squote": false, "cat": false, "join": false,
}

// noteResult looks at what a function returned.
func (x *executor) noteResult(node parse.Node, f *function, args []value, result any) {
	text, _ := result.(string)
	if f.name == "printf" && strings.Contains(text, "%!") && !slices.ContainsFunc(args, func(v value) bool { return strings.Contains(as[string](v), "%!") }) {
		x.record(BadFormat, node, text)
		return
	}
	for _, argument := range args {
		items, isList := argument.data.([]any)
		if f.name != "join" || !isList {
			items = []any{argument.data}
		}
		for _, item := range items {
			if item == nil && formatters[f.name] {
				x.record(GoNil, node, "<nil>")
			} else if _, joined := item.([]string); !joined || f.name != "join" {
				x.noteFormatted(node, item)
			}
		}
	}
}

// A swallowed error waits to see whether the template looks at it.
type swallowed struct {
	Event
	reads *Reads
}

func (x *executor) swallow(err error, table map[string]any) {
	x.mutations.markUncacheable()
	reads := &Reads{Keys: map[string]source.Place{}}
	if table != nil {
		x.watched[identify(table)] = reads
	}
	x.swallowed = append(x.swallowed, swallowed{Event{SwallowedError, x.place(x.calling), err.Error(), x.outputName}, reads})
}

// noteBlock is called before an action prints the result of toYaml for a map or a list with content.
func (x *executor) noteBlock(node *parse.ActionNode, printed string) {
	last, _ := node.Pipe.Cmds[len(node.Pipe.Cmds)-1].Args[0].(*parse.IdentifierNode)
	startsLine := len(x.out) == x.frame().start || x.out[len(x.out)-1] == '\n'
	if last != nil && (last.Ident == "toYaml" || last.Ident == "indent") && !startsLine && strings.HasSuffix(printed, x.lastBlock) && !strings.Contains(printed, "\n") {
		x.record(FragileBlock, node, node.Pipe.String())
	}
}

// noteUnrepeatable is called by each function whose result Helm would not repeat.
func (x *executor) noteUnrepeatable(function string) {
	x.volatile[function] = true
	x.record(Unrepeatable, x.calling, function)
	if x.Trace {
		x.unrepeatable = &Event{Unrepeatable, x.place(x.calling), function, x.outputName}
	}
}

// finishEvents adds the errors that the templates never looked at.
func (x *executor) finishEvents() []Event {
	events := x.events
	for _, s := range x.swallowed {
		if _, handled := s.reads.Keys["Error"]; !handled && !slices.Contains(events, s.Event) {
			events = append(events, s.Event)
		}
	}
	return events
}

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
	// Text is what was produced or, where nothing was, the function or the expression.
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
	// IgnoredSwitch is a block that ran because a map exists, although that map's key enabled is false.
	IgnoredSwitch
	// DeadFallback is an empty value that was formatted before it reached default, coalesce or required.
	DeadFallback
)

// An eventLog collects the events of one render.
type eventLog struct {
	job       *Job
	stack     *callStack
	out       *outputBuffer
	mutations *mutations
	reads     *readTracker

	all           []Event
	ignoredErrors []ignoredError
	// volatile names the functions that ran whose result Helm would not repeat.
	volatile map[string]bool
	// ofFile holds the events and functions of the running file once more, for the cache.
	ofFile fileEvents
	// lastBlock is what toYaml made of a map or a list with content, in the action that is running.
	lastBlock string
	// unrepeatable is set, when tracing, by the running function if Helm would not repeat its result.
	unrepeatable *Event
}

const mostEvents = 1000

func (l *eventLog) record(kind EventKind, node parse.Node, text string) {
	l.mutations.markBoundToFile()
	if len(l.all) >= mostEvents {
		l.mutations.markUncacheable() // the file would be stored without this one
		return
	}
	if event := (Event{kind, l.stack.place(node), text, l.stack.outputName}); !slices.Contains(l.ofFile.events, event) {
		l.all = append(l.all, event)
		l.ofFile.events = append(l.ofFile.events, event)
	}
}

// fileEvents are what one file has added to the log.
type fileEvents struct {
	events   []Event
	volatile []string
}

// replay adds the events of a file that the cache has spared.
func (l *eventLog) replay(stored fileEvents) {
	l.all = append(l.all, stored.events[:min(len(stored.events), mostEvents-len(l.all))]...)
	for _, function := range stored.volatile {
		l.volatile[function] = true
	}
}

func (l *eventLog) noteVolatile(function string) {
	l.mutations.markBoundToFile()
	l.volatile[function] = true
	if !slices.Contains(l.ofFile.volatile, function) {
		l.ofFile.volatile = append(l.ofFile.volatile, function)
	}
}

// noteFormatted looks at a value that is being turned into text with fmt.
func (l *eventLog) noteFormatted(node parse.Node, data any) {
	switch data := data.(type) {
	case nil, string, bool, int, int64, []byte:
	case float64:
		if math.Abs(data) >= 1e6 && data == math.Trunc(data) {
			l.record(GoFloat, node, fmt.Sprint(data))
		}
	default:
		switch v := reflect.ValueOf(data); {
		case v.Kind() == reflect.Map:
			l.record(GoMap, node, fmt.Sprint(data))
		case v.Kind() == reflect.Slice && v.Len() > 1:
			l.record(GoList, node, fmt.Sprint(data))
		}
	}
}

// noteResult looks at what a function returned.
func (l *eventLog) noteResult(node parse.Node, f *function, args []value, result any) {
	text, _ := result.(string)
	if f.name == "printf" && strings.Contains(text, "%!") && !slices.ContainsFunc(args, func(v value) bool { return strings.Contains(as[string](v), "%!") }) {
		l.record(BadFormat, node, text)
		return
	}
	for _, argument := range args {
		items, isList := argument.data.([]any)
		if f.name != "join" || !isList {
			items = []any{argument.data}
		}
		for _, item := range items {
			if item == nil && f.printsNil {
				l.record(GoNil, node, "<nil>")
			} else if _, joined := item.([]string); !joined || f.name != "join" {
				l.noteFormatted(node, item)
			}
		}
	}
}

// noteFallback looks at the arguments of default, coalesce or required.
func (l *eventLog) noteFallback(node parse.Node, f *function, args []value) {
	if !slices.ContainsFunc(args, func(v value) bool { return v.wasBlank }) {
		return
	}
	fallback, tested := args[0], args[1:]
	if f.name == "coalesce" {
		fallback, tested = args[len(args)-1], args[:len(args)-1]
	}
	// A fallback that only spells emptiness in another way changes nothing.
	isIdle := f.name != "required" && (isBlank(fallback.data) || slices.Contains([]string{"null", "{}", "[]", `""`, "''"}, as[string](fallback)))
	if i := slices.IndexFunc(tested, func(v value) bool { return truth(v.data) }); i >= 0 && tested[i].wasBlank && !isIdle {
		l.record(DeadFallback, node, f.name)
	}
}

// isBlank reports whether data is empty in a way that no user means as a value. False and 0 are not.
func isBlank(data any) bool { return !truth(data) && !isZero(data) }

// An ignoredError is a decoder's failure. It becomes an event unless the template reads the result's key "Error".
type ignoredError struct {
	Event
	reads *Reads
}

func (l *eventLog) noteDecodingError(err error, mapping map[string]any) {
	l.mutations.markUncacheable()
	reads := &Reads{Keys: map[string]source.Place{}}
	if mapping != nil {
		l.reads.watched[identify(mapping)] = reads
	}
	l.ignoredErrors = append(l.ignoredErrors, ignoredError{Event{SwallowedError, l.stack.place(l.stack.calling), err.Error(), l.stack.outputName}, reads})
}

// noteBlock is called before an action prints the result of toYaml for a map or a list with content.
func (l *eventLog) noteBlock(node *parse.ActionNode, printed string) {
	last, _ := node.Pipe.Cmds[len(node.Pipe.Cmds)-1].Args[0].(*parse.IdentifierNode)
	startsLine := len(l.out.text) == l.stack.top().start || l.out.text[len(l.out.text)-1] == '\n'
	if last != nil && (last.Ident == "toYaml" || last.Ident == "indent") && !startsLine && strings.HasSuffix(printed, l.lastBlock) && !strings.Contains(printed, "\n") {
		l.record(FragileBlock, node, node.Pipe.String())
	}
}

// noteUnrepeatable is called by each function whose result Helm would not repeat.
func (l *eventLog) noteUnrepeatable(function string) {
	l.noteVolatile(function)
	l.record(Unrepeatable, l.stack.calling, function)
	if l.job.Trace {
		l.unrepeatable = &Event{Unrepeatable, l.stack.place(l.stack.calling), function, l.stack.outputName}
	}
}

// finish adds the errors that the templates never looked at.
func (l *eventLog) finish() []Event {
	var events []Event
	if l.job.Watch != nil {
		events = l.all
	}
	for _, s := range l.ignoredErrors {
		if _, handled := s.reads.Keys["Error"]; !handled && !slices.Contains(events, s.Event) {
			events = append(events, s.Event)
		}
	}
	return events
}

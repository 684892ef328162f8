package engine

import (
	"fmt"
	"slices"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An Error is a template's failure, cut down to its innermost cause.
type Error struct {
	At      source.Place
	Message string
	// Template names the file that was being executed. It is empty for one that does not parse.
	Template string
	// InPartial says that Helm names a partial in its message, which a template action has led to.
	InPartial bool
	// Expression is the part of the action that failed.
	Expression string
	// Callers are the include, template and tpl calls that led there, innermost first.
	Callers []source.Place
	// Value is where the failing text lies in the values, when it was given to tpl.
	Value fieldpath.Path
	// Deliberate says that the chart itself refused, through fail or required.
	Deliberate bool
	// OutOfScope says that a field was read from a dot that does not have its first key.
	OutOfScope bool
	// Limit says that the render was stopped at a limit that Helm does not have.
	Limit bool
}

func (e *Error) Error() string { return source.Errorf(e.At, "%s", e.Message).Error() }

// A refusal is what fail and required return.
type refusal string

func (r refusal) Error() string { return string(r) }

// failf ends the render. Templates cannot catch a failure, so it unwinds straight to executor.all.
func (s *callStack) failf(node parse.Node, format string, args ...any) {
	panic(s.failure(node, fmt.Sprintf(format, args...)))
}

// exceeded ends the render at a limit. Where the node is not known it is nil.
func (s *callStack) exceeded(node parse.Node, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	failure := &Error{Message: message, Template: s.outputName}
	if node != nil {
		failure = s.failure(node, message)
	}
	if failure.Limit = true; failure.At.File == nil {
		failure.At = s.current.Load().File.At(1, 1)
	}
	panic(failure)
}

func (s *callStack) failure(node parse.Node, message string) *Error {
	failure := &Error{Message: message, Template: s.outputName, Expression: node.String()}
	for _, f := range s.frames[min(1, len(s.frames)):] {
		if _, direct := f.caller.(*parse.TemplateNode); !direct {
			break
		}
		failure.InPartial = f.unit.template != nil && f.unit.template.Name != s.outputName
	}
	for _, f := range slices.Backward(s.frames) {
		place := f.markAt(int(node.Position()))
		node = f.caller
		switch {
		case place.at.File == nil && failure.Value == nil && failure.At.File == nil:
			failure.Value = place.value
		case place.at.File == nil || place.at == failure.At || slices.Contains(failure.Callers, place.at):
		case failure.At.File == nil:
			failure.At = place.at
		default:
			failure.Callers = append(failure.Callers, place.at)
		}
	}
	return failure
}

// recovered turns a panic during a render into its error. One that is not ours comes from a function
// such as div or first, and Helm reports those as errors too.
func (s *callStack) recovered(cause any) error {
	switch cause := cause.(type) {
	case *Error:
		return cause
	case interruption:
		return cause.error
	}
	if s.calling == nil {
		return deadline.Recovered(cause)
	}
	return s.failure(s.calling, fmt.Sprintf("error calling %s: %v", s.callingName, cause))
}

// An interruption ends a render with an error that is no fault of a template.
type interruption struct{ error }

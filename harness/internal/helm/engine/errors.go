package engine

import (
	"errors"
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
func (x *executor) failf(node parse.Node, format string, args ...any) {
	panic(x.failure(node, fmt.Sprintf(format, args...)))
}

// exceeded ends the render at a limit. Where the node is not known it is nil.
func (x *executor) exceeded(node parse.Node, format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	failure := &Error{Message: message, Template: x.outputName}
	if node != nil {
		failure = x.failure(node, message)
	}
	if failure.Limit = true; failure.At.File == nil {
		failure.At = x.current.Load().File.At(1, 1)
	}
	panic(failure)
}

func (x *executor) failure(node parse.Node, message string) *Error {
	failure := &Error{Message: message, Template: x.outputName, Expression: node.String()}
	for _, f := range x.frames[min(1, len(x.frames)):] {
		if _, direct := f.caller.(*parse.TemplateNode); !direct {
			break
		}
		failure.InPartial = f.unit.template != nil && f.unit.template.Name != x.outputName
	}
	for _, f := range slices.Backward(x.frames) {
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
func (x *executor) recovered(cause any) error {
	switch cause := cause.(type) {
	case *Error:
		return cause
	case interruption:
		return cause.error
	}
	if x.calling == nil {
		return deadline.Recovered(cause)
	}
	return x.failure(x.calling, fmt.Sprintf("error calling %s: %v", x.callingName, cause))
}

type interruption struct{ error }

// stop ends a render whose context has ended.
func (x *executor) stop(node parse.Node) {
	if errors.Is(deadline.Err(x.ctx), tooSlow) {
		x.exceeded(node, "%v", tooSlow)
	}
	panic(interruption{x.ctx.Err()})
}

package deadline

import (
	"fmt"
	"runtime/debug"
)

// A Panic keeps the stack at which it began, when it is passed on to another goroutine or returned as an error.
type Panic struct {
	Cause any
	Stack string
}

func (p *Panic) Error() string { return fmt.Sprint(p.Cause) }

// Recovered takes the result of recover, within the deferred function. It returns nil if there is no panic.
func Recovered(cause any) *Panic {
	if p, passedOn := cause.(*Panic); passedOn || cause == nil {
		return p
	}
	return &Panic{cause, string(debug.Stack())}
}

// Package deadline bounds the time of work that cannot be told to stop, such as a call of a library.
package deadline

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Exceeded is the error of work that has run out of time.
type Exceeded struct {
	What  string
	Limit time.Duration
}

func (e Exceeded) Error() string {
	return fmt.Sprintf("%s took more than %.0f seconds", e.What, e.Limit.Seconds())
}

// Stage is the time for one stage of a case. The slowest real charts need three seconds, and a busy
// machine can make that many times more.
const Stage = 2 * time.Minute

// grace lets work that heeds its context end with an error of its own.
const grace = 200 * time.Millisecond

// Run returns what work does, unless the limit passes or the context ends. Work that goes on is then left
// behind, so it must change nothing that its caller still reads. A panic is passed on to the
// caller, as a *Panic.
func Run[T any](ctx context.Context, limit Exceeded, work func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit.Limit, limit)
	defer cancel()
	type outcome struct {
		result T
		err    error
		cause  *Panic
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() {
			o.cause = Recovered(recover())
			done <- o
		}()
		o.result, o.err = work(ctx)
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		select {
		case o = <-done:
		case <-time.After(grace):
			o.err = Err(ctx)
		}
	}
	if o.cause != nil {
		panic(o.cause)
	}
	return o.result, o.err
}

// Err is the context's error, or Exceeded if that is why it has ended.
func Err(ctx context.Context) error {
	if exceeded, ok := errors.AsType[Exceeded](context.Cause(ctx)); ok {
		return exceeded
	}
	return ctx.Err()
}

package deadline

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func TestRun(t *testing.T) {
	for name, row := range map[string]struct {
		work func(ctx context.Context, interrupt func()) error
		want string
	}{
		"in time":     {func(context.Context, func()) error { time.Sleep(time.Second); return nil }, "1 <nil>"},
		"too slow":    {func(context.Context, func()) error { time.Sleep(time.Hour); return nil }, "0 the work took more than 60 seconds"},
		"interrupted": {func(_ context.Context, interrupt func()) error { interrupt(); time.Sleep(time.Hour); return nil }, "0 context canceled"},
		"heedful":     {func(ctx context.Context, _ func()) error { <-ctx.Done(); return errors.New("its own") }, "1 its own"},
		"panicking":   {func(context.Context, func()) error { panic("a bug") }, "a bug"},
	} {
		synctest.Test(t, func(t *testing.T) {
			var got string
			defer func() {
				if cause := recover(); cause != nil {
					got = fmt.Sprint(cause)
				}
				if time.Sleep(2 * time.Hour); got != row.want {
					t.Errorf("%s: got %q, want %q", name, got, row.want)
				}
			}()
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			got = fmt.Sprint(Run(ctx, Exceeded{"the work", time.Minute}, func(ctx context.Context) (int, error) { return 1, row.work(ctx, interrupt) }))
		})
	}
}

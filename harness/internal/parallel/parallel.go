// Package parallel spreads work over a bounded number of goroutines. All parallel work of a run goes through
// one Pool, so that --workers holds for all of it together.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// A Pool bounds how many goroutines work at once. A caller always works itself, and others join it only while
// the pool has room, so calls may nest. The nil Pool leaves all work to the caller.
type Pool struct {
	// slots holds a value for each goroutine that works beside the first.
	slots chan struct{}
}

// NewPool returns a pool of some workers, or for none, of one for each core.
func NewPool(workers int) *Pool {
	if workers < 1 {
		workers = runtime.GOMAXPROCS(0)
	}
	return &Pool{slots: make(chan struct{}, workers-1)}
}

// Each calls work for every index below count, and starts the calls in order. Once the context ends it starts no
// more, waits for those that run, and returns the context's error.
func (p *Pool) Each(ctx context.Context, count int, work func(int)) error {
	var next atomic.Int64
	var group sync.WaitGroup
	var drain func()
	drain = func() {
		for ctx.Err() == nil {
			i := int(next.Add(1)) - 1
			if i >= count {
				return
			}
			if i+1 < count {
				p.tryStart(&group, drain)
			}
			work(i)
		}
	}
	drain()
	group.Wait()
	return ctx.Err()
}

// tryStart runs a function on a new goroutine, if the pool has room for one.
func (p *Pool) tryStart(group *sync.WaitGroup, work func()) {
	if p == nil {
		return
	}
	select {
	case p.slots <- struct{}{}:
		group.Go(func() {
			defer func() { <-p.slots }()
			work()
		})
	default:
	}
}

// Prewarm calls work for every item, to fill a cache. A panic is left for the caller that needs the result.
//
// Work should pass over an item that another goroutine has begun. Cases that need the same items then share
// them out, where they would otherwise wait for each in turn.
func Prewarm[T any](ctx context.Context, p *Pool, items []T, work func(T)) {
	_ = p.Each(ctx, len(items), func(i int) { // whoever needs a result sees the context too
		defer func() { _ = recover() }()
		work(items[i])
	})
}

package parallel_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/chartrig/chartrig/harness/internal/parallel"
)

// A gate holds every call of its work until the test lets one through. Together with synctest.Wait, which
// returns when all other goroutines are blocked, that shows exactly how many calls run at once.
type gate struct {
	open              chan struct{}
	running, finished atomic.Int64
}

func newGate() *gate { return &gate{open: make(chan struct{})} }

func (g *gate) work(int) {
	g.running.Add(1)
	<-g.open
	g.running.Add(-1)
	g.finished.Add(1)
}

// releaseAll lets the calls through one by one, and returns the most that ran at once.
func (g *gate) releaseAll() int {
	most := 0
	for synctest.Wait(); g.running.Load() > 0; synctest.Wait() {
		most = max(most, int(g.running.Load()))
		g.open <- struct{}{}
	}
	return most
}

func TestAsManyCallsRunAsThereAreWorkers(t *testing.T) {
	cores := runtime.GOMAXPROCS(0)
	for _, row := range []struct {
		name                        string
		workers, outer, inner, want int
	}{
		{"one worker", 1, 5, 1, 1},
		{"more items than workers", 3, 10, 1, 3},
		{"fewer items than workers", 8, 2, 1, 2},
		{"no items", 3, 0, 1, 0},
		{"one worker for each core by default", 0, cores + 2, 1, cores},
		{"nested calls share the bound", 3, 5, 5, 3},
		{"nested calls use the idle workers", 4, 1, 10, 4},
		{"nested calls with one worker", 1, 3, 3, 1},
	} {
		t.Run(row.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				pool := parallel.NewPool(row.workers)
				each := func(count int, work func(int)) {
					if err := pool.Each(t.Context(), count, work); err != nil {
						t.Error(err)
					}
				}
				for range 2 { // the second round needs the workers that the first has given back
					g := newGate()
					go each(row.outer, func(int) { each(row.inner, g.work) })
					most := g.releaseAll()
					if finished := int(g.finished.Load()); most != row.want || finished != row.outer*row.inner {
						t.Errorf("%d calls ran, %d at once; want %d, %d at once", finished, most, row.outer*row.inner, row.want)
					}
				}
			})
		})
	}
}

func TestCallsStartInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, count = 3, 8
		g := newGate()
		var calls [count]atomic.Int64
		result := make(chan error)
		go func() {
			result <- parallel.NewPool(workers).Each(t.Context(), count, func(i int) {
				calls[i].Add(1)
				g.work(i)
			})
		}()
		for finished := range count {
			synctest.Wait()
			for i := range calls {
				if got := calls[i].Load(); got > 1 || (got == 1) != (i < finished+workers) {
					t.Errorf("with %d calls finished, index %d has had %d", finished, i, got)
				}
			}
			g.open <- struct{}{}
		}
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
}

func TestTheNilPoolWorksInOrder(t *testing.T) {
	var pool *parallel.Pool
	var got []int
	err := pool.Each(t.Context(), 4, func(i int) {
		runtime.Gosched() // lets a second goroutine overtake, if there were one
		got = append(got, i)
	})
	if err != nil || !slices.Equal(got, []int{0, 1, 2, 3}) {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestCancellingStartsNoMoreCallsAndWaitsForTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers = 3
		ctx, cancel := context.WithCancel(t.Context())
		g := newGate()
		result := make(chan error, 1)
		go func() { result <- parallel.NewPool(workers).Each(ctx, 100, g.work) }()
		synctest.Wait()
		cancel()
		for range workers {
			synctest.Wait()
			if len(result) > 0 {
				t.Errorf("Each has returned while %d calls still run", g.running.Load())
			}
			g.open <- struct{}{}
		}
		g.releaseAll()
		if err := <-result; !errors.Is(err, context.Canceled) || g.finished.Load() != workers {
			t.Errorf("got %v after %d calls", err, g.finished.Load())
		}
	})
}

func TestACancelledContextStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	pool := parallel.NewPool(2)
	work := func(i int) { t.Errorf("item %d ran", i) }
	if err := pool.Each(ctx, 3, work); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	parallel.Prewarm(ctx, pool, []int{0, 1}, work)
}

func TestPrewarmGoesOnAfterAPanic(t *testing.T) {
	for _, row := range []struct {
		name string
		pool *parallel.Pool
	}{
		{"the nil pool", nil},
		{"several workers", parallel.NewPool(3)},
	} {
		t.Run(row.name, func(t *testing.T) {
			var sum atomic.Int64
			parallel.Prewarm(t.Context(), row.pool, []int64{1, 2, 4, 8, 16}, func(item int64) {
				sum.Add(item)
				panic("broken")
			})
			if sum.Load() != 31 {
				t.Errorf("the items that ran add up to %d, want 31", sum.Load())
			}
		})
	}
}

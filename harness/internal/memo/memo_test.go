package memo_test

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/memo"
)

// manyKeys is more than a Cache holds.
const manyKeys = 10_000

type store interface {
	Get(key int, compute func() int) int
	Try(key int, compute func() (int, error)) (int, error)
}

func forEachStore(t *testing.T, test func(*testing.T, store)) {
	t.Helper()
	t.Run("Cache", func(t *testing.T) { test(t, &memo.Cache[int, int]{}) })
	t.Run("Map", func(t *testing.T) { test(t, &memo.Map[int, int]{}) })
}

func constant(value int) func() int { return func() int { return value } }

func TestEachKeyKeepsItsFirstResult(t *testing.T) {
	forEachStore(t, func(t *testing.T, s store) {
		got := [...]int{s.Get(1, constant(10)), s.Get(2, constant(20)), s.Get(1, constant(30))}
		if want := [...]int{10, 20, 10}; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	})
}

func TestAFailureIsKept(t *testing.T) {
	forEachStore(t, func(t *testing.T, s store) {
		failure := errors.New("no such chart")
		_, first := s.Try(1, func() (int, error) { return 0, failure })
		_, second := s.Try(1, func() (int, error) { return 1, nil })
		if !errors.Is(first, failure) || !errors.Is(second, failure) {
			t.Errorf("got %v, and then %v", first, second)
		}
	})
}

func TestAPanicReachesEveryCaller(t *testing.T) {
	forEachStore(t, func(t *testing.T, s store) {
		panicOf := func(compute func() int) (cause any) {
			defer func() { cause = recover() }()
			s.Get(1, compute)
			return nil
		}
		first := panicOf(func() int { panic("broken") })
		second := panicOf(constant(1))
		if first != "broken" || second != "broken" {
			t.Errorf("got %v, and then %v", first, second)
		}
	})
}

func TestAComputationMayAskForAnotherKey(t *testing.T) {
	forEachStore(t, func(t *testing.T, s store) {
		if got := s.Get(1, func() int { return s.Get(2, constant(20)) + 1 }); got != 21 {
			t.Errorf("got %d", got)
		}
	})
}

func TestConcurrentCallersShareOneCall(t *testing.T) {
	forEachStore(t, func(t *testing.T, s store) {
		const callers, keys = 8, 200
		var calls atomic.Int64
		var group sync.WaitGroup
		for range callers {
			group.Go(func() {
				for key := range keys {
					got := s.Get(key, func() int {
						calls.Add(1)
						runtime.Gosched() // lets another caller ask while this one computes
						return key
					})
					if got != key {
						t.Errorf("got %d for the key %d", got, key)
					}
				}
			})
		}
		group.Wait()
		if calls.Load() != keys {
			t.Errorf("%d keys took %d calls", keys, calls.Load())
		}
	})
}

func TestAMapDropsNothing(t *testing.T) {
	var m memo.Map[int, int]
	for key := range manyKeys {
		m.Get(key, constant(1))
	}
	if m.Get(0, constant(2)) != 1 {
		t.Error("the first key was computed again")
	}
}

func TestACacheDropsOnlyWhatIsNotInUse(t *testing.T) {
	const used, unused = -1, -2
	var c memo.Cache[int, int]
	c.Get(used, constant(1))
	c.Get(unused, constant(1))
	for key := range manyKeys {
		c.Get(key, constant(0))
		if key%100 == 0 && c.Get(used, constant(2)) != 1 {
			t.Fatalf("a key in use was dropped after %d others", key)
		}
	}
	if c.Has(unused) || c.Get(unused, constant(2)) != 2 {
		t.Error("a key that nobody asks for is still held")
	}
}

func TestHasFromTheStartOfTheCallUntilClear(t *testing.T) {
	var c memo.Cache[int, bool]
	before := c.Has(1)
	during := c.Get(1, func() bool { return c.Has(1) })
	after := c.Has(1)
	c.Clear()
	if before || !during || !after || c.Has(1) {
		t.Errorf("before: %t, during: %t, after: %t, cleared: %t", before, during, after, c.Has(1))
	}
}

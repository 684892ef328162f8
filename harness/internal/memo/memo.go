// Package memo remembers the results of pure functions, for work that many cases share.
package memo

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// capacity bounds a table's memory. A full table drops the entries that were not asked for since it
// was last full.
const capacity = 1024

// A Table is safe for concurrent use, and its zero value is ready.
type Table[K comparable, V any] struct {
	mu           sync.Mutex
	recent, aged map[K]func() V
}

// Get returns the value for a key. Callers that ask at the same time share one call of compute, and its
// panic if it has one.
func (t *Table[K, V]) Get(key K, compute func() V) V { return t.entry(key, compute)() }

// Has reports whether a key's value is known, or on its way.
func (t *Table[K, V]) Has(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.recent[key] != nil || t.aged[key] != nil
}

// Clear drops every entry.
func (t *Table[K, V]) Clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.recent, t.aged = nil, nil
}

func (t *Table[K, V]) entry(key K, compute func() V) func() V {
	t.mu.Lock()
	defer t.mu.Unlock()
	get := t.recent[key]
	if get != nil {
		return get
	}
	if get = t.aged[key]; get == nil {
		get = sync.OnceValue(compute)
	}
	if t.recent == nil || len(t.recent) >= capacity {
		t.aged, t.recent = t.recent, map[K]func() V{}
	}
	t.recent[key] = get
	return get
}

// Warm calls work for every item on all cores, so that what it remembers is ready. A panic is left for
// the caller that needs the result.
func Warm[T any](items []T, work func(T)) {
	var next atomic.Int64
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		group.Go(func() {
			defer func() { _ = recover() }()
			for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
				work(items[i])
			}
		})
	}
	group.Wait()
}

// Fallible is a Table for a function that can fail. It remembers failures too.
type Fallible[K comparable, V any] struct {
	table Table[K, outcome[V]]
}

type outcome[V any] struct {
	value V
	err   error
}

// Get is like Table.Get.
func (f *Fallible[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	result := f.table.Get(key, func() outcome[V] {
		value, err := compute()
		return outcome[V]{value, err}
	})
	return result.value, result.err
}

// Clear drops every entry.
func (f *Fallible[K, V]) Clear() { f.table.Clear() }

// Package memo remembers the results of pure functions, for work that many cases share.
package memo

import "sync"

// capacity bounds a table's memory. A full table drops the entries that were not asked for since it
// was last full.
const capacity = 4096

// A Table is safe for concurrent use, and its zero value is ready.
type Table[K comparable, V any] struct {
	mu           sync.Mutex
	recent, aged map[K]*entry[V]
}

type entry[V any] struct {
	once  sync.Once
	value V
}

// Get returns the value for a key. Callers that ask at the same time share one call of compute.
func (t *Table[K, V]) Get(key K, compute func() V) V {
	e := t.entry(key)
	e.once.Do(func() { e.value = compute() })
	return e.value
}

func (t *Table[K, V]) entry(key K) *entry[V] {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.recent[key]
	if e != nil {
		return e
	}
	if e = t.aged[key]; e == nil {
		e = &entry[V]{}
	}
	if t.recent == nil || len(t.recent) >= capacity {
		t.aged, t.recent = t.recent, map[K]*entry[V]{}
	}
	t.recent[key] = e
	return e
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

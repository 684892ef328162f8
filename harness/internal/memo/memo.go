// Package memo keeps the results of functions, for work that many cases share.
//
// A Cache may drop a result and compute it again, so it is only for pure functions whose results nobody
// tells apart by address. A Map computes each result exactly once. Both are safe for concurrent use, and their
// zero values are ready. Callers that ask for one key at the same time share one call, and its panic if it has one.
package memo

import (
	"sync"
)

// An entry is computed by the first caller that asks for it. It does not keep the function, so that a call which
// finds its result allocates nothing.
type entry[V any] struct {
	once  sync.Once
	value V
	err   error
	// returned is false if the function has panicked, with cause.
	returned bool
	cause    any
}

func (e *entry[V]) get(compute func() (V, error)) (V, error) {
	e.once.Do(func() {
		defer func() {
			if !e.returned {
				e.cause = recover()
				panic(e.cause) // from here, the stack still shows where it began
			}
		}()
		e.value, e.err = compute()
		e.returned = true
	})
	if !e.returned {
		panic(e.cause)
	}
	return e.value, e.err
}

// capacity bounds a cache's memory. A full cache drops the entries that were not asked for since it
// was last full.
const capacity = 1024

// A Cache holds the results that were asked for lately.
type Cache[K comparable, V any] struct {
	mu           sync.Mutex
	recent, aged map[K]*entry[V]
}

// Get returns the value for a key.
func (c *Cache[K, V]) Get(key K, compute func() V) V {
	value, _ := c.Try(key, func() (V, error) { return compute(), nil })
	return value
}

// Try is Get for a function that can fail. A failure is kept too.
func (c *Cache[K, V]) Try(key K, compute func() (V, error)) (V, error) {
	return c.entry(key).get(compute)
}

// Has reports whether a key's value is known, or on its way.
func (c *Cache[K, V]) Has(key K) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.recent[key] != nil || c.aged[key] != nil
}

// Clear drops every entry.
func (c *Cache[K, V]) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recent, c.aged = nil, nil
}

// entry returns a key's entry, which is new only if the cache has none.
func (c *Cache[K, V]) entry(key K) *entry[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	found := c.recent[key]
	if found != nil {
		return found
	}
	if found = c.aged[key]; found == nil {
		found = &entry[V]{}
	}
	if c.recent == nil || len(c.recent) >= capacity {
		c.aged, c.recent = c.recent, map[K]*entry[V]{}
	}
	c.recent[key] = found
	return found
}

// A Map holds every result.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

// Get returns the value for a key.
func (m *Map[K, V]) Get(key K, compute func() V) V {
	value, _ := m.Try(key, func() (V, error) { return compute(), nil })
	return value
}

// Try is Get for a function that can fail. A failure is kept too.
func (m *Map[K, V]) Try(key K, compute func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.entries == nil {
		m.entries = map[K]*entry[V]{}
	}
	found := m.entries[key]
	if found == nil {
		found = &entry[V]{}
		m.entries[key] = found
	}
	m.mu.Unlock()
	return found.get(compute)
}

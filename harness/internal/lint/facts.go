package lint

import (
	"github.com/chartrig/chartrig/harness/internal/memo"
)

// A fact is something that several rules, or several functions of one rule, need to know. It is declared once, as
// a package variable, and computed on first use. Its value is shared, so nobody may change it.
//
//	var pods = lint.NewObjectFact(findPods)
//	…
//	for _, pod := range pods.Of(p.Object) {

// A factStore holds the values of facts of all types, so it cannot name theirs.
type factStore = memo.Map[any, any]

func lookUp[V any](store *factStore, key any, compute func() V) V {
	value, _ := store.Get(key, func() any { return compute() }).(V)
	return value
}

// An ObjectFact is computed once for each distinct object.
type ObjectFact[V any] struct{ compute func(*Object) V }

// NewObjectFact declares a fact about an object.
func NewObjectFact[V any](compute func(*Object) V) *ObjectFact[V] { return &ObjectFact[V]{compute} }

// Of returns the fact's value.
func (f *ObjectFact[V]) Of(o *Object) V {
	return lookUp(&o.facts, f, func() V { return f.compute(o) })
}

// A CaseFact is computed once for each case.
type CaseFact[V any] struct{ compute func(*Pass) V }

// NewCaseFact declares a fact about a case. Its function must not report to the pass.
func NewCaseFact[V any](compute func(*Pass) V) *CaseFact[V] { return &CaseFact[V]{compute} }

// Of returns the fact's value.
func (f *CaseFact[V]) Of(p *Pass) V {
	return lookUp(&p.facts, f, func() V { return f.compute(p) })
}

// A SharedFact is about something that many cases share, such as a chart or a values file.
type SharedFact[K comparable, V any] struct{ compute func(K) V }

// NewSharedFact declares a fact that depends on nothing but its key.
func NewSharedFact[K comparable, V any](compute func(K) V) *SharedFact[K, V] {
	return &SharedFact[K, V]{compute}
}

// Of returns the fact's value for a key.
func (f *SharedFact[K, V]) Of(p *Pass, key K) V {
	value, _ := p.linter.facts.Get([2]any{f, key}, func() any { return f.compute(key) }).(V)
	return value
}

package engine

import "sync"

// Some slices grow large in every render, and no result refers to them. So one render hands them to the next.

// keyBuffers hold the key that a keyBuilder is making.
type keyBuffers struct {
	mappings []numberedMap
	asked    []answered
	answers  []byte
}

type executorBuffers struct {
	text     []byte
	accesses []access
}

var (
	spareForKeys      = sync.Pool{New: func() any { return &keyBuffers{} }}
	spareForExecutors = sync.Pool{New: func() any { return &executorBuffers{} }}
	spareForDigests   = sync.Pool{New: func() any { return new([]byte) }}
)

func (k *keyBuilder) borrowBuffers() (giveBack func()) {
	spare, _ := spareForKeys.Get().(*keyBuffers)
	k.keyBuffers = *spare
	return func() {
		*spare = k.keyBuffers
		spareForKeys.Put(spare)
	}
}

func (x *executor) borrowBuffers() (giveBack func()) {
	giveBackKey := x.key.borrowBuffers()
	spare, _ := spareForExecutors.Get().(*executorBuffers)
	x.out.text, x.reads.accesses = spare.text[:0], spare.accesses[:0]
	return func() {
		*spare = executorBuffers{x.out.text, x.reads.accesses}
		spareForExecutors.Put(spare)
		giveBackKey()
	}
}

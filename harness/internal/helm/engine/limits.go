package engine

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"sync/atomic"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Limits on one render, each far above what real charts need. A template that never ends reaches one of
// these counts within seconds. The limit on time is for what no count sees.
const (
	maxIncludesOfOneName = 1001 // Helm's own limit
	maxCallDepth         = 5000
	maxNesting           = 50_000 // of blocks and parentheses, across all calls under way
	maxActions           = 200_000
	maxDataDepth         = 1000
	maxSteps             = 10_000_000
	maxValueBytes        = 64 << 20 // also of all output
	maxAllocatedBytes    = 1 << 30
	maxDocuments         = 20_000
	maxLines             = 2_000_000
)

var tooSlow = deadline.Exceeded{What: "the render", Limit: deadline.Stage}

const tooDeep = "the data given to %s holds itself, or nests more than %d deep"

// A cost is work done and memory asked for. A step is a call or an iteration of a loop.
type cost struct{ steps, bytes int }

// A budget holds a render to the limits.
type budget struct {
	ctx   context.Context
	job   *Job
	stack *callStack
	out   *outputBuffer

	used    cost
	nesting int
	// These count the bytes, documents and lines in the files before this one.
	finished, documents, lines int
	// uncounted are the files whose lines are not in that count yet.
	uncounted []string
	// stopped is set from another goroutine when the context ends, since asking the context is slow.
	stopped atomic.Bool
}

// charge adds to the cost of the render. It is called wherever work can repeat, so that a runaway template can be stopped.
func (b *budget) charge(node parse.Node, added cost) {
	b.used.steps += added.steps
	b.used.bytes += added.bytes
	switch {
	case b.stopped.Load():
		b.stop(node)
	case b.used.steps > maxSteps:
		b.stack.exceeded(node, "the render took more than %d million steps", maxSteps/1_000_000)
	case b.finished+len(b.out.text) > maxValueBytes:
		b.stack.exceeded(node, "the render wrote more than %d MiB", maxValueBytes>>20)
	case b.used.bytes > maxAllocatedBytes:
		b.stack.exceeded(node, "the render made more than %d GiB of text, lists and maps", maxAllocatedBytes>>30)
	}
}

// checkOutput bounds the work of whatever parses the render. A line, a comma, a bracket or an indicator can each start a value.
func (b *budget) checkOutput(text string) {
	b.finished += len(text)
	b.documents += strings.Count(text, "\n---")
	b.uncounted = append(b.uncounted, text)
	if b.finished > maxLines { // each takes a byte
		for _, earlier := range b.uncounted {
			for _, start := range []string{"\n", ",", "[", "{", "- ", "? "} {
				b.lines += strings.Count(earlier, start)
			}
		}
		b.uncounted = nil
	}
	switch {
	case b.documents > maxDocuments:
		b.stack.exceeded(nil, "the render wrote more than %d documents", maxDocuments)
	case b.lines > maxLines:
		b.stack.exceeded(nil, "the render wrote more than %d million lines and items", maxLines/1_000_000)
	}
}

// nest guards the executor's own stack. Its caller lowers the nesting again.
func (b *budget) nest(node parse.Node) {
	if b.nesting++; b.nesting > maxNesting {
		b.stack.exceeded(node, "blocks, parentheses or data nest more than %d deep", maxNesting)
	}
}

// checkCall refuses a call that would run out of memory or stack before it returns.
func (b *budget) checkCall(node parse.Node, f *function, args []value) {
	size := 0
	for i, argument := range args {
		switch {
		case f.name == "dict" && i%2 == 0: // turns its keys into text, which for the whole context means each byte of each file
			if key := b.sizeOf(node, f.name, argument.data); !isScalar(argument.data) {
				b.charge(node, cost{steps: key >> 6})
			}
		case f.ignoresSize || i == 0 && (f.name == "slice" || f.name == "mustSlice"):
		default:
			size += b.sizeOf(node, f.name, argument.data)
		}
	}
	if size > maxValueBytes {
		b.stack.exceeded(node, "%s is given more than %d MiB", f.name, maxValueBytes>>20)
	}
	if f.estimate != nil && f.estimate(args, float64(size)) > maxValueBytes {
		b.stack.exceeded(node, "%s would make more than %d MiB", f.name, maxValueBytes>>20)
	}
	if strings.HasPrefix(f.name, "fromYaml") && len(args) == 1 {
		text, _ := args[0].data.(string)
		if refusal := (&source.File{Text: text}).CheckAliases(); refusal != nil {
			b.stack.exceeded(node, "%s: %s", f.name, refusal.Message)
		}
	}
	added := cost{steps: size >> 10}
	if f.decodes {
		added.bytes = size * bytesOfItem
	} else if f.createsNestedMaps {
		added.bytes = size
	}
	b.charge(node, added)
}

// Rough sizes of what Go keeps for an item of a list, an entry of a map, and a mark.
const (
	bytesOfMark  = 96
	bytesOfItem  = 16
	bytesOfEntry = 64
)

// sizeOf gives the size of data as text, roughly. One map can lie in it many times over, or in itself.
func (b *budget) sizeOf(node parse.Node, recipient string, data any) int {
	if text, ok := data.(string); ok || isScalar(data) {
		return len(text)
	}
	size := 0
	var add func(any, int)
	add = func(data any, depth int) {
		switch size += bytesOfItem + 2*depth; {
		case depth > maxDataDepth:
			b.stack.exceeded(node, tooDeep, recipient, maxDataDepth)
		case size > maxValueBytes:
			b.stack.exceeded(node, "%s is given more than %d MiB", recipient, maxValueBytes>>20)
		}
		if text, ok := data.(string); ok || isScalar(data) {
			size += len(text)
		} else if mapping, ok := b.job.asMap(data); ok {
			for key, item := range mapping {
				size += len(key)
				add(item, depth+1)
			}
		} else if list, ok := data.([]any); ok {
			for _, item := range list {
				add(item, depth+1)
			}
		} else {
			size += partsOf(reflect.ValueOf(data), func(part any) { add(part, depth+1) })
		}
	}
	add(data, 0)
	return size
}

// partsOf visits what typed data holds, or returns its size if it has no parts worth a visit.
func partsOf(v reflect.Value, visit func(any)) int {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Slice, reflect.Map:
		if item := reflect.Zero(v.Type().Elem()); item.CanInt() || item.CanUint() {
			return v.Len() * int(item.Type().Size())
		}
		for _, item := range v.Seq2() {
			visit(item.Interface())
		}
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanInterface() {
				visit(field.Interface())
			}
		}
	default:
	}
	return 0
}

// bytesOf is the memory that a function's result takes, without what it only points to.
func bytesOf(data any) int {
	switch v := reflect.ValueOf(data); v.Kind() {
	case reflect.String:
		return v.Len()
	case reflect.Slice:
		return v.Len() * bytesOfItem
	case reflect.Map:
		return (v.Len() + 1) * bytesOfEntry
	default:
		return 0
	}
}

// stop ends a render whose context has ended.
func (b *budget) stop(node parse.Node) {
	if errors.Is(deadline.Err(b.ctx), tooSlow) {
		b.stack.exceeded(node, "%v", tooSlow)
	}
	panic(interruption{b.ctx.Err()})
}

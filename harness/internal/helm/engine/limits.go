package engine

import (
	"reflect"
	"strings"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Limits on one render, each far above what real charts need. A runaway meets a counted one within
// seconds. The time is for what no count sees.
const (
	maxIncludesOfOneName = 1001 // Helm's own limit
	maxCallDepth         = 5000
	maxNesting           = 50_000 // of blocks and parentheses, across all calls under way
	maxActions           = 200_000
	maxDataDepth         = 1000
	maxSteps             = 10_000_000
	maxValueBytes        = 64 << 20 // also of all output
	maxSpentBytes        = 1 << 30
	maxDocuments         = 20_000
	maxLines             = 2_000_000
)

var tooSlow = deadline.Exceeded{What: "the render", Limit: deadline.Stage}

const tooDeep = "the data given to %s holds itself, or nests more than %d deep"

// An expense is work done and memory asked for. A step is a call or a turn of a loop.
type expense struct{ steps, bytes int }

// spend is called wherever work can repeat, so that a runaway template can be stopped.
func (x *executor) spend(node parse.Node, e expense) {
	x.spent.steps += e.steps
	x.spent.bytes += e.bytes
	switch {
	case x.stopped.Load():
		x.stop(node)
	case x.spent.steps > maxSteps:
		x.exceeded(node, "the render took more than %d million steps", maxSteps/1_000_000)
	case x.finished+len(x.out) > maxValueBytes:
		x.exceeded(node, "the render wrote more than %d MiB", maxValueBytes>>20)
	case x.spent.bytes > maxSpentBytes:
		x.exceeded(node, "the render made more than %d GiB of text, lists and maps", maxSpentBytes>>30)
	}
}

// admitOutput bounds the work of whatever parses the render. A line, a comma, a bracket or an indicator can each start a value.
func (x *executor) admitOutput(text string) {
	x.finished += len(text)
	x.documents += strings.Count(text, "\n---")
	for _, start := range []string{"\n", ",", "[", "{", "- ", "? "} {
		x.lines += strings.Count(text, start)
	}
	switch {
	case x.documents > maxDocuments:
		x.exceeded(nil, "the render wrote more than %d documents", maxDocuments)
	case x.lines > maxLines:
		x.exceeded(nil, "the render wrote more than %d million lines and items", maxLines/1_000_000)
	}
}

// descend guards the executor's own stack. Its caller lowers the nesting again.
func (x *executor) descend(node parse.Node) {
	if x.nesting++; x.nesting > maxNesting {
		x.exceeded(node, "blocks, parentheses or data nest more than %d deep", maxNesting)
	}
}

// shallow are the functions that take maps and lists without going through all that they hold.
var shallow = append(strings.Fields(`hasKey get dig pick omit pluck keys values deepEqual eq ne has mustHas without mustWithout
	uniq mustUniq rest mustRest initial mustInitial reverse mustReverse chunk mustChunk mustFirst mustLast mustCompact`), mergers...)

// pickers return something that exists already.
var pickers = strings.Fields("default coalesce ternary required index get dig first last mustFirst mustLast include tpl")

// admit refuses a call that would run out of memory or stack before it returns.
func (x *executor) admit(node parse.Node, f *function, args []value) {
	size := 0
	for i, argument := range args {
		switch {
		case f.name == "dict" && i%2 == 0: // turns its keys into text
			x.weigh(node, f.name, argument.data)
		case f.passive || f.shallow || i == 0 && (f.name == "slice" || f.name == "mustSlice"):
		default:
			size += x.weigh(node, f.name, argument.data)
		}
	}
	if size > maxValueBytes {
		x.exceeded(node, "%s is given more than %d MiB", f.name, maxValueBytes>>20)
	}
	if f.forecast != nil && f.forecast(args, float64(size)) > maxValueBytes {
		x.exceeded(node, "%s would make more than %d MiB", f.name, maxValueBytes>>20)
	}
	if strings.HasPrefix(f.name, "fromYaml") && len(args) == 1 {
		text, _ := args[0].data.(string)
		if refusal := (&source.File{Text: text}).CheckAliases(); refusal != nil {
			x.exceeded(node, "%s: %s", f.name, refusal.Message)
		}
	}
	e := expense{steps: size >> 10}
	if f.decodes {
		e.bytes = size * bytesOfItem
	} else if f.makesAll {
		e.bytes = size
	}
	x.spend(node, e)
}

// Rough sizes of what Go keeps for an item of a list, an entry of a map, and a mark.
const (
	bytesOfMark  = 96
	bytesOfItem  = 16
	bytesOfEntry = 64
)

// weigh gives the size of data as text, roughly. One map can lie in it many times over, or in itself.
func (x *executor) weigh(node parse.Node, taker string, data any) int {
	if text, ok := data.(string); ok || isScalar(data) {
		return len(text)
	}
	size := 0
	var add func(any, int)
	add = func(data any, depth int) {
		switch size += bytesOfItem + 2*depth; {
		case depth > maxDataDepth:
			x.exceeded(node, tooDeep, taker, maxDataDepth)
		case size > maxValueBytes:
			x.exceeded(node, "%s is given more than %d MiB", taker, maxValueBytes>>20)
		}
		if text, ok := data.(string); ok || isScalar(data) {
			size += len(text)
		} else if table, ok := x.table(data); ok {
			for key, item := range table {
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

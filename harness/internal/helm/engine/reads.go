package engine

import (
	"maps"
	"reflect"
	"slices"
	"text/template/parse"
	"unsafe"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Reads says how templates used one map of the values. Maps are known by identity, so it makes no
// difference how one got there: through with, range, a variable, a helper's argument or tpl.
type Reads struct {
	// Keys holds the first place that asked for each key, whether or not the map had it.
	Keys map[string]source.Place
	// Whole says that something took the map as a whole, as toYaml and merge do, so any key may count.
	Whole bool
}

// A readTracker follows what a render reads of its maps: for Result.Reads and Result.Misses, for the
// coverage, and for the keys of the cache.
type readTracker struct {
	job       *Job
	stack     *callStack
	budget    *budget
	mutations *mutations

	values   map[string]any // of the root chart
	watched  map[identity]*Reads
	consumed map[identity]bool // the maps that were taken as a whole
	misses   missLog
	// offSwitches are those of the blocks under way.
	offSwitches []*offSwitch
	accesses    []access // of the calls under way
	// rerun is nil unless the whole render may be stored.
	rerun *rerunLog
}

// An identity is the address of a map.
type identity = unsafe.Pointer

func identify(mapping map[string]any) identity { return reflect.ValueOf(mapping).UnsafePointer() }

// watch starts to record the reads of the maps that lie where Job.Watch has one. Each subchart has a
// copy of the globals, whose reads count for the original.
func (r *readTracker) watch(result *Result) {
	result.Reads = map[string]*Reads{}
	add := func(supplied, merged any, prefix fieldpath.Path) {
		fieldpath.Walk(supplied, func(path fieldpath.Path, data any) bool {
			found, _ := path.Get(merged)
			mapping, _ := found.(map[string]any)
			if _, isMap := data.(map[string]any); !isMap || mapping == nil {
				return false
			}
			name := prefix.Join(path...).String()
			if r.watched[identify(mapping)] == nil {
				if result.Reads[name] == nil {
					result.Reads[name] = &Reads{Keys: map[string]source.Place{}}
				}
				r.watched[identify(mapping)] = result.Reads[name]
			}
			result.Reads[name] = r.watched[identify(mapping)]
			return true
		})
	}
	for _, name := range slices.Sorted(maps.Keys(r.job.Scopes)) { // a chart before its subcharts
		scope := r.job.Scopes[name]
		own, _ := r.job.asMap(scope.Objects["Values"])
		if len(scope.ValuesPath) == 0 {
			r.values = own
			for _, watched := range r.job.Watch {
				add(watched, own, nil)
			}
		}
		for depth := range scope.ValuesPath {
			globals := fieldpath.Keys(scope.ValuesPath[:depth]...).Key("global")
			for _, watched := range r.job.Watch {
				supplied, _ := globals.Get(watched)
				add(supplied, own["global"], globals)
			}
		}
	}
}

// read returns a map's entry, and records that it was asked for.
func (r *readTracker) read(node parse.Node, mapping map[string]any, key string) any {
	data, present := mapping[key]
	if r.job.Coverage != nil {
		r.job.Coverage.read(mapping, key, data)
	}
	at, frame := r.stack.placeAndFrame(node)
	r.rerun.noteKey(mapping, key)
	r.logAccess(access{mapping: mapping, key: key, at: at, frame: frame})
	r.markRead(mapping, key, present, at)
	if !present {
		r.misses.lastNode = node
	}
	return data
}

// peek returns a map's entry for chartrig's own use. It is part of the cache key, but counts as no template's read.
func (r *readTracker) peek(mapping map[string]any, key string) any {
	r.rerun.noteKey(mapping, key)
	r.logAccess(access{mapping: mapping, key: key, isPeek: true})
	return mapping[key]
}

func (r *readTracker) markRead(mapping map[string]any, key string, present bool, at source.Place) {
	if reads := r.watched[identify(mapping)]; reads != nil {
		if _, known := reads.Keys[key]; !known {
			reads.Keys[key] = at
		}
	}
	r.markSwitchRead(mapping, key)
	r.misses.last, r.misses.lastNode = missKey{}, nil
	if !present && mapping != nil && r.job.Watch != nil && !r.mutations.isNew(mapping) {
		r.misses.add(mapping, key, at)
	}
}

// consume records that everything in some data may have been used.
func (r *readTracker) consume(data any) {
	if !isScalar(data) {
		r.markConsumed(data)
		r.rerun.noteWhole(data)
		r.logWhole(data)
	}
}

func (r *readTracker) markConsumed(data any) {
	if isScalar(data) {
		return
	}
	r.budget.nest(r.stack.calling)
	defer func() { r.budget.nesting-- }()
	if list, ok := data.([]any); ok {
		r.budget.charge(r.stack.calling, cost{steps: 1 + len(list)/16}) // one list can lie in another many times over
		for _, item := range list {
			r.markConsumed(item)
		}
		return
	}
	mapping, ok := r.job.asMap(data)
	if !ok || len(mapping) == 0 || r.consumed[identify(mapping)] {
		return
	}
	r.consumed[identify(mapping)] = true
	if r.job.Coverage != nil {
		if path, inValues := r.job.Coverage.paths[identify(mapping)]; inValues {
			r.job.Coverage.Whole[path.String()] = true
		}
	}
	if reads := r.watched[identify(mapping)]; reads != nil {
		reads.Whole = true
	}
	for _, item := range mapping {
		r.markConsumed(item)
	}
}

// noteArguments records what a function is about to read of its arguments.
func (r *readTracker) noteArguments(node parse.Node, f *function, args []value) {
	switch {
	case f.name == "dict":
		for i := 0; i < len(args); i += 2 {
			r.consume(args[i].data)
		}
	case f.name == "set" || f.name == "unset":
		mapping, key := as[map[string]any](args[0]), as[string](args[1])
		r.peek(mapping, key) // whose presence decides the new length
		if _, isPresent := mapping[key]; isPresent && f.name == "unset" && !r.mutations.isNew(mapping) {
			r.misses.drop(mapping, key)
		}
	case f.readsNoEntries:
	case (f.name == "hasKey" || f.name == "get") && len(args) == 2:
		r.read(node, as[map[string]any](args[0]), as[string](args[1]))
	case f.name == "dig" && len(args) > 2:
		data := args[len(args)-1].data
		for _, key := range args[:len(args)-2] {
			mapping, _ := r.job.asMap(data)
			data = r.read(node, mapping, as[string](key))
		}
	default:
		for _, argument := range args {
			r.consume(argument.data)
		}
	}
}

package engine

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"text/template/parse"
	"unsafe"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// Reads says how templates used one map of the values. Maps are known by identity, so it makes no
// difference how one got there: through with, range, a variable, a helper's argument or tpl.
type Reads struct {
	// Keys holds the first place that asked for each key, whether or not the map had it.
	Keys map[string]source.Place
	// Whole says that something took the map as a whole, as toYaml and merge do, so any key may count.
	Whole bool
}

// A NearMiss is a read of a key that is absent, from a map of the values that has a very similar one.
type NearMiss struct {
	Parent       fieldpath.Path
	Key, Similar string
	At           source.Place

	table map[string]any
}

type identity = unsafe.Pointer

func identify(table map[string]any) identity { return reflect.ValueOf(table).UnsafePointer() }

// watch starts to record the reads of the maps that lie where the user supplied one. Each subchart has a
// copy of the globals, whose reads count for the original.
func (x *executor) watch(result *Result) {
	result.Reads = map[string]*Reads{}
	add := func(supplied, merged any, prefix fieldpath.Path) {
		fieldpath.Walk(supplied, func(path fieldpath.Path, data any) bool {
			found, _ := path.Get(merged)
			table, _ := found.(map[string]any)
			if _, isTable := data.(map[string]any); !isTable || table == nil {
				return false
			}
			name := prefix.Join(path...).String()
			if x.watched[identify(table)] == nil {
				if result.Reads[name] == nil {
					result.Reads[name] = &Reads{Keys: map[string]source.Place{}}
				}
				x.watched[identify(table)] = result.Reads[name]
			}
			result.Reads[name] = x.watched[identify(table)]
			return true
		})
	}
	for _, name := range slices.Sorted(maps.Keys(x.Scopes)) { // a chart before its subcharts
		scope := x.Scopes[name]
		own, _ := x.table(scope.Objects["Values"])
		if len(scope.ValuesPath) == 0 {
			x.values = own
			add(x.Watch, own, nil)
		}
		for depth := range scope.ValuesPath {
			globals := fieldpath.Keys(scope.ValuesPath[:depth]...).Key("global")
			supplied, _ := globals.Get(x.Watch)
			add(supplied, own["global"], globals)
		}
	}
}

// read returns a map's entry, and records that it was asked for.
func (x *executor) read(node parse.Node, table map[string]any, key string) any {
	data, present := table[key]
	if x.Coverage != nil {
		x.Coverage.read(table, key, data)
	}
	at, frame := x.placeAndFrame(node)
	x.logAccess(access{table: table, key: key, at: at, frame: frame})
	x.markRead(table, key, present, at)
	return data
}

type miss struct {
	table identity
	key   string
	at    source.Place
}

func (x *executor) markRead(table map[string]any, key string, present bool, at source.Place) {
	if reads := x.watched[identify(table)]; reads != nil {
		if _, known := reads.Keys[key]; !known {
			reads.Keys[key] = at
		}
	}
	if present || len(table) == 0 || x.Watch == nil || x.mutations.isNew(table) || len(x.misses) >= mostMisses {
		return
	}
	if m := (miss{identify(table), key, at}); !x.missed[m] {
		x.missed[m], x.misses = true, append(x.misses, NearMiss{Key: key, At: at, table: table})
	}
}

const mostMisses = 100_000

// consume records that everything in some data may have been used.
func (x *executor) consume(data any) {
	if !isScalar(data) {
		x.markConsumed(data)
		x.logWhole(data)
	}
}

func (x *executor) markConsumed(data any) {
	if isScalar(data) {
		return
	}
	x.descend(x.calling)
	defer func() { x.nesting-- }()
	if list, ok := data.([]any); ok {
		x.spend(x.calling, expense{steps: 1 + len(list)/16}) // one list can lie in another many times over
		for _, item := range list {
			x.markConsumed(item)
		}
		return
	}
	table, ok := x.table(data)
	if !ok || len(table) == 0 || x.consumed[identify(table)] {
		return
	}
	x.consumed[identify(table)] = true
	if x.Coverage != nil {
		if path, inValues := x.Coverage.paths[identify(table)]; inValues {
			x.Coverage.Whole[path.String()] = true
		}
	}
	if reads := x.watched[identify(table)]; reads != nil {
		reads.Whole = true
	}
	for _, item := range table {
		x.markConsumed(item)
	}
}

// passive are the functions that hand maps on or ask about them as a whole, without looking inside.
var passive = strings.Fields(`include tpl dict list tuple default coalesce ternary required empty not all any len index
	kindIs kindOf typeIs typeIsLike typeOf set unset append mustAppend prepend mustPrepend concat first last compact`)

// noteReads records what a function is about to read of its arguments.
func (x *executor) noteReads(node parse.Node, f *function, args []value) {
	switch {
	case f.name == "dict":
		for i := 0; i < len(args); i += 2 {
			x.consume(args[i].data)
		}
	case f.passive:
	case (f.name == "hasKey" || f.name == "get") && len(args) == 2:
		x.read(node, as[map[string]any](args[0]), as[string](args[1]))
	case f.name == "dig" && len(args) > 2:
		data := args[len(args)-1].data
		for _, key := range args[:len(args)-2] {
			table, _ := x.table(data)
			data = x.read(node, table, as[string](key))
		}
	default:
		for _, argument := range args {
			x.consume(argument.data)
		}
	}
}

// nearMisses keeps the misses that are slips, on maps that are part of the values.
func (x *executor) nearMisses() []NearMiss {
	var slips, found []NearMiss
	for _, miss := range x.misses {
		if _, setLater := miss.table[miss.Key]; setLater || x.consumed[identify(miss.table)] {
			continue
		}
		for miss.Similar = range miss.table {
			if spelling.IsSlip(miss.Key, miss.Similar) {
				slips = append(slips, miss)
			}
		}
	}
	if len(slips) == 0 {
		return nil
	}
	paths := map[identity]fieldpath.Path{}
	fieldpath.Walk(x.values, func(path fieldpath.Path, data any) bool {
		table, _ := data.(map[string]any)
		known, seen := paths[identify(table)]
		if table != nil && (!seen || len(path) < len(known)) {
			paths[identify(table)] = slices.Clone(path)
		}
		return table != nil && !seen && len(path) < maxDataDepth // templates can tie the values into a loop
	})
	for _, miss := range slips {
		var inValues bool
		if miss.Parent, inValues = paths[identify(miss.table)]; inValues {
			found = append(found, miss)
		}
	}
	return found
}

package render

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A recollection spares a render the includes that it has already run. Charts ask for the same name and
// the same labels hundreds of times.
//
// A call's result stands for as long as no shared map changes. A map is shared unless the render itself
// has just made it: such a fresh map is known by its content, and changing it spoils only the calls that
// it is older than.
type recollection struct {
	results map[string]recalled
	fresh   map[identity]int // the order of making
	made    int
	// oldestChange is the oldest map that the running call has changed, or 0 if it has done anything else
	// that a second call would do again.
	oldestChange int
	disabled     bool
	key          []byte
	held         []identity
}

type recalled struct {
	text  string
	held  []identity   // the maps in the key stay alive, so that no other takes their address
	reads []*ValueRead // for a survey
}

const (
	// Deep calls are left alone, so that recursion limits apply as if nothing were remembered.
	deepestRecall = 100
	longestKey    = 2048
)

func (r *recollection) spoil() { r.oldestChange = 0 }

func (r *recollection) noteFresh(data any) {
	if table, ok := data.(map[string]any); ok && table != nil {
		r.made++
		r.fresh[identify(table)] = r.made
	}
}

// makers return a new map, and changers change their first argument.
var (
	makers   = strings.Fields("dict pick omit deepCopy mustDeepCopy fromYaml fromJson")
	changers = strings.Fields("set unset merge mustMerge mergeOverwrite mustMergeOverwrite sortAlpha")
)

func (r *recollection) noteChange(f *function, args []value) {
	if f.name == "sortAlpha" { // sorts a list of strings in place
		if list, ok := args[0].data.([]string); ok && !slices.IsSorted(list) {
			r.forget()
		}
		return
	}
	target := as[map[string]any](args[0])
	born := r.fresh[identify(target)]
	if f.name != "set" && f.name != "unset" {
		// A merge also changes the maps inside its target, and those that an earlier source has put there.
		for _, argument := range args[:max(len(args)-1, 1)] {
			for _, item := range as[map[string]any](argument) {
				if !isScalar(item) {
					born = 0
				}
			}
		}
	}
	if r.oldestChange = min(r.oldestChange, born); born == 0 {
		r.forget()
	}
}

// forget is for a change to shared data. A fresh map may have become a part of that.
func (r *recollection) forget() {
	r.spoil()
	clear(r.results)
	clear(r.fresh)
}

func isScalar(data any) bool {
	switch data.(type) {
	case nil, string, bool, int, int64, float64:
		return true
	}
	return false
}

// appendKey describes an argument, and reports false for one that it cannot tell from every other.
func (x *executor) appendKey(data any) bool {
	r := &x.recollection
	if len(r.key) > longestKey {
		return false
	}
	switch data := data.(type) {
	case string:
		r.key = append(append(strconv.AppendInt(append(r.key, 's'), int64(len(data)), 10), ':'), data...)
		return true
	case []any:
		r.key = strconv.AppendBool(strconv.AppendInt(append(r.key, '['), int64(len(data)), 10), data == nil)
		return !slices.ContainsFunc(data, func(item any) bool { return !x.appendKey(item) })
	}
	table, isTable := x.table(data)
	_, isPlain := data.(map[string]any)
	switch {
	case !isTable:
		if isScalar(data) {
			r.key = fmt.Appendf(r.key, "%T %v;", data, data)
		}
		return isScalar(data)
	case r.fresh[identify(table)] == 0:
		r.held = append(r.held, identify(table))
		r.key = strconv.AppendBool(strconv.AppendUint(append(r.key, '@'), uint64(uintptr(identify(table))), 16), isPlain)
		return true
	}
	r.key = strconv.AppendBool(strconv.AppendInt(append(r.key, '{'), int64(len(table)), 10), isPlain)
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if !x.appendKey(key) || !x.appendKey(table[key]) {
			return false
		}
	}
	return true
}

// recall returns what an include wrote before, or runs it.
func (x *executor) recall(name string, dot value, run func() value) value {
	r := &x.recollection
	if len(x.frames) > deepestRecall {
		r.spoil()
	}
	r.key, r.held = append(append(r.key[:0], name...), 0), r.held[:0]
	if x.Trace || r.disabled || len(x.frames) > deepestRecall || len(x.defines) > 0 || !x.appendKey(dot.data) {
		return run()
	}
	if known, ok := r.results[string(r.key)]; ok {
		for _, read := range known.reads {
			x.Survey.note(read)
		}
		return value{data: known.text}
	}
	key, held, outer, made, since := string(r.key), slices.Clone(r.held), r.oldestChange, r.made, x.logLength()
	r.oldestChange = math.MaxInt
	result := run()
	if r.oldestChange > made {
		known := recalled{text: as[string](result), held: held}
		if x.Survey != nil {
			known.reads = x.Survey.log[since:]
		}
		r.results[key] = known
	}
	r.oldestChange = min(outer, r.oldestChange)
	return result
}

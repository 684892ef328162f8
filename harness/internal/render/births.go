package render

import (
	"slices"
	"strings"
)

// births tells the calls that change only their own maps from those whose changes someone else can see.
type births struct {
	// fresh gives the order in which the render has made its maps. All others count as 0, the oldest.
	fresh map[identity]int
	born  int
	// oldestChange is the oldest map that the running call has changed.
	oldestChange int
}

// spoil keeps the calls under way from being remembered. It is for anything that a second call would do
// again, or might do differently: an event, a lookup, a draw, a look at the clock.
func (b *births) spoil() { b.oldestChange = 0 }

func (b *births) spoilt() bool { return b.oldestChange == 0 }

var (
	// makers return a new map. That of a deep maker holds only new ones.
	deepMakers = append(strings.Fields("deepCopy mustDeepCopy"), decoders...)
	decoders   = strings.Fields("fromYaml fromJson mustFromJson fromToml fromYamlArray fromJsonArray")
	makers     = append(strings.Fields("dict pick omit"), deepMakers...)
	// changers change their first argument.
	mergers  = strings.Fields("merge mustMerge mergeOverwrite mustMergeOverwrite")
	changers = append(strings.Fields("set unset sortAlpha"), mergers...)
)

func (b *births) noteBirth(data any, deep bool) {
	table, _ := data.(map[string]any)
	if table == nil {
		return
	}
	b.born++
	b.fresh[identify(table)] = b.born
	if deep {
		for _, item := range table {
			b.noteBirth(item, true)
		}
	}
}

// noteChange is called before a changer runs.
func (x *executor) noteChange(f *function, args []value) {
	b := &x.recollection.births
	switch f.name {
	case "sortAlpha": // sorts a list of strings in place, which may lie in .Chart
		if list, ok := args[0].data.([]string); ok && !slices.IsSorted(list) {
			b.spoil()
			clear(x.recollection.inquiry.digests)
		}
	case "set", "unset":
		b.oldestChange = min(b.oldestChange, b.fresh[identify(as[map[string]any](args[0]))])
	default:
		tables := all[map[string]any](args)
		if tables[0] == nil { // which the merge replaces
			b.spoil()
		}
		x.noteMerge(tables, 0)
	}
}

// noteMerge follows a merge down. Where several maps meet, each but the last may be changed.
func (x *executor) noteMerge(tables []map[string]any, depth int) {
	if depth > maxDataDepth {
		x.exceeded(x.calling, tooDeep, x.callingName, maxDataDepth)
	}
	b := &x.recollection.births
	for i, table := range tables[:len(tables)-1] {
		b.oldestChange = min(b.oldestChange, b.fresh[identify(table)])
		x.spend(x.calling, expense{steps: len(table)})
		for key, item := range table {
			if _, isList := item.([]any); isList || isScalar(item) {
				continue
			}
			var meeting []map[string]any
			for _, other := range tables[i:] {
				if inner, ok := x.table(other[key]); ok {
					meeting = append(meeting, inner)
				} else if _, isList := other[key].([]any); !isList && !isScalar(other[key]) {
					b.spoil()
				}
			}
			if len(meeting) > 1 {
				x.noteMerge(meeting, depth+1)
			}
		}
	}
}

func isScalar(data any) bool {
	switch data.(type) {
	case nil, string, bool, int, int64, float64:
		return true
	}
	return false
}

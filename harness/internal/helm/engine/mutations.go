package engine

import (
	"errors"
	"slices"
	"strings"
)

// mutations tell the calls that change only their own maps from those whose changes someone else can see.
type mutations struct {
	// order numbers the maps that the render has made. All others count as 0, the oldest.
	order map[identity]int
	made  int
	// oldestChange is the oldest map that the running call has changed.
	oldestChange int
	// beforeFile counts the maps that were made before the running file, and outlastFile says that the
	// file has changed one of them.
	beforeFile  int
	outlastFile bool
}

// ErrSharedFiles asks for the render to be run again with Job.OwnFiles. Hardly any chart needs that copy.
var ErrSharedFiles = errors.New("a template merges into a built-in object")

// markUncacheable keeps the calls under way out of the cache. It is for anything that a second call would do
// again, or might do differently: an event, a lookup, a draw, a look at the clock.
func (m *mutations) markUncacheable() { m.oldestChange = 0 }

func (m *mutations) uncacheable() bool { return m.oldestChange == 0 }

func (m *mutations) isNew(table map[string]any) bool { return m.order[identify(table)] != 0 }

var (
	// makers return a new map. That of a deep maker holds only new ones.
	deepMakers = append(strings.Fields("deepCopy mustDeepCopy"), decoders...)
	decoders   = strings.Fields("fromYaml fromJson mustFromJson fromToml fromYamlArray fromJsonArray")
	makers     = append(strings.Fields("dict pick omit"), deepMakers...)
	// changers change their first argument.
	mergers  = strings.Fields("merge mustMerge mergeOverwrite mustMergeOverwrite")
	changers = append(strings.Fields("set unset sortAlpha"), mergers...)
)

func (m *mutations) noteNew(data any, deep bool) {
	table, _ := data.(map[string]any)
	if table == nil {
		return
	}
	m.made++
	m.order[identify(table)] = m.made
	if deep {
		for _, item := range table {
			m.noteNew(item, true)
		}
	}
}

// noteChange is called before a changer runs.
func (x *executor) noteChange(f *function, args []value) {
	switch f.name {
	case "sortAlpha": // sorts a list of strings in place, which may lie in .Chart
		if list, ok := args[0].data.([]string); ok && !slices.IsSorted(list) {
			x.noteChangeOf(nil)
		}
	case "set", "unset":
		x.noteChangeOf(as[map[string]any](args[0]))
	default:
		tables := all[map[string]any](args)
		if tables[0] == nil { // which the merge replaces
			x.mutations.markUncacheable()
		}
		x.noteMerge(tables, 0)
	}
}

// noteChangeOf takes nil for data whose age is unknown.
func (x *executor) noteChangeOf(table map[string]any) {
	m := &x.mutations
	age := m.order[identify(table)]
	m.oldestChange = min(m.oldestChange, age)
	m.outlastFile = m.outlastFile || age <= m.beforeFile
	if age == 0 {
		x.key.builtIns.forget()
	}
}

// noteMerge follows a merge down. Where several maps meet, each but the last may be changed.
func (x *executor) noteMerge(tables []map[string]any, depth int) {
	if depth > maxDataDepth {
		x.exceeded(x.calling, tooDeep, x.callingName, maxDataDepth)
	}
	for i, table := range tables[:len(tables)-1] {
		x.noteChangeOf(table)
		x.spend(x.calling, expense{steps: len(table)})
		for key, item := range table {
			if isLeaf(item) {
				continue
			}
			var meeting []map[string]any
			typed := 0
			for _, other := range tables[i:] {
				if inner, ok := x.table(other[key]); ok {
					meeting = append(meeting, inner)
				} else if !isLeaf(other[key]) {
					typed++
				}
			}
			if typed > 0 && typed+len(meeting) > 1 {
				// The merge may change anything in such as .Files, so the rest of the render does without the cache.
				if !x.OwnFiles {
					panic(interruption{ErrSharedFiles})
				}
				x.noteChangeOf(nil)
				x.calls = nil
			}
			if len(meeting) > 1 {
				x.noteMerge(meeting, depth+1)
			}
		}
	}
}

// isLeaf reports whether a merge leaves data as it is, or replaces it whole.
func isLeaf(data any) bool {
	_, isList := data.([]any)
	return isList || isScalar(data)
}

func isScalar(data any) bool {
	switch data.(type) {
	case nil, string, bool, int, int64, float64:
		return true
	}
	return false
}

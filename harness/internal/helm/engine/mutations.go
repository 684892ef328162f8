package engine

import (
	"errors"
	"slices"
)

// mutations tell the calls that change only their own maps from those whose changes someone else can see.
// Only the first kind can be cached.
type mutations struct {
	job      *Job
	stack    *callStack
	budget   *budget
	builtIns builtInObjects
	rerun    *rerunLog

	// order numbers the maps that the render has made. All others count as 0, the oldest.
	order map[identity]int
	made  int
	// oldestChange is the oldest map that the running call has changed.
	oldestChange int
	// beforeFile counts the maps that were made before the running file, and changedShared says that the
	// file has changed one of them.
	beforeFile    int
	changedShared bool
	changes       changeLog
	// fileEffects counts the calls of markBoundToFile.
	fileEffects int
	// mergedIntoBuiltIn says that an object such as .Files may have changed, which no cache key would show.
	mergedIntoBuiltIn bool
}

// ErrSharedFiles asks for the render to be run again with Job.OwnFiles. Hardly any chart needs that copy.
var ErrSharedFiles = errors.New("a template merges into a built-in object")

// markUncacheable keeps the calls under way out of the cache. It is for anything that a second call would do
// again or differently, and that the cache does not store.
func (m *mutations) markUncacheable() { m.oldestChange = 0 }

// markBoundToFile keeps the calls under way out of the cache, but for the file itself. It is for what depends on the
// output file or is recorded under its name: an event, a random value, a look at the clock. A lookup and a change to a map
// that the file was given count too.
func (m *mutations) markBoundToFile() {
	m.fileEffects++
	if m.job.Variant != 0 {
		m.markUncacheable()
	}
}

func (m *mutations) uncacheable() bool { return m.oldestChange == 0 }

// isNew reports whether the render has made a map, and was not given it.
func (m *mutations) isNew(mapping map[string]any) bool { return m.order[identify(mapping)] != 0 }

// noteNew numbers a map that a function has created.
func (m *mutations) noteNew(data any, deep bool) {
	mapping, _ := data.(map[string]any)
	if mapping == nil {
		return
	}
	m.made++
	m.order[identify(mapping)] = m.made
	if deep {
		for _, item := range mapping {
			m.noteNew(item, true)
		}
	}
}

// noteChange is called before a function that mutates its first argument runs.
func (m *mutations) noteChange(f *function, args []value) {
	switch f.name {
	case "sortAlpha": // sorts a list of strings in place, which may lie in .Chart
		if list, ok := args[0].data.([]string); ok && !slices.IsSorted(list) {
			m.noteChangeOf(nil)
		}
	case "set", "unset":
		mapping := as[map[string]any](args[0])
		if f.name == "unset" && m.order[identify(mapping)] <= m.beforeFile {
			m.markUncacheable() // a hit would record the reads of a passing key as misses
		}
		m.noteChangeOf(mapping)
	default:
		mappings := all[map[string]any](args)
		if mappings[0] == nil { // which the merge replaces
			m.markUncacheable()
		}
		m.noteMerge(mappings, 0)
	}
}

// checkChanges is called after such a function has run.
func (m *mutations) checkChanges() {
	if !m.uncacheable() && (!m.changes.setsOnlyScalars() || m.job.Coverage != nil && m.changes.calls > 0) {
		m.markUncacheable()
	}
}

// noteChangeOf takes nil for data whose age is unknown.
func (m *mutations) noteChangeOf(mapping map[string]any) {
	age := m.order[identify(mapping)]
	if mapping != nil && age <= m.beforeFile && !m.uncacheable() {
		m.markBoundToFile()
		m.changes.note(mapping)
	} else {
		m.oldestChange = min(m.oldestChange, age)
	}
	m.changedShared = m.changedShared || age <= m.beforeFile
	if age == 0 {
		m.rerun.noteChange(mapping)
		m.builtIns.dropDigests()
	}
}

// noteMerge follows a merge down. Where several maps have a map under one key, each but the last may be changed.
func (m *mutations) noteMerge(mappings []map[string]any, depth int) {
	if depth > maxDataDepth {
		m.stack.exceeded(m.stack.calling, tooDeep, m.stack.callingName, maxDataDepth)
	}
	for i, mapping := range mappings[:len(mappings)-1] {
		m.noteChangeOf(mapping)
		m.budget.charge(m.stack.calling, cost{steps: len(mapping)})
		for key, item := range mapping {
			if isLeaf(item) {
				continue
			}
			var merged []map[string]any
			typed := 0
			for _, other := range mappings[i:] {
				if inner, ok := m.job.asMap(other[key]); ok {
					merged = append(merged, inner)
				} else if !isLeaf(other[key]) {
					typed++
				}
			}
			if typed > 0 && typed+len(merged) > 1 {
				// The merge may change anything in such as .Files, so the rest of the render does without the cache.
				if !m.job.OwnFiles {
					panic(interruption{ErrSharedFiles})
				}
				m.noteChangeOf(nil)
				m.mergedIntoBuiltIn = true
			}
			if len(merged) > 1 {
				m.noteMerge(merged, depth+1)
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

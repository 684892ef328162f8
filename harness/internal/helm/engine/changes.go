package engine

import (
	"maps"
	"math"
	"unsafe"
)

// A changeLog follows what the running file does to maps that it has not made. Many charts keep a generated password
// in their values, or merge a default into them. If a file only sets scalars, the cache stores them with its text and
// sets them again on a hit. Its key is then made from the maps as they were before.
type changeLog struct {
	changed   []map[string]any
	originals map[identity]map[string]any
	calls     int
}

// mostChanges bounds the calls that change such maps, since each compares them all with their originals.
const mostChanges = 32

// A change is the entries that a file has set in one map of its key. There may be none.
type change struct {
	mapNumber int
	entries   map[string]any
}

// note is called before a map changes.
func (l *changeLog) note(mapping map[string]any) {
	l.calls++
	if l.originals[identify(mapping)] != nil {
		return
	}
	if l.originals == nil {
		l.originals = map[identity]map[string]any{}
	}
	l.originals[identify(mapping)] = maps.Clone(mapping)
	l.changed = append(l.changed, mapping)
}

// setsOnlyScalars reports whether the changes so far can be stored.
func (l *changeLog) setsOnlyScalars() bool {
	for _, mapping := range l.changed {
		if _, onlyScalars := l.entriesSet(mapping); !onlyScalars {
			return false
		}
	}
	return l.calls <= mostChanges
}

// entriesSet lists what differs from a map's original, and reports whether scalars have taken the place of scalars or
// of nothing.
func (l *changeLog) entriesSet(mapping map[string]any) (entries map[string]any, onlyScalars bool) {
	original := l.originals[identify(mapping)]
	entries = map[string]any{}
	added := 0
	for key, now := range mapping {
		before, wasPresent := original[key]
		switch {
		case wasPresent && isIdentical(before, now):
			continue
		case !isScalar(before) || !isScalar(now):
			return nil, false
		case !wasPresent:
			added++
		}
		entries[key] = now
	}
	return entries, len(mapping) == len(original)+added
}

// isIdentical reports whether two values are the same scalar, or the very same map or list.
func isIdentical(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		other, isMap := b.(map[string]any)
		return isMap && identify(a) == identify(other)
	case []any:
		other, isList := b.([]any)
		return isList && len(a) == len(other) && unsafe.SliceData(a) == unsafe.SliceData(other)
	case float64: // of which 0 equals -0
		other, isFloat := b.(float64)
		return isFloat && math.Float64bits(a) == math.Float64bits(other)
	}
	return isScalar(a) && isScalar(b) && a == b
}

// inKey returns the changes by the numbers of a finished key. It fails if that has not reached one of the maps.
func (l *changeLog) inKey(key *keyBuilder) (changes []change, reachesAll bool) {
	for _, mapping := range l.changed {
		number, reachable := key.numberOf(mapping)
		if !reachable {
			return nil, false
		}
		entries, _ := l.entriesSet(mapping) // which was checked after the last change
		if numbered := key.mappings[number]; numbered.whole && len(numbered.mapping) == 0 && len(entries) > 0 {
			return nil, false // a hit would find it empty, and so not count it as taken whole
		}
		changes = append(changes, change{number, entries})
	}
	return changes, true
}

// replay makes the changes of a file that the cache has spared.
func (m *mutations) replay(key *keyBuilder, changes []change) {
	for _, c := range changes {
		mapping := key.mappings[c.mapNumber].mapping
		m.noteChangeOf(mapping)
		maps.Copy(mapping, c.entries)
	}
}

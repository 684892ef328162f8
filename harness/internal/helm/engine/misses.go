package engine

import (
	"slices"
	"sync"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Miss is a read of a key that is absent, from a map that the render was given.
type Miss struct {
	Key string
	At  source.Place
	// Map is as the render has left it. Result.PathOf says where it lies in the values.
	Map map[string]any
	// Whole says that something took the map as a whole.
	Whole bool
	// PrintedIn names the file that printed the absent value, with no default and no test, or is "".
	PrintedIn string
}

// A missKey tells one miss from the others.
type missKey struct {
	mapping identity
	key     string
	at      source.Place
}

// A missLog collects the misses of one render.
type missLog struct {
	all     []Miss
	indexes map[missKey]int
	// last is the latest miss, and lastNode the expression that made it. That is nil if the cache has replayed it.
	last     missKey
	lastNode parse.Node
}

const mostMisses = 100_000

func (l *missLog) add(mapping map[string]any, key string, at source.Place) {
	l.last = missKey{identify(mapping), key, at}
	if _, known := l.indexes[l.last]; !known && len(l.all) < mostMisses {
		l.indexes[l.last] = len(l.all)
		l.all = append(l.all, Miss{Key: key, At: at, Map: mapping})
	}
}

// drop leaves out the misses of a key that a template has set since, and is about to remove.
func (l *missLog) drop(mapping map[string]any, key string) {
	for i := range l.all {
		if m := &l.all[i]; m.Key == key && identify(m.Map) == identify(mapping) {
			delete(l.indexes, missKey{identify(mapping), key, m.At})
			m.Map = nil
		}
	}
}

// notePrinted is called for an action that prints a pipeline in which some read has missed.
func (r *readTracker) notePrinted(pipe *parse.PipeNode) {
	if r.misses.lastNode != subjectOf(pipe) {
		return
	}
	r.mutations.markUncacheable() // each call has an output file of its own
	if i, known := r.misses.indexes[r.misses.last]; known && r.misses.all[i].PrintedIn == "" {
		r.misses.all[i].PrintedIn = r.stack.outputName
	}
}

// finishMisses leaves out the keys that a template has set since.
func (r *readTracker) finishMisses() []Miss {
	misses := slices.DeleteFunc(r.misses.all, func(m Miss) bool {
		_, setLater := m.Map[m.Key]
		return setLater || m.Map == nil
	})
	for i := range misses {
		misses[i].Whole = r.consumed[identify(misses[i].Map)]
	}
	return misses
}

// pathsIn gives the shortest path of each map in the values, on first use.
func pathsIn(values map[string]any) func() map[identity]fieldpath.Path {
	return sync.OnceValue(func() map[identity]fieldpath.Path {
		paths := map[identity]fieldpath.Path{}
		fieldpath.Walk(values, func(path fieldpath.Path, data any) bool {
			mapping, _ := data.(map[string]any)
			known, seen := paths[identify(mapping)]
			isFirst := mapping != nil && (!seen || len(path) < len(known) || len(path) == len(known) && path.String() < known.String())
			if isFirst {
				paths[identify(mapping)] = slices.Clone(path)
			}
			return isFirst && len(path) < maxDataDepth // templates can tie the values into a loop
		})
		return paths
	})
}

// PathOf says where a map lies in the values, if it does.
func (r *Result) PathOf(mapping map[string]any) (path fieldpath.Path, inValues bool) {
	path, inValues = r.paths()[identify(mapping)]
	return path, inValues
}

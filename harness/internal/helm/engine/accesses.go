package engine

import (
	"maps"
	"slices"
	"text/template/parse"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// longestLog bounds the accesses that are kept. The calls under way are not cached once it is reached.
const longestLog = 1 << 15

// An access is one look into a map, for one key or for all that it holds. The accesses of a call become its cache key.
type access struct {
	mapping map[string]any
	key     string
	whole   bool
	isPeek  bool
	at      source.Place
	frame   int // the index of the one in which at lies
	// lookup is set instead of all the rest for a call of that function.
	lookup *lookupCall
}

func (r *readTracker) logAccess(a access) {
	if len(r.accesses) >= longestLog {
		r.mutations.markUncacheable()
	}
	if !r.mutations.uncacheable() && (a.mapping != nil || a.lookup != nil) {
		r.accesses = append(r.accesses, a)
	}
}

func (r *readTracker) noteLookup(call lookupCall) {
	r.mutations.markBoundToFile()
	r.rerun.noteLookup(call)
	r.logAccess(access{lookup: &call})
}

// logWhole logs an access to all that some data holds. A map that the render has made may be unknown to the
// calls around this one, so the maps in it are logged too.
func (r *readTracker) logWhole(data any) {
	if r.mutations.uncacheable() {
		return
	}
	if list, ok := data.([]any); ok {
		for _, item := range list {
			r.logWhole(item)
		}
	}
	mapping, ok := r.job.asMap(data)
	if !ok {
		return
	}
	if mapping["Capabilities"] != nil { // a whole context, too large to be worth it
		r.mutations.markUncacheable()
	}
	r.logAccess(access{mapping: mapping, whole: true})
	if r.mutations.isNew(mapping) {
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			r.logWhole(mapping[key])
		}
	}
}

// replay logs the questions of a call's cache key as accesses, for the calls around this one. For a call that did not run, it
// also records the reads.
func (r *readTracker) replay(key *keyBuilder, caller parse.Node, record bool) {
	outside, frame := r.stack.placeAndFrame(caller)
	for i := 1; i < len(key.asked); i++ {
		q := &key.asked[i]
		if q.lookup != nil {
			r.rerun.noteLookup(*q.lookup)
			continue
		}
		a := access{mapping: key.mappings[q.mapNumber].mapping, key: q.key, whole: q.whole, isPeek: q.isPeek, at: q.at, frame: len(r.stack.frames)}
		if q.at.File == nil {
			a.at, a.frame = outside, frame
		}
		if q.whole {
			r.rerun.noteWhole(a.mapping)
		} else {
			r.rerun.noteKey(a.mapping, a.key)
		}
		switch {
		case caller == nil: // no call lies around a file
		case q.whole:
			r.logWhole(a.mapping)
		default:
			r.logAccess(a)
		}
		switch {
		case record && q.whole:
			r.markConsumed(a.mapping)
		case record && !q.isPeek:
			if c := r.job.Coverage; c != nil && c.SkipConditions {
				c.read(a.mapping, a.key, a.mapping[a.key])
			}
			r.markRead(a.mapping, a.key, !key.isAbsent(q), a.at)
		}
	}
}

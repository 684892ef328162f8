package engine

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// A rerunCache holds the results of reruns. A rerun executes a few files of a finished render again: with a trace,
// as an upgrade, or with further APIs. Many cases ask for the same one, and differ only in values that it never reads.
//
// It works as a callCache does, with the whole rerun as the call and the built-in objects of all charts as its dot.
// Nothing follows a rerun, so what it does beside reading and writing need not be done again on a hit:
//   - It may change maps. Its questions are answered from the maps as they were at its start.
//   - It may call lookup. Each call is a question, and all that it finds is the answer.
//   - It may use chance and the clock, which depend only on the file and the variant.
//   - It may be traced. Lineage starts from the paths of the values, so equal answers mean that the same lines ran on
//     the same data from the same paths. Where a trace looks at data that no template has read, that is a question too.
//
// TestSharedRerunsChangeNoResult compares the reruns of generated charts with those that use no cache.
type rerunCache = answerCache[rerunKey, Result]

type rerunKey struct {
	set     *Set
	files   string
	variant int
	trace   bool
}

// IsSharedRerun reports whether the job's result may come from CachedRerun.
func (j *Job) IsSharedRerun() bool {
	return j.Only != nil && j.Watch == nil && j.Coverage == nil && j.Variant%2 == 0 && !j.OwnFiles && !j.NoCache
}

// CachedRerun returns what Run would, if an earlier rerun has read the same data, and otherwise nil. It changes none
// of the job's data.
func CachedRerun(job Job) *Result {
	if !job.IsSharedRerun() {
		return nil
	}
	key := job.rerunKeyBuilder()
	defer key.borrowBuffers()()
	return withRoom(&job.Set.cache.reruns).tree(job.rerunKey()).find(key, job.allObjects())
}

func (j *Job) rerunKey() rerunKey {
	var files []string
	for name, runs := range j.Only {
		if runs {
			files = append(files, name)
		}
	}
	slices.Sort(files)
	return rerunKey{j.Set, strings.Join(files, "\x00"), j.Variant, j.Trace}
}

func (j *Job) rerunKeyBuilder() *keyBuilder {
	return &keyBuilder{fromValues: j.FromValues, builtIns: builtInsOf(j.Scopes), numbers: map[identity]int{}, lookup: j.lookup}
}

// allObjects is the dot of a rerun.
func (j *Job) allObjects() []any {
	var objects []any
	for _, name := range slices.Sorted(maps.Keys(j.Scopes)) {
		objects = append(objects, j.Scopes[name].Objects)
	}
	return objects
}

// A rerunLog collects all that a rerun learns of its data. The nil log collects nothing.
type rerunLog struct {
	job *Job
	key *keyBuilder
	// looks are in the order of their first time, so each map is reached before it is looked into.
	looks []look
	known map[lookID]bool
}

// A look is a question whose map has no number yet.
type look struct {
	mapping map[string]any
	question
}

type lookID struct {
	mapping identity
	key     string
	whole   bool
}

// newRerunLog must see the job's data before any template does.
func newRerunLog(job *Job) *rerunLog {
	l := &rerunLog{job: job, key: job.rerunKeyBuilder(), known: map[lookID]bool{}}
	l.key.originals = map[identity]map[string]any{}
	l.key.builtIns.digestAll()
	for _, scope := range job.Scopes {
		l.noteChange(scope.Objects) // which gets each file's Template
	}
	return l
}

func (l *rerunLog) add(mapping map[string]any, q question) {
	id := lookID{identify(mapping), q.key, q.whole}
	if mapping != nil && !l.known[id] {
		l.known[id] = true
		l.looks = append(l.looks, look{mapping, q})
	}
}

func (l *rerunLog) noteKey(mapping map[string]any, key string) {
	if l != nil {
		l.add(mapping, question{key: key})
	}
}

// noteWhole notes every map that some data holds now, since a template may have put one into another.
func (l *rerunLog) noteWhole(data any) {
	if l != nil && !isScalar(data) {
		l.addWhole(data, map[identity]bool{})
	}
}

func (l *rerunLog) addWhole(data any, seen map[identity]bool) {
	if list, isList := data.([]any); isList {
		for _, item := range list {
			l.addWhole(item, seen)
		}
		return
	}
	mapping, isMap := l.job.asMap(data)
	if !isMap || seen[identify(mapping)] {
		return
	}
	seen[identify(mapping)] = true
	l.add(mapping, question{whole: true})
	var keys []string
	for key, item := range mapping {
		if !isScalar(item) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		l.addWhole(mapping[key], seen)
	}
}

func (l *rerunLog) noteLookup(call lookupCall) {
	if l != nil {
		l.looks = append(l.looks, look{question: question{lookup: &call}})
	}
}

// noteChange is called before a map that the render was given changes.
func (l *rerunLog) noteChange(mapping map[string]any) {
	if l != nil && mapping != nil && l.key.originals[identify(mapping)] == nil {
		l.key.originals[identify(mapping)] = maps.Clone(mapping)
	}
}

// bytesOfValues is a guess at the copy of the values which a source map keeps alive.
const bytesOfValues = 256 << 10

// store adds the finished rerun to the cache, unless it has looked at too much.
func (l *rerunLog) store(result *Result) {
	if l == nil {
		return
	}
	resolving := &sync.Mutex{}
	arguments := argumentWalk{visit: l.noteWhole, lineages: map[*lineage]bool{}, derivations: map[*derivation]bool{}}
	for _, output := range result.Outputs {
		output.resolving = resolving
		arguments.marks(output.marks)
	}
	key := l.key
	defer key.borrowBuffers()()
	key.begin(l.job.allObjects())
	for _, each := range l.looks {
		number, reachable := key.numberOf(each.mapping)
		if each.lookup == nil {
			each.mapNumber = number
		}
		if each.lookup != nil || reachable && !key.mappings[number].whole {
			key.ask(each.question)
		}
		if !key.usable() {
			return
		}
	}
	stored := *result
	stored.paths = pathsIn(nil) // no other render has these maps
	bytes := result.Bytes
	if l.job.Trace {
		bytes += bytesOfValues
	}
	cache := withRoom(&l.job.Set.cache.reruns)
	cache.store(cache.tree(l.job.rerunKey()), key, &stored, bytes)
}

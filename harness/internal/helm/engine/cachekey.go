package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"reflect"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A keyBuilder makes the key of a callCache: the answers to a series of questions about one dot.
// Maps are numbered as the answers reveal them, so
// the same questions can be put to the data of another render.
//
// An answer encodes all that a template can learn of a value without a further question. Of a map that is its
// type, its number and its length; of a list, the same of each item. Each part starts with a tag and has a fixed
// or a stated length, so different data never has the same encoding. A long answer is replaced by its SHA-256.
type keyBuilder struct {
	fromValues func(any) (map[string]any, bool)
	builtIns   builtInObjects
	// coverage, if it records conditions, tells equal maps of the values apart by their addresses. Its cache serves only one render.
	coverage *Coverage
	lookup   func(lookupCall) (map[string]any, error)
	// originals holds, for the key of a file or a rerun, what some maps held before it changed them.
	originals map[identity]map[string]any

	keyBuffers
	numbers map[identity]int // may hold those of earlier keys
	// remaining counts down the values that are encoded. Data that has no encoding uses it up.
	remaining int
	keys      []string // of the maps that are being encoded
}

// A question asks for one key of a map, or for all that the map holds.
type question struct {
	mapNumber int
	key       string
	whole     bool
	// at is where it was asked, unless that is the caller's place.
	at     source.Place
	isPeek bool
	// lookup, unless it is nil, asks for the result of that call instead.
	lookup *lookupCall
}

// equals reports whether two questions ask the same.
func (q question) equals(other question) bool {
	if q.lookup != nil && other.lookup != nil && *q.lookup == *other.lookup {
		q.lookup = other.lookup
	}
	return q == other
}

type answered struct {
	question
	start, end int // within the answers
	// before is the previous question about the same map, or 0.
	before int
}

type numberedMap struct {
	id      identity
	mapping map[string]any
	last    int // the latest question about it, or 0
	// whole says that an answer already holds all of its content.
	whole bool
}

// A call that looks at more is run every time.
const (
	mostQuestions = 4096
	mostEncoded   = 20_000
)

// The tags of the encoding.
const (
	tagAbsent byte = iota
	tagNil
	tagFalse
	tagTrue
	tagString
	tagInt
	tagInt64
	tagFloat
	tagList
	tagNilList
	tagMap
	tagHelmMap
	tagTyped
	tagWhole
	tagHashed
)

// begin starts a key, whose first answer is the dot itself.
func (k *keyBuilder) begin(dot any) []byte {
	k.mappings, k.asked, k.answers = k.mappings[:0], k.asked[:0], k.answers[:0]
	k.remaining = mostEncoded
	k.encode(dot, false)
	return k.finishAnswer(answered{})
}

// build turns a finished call's accesses into questions and answers. Those to maps that the dot does not
// lead to are left out: the call has made such a map itself, or has taken it from a built-in object.
// Depth counts the frames below the call. It reports whether the key can be stored.
func (k *keyBuilder) build(dot any, accesses []access, depth int) bool {
	k.begin(dot)
	for _, a := range accesses {
		if a.lookup != nil {
			k.ask(question{lookup: a.lookup})
			continue
		}
		number, reachable := k.numberOf(a.mapping)
		q := question{mapNumber: number, key: a.key, whole: a.whole, isPeek: a.isPeek}
		if a.frame >= depth && !a.isPeek {
			q.at = a.at
		}
		if k.usable() && reachable && !k.repeats(q) {
			k.ask(q)
		}
	}
	return k.usable()
}

// ask answers one more question, and returns the answer.
func (k *keyBuilder) ask(q question) []byte {
	a := answered{question: q, start: len(k.answers), before: k.mappings[q.mapNumber].last}
	k.mappings[q.mapNumber].last = len(k.asked)
	if q.lookup != nil {
		k.encodeLookup(*q.lookup)
	} else if q.whole {
		k.answers = append(k.answers, tagWhole)
		k.encodeEntries(q.mapNumber)
	} else if data, present := k.mappings[q.mapNumber].mapping[q.key]; present {
		k.encode(data, false)
	} else {
		k.answers = append(k.answers, tagAbsent)
	}
	return k.finishAnswer(a)
}

func (k *keyBuilder) encodeLookup(call lookupCall) {
	found, err := k.lookup(call)
	if err != nil {
		k.remaining = -1
	}
	k.encode(found, true)
}

func (k *keyBuilder) finishAnswer(a answered) []byte {
	const longestAnswer = 128
	if len(k.answers)-a.start > longestAnswer {
		sum := sha256.Sum256(k.answers[a.start:])
		k.answers = append(append(k.answers[:a.start], tagHashed), sum[:]...)
	}
	a.end = len(k.answers)
	k.asked = append(k.asked, a)
	return k.answerTo(a)
}

func (k *keyBuilder) answerTo(a answered) []byte { return k.answers[a.start:a.end] }

func (k *keyBuilder) isAbsent(a *answered) bool { return k.answers[a.start] == tagAbsent }

// usable reports whether the answers so far are complete.
func (k *keyBuilder) usable() bool { return k.remaining >= 0 && len(k.asked) < mostQuestions }

func (k *keyBuilder) numberOf(mapping map[string]any) (number int, numbered bool) {
	id := identify(mapping)
	number = k.numbers[id]
	return number, number < len(k.mappings) && k.mappings[number].id == id
}

// repeats reports whether a question has been asked. Each place that misses a key counts on its own.
func (k *keyBuilder) repeats(q question) bool {
	for i := k.mappings[q.mapNumber].last; i > 0; i = k.asked[i].before {
		earlier := &k.asked[i]
		if earlier.lookup == nil && earlier.key == q.key && earlier.whole == q.whole && earlier.isPeek == q.isPeek && (!k.isAbsent(earlier) || earlier.at == q.at) {
			return true
		}
	}
	return false
}

func appendString(to []byte, text string) []byte { return append(appendLength(to, len(text)), text...) }

func appendLength(to []byte, length int) []byte { return binary.AppendUvarint(to, uint64(length)) }

// encode goes into maps only if whole is set.
func (k *keyBuilder) encode(data any, whole bool) {
	if k.remaining--; k.remaining < 0 {
		return
	}
	switch data := data.(type) {
	case nil:
		k.answers = append(k.answers, tagNil)
	case string:
		k.answers = appendString(append(k.answers, tagString), data)
	case bool:
		tag := tagFalse
		if data {
			tag = tagTrue
		}
		k.answers = append(k.answers, tag)
	case int:
		k.answers = binary.AppendVarint(append(k.answers, tagInt), int64(data))
	case int64:
		k.answers = binary.AppendVarint(append(k.answers, tagInt64), data)
	case float64:
		k.answers = binary.BigEndian.AppendUint64(append(k.answers, tagFloat), math.Float64bits(data))
	case []any:
		if data == nil {
			k.answers = append(k.answers, tagNilList)
			return
		}
		k.answers = appendLength(append(k.answers, tagList), len(data))
		for _, item := range data {
			k.encode(item, whole)
		}
	case map[string]any:
		k.encodeMap(tagMap, data, whole)
	case []string, map[string]string:
		k.answers = appendTyped(append(k.answers, tagTyped), reflect.ValueOf(data))
	default:
		if mapping, ok := k.fromValues(data); ok {
			k.encodeMap(tagHelmMap, mapping, whole)
		} else if digest, ok := k.builtIns.digestOf(data); ok {
			k.answers = append(append(k.answers, tagHashed), digest...)
		} else {
			k.remaining = -1
		}
	}
}

func (k *keyBuilder) encodeMap(tag byte, mapping map[string]any, whole bool) {
	if mapping == nil {
		k.answers = appendLength(append(k.answers, tag), 0)
		return
	}
	id := identify(mapping)
	number, numbered := k.numberOf(mapping)
	if original, isChanged := k.originals[id]; isChanged {
		mapping = original
	}
	if !numbered {
		number = len(k.mappings)
		k.numbers[id] = number
		k.mappings = append(k.mappings, numberedMap{id: id, mapping: mapping})
	}
	k.answers = appendLength(appendLength(append(k.answers, tag), 1+number), len(mapping))
	if k.coverage != nil && !k.coverage.SkipConditions {
		address := uintptr(0)
		if _, inValues := k.coverage.paths[id]; inValues {
			address = uintptr(id)
		}
		k.answers = binary.AppendUvarint(k.answers, uint64(address))
	}
	if whole {
		k.encodeEntries(number)
	}
}

func (k *keyBuilder) encodeEntries(number int) {
	if k.mappings[number].whole {
		return
	}
	k.mappings[number].whole = true
	mapping, outer := k.mappings[number].mapping, len(k.keys)
	for key := range mapping {
		k.keys = append(k.keys, key)
	}
	own := k.keys[outer:]
	slices.Sort(own)
	for _, key := range own {
		k.answers = appendString(k.answers, key)
		k.encode(mapping[key], true)
	}
	k.keys = k.keys[:outer]
}

package engine

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"reflect"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A keyBuilder answers a series of questions about one dot. Maps are numbered as the answers reveal them, so
// the same questions can be put to the data of another render.
//
// An answer encodes all that a template can learn of a value without a further question. Of a map that is its
// type, its number and its length; of a list, the same of each item. Each part starts with a tag and has a fixed
// or a stated length, so different data never has the same encoding. A long answer is replaced by its SHA-256.
type keyBuilder struct {
	asTable  func(any) (map[string]any, bool)
	builtIns builtInObjects
	// survey, if set, tells equal maps of the values apart by their addresses. Its cache serves only one render.
	survey *Coverage

	tables  []numberedTable
	numbers map[identity]int // may hold those of earlier keys
	asked   []answered
	answers []byte
	// budget counts down the values that are encoded. Data that has no encoding uses it up.
	budget int
	keys   []string // of the maps that are being encoded
}

// A question asks for one key of a map, or for all that the map holds.
type question struct {
	table int
	key   string
	whole bool
	// at is where it was asked, unless that is the caller's place.
	at source.Place
}

type answered struct {
	question
	start, end int // within the answers
	// before is the previous question about the same map, or 0.
	before int
}

type numberedTable struct {
	id    identity
	table map[string]any
	last  int // the latest question about it, or 0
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
	k.tables, k.asked, k.answers = k.tables[:0], k.asked[:0], k.answers[:0]
	k.budget = mostEncoded
	k.encode(dot, false)
	return k.finishAnswer(answered{})
}

func (k *keyBuilder) ask(q question) []byte {
	a := answered{question: q, start: len(k.answers), before: k.tables[q.table].last}
	k.tables[q.table].last = len(k.asked)
	if q.whole {
		k.answers = append(k.answers, tagWhole)
		k.encodeEntries(q.table)
	} else if data, present := k.tables[q.table].table[q.key]; present {
		k.encode(data, false)
	} else {
		k.answers = append(k.answers, tagAbsent)
	}
	return k.finishAnswer(a)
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

// usable reports whether the answers so far are complete.
func (k *keyBuilder) usable() bool { return k.budget >= 0 && len(k.asked) < mostQuestions }

func (k *keyBuilder) numberOf(table map[string]any) (number int, numbered bool) {
	id := identify(table)
	number = k.numbers[id]
	return number, number < len(k.tables) && k.tables[number].id == id
}

// repeats reports whether a question has been asked. Each place that misses a key counts on its own.
func (k *keyBuilder) repeats(q question) bool {
	for i := k.tables[q.table].last; i > 0; i = k.asked[i].before {
		earlier := &k.asked[i]
		if earlier.key == q.key && earlier.whole == q.whole && (k.answers[earlier.start] != tagAbsent || earlier.at == q.at) {
			return true
		}
	}
	return false
}

func appendString(to []byte, text string) []byte { return append(appendLength(to, len(text)), text...) }

func appendLength(to []byte, length int) []byte { return binary.AppendUvarint(to, uint64(length)) }

// encode goes into maps only if whole is set.
func (k *keyBuilder) encode(data any, whole bool) {
	if k.budget--; k.budget < 0 {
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
		if table, ok := k.asTable(data); ok {
			k.encodeMap(tagHelmMap, table, whole)
		} else if digest, ok := k.builtIns.digestOf(data); ok {
			k.answers = append(append(k.answers, tagHashed), digest...)
		} else {
			k.budget = -1
		}
	}
}

func (k *keyBuilder) encodeMap(tag byte, table map[string]any, whole bool) {
	if table == nil {
		k.answers = appendLength(append(k.answers, tag), 0)
		return
	}
	id := identify(table)
	number, numbered := k.numberOf(table)
	if !numbered {
		number = len(k.tables)
		k.numbers[id] = number
		k.tables = append(k.tables, numberedTable{id: id, table: table})
	}
	k.answers = appendLength(appendLength(append(k.answers, tag), 1+number), len(table))
	if k.survey != nil {
		address := uintptr(0)
		if _, inValues := k.survey.paths[id]; inValues {
			address = uintptr(id)
		}
		k.answers = binary.AppendUvarint(k.answers, uint64(address))
	}
	if whole {
		k.encodeEntries(number)
	}
}

func (k *keyBuilder) encodeEntries(number int) {
	if k.tables[number].whole {
		return
	}
	k.tables[number].whole = true
	table, outer := k.tables[number].table, len(k.keys)
	for key := range table {
		k.keys = append(k.keys, key)
	}
	own := k.keys[outer:]
	slices.Sort(own)
	for _, key := range own {
		k.answers = appendString(k.answers, key)
		k.encode(table[key], true)
	}
	k.keys = k.keys[:outer]
}

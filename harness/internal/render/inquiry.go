package render

import (
	"hash/maphash"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// An inquiry is a series of questions about one dot. Maps are numbered as the answers reveal them, so the
// same questions can be put to the data of another render.
//
// An answer is a 64-bit digest, under a seed that each process draws anew. It covers all that a template
// can learn of a value without a further question: of a map its type, its length, and whether it is one
// seen before; of a list the same of each item.
type inquiry struct {
	tables []revealed
	asked  []answered
	// within says where each map lies in the maps that were seen whole. A template can take it from there.
	within map[identity]uint64
	budget int
	// constants holds the built-in objects that are no plain data, each with the name that stands for it, if any.
	constants map[box]string
	digests   map[box]uint64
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
	answer uint64
	// before is the previous question about the same map, or 0.
	before int
}

type revealed struct {
	id    identity
	table map[string]any
	last  int // the latest question about it, or 0
}

// A call that looks at more is run every time.
const (
	mostQuestions = 4096
	mostDigested  = 20_000
)

var digestSeed = maphash.MakeSeed()

// What a digest starts from, so that values of different types differ.
const (
	ofAbsent uint64 = iota + 1
	ofNil
	ofBool
	ofString
	ofInt
	ofInt64
	ofFloat
	ofList
	ofMap
	ofTable
	ofStrings
	ofTexts
	ofConstant
)

var mixKey = [2]uint64{maphash.String(digestSeed, "a"), maphash.String(digestSeed, "b")}

func mix(a, b uint64) uint64 {
	high, low := bits.Mul64(a^mixKey[0], b^mixKey[1])
	return high ^ low
}

// begin starts an inquiry, whose first answer is the dot itself.
func (x *executor) begin(dot any) (answer uint64, ok bool) {
	in := &x.recollection.inquiry
	in.tables, in.within, in.budget = in.tables[:0], nil, mostDigested
	answer = x.digest(dot, shallowly)
	in.asked = append(in.asked[:0], answered{answer: answer})
	return answer, in.budget >= 0
}

func (x *executor) ask(q question) (answer uint64, ok bool) {
	in := &x.recollection.inquiry
	table := in.tables[q.table].table
	if q.whole {
		answer = x.digestEntries(table, uint64(len(in.asked)))
	} else if data, present := table[q.key]; present {
		answer = x.digest(data, shallowly)
	} else {
		answer = ofAbsent
	}
	in.asked = append(in.asked, answered{q, answer, in.tables[q.table].last})
	in.tables[q.table].last = len(in.asked) - 1
	return answer, in.budget >= 0 && len(in.asked) < mostQuestions
}

func (in *inquiry) find(table map[string]any) int {
	id := identify(table)
	for i := range in.tables {
		if in.tables[i].id == id {
			return i
		}
	}
	return -1
}

// repeats reports whether a question has been asked. Each place that misses a key counts on its own.
func (in *inquiry) repeats(q question) bool {
	for i := in.tables[q.table].last; i > 0; i = in.asked[i].before {
		if earlier := &in.asked[i]; earlier.key == q.key && earlier.whole == q.whole && (earlier.answer != ofAbsent || earlier.at == q.at) {
			return true
		}
	}
	return false
}

const shallowly = 0

// digest goes through all the data unless its path, a digest of the way there, is shallowly. It runs the
// inquiry out of budget on data that it cannot tell from all other.
func (x *executor) digest(data any, path uint64) uint64 {
	in := &x.recollection.inquiry
	if in.budget--; in.budget < 0 {
		return 0
	}
	switch data := data.(type) {
	case nil:
		return ofNil
	case string:
		return mix(ofString, maphash.String(digestSeed, data))
	case bool:
		return mix(ofBool, bit(data))
	case int:
		return mix(ofInt, uint64(data))
	case int64:
		return mix(ofInt64, uint64(data))
	case float64:
		return mix(ofFloat, math.Float64bits(data))
	case []any:
		sum := mix(ofList, bit(data == nil))
		for _, item := range data {
			if path != shallowly {
				path = mix(path, ofList)
			}
			sum = mix(sum, x.digest(item, path))
		}
		return sum
	case []string:
		sum := mix(ofStrings, bit(data == nil))
		for _, item := range data {
			sum = mix(sum, maphash.String(digestSeed, item))
		}
		return sum
	case map[string]string: // Helm 4's .Chart.Annotations
		sum := mix(ofTexts, bit(data == nil))
		for key, item := range data {
			sum += mix(maphash.String(digestSeed, key), mix(ofString, maphash.String(digestSeed, item)))
		}
		return sum
	case map[string]any:
		return x.digestMap(ofMap, data, path)
	}
	if table, ok := x.AsTable(data); ok {
		return x.digestMap(ofTable, table, path)
	}
	return in.digestConstant(data)
}

func (x *executor) digestEntries(table map[string]any, path uint64) (sum uint64) {
	for key, item := range table { // a sum, which no order changes
		name := maphash.String(digestSeed, key)
		sum += mix(name, x.digest(item, mix(path, name)))
	}
	return sum
}

func (x *executor) digestMap(kind uint64, table map[string]any, path uint64) uint64 {
	if table == nil {
		return kind
	}
	in := &x.recollection.inquiry
	id, seen := identify(table), in.find(table)
	sum := mix(mix(kind, uint64(len(table))), uint64(seen))
	if path != shallowly {
		if in.within == nil {
			in.within = map[identity]uint64{}
		}
		in.within[id] += path
		return mix(sum, x.digestEntries(table, path))
	}
	if seen < 0 {
		in.tables = append(in.tables, revealed{id: id, table: table})
		sum = mix(sum, in.within[id])
	}
	if x.Survey != nil { // which tells equal maps of the values apart
		if _, inValues := x.Survey.paths[id]; inValues {
			return mix(sum, uint64(uintptr(id)))
		}
	}
	return sum
}

func (in *inquiry) digestConstant(data any) uint64 {
	object := boxOf(data)
	text, constant := in.constants[object]
	if !constant {
		in.budget = -1
	} else if in.digests[object] == 0 {
		if text == "" {
			text = toJSON(data)
		}
		in.digests[object] = mix(ofConstant, maphash.String(digestSeed, reflect.TypeOf(data).String()+text))
	}
	return in.digests[object]
}

// noteConstants lists the built-in objects. A chart's files are large and never change, so they go by
// its name.
func (in *inquiry) noteConstants(scopes map[string]*Scope) {
	in.constants, in.digests = map[box]string{}, map[box]uint64{}
	for name, scope := range scopes {
		in.constants[boxOf(scope.Objects["Chart"])], in.constants[boxOf(scope.Objects["Capabilities"])] = "", ""
		in.constants[boxOf(scope.Objects["Files"])] = name
	}
}

// A box is the two words of an interface. Equal boxes hold the very same value, whether or not its type
// can be compared.
type box [2]unsafe.Pointer

func boxOf(data any) box { return *(*box)(unsafe.Pointer(&data)) }

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

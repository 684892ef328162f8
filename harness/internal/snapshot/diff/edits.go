package diff

import (
	"math/bits"
	"slices"
	"sort"
)

// An Edit replaces the old items from OldStart up to OldEnd with the new ones from NewStart up to NewEnd.
// Either range may be empty.
type Edit struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Edits lists, in order, what is left between the runs of items that two sequences share. The longest run is
// kept first, the earliest of equals, and then the same is done on each side of it. difflib gives the same
// answer, but takes quadratic time where items repeat or many have changed.
func Edits(before, after []string) []Edit {
	w := newWindows(before, after)
	return w.split(nil, Edit{0, len(before), 0, len(after)}, min(len(before), len(after)))
}

// windows tells in constant time whether two runs are equal. Both sequences lie in one row, the old one first.
type windows struct {
	newOffset int
	// ids[p][i] is the same number for equal runs of 2^p items that start at i.
	ids [][]int32
}

func number[K comparable](count int, key func(int) K) []int32 {
	ids, known := make([]int32, count), map[K]int32{}
	for i := range ids {
		k := key(i)
		id, seen := known[k]
		if !seen {
			id = int32(len(known))
			known[k] = id
		}
		ids[i] = id
	}
	return ids
}

func newWindows(before, after []string) windows {
	row := slices.Concat(before, after)
	w := windows{len(before), [][]int32{number(len(row), func(i int) string { return row[i] })}}
	for half := 1; 2*half <= min(len(before), len(after)); half *= 2 {
		halves := w.ids[len(w.ids)-1]
		w.ids = append(w.ids, number(len(halves)-half, func(i int) [2]int32 { return [2]int32{halves[i], halves[i+half]} }))
	}
	return w
}

// key is equal for equal runs of one length. Two runs of a power of two cover any length.
func (w windows) key(start, length int) [2]int32 {
	power := bits.Len(uint(length)) - 1
	return [2]int32{w.ids[power][start], w.ids[power][start+length-1<<power]}
}

// gaps keeps shared runs of one length from left to right, and returns the stretches around them.
// With no such run, that is the whole stretch.
func (w windows) gaps(whole Edit, length int) (gaps []Edit) {
	starts := map[[2]int32][]int{}
	for j := whole.NewStart; j+length <= whole.NewEnd; j++ {
		key := w.key(w.newOffset+j, length)
		starts[key] = append(starts[key], j)
	}
	rest := whole
	for i := whole.OldStart; i+length <= whole.OldEnd; i++ {
		candidates := starts[w.key(i, length)]
		if next := sort.SearchInts(candidates, rest.NewStart); i >= rest.OldStart && next < len(candidates) {
			j := candidates[next]
			gaps = append(gaps, Edit{rest.OldStart, i, rest.NewStart, j})
			rest.OldStart, rest.NewStart = i+length, j+length
		}
	}
	return append(gaps, rest)
}

// split appends the edits of a stretch in which no shared run is longer than a limit.
func (w windows) split(found []Edit, whole Edit, limit int) []Edit {
	if whole.OldStart == whole.OldEnd && whole.NewStart == whole.NewEnd {
		return found
	}
	limit = min(limit, whole.OldEnd-whole.OldStart, whole.NewEnd-whole.NewStart)
	longest := sort.Search(limit, func(length int) bool { return len(w.gaps(whole, length+1)) == 1 })
	if longest == 0 {
		return append(found, whole)
	}
	for _, gap := range w.gaps(whole, longest) {
		found = w.split(found, gap, longest-1)
	}
	return found
}

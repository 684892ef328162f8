package suite

import (
	"fmt"
	"strconv"
	"strings"
)

// A Shard is one of Count parts of a run, from 1. The zero Shard is the whole run.
type Shard struct{ Index, Count int }

// MostShards is as many jobs as a matrix of GitHub Actions may have.
const MostShards = 256

// ParseShard reads "2/3".
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(first) // zero is refused below
	count, _ := strconv.Atoi(second)
	if index < 1 || index > count || count > MostShards {
		return Shard{}, fmt.Errorf("--shard takes I/N with 1 <= I <= N <= %d, such as 2/3, not %q", MostShards, text)
	}
	return Shard{index, count}, nil
}

// IsFirst is true of the shard that looks after what belongs to no case, and of a whole run.
func (s Shard) IsFirst() bool { return s.Index <= 1 }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Of returns the shard's run of the entries. It depends on nothing but their order.
func (s Shard) Of(entries []Entry) []Entry {
	if s.Count == 0 {
		return entries
	}
	return entries[cut(entries, s.Index-1, s.Count):cut(entries, s.Index, s.Count)]
}

// cut returns where a number of shards end: at the edge of a chart if one is within a tenth of a shard,
// and never inside a suite, whose tests share a file of snapshots. Rounding up fills the first shards first.
func cut(entries []Entry, shards, count int) int {
	even := (len(entries)*shards + count - 1) / count
	inside := func(at int) bool { return at > 0 && at < len(entries) }
	for distance := 0; distance <= len(entries)/count/10; distance++ {
		for _, at := range []int{even - distance, even + distance} {
			if !inside(at) || entries[at-1].Installation().Chart != entries[at].Installation().Chart {
				return at
			}
		}
	}
	for inside(even) && sameSuite(entries[even-1], entries[even]) {
		even++
	}
	return even
}

func sameSuite(a, b Entry) bool {
	return suiteFile(a) != "" && suiteFile(a) == suiteFile(b) && a.Installation().Chart == b.Installation().Chart
}

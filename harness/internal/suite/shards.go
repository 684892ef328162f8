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

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// Of returns the shard's run of the cases. It depends on nothing but their order.
func (s Shard) Of(cases []*Case) []*Case {
	if s.Count == 0 {
		return cases
	}
	return cases[cut(cases, s.Index-1, s.Count):cut(cases, s.Index, s.Count)]
}

// cut returns where a number of shards end: at the edge of a chart if one is within a tenth of a shard,
// and never inside a suite, whose tests share a file of snapshots. Rounding up fills the first shards first.
func cut(cases []*Case, shards, count int) int {
	even := (len(cases)*shards + count - 1) / count
	inside := func(at int) bool { return at > 0 && at < len(cases) }
	for distance := 0; distance <= len(cases)/count/10; distance++ {
		for _, at := range []int{even - distance, even + distance} {
			if !inside(at) || cases[at-1].Chart != cases[at].Chart {
				return at
			}
		}
	}
	for inside(even) && sameSuite(cases[even-1], cases[even]) {
		even++
	}
	return even
}

func sameSuite(a, b *Case) bool {
	return a.Test != nil && b.Test != nil && a.Chart == b.Chart && a.At.File.Path == b.At.File.Path
}

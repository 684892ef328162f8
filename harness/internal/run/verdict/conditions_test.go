package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// plainCover is factIndex.cover, one case at a time.
func plainCover(candidates []string, others []map[string]bool, size int) []string {
	if len(others) == 0 {
		return []string{}
	}
	if size == 0 {
		return nil
	}
	var options []string
	for i, facts := range others {
		broken := slices.DeleteFunc(slices.Clone(candidates), func(fact string) bool { return facts[fact] })
		if i == 0 || cmp.Or(len(broken)-len(options), slices.Compare(broken, options)) < 0 {
			options = broken
		}
	}
	for _, fact := range options[:min(len(options), 12)] {
		remaining := slices.DeleteFunc(slices.Clone(others), func(facts map[string]bool) bool { return !facts[fact] })
		if found := plainCover(candidates, remaining, size-1); found != nil {
			return append(found, fact)
		}
	}
	return nil
}

func TestSetsOfCasesGiveThePlainAnswer(t *testing.T) {
	random, answered := rand.New(rand.NewPCG(1, 2)), 0
	for range 500 {
		var candidates []string
		for _, i := range random.Perm(1 + random.IntN(30)) {
			candidates = append(candidates, fmt.Sprint("fact", i))
		}
		facts := map[int]map[string]bool{}
		for range 1 + random.IntN(1<<random.IntN(8)) {
			own := map[string]bool{}
			for _, fact := range candidates {
				own[fact] = random.IntN(3) == 0
			}
			facts[len(facts)] = own
		}
		index, size := newFactIndex(facts), 1+random.IntN(3)
		want := plainCover(candidates, slices.Collect(maps.Values(facts)), size)
		if got := index.cover(candidates, index.all, size); !slices.Equal(got, want) {
			t.Fatalf("%v over %v: got %q, want %q", candidates, facts, got, want)
		}
		if want != nil {
			answered++
		}
	}
	if answered < 100 {
		t.Errorf("only %d sets have an answer, which tests too little", answered)
	}
}

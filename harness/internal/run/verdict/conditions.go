package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// A factSet holds a "path=value" for each value of one case.
type factSet = map[string]bool

// A peerGroup is the cases that conditions tell apart: a chart's own, or the tests of its suites.
type peerGroup struct {
	chart string
	tests bool
}

// A conditionFinder finds the fewest values that tell some cases from their peers. It knows cases by their index in a result.
type conditionFinder struct {
	cases []result.Case
	// peers leaves out the cases that were skipped.
	peers   map[peerGroup][]int
	factsOf func(cases []int) []factSet
	indexes memo.Map[peerGroup, *factIndex]
	answers memo.Cache[string, []string]
}

func newConditionFinder(cases []result.Case, judged []bool, factsOf func([]int) []factSet) *conditionFinder {
	finder := &conditionFinder{cases: cases, peers: map[peerGroup][]int{}, factsOf: factsOf}
	for i, c := range cases {
		if group := (peerGroup{c.Chart, c.Test != nil}); judged[i] {
			finder.peers[group] = append(finder.peers[group], i)
		}
	}
	return finder
}

// mostConditions is where a list of conditions stops being an explanation.
const mostConditions = 4

// find returns conditions that all of some cases meet and no peer does, or none if it finds no such list.
func (finder *conditionFinder) find(cases []int) []string {
	if len(cases) == 0 {
		return []string{}
	}
	group := peerGroup{finder.cases[cases[0]].Chart, finder.cases[cases[0]].Test != nil}
	peers := finder.peers[group]
	if group.chart == "" || len(cases) >= len(peers) {
		return []string{}
	}
	return finder.answers.Get(fmt.Sprint(cases), func() []string {
		return finder.indexes.Get(group, func() *factIndex {
			facts := map[int]factSet{}
			for i, own := range finder.factsOf(peers) {
				facts[peers[i]] = own
			}
			return newFactIndex(redact.HideAcrossCases(facts))
		}).conditions(cases)
	})
}

// A factIndex holds sets of peers as bits, since every distinct finding and difference is held against them all.
type factIndex struct {
	facts   map[int]factSet
	bits    map[int]int
	all     *big.Int
	meeting map[string]*big.Int // by fact
}

func newFactIndex(facts map[int]factSet) *factIndex {
	t := &factIndex{facts, map[int]int{}, new(big.Int), map[string]*big.Int{}}
	for c, own := range facts {
		bit := len(t.bits)
		t.bits[c] = bit
		t.all.SetBit(t.all, bit, 1)
		for fact, holds := range own {
			if t.meeting[fact] == nil {
				t.meeting[fact] = new(big.Int)
			}
			if holds {
				t.meeting[fact].SetBit(t.meeting[fact], bit, 1)
			}
		}
	}
	return t
}

func (t *factIndex) conditions(cases []int) []string {
	shared, others := maps.Clone(t.facts[cases[0]]), new(big.Int).Set(t.all)
	for _, c := range cases {
		maps.DeleteFunc(shared, func(fact string, _ bool) bool { return !t.facts[c][fact] })
		if bit, known := t.bits[c]; known {
			others.SetBit(others, bit, 0)
		}
	}
	// Of equally good conditions, a short one is likelier to be the cause than a detail below it.
	candidates := slices.SortedFunc(maps.Keys(shared), func(a, b string) int {
		return cmp.Or(strings.Count(a, ".")-strings.Count(b, "."), strings.Compare(a, b))
	})
	for size := 1; size <= mostConditions; size++ {
		if found := t.cover(candidates, others, size); found != nil {
			slices.Sort(found)
			return found
		}
	}
	return []string{}
}

// cover finds at most size conditions of which each other case breaks one, or returns nil.
func (t *factIndex) cover(candidates []string, others *big.Int, size int) []string {
	if others.Sign() == 0 {
		return []string{}
	}
	if size == 0 {
		return nil
	}
	// Any answer rules out the case that is hardest to rule out, which leaves few conditions to try.
	for _, fact := range t.firstBroken(candidates, t.breakingFewest(candidates, others)) {
		if found := t.cover(candidates, new(big.Int).And(others, t.meeting[fact]), size-1); found != nil {
			return append(found, fact)
		}
	}
	return nil
}

// breakingFewest picks the cases that break the fewest conditions. It counts for all cases at once, in binary.
func (t *factIndex) breakingFewest(conditions []string, cases *big.Int) *big.Int {
	var digits []*big.Int // the lowest first
	for _, fact := range conditions {
		carry := new(big.Int).AndNot(cases, t.meeting[fact])
		for i := 0; carry.Sign() != 0; i++ {
			if i == len(digits) {
				digits = append(digits, new(big.Int))
			}
			digits[i].Xor(digits[i], carry)
			carry.AndNot(carry, digits[i])
		}
	}
	for _, digit := range slices.Backward(digits) {
		if lower := new(big.Int).AndNot(cases, digit); lower.Sign() != 0 {
			cases = lower
		}
	}
	return cases
}

// firstBroken lists the first few conditions that one of some cases breaks. It takes the case whose list
// sorts first, so the order of the cases has no say.
func (t *factIndex) firstBroken(conditions []string, cases *big.Int) (broken []string) {
	const widest = 12
	for len(broken) < widest {
		// Each case goes to the first condition that it breaks, and the least of those conditions wins.
		least, unassigned := -1, cases
		for i, fact := range conditions {
			breaking := new(big.Int).AndNot(unassigned, t.meeting[fact])
			if breaking.Sign() == 0 {
				continue
			}
			unassigned = new(big.Int).AndNot(unassigned, breaking)
			if least < 0 || fact < conditions[least] {
				least, cases = i, breaking
			}
		}
		if least < 0 {
			break
		}
		broken = append(broken, conditions[least])
		conditions = conditions[least+1:]
	}
	return broken
}

package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A separator finds the fewest values that tell some cases of a chart from the rest.
type separator struct {
	session *Session
	cases   map[string][]*suite.Case                   // those that were judged, by chart
	facts   map[string]map[*suite.Case]map[string]bool // by chart
	tables  memo.Map[string, *factTable]               // by chart
	answers memo.Cache[string, []string]
}

func newSeparator(s *Session, outcomes []*outcome) *separator {
	sep := &separator{session: s, cases: map[string][]*suite.Case{}, facts: map[string]map[*suite.Case]map[string]bool{}}
	for _, o := range outcomes {
		if !o.skipped {
			sep.cases[o.Chart] = append(sep.cases[o.Chart], o.Case)
		}
	}
	return sep
}

// mostConditions is where a list of conditions stops being an explanation.
const mostConditions = 4

// when returns conditions that all of the cases meet and no other does, or none if it finds no such list.
func (sep *separator) when(cases []*suite.Case) []string {
	chart := cases[0].Chart
	if chart == "" || len(cases) >= len(sep.cases[chart]) {
		return []string{}
	}
	var key strings.Builder
	for _, c := range cases {
		fmt.Fprintf(&key, "%p", c)
	}
	return sep.answers.Get(key.String(), func() []string {
		if sep.facts[chart] == nil {
			sep.facts[chart] = redact.HideAlike(sep.factsOf(sep.cases[chart]))
		}
		facts := sep.facts[chart]
		table := sep.tables.Get(chart, func() *factTable { return newFactTable(facts) })
		shared, others := maps.Clone(facts[cases[0]]), new(big.Int).Set(table.all)
		for _, c := range cases {
			maps.DeleteFunc(shared, func(fact string, _ bool) bool { return !facts[c][fact] })
			if bit, known := table.bits[c]; known {
				others.SetBit(others, bit, 0)
			}
		}
		// Of equally good conditions, a short one is likelier to be the cause than a detail below it.
		candidates := slices.SortedFunc(maps.Keys(shared), func(a, b string) int {
			return cmp.Or(strings.Count(a, ".")-strings.Count(b, "."), strings.Compare(a, b))
		})
		for size := 1; size <= mostConditions; size++ {
			if found := table.cover(candidates, others, size); found != nil {
				slices.Sort(found)
				return found
			}
		}
		return []string{}
	})
}

// A factTable holds sets of a chart's cases as bits, since every distinct finding and difference is held
// against all the cases.
type factTable struct {
	bits    map[*suite.Case]int
	all     *big.Int
	meeting map[string]*big.Int // by fact
}

func newFactTable(facts map[*suite.Case]map[string]bool) *factTable {
	t := &factTable{map[*suite.Case]int{}, new(big.Int), map[string]*big.Int{}}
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

// cover finds at most size conditions of which each other case breaks one, or returns nil.
func (t *factTable) cover(candidates []string, others *big.Int, size int) []string {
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
func (t *factTable) breakingFewest(conditions []string, cases *big.Int) *big.Int {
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
func (t *factTable) firstBroken(conditions []string, cases *big.Int) (broken []string) {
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

// factsOf gives each case a "path=value" for every path that any of them sets.
func (sep *separator) factsOf(cases []*suite.Case) map[*suite.Case]map[string]bool {
	supplied, paths := map[*suite.Case]map[string]any{}, map[string]fieldpath.Path{}
	for _, c := range cases {
		supplied[c], _ = c.Overrides.ReadBy(c.Helm()).Merge() // a broken file sets nothing
		fieldpath.Walk(supplied[c], func(path fieldpath.Path, value any) bool {
			if table, _ := value.(map[string]any); len(table) > 0 || len(path) == 0 {
				return true
			}
			paths[path.String()] = slices.Clone(path)
			return false
		})
	}
	var defaults map[string]any
	if loaded, err := sep.session.chart(cases[0]); err == nil {
		defaults = loaded.Defaults()
	}
	// A path without a default gives a fact only to the cases that set it.
	declared := maps.Clone(paths)
	maps.DeleteFunc(declared, func(_ string, path fieldpath.Path) bool {
		_, set := path.Get(defaults)
		return !set
	})
	facts := map[*suite.Case]map[string]bool{}
	for _, c := range cases {
		own := maps.Clone(declared)
		fieldpath.Walk(supplied[c], func(path fieldpath.Path, _ any) bool {
			if name := path.String(); paths[name] != nil {
				own[name] = paths[name]
			}
			return !path.Last().IsIndex
		})
		facts[c] = map[string]bool{"kubeVersion=" + c.KubeVersion.String(): true, fmt.Sprint("helmVersion=", c.Helm()): true}
		for name, path := range own {
			value, set := path.Get(supplied[c])
			if !set {
				value, set = path.Get(defaults)
			}
			if set {
				facts[c][sep.session.condition(c, name, path, value)] = true
			}
		}
	}
	return facts
}

func spell(value any) string {
	if text, ok := value.(string); ok && text != "" && !strings.ContainsAny(text, " ,\n") {
		return text
	}
	text, _ := json.Marshal(value) // values are decoded JSON
	return string(text)
}

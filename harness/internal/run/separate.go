package run

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/secret"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A separator finds the fewest values that tell some cases of a chart from the rest.
type separator struct {
	session *Session
	cases   map[string][]*suite.Case                   // those that were judged, by chart
	facts   map[string]map[*suite.Case]map[string]bool // by chart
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
			sep.facts[chart] = secret.HideAlike(sep.factsOf(sep.cases[chart]))
		}
		facts := sep.facts[chart]
		shared, others := maps.Clone(facts[cases[0]]), maps.Clone(facts)
		for _, c := range cases {
			maps.DeleteFunc(shared, func(fact string, _ bool) bool { return !facts[c][fact] })
			delete(others, c)
		}
		// Of equally good conditions, a short one is likelier to be the cause than a detail below it.
		candidates := slices.SortedFunc(maps.Keys(shared), func(a, b string) int {
			return cmp.Or(strings.Count(a, ".")-strings.Count(b, "."), strings.Compare(a, b))
		})
		rest := slices.Collect(maps.Values(others))
		for size := 1; size <= mostConditions; size++ {
			if found := cover(candidates, rest, size); found != nil {
				slices.Sort(found)
				return found
			}
		}
		return []string{}
	})
}

// cover finds at most size conditions of which each other case breaks one, or returns nil.
func cover(candidates []string, others []map[string]bool, size int) []string {
	if len(others) == 0 {
		return []string{}
	}
	if size == 0 {
		return nil
	}
	// Any answer rules out the case that is hardest to rule out, which leaves few conditions to try.
	const widest = 12
	var options []string
	for i, facts := range others {
		broken := slices.DeleteFunc(slices.Clone(candidates), func(fact string) bool { return facts[fact] })
		if i == 0 || cmp.Or(len(broken)-len(options), slices.Compare(broken, options)) < 0 {
			options = broken
		}
	}
	for _, fact := range options[:min(len(options), widest)] {
		remaining := slices.DeleteFunc(slices.Clone(others), func(facts map[string]bool) bool { return !facts[fact] })
		if found := cover(candidates, remaining, size-1); found != nil {
			return append(found, fact)
		}
	}
	return nil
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
	facts := map[*suite.Case]map[string]bool{}
	for _, c := range cases {
		facts[c] = map[string]bool{"kubeVersion=" + c.KubeVersion.String(): true, fmt.Sprint("helmVersion=", c.Helm()): true}
		for name, path := range paths {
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

package verdict

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// factsOf gives each case a "path=value" for every path that any of them sets.
func (a *Aggregator) factsOf(cases []*suite.Case) []factSet {
	supplied, paths := map[*suite.Case]map[string]any{}, map[string]fieldpath.Path{}
	for _, c := range cases {
		supplied[c], _ = c.Overrides.ReadBy(c.Helm()).Merge() // a broken file sets nothing
		fieldpath.Walk(supplied[c], func(path fieldpath.Path, value any) bool {
			if entries, _ := value.(map[string]any); len(entries) > 0 || len(path) == 0 {
				return true
			}
			paths[path.String()] = slices.Clone(path)
			return false
		})
	}
	var defaults map[string]any
	if loaded, err := a.runner.Chart(cases[0]); err == nil {
		defaults = loaded.Defaults()
	}
	// A path without a default gives a fact only to the cases that set it.
	declared := maps.Clone(paths)
	maps.DeleteFunc(declared, func(_ string, path fieldpath.Path) bool {
		_, set := path.Get(defaults)
		return !set
	})
	facts := make([]factSet, len(cases))
	for i, c := range cases {
		own := maps.Clone(declared)
		fieldpath.Walk(supplied[c], func(path fieldpath.Path, _ any) bool {
			if name := path.String(); paths[name] != nil {
				own[name] = paths[name]
			}
			return !path.Last().IsIndex
		})
		mask := a.maskOf(c)
		facts[i] = factSet{"kubeVersion=" + c.KubeVersion.String(): true, fmt.Sprint("helmVersion=", c.Helm()): true}
		for name, path := range own {
			value, set := path.Get(supplied[c])
			if !set {
				value, set = path.Get(defaults)
			}
			if set && mask.Covers(path, value) {
				facts[i][redact.Condition(name)] = true
			} else if set {
				facts[i][name+"="+spell(value)] = true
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

// DescribeShard adds what Merge needs to put a shard's own entries among all of the run, and to find their conditions again.
func (a *Aggregator) DescribeShard(shard *result.Shard, all, own []suite.Entry) {
	groupOf := func(entry suite.Entry) peerGroup {
		_, isTest := entry.(*suite.Test)
		return peerGroup{entry.Installation().Chart, isTest}
	}
	positions, peers := map[suite.Entry]int{}, map[peerGroup][]suite.Entry{}
	for i, entry := range suite.InReportOrder(all) {
		positions[entry] = i
		peers[groupOf(entry)] = append(peers[groupOf(entry)], entry)
	}
	facts := map[suite.Entry]factSet{}
	for _, entry := range suite.InReportOrder(own) {
		if group := peers[groupOf(entry)]; facts[entry] == nil {
			for i, each := range a.factsOf(suite.Installations(group)) {
				facts[group[i]] = each
			}
		}
		shard.Positions = append(shard.Positions, positions[entry])
		shard.Facts = append(shard.Facts, slices.Sorted(maps.Keys(facts[entry])))
	}
}

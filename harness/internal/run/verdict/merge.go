package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Merge joins the reports of a run's shards into the report of the whole run. A missing shard fails it.
// The error is for reports that do not belong together.
func Merge(parts []*result.Result) (*result.Result, error) {
	if len(parts) == 1 && parts[0].Shard == nil {
		return parts[0], nil
	}
	missing, err := missingShards(parts)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(parts, func(a, b *result.Result) int { return a.Shard.Index - b.Shard.Index })
	if err := checkSameRun(parts); err != nil {
		return nil, err
	}
	for _, part := range parts {
		respellCharts(part, parts[0].Shard.Charts)
	}
	r := Join(parts...)
	r.Base = parts[0].Base
	r.DryRun = parts[len(parts)-1].DryRun
	r.Errors = slices.Compact(r.Errors)
	if i := slices.IndexFunc(parts, func(part *result.Result) bool { return len(part.UpdateFlags) > 0 }); i >= 0 {
		r.UpdateFlags = parts[i].UpdateFlags
	}
	regroup(r, parts)
	if r.Coverage, err = joinCoverage(parts); err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		Fail(r, errors.New("there is no report of shard "+strings.Join(missing, ", ")))
	} else {
		addUnused(r, parts)
		if measured := parts[0].Shard.Coverage; measured != nil {
			RequireCoverage(r, measured.Minimum)
		}
	}
	Sort(r)
	return r, nil
}

// regroup puts the shards' cases in the order of the whole run, and groups their findings as that would have.
func regroup(r *result.Result, parts []*result.Result) {
	reported, factsAt := map[int]result.Case{}, map[int][]string{}
	for _, part := range parts {
		for i, position := range part.Shard.Positions {
			reported[position], factsAt[position] = part.Cases[i], part.Shard.Facts[i]
		}
	}
	positions := slices.Sorted(maps.Keys(reported))
	r.Cases = make([]result.Case, len(positions))
	judged, byID := make([]bool, len(positions)), map[[2]string]int{}
	for i, position := range positions {
		c := reported[position]
		r.Cases[i] = c
		judged[i] = c.Status != result.Skipped
		byID[[2]string{c.Chart, c.ID}] = i
	}
	owners := make([][]int, len(r.Findings))
	for i, f := range r.Findings {
		if len(f.Cases) > 0 { // else a search has found its conditions
			r.Findings[i].When = []string{}
		}
		for _, id := range f.Cases {
			if index, known := byID[[2]string{f.Chart, id}]; known {
				owners[i] = append(owners[i], index)
			}
		}
	}
	group(r, owners, newConditionFinder(r.Cases, judged, func(indexes []int) []factSet {
		facts := make([]factSet, len(indexes))
		for i, index := range indexes {
			facts[i] = factSet{}
			for _, fact := range factsAt[positions[index]] {
				facts[i][fact] = true
			}
		}
		return facts
	}))
}

// addUnused reports the ignores that matched nothing in any shard.
func addUnused(r *result.Result, parts []*result.Result) {
	for _, f := range parts[0].Shard.Unused {
		same := func(other result.Finding) bool { return keyOfFinding(other) == keyOfFinding(f) }
		if slices.ContainsFunc(parts, func(part *result.Result) bool { return !slices.ContainsFunc(part.Shard.Unused, same) }) {
			continue
		}
		r.Findings = append(r.Findings, f)
		if slices.Contains(parts[0].Shard.Failing, f.Severity) {
			r.Status = result.Failed
		}
	}
}

func missingShards(parts []*result.Result) (missing []string, err error) {
	seen := map[int]bool{}
	for _, part := range parts {
		switch shard, first := part.Shard, parts[0].Shard; {
		case shard == nil:
			return nil, errors.New("one of the reports is of a whole run, and not of a --shard")
		case shard.Index < 1 || shard.Index > shard.Count || shard.Count > suite.MostShards ||
			len(shard.Positions) != len(part.Cases) || len(shard.Facts) != len(part.Cases) || shard.Coverage == nil && len(part.Coverage) > 0:
			return nil, fmt.Errorf("the report of shard %d/%d is damaged", shard.Index, shard.Count)
		case shard.Count != first.Count:
			return nil, fmt.Errorf("the shards %d/%d and %d/%d are of different runs", first.Index, first.Count, shard.Index, shard.Count)
		case (shard.Coverage == nil) != (first.Coverage == nil):
			return nil, fmt.Errorf("only one of the shards %d/%d and %d/%d measured coverage", first.Index, first.Count, shard.Index, shard.Count)
		case seen[shard.Index]:
			return nil, fmt.Errorf("shard %d/%d is given twice", shard.Index, shard.Count)
		}
		seen[part.Shard.Index] = true
	}
	for index, count := 1, parts[0].Shard.Count; index <= count; index++ {
		if !seen[index] {
			missing = append(missing, suite.Shard{Index: index, Count: count}.String())
		}
	}
	return missing, nil
}

// checkSameRun names what differs between the first two shards that are of different runs.
func checkSameRun(parts []*result.Result) error {
	for i, part := range parts {
		for _, other := range parts[:i] {
			a, b := other.Shard, part.Shard
			names := differingKeys(a.Fetched, b.Fetched)
			names = slices.DeleteFunc(names, func(name string) bool { return a.Fetched[name] == "" || b.Fetched[name] == "" })
			if other == parts[0] {
				names = slices.Concat(differences(a, b), names)
			}
			if len(names) == 0 {
				continue
			}
			const mostNamed = 5
			if len(names) > mostNamed {
				names = append(names[:mostNamed], fmt.Sprintf("and %d more", len(names)-mostNamed))
			}
			return fmt.Errorf("the shards %d/%d and %d/%d are of different runs: they differ in %s", a.Index, a.Count, b.Index, b.Count, strings.Join(names, ", "))
		}
	}
	return nil
}

// differences names what all shards of a run have alike, and two do not.
func differences(a, b *result.Shard) []string {
	if (a.Flags == nil) != (b.Flags == nil) {
		return []string{"the release of chartrig"}
	}
	names := differingKeys(a.Flags, b.Flags)
	if a.Coverage != nil && a.Coverage.Minimum != b.Coverage.Minimum {
		names = append(names, "--min-coverage")
	}
	if a.Plan != b.Plan || len(a.Charts) != len(b.Charts) {
		names = append(names, "their cases")
	}
	return append(names, differingKeys(a.Inputs, b.Inputs)...)
}

func differingKeys(a, b map[string]string) []string {
	var keys []string
	for key := range a {
		if a[key] != b[key] {
			keys = append(keys, key)
		}
	}
	for key := range b {
		if _, shared := a[key]; !shared {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// respellCharts gives a report the paths that the charts have in another checkout, since findings and
// coverage are joined by them.
func respellCharts(part *result.Result, charts []string) {
	spellings := map[string]string{}
	for i, own := range part.Shard.Charts {
		spellings[own] = charts[i]
	}
	respell := func(chart *string) { *chart = cmp.Or(spellings[*chart], *chart) }
	for i := range part.Cases {
		respell(&part.Cases[i].Chart)
	}
	for i := range part.Snapshots {
		respell(&part.Snapshots[i].Chart)
	}
	for _, findings := range [][]result.Finding{part.Findings, part.Shard.Unused} {
		for i := range findings {
			respell(&findings[i].Chart)
		}
	}
	for i := range part.Coverage {
		respell(&part.Coverage[i].Chart)
	}
	if measured := part.Shard.Coverage; measured != nil {
		varied := map[string][]string{}
		for chart, paths := range measured.Varied {
			respell(&chart)
			varied[chart] = paths
		}
		measured.Varied = varied
	}
}

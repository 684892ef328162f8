package run

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/redact"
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
	r, kinds := result.New(), map[string]bool{}
	r.Base = parts[0].Base
	for _, part := range parts {
		respellCharts(part, parts[0].Shard.Charts)
		r.Summary.Passed += part.Summary.Passed
		r.Summary.Failed += part.Summary.Failed
		r.Summary.Skipped += part.Summary.Skipped
		r.Snapshots, r.Errors, r.DryRun = append(r.Snapshots, part.Snapshots...), append(r.Errors, part.Errors...), part.DryRun
		for _, kind := range part.NotValidated {
			kinds[kind] = true
		}
		if len(r.UpdateFlags) == 0 {
			r.UpdateFlags = part.UpdateFlags
		}
		if part.Status != result.Passed {
			r.Status = result.Failed
		}
	}
	r.NotValidated, r.Errors = sortedKeys(kinds), slices.Compact(r.Errors)
	m := newMerger(r, parts)
	m.joinFindings(parts)
	m.joinDiffs()
	if r.Coverage, err = joinCoverage(parts); err != nil {
		return nil, err
	}
	if len(missing) > 0 {
		r.Status, r.Errors = result.Failed, append(r.Errors, "there is no report of shard "+strings.Join(missing, ", "))
	} else {
		addUnused(r, parts)
		if measured := parts[0].Shard.Coverage; measured != nil {
			RequireCoverage(r, measured.Minimum)
		}
	}
	arrange(r)
	return r, nil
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

// A merger stands a case in for each reported one, so that the separator works as in an unsharded run.
type merger struct {
	*result.Result
	standIns   map[[2]string]*suite.Case // by chart and id
	separators map[*suite.Case]*separator
}

func newMerger(r *result.Result, parts []*result.Result) *merger {
	m := &merger{r, map[[2]string]*suite.Case{}, map[*suite.Case]*separator{}}
	reported, facts := map[int]result.Case{}, map[int][]string{}
	for _, part := range parts {
		for i, position := range part.Shard.Positions {
			reported[position], facts[position] = part.Cases[i], part.Shard.Facts[i]
		}
	}
	byKind := map[bool]*separator{false: newSeparator(nil, nil), true: newSeparator(nil, nil)}
	for _, position := range slices.Sorted(maps.Keys(reported)) {
		c := reported[position]
		standIn, sep := &suite.Case{ChartUnderTest: &suite.ChartUnderTest{Chart: c.Chart}}, byKind[c.Test != nil]
		r.Cases, m.standIns[[2]string{c.Chart, c.ID}], m.separators[standIn] = append(r.Cases, c), standIn, sep
		if c.Status == result.Skipped {
			continue
		}
		sep.cases[c.Chart] = append(sep.cases[c.Chart], standIn)
		if sep.facts[c.Chart] == nil {
			sep.facts[c.Chart] = map[*suite.Case]map[string]bool{}
		}
		known := sep.facts[c.Chart]
		known[standIn] = map[string]bool{}
		for _, fact := range facts[position] {
			known[standIn][fact] = true
		}
	}
	for _, sep := range byKind {
		for chart := range sep.cases {
			redact.HideAlike(sep.facts[chart])
		}
	}
	return m
}

func (m *merger) when(chart string, ids []string) []string {
	var cases []*suite.Case
	for _, id := range ids {
		if standIn := m.standIns[[2]string{chart, id}]; standIn != nil {
			cases = append(cases, standIn)
		}
	}
	if len(cases) == 0 {
		return []string{}
	}
	return m.separators[cases[0]].when(cases)
}

func keyOfFinding(f result.Finding) findingKey {
	return findingKey{f.Chart, f.Rule, f.Message, f.Namespace, f.Ignored, f.Place, f.Severity, f.Expected}
}

// joinFindings relies on shards being runs of the cases in order: the first to have a finding words it.
func (m *merger) joinFindings(parts []*result.Result) {
	// The tests of suites are concluded apart from the other cases, and so are their findings.
	type joinKey struct {
		findingKey
		*separator
	}
	index := map[joinKey]int{}
	for _, part := range parts {
		for _, f := range part.Findings {
			key := joinKey{findingKey: keyOfFinding(f)}
			if len(f.Cases) > 0 {
				key.separator = m.separators[m.standIns[[2]string{f.Chart, f.Cases[0]}]]
			}
			if i, seen := index[key]; seen {
				m.Findings[i].Cases = append(m.Findings[i].Cases, f.Cases...)
			} else {
				index[key], m.Findings = len(m.Findings), append(m.Findings, f)
			}
		}
	}
	for i, f := range m.Findings {
		if !strings.HasPrefix(f.Rule, "suite-") || f.Severity != result.Note { // a suite's notes do not depend on values
			m.Findings[i].When = m.when(f.Chart, f.Cases)
		}
	}
}

func (m *merger) joinDiffs() {
	sharing := map[diffKey][]string{}
	for _, c := range m.Cases {
		for _, d := range c.Diffs {
			sharing[keyOfDiff(c.Chart, d)] = append(sharing[keyOfDiff(c.Chart, d)], c.ID)
		}
	}
	when := map[diffKey][]string{}
	for key, ids := range sharing {
		when[key] = m.when(key.chart, ids)
	}
	for _, c := range m.Cases {
		for i, d := range c.Diffs {
			c.Diffs[i].When = when[keyOfDiff(c.Chart, d)]
		}
	}
}

func addUnused(r *result.Result, parts []*result.Result) {
	for _, f := range parts[0].Shard.Unused {
		same := func(other result.Finding) bool { return keyOfFinding(other) == keyOfFinding(f) }
		if slices.ContainsFunc(parts, func(part *result.Result) bool { return !slices.ContainsFunc(part.Shard.Unused, same) }) {
			continue
		}
		if r.Findings = append(r.Findings, f); slices.Contains(parts[0].Shard.Failing, f.Severity) {
			r.Status = result.Failed
		}
	}
}

package run

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// inReportOrder puts the tests of suites after the other cases, as Run does.
func inReportOrder(cases []*suite.Case) []*suite.Case {
	isTest := func(c *suite.Case) bool { return c.Test != nil }
	return slices.Concat(slices.DeleteFunc(slices.Clone(cases), isTest), slices.DeleteFunc(slices.Clone(cases), func(c *suite.Case) bool { return !isTest(c) }))
}

// identify says which run a shard belongs to, and must come before the run writes anything. It gives nil
// for a whole run. Present are those of the cases that the working tree has.
func (s *Session) identify(all, present []*suite.Case, withSnapshots bool) (*result.Shard, error) {
	if s.steering.Shard.Count == 0 {
		return nil, nil
	}
	shard := &result.Shard{
		Index: s.steering.Shard.Index, Count: s.steering.Shard.Count, Failing: append([]result.Severity{}, s.failing...),
		Positions: []int{}, Facts: [][]string{}, Unused: []result.Finding{},
	}
	var names []string
	listed := map[string]bool{}
	for _, c := range inReportOrder(all) {
		names = append(names, c.ID(), c.KubeVersion.String())
		if !listed[c.Chart] {
			listed[c.Chart] = true
			shard.Charts = append(shard.Charts, filepath.ToSlash(c.Chart))
		}
	}
	shard.Plan = digestOf(names...)
	shard.Inputs, shard.Fetched = s.digestInputs(present, withSnapshots)
	var err error
	if shard.Flags, err = s.digestFlags(shard.Plan); err != nil {
		return nil, err
	}
	return shard, nil
}

// describeShard adds what is known once the shard's own cases have run. It also makes the session take the
// other shards' cases as run, so that Finish looks at whole charts.
func (s *Session) describeShard(shard *result.Shard, all, own []*suite.Case) {
	positions, peers := map[*suite.Case]int{}, map[peerGroup][]*suite.Case{}
	for i, c := range inReportOrder(all) {
		group := peerGroup{c.Chart, c.Test != nil}
		positions[c], peers[group] = i, append(peers[group], c)
		if _, ran := s.unwanted[c]; !ran {
			s.ran[c.ChartUnderTest], s.unwanted[c] = c, false
		}
	}
	facts := map[*suite.Case]map[string]bool{}
	for _, c := range inReportOrder(own) {
		if facts[c] == nil {
			maps.Copy(facts, newSeparator(s, nil).factsOf(peers[peerGroup{c.Chart, c.Test != nil}]))
		}
		shard.Positions, shard.Facts = append(shard.Positions, positions[c]), append(shard.Facts, sortedKeys(facts[c]))
	}
}

// A peerGroup is the cases that When tells apart.
type peerGroup struct {
	chart string
	tests bool
}

// leads reports whether this is the shard that looks after what belongs to no case.
func (s *Session) leads() bool { return s.steering.Shard.Index <= 1 }

package run

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// inReportOrder puts the tests of suites after the other cases, as Run does.
func inReportOrder(cases []*suite.Case) []*suite.Case {
	isTest := func(c *suite.Case) bool { return c.Test != nil }
	return slices.Concat(slices.DeleteFunc(slices.Clone(cases), isTest), slices.DeleteFunc(slices.Clone(cases), func(c *suite.Case) bool { return !isTest(c) }))
}

// describeShard also makes the session take the other shards' cases as run, so that Finish looks at
// whole charts.
func (s *Session) describeShard(all, own []*suite.Case) *result.Shard {
	shard := &result.Shard{
		Index: s.steering.Shard.Index, Count: s.steering.Shard.Count, Failing: append([]result.Severity{}, s.failing...),
		Positions: []int{}, Facts: [][]string{}, Unused: []result.Finding{},
	}
	digest, positions, peers := sha256.New(), map[*suite.Case]int{}, map[peerGroup][]*suite.Case{}
	for i, c := range inReportOrder(all) {
		fmt.Fprintf(digest, "%q %q\n", c.ID(), c.KubeVersion)
		group := peerGroup{c.Chart, c.Test != nil}
		positions[c], peers[group] = i, append(peers[group], c)
		if _, ran := s.unwanted[c]; !ran {
			s.ran[c.Subject], s.unwanted[c] = c, false
		}
	}
	shard.Plan = fmt.Sprintf("%.8x", digest.Sum(nil))
	facts := map[*suite.Case]map[string]bool{}
	for _, c := range inReportOrder(own) {
		if facts[c] == nil {
			maps.Copy(facts, newSeparator(s, nil).factsOf(peers[peerGroup{c.Chart, c.Test != nil}]))
		}
		shard.Positions, shard.Facts = append(shard.Positions, positions[c]), append(shard.Facts, sortedKeys(facts[c]))
	}
	return shard
}

// A peerGroup is the cases that When tells apart.
type peerGroup struct {
	chart string
	tests bool
}

// leads reports whether this is the shard that looks after what belongs to no case.
func (s *Session) leads() bool { return s.steering.Shard.Index <= 1 }

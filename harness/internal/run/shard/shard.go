// Package shard records which run a shard belongs to, so that `chartrig merge` refuses the shards of different runs.
// It takes digests of the flags and of the input files, in a form that is the same on every machine.
package shard

import (
	"path/filepath"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A Run is one shard of a run, or all of it.
type Run struct {
	*run.Runner
	Plan  *run.Plan
	Shard suite.Shard
	// These are the command's own flags that can change a result.
	AllowPostRenderer, DryRun bool
}

// Identify says which run a shard belongs to, and must come before the run writes anything. It gives nil
// for a whole run. Present are those of the entries that the working tree has.
func (r Run) Identify(all, present []suite.Entry, withSnapshots bool) (*result.Shard, error) {
	if r.Shard.Count == 0 {
		return nil, nil
	}
	shard := &result.Shard{
		Index: r.Shard.Index, Count: r.Shard.Count, Failing: append([]result.Severity{}, r.Options.Failing()...),
		Positions: []int{}, Facts: [][]string{}, Unused: []result.Finding{},
	}
	var names []string
	listed := map[string]bool{}
	for _, entry := range suite.InReportOrder(all) {
		c := entry.Installation()
		names = append(names, entry.ID(), c.KubeVersion.String())
		if !listed[c.Chart] {
			listed[c.Chart] = true
			shard.Charts = append(shard.Charts, filepath.ToSlash(c.Chart))
		}
	}
	shard.Plan = suite.DigestOf(names...)
	shard.Inputs, shard.Fetched = r.digestInputs(present, withSnapshots)
	var err error
	if shard.Flags, err = r.digestFlags(shard.Plan); err != nil {
		return nil, err
	}
	return shard, nil
}

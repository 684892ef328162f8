package result

// A Shard is what `merge` needs to join a part of a run with the others. Only Index and Count are a
// promise: the rest is read by the release that wrote it.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
	// Plan is a digest of the whole run's cases, and Positions the place of each of this report's among them.
	Plan      string `json:"plan"`
	Positions []int  `json:"positions"`
	// Flags and Inputs hold digests of what can change the whole run's result, each under a name for messages.
	Flags  map[string]string `json:"flags"`
	Inputs map[string]string `json:"inputs"`
	// Fetched holds those of lock files and of dependencies' archives. A shard may have only the ones that it needs.
	Fetched map[string]string `json:"fetched"`
	// Charts are the whole run's, in order, as this shard spells their paths.
	Charts []string `json:"charts"`
	// Facts holds the "path=value" of each of this report's cases, from which When is worked out again.
	Facts [][]string `json:"facts"`
	// Unused lists the ignores that nothing matched here. Those that every shard lists are findings.
	Unused []Finding `json:"unused"`
	// Failing lists the severities that fail the run.
	Failing []Severity `json:"failing"`
	// Coverage is set when the run measures it.
	Coverage *ShardCoverage `json:"coverage,omitempty"`
}

// ShardCoverage is what joining coverage needs beside the coverage itself.
type ShardCoverage struct {
	Minimum float64 `json:"minimum"`
	// Varied lists, by chart, the values that this report's cases vary.
	Varied map[string][]string `json:"varied"`
}

package harness

// A Shard says which part of a run a report covers. Rely only on Index and Count: the other fields are
// for `chartrig merge` of the same release.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`

	Plan      string            `json:"plan"`
	Positions []int             `json:"positions"`
	Flags     map[string]string `json:"flags"`
	Inputs    map[string]string `json:"inputs"`
	Fetched   map[string]string `json:"fetched"`
	Charts    []string          `json:"charts"`
	Facts     [][]string        `json:"facts"`
	Unused    []Finding         `json:"unused"`
	Failing   []Severity        `json:"failing"`
	Coverage  *ShardCoverage    `json:"coverage,omitempty"`
}

// ShardCoverage is what `chartrig merge` needs to join the coverage of shards. Do not rely on its fields.
type ShardCoverage struct {
	Minimum float64             `json:"minimum"`
	Varied  map[string][]string `json:"varied"`
}

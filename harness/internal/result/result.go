// Package result is the report of a run, which `--format json` prints. Package harness has a public copy of
// each type, with a comment on each field, and a test keeps the two alike.
package result

// Version is the format of the report.
const Version = 1

// A Result holds all that any report shows.
type Result struct {
	Version      int        `json:"version"`
	Status       Status     `json:"status"`
	Summary      Summary    `json:"summary"`
	Cases        []Case     `json:"cases"`
	Snapshots    []Snapshot `json:"snapshots"`
	NotValidated []string   `json:"notValidated"`
	Findings     []Finding  `json:"findings"`
	Errors       []string   `json:"errors"`
	Coverage     []Coverage `json:"coverage,omitempty"`
	Base         string     `json:"base,omitempty"`
	DryRun       bool       `json:"dryRun,omitempty"`
	UpdateFlags  []string   `json:"updateFlags,omitempty"`
	Shard        *Shard     `json:"shard,omitempty"`
	Fixed        []Finding  `json:"fixed,omitempty"`
}

// New returns the result of a run that has done nothing yet.
func New() *Result {
	return &Result{
		Version: Version, Status: Passed,
		Cases: []Case{}, Snapshots: []Snapshot{}, NotValidated: []string{}, Findings: []Finding{}, Errors: []string{},
	}
}

// A Status is a verdict.
type Status string

// The verdicts.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// A Summary counts cases.
type Summary struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped,omitempty"`
}

// A Case is the outcome of one render.
type Case struct {
	ID            string        `json:"id"`
	Status        Status        `json:"status"`
	Chart         string        `json:"chart,omitempty"`
	Config        string        `json:"config,omitempty"`
	KubeVersion   string        `json:"kubeVersion,omitempty"`
	HelmVersion   int           `json:"helmVersion,omitempty"`
	Snapshot      string        `json:"snapshot,omitempty"`
	SnapshotState SnapshotState `json:"snapshotState,omitempty"`
	Upgrade       Upgrade       `json:"upgrade,omitempty"`
	Diffs         []Diff        `json:"diffs"`
	Assertions    []Assertion   `json:"assertions"`
	Test          *Test         `json:"test,omitempty"`
	Release       *Release      `json:"release,omitempty"`
}

// A Release describes a case that comes from the manifests of Flux or Argo CD.
type Release struct {
	Kind        string `json:"kind"`
	Chart       string `json:"chart,omitempty"`
	Range       string `json:"range,omitempty"`
	Version     string `json:"version,omitempty"`
	BaseVersion string `json:"baseVersion,omitempty"`
}

// A Test identifies a test of a helm-unittest suite.
type Test struct {
	Suite string `json:"suite"`
	Name  string `json:"name"`
	Place
	SkipReason string `json:"skipReason,omitempty"`
}

// An Upgrade says what `helm upgrade` from the base would do.
type Upgrade string

// The answers. A case that has no upgrade, such as one of a new chart, has none of them.
const (
	UpgradeSucceeds Upgrade = "succeeds"
	UpgradeFails    Upgrade = "fails"
	UpgradeUnknown  Upgrade = "unknown"
)

// A SnapshotState says how a stored file compares with the render.
type SnapshotState string

// The states. The first three fail a run.
const (
	SnapshotMissing  SnapshotState = "missing"
	SnapshotDiffers  SnapshotState = "differs"
	SnapshotOrphaned SnapshotState = "orphaned"
	SnapshotMatches  SnapshotState = "matches"
	SnapshotCreated  SnapshotState = "created"
	SnapshotUpdated  SnapshotState = "updated"
	SnapshotRemoved  SnapshotState = "removed"
)

// A Snapshot is a stored file that belongs to no case.
type Snapshot struct {
	Path   string        `json:"path"`
	State  SnapshotState `json:"state"`
	Chart  string        `json:"chart"`
	Config string        `json:"config,omitempty"`
	Diffs  []Diff        `json:"diffs"`
}

// A Place is a line of a file. File is relative to the chart, with forward slashes.
type Place struct {
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// A Related is another place that has a part in a finding.
type Related struct {
	Place
	Message string `json:"message"`
}

// A Diff is one difference from a snapshot.
type Diff struct {
	Action    string `json:"action"`
	Object    string `json:"object"`
	Namespace string `json:"namespace,omitempty"`
	Test      string `json:"test,omitempty"`
	Path      string `json:"path,omitempty"`
	Before    string `json:"before,omitempty"`
	After     string `json:"after,omitempty"`
	Place
	Related []Related `json:"related"`
	When    []string  `json:"when"`
}

// An Assertion reports an assertion that did not hold.
type Assertion struct {
	Type    string `json:"type"`
	Clause  string `json:"clause,omitempty"`
	Message string `json:"message"`
	Object  string `json:"object,omitempty"`
	Path    string `json:"path,omitempty"`
	Place
	Related  []Related `json:"related"`
	Expected bool      `json:"expected,omitempty"`
}

// A Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// A Finding is one fault, with every case that has it.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Rejected bool     `json:"rejected"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
	Chart    string   `json:"chart,omitempty"`
	Cases    []string `json:"cases"`
	When     []string `json:"when"`
	Place
	Source    string    `json:"source,omitempty"`
	Object    string    `json:"object,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Path      string    `json:"path,omitempty"`
	Related   []Related `json:"related"`
	Stack     string    `json:"stack,omitempty"`
	Expected  bool      `json:"expected,omitempty"`
	Ignored   string    `json:"ignored,omitempty"`
	Fixes     []Fix     `json:"fixes,omitempty"`
}

// A Fix is a proved repair of a finding.
type Fix struct {
	Message string `json:"message"`
	Edits   []Edit `json:"edits"`
	Diff    string `json:"diff,omitempty"`
}

// An Edit replaces the text from a place up to another.
type Edit struct {
	Place
	EndLine   int    `json:"endLine"`
	EndColumn int    `json:"endColumn"`
	Text      string `json:"text"`
}

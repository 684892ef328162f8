package harness

// A Result is the report of a run. It marshals to what `--format json` prints.
type Result struct {
	// Version is that of the JSON format.
	Version int `json:"version"`
	// Status is Failed if any case failed or any stored snapshot is out of place.
	Status  Status  `json:"status"`
	Summary Summary `json:"summary"`
	Cases   []Case  `json:"cases"`
	// Snapshots lists the files that belong to no case and need attention or were changed: orphans,
	// a chart's CRDs, and the files of matchSnapshot.
	Snapshots []Snapshot `json:"snapshots"`
	// NotValidated lists each "apiVersion/Kind" that had no schema.
	NotValidated []string  `json:"notValidated"`
	Findings     []Finding `json:"findings"`
	// Errors lists what failed the run as a whole, such as having no case.
	Errors []string `json:"errors"`
	// Coverage has an entry for each chart, when it was measured.
	Coverage []Coverage `json:"coverage,omitempty"`
	// Base is the Git ref that the diffs are from. Without one they are from the snapshots.
	Base string `json:"base,omitempty"`
	// DryRun says that the snapshots which are reported as written or removed were left alone.
	DryRun bool `json:"dryRun,omitempty"`
	// UpdateFlags are the words that `chartrig update` needs, beside a path, to accept the run's differences.
	UpdateFlags []string `json:"updateFlags,omitempty"`
	// Shard is set in the report of one part of a run.
	Shard *Shard `json:"shard,omitempty"`
	// Fixed lists the findings that `chartrig fix` has repaired, in order. Their places and edits are those of the
	// files after the repairs before them.
	Fixed []Finding `json:"fixed,omitempty"`
}

// A Status is the verdict on a run or on a case.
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
	ID     string `json:"id"`
	Status Status `json:"status"`
	Chart  string `json:"chart,omitempty"`
	// Config is the chartrig.yaml that the case comes from.
	Config      string `json:"config,omitempty"`
	KubeVersion string `json:"kubeVersion,omitempty"`
	// HelmVersion is Helm's major version.
	HelmVersion int `json:"helmVersion,omitempty"`
	// Snapshot is the path of the case's snapshot, and SnapshotState what became of it.
	Snapshot      string        `json:"snapshot,omitempty"`
	SnapshotState SnapshotState `json:"snapshotState,omitempty"`
	// Upgrade is set by `chartrig diff`.
	Upgrade Upgrade `json:"upgrade,omitempty"`
	Diffs   []Diff  `json:"diffs"`
	// Assertions lists the assertions and expectations that did not hold.
	Assertions []Assertion `json:"assertions"`
	// Test is set for a case that is a test of a helm-unittest suite.
	Test *Test `json:"test,omitempty"`
	// Release is set for a case that comes from the manifests of Flux or Argo CD.
	Release *Release `json:"release,omitempty"`
}

// A Release describes a HelmRelease or an Application, or an object that leads to some and cannot be followed.
type Release struct {
	// Kind is that of the object.
	Kind  string `json:"kind"`
	Chart string `json:"chart,omitempty"`
	// Range is what the manifests ask for, unless that is one version. Version is that of the chart that was rendered.
	Range   string `json:"range,omitempty"`
	Version string `json:"version,omitempty"`
	// BaseVersion is set by `chartrig diff`, if the base has the release.
	BaseVersion string `json:"baseVersion,omitempty"`
}

// A Test identifies a test of a helm-unittest suite.
type Test struct {
	Suite string `json:"suite"`
	Name  string `json:"name"`
	Place
	SkipReason string `json:"skipReason,omitempty"`
}

// An Upgrade says what `helm upgrade` from the base would do. Ignores and severities do not change it.
type Upgrade string

// The answers. A case that has no upgrade, such as one of a new chart, has none of them.
const (
	UpgradeSucceeds Upgrade = "succeeds"
	UpgradeFails    Upgrade = "fails"
	// UpgradeUnknown is for a base that cannot be rendered, and for an upgrade that depends on the cluster's state.
	UpgradeUnknown Upgrade = "unknown"
)

// A SnapshotState says how a stored file compares with the render, or what an update did to it.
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

// A Diff is one difference from a snapshot. Its place is the line that wrote the new value.
type Diff struct {
	// Action is "added", "removed", "changed" or "reordered".
	Action    string `json:"action"`
	Object    string `json:"object"`
	Namespace string `json:"namespace,omitempty"`
	// Test is set in a file of matchSnapshot, and names the test whose snapshot this is.
	Test string `json:"test,omitempty"`
	// Path names list items by their names. It is empty when the whole object came or went.
	Path string `json:"path,omitempty"`
	// Before and After are YAML.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	Place
	Related []Related `json:"related"`
	// When is the shortest list of "path=value" that separates the cases with this difference from
	// the chart's other cases.
	When []string `json:"when"`
}

// An Assertion reports an assertion that did not hold. Its place is the line that wrote the value. The
// line of the assertion itself is among the related places.
type Assertion struct {
	// Type is the assertion's type, or "expect".
	Type string `json:"type"`
	// Clause is the name of a config's assertion or, if it has none, its type and path.
	Clause  string `json:"clause,omitempty"`
	Message string `json:"message"`
	Object  string `json:"object,omitempty"`
	Path    string `json:"path,omitempty"`
	Place
	Related []Related `json:"related"`
	// Expected says that the case lists this failure, so it does not count.
	Expected bool `json:"expected,omitempty"`
}

// A Severity says how much a finding matters.
type Severity string

// The severities.
const (
	// Error means that Helm or the API server refuses the chart, or that something written is lost.
	Error Severity = "error"
	// Warning means that the chart installs and misbehaves.
	Warning Severity = "warning"
	// Note is harmless.
	Note Severity = "note"
)

// A Finding is one fault, with every case that has it.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Rejected says that Helm fails at the object, or that the API server refuses it under strict field validation.
	Rejected bool     `json:"rejected"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint,omitempty"`
	Chart    string   `json:"chart,omitempty"`
	Cases    []string `json:"cases"`
	// When is the shortest list of "path=value" that separates these cases from the chart's other cases.
	When []string `json:"when"`
	Place
	// Source is the text of the line.
	Source    string    `json:"source,omitempty"`
	Object    string    `json:"object,omitempty"`
	Namespace string    `json:"namespace,omitempty"`
	Path      string    `json:"path,omitempty"`
	Related   []Related `json:"related"`
	// Stack is set for a panic of chartrig or of a custom rule.
	Stack string `json:"stack,omitempty"`
	// Expected says that these cases list the finding under "expect", so it does not count.
	Expected bool `json:"expected,omitempty"`
	// Ignored is the reason of the ignore or the baseline that keeps the finding from counting.
	Ignored string `json:"ignored,omitempty"`
	// Fixes has one entry if `chartrig fix` can repair the finding, and several if the repairs differ in effect.
	Fixes []Fix `json:"fixes,omitempty"`
}

// A Fix is a repair that has been proved on the chart's cases.
type Fix struct {
	Message string `json:"message"`
	// Edits do not overlap, and their places are those before any is made. Diff shows them as a unified diff with no
	// context. Both are empty if they would show a secret.
	Edits []Edit `json:"edits"`
	Diff  string `json:"diff,omitempty"`
}

// An Edit replaces the text from its place up to, but not including, the end.
type Edit struct {
	Place
	EndLine   int    `json:"endLine"`
	EndColumn int    `json:"endColumn"`
	Text      string `json:"text"`
}

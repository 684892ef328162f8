package report

import (
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// A Proposal is one distinct change to snapshots, and the paths of the files that it touches.
type Proposal struct {
	Text  string
	Files []string
}

// Proposals lists what an update would do. Nothing in them is cut short, since they are to be approved.
func Proposals(r *result.Result, options TextOptions) []Proposal {
	var proposals []Proposal
	options.Verbose, options.Accept = true, nil
	propose := func(part *result.Result, write func(*text), files []string) {
		t := &text{Result: part, TextOptions: options}
		write(t)
		proposals = append(proposals, Proposal{strings.TrimRight(t.String(), "\n") + "\n", files})
	}
	for _, cases := range byChart(r) {
		var changes []change
		var missing []string
		for _, c := range cases {
			if c.SnapshotState == result.SnapshotMissing {
				missing = append(missing, c.Snapshot)
			}
			for _, d := range c.Diffs {
				changes = append(changes, change{d, c.Snapshot})
			}
		}
		for _, group := range groupChanges(changes) {
			var files []string
			for _, c := range group {
				files = append(files, c.id)
			}
			propose(r, func(t *text) {
				t.line("%s, in %s:", cases[0].Chart, count(len(unique(files)), "snapshot"))
				t.change(cases[0].Chart, group)
			}, files)
		}
		if len(missing) > 0 {
			propose(r, func(t *text) { t.line("New: %s", t.firstFew(missing)) }, missing)
		}
	}
	for _, stored := range r.Snapshots {
		propose(&result.Result{Snapshots: []result.Snapshot{stored}, DryRun: true}, (*text).snapshots, []string{stored.Path})
	}
	return proposals
}

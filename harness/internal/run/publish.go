package run

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// place names a file from the chart or, where there is no chart, as the user did.
func place(chartPath string, at source.Place) result.Place {
	if at.File == nil {
		return result.Place{}
	}
	file := filepath.ToSlash(at.File.Path)
	if chartPath != "" {
		file = source.Relative(chartPath, at.File.Path)
	}
	if file == "." {
		return result.Place{}
	}
	return result.Place{File: file, Line: at.Line(), Column: at.Column()}
}

func related(chartPath string, list []rules.Related) []result.Related {
	published := []result.Related{}
	for _, r := range list {
		published = append(published, result.Related{Place: place(chartPath, r.At), Message: r.Message})
	}
	return published
}

func publish(chartPath string, f rules.Finding) result.Finding {
	published := result.Finding{
		Rule: f.Rule.ID, Severity: f.Level(), Rejected: f.Rejected, Message: f.Message, Hint: strings.TrimSpace(f.Hint), Stack: f.Stack,
		Chart: filepath.ToSlash(chartPath), Cases: []string{}, When: append([]string{}, f.When...),
		Place: place(chartPath, f.At), Source: f.At.LineText(), Path: f.Path.String(), Related: related(chartPath, f.Related),
	}
	if f.Object != nil {
		published.Object, published.Namespace = f.Object.ID(), f.Object.Namespace
	}
	return published
}

func publishChange(chartPath string, change diff.Change, placed rules.Finding) result.Diff {
	d := result.Diff{
		Action: string(change.Action), Object: change.Object, Namespace: change.Namespace, Path: change.Label,
		Place: place(chartPath, placed.At), Related: related(chartPath, placed.Related), When: []string{},
	}
	if change.Label != "" && change.Action != diff.Added {
		d.Before = snapshot.Show(change.Before)
	}
	if change.Label != "" && change.Action != diff.Removed {
		d.After = snapshot.Show(change.After)
	}
	return d
}

var severityOrder = []result.Severity{result.Error, result.Warning, result.Note}

func compareFindings(a, b result.Finding) int {
	return cmp.Or(
		strings.Compare(a.Chart, b.Chart), slices.Index(severityOrder, a.Severity)-slices.Index(severityOrder, b.Severity),
		strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Rule, b.Rule),
	)
}

// publishSnap says what an update does to a file of matchSnapshot.
func (s *Session) publishSnap(file helmunittest.Written) result.Snapshot {
	stored := result.Snapshot{Path: filepath.ToSlash(file.Path), State: file.State, Diffs: []result.Diff{}}
	ofTests := s.maskOfSnap(file.Path)
	for _, edit := range file.Edits {
		mask, changes := s.newMask(), edit.Changes()
		if mask != nil {
			mask.AddMask(ofTests)
			mask.AddDocument(edit.After)
			for _, change := range changes {
				mask.AddChange(change)
			}
		}
		for _, change := range changes {
			if change = mask.Change(change, nil); edit.OfSecret {
				change = mask.ChangeOfData(change)
			}
			d := publishChange("", change, rules.Finding{})
			d.Test = edit.Key
			stored.Diffs = append(stored.Diffs, d)
		}
	}
	return stored
}

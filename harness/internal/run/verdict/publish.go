package verdict

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// publishPlace names a file from the chart or, where there is no chart, as the user did.
func publishPlace(chartPath string, at source.Place) result.Place {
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

func publishRelated(chartPath string, list []lint.Related) []result.Related {
	published := []result.Related{}
	for _, r := range list {
		published = append(published, result.Related{Place: publishPlace(chartPath, r.At), Message: r.Message})
	}
	return published
}

// Publish gives a placed finding the form that it has in a result, with no cases yet.
func Publish(chartPath string, f lint.Finding) result.Finding {
	published := result.Finding{
		Rule: f.Rule.ID, Severity: f.Level(), Rejected: f.Rejected, Message: f.Message, Hint: strings.TrimSpace(f.Hint), Stack: f.Stack,
		Chart: filepath.ToSlash(chartPath), Cases: []string{}, When: []string{},
		Place: publishPlace(chartPath, f.At.Place), Source: f.At.Place.LineText(), Path: f.At.Path.String(), Related: publishRelated(chartPath, f.Related),
	}
	if f.At.Object != nil {
		published.Object, published.Namespace = f.At.Object.ID(), f.At.Object.Namespace
	}
	return published
}

// PublishChange does so for a difference, and the place that wrote its new value.
func PublishChange(chartPath string, change diff.Change, placed lint.Finding) result.Diff {
	d := result.Diff{
		Action: string(change.Action), Object: change.Object, Namespace: change.Namespace, Path: change.Label,
		Place: publishPlace(chartPath, placed.At.Place), Related: publishRelated(chartPath, placed.Related), When: []string{},
	}
	if change.Label != "" && change.Action != diff.Added {
		d.Before = snapshot.Show(change.Before)
	}
	if change.Label != "" && change.Action != diff.Removed {
		d.After = snapshot.Show(change.After)
	}
	return d
}

func publishFailure(chartPath string, failure run.Failure) result.Assertion {
	placed := failure.Origin
	a := result.Assertion{
		Type: failure.Assertion.Type, Message: failure.Message, Path: failure.Path.String(),
		Place: publishPlace(chartPath, cmp.Or(placed.At.Place, failure.Assertion.At)), Related: publishRelated(chartPath, placed.Related),
	}
	if !failure.Assertion.InSuite() {
		a.Clause = failure.Assertion.Clause()
	}
	if placed.At.Object != nil {
		a.Object = placed.At.Object.ID()
	}
	if placed.At.Place.File != nil {
		a.Related = append(a.Related, result.Related{Place: publishPlace(chartPath, failure.Assertion.At), Message: "the assertion"})
	}
	return a
}

// WriteSnaps stores what matchSnapshot has recorded, and adds to a result what that changes.
func (a *Aggregator) WriteSnaps(r *result.Result, stored *helmunittest.Snapshots) {
	changed, errs := stored.Write()
	for _, file := range changed {
		r.Snapshots = append(r.Snapshots, a.publishSnap(file))
	}
	Fail(r, errs...)
}

// publishSnap says what an update does to a file of matchSnapshot.
func (a *Aggregator) publishSnap(file helmunittest.Written) result.Snapshot {
	stored := result.Snapshot{Path: filepath.ToSlash(file.Path), State: file.State, Diffs: []result.Diff{}}
	ofTests := a.maskOfSnap(file.Path)
	for _, edit := range file.Edits {
		mask, changes := a.runner.Options.NewMask(), edit.Changes()
		if mask != nil {
			mask.AddMask(ofTests)
			mask.AddDocument(edit.After)
			for _, change := range changes {
				mask.AddChange(change)
			}
		}
		for _, change := range changes {
			change = mask.Change(change, nil)
			if edit.OfSecret {
				change = mask.ChangeOfData(change)
			}
			d := PublishChange("", change, lint.Finding{})
			d.Test = edit.Key
			stored.Diffs = append(stored.Diffs, d)
		}
	}
	return stored
}

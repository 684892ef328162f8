// Package verdict turns the outcomes of cases into a result: it applies the config's severities, expectations, ignores
// and baselines, hides secrets, and says once what many cases have in common.
package verdict

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/lint/suppress"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// An Aggregator turns outcomes into results. It remembers what it has seen, for the questions that come at the end of
// a run: which ignores were used, and which values are secret. It is safe for concurrent use.
type Aggregator struct {
	Suppressions *suppress.Tracker

	runner *run.Runner
	mu     sync.Mutex
	// masks holds the secrets of each case that it has seen.
	masks map[*suite.Case]caseMask
}

// NewAggregator returns one that has seen nothing.
func NewAggregator(runner *run.Runner) *Aggregator {
	return &Aggregator{Suppressions: suppress.NewTracker(runner.Options.WriteBaseline), runner: runner, masks: map[*suite.Case]caseMask{}}
}

// Aggregate returns a result with one case for each outcome, in their order. Its error is a baseline that cannot be
// used, or the end of the context.
func (a *Aggregator) Aggregate(ctx context.Context, outcomes ...*run.Outcome) (*result.Result, error) {
	for _, o := range outcomes {
		if _, err := a.Suppressions.Baseline(a.runner.Options.BaselineOf(o.Case)); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	parts, judged := make([]*result.Result, len(outcomes)), make([]bool, len(outcomes))
	var owners [][]int
	for i, o := range outcomes {
		parts[i] = a.toResult(ctx, o)
		judged[i] = !o.Skipped
		for range parts[i].Findings {
			owners = append(owners, []int{i})
		}
	}
	r := Join(parts...)
	group(r, owners, newConditionFinder(r.Cases, judged, func(indexes []int) []factSet {
		cases := make([]*suite.Case, len(indexes))
		for i, index := range indexes {
			cases[i] = outcomes[index].Case
		}
		return a.factsOf(cases)
	}))
	slices.SortStableFunc(r.Findings, compareFindings)
	return r, nil
}

// toResult gives one outcome its verdict.
func (a *Aggregator) toResult(ctx context.Context, o *run.Outcome) *result.Result {
	a.KeepSecrets(o)
	row := newCase(o)
	expected := expectations{list: o.Case.Expect, met: map[int]bool{}}
	r := result.New()
	var anyCounts bool
	r.Findings, anyCounts = a.judgeFindings(ctx, o, expected)
	for _, note := range o.SuiteNotes {
		r.Findings = append(r.Findings, Publish(o.Case.Chart, note))
	}
	for i := range r.Findings {
		r.Findings[i].Cases = []string{row.ID}
	}
	row.Assertions = judgeAssertions(o, expected)
	switch {
	case anyCounts || IsOutOfPlace(o.SnapshotState) || slices.ContainsFunc(row.Assertions, func(a result.Assertion) bool { return !a.Expected }):
		row.Status, r.Status = result.Failed, result.Failed
		r.Summary.Failed++
	case o.Skipped:
		row.Status = result.Skipped
		r.Summary.Skipped++
		if row.Test != nil {
			row.Test.SkipReason = o.SkipReason
		}
	default:
		r.Summary.Passed++
	}
	r.Cases = []result.Case{row}
	r.NotValidated = o.NotValidated
	return r
}

func newCase(o *run.Outcome) result.Case {
	c := o.Case
	row := result.Case{
		ID: o.Entry.ID(), Status: result.Passed, Chart: filepath.ToSlash(c.Chart), Config: filepath.ToSlash(c.Config),
		KubeVersion: c.KubeVersion.String(), HelmVersion: c.Helm(), SnapshotState: o.SnapshotState, Upgrade: o.Upgrade, Diffs: []result.Diff{},
		Release: o.Release,
	}
	if o.SnapshotState != "" {
		row.Snapshot = filepath.ToSlash(c.Store.Path(c.SnapshotName()))
	}
	if test, isTest := o.Entry.(*suite.Test); isTest {
		row.Test = &result.Test{Suite: test.Suite, Name: test.Name, Place: publishPlace(c.Chart, test.At)}
		major, minor := test.Kubernetes()
		row.KubeVersion = major + "." + minor
	}
	for _, change := range o.Changes {
		row.Diffs = append(row.Diffs, PublishChange(c.Chart, o.Secrets.Change(change.Change, change.Origin.Uses), change.Origin.Finding))
	}
	return row
}

// judgeFindings publishes an outcome's findings, and reports whether any of them fails the case.
func (a *Aggregator) judgeFindings(ctx context.Context, o *run.Outcome, expected expectations) (findings []result.Finding, anyCounts bool) {
	c := o.Case
	suppressible := &suppress.Case{Policy: c.Policy, Chart: c.Chart, Folder: c.Folder, Namespace: c.Namespace}
	suppressible.Baseline = a.runner.Options.BaselineOf(c)
	suppressible.Format1Forms = func(f *lint.Finding) []result.Finding { return a.format1Forms(ctx, c, f) }
	for _, placed := range o.Findings {
		f := Publish(c.Chart, placed.Finding)
		f.When = append(f.When, placed.When...)
		f.Severity = c.Policy.Severity(&placed.Finding)
		if f.Severity == suppress.Off {
			continue
		}
		// Trouble with the run itself is nothing that a case can be known to have.
		if f.Severity != result.Note && placed.Rule != rules.SnapshotError && placed.Rule != rules.EngineMismatch {
			for _, form := range append(suppress.FormerForms(c.Chart, &placed.Finding, f), f) {
				f.Expected = expected.match(f.Rule, f.Object, f.Path, form.Place) || f.Expected
			}
		}
		if !f.Expected {
			f.Ignored = a.Suppressions.Reason(suppressible, &placed.Finding, f)
		}
		counts := placed.IsFatal() || slices.Contains(a.runner.Options.Failing(), f.Severity) || c.Expect != nil && f.Severity != result.Note
		anyCounts = anyCounts || counts && !f.Expected && f.Ignored == ""
		o.Secrets.Finding(&f, placed.At.Place, placed.Uses)
		findings = append(findings, f)
	}
	return findings, anyCounts
}

// IsIgnored reports whether an ignore or the baseline sets a finding of an outcome's case aside. That counts as their use.
func (a *Aggregator) IsIgnored(ctx context.Context, o *run.Outcome, f run.Finding) bool {
	published, isOn := a.Judge(ctx, o, f)
	return !isOn || published.Ignored != ""
}

// Judge publishes one finding of an outcome's case, unless its rule is off. It does not look at expectations.
func (a *Aggregator) Judge(ctx context.Context, o *run.Outcome, f run.Finding) (published result.Finding, isOn bool) {
	alone := o.Variant()
	alone.Findings = []run.Finding{f}
	_, _ = a.Suppressions.Baseline(a.runner.Options.BaselineOf(o.Case)) // Aggregate reports one that cannot be used
	if all, _ := a.judgeFindings(ctx, alone, expectations{}); len(all) > 0 {
		return all[0], true
	}
	return published, false
}

// FailedChecks counts an outcome's assertions that fail although they should not, and its expectations that nothing meets.
func (a *Aggregator) FailedChecks(ctx context.Context, o *run.Outcome) int {
	expected := expectations{list: o.Case.Expect, met: map[int]bool{}}
	if o.Case.Expect != nil {
		a.judgeFindings(ctx, o, expected)
	}
	return len(slices.DeleteFunc(judgeAssertions(o, expected), func(failed result.Assertion) bool { return failed.Expected }))
}

func (a *Aggregator) format1Forms(ctx context.Context, c *suite.Case, f *lint.Finding) (forms []result.Finding) {
	in := a.runner.Render(ctx, run.Case{Case: c, Scope: run.Installable})
	if in.Err != nil {
		return nil
	}
	for _, form := range rules.Format1[f.Rule](ctx, *f, in.Rendered) {
		forms = append(forms, Publish(c.Chart, form))
	}
	return forms
}

// judgeAssertions lists the assertions that failed, and then the expectations that nothing has met.
func judgeAssertions(o *run.Outcome, expected expectations) []result.Assertion {
	failed := []result.Assertion{}
	for _, failure := range o.Failures {
		a := publishFailure(o.Case.Chart, failure)
		o.Secrets.Assertion(&a, failure.About, failure.Origin.Uses)
		a.Expected = expected.match(suite.AssertionRule, a.Object, a.Path, a.Place)
		for _, at := range failure.Origin.Former {
			a.Expected = expected.match(suite.AssertionRule, a.Object, a.Path, publishPlace(o.Case.Chart, at)) || a.Expected
		}
		failed = append(failed, a)
	}
	for i, e := range expected.list {
		if !expected.met[i] {
			failed = append(failed, result.Assertion{
				Type: "expect", Message: fmt.Sprintf("expected %s, but there is no such finding", e), Place: publishPlace(o.Case.Chart, e.At), Related: []result.Related{},
			})
		}
	}
	return failed
}

type expectations struct {
	list []suite.Expectation
	met  map[int]bool
}

// match marks every expectation that a fault meets, and reports whether there was one.
func (x expectations) match(rule, object, path string, at result.Place) (matched bool) {
	for i, e := range x.list {
		if e.Rule == rule && (e.Object == "" || e.Object == object) && (e.Path == "" || e.Path == path) &&
			(e.File == "" || filepath.ToSlash(filepath.Clean(e.File)) == at.File) && (e.Line == 0 || e.Line == at.Line) {
			x.met[i], matched = true, true
		}
	}
	return matched
}

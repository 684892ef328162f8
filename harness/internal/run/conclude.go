package run

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A conclusion gathers the verdicts of some cases into one result.
type conclusion struct {
	*Session
	*result.Result
	findings map[findingKey]int // the index in Findings
	// having lists the cases of each finding, by its index, and those of each difference.
	having  map[int][]*suite.Case
	sharing map[diffKey][]*suite.Case
}

type findingKey struct {
	chart, rule, message, namespace, ignored string
	place                                    result.Place
	severity                                 result.Severity
	expected                                 bool
}

type diffKey struct {
	chart, action, object, path, before, after string
}

func keyOfDiff(chart string, d result.Diff) diffKey {
	return diffKey{chart, d.Action, d.Object, d.Path, d.Before, d.After}
}

func (s *Session) conclude(ctx context.Context, outcomes []*outcome) (*result.Result, error) {
	for _, o := range outcomes {
		if _, err := s.baseline(o.Case); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := &conclusion{s, result.New(), map[findingKey]int{}, map[int][]*suite.Case{}, map[diffKey][]*suite.Case{}}
	notValidated := map[string]bool{}
	for _, o := range outcomes {
		c.add(o)
		for _, kind := range o.notValidated {
			notValidated[kind] = true
		}
	}
	c.NotValidated = sortedKeys(notValidated)

	separator := newSeparator(s, outcomes)
	for i, cases := range c.having {
		c.Findings[i].When = append(c.Findings[i].When, separator.when(cases)...)
	}
	when := map[diffKey][]string{}
	for key, cases := range c.sharing {
		when[key] = separator.when(cases)
	}
	for _, each := range c.Result.Cases {
		for i, d := range each.Diffs {
			each.Diffs[i].When = when[keyOfDiff(each.Chart, d)]
		}
	}
	slices.SortStableFunc(c.Findings, compareFindings)
	return c.Result, nil
}

func (c *conclusion) add(o *outcome) {
	verdict := result.Case{
		ID: o.ID(), Status: result.Passed, Chart: filepath.ToSlash(o.Chart), Config: filepath.ToSlash(o.Config),
		KubeVersion: o.KubeVersion.String(), HelmVersion: o.Helm(), SnapshotState: o.state, Diffs: []result.Diff{}, Assertions: []result.Assertion{},
	}
	if o.state != "" {
		verdict.Snapshot = filepath.ToSlash(o.Store.Path(o.SnapshotName()))
	}
	mask := c.maskOf(o)
	for _, change := range o.changes {
		d := publishChange(o.Chart, mask.Change(change.Change, change.at.uses), change.at.Finding)
		verdict.Diffs = append(verdict.Diffs, d)
		c.sharing[keyOfDiff(verdict.Chart, d)] = append(c.sharing[keyOfDiff(verdict.Chart, d)], o.Case)
	}
	failed, expected := outOfPlace(o.state), expectations{list: o.Expect, met: map[int]bool{}}
	for _, p := range o.findings {
		f := publish(o.Chart, p.Finding)
		if !adjust(o.Case, &p.Finding, &f) {
			continue
		}
		if f.Severity != result.Note && p.Expectable() {
			f.Expected = expected.match(f.Rule, f.Object, f.Path, f.Place)
		}
		if !f.Expected {
			f.Ignored = c.reasonToIgnore(o.Case, &p.Finding, f)
		}
		counts := p.IsFatal() || slices.Contains(c.failing, f.Severity) || o.Expect != nil && f.Severity != result.Note
		failed = failed || counts && !f.Expected && f.Ignored == ""
		mask.Finding(&f, p.At, p.uses)
		c.addFinding(f, o.Case)
	}
	for _, failure := range o.failures {
		a := publishFailure(o.Chart, failure.Failure, failure.at.Finding)
		mask.Assertion(&a, failure.about, failure.at.uses)
		a.Expected = expected.match(suite.AssertionRule, a.Object, a.Path, a.Place)
		failed, verdict.Assertions = failed || !a.Expected, append(verdict.Assertions, a)
	}
	for i, e := range o.Expect {
		if !expected.met[i] {
			failed, verdict.Assertions = true, append(verdict.Assertions, result.Assertion{
				Type: "expect", Message: fmt.Sprintf("expected %s, but there is no such finding", e), Place: place(o.Chart, e.At), Related: []result.Related{},
			})
		}
	}
	switch {
	case failed:
		verdict.Status, c.Status = result.Failed, result.Failed
		c.Summary.Failed++
	case o.skipped:
		verdict.Status = result.Skipped
		c.Summary.Skipped++
	default:
		c.Summary.Passed++
	}
	c.Result.Cases = append(c.Result.Cases, verdict)

	if o.broken && failed {
		c.record(func() { c.unjudged[o.ChartUnderTest] = true })
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ran[o.ChartUnderTest], c.unwanted[o.Case] = o.Case, o.broken && !failed
}

func (c *conclusion) addFinding(f result.Finding, in *suite.Case) {
	key := keyOfFinding(f)
	i, seen := c.findings[key]
	if !seen {
		i, c.findings[key], c.Findings = len(c.Findings), len(c.Findings), append(c.Findings, f)
	}
	if cases := c.having[i]; len(cases) == 0 || cases[len(cases)-1] != in {
		c.having[i], c.Findings[i].Cases = append(cases, in), append(c.Findings[i].Cases, in.ID())
	}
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

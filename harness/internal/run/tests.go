package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// suites holds what the assertions and the helm-unittest tests of a session share.
type suites struct {
	unit  UnittestOptions
	snaps helmunittest.Snapshots
}

// A tested is the outcome of a test, and what only a test has.
type tested struct {
	*outcome
	skip  string
	notes []rules.Finding
}

// runTests adds the verdicts of tests to a result. They are concluded apart from other cases, so that
// "all 12 cases" of a chart stays true of its matrix.
func (s *Session) runTests(ctx context.Context, cases []*suite.Case, into *result.Result) error {
	tests, failing := make([]tested, len(cases)), make([]atomic.Bool, len(cases))
	var anyFailing atomic.Bool
	if err := s.each(ctx, len(cases), func(i int) {
		// Tests start in order, so all that come before the first failure still run.
		for earlier := 0; s.unit.FailFast && anyFailing.Load() && earlier < i; earlier++ {
			if failing[earlier].Load() {
				return
			}
		}
		if tests[i] = s.runTest(ctx, cases[i]); tests[i].broken || len(tests[i].failures) > 0 {
			failing[i].Store(true)
			anyFailing.Store(true)
		}
	}); err != nil {
		return err
	}
	var outcomes []*outcome
	for i, t := range tests {
		if outcomes = append(outcomes, t.outcome); s.unit.FailFast && failing[i].Load() {
			break
		}
	}
	r, err := s.conclude(ctx, outcomes)
	if err != nil {
		return err
	}
	describeTests(r, tests)
	into.Cases, into.Findings = append(into.Cases, r.Cases...), append(into.Findings, r.Findings...)
	into.NotValidated = append([]string{}, slices.Compact(slices.Sorted(slices.Values(append(into.NotValidated, r.NotValidated...))))...)
	into.Errors = append(into.Errors, r.Errors...)
	into.Summary.Passed += r.Summary.Passed
	into.Summary.Failed += r.Summary.Failed
	into.Summary.Skipped += r.Summary.Skipped
	if r.Status == result.Failed {
		into.Status = result.Failed
	}
	return nil
}

// describeTests adds each test's place in its suite, and the notes.
func describeTests(r *result.Result, tests []tested) {
	noted := map[string]int{}
	for i := range r.Cases {
		t, verdict := tests[i], &r.Cases[i]
		verdict.Test = &result.Test{Suite: t.Test.Suite, Name: t.Test.Name, Place: place(t.Chart, t.At)}
		if verdict.Status == result.Skipped {
			verdict.Test.SkipReason = t.skip
		}
		major, minor := t.Test.Kubernetes()
		verdict.KubeVersion = major + "." + minor
		for _, note := range t.notes {
			f := publish(t.Chart, note)
			key := fmt.Sprint(f.Chart, f.Place, f.Message)
			if _, seen := noted[key]; !seen {
				noted[key], r.Findings = len(r.Findings), append(r.Findings, f)
			}
			r.Findings[noted[key]].Cases = append(r.Findings[noted[key]].Cases, t.ID())
		}
	}
	slices.SortStableFunc(r.Findings, compareFindings)
}

// doubt records a fault of the suite: a note, or under --strict an error.
func (s *Session) doubt(t *tested, f rules.Finding) {
	if !s.unit.Strict {
		t.notes = append(t.notes, f)
		return
	}
	f.Severity, f.Fatal = result.Error, true
	t.add(f)
}

func (s *Session) runTest(ctx context.Context, c *suite.Case) (t tested) {
	t = tested{outcome: s.newOutcome(c), skip: c.Test.Skip}
	defer t.survive()
	for _, note := range c.Test.Notes {
		if fault, _ := errors.AsType[*source.Error](c.Test.Err); fault == nil || fault.At != note.At {
			s.doubt(&t, rules.Finding{Rule: rules.SuiteTypo, At: note.At, Message: note.Message})
		}
	}
	const needsFlag = "the test runs a post-renderer, which needs `chartrig unittest --allow-post-renderer`"
	switch refused := c.Test.PostRenderer != nil && !s.unit.AllowPostRenderer; {
	case t.skip != "":
	case c.Test.Err != nil && c.Test.Suite == "":
		t.add(rules.FromError(c.Test.Err, nil)...) // the chart does not load
	case c.Test.Err != nil:
		t.add(rules.Failure(rules.SuiteError, c.Test.Err))
	case refused && s.plan != nil:
		t.skip = needsFlag
	case refused:
		t.add(rules.Failure(rules.SuiteError, source.Errorf(c.At, "%s", needsFlag)))
	default:
		s.checkTest(ctx, &t)
	}
	t.skipped = t.skip != ""
	return t
}

func (s *Session) checkTest(ctx context.Context, t *tested) {
	loaded, err := s.builder(t.Case)
	if err != nil {
		t.add(rules.FromError(err, nil)...)
		return
	}
	runner := &s.caches().runner
	if sink, ok := ctx.Value(sinkKey{}).(release.CoverageSink); ok {
		runner = &helmunittest.Runner{SkipSchema: runner.SkipSchema, Coverage: sink}
	}
	o := runner.Run(ctx, t.Test, loaded, &s.snaps)
	s.learnSecrets(ctx, t.outcome, rules.Input{Release: o.Release})
	if t.skip = o.Skip; o.Err != nil {
		t.add(renderFindings(o, t.Test)...)
		return
	}
	if o.Idle {
		s.doubt(t, rules.Finding{
			Rule: rules.SuiteIdle, At: t.At, Message: "the test selects no document, so it checks nothing",
			Hint: "Set the values that make the template render, or assert hasDocuments with count 0.",
		})
	}
	var traced rules.Input
	for i, verdict := range o.Verdicts {
		if verdict.Doubt != "" {
			s.doubt(t, rules.Finding{Rule: rules.SuiteIdle, At: t.Test.Asserts[i].At, Message: verdict.Doubt})
		}
		if len(verdict.Failures) > 0 && traced.Release == nil {
			traced = rules.Input{Documents: s.caches().runner.Trace(ctx, t.Test, o), Release: o.Release}
			s.learnSecrets(ctx, t.outcome, traced)
		}
		t.addFailures(ctx, traced, verdict.Failures)
	}
	if s.unit.Rules && t.skip == "" && !t.Test.ExpectsFailure() {
		s.judgeTest(ctx, t)
	}
}

func renderFindings(o *helmunittest.Outcome, test *helmunittest.Test) []rules.Finding {
	if _, broken := errors.AsType[*helmunittest.SyntaxError](o.Err); broken {
		return []rules.Finding{rules.Failure(rules.YAMLSyntax, o.Err)}
	}
	if placed, ok := errors.AsType[*source.Error](o.Err); ok && placed.At == test.At {
		return []rules.Finding{rules.Failure(rules.SuiteError, o.Err)}
	}
	findings := rules.FromError(o.Err, o.Release)
	if fault, ok := errors.AsType[*engine.Error](o.Err); ok && strings.HasPrefix(fault.Message, "no template named") {
		findings[0].Hint = "A test sees only partials and its suite's templates, so list there each file that they include.\n" +
			"If a dependency defines it, run `helm dependency build` or pass --dependency NAME=PATH."
	}
	return findings
}

// judgeTest applies the rules to the test's templates. It renders the whole chart, since rules follow
// references between objects.
func (s *Session) judgeTest(ctx context.Context, t *tested) {
	in, _, err := s.render(ctx, t.Case)
	if err != nil {
		f := rules.FromError(err, in.Release)[0]
		t.notes = append(t.notes, rules.Finding{
			Rule: rules.SuiteUnjudged, At: f.At, Message: "the rules did not run, since the whole chart does not render with the test's values: " + f.Message,
		})
		return
	}
	s.learnSecrets(ctx, t.outcome, in)
	findings, notValidated := s.judge(ctx, in)
	selection := t.Test.Selection()
	t.addFrom(ctx, in, slices.DeleteFunc(findings, func(f rules.Finding) bool {
		return f.InDocument && !selection.Has(in.Documents[f.Document].Output.Template.Name)
	})...)
	t.notValidated = notValidated
}

// writeSnaps stores what matchSnapshot has recorded.
func (s *Session) writeSnaps(r *result.Result) {
	changed, errs := s.snaps.Write()
	for _, file := range changed {
		r.Snapshots = append(r.Snapshots, s.publishSnap(file))
	}
	for _, err := range errs {
		r.Errors, r.Status = append(r.Errors, err.Error()), result.Failed
	}
}

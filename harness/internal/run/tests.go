package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// TestOptions say how the tests of helm-unittest suites are evaluated.
type TestOptions struct {
	// Strict fails a test that has a misspelt key or nothing to look at.
	Strict bool
	// FailFast ends the run at the first test that fails.
	FailFast bool
	// Rules also applies the rules to each test's values.
	Rules      bool
	SkipSchema bool
	// AllowPostRenderer runs the commands that suites name. Without it such a test fails, or with SkipPostRenderer
	// is skipped.
	AllowPostRenderer, SkipPostRenderer bool
	// Coverage and Stored are as in a Case.
	Coverage release.CoverageSink
	Stored   *helmunittest.Snapshots
}

// EvaluateTests is Evaluate for the tests of suites. It fails only when the context ends.
func (r *Runner) EvaluateTests(ctx context.Context, tests []*suite.Test, options TestOptions, progress Progress) ([]*Outcome, error) {
	outcomes := make([]*Outcome, len(tests))
	var mu sync.Mutex
	last := len(tests) - 1 // the last test to report
	count := progress.Counter(len(tests))
	err := r.Workers.Each(ctx, len(tests), func(i int) {
		defer count()
		mu.Lock()
		isWanted := i <= last
		mu.Unlock()
		if !isWanted {
			return
		}
		e := &testEvaluation{r.NewOutcome(tests[i]), tests[i], options}
		e.run(ctx)
		outcomes[i] = e.Outcome
		if options.FailFast && (e.Broken || len(e.Failures) > 0) {
			mu.Lock()
			defer mu.Unlock()
			last = min(last, i)
		}
	})
	return outcomes[:last+1], err
}

// A testEvaluation fills the outcome of one test.
type testEvaluation struct {
	*Outcome
	test    *suite.Test
	options TestOptions
}

func (e *testEvaluation) run(ctx context.Context) {
	defer e.RecoverPanic()
	for _, note := range e.test.Notes {
		if fault, _ := errors.AsType[*source.Error](e.test.Err); fault == nil || fault.At != note.At {
			e.addSuiteFault(lint.Finding{Rule: rules.SuiteTypo, At: lint.Target{Place: note.At}, Message: note.Message})
		}
	}
	const needsFlag = "the test runs a post-renderer, which needs `chartrig unittest --allow-post-renderer`"
	switch refused := e.test.PostRenderer != nil && !e.options.AllowPostRenderer; {
	case e.test.Skip != "":
		e.SkipReason = e.test.Skip
	case e.test.Err != nil && e.test.Suite == "":
		e.Add(rules.FromError(ctx, e.test.Err, nil)...) // the chart does not load
	case e.test.Err != nil:
		e.Add(rules.Failure(rules.SuiteError, e.test.Err))
	case refused && e.options.SkipPostRenderer:
		e.SkipReason = needsFlag
	case refused:
		e.Add(rules.Failure(rules.SuiteError, source.Errorf(e.test.At, "%s", needsFlag)))
	default:
		e.checkTest(ctx)
	}
	e.Skipped = e.SkipReason != ""
}

// addSuiteFault records a note, or under --strict an error.
func (e *testEvaluation) addSuiteFault(f lint.Finding) {
	if !e.options.Strict {
		e.SuiteNotes = append(e.SuiteNotes, f)
		return
	}
	f.Severity = result.Error
	f.Fatal = true
	e.Add(f)
}

func (e *testEvaluation) checkTest(ctx context.Context) {
	builder, err := e.runner.builder(e.Case)
	if err != nil {
		e.Add(rules.FromError(ctx, err, nil)...)
		return
	}
	tester := &helmunittest.Runner{SkipSchema: e.options.SkipSchema || e.Case.SkipsSchema(), Coverage: e.options.Coverage, Parsed: &e.runner.caches().testOutputs}
	tested := tester.Run(ctx, e.test.Test, builder, e.options.Stored)
	e.LearnSecrets(ctx, &lint.Input{Release: tested.Release})
	e.SkipReason = tested.Skip
	if tested.Err != nil {
		e.Add(e.findingsOfError(ctx, tested)...)
		return
	}
	if tested.CheckedNothing {
		e.addSuiteFault(lint.Finding{
			Rule: rules.SuiteIdle, At: lint.Target{Place: e.test.At}, Message: "the test selects no document, so it checks nothing",
			Hint: "Set the values that make the template render, or assert hasDocuments with count 0.",
		})
	}
	traced := sync.OnceValue(func() *lint.Input {
		in := &lint.Input{Documents: tester.Trace(ctx, e.test.Test, tested), Release: tested.Release}
		e.LearnSecrets(ctx, in)
		return in
	})
	for i, verdict := range tested.Verdicts {
		if verdict.Warning != "" {
			e.addSuiteFault(lint.Finding{Rule: rules.SuiteIdle, At: lint.Target{Place: e.test.Asserts[i].At}, Message: verdict.Warning})
		}
		if len(verdict.Failures) > 0 {
			e.addFailures(ctx, traced(), verdict.Failures)
		}
	}
	if e.options.Rules && e.SkipReason == "" && !e.test.ExpectsFailure() {
		e.applyRules(ctx)
	}
}

func (e *testEvaluation) findingsOfError(ctx context.Context, tested *helmunittest.Outcome) []lint.Finding {
	if _, broken := errors.AsType[*helmunittest.SyntaxError](tested.Err); broken {
		return []lint.Finding{rules.Failure(rules.YAMLSyntax, tested.Err)}
	}
	if placed, ok := errors.AsType[*source.Error](tested.Err); ok && placed.At == e.test.At {
		return []lint.Finding{rules.Failure(rules.SuiteError, tested.Err)}
	}
	findings := rules.FromError(ctx, tested.Err, tested.Release)
	if fault, ok := errors.AsType[*engine.Error](tested.Err); ok && strings.HasPrefix(fault.Message, "no template named") {
		findings[0].Hint = "A test sees only partials and its suite's templates, so list there each file that they include.\n" +
			"If a dependency defines it, run `helm dependency build` or pass --dependency NAME=PATH."
	}
	return findings
}

// applyRules judges the test's templates. It renders the whole chart, since rules follow references between objects.
func (e *testEvaluation) applyRules(ctx context.Context) {
	in := e.runner.Render(ctx, Case{Case: e.Case, SkipSchema: e.options.SkipSchema, Coverage: e.options.Coverage})
	if in.Err != nil {
		f := rules.FromError(ctx, in.Err, in.Release)[0]
		e.SuiteNotes = append(e.SuiteNotes, lint.Finding{
			Rule: rules.SuiteUnjudged, At: lint.Target{Place: f.At.Place},
			Message: "the rules did not run, since the whole chart does not render with the test's values: " + f.Message,
		})
		return
	}
	e.LearnSecrets(ctx, in)
	findings, notValidated := e.runner.Check(ctx, in)
	selection := e.test.Selection()
	e.AddFromRender(ctx, in, slices.DeleteFunc(findings, func(f lint.Finding) bool {
		template := f.At.Template
		if f.At.InDocument {
			template = in.Documents[f.At.Document].Output.Template.Name
		}
		return template != "" && !selection.Has(template)
	}))
	e.NotValidated = notValidated
}

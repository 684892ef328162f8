package charttest

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/hook"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Render renders a chart as `chartrig render` does, and ends the test if Helm would fail. Of the options,
// those apply that say how a chart is installed, such as Values, Set and KubeVersion.
//
// A test binary loads a chart again only when its files have changed, or with Options.NoCache.
// Parallel tests may call Render.
func Render(t testing.TB, chart string, options harness.Options) Objects {
	t.Helper()
	r := render(t, chart, options)
	if r.outcome.Broken {
		r.fatal()
	}
	return Objects{r}
}

// TryRender is Render for values that the chart may refuse. The error is for a template that fails, values that
// values.schema.json refuses, a version of Kubernetes that Chart.yaml rules out, and output that Helm cannot read.
// For fail and required, its text is the chart's message and nothing else. No secret is hidden in it.
//
// A mistake that keeps the templates from being tried still ends the test, so that it cannot pass for a refusal.
// Such are a wrong path, a missing dependency and values that do not parse.
//
// After an error, every method of the Objects ends the test.
func TryRender(t testing.TB, chart string, options harness.Options) (Objects, error) {
	t.Helper()
	r := render(t, chart, options)
	if !r.outcome.Broken {
		return Objects{r}, nil
	}
	message := r.refusal()
	if message == "" {
		r.fatal()
	}
	return Objects{r}, errors.New(message)
}

// A rendering is one render of a chart for one test.
type rendering struct {
	t       testing.TB
	runner  *run.Runner
	outcome *run.Outcome
	// input is usable unless the outcome is broken.
	input *lint.Input
}

func render(t testing.TB, chart string, options harness.Options) *rendering {
	t.Helper()
	disableCache(t)
	runOptions := hook.RunOptions(options)
	if err := run.CheckDependencies(runOptions, []string{chart}); err != nil {
		t.Fatal(err)
	}
	runner, err := run.New(t.Context(), runOptions)
	if err != nil {
		t.Fatal(err)
	}
	c, err := suite.Single(chart, runner.Flags)
	if err != nil {
		t.Fatal(err)
	}
	if !options.NoCache {
		runner.ShareLoads(loaded.loadsFor(c))
	}
	o, in := runner.Evaluate(t.Context(), run.Case{Case: c, Scope: run.Installable})
	if err := t.Context().Err(); err != nil {
		t.Fatal(err)
	}
	o.Findings = slices.DeleteFunc(o.Findings, func(f run.Finding) bool { return !f.IsFatal() })
	return &rendering{t, runner, o, in}
}

// refusal says why Helm refuses a broken render. It is "" if the render broke for another reason.
func (r *rendering) refusal() string {
	if r.input == nil || r.input.Release == nil {
		return ""
	}
	if r.input.Err != nil && !release.HelmRefusesRelease(r.input.Err) {
		return ""
	}
	var messages []string
	for _, f := range r.outcome.Findings {
		if f.Rule == rules.EngineMismatch || f.Rule == rules.LoadError && r.input.Err == nil {
			return ""
		}
		messages = append(messages, f.Message)
	}
	if failure := helmunittest.FailureOf(r.t.Context(), r.input.Release, r.input.Target, r.input.Err); failure != nil {
		return failure.Messages[0]
	}
	return strings.Join(messages, "\n")
}

// fatal ends the test with the report of a broken render.
func (r *rendering) fatal() {
	r.t.Helper()
	r.t.Fatal("the chart does not render:\n" + report.Details(r.resultOf(r.outcome), report.TextOptions{}))
}

func (r *rendering) resultOf(o *run.Outcome) *result.Result {
	r.t.Helper()
	judged, err := verdict.NewAggregator(r.runner).Aggregate(r.t.Context(), o)
	if err != nil {
		r.t.Fatal(err)
	}
	return judged
}

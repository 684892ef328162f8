// Package check holds the workflows that need no cases and no snapshot: `chartrig check`, `render` and `validate`.
package check

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/repair"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// open returns a case for each version that the config names, and with no config one.
func open(ctx context.Context, chartPath string, options run.Options) (*run.Runner, []*suite.Case, error) {
	runner, err := run.New(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	c, err := suite.Single(chartPath, runner.Flags)
	if err != nil {
		return nil, nil, err
	}
	cases, err := suite.Following(options.Config, c, runner.Flags)
	return runner, cases, err
}

// Chart applies the rules to a chart with one set of values.
func Chart(ctx context.Context, chartPath string, options run.Options) (*result.Result, error) {
	runner, cases, err := open(ctx, chartPath, options)
	if err != nil {
		return nil, err
	}
	outcomes := make([]*run.Outcome, len(cases))
	if err := runner.Workers.Each(ctx, len(cases), func(i int) { outcomes[i], _ = runner.Evaluate(ctx, run.Case{Case: cases[i]}) }); err != nil {
		return nil, err
	}
	r, err := verdict.NewAggregator(runner).Aggregate(ctx, outcomes...)
	if err != nil {
		return nil, err
	}
	repair.Mark(ctx, runner, r, cases)
	return r, ctx.Err()
}

// A Rendering is a chart's output or, if its result has failed, why there is none.
type Rendering struct {
	*result.Result
	*release.Rendered
	CRDs []chart.CRDFile
}

// Render renders a chart once, for the first of a config's versions, and judges only whether Helm would.
func Render(ctx context.Context, chartPath string, options run.Options) (*Rendering, error) {
	runner, cases, err := open(ctx, chartPath, options)
	if err != nil {
		return nil, err
	}
	o, in := runner.Evaluate(ctx, run.Case{Case: cases[0], Scope: run.Installable})
	o.Findings = slices.DeleteFunc(o.Findings, func(f run.Finding) bool { return !f.IsFatal() })
	rendering := &Rendering{}
	if !o.Broken {
		rendering.Rendered = in.Rendered
		rendering.CRDs = in.Release.CRDs()
	}
	rendering.Result, err = verdict.NewAggregator(runner).Aggregate(ctx, o)
	return rendering, err
}

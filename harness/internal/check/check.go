// Package check holds the workflows that need no config and no snapshot: `chartrig check`, `render` and `validate`.
package check

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

func open(ctx context.Context, chartPath string, options run.Options) (*run.Runner, *suite.Case, error) {
	runner, err := run.New(ctx, options)
	if err != nil {
		return nil, nil, err
	}
	c, err := suite.Single(chartPath, runner.Flags)
	return runner, c, err
}

// Chart applies the rules to one render of a chart.
func Chart(ctx context.Context, chartPath string, options run.Options) (*result.Result, error) {
	runner, c, err := open(ctx, chartPath, options)
	if err != nil {
		return nil, err
	}
	o, _ := runner.Evaluate(ctx, run.Case{Case: c})
	return verdict.NewAggregator(runner).Aggregate(ctx, o)
}

// A Rendering is a chart's output or, if its result has failed, why there is none.
type Rendering struct {
	*result.Result
	*release.Rendered
	CRDs []chart.CRDFile
}

// Render renders a chart once, and judges only whether Helm would.
func Render(ctx context.Context, chartPath string, options run.Options) (*Rendering, error) {
	runner, c, err := open(ctx, chartPath, options)
	if err != nil {
		return nil, err
	}
	o, in := runner.Evaluate(ctx, run.Case{Case: c, Scope: run.Installable})
	o.Findings = slices.DeleteFunc(o.Findings, func(f run.Finding) bool { return !f.IsFatal() })
	rendering := &Rendering{}
	if !o.Broken {
		rendering.Rendered = in.Rendered
		rendering.CRDs = in.Release.CRDs()
	}
	rendering.Result, err = verdict.NewAggregator(runner).Aggregate(ctx, o)
	return rendering, err
}

// Package unittest is the workflow of `chartrig unittest`, which finds and runs suites as helm-unittest does.
package unittest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Options are the flags that only `chartrig unittest` takes.
type Options struct {
	run.TestOptions
	// Files are the globs of the suites within each chart, and Values those of more value files.
	Files, Values []string
	// TestsChart is the folder, within each chart, of a chart that renders suites.
	TestsChart string
	// Subcharts also runs the suites of vendored subcharts.
	Subcharts bool
	// Create stores the snapshots that are missing.
	Create bool
}

// Run runs the suites of the charts in options.Paths.
func Run(ctx context.Context, options run.Options, own Options) (*result.Result, error) {
	runner, err := run.New(ctx, options)
	if err != nil {
		return nil, err
	}
	var valueFiles []string
	for _, glob := range own.Values {
		found, err := helmunittest.Glob(".", []string{glob})
		if len(found) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("--values: no file matches %s", glob))
		}
		valueFiles = append(valueFiles, found...)
	}
	var tests []*suite.Test
	for _, chartPath := range options.Paths {
		found, err := own.testsOf(ctx, runner, filepath.Clean(chartPath), valueFiles)
		if err != nil {
			return nil, err
		}
		tests = append(tests, found...)
	}
	picked := slices.DeleteFunc(slices.Clone(tests), func(test *suite.Test) bool { return !runner.Picks(test.ID()) })
	own.Stored = &helmunittest.Snapshots{Update: options.Update, Create: own.Create}
	outcomes, err := runner.EvaluateTests(ctx, picked, own.TestOptions, nil)
	if err != nil {
		return nil, err
	}
	verdicts := verdict.NewAggregator(runner)
	r, err := verdicts.Aggregate(ctx, outcomes...)
	if err != nil {
		return nil, err
	}
	verdicts.WriteSnaps(r, own.Stored)
	if len(tests) == 0 {
		verdict.Fail(r, fmt.Errorf("there is no test to run: nothing matches %s in %s", strings.Join(own.Files, " or "), strings.Join(options.Paths, ", ")))
	} else if len(picked) == 0 {
		verdict.Fail(r, errors.New("no test matches --run "+options.Run))
	}
	return r, nil
}

// testsOf reads a chart's suites. A chart that does not load has one test, which fails with the reason.
func (o Options) testsOf(ctx context.Context, runner *run.Runner, chartPath string, valueFiles []string) ([]*suite.Test, error) {
	whole, err := suite.Single(chartPath, runner.Flags)
	if err != nil {
		return nil, err
	}
	versions, err := suite.Following(runner.Options.Config, whole, runner.Flags)
	if err != nil {
		return nil, err
	}
	whole = versions[0] // a test runs once, as it does under `chartrig test`
	whole.Use = suite.ForSuites
	loaded, err := runner.Chart(whole)
	if err != nil {
		failing := &helmunittest.Test{At: (&source.File{Path: filepath.Join(chartPath, "Chart.yaml")}).Whole(), Err: err}
		return suite.NewTests(whole.ChartUnderTest, whole.Settings, []*helmunittest.Test{failing}), nil
	}
	folders := []chart.Subchart{{Folder: chartPath}}
	if o.Subcharts {
		folders = append(folders, loaded.Subcharts()...)
	}
	var tests []*helmunittest.Test
	for _, each := range folders {
		reader := &helmunittest.Reader{Route: each.Route, Values: valueFiles, Checkout: suite.Checkout(chartPath)}
		globs := o.Files
		if each.Route != nil { // a glob that leaves the chart would find the same suites for every subchart
			globs = slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return !filepath.IsLocal(glob) })
		}
		files, err := helmunittest.Glob(each.Folder, globs)
		if err != nil {
			return nil, err
		}
		byFile := make([][]*helmunittest.Test, len(files))
		if err := runner.Workers.Each(ctx, len(files), func(i int) { byFile[i] = reader.ReadFile(files[i]) }); err != nil {
			return nil, err
		}
		tests = append(tests, slices.Concat(byFile...)...)
		generator := filepath.Join(each.Folder, o.TestsChart)
		if _, err := os.Stat(generator); o.TestsChart != "" && (err == nil || each.Route == nil) {
			generated, err := reader.ReadGenerated(ctx, generator)
			if err != nil {
				return nil, fmt.Errorf("--chart-tests-path: %w", err)
			}
			tests = append(tests, generated...)
		}
	}
	return suite.NewTests(whole.ChartUnderTest, whole.Settings, tests), nil
}

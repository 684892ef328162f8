package run

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/assert/helmunittest"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// UnittestOptions mirror the flags of `chartrig unittest`. The zero value is how `chartrig test` runs suites.
type UnittestOptions struct {
	// Files are the globs of the suites within each chart, and Values those of more value files.
	Files, Values []string
	// TestsChart is the folder, within each chart, of a chart that renders suites.
	TestsChart string
	// Subcharts also runs the suites of vendored subcharts.
	Subcharts bool
	// Create stores the snapshots that are missing.
	Create bool
	// Strict fails a test that has a misspelt key or nothing to look at.
	Strict bool
	// FailFast ends the run at the first test that fails.
	FailFast bool
	// Rules also applies the rules to each test's values.
	Rules                         bool
	AllowPostRenderer, SkipSchema bool
}

// Unittest runs the helm-unittest suites of the charts in options.Paths.
func Unittest(ctx context.Context, options Options, own UnittestOptions) (*result.Result, error) {
	s, err := newSession(options)
	if err != nil {
		return nil, err
	}
	s.unit, s.snaps.Create, s.shared.runner.SkipSchema = own, own.Create, own.SkipSchema
	var valueFiles []string
	for _, glob := range own.Values {
		found, err := helmunittest.Glob(".", []string{glob})
		if len(found) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("--values: no file matches %s", glob))
		}
		valueFiles = append(valueFiles, found...)
	}
	var cases []*suite.Case
	for _, chartPath := range options.Paths {
		found, err := s.testsOf(ctx, filepath.Clean(chartPath), valueFiles)
		if err != nil {
			return nil, err
		}
		cases = append(cases, found...)
	}
	picked := slices.DeleteFunc(slices.Clone(cases), func(c *suite.Case) bool { return !s.filter.MatchString(c.ID()) })
	r, err := s.Run(ctx, picked)
	if err == nil && len(picked) == 0 {
		why := "no test matches --run " + options.Run
		if len(cases) == 0 {
			why = fmt.Sprintf("there is no test to run: nothing matches %s in %s", strings.Join(own.Files, " or "), strings.Join(options.Paths, ", "))
		}
		r.Errors, r.Status = append(r.Errors, why), result.Failed
	}
	return r, err
}

func (s *Session) testsOf(ctx context.Context, chartPath string, valueFiles []string) ([]*suite.Case, error) {
	whole, err := suite.Single(chartPath, s.flags)
	if err != nil {
		return nil, err
	}
	whole.Test = &helmunittest.Test{At: (&source.File{Path: filepath.Join(chartPath, "Chart.yaml")}).Whole()}
	folders := []chart.Subchart{{Folder: chartPath}}
	if loaded, err := s.chart(whole); err != nil {
		whole.Test.Err = err
		return suite.TestCases(whole.ChartUnderTest, s.flags, []*helmunittest.Test{whole.Test}), nil
	} else if s.unit.Subcharts {
		folders = append(folders, loaded.Subcharts()...)
	}
	var tests []*helmunittest.Test
	for _, each := range folders {
		reader := &helmunittest.Reader{Route: each.Route, Values: valueFiles, Checkout: suite.Checkout(chartPath)}
		globs := s.unit.Files
		if each.Route != nil { // a glob that leaves the chart would find the same suites for every subchart
			globs = slices.DeleteFunc(slices.Clone(globs), func(glob string) bool { return !filepath.IsLocal(glob) })
		}
		files, err := helmunittest.Glob(each.Folder, globs)
		if err != nil {
			return nil, err
		}
		byFile := make([][]*helmunittest.Test, len(files))
		if err := s.each(ctx, len(files), func(i int) { byFile[i] = reader.ReadFile(files[i]) }); err != nil {
			return nil, err
		}
		tests = append(tests, slices.Concat(byFile...)...)
		generator := filepath.Join(each.Folder, s.unit.TestsChart)
		if _, err := os.Stat(generator); s.unit.TestsChart != "" && (err == nil || each.Route == nil) {
			generated, err := reader.ReadGenerated(ctx, generator)
			if err != nil {
				return nil, fmt.Errorf("--chart-tests-path: %w", err)
			}
			tests = append(tests, generated...)
		}
	}
	return suite.TestCases(whole.ChartUnderTest, s.flags, tests), nil
}

package cli

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
)

type coverageFlags struct {
	table   bool
	files   []string
	minimum float64
}

func (in *invocation) withCoverageFlags() *coverageFlags {
	c := in.withCoverageFiles()
	in.Flags().BoolVar(&c.table, "coverage", false, "report the template lines and branches that ran")
	in.Flags().Float64Var(&c.minimum, "min-coverage", 0, "fail a chart that reaches less than this percentage of its branches")
	return c
}

func (in *invocation) withCoverageFiles() *coverageFlags {
	c := &coverageFlags{}
	in.Flags().StringArrayVar(&c.files, "coverage-file", nil, "write coverage as LCOV (.info, .lcov), Cobertura (.xml) or a page (.html)")
	return c
}

func (c *coverageFlags) check() error {
	if c.minimum < 0 || c.minimum > 100 || math.IsNaN(c.minimum) {
		return fmt.Errorf("--min-coverage takes a percentage, not %v", c.minimum)
	}
	for _, path := range c.files {
		if report.CoverageFormats[filepath.Ext(path)] == nil {
			return fmt.Errorf("--coverage-file %s: the name must end in .info, .lcov, .xml or .html", path)
		}
	}
	return nil
}

// measure runs a workflow, and sets its sink first if coverage is wanted.
func (c *coverageFlags) measure(sink *release.CoverageSink, workflow func() (*result.Result, error)) (*result.Result, error) {
	if !c.table && len(c.files) == 0 && c.minimum == 0 {
		return workflow()
	}
	var reached verdict.Coverage
	*sink = reached.Add
	r, err := workflow()
	if err != nil {
		return nil, err
	}
	reached.Report(r)
	return r, c.finish(r)
}

// finish holds each chart to the minimum, and writes the files.
func (c *coverageFlags) finish(r *result.Result) error {
	verdict.RequireCoverage(r, c.minimum)
	for _, path := range c.files {
		text, err := report.CoverageFormats[filepath.Ext(path)](r.Coverage)
		if err == nil {
			err = writeReport(path, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// showCoverage prints the table that --coverage asks for, when no format of the run has a place for it.
func (in *invocation) showCoverage(r *result.Result) {
	hasPlace := func(wanted string) bool {
		format, _, _ := strings.Cut(wanted, "=")
		return !slices.Contains([]string{"junit", "sarif", "github"}, format)
	}
	if isOn(in.Flags(), "coverage") && !hasPlace(in.format) && !slices.ContainsFunc(in.reports, hasPlace) {
		in.PrintErrln(report.Details(&result.Result{Coverage: r.Coverage}, in.text))
	}
}

package cli

import (
	"fmt"
	"path/filepath"

	"github.com/chartrig/chartrig/harness/internal/coverage"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
)

type coverageFlags struct {
	table   bool
	files   []string
	minimum float64
}

func (in *invocation) withCoverageFlags() *coverageFlags {
	c := &coverageFlags{}
	in.Flags().BoolVar(&c.table, "coverage", false, "report the template lines and branches that ran")
	in.Flags().StringArrayVar(&c.files, "coverage-file", nil, "write coverage as LCOV (.info, .lcov), Cobertura (.xml) or a page (.html)")
	in.Flags().Float64Var(&c.minimum, "min-coverage", 0, "fail a chart that reaches less than this percentage of its branches")
	return c
}

func (c *coverageFlags) wanted() bool { return c.table || len(c.files) > 0 || c.minimum > 0 }

func (c *coverageFlags) check() error {
	if c.minimum < 0 || c.minimum > 100 {
		return fmt.Errorf("--min-coverage takes a percentage, not %v", c.minimum)
	}
	for _, path := range c.files {
		if report.CoverageFormats[filepath.Ext(path)] == nil {
			return fmt.Errorf("--coverage-file %s: the name must end in .info, .lcov, .xml or .html", path)
		}
	}
	return nil
}

// finish writes the files, and holds each chart to the minimum.
func (c *coverageFlags) finish(r *result.Result) error {
	for _, chart := range r.Coverage {
		if coverage.Percent(chart.Branches) < c.minimum {
			r.Status, r.Errors = result.Failed, append(r.Errors,
				fmt.Sprintf("%s reaches %d of %d branches, which is less than %v%%", chart.Chart, chart.Branches.Covered, chart.Branches.Total, c.minimum))
		}
	}
	for _, path := range c.files {
		text, err := report.CoverageFormats[filepath.Ext(path)](r.Coverage)
		if err == nil {
			err = snapshot.Store{Folder: filepath.Dir(path)}.Write(filepath.Base(path), text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

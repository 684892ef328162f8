package run

import (
	"cmp"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A Plan is the cases and tests that a run's paths stand for.
type Plan struct {
	*suite.Plan
	// Picked are those that --run takes.
	Picked []suite.Entry

	options Options
}

// Search finds all that the paths of the options stand for. Unlike Plan, it loads no chart.
func (r *Runner) Search() (*suite.Plan, error) {
	paths := r.Options.Paths
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return suite.NewPlan(paths, r.Flags, r.Options.Snapshots)
}

// Plan searches the paths of the options. Its error is one of usage: a path or a config.
func (r *Runner) Plan() (*Plan, error) {
	found, err := r.Search()
	if err != nil {
		return nil, err
	}
	p := &Plan{Plan: found, options: r.Options}
	for _, entry := range found.Entries {
		if _, err := r.NamedCRDs(entry.Installation().CRDs); err != nil {
			return nil, err
		}
		if r.Picks(entry.ID()) {
			p.Picked = append(p.Picked, entry)
		}
	}
	return p, nil
}

// WhyEmpty words the failure of a run that has picked nothing.
func (p *Plan) WhyEmpty() string {
	if len(p.Entries) > 0 {
		return "no case matches --run " + p.options.Run
	}
	return "there is no case to run: no chart, and no config with cases or releases, in " + cmp.Or(strings.Join(p.options.Paths, ", "), "this folder")
}

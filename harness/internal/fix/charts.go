package fix

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/repair"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A chartToRepair is one chart of the run.
type chartToRepair struct {
	path string
	// reported are the cases whose findings are repaired and reported. Guards are its other cases, which a repair must not harm.
	reported, guards []*suite.Case

	// declined holds the keys of the faults whose repair the user has refused.
	declined   map[string]bool
	unrepaired []unrepaired
	explored   *result.Result
}

// An unrepaired fault has several repairs, one that was refused, or an objection to each.
type unrepaired struct {
	fault     *repair.Fault
	fixes     []result.Fix
	objection string
}

// open lists the faults that are still there: all of the reported cases, and those of a search that were wanted.
func (c *chartToRepair) open(ctx context.Context, p *repair.Prover, wanted []*repair.Fault) []*repair.Fault {
	faults := p.Faults(ctx, c.reported)
	for _, earlier := range wanted {
		for _, f := range p.Faults(ctx, []*suite.Case{earlier.Case()}) {
			if f.Key() == earlier.Key() {
				faults = append(faults, f)
			}
		}
	}
	return slices.DeleteFunc(faults, func(f *repair.Fault) bool { return c.declined[f.Key()] })
}

// chartsOf finds the charts of the run. With values or a config among the flags, each is rendered as `check` would.
func chartsOf(runner *run.Runner) (charts []*chartToRepair, err error) {
	plan, err := runner.Plan()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(plan.CheckOptions(), errors.Join(plan.Unfollowed()...)); err != nil {
		return nil, err
	}
	withoutValues := runner.Flags
	withoutValues.Overrides = values.Overrides{}
	for _, c := range suite.Only[*suite.Case](plan.Entries) {
		i := slices.IndexFunc(charts, func(known *chartToRepair) bool { return known.path == c.Chart })
		if i < 0 {
			i, charts = len(charts), append(charts, &chartToRepair{path: c.Chart})
		}
		charts[i].reported = append(charts[i].reported, c)
	}
	if len(charts) == 0 {
		return nil, errors.New(plan.WhyEmpty())
	}
	for _, c := range charts {
		if _, c.guards, err = suite.Starts(c.path, withoutValues); err != nil || !runner.Options.HasValues() && runner.Options.Config == "" {
			c.guards = slices.DeleteFunc(c.guards, func(guard *suite.Case) bool {
				return slices.ContainsFunc(c.reported, func(own *suite.Case) bool { return own.Name == guard.Name && own.Config == guard.Config })
			})
			continue
		}
		single, err := suite.Single(c.path, runner.Flags)
		if err != nil {
			return nil, err
		}
		if c.reported, err = suite.Following(runner.Options.Config, single, runner.Flags); err != nil {
			return nil, err
		}
	}
	return charts, nil
}

// users finds the other charts that an edit to a chart's folder may reach.
type users struct {
	plan  suite.Plan
	cases memo.Map[string, []*suite.Case]
}

// of takes the folder of the chart that is being repaired, or that of one of its dependencies. A config may put a dependency in
// the place of any chart's, so there it lists all charts of the checkout.
func (u *users) of(folder, repaired string, flags suite.Settings) (cases []*suite.Case) {
	charts := u.plan.Parents(&suite.ChartUnderTest{Chart: folder})
	if !suite.SameTarget(folder, repaired) {
		all, _ := suite.Charts([]string{suite.Checkout(repaired)}) // a chart that cannot be found cannot be tested either
		charts = append(charts, all...)
	}
	for _, path := range charts {
		if !suite.SameTarget(path, repaired) {
			cases = append(cases, u.cases.Get(source.RealPath(path), func() []*suite.Case {
				_, own, _ := suite.Starts(path, suite.Settings{Dependencies: flags.Dependencies, SchemaRefs: flags.SchemaRefs})
				return own
			})...)
		}
	}
	return cases
}

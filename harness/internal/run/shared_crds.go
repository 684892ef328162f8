package run

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// sharedCRDs are those that the charts of a run offer each other. A chart is read only when some object lacks a schema,
// and rendered only if it names that object's group.
type sharedCRDs struct {
	// charts has one case of each chart, in the order of their paths.
	charts []*suite.Case
	// withCRDs holds nil for a chart that has none.
	withCRDs memo.Map[string, *chart.Chart]
	byGroup  memo.Map[string, []sharedCRD]
	byChart  memo.Map[string, []*manifest.Object]
}

type sharedCRD struct {
	schema.PresumedCRD
	chart string
}

// ShareCRDs lets the CRDs of a plan's charts validate each other's resources. All of its charts count, picked or not,
// so that a filter or a shard changes no verdict. It must be called before any case runs.
func (r *Runner) ShareCRDs(plan *Plan) {
	r.validators.sharedCRDs = &sharedCRDs{}
	seen := map[string]bool{}
	for _, c := range suite.Installations(plan.Entries) {
		if !seen[c.Chart] && c.Declared == nil { // a release has those of its own cluster
			seen[c.Chart] = true
			r.validators.sharedCRDs.charts = append(r.validators.sharedCRDs.charts, c)
		}
	}
	slices.SortFunc(r.validators.sharedCRDs.charts, func(a, b *suite.Case) int {
		return strings.Compare(filepath.ToSlash(a.Chart), filepath.ToSlash(b.Chart))
	})
}

// AddSharedCRDs gives a render the CRDs that the run's charts have for its resources. Those of its own chart come first,
// since a case may switch them off.
func (r *Runner) AddSharedCRDs(ctx context.Context, in *lint.Input) {
	if r.validators.sharedCRDs == nil || in.Err != nil || in.Release == nil {
		return
	}
	var own, others []schema.PresumedCRD
	for _, group := range groupsWithoutSchema(in) {
		for _, crd := range r.sharedCRDsOf(ctx, group) {
			if crd.chart == in.Release.Chart.Path {
				own = append(own, crd.PresumedCRD)
			} else {
				others = append(others, crd.PresumedCRD)
			}
		}
	}
	in.Cluster = in.Cluster.Presuming(append(own, others...)...)
}

// SharesCRDs reports whether one of some charts may have a CRD for another.
func (r *Runner) SharesCRDs(charts map[string]bool) bool {
	return slices.ContainsFunc(r.validators.sharedCRDs.charts, func(c *suite.Case) bool { return charts[c.Chart] && r.mayDefine(c, "") })
}

// UsesCRDsOf reports whether a case has a resource for whose group one of some charts shares a CRD.
func (r *Runner) UsesCRDsOf(ctx context.Context, c *suite.Case, charts map[string]bool) (uses bool) {
	defer func() {
		if deadline.Recovered(recover()) != nil {
			uses = true // the case reports it when it runs
		}
	}()
	in := r.Render(ctx, Case{Case: c, Scope: Installable, SkipSchema: true})
	return in.Err == nil && slices.ContainsFunc(groupsWithoutSchema(in), func(group string) bool {
		return slices.ContainsFunc(r.sharedCRDsOf(ctx, group), func(crd sharedCRD) bool { return charts[crd.chart] })
	})
}

func groupsWithoutSchema(in *lint.Input) (groups []string) {
	for _, o := range release.Objects(in.Documents) {
		if in.Cluster.LacksSchema(o.Type()) && !slices.Contains(groups, o.Group()) {
			groups = append(groups, o.Group())
		}
	}
	return groups
}

func (r *Runner) sharedCRDsOf(ctx context.Context, group string) []sharedCRD {
	shared := r.validators.sharedCRDs
	return shared.byGroup.Get(group, func() (crds []sharedCRD) {
		for _, c := range shared.charts {
			if !r.mayDefine(c, group) {
				continue
			}
			objects := shared.byChart.Get(c.Chart, func() []*manifest.Object {
				if loaded := r.withCRDs(c); !mayRenderCRD(loaded) {
					return release.Objects(r.CRDDocuments(ctx, loaded.CRDs()))
				}
				documents, _ := r.crdsOfChart(ctx, defaultsOf(c)) // the chart's own cases report its faults
				return release.Objects(documents)
			})
			// Within a chart the later of two wins, as in an installation.
			for _, o := range slices.Backward(objects) {
				if schema.IsCRD(o) && o.Text("spec", "group") == group {
					crds = append(crds, sharedCRD{schema.PresumedCRD{Object: o, Source: "the chart " + c.Folder}, c.Chart})
				}
			}
		}
		return crds
	})
}

// mayDefine reports whether a chart has the words of a CRD in a group.
func (r *Runner) mayDefine(c *suite.Case, group string) bool {
	loaded := r.withCRDs(c)
	return loaded != nil && mentions(loaded, group)
}

// withCRDs returns a case's chart, or nil if it nowhere has the word for a CRD.
func (r *Runner) withCRDs(c *suite.Case) *chart.Chart {
	return r.validators.sharedCRDs.withCRDs.Get(c.Chart, func() *chart.Chart {
		loaded, err := r.Chart(c)
		if err != nil {
			loaded, err = r.Chart(defaultsOf(c))
		}
		if err != nil || !mentions(loaded, crdKind) {
			return nil
		}
		return loaded
	})
}

func defaultsOf(c *suite.Case) *suite.Case {
	defaults := withDefaults(c.Chart, c.Settings)
	defaults.Published = c.Published
	return defaults
}

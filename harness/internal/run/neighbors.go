package run

import (
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/deadline"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// A neighborhood is what the releases of one cluster bring into it. Each is rendered by itself for that, so the order in which
// they run, a filter and a shard change nothing.
type neighborhood struct {
	crds   []neighborCRD
	owners map[action.ID][]*suite.Case
}

type neighborCRD struct {
	*manifest.Object
	owner *suite.Case
}

func (r *Runner) neighborhoodOf(ctx context.Context, c *suite.Case) *neighborhood {
	cases := c.Neighbors()
	if len(cases) < 2 {
		return &neighborhood{}
	}
	return r.neighborhoods.Get(cases[0], func() *neighborhood {
		n := &neighborhood{owners: map[action.ID][]*suite.Case{}}
		for _, each := range cases {
			n.add(ctx, r, each)
		}
		return n
	})
}

func (n *neighborhood) add(ctx context.Context, r *Runner, c *suite.Case) {
	defer func() { _ = deadline.Recovered(recover()) }() // the case reports it when it runs
	in := r.Render(ctx, Case{Case: c, Scope: Installable, SkipSchema: true, isAlone: true})
	for _, o := range release.Objects(in.Documents) {
		if schema.IsCRD(o) {
			n.crds = append(n.crds, neighborCRD{o, c})
		}
	}
	if in.Err != nil {
		return
	}
	for _, resource := range in.History().Release.Resources {
		if resource.Origin == action.Ordinary && resource.Name != "" && !slices.Contains(n.owners[resource.ID], c) {
			n.owners[resource.ID] = append(n.owners[resource.ID], c)
		}
	}
}

// addNeighbors lets a release's templates see the APIs of the others, and its rules their CRDs and their objects.
func (r *Runner) addNeighbors(ctx context.Context, c *suite.Case, in *lint.Input) {
	n := r.neighborhoodOf(ctx, c)
	var crds []*manifest.Object
	var presumed []schema.PresumedCRD
	for _, crd := range n.crds {
		if crd.owner.Folder != c.Folder {
			crds, presumed = append(crds, crd.Object), append(presumed, schema.PresumedCRD{Object: crd.Object, Source: "the release " + crd.owner.Folder})
		}
	}
	empty := schema.Cluster{API: in.Cluster.API}
	in.Declared.Served = empty.With(crds).Served()[len(empty.Served()):]
	in.Cluster = in.Cluster.Presuming(presumed...)
	in.Declared.OtherOwners = func(id action.ID) (owners []lint.Owner) {
		for _, other := range n.owners[id] {
			if other.Declared.Namespace != c.Declared.Namespace || other.Declared.Name != c.Declared.Name { // an Application's sources may repeat each other
				owners = append(owners, lint.Owner{Name: other.Folder, At: other.At})
			}
		}
		return owners
	}
}

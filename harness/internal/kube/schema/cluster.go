package schema

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Cluster is an API with some CRDs installed.
type Cluster struct {
	*API
	// Catalog, which may be nil, has schemas for kinds whose CRDs are not at hand. Templates do not see those.
	Catalog  *Catalog
	custom   map[string]*Kind
	presumed []PresumedCRD
}

// With installs the CRDs among the objects. Of two that define one kind, the later wins.
func (c Cluster) With(objects []*manifest.Object) Cluster {
	extended := Cluster{c.API, c.Catalog, map[string]*Kind{}, c.presumed}
	maps.Copy(extended.custom, c.custom)
	for _, o := range objects {
		if IsCRD(o) {
			maps.Copy(extended.custom, c.customKinds.Get(o, func() map[string]*Kind { return c.kindsOf(o) }))
		}
	}
	return extended
}

// Kind looks up "apps/v1/Deployment". It returns nil for a kind that the cluster has never heard of.
func (c Cluster) Kind(id string) *Kind {
	kind, _ := c.Lookup(id)
	return kind
}

// Lookup is Kind, with the reason why a schema in the catalogue cannot be used.
func (c Cluster) Lookup(id string) (*Kind, error) {
	if kind, err := c.lookupGiven(id); kind != nil || err != nil {
		return kind, err
	}
	return c.PresumedVersions(id)[id], nil
}

// lookupGiven is Lookup without the presumed CRDs.
func (c Cluster) lookupGiven(id string) (*Kind, error) {
	if kind := cmp.Or(c.custom[id], c.kinds[id]); kind != nil || c.BuiltIn(path.Dir(id)) {
		return kind, nil
	}
	return c.Catalog.kind(c.API, id)
}

// Served lists every served "group/version" and "group/version/Kind", as Helm learns them from a cluster.
func (c Cluster) Served() []string {
	var custom []string
	for id, kind := range c.custom {
		if kind.Served {
			custom = append(custom, id, path.Dir(id))
		}
	}
	slices.Sort(custom)
	return slices.Concat(c.served, slices.Compact(custom))
}

// BuiltIn reports whether an apiVersion is in a group that no CRD extends: one of Kubernetes' own, or
// one without a dot, which no CRD may have.
func (c Cluster) BuiltIn(apiVersion string) bool {
	group := path.Dir(apiVersion)
	return c.groups[group] || !strings.Contains(group, ".")
}

// VersionsOf lists the served apiVersions that have a kind of this name.
func (c Cluster) VersionsOf(kindName string) []string {
	var versions []string
	for _, id := range c.Served() {
		if path.Base(id) == kindName && c.Kind(id) != nil {
			versions = append(versions, path.Dir(id))
		}
	}
	return versions
}

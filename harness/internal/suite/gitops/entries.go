package gitops

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Read finds the releases of a request. Each folder is a cluster, and all files together are one. Where that would hold an
// object twice, each file or subfolder is a cluster.
func Read(request Request) (read []Cluster, err error) {
	err = withRepository(request, func(r *repository) error {
		clusters, err := r.clusters()
		if err != nil {
			return err
		}
		if err := lend(clusters); err != nil {
			return err
		}
		for _, c := range clusters {
			read = append(read, c.publish())
		}
		return nil
	})
	return read, err
}

func (r *repository) clusters() (all []*cluster, err error) {
	var files []string
	groups := [][]string{nil}
	for _, entry := range r.Entries {
		if kustomize.IsKustomization(entry) {
			entry = path.Dir(entry)
		}
		if r.whole.isFolder(entry) {
			groups = append(groups, []string{entry})
		} else {
			files = append(files, entry)
		}
	}
	groups[0] = files
	for _, entries := range slices.DeleteFunc(groups, func(entries []string) bool { return entries == nil }) {
		found, err := r.split(entries)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	return all, nil
}

// split reads some entries as one cluster or, if they hold several, as those.
func (r *repository) split(entries []string) ([]*cluster, error) {
	whole := &cluster{repository: r, entries: entries}
	if r.whole.isFolder(entries[0]) {
		whole.name = entries[0]
	}
	if err := whole.resolve(); err != nil {
		return nil, err
	}
	first, second := whole.repeated()
	if first == nil {
		return []*cluster{whole}, nil
	}
	twice := source.Errorf(second.at("metadata", "name"), `%s is written twice, here and %s; if they are for two clusters, name each by itself under "releases"`, second.identity, first.describeWay())
	var parts []*cluster
	for _, part := range r.partsOf(entries) {
		found, err := r.split([]string{part})
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			c.name = cmp.Or(c.name, part)
		}
		parts = append(parts, found...)
	}
	all := slices.Clone(parts)
	parts = slices.DeleteFunc(parts, func(c *cluster) bool { return c.deploysAny() && c.isPartOf(all) })
	// A part that repeats no other may belong to any of them, or lie between two that are one cluster's.
	standsAlone := func(c *cluster) bool {
		return c.deploysAny() && !slices.ContainsFunc(all, func(other *cluster) bool { return other != c && c.repeats(other) })
	}
	if len(parts) == 0 || slices.ContainsFunc(parts, standsAlone) {
		return nil, twice
	}
	return parts, nil
}

func (o *object) describeWay() string {
	if o.variables != nil {
		return "in " + o.origin + " through " + o.variables.owner.String()
	}
	return "in " + o.origin
}

// partsOf lists what may be the clusters within some entries.
func (r *repository) partsOf(entries []string) (parts []string) {
	if len(entries) > 1 {
		return entries
	}
	if !r.whole.isFolder(entries[0]) || kustomize.FileIn(r.whole, entries[0]) != "" {
		return nil
	}
	for _, name := range r.scan(r.whole, entries[0]) {
		first, _, isInFolder := strings.Cut(source.Relative(entries[0], name), "/")
		if part := path.Join(entries[0], first); isInFolder || r.whole.isFolder(part) {
			parts = append(parts, part)
		} else if slices.ContainsFunc(r.readManifests(name).objects, (*object).deploys) {
			return nil
		} else {
			parts = append(parts, name)
		}
	}
	return slices.Compact(parts)
}

// repeated returns two manifests of one release, Kustomization or Application.
func (c *cluster) repeated() (first, second *object) {
	seen := map[identity]*object{}
	for _, o := range c.objects {
		if seen[o.identity] != nil && o.deploys() && !c.Skips(o.origin) {
			return seen[o.identity], o
		}
		if !c.Skips(o.origin) {
			seen[o.identity] = o
		}
	}
	return nil, nil
}

// isPartOf reports whether other clusters have all that a cluster's own files hold, as overlays have their base.
func (c *cluster) isPartOf(others []*cluster) bool {
	return !slices.ContainsFunc(c.objects, func(o *object) bool {
		return o.deploys() && !slices.ContainsFunc(others, func(other *cluster) bool { return other != c && other.hasRead(o) && !c.leadsTo(other) })
	})
}

// hasRead reports whether the cluster has read the file of another's object, and the kustomization that has built it.
func (c *cluster) hasRead(o *object) bool { return c.read[o.origin] && c.read[o.build.read[0]] }

func (c *cluster) deploysAny() bool { return slices.ContainsFunc(c.objects, (*object).deploys) }

func (c *cluster) hasKustomization() bool {
	return slices.ContainsFunc(c.objects, func(o *object) bool { return o.is(kustomizeGroup, "Kustomization") })
}

// repeats reports whether two clusters have a release, a Kustomization or an Application of one name.
func (c *cluster) repeats(other *cluster) bool {
	return slices.ContainsFunc(c.objects, func(o *object) bool { return o.deploys() && len(other.known[o.identity]) > 0 })
}

// lend lets references find the objects of the entries that are plainly no other cluster, such as a folder of sources.
func lend(clusters []*cluster) error {
	borrowed := make([][]*object, len(clusters))
	for i, c := range clusters {
		for _, other := range clusters {
			if other != c && !other.hasKustomization() && !c.repeats(other) {
				borrowed[i] = append(borrowed[i], other.objects...)
			}
		}
	}
	for i, c := range clusters {
		if c.borrowed = borrowed[i]; c.borrowed != nil {
			if err := c.resolve(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cluster) publish() Cluster {
	published := Cluster{Name: c.name, Releases: c.releases(), objects: map[[3]string]bool{}}
	for _, o := range slices.Concat(c.objects, c.borrowed) {
		published.objects[[3]string{o.kind, o.namespace, o.name}] = true
		published.objects[[3]string{"Secret", o.namespace, o.madeSecret()}] = true
	}
	for _, o := range c.borrowed {
		c.addRead(o.build.read...)
	}
	for _, name := range slices.Sorted(maps.Keys(c.read)) {
		published.Files = append(published.Files, c.pathOf(name))
	}
	return published
}

// leadsTo reports whether a cluster reads a file in which another has its own releases or Kustomizations.
func (c *cluster) leadsTo(other *cluster) bool {
	return slices.ContainsFunc(other.objects, func(o *object) bool {
		_, isOwn := source.Within(other.entries[0], o.origin)
		return o.deploys() && (isOwn || o.isNamed) && c.hasRead(o)
	})
}

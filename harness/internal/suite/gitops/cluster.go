package gitops

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A cluster is the objects that some files and folders lead to.
type cluster struct {
	*repository
	name    string
	entries []string
	// borrowed are the objects of other entries, to which its own may refer.
	borrowed []*object

	contents
	// known holds the objects that references find. A Kustomization may need an object that another applies, so this
	// starts with what the entries hold, and grows from one round to the next.
	known map[identity][]*object
}

// contents are what a part of a cluster gives.
type contents struct {
	objects []*object
	// stops holds a Release for each object that cannot be followed, or not wholly.
	stops []*Release
	read  map[string]bool
}

func (c *contents) add(more contents) {
	c.objects, c.stops = append(c.objects, more.objects...), append(c.stops, more.stops...)
	c.addRead(slices.Collect(maps.Keys(more.read))...)
}

func (c *contents) addRead(names ...string) {
	if c.read == nil {
		c.read = map[string]bool{}
	}
	for _, name := range names {
		c.read[name] = true
	}
}

// mostRounds bounds the chain of objects that each need the one before.
const mostRounds = 12

// resolve follows the entries until it finds nothing new. Its error is a fault in a file that nothing else leads to.
func (c *cluster) resolve() error {
	builds := c.namedBuilds()
	c.contents = contents{}
	for _, b := range builds {
		c.objects = append(c.objects, b.objects...)
	}
	var used []namedBuild
	for range mostRounds {
		before := c.objects
		c.index()
		c.contents, used = c.round(builds)
		if slices.EqualFunc(before, c.objects, (*object).equals) {
			break
		}
	}
	c.index()
	for _, b := range used {
		if _, isGap := errors.AsType[*Gap](b.err); b.err != nil && !isGap {
			return b.err
		}
		c.stops = append(c.stops, stopsOf(b.build, func() *Release { return &Release{Kind: "kustomization", Name: b.name} })...)
	}
	return nil
}

func (o *object) equals(other *object) bool {
	return o.identity == other.identity && o.origin == other.origin && yamldata.Equal(o.data, other.data)
}

func (c *cluster) index() {
	c.known = map[identity][]*object{}
	for _, o := range c.objects {
		c.known[o.identity] = append(c.known[o.identity], o)
	}
	for _, o := range c.borrowed {
		if !slices.ContainsFunc(c.known[o.identity], func(own *object) bool { return !slices.Contains(c.borrowed, own) }) {
			c.known[o.identity] = append(c.known[o.identity], o)
		}
	}
}

// A namedBuild is a file or a kustomization in one of the entries.
type namedBuild struct {
	*build
	name string
}

func (c *cluster) namedBuilds() (builds []namedBuild) {
	for _, entry := range c.entries {
		for _, name := range c.scan(c.whole, entry) {
			switch {
			case !c.whole.isFolder(name):
				builds = append(builds, namedBuild{c.readManifests(name), name})
			case !c.isComponent(c.whole, name):
				builds = append(builds, namedBuild{c.buildFolder(c.whole, name, kustomize.Overlay{}, source.Place{}, noPatches), name})
			}
		}
	}
	for _, b := range builds {
		for _, o := range b.objects {
			o.isNamed = true
		}
	}
	return builds
}

// round follows what the named builds hold. It leaves out each build that another leads to, such as the base of an overlay or
// the folder of a Kustomization, since only that other has its objects as the cluster gets them.
func (c *cluster) round(builds []namedBuild) (all contents, used []namedBuild) {
	reached := make([]contents, len(builds))
	for i, b := range builds {
		for _, o := range b.objects {
			reached[i].add(c.follow(o, nil))
		}
	}
	follows := func(i, j int) bool { return len(builds[j].read) > 0 && reached[i].read[builds[j].read[0]] }
	leadsTo := func(i, j int) bool {
		return follows(i, j) || len(builds[j].read) > 0 && slices.Contains(builds[i].read, builds[j].read[0])
	}
	for i, b := range builds {
		isInner := false
		for j := range builds {
			isInner = isInner || j != i && leadsTo(j, i) && (!leadsTo(i, j) || j < i)
		}
		if isInner {
			continue
		}
		used = append(used, b)
		if !follows(i, i) { // else it applies itself, as after `flux bootstrap`
			all.objects = append(all.objects, b.objects...)
		}
		all.addRead(b.read...)
		all.add(reached[i])
	}
	all.objects = withoutRepeats(all.objects)
	return all, used
}

// withoutRepeats keeps one of the objects to which several ways lead.
func withoutRepeats(objects []*object) []*object {
	seen := map[identity][]*object{}
	return slices.DeleteFunc(objects, func(o *object) bool {
		isRepeat := slices.ContainsFunc(seen[o.identity], o.equals)
		seen[o.identity] = append(seen[o.identity], o)
		return isRepeat
	})
}

// deepest bounds a chain of Kustomizations in which each renames the next.
const deepest = 20

// follow returns all that an object applies, at any depth. Above are the objects that have led to it.
func (c *cluster) follow(o *object, above []*object) (all contents) {
	var own contents
	switch {
	case len(above) > deepest || slices.ContainsFunc(above, func(other *object) bool { return other.origin == o.origin && other.identity == o.identity }):
	case o.is(kustomizeGroup, "Kustomization"):
		own = c.followKustomization(o)
	case o.is(argoGroup, "Application"):
		own = c.followApplication(o)
	}
	all.add(own)
	for _, applied := range own.objects {
		all.add(c.follow(applied, append(slices.Clip(above), o)))
	}
	return all
}

// stopsOf gives a Release that says what a build lacks, if it lacks anything.
func stopsOf(b *build, start func() *Release) []*Release {
	if b.err == nil && len(b.omitted) == 0 {
		return nil
	}
	r := start()
	r.stopAt(b.err)
	r.HidesReleases = r.Err != nil || r.Unknown != nil && (r.Unknown.Refused || r.Unknown.mayBeHere)
	for _, gap := range b.omitted {
		if r.stopAt(gap); r.Unknown == nil || r.Unknown.At != gap.At {
			r.Gaps = append(r.Gaps, *gap)
		}
	}
	return []*Release{r}
}

// find returns the object with an identity, or says at a reference why it is unknown.
func (c *cluster) find(id identity, at source.Place) (*object, *Gap) {
	found := c.known[id]
	if len(found) == 0 || found[0].isEncrypted() {
		i := slices.IndexFunc(c.standIns, func(o *object) bool {
			return o.group == id.group && o.kind == id.kind && o.name == id.name && slices.Contains([]string{"", id.namespace}, o.text("metadata", "namespace"))
		})
		if i >= 0 {
			return c.standIns[i], nil
		}
	}
	if len(found) == 0 {
		return nil, gapAt(at, "%s is not in the manifests", id).withHint(`Add its folder under "releases", or give a stand-in under "lookup".`)
	}
	differs := func(o *object) bool {
		return slices.ContainsFunc([]string{"spec", "data", "stringData"}, func(key string) bool { return !yamldata.Equal(o.data[key], found[0].data[key]) })
	}
	if i := slices.IndexFunc(found, differs); i >= 0 {
		return nil, gapAt(at, "%s is written twice, in %s and %s", id, found[0].origin, found[i].origin).withHint(`Name each cluster by itself under "releases".`)
	}
	return found[0], nil
}

// lacks reports whether nothing in the manifests makes an object.
func (c *cluster) lacks(id identity) bool {
	return len(c.known[id]) == 0 && !slices.ContainsFunc(c.objects, func(o *object) bool {
		return id.kind == "Secret" && o.namespace == id.namespace && o.madeSecret() == id.name
	})
}

// madeSecret names the Secret that a controller makes of the object, or is "".
func (o *object) madeSecret() string {
	switch o.kind {
	case "ExternalSecret", "SealedSecret":
		return cmp.Or(o.text("spec", "target", "name"), o.name)
	case "Certificate":
		return o.text("spec", "secretName")
	}
	return ""
}

// releases lists them in the order of their objects, and then the objects that could not be followed.
func (c *cluster) releases() (all []*Release) {
	for _, o := range c.objects {
		switch {
		case c.Skips(o.origin):
		case o.is(helmGroup, "HelmRelease"):
			all = append(all, c.readHelmRelease(o))
		case o.is(argoGroup, "Application"):
			all = append(all, c.readApplication(o)...)
		case o.deploys() && o.kind != "Kustomization":
			r := o.newRelease()
			r.Unknown = gapAt(r.At, "what the %s generates is not tested, since only its controller can tell", o.kind)
			all = append(all, r)
		case o.meantKind() != "":
			r := o.newRelease()
			r.Kind, r.HidesReleases = o.meantKind(), true
			r.Err = source.Errorf(o.at("kind"), "%s has no kind %s; write %s", o.group, o.kind, r.Kind)
			all = append(all, r)
		case o.kind == "HelmRelease":
			r := o.newRelease()
			r.Unknown = gapAt(o.at("apiVersion"), "only a HelmRelease of %s is read", helmGroup)
			all = append(all, r)
		}
	}
	for _, stop := range c.stops {
		isListed := slices.ContainsFunc(all, func(r *Release) bool {
			return r.Kind == stop.Kind && r.Remote == stop.Remote && r.Namespace == stop.Namespace && r.Name == stop.Name && !r.IsRelease()
		})
		if !isListed && (stop.At.File == nil || !c.Skips(source.Relative(c.Root, stop.At.File.Path))) {
			all = append(all, stop)
		}
	}
	return all
}

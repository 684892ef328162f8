package action

import (
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// An ID is what makes two manifests one object in a cluster. The namespace of a cluster-wide object is "".
type ID struct{ Group, Kind, Namespace, Name string }

// An Origin says how Helm treats a manifest.
type Origin int

// The origins.
const (
	// Ordinary is for an object of the templates that is no hook. Helm owns, updates and deletes only these.
	Ordinary Origin = iota
	Hook
	InCRDs
)

// A Resource is one object of a release.
type Resource struct {
	*manifest.Object
	ID     ID
	Origin Origin
	// Document is the index of its document.
	Document int
	Release  *Release

	events, deletePolicies []string
	weight                 int
	// hookName is the name in the document's head, which a List has none of.
	hookName string
}

// A Release is the objects of one revision, in the order of their documents.
type Release struct {
	Name, Namespace string
	Deployer        release.Deployer
	Resources       []*Resource
	byID            map[ID]*Resource
}

// NewRelease reads the documents of the templates, and after them those of the crds folders.
func NewRelease(target release.Target, templates, crds []release.Document, namespaceOf func(*manifest.Object) string) *Release {
	r := &Release{Name: target.Name, Namespace: target.Namespace, Deployer: target.Deployer}
	for i, d := range slices.Concat(templates, crds) {
		each := Resource{Document: i, Release: r}
		switch {
		case i >= len(templates):
			each.Origin = InCRDs
		case d.Hooks != nil:
			each.readHook(d)
		}
		for _, o := range d.Objects {
			each.Object, each.ID = o, ID{o.Group(), o.Kind, namespaceOf(o), o.Name}
			own := new(each)
			if r.Deployer.Tool == release.ArgoCD {
				own.readForArgo()
			}
			r.Resources = append(r.Resources, own)
		}
	}
	r.byID = byID(r.Resources)
	return r
}

// The policies by which Helm deletes a hook that succeeds.
const (
	beforeCreation = "before-hook-creation"
	afterSuccess   = "hook-succeeded"
)

func (r *Resource) readHook(d release.Document) {
	annotations := manifest.Map(d.Data, "metadata", "annotations")
	r.Origin, r.hookName = Hook, manifest.Text(d.Data, "metadata", "name")
	for _, event := range d.Hooks {
		if !slices.Contains(r.Release.Deployer.SkippedHooks, event) {
			r.events = append(r.events, strings.TrimSuffix(event, "-success")) // test-success is an old name of test
		}
	}
	if weight, err := strconv.Atoi(manifest.Text(annotations, "helm.sh/hook-weight")); err == nil {
		r.weight = weight
	}
	policies, isNamed := annotations["helm.sh/hook-delete-policy"]
	if !isNamed {
		policies = beforeCreation
	}
	if d.Kind != "CustomResourceDefinition" { // which Helm never deletes as a hook
		for policy := range strings.SplitSeq(manifest.Text(policies), ",") {
			r.deletePolicies = append(r.deletePolicies, strings.ToLower(strings.TrimSpace(policy)))
		}
	}
}

// RunsIn reports whether it is a hook of a phase.
func (r *Resource) RunsIn(phase Phase) bool { return slices.Contains(r.events, string(phase)) }

// IsKept reports whether Helm leaves it in the cluster when the release no longer has it.
func (r *Resource) IsKept() bool {
	if r.Release.Deployer.Tool == release.ArgoCD {
		return slices.Contains(slices.Concat(release.AnnotationItems(r.Data, release.ArgoOptionsAnnotation), r.Release.Deployer.SyncOptions), "Prune=false")
	}
	return r.Text("metadata", "annotations", "helm.sh/resource-policy") == "keep"
}

// IsOwned reports whether Helm takes the live object for one of the release's own. Helm marks ordinary objects, and a
// chart may mark others itself.
func (r *Resource) IsOwned() bool {
	return r.Origin == Ordinary || r.Text("metadata", "labels", "app.kubernetes.io/managed-by") == "Helm" &&
		r.Text("metadata", "annotations", "meta.helm.sh/release-name") == r.Release.Name &&
		r.Text("metadata", "annotations", "meta.helm.sh/release-namespace") == r.Release.Namespace
}

func (r *Release) of(origin Origin) []*Resource {
	return slices.DeleteFunc(slices.Clone(r.Resources), func(each *Resource) bool { return each.Origin != origin })
}

// Find returns the first resource with an id, or nil. Ordinary ones come first.
func (r *Release) Find(id ID) *Resource { return r.byID[id] }

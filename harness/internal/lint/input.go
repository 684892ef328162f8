package lint

import (
	"cmp"
	"context"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/action"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/dryrun"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An Input is one case, rendered as far as it would go. Rules only read it.
type Input struct {
	Cluster   schema.Cluster
	Namespace string
	// PodSecurity is the level that the namespace enforces unless a label names one, or "".
	PodSecurity string
	// Applied says that the objects are installed with server-side apply, as Helm 4 does it.
	Applied bool
	// Documents are those of the templates, and then those of the crds folders.
	Documents []release.Document
	// Release, Target and Rendered are a chart's. Plain manifests have none.
	Release  *release.Release
	Target   release.Target
	Rendered *release.Rendered
	// SkipsSchema says that Helm is told not to read the values schemas. Target.SkipSchema is also set to get past a broken one.
	SkipsSchema bool
	// RequiresSchemas says that a kind which is not validated is a fault.
	RequiresSchemas bool
	// WantsFixes has each placed finding get the proposals of its rule.
	WantsFixes bool
	// Err says why the chart did not load or render.
	Err error
	// Declared is empty unless the case is a release of Flux or Argo CD.
	Declared Declared

	// Answers holds what a real API server said of each object, if the user named one.
	Answers map[*manifest.Object]Answer
	// Base is the same case at the commit that `chartrig diff` compares with.
	Base *Input
	// Fresh is a new installation of the case, for an input that has a base.
	Fresh *Input
	// Helm3 is the same case under Helm 3. BothHelms says that the config wants it to work under both.
	Helm3     *Input
	BothHelms bool

	facts factStore
}

// Declared is what manifests say of a release, and of those beside it.
type Declared struct {
	// At is where they name it.
	At source.Place
	// Served lists the APIs that the other releases add to the cluster.
	Served []string
	// OtherOwners lists the other releases that have an object. It may be nil.
	OtherOwners func(action.ID) []Owner
	// UnknownValues lists the values that hold a placeholder. LacksValues says that others may be missing altogether.
	UnknownValues []fieldpath.Path
	LacksValues   bool
	// HasUnknownPatch says that a post-renderer holds a placeholder.
	HasUnknownPatch bool
	// Emptied renders the release with an empty string for each value that is nothing but a placeholder. It may be nil.
	Emptied func() *Input
}

// An Owner is a release that has an object.
type Owner struct {
	Name string
	At   source.Place
}

// An Answer is the outcome of one object's dry run.
type Answer struct {
	dryrun.Answer
	Err error
}

// Has reports whether the case meets all of some needs.
func (in *Input) Has(needs Needs) bool {
	switch {
	case needs&(NeedsDocuments|NeedsObjects) != 0 && in.Err != nil,
		needs&NeedsObjects != 0 && slices.ContainsFunc(in.Documents, release.Document.Broken),
		needs&NeedsChart != 0 && in.Release == nil,
		needs&NeedsFailure != 0 && in.Err == nil,
		needs&NeedsBase != 0 && in.Base == nil,
		needs&NeedsHelm3 != 0 && in.Helm3 == nil:
		return false
	}
	return true
}

// NamespaceOf is where an object is installed, and "" for one that is not namespaced.
func (in *Input) NamespaceOf(o *manifest.Object) string {
	if kind := in.Cluster.Kind(o.Type()); kind != nil && !kind.Namespaced {
		return ""
	}
	return cmp.Or(o.Namespace, in.Namespace)
}

// Trace builds the source maps of some documents, in one render. Plain manifests have theirs already.
func (in *Input) Trace(ctx context.Context, documents ...release.Document) error {
	if in.Rendered == nil {
		return nil
	}
	var outputs []*engine.Output
	for _, d := range documents {
		outputs = append(outputs, d.Output)
	}
	return in.Rendered.Trace(ctx, outputs...)
}

// TraceTargets is Trace for the documents that some targets lie in.
func (in *Input) TraceTargets(ctx context.Context, targets ...Target) error {
	var documents []release.Document
	for _, target := range targets {
		if target.InDocument {
			documents = append(documents, in.Documents[target.Document])
		}
	}
	return in.Trace(ctx, documents...)
}

package release

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A Tool is what brings a release into its cluster.
type Tool string

// The tools. Flux runs Helm's actions. Argo CD runs `helm template`, and applies the output itself.
const (
	Helm   Tool = ""
	Flux   Tool = "Flux"
	ArgoCD Tool = "Argo CD"
)

// A Deployer is a tool, with those of its settings that change a result. Its zero value is Helm's own command.
type Deployer struct {
	Tool Tool
	// ClientSide keeps Helm 4 from server-side apply.
	ClientSide bool
	// TakesOwnership adopts an object that exists, and is not marked as the release's.
	TakesOwnership bool
	// SkipsCRDs leaves the crds folders out of an installation. CreatesCRDs has an upgrade create what is new in them, and
	// UpdatesCRDs also update the rest.
	SkipsCRDs, CreatesCRDs, UpdatesCRDs bool
	// SkippedHooks are those of HookNames that never run.
	SkippedHooks []string
	// SyncOptions and IgnoredDifferences are those of an Application.
	SyncOptions        []string
	IgnoredDifferences []IgnoredDifference
	// PostRenderer is nil unless it may change something.
	PostRenderer PostRenderer
}

// NewArgoCD returns Argo CD with an Application's defaults.
func NewArgoCD() Deployer {
	return Deployer{Tool: ArgoCD, CreatesCRDs: true, UpdatesCRDs: true, SkippedHooks: []string{"test", "test-success", "pre-rollback", "post-rollback"}}
}

const (
	// ArgoHookAnnotation makes an object a hook of Argo CD, whatever Helm's annotation says.
	ArgoHookAnnotation = "argocd.argoproj.io/hook"
	// ArgoOptionsAnnotation holds an object's own sync options.
	ArgoOptionsAnnotation = "argocd.argoproj.io/sync-options"
)

// AnnotationItems splits an annotation that holds a list with commas.
func AnnotationItems(object any, name string) (items []string) {
	for item := range strings.SplitSeq(manifest.Text(object, "metadata", "annotations", name), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// AppliesOnServer reports whether the objects are sent by server-side apply, under a major version of Helm.
func (d Deployer) AppliesOnServer(helm int) bool {
	if d.Tool == ArgoCD {
		return slices.Contains(d.SyncOptions, "ServerSideApply=true")
	}
	return helm == 4 && !d.ClientSide
}

// HasSyncOption reports whether Argo CD syncs an object with an option, such as "Replace". The object's annotation can set
// any, and can switch off only server-side apply.
func (d Deployer) HasSyncOption(o *manifest.Object, name string) bool {
	own := AnnotationItems(o.Data, ArgoOptionsAnnotation)
	if d.Tool != ArgoCD || name == "ServerSideApply" && slices.Contains(own, name+"=false") {
		return false
	}
	return slices.Contains(own, name+"=true") || slices.Contains(d.SyncOptions, name+"=true")
}

// neverSends is true of a hook that does not run.
func (d Deployer) neverSends(document Document) bool {
	if hooks := AnnotationItems(document.Data, ArgoHookAnnotation); d.Tool == ArgoCD && len(hooks) > 0 {
		return slices.Equal(hooks, []string{"Skip"})
	}
	return document.Hooks != nil && !slices.ContainsFunc(document.Hooks, func(hook string) bool { return !slices.Contains(d.SkippedHooks, hook) })
}

// An IgnoredDifference is a part of some objects that Argo CD does not compare with the cluster. Its empty texts match anything.
type IgnoredDifference struct {
	Kind, Namespace, Name string
	// Group is "" for the core group, and "*" for any.
	Group string
	Paths []fieldpath.Path
}

// IgnoresDifference reports whether Argo CD leaves a field of an object in a namespace uncompared, as it does all of a hook.
func (d Deployer) IgnoresDifference(o *manifest.Object, namespace string, path fieldpath.Path) bool {
	if d.Tool == ArgoCD && len(AnnotationItems(o.Data, ArgoHookAnnotation)) > 0 {
		return true
	}
	return slices.ContainsFunc(d.IgnoredDifferences, func(ignored IgnoredDifference) bool {
		fits := func(wanted, own string) bool { return wanted == "" || wanted == "*" || wanted == own }
		return (ignored.Group == "*" || ignored.Group == o.Group()) && fits(ignored.Kind, o.Kind) && fits(ignored.Namespace, namespace) &&
			fits(ignored.Name, o.Name) && slices.ContainsFunc(ignored.Paths, path.HasPrefix)
	})
}

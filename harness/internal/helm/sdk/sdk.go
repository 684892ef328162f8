// Package sdk puts the SDKs of Helm 3 and Helm 4 behind one interface. No other package imports them.
package sdk

import (
	"context"
	"fmt"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// Helm is one major version of Helm.
type Helm interface {
	Major() int
	// Load reads a chart folder or archive.
	Load(path string) (*Tree, error)
	// LoadFiles is Load for the files of a folder, which have been read. It does not apply an IgnoreFile.
	LoadFiles(files []*File) (*Tree, error)
	// Process applies conditions, tags, aliases and import-values to a copy of the tree.
	Process(tree *Tree, supplied map[string]any) (*Tree, error)
	// Coalesce lays the user's values over the defaults of a processed tree.
	Coalesce(tree *Tree, supplied map[string]any) (map[string]any, error)
	// Render runs the SDK's own engine, and returns each file's text. It does not stop when the context ends.
	Render(ctx context.Context, tree *Tree, top map[string]any) (map[string]string, error)
	// Sort lists the documents that Helm installs, in order, with hooks last.
	Sort(files map[string]string) ([]Manifest, error)
	// InstallOrder lists the kinds in the order of their installation.
	InstallOrder() []string

	// Capabilities makes .Capabilities. It also returns the version that a chart's kubeVersion must admit.
	Capabilities(cluster Cluster) (object any, kubeVersion string, err error)
	// ChartObject makes .Chart.
	ChartObject(tree *Tree) any
	// ToValues and FromValues convert between plain maps and the SDK's Values type, which templates can observe.
	ToValues(map[string]any) any
	FromValues(any) (map[string]any, bool)
}

// Of returns Helm 4 for that major version, and Helm 3 for any other.
func Of(major int) Helm {
	if major == 4 {
		return helm4{}
	}
	return helm3{}
}

// A Cluster is what .Capabilities says of Kubernetes.
type Cluster struct {
	KubeVersion string // as --kube-version takes it
	// Unparsed, if set, replaces KubeVersion. It need not be a version that Helm would accept.
	Unparsed    *KubeVersion
	APIVersions []string
}

// A KubeVersion is a Kubernetes version in its parts.
type KubeVersion = chartutil.KubeVersion

// A Manifest is one document, with the name of the template that wrote it.
type Manifest struct{ Name, Text string }

// A Head is the part of a document that Helm decodes in order to sort it.
type Head = releaseutil.SimpleHead

// HookAnnotation makes a document a hook.
const HookAnnotation = release.HookAnnotation

// DefaultAPIVersions are those that Helm claims with no cluster.
func DefaultAPIVersions() []string { return slices.Clone(chartutil.DefaultVersionSet) }

// IsReleaseName reports whether Helm accepts a name for a release.
func IsReleaseName(name string) bool { return chartutil.ValidateReleaseName(name) == nil }

// FilesObject makes .Files. The SDK does not export its type, so its engine runs a template that hands it over.
func FilesObject(ctx context.Context, helm Helm, files []*File) (any, error) {
	captured := map[string]any{}
	_, err := helm.Render(ctx, &Tree{
		Metadata:  &Metadata{Name: "files"},
		Files:     files,
		Templates: []*File{{Name: "capture", Data: []byte(`{{ $_ := set .Values "files" .Files }}`)}},
	}, map[string]any{"Values": captured})
	return captured["files"], err
}

// byteOrderMark is what both SDKs take off the files of a folder.
var byteOrderMark = []byte("\ufeff")

// RecoverPanic is deferred around calls of Helm's code, which panics on some charts. Those calls are shared
// between cases, and some run on goroutines of their own.
func RecoverPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("Helm's own code panics on this chart: %v", cause) //nolint:staticcheck // Helm is a name
	}
}

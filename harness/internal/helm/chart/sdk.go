package chart

import (
	"fmt"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
)

// An sdk is one major version of Helm. Both describe a chart with the same fields, so charts are kept in
// Helm 3's types, and Helm 4's are made where its SDK is called.
type sdk interface {
	load(path string) (*helmchart.Chart, error)
	// process applies conditions, tags, aliases and import-values to a copy of the tree.
	process(tree *helmchart.Chart, supplied map[string]any) (*helmchart.Chart, error)
	coalesce(tree *helmchart.Chart, supplied map[string]any) (map[string]any, error)
	// render runs the SDK's own engine.
	render(tree *helmchart.Chart, top map[string]any) (map[string]string, error)
	// sort lists the documents that Helm installs, in order, with hooks last.
	sort(files map[string]string) ([]printed, error)
	installOrder() []string

	// capabilities and chartObject make the built-in objects of those names. The string is the version
	// that a chart's kubeVersion must admit.
	capabilities(target Target) (any, string, error)
	chartObject(tree *helmchart.Chart) any
	// table and asTable convert between plain maps and the SDK's map type, which templates can observe.
	table(map[string]any) any
	asTable(any) (map[string]any, bool)
}

func sdkOf(major int) sdk {
	if major == 4 {
		return helm4{}
	}
	return helm3{}
}

// kubeVersion is the Kubernetes version of a unit test, which need not be one that parses.
func (b *TestOverrides) kubeVersion() chartutil.KubeVersion {
	return chartutil.KubeVersion{Version: "v" + b.KubeMajor + "." + b.KubeMinor + ".0", Major: b.KubeMajor, Minor: b.KubeMinor}
}

// survive is deferred around calls of the SDK, which panics on some charts. Those calls are shared between
// cases, and some run on goroutines of their own.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("Helm's own code panics on this chart: %v", cause) //nolint:staticcheck // Helm is a name
	}
}

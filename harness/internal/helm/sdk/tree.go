package sdk

import (
	"maps"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// Both versions describe a chart with the same fields. So charts are kept in Helm 3's types, and Helm 4's are
// made where its SDK is called.
type (
	// A Tree is a chart with its subcharts. Its copies share its files, so Raw[0] tells which chart one is a copy of.
	Tree = helmchart.Chart
	// A File is one file of a chart, by its name within it.
	File = helmchart.File
	// Metadata is the content of Chart.yaml.
	Metadata = helmchart.Metadata
	// A Dependency is one entry of Chart.yaml's dependencies, or of a lock.
	Dependency = helmchart.Dependency
	// A Lock is the content of Chart.lock.
	Lock = helmchart.Lock
)

const (
	// APIVersionV1 is the chart format that keeps its dependencies in requirements.yaml.
	APIVersionV1 = helmchart.APIVersionV1
	// GlobalKey holds the values that a chart shares with its subcharts.
	GlobalKey = chartutil.GlobalKey
	// TagsKey holds the tags of the charts at every depth.
	TagsKey = "tags"
)

// CopyTree copies what the SDK changes while it processes dependencies, and what templates can change.
func CopyTree(original *Tree) *Tree {
	tree := *original
	tree.Metadata = copyMetadata(original.Metadata)
	tree.SetDependencies()
	for _, sub := range original.Dependencies() {
		tree.AddDependency(CopyTree(sub))
	}
	return &tree
}

// copyMetadata leaves nothing shared. Templates can change .Chart, with functions such as sortAlpha, set and merge.
func copyMetadata(original *Metadata) *Metadata {
	metadata := *original
	metadata.Keywords = slices.Clone(metadata.Keywords)
	metadata.Sources = slices.Clone(metadata.Sources)
	metadata.Annotations = maps.Clone(metadata.Annotations)
	metadata.Maintainers = convertAll(metadata.Maintainers, func(m helmchart.Maintainer) helmchart.Maintainer { return m })
	metadata.Dependencies = convertAll(metadata.Dependencies, func(d Dependency) Dependency {
		d.Tags = slices.Clone(d.Tags)
		d.ImportValues, _ = yamldata.Copy(d.ImportValues).([]any)
		for i, imported := range d.ImportValues {
			if pair, ok := imported.(map[string]string); ok { // as the SDK rewrites them
				d.ImportValues[i] = maps.Clone(pair)
			}
		}
		return d
	})
	return &metadata
}

// Flatten lists a chart after its subcharts.
func Flatten(tree *Tree) []*Tree {
	var trees []*Tree
	for _, sub := range tree.Dependencies() {
		trees = append(trees, Flatten(sub)...)
	}
	return append(trees, tree)
}

// Conditions splits a dependency's condition as the SDK does, which keeps a space after a comma.
func Conditions(dependency *Dependency) []string {
	return strings.FieldsFunc(strings.TrimSpace(dependency.Condition), func(r rune) bool { return r == ',' })
}

// SubchartValues finds a subchart's values among those of its parent, as the SDK's engine does.
func SubchartValues(parent map[string]any, name string) map[string]any {
	found, err := chartutil.Values(parent).Table(name)
	if err != nil {
		return map[string]any{}
	}
	return found
}

// InRange reports whether a version meets a range, as in a dependency's version or a chart's kubeVersion.
func InRange(constraint, version string) bool {
	return chartutil.IsCompatibleRange(constraint, version)
}

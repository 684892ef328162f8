package chart

import (
	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	helmengine "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// helm3Version is what .Capabilities.HelmVersion says. Snapshots can hold it, so it never changes.
const helm3Version = "v3.22.1"

type helm3 struct{}

func (helm3) load(path string) (loaded *helmchart.Chart, err error) {
	defer survive(&err)
	return loader.Load(path)
}

func (helm3) process(tree *helmchart.Chart, supplied map[string]any) (_ *helmchart.Chart, err error) {
	defer survive(&err)
	tree = copyTree(tree)
	return tree, chartutil.ProcessDependenciesWithMerge(tree, supplied)
}

func (helm3) coalesce(tree *helmchart.Chart, supplied map[string]any) (_ map[string]any, err error) {
	defer survive(&err)
	return chartutil.CoalesceValues(tree, supplied)
}

func (helm3) render(tree *helmchart.Chart, top map[string]any) (map[string]string, error) {
	return helmengine.Render(tree, top)
}

func (helm3) sort(files map[string]string) (documents []printed, err error) {
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	for _, m := range manifests {
		documents = append(documents, printed{m.Name, m.Content + "\n"})
	}
	for _, hook := range hooks {
		documents = append(documents, printed{hook.Path, hook.Manifest + "\n"})
	}
	return documents, err
}

func (helm3) installOrder() []string { return releaseutil.InstallOrder }

func (helm3) capabilities(target Target) (any, string, error) {
	capabilities := &chartutil.Capabilities{APIVersions: target.APIVersions}
	capabilities.HelmVersion.Version = helm3Version
	if target.TestOverrides != nil {
		capabilities.KubeVersion = target.TestOverrides.kubeVersion()
	} else if version, err := chartutil.ParseKubeVersion(target.KubeVersion); err == nil {
		capabilities.KubeVersion = *version
	} else {
		return nil, "", err
	}
	return capabilities, capabilities.KubeVersion.String(), nil
}

func (helm3) chartObject(tree *helmchart.Chart) any {
	return struct {
		helmchart.Metadata
		IsRoot bool
	}{*copyMetadata(tree.Metadata), tree.IsRoot()}
}

func (helm3) table(table map[string]any) any { return chartutil.Values(table) }

func (helm3) asTable(data any) (map[string]any, bool) {
	table, ok := data.(chartutil.Values)
	return table, ok
}

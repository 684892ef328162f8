package sdk

import (
	"bytes"
	"context"
	"fmt"
	"path"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	helmengine "helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/releaseutil"
)

// helm3Version is what .Capabilities.HelmVersion says. Snapshots can hold it, so it never changes.
const helm3Version = "v3.22.1"

type helm3 struct{}

func (helm3) Major() int { return 3 }

func (helm3) Load(path string) (loaded *Tree, err error) {
	defer RecoverPanic(&err)
	return loader.Load(path)
}

func (helm3) LoadFiles(files []*File) (_ *Tree, err error) {
	defer RecoverPanic(&err)
	var buffered []*loader.BufferedFile
	for _, file := range files {
		if limit := loader.MaxDecompressedFileSize; int64(len(file.Data)) > limit {
			return nil, fmt.Errorf("chart file %q is larger than the maximum file size %d", path.Base(file.Name), limit)
		}
		buffered = append(buffered, &loader.BufferedFile{Name: file.Name, Data: bytes.TrimPrefix(file.Data, byteOrderMark)})
	}
	return loader.LoadFiles(buffered)
}

func (helm3) Process(tree *Tree, supplied map[string]any) (_ *Tree, err error) {
	defer RecoverPanic(&err)
	tree = CopyTree(tree)
	return tree, chartutil.ProcessDependenciesWithMerge(tree, supplied)
}

func (helm3) Coalesce(tree *Tree, supplied map[string]any) (_ map[string]any, err error) {
	defer RecoverPanic(&err)
	return chartutil.CoalesceValues(tree, supplied)
}

func (helm3) Render(_ context.Context, tree *Tree, top map[string]any) (map[string]string, error) {
	return helmengine.Render(tree, top)
}

func (helm3) Sort(files map[string]string) (documents []Manifest, err error) {
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	for _, m := range manifests {
		documents = append(documents, Manifest{m.Name, m.Content + "\n"})
	}
	for _, hook := range hooks {
		documents = append(documents, Manifest{hook.Path, hook.Manifest + "\n"})
	}
	return documents, err
}

func (helm3) InstallOrder() []string { return releaseutil.InstallOrder }

func (helm3) Capabilities(cluster Cluster) (any, string, error) {
	capabilities := &chartutil.Capabilities{APIVersions: cluster.APIVersions}
	capabilities.HelmVersion.Version = helm3Version
	if cluster.Unparsed != nil {
		capabilities.KubeVersion = *cluster.Unparsed
	} else if version, err := chartutil.ParseKubeVersion(cluster.KubeVersion); err == nil {
		capabilities.KubeVersion = *version
	} else {
		return nil, "", err
	}
	return capabilities, capabilities.KubeVersion.String(), nil
}

func (helm3) ChartObject(tree *Tree) any {
	return struct {
		Metadata
		IsRoot bool
	}{*copyMetadata(tree.Metadata), tree.IsRoot()}
}

func (helm3) ToValues(mapping map[string]any) any { return chartutil.Values(mapping) }

func (helm3) FromValues(data any) (map[string]any, bool) {
	mapping, ok := data.(chartutil.Values)
	return mapping, ok
}

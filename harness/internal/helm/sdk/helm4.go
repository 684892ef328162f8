package sdk

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	accessors "helm.sh/helm/v4/pkg/chart"
	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	helmengine "helm.sh/helm/v4/pkg/engine"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
)

// What .Capabilities.HelmVersion says. Snapshots can hold it, so it never changes.
const (
	helm4Version    = "v4.3.2"
	helm4KubeClient = "v1.37"
)

type helm4 struct{}

func (helm4) Major() int { return 4 }

func (helm4) Load(path string) (_ *Tree, err error) {
	defer RecoverPanic(&err)
	return loadedByHelm4(loader.Load(path))
}

func (helm4) LoadFiles(files []*File) (_ *Tree, err error) {
	defer RecoverPanic(&err)
	return loadedByHelm4(loader.LoadFiles(convertAll(files, func(file File) archive.BufferedFile {
		return archive.BufferedFile{Name: file.Name, Data: bytes.TrimPrefix(file.Data, byteOrderMark)}
	})))
}

func loadedByHelm4(loaded *chart4.Chart, err error) (*Tree, error) {
	if err != nil {
		return nil, err
	}
	if version := loaded.Metadata.APIVersion; version != chart4.APIVersionV1 && version != chart4.APIVersionV2 {
		return nil, fmt.Errorf("validation: chart.metadata.apiVersion is %q, and Helm 4 installs only v1 and v2", version)
	}
	return fromHelm4(loaded, func(c *chart4.Chart) Tree {
		return Tree{Raw: convertAll(c.Raw, fileFromHelm4), Templates: convertAll(c.Templates, fileFromHelm4), Files: convertAll(c.Files, fileFromHelm4), Schema: c.Schema}
	}), nil
}

func (helm4) Process(tree *Tree, supplied map[string]any) (_ *Tree, err error) {
	defer RecoverPanic(&err)
	// The SDK copies charts, so each carries a token that leads back to its files.
	originals := map[*common.File]*Tree{}
	processed := toHelm4(tree, func(c *Tree) chart4.Chart {
		token := &common.File{}
		originals[token] = c
		return chart4.Chart{Raw: []*common.File{token}}
	})
	if err := chartutil.ProcessDependencies(processed, supplied); err != nil {
		return nil, err
	}
	return fromHelm4(processed, func(c *chart4.Chart) Tree {
		original := originals[c.Raw[0]]
		return Tree{Raw: original.Raw, Templates: original.Templates, Files: original.Files, Schema: original.Schema}
	}), nil
}

func (helm4) Coalesce(tree *Tree, supplied map[string]any) (_ map[string]any, err error) {
	defer RecoverPanic(&err)
	return commonutil.CoalesceValues(toHelm4(tree, func(*Tree) chart4.Chart { return chart4.Chart{} }), supplied)
}

func (helm4) Render(ctx context.Context, tree *Tree, top map[string]any) (map[string]string, error) {
	whole := toHelm4(tree, func(c *Tree) chart4.Chart {
		return chart4.Chart{Templates: convertAll(c.Templates, fileToHelm4), Files: convertAll(c.Files, fileToHelm4)}
	})
	return helmengine.Engine{}.RenderWithContext(ctx, whole, top) // only lookup heeds the context
}

func (helm4) Sort(files map[string]string) (documents []Manifest, err error) {
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	for _, m := range manifests {
		documents = append(documents, Manifest{m.Name, m.Content + "\n"})
	}
	for _, hook := range hooks {
		documents = append(documents, Manifest{hook.Path, hook.Manifest + "\n"})
	}
	return documents, err
}

func (helm4) InstallOrder() []string { return releaseutil.InstallOrder }

func (helm4) Capabilities(cluster Cluster) (any, string, error) {
	capabilities := &common.Capabilities{APIVersions: cluster.APIVersions}
	capabilities.HelmVersion.Version, capabilities.HelmVersion.KubeClientVersion = helm4Version, helm4KubeClient
	if cluster.Unparsed != nil {
		version := cluster.Unparsed
		capabilities.KubeVersion = common.KubeVersion{Version: version.Version, Major: version.Major, Minor: version.Minor}
	} else if version, err := common.ParseKubeVersion(cluster.KubeVersion); err == nil {
		capabilities.KubeVersion = *version
	} else {
		return nil, "", err
	}
	return capabilities, capabilities.KubeVersion.String(), nil
}

func (helm4) ChartObject(tree *Tree) any {
	accessor, _ := accessors.NewAccessor(&chart4.Chart{Metadata: metadataToHelm4(copyMetadata(tree.Metadata))}) // it fails only for other types
	object := accessor.MetadataAsMap()
	object["IsRoot"] = tree.IsRoot()
	return object
}

func (helm4) ToValues(mapping map[string]any) any { return common.Values(mapping) }

func (helm4) FromValues(data any) (map[string]any, bool) {
	mapping, ok := data.(common.Values)
	return mapping, ok
}

// ClaimHelm3 makes the .Capabilities of Helm 4 give the HelmVersion of Helm 3.
func ClaimHelm3(capabilities any) {
	if four, ok := capabilities.(*common.Capabilities); ok {
		four.HelmVersion.Version, four.HelmVersion.KubeClientVersion = helm3Version, ""
	}
}

// LoadHelm4Values reads a values file as Helm 4 does, which merges all its documents.
func LoadHelm4Values(text string) (map[string]any, error) {
	return loader.LoadValues(strings.NewReader(text))
}

// toHelm4 converts a tree with its metadata and values. Files gives the rest of each chart.
func toHelm4(tree *Tree, files func(*Tree) chart4.Chart) *chart4.Chart {
	converted := files(tree)
	converted.Metadata, converted.Values = metadataToHelm4(tree.Metadata), tree.Values
	for _, sub := range tree.Dependencies() {
		converted.AddDependency(toHelm4(sub, files))
	}
	return &converted
}

func fromHelm4(tree *chart4.Chart, files func(*chart4.Chart) Tree) *Tree {
	converted := files(tree)
	converted.Metadata, converted.Values = metadataFromHelm4(tree.Metadata), tree.Values
	for _, sub := range tree.Dependencies() {
		converted.AddDependency(fromHelm4(sub, files))
	}
	return &converted
}

func metadataToHelm4(m *Metadata) *chart4.Metadata {
	return &chart4.Metadata{
		Name: m.Name, Home: m.Home, Sources: m.Sources, Version: m.Version, Description: m.Description, Keywords: m.Keywords,
		Icon: m.Icon, APIVersion: m.APIVersion, Condition: m.Condition, Tags: m.Tags, AppVersion: m.AppVersion,
		Deprecated: m.Deprecated, Annotations: m.Annotations, KubeVersion: m.KubeVersion, Type: m.Type,
		Maintainers:  convertAll(m.Maintainers, func(each helmchart.Maintainer) chart4.Maintainer { return chart4.Maintainer(each) }),
		Dependencies: convertAll(m.Dependencies, func(each Dependency) chart4.Dependency { return chart4.Dependency(each) }),
	}
}

func metadataFromHelm4(m *chart4.Metadata) *Metadata {
	return &Metadata{
		Name: m.Name, Home: m.Home, Sources: m.Sources, Version: m.Version, Description: m.Description, Keywords: m.Keywords,
		Icon: m.Icon, APIVersion: m.APIVersion, Condition: m.Condition, Tags: m.Tags, AppVersion: m.AppVersion,
		Deprecated: m.Deprecated, Annotations: m.Annotations, KubeVersion: m.KubeVersion, Type: m.Type,
		Maintainers:  convertAll(m.Maintainers, func(each chart4.Maintainer) helmchart.Maintainer { return helmchart.Maintainer(each) }),
		Dependencies: convertAll(m.Dependencies, func(each chart4.Dependency) Dependency { return Dependency(each) }),
	}
}

func fileToHelm4(f File) common.File   { return common.File{Name: f.Name, Data: f.Data} }
func fileFromHelm4(f common.File) File { return File{Name: f.Name, Data: f.Data} }

// convertAll keeps nil apart from empty, as the processing of dependencies does.
func convertAll[From, To any](all []*From, convert func(From) To) []*To {
	if all == nil {
		return nil
	}
	converted := make([]*To, len(all))
	for i, each := range all {
		converted[i] = new(convert(*each))
	}
	return converted
}

package kustomize

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A fileSystem shows a tree to the library as a whole disk, so no path leads out of it. It checks each kustomization
// before the library can act on it.
type fileSystem struct {
	// FileSystem is nil, since a build calls only the methods below.
	filesys.FileSystem
	tree    fs.FS
	folder  string
	overlay Overlay

	read       []string
	omitted    []*Refusal
	failure    error
	setsSchema bool
}

func nameOf(location string) string {
	return cmp.Or(strings.TrimPrefix(path.Clean("/"+filepath.ToSlash(location)), "/"), ".")
}

func (f *fileSystem) CleanedAbs(location string) (folder filesys.ConfirmedDir, file string, err error) {
	info, err := fs.Stat(f.tree, nameOf(location))
	if err != nil {
		return "", "", source.PathError(nameOf(location), err)
	}
	location = filepath.Join(string(filepath.Separator), nameOf(location))
	if info.IsDir() {
		return filesys.ConfirmedDir(location), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(location)), filepath.Base(location), nil
}

func (f *fileSystem) ReadFile(location string) ([]byte, error) {
	name := nameOf(location)
	if name == path.Join(f.folder, konfig.DefaultKustomizationFileName()) && FileIn(f.tree, f.folder) == "" {
		return f.prepare(name, &types.Kustomization{Resources: slices.Clone(f.overlay.Resources)})
	}
	text, err := f.readText(name)
	if err != nil || !IsKustomization(name) {
		return text, err
	}
	var k types.Kustomization
	if err := k.Unmarshal(text); err != nil {
		return nil, f.fail(&FileError{name, err})
	}
	return f.prepare(name, &k)
}

func (f *fileSystem) readText(name string) ([]byte, error) {
	data, err := fs.ReadFile(f.tree, name)
	if err != nil {
		return nil, source.PathError(name, err)
	}
	file, err := source.Decode(name, data)
	if err != nil {
		return nil, err
	}
	f.read = append(f.read, name)
	if fault := file.CheckAliases(); fault != nil && fault.Limit {
		return nil, f.fail(&FileError{name, errors.New(fault.Message)})
	}
	return []byte(file.Text), nil
}

func (f *fileSystem) fail(err error) error {
	f.failure = cmp.Or(f.failure, err)
	return err
}

// A FileError is a fault of one kustomization.
type FileError struct {
	File  string
	Cause error
}

func (e *FileError) Error() string { return e.File + ": " + e.Cause.Error() }

// prepare returns the text that the library gets for a kustomization.
func (f *fileSystem) prepare(name string, k *types.Kustomization) ([]byte, error) {
	modernize(k)
	if path.Dir(name) == f.folder {
		f.overlay.addTo(k)
	}
	k.Resources = f.withoutRemote(name, k.Resources, false)
	for i, generator := range k.ConfigMapGenerator {
		k.ConfigMapGenerator[i].FileSources = f.withoutRemote(name, generator.FileSources, true)
	}
	if refusal := f.check(name, k); refusal != nil {
		return nil, f.fail(refusal)
	}
	for _, resource := range slices.Concat(k.Resources, k.Components) {
		if _, err := fs.Stat(f.tree, nameOf(path.Join(path.Dir(name), resource))); errors.Is(err, fs.ErrNotExist) {
			return nil, f.fail(&FileError{name, errors.New(resource + " does not exist")})
		}
	}
	f.setsSchema = f.setsSchema || k.OpenAPI != nil
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	return encode(k), nil
}

func (f *fileSystem) withoutRemote(kustomization string, locations []string, areData bool) []string {
	return slices.DeleteFunc(locations, func(location string) bool {
		if isRemote(location) {
			refusal := remote(kustomization, location)
			refusal.IsData = areData
			f.omitted = append(f.omitted, refusal)
		}
		return isRemote(location)
	})
}

// modernize rewrites the deprecated fields that have an exact successor, since the library prints a warning for each.
//
//nolint:staticcheck // it is here for those fields
func modernize(k *types.Kustomization) {
	k.FixKustomization()
	var merges []types.Patch
	for _, patch := range k.PatchesStrategicMerge {
		if strings.ContainsAny(string(patch), "\n{") {
			merges = append(merges, types.Patch{Patch: string(patch)})
		} else {
			merges = append(merges, types.Patch{Path: string(patch)})
		}
	}
	k.Patches, k.PatchesStrategicMerge = append(merges, k.Patches...), nil
	if len(k.CommonLabels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: k.CommonLabels, IncludeSelectors: true})
	}
	k.CommonLabels = nil
}

// addTo edits a kustomization as Flux does.
func (o Overlay) addTo(k *types.Kustomization) {
	k.Namespace = cmp.Or(o.Namespace, k.Namespace)
	k.NamePrefix = cmp.Or(o.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(o.NameSuffix, k.NameSuffix)
	k.Patches = append(k.Patches, o.Patches...)
	k.Components = append(k.Components, o.Components...)
	for _, image := range o.Images {
		i := slices.IndexFunc(k.Images, func(own types.Image) bool { return own.Name == image.Name })
		if i < 0 {
			k.Images = append(k.Images, image)
			continue
		}
		k.Images[i].NewName = cmp.Or(image.NewName, k.Images[i].NewName)
		if image.NewTag != "" || image.Digest != "" {
			k.Images[i].NewTag, k.Images[i].Digest = image.NewTag, image.Digest
		}
	}
}

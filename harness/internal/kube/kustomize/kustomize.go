// Package kustomize builds overlays and patches objects with the kustomize library, as Flux and Argo CD do. It
// never uses the network, and never runs a plugin.
package kustomize

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// An Overlay is what Flux or Argo CD adds to a folder's kustomization. Its JSON names are Flux's.
type Overlay struct {
	Namespace  string        `json:"targetNamespace"`
	NamePrefix string        `json:"namePrefix"`
	NameSuffix string        `json:"nameSuffix"`
	Components []string      `json:"components"`
	Patches    []types.Patch `json:"patches"`
	Images     []types.Image `json:"images"`
	// Resources stand in for the kustomization of a folder that has none. They are paths from that folder.
	Resources []string `json:"-"`
}

// A PatchSpec is one item of a kustomization's patches.
type PatchSpec = types.Patch

// An Object is one of a build's output.
type Object struct {
	// Data is as in a manifest.Document.
	Data map[string]any
	// Origin names the file that holds the object, or the kustomization that generates it.
	Origin string
}

// Built is what a build has given. One that fails has no objects.
type Built struct {
	Objects []Object
	// Read names the files that the build has read, in order.
	Read []string
	// Omitted are the remote resources and files of ConfigMaps, without which the rest was built.
	Omitted []*Refusal
}

// FileIn returns the name of a folder's kustomization, or "".
func FileIn(tree fs.FS, folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := fs.Stat(tree, path.Join(folder, name)); err == nil && !info.IsDir() {
			return path.Join(folder, name)
		}
	}
	return ""
}

// IsKustomization reports whether a file has a name by which kustomize finds it.
func IsKustomization(name string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
}

// library guards kustomize, which keeps its schemas in global variables.
var library sync.Mutex

// Build builds a folder of a tree. Its error may be a *Refusal.
func Build(tree fs.FS, folder string, overlay Overlay) (built Built, err error) {
	files := &fileSystem{tree: tree, folder: folder, overlay: overlay}
	library.Lock()
	defer library.Unlock()
	defer func() {
		if cause := recover(); cause != nil { // the library panics at some malformed objects
			err = fmt.Errorf("kustomize cannot read an object: %v", cause)
		}
		if files.setsSchema {
			openapi.ResetOpenAPI()
		}
		built.Read, built.Omitted = files.read, files.omitted
	}()
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	resources, err := krusty.MakeKustomizer(options).Run(files, string(filepath.Separator)+filepath.FromSlash(folder))
	if files.failure != nil { // the library takes a file that it cannot read for an absent one
		return built, files.failure
	}
	if err != nil {
		return built, err
	}
	for _, each := range resources.Resources() {
		object, err := newObject(each, folder)
		if err != nil {
			return Built{}, err
		}
		built.Objects = append(built.Objects, object)
	}
	return built, nil
}

func newObject(r *resource.Resource, folder string) (object Object, err error) {
	origin, err := r.GetOrigin()
	if err != nil {
		return object, err
	}
	if origin != nil {
		object.Origin = path.Join(folder, filepath.ToSlash(origin.Path+origin.ConfiguredIn))
	}
	if err := r.SetOrigin(nil); err != nil {
		return object, err
	}
	object.Data, err = dataOf(&r.RNode)
	return object, err
}

func dataOf(node *yaml.RNode) (map[string]any, error) {
	text, err := node.MarshalJSON()
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", node.GetKind(), node.GetName(), err)
	}
	return manifest.FromJSON(text)
}

// Parse reads one document as kustomize does. Unlike Helm and kubectl, it takes yes and no for strings.
func Parse(text string) (map[string]any, error) {
	node, err := yaml.Parse(text)
	if err == nil {
		err = node.DeAnchor()
	}
	if err != nil {
		return nil, err
	}
	return dataOf(node)
}

func encode(data any) []byte {
	text, _ := json.Marshal(data) // it holds only what JSON can
	return text
}

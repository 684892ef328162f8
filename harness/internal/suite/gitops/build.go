package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/kustomize"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A build is the objects that one file or one kustomization gives.
type build struct {
	repository *repository
	objects    []*object
	// read holds the repository's names of the files that it has read.
	read []string
	// patches are in the order in which they most likely apply.
	patches func() []patch
	// omitted holds what it has left out, and err why it has no objects: a *Gap or a *source.Error.
	omitted []*Gap
	err     error
}

func noPatches() []patch { return nil }

var (
	manifestName = regexp.MustCompile(`\.(?:ya?ml|json)$`)
	hasKind      = regexp.MustCompile(`\bkind["']?\s*:`)
)

// readManifests reads a plain file. One that holds other YAML has no objects.
func (r *repository) readManifests(name string) *build {
	return r.parsed.Get(name, func() *build {
		b := &build{repository: r, read: []string{name}, patches: noPatches}
		file, err := r.readFile(name)
		if err != nil {
			b.err = source.Errorf(source.Place{}, "%v", err)
			return b
		}
		if !strings.Contains(file.Text, "apiVersion") || !hasKind.MatchString(file.Text) {
			return b
		}
		for _, d := range release.Plain(file.Path, file) {
			if d.Err != nil {
				b.objects, b.err = nil, source.Errorf(d.Origin(d.Err.At.Offset).At, "%s", d.Err.Message)
				return b
			}
			for _, o := range d.Objects {
				if o.Name == "" && Deploys(o.Group(), o.Kind) {
					b.objects, b.err = nil, source.Errorf(d.Origin(0).At, "the %s has no metadata.name", o.Kind)
					return b
				} else if o.Name == "" || o.Kind == "" {
					continue
				}
				data := o.Data
				if o.Group() == helmGroup && len(o.Path) == 0 { // Flux reads every file with kustomize
					if data, err = kustomize.Parse(d.File.Text); err != nil {
						b.objects, b.err = nil, source.Errorf(d.Origin(0).At, "kustomize cannot read %s: %v", o, err)
						return b
					}
				}
				b.objects = append(b.objects, newObject(data, name, b))
			}
		}
		return b
	})
}

// scan lists what Flux takes from a folder with no kustomization: the manifest files at any depth, and the folders that have
// a kustomization. It passes over charts and hidden folders.
func (r *repository) scan(t *tree, folder string) []string {
	return r.scanned.Get([2]string{t.id, folder}, func() (names []string) {
		_ = fs.WalkDir(t, folder, func(name string, entry fs.DirEntry, err error) error {
			isSkipped := name != folder && (path.Base(name)[0] == '.' || r.Skips(t.originOf(name)))
			switch {
			case err != nil: // reading it says why
				names = append(names, name)
			case !entry.IsDir():
				if !isSkipped && manifestName.MatchString(name) {
					names = append(names, name)
				}
			case isSkipped || entry.Name() == "node_modules" || t.exists(path.Join(name, "Chart.yaml")):
				return fs.SkipDir
			case kustomize.FileIn(t, name) != "":
				names = append(names, name)
				return fs.SkipDir
			}
			return nil
		})
		return names
	})
}

// isComponent is true of a folder that can be built only as a part of another.
func (r *repository) isComponent(t *tree, folder string) bool {
	name := t.originOf(kustomize.FileIn(t, folder))
	_, _ = r.readFile(name) // a build reports it
	return slices.ContainsFunc(r.documentsAt(name), func(d document) bool { return d.text("kind") == "Component" })
}

// buildFolder builds a folder as Flux does. At is where a manifest asks for that, and own gives the places of the overlay's patches.
func (r *repository) buildFolder(t *tree, folder string, overlay kustomize.Overlay, at source.Place, own func() []patch) *build {
	b := &build{repository: r}
	if kustomize.FileIn(t, folder) == "" {
		for _, name := range r.scan(t, folder) {
			if !t.isFolder(name) {
				plain := r.readManifests(t.originOf(name))
				if b.err = cmp.Or(b.err, plain.err); len(plain.objects) == 0 || path.Ext(name) == ".json" {
					continue
				}
			}
			overlay.Resources = append(overlay.Resources, source.Relative(folder, name))
		}
		if b.err != nil || len(overlay.Resources)+len(overlay.Components) == 0 {
			return b
		}
	}
	done := r.built.Get(fmt.Sprintf("%q %q %s", t.id, folder, asJSON(overlay)), func() builtFolder {
		built, err := kustomize.Build(t, folder, overlay)
		return builtFolder{built, err}
	})
	for _, name := range done.Read {
		b.read = append(b.read, t.originOf(name))
		_, _ = r.readFile(t.originOf(name)) // the library has just done so
	}
	b.patches = sync.OnceValue(func() (patches []patch) {
		for _, name := range slices.Backward(done.Read) { // a base is read after its overlay
			if kustomize.IsKustomization(name) {
				patches = append(patches, r.patchesIn(t, name)...)
			}
		}
		return append(patches, own()...)
	})
	for _, refusal := range done.Omitted {
		b.omitted = append(b.omitted, r.refuse(t, refusal, at))
	}
	for _, o := range done.Objects {
		b.objects = append(b.objects, newObject(o.Data, t.originOf(o.Origin), b))
	}
	if done.err != nil {
		b.err = r.buildError(t, folder, done, at)
	}
	return b
}

// refuse places a refusal at its text.
func (r *repository) refuse(t *tree, refusal *kustomize.Refusal, at source.Place) *Gap {
	if file := r.files[t.originOf(refusal.File)]; file != nil {
		at = source.Place{File: file, Offset: strings.Index(file.Text, refusal.Text)}
	}
	return &Gap{At: at, Message: refusal.Error(), Refused: !refusal.IsData}
}

func (r *repository) buildError(t *tree, folder string, done builtFolder, at source.Place) error {
	if refusal, ok := errors.AsType[*kustomize.Refusal](done.err); ok {
		return r.refuse(t, refusal, at)
	}
	// The library names no line, and buries the cause. The file that it has read last is the likeliest.
	for _, name := range slices.Backward(done.Read) {
		if file := r.files[t.originOf(name)]; file != nil && manifestName.MatchString(name) {
			if _, err := file.Documents(); err != nil && (strings.Contains(done.err.Error(), path.Base(name)) || kustomize.IsKustomization(name)) {
				return file.YAMLError(err)
			}
		}
	}
	if fault, ok := errors.AsType[*kustomize.FileError](done.err); ok && r.files[t.originOf(fault.File)] != nil {
		return source.Errorf(r.files[t.originOf(fault.File)].Whole(), "%v", fault.Cause)
	}
	if i := slices.IndexFunc(done.Omitted, func(each *kustomize.Refusal) bool { return !each.IsData }); i >= 0 { // a patch may be for that
		return r.refuse(t, done.Omitted[i], at)
	}
	if file := r.files[t.originOf(kustomize.FileIn(t, folder))]; at.File == nil && file != nil {
		at = file.Whole()
	}
	return source.Errorf(at, "kustomize cannot build %s: %v", folder, done.err)
}

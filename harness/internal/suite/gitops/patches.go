package gitops

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// This file finds the patch that writes a field. It only gives places, and kustomize applies the patches.

// A patch is one document of a strategic merge patch, or a list of JSON operations.
type patch struct {
	document
	// kind and name are patterns for the objects that it changes.
	kind, name string
}

func newPatches(documents []document, kind, name string, hasTarget bool) (patches []patch) {
	for _, d := range documents {
		if !hasTarget {
			kind, name = d.text("kind"), ".*"+regexp.QuoteMeta(d.text("metadata", "name"))+".*" // with any prefix and suffix
		}
		patches = append(patches, patch{d, kind, name})
	}
	return patches
}

// patchesOf reads the patches that an object has in a list.
func patchesOf(o *object, list fieldpath.Path) (patches []patch) {
	var written []struct {
		Patch  string
		Target *struct{ Kind, Name string }
	}
	_ = o.decode(list, &written) // whoever applies them reports it
	for i, each := range written {
		documents := documentsIn(each.Patch, o.locate, list.Index(i).Key("patch"))
		if each.Target == nil {
			patches = append(patches, newPatches(documents, "", "", false)...)
		} else {
			patches = append(patches, newPatches(documents, each.Target.Kind, each.Target.Name, true)...)
		}
	}
	return patches
}

// patchesIn reads those of a kustomization.
func (r *repository) patchesIn(t *tree, name string) (patches []patch) {
	for _, k := range r.documentsAt(t.originOf(name)) {
		for _, item := range slices.Concat(k.items("patchesStrategicMerge"), k.items("patches"), k.items("patchesJson6902")) {
			documents := documentsIn(item.text("patch"), item.locate, fieldpath.Keys("patch"))
			if own := item.text() + item.text("path"); strings.ContainsAny(own, "\n{") {
				documents = documentsIn(own, item.locate, nil)
			} else if own != "" {
				documents = r.documentsAt(t.originOf(nameIn(path.Dir(name), own)))
			}
			patches = append(patches, newPatches(documents, item.text("target", "kind"), item.text("target", "name"), item.node(fieldpath.Keys("target")) != nil)...)
		}
	}
	return patches
}

func (p patch) mayChange(kind string, names ...string) bool {
	matches := func(pattern, text string) bool {
		found, _ := regexp.MatchString("^(?:"+pattern+")$", text) // kustomize refuses a malformed one
		return found || pattern == ""
	}
	return matches(p.kind, kind) && slices.ContainsFunc(names, func(name string) bool { return matches(p.name, name) })
}

// find returns the part of the patch that writes a path of an object, and the rest of the path within that part.
func (p patch) find(target fieldpath.Path, data any) (part document, rest fieldpath.Path, writes bool) {
	if p.root.Kind != yaml.SequenceNode {
		rest = p.byNames(target, data)
		return p.document, rest, len(rest) == len(target) && p.node(rest) != nil
	}
	for _, operation := range slices.Backward(p.items()) {
		if depth, isAbove := pointerDepth(operation.text("path"), target); isAbove && operation.text("op") != "test" {
			return operation, fieldpath.Keys("value").Join(target[depth:]...), true
		}
	}
	return part, nil, false
}

// byNames follows a path of an object's data through the document, whose lists may hold fewer of the named items.
func (d document) byNames(target fieldpath.Path, data any) (own fieldpath.Path) {
	for _, step := range target {
		data, _ = step.Into(data)
		if item, _ := data.(map[string]any); step.IsIndex && item["name"] != nil && d.node(own) != nil {
			step.Index = slices.IndexFunc(document{d.node(own), d.at}.items(), func(each document) bool { return each.text("name") == item["name"] })
		}
		if step.Index < 0 {
			break
		}
		own = append(own, step)
	}
	return own
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// pointerDepth reports whether a JSON pointer leads to a path or above it, and counts its steps.
func pointerDepth(pointer string, target fieldpath.Path) (depth int, isAbove bool) {
	steps := strings.Split(pointer, "/")[1:]
	return len(steps), len(steps) <= len(target) && slices.EqualFunc(steps, target[:len(steps)], func(text string, step fieldpath.Step) bool {
		if step.IsIndex {
			return text == "-" || text == strconv.Itoa(step.Index)
		}
		return pointerEscapes.Replace(text) == step.Key
	})
}

package assert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// parts are the words other than kinds that the key "each" takes, with the lists of a pod's spec that they stand for.
var parts = map[string][]string{
	"container":     {"initContainers", "containers", "ephemeralContainers"},
	"mainContainer": {"containers"},
	"initContainer": {"initContainers"},
	"podSpec":       nil,
}

func readEach(node decode.Node) []string {
	words := node.Texts()
	for _, word := range words {
		if _, isPart := parts[word]; !isPart && (word == "" || !unicode.IsUpper([]rune(word)[0])) {
			node.Failf("each takes kinds, such as Deployment, and one of %v; %q is neither", slices.Sorted(maps.Keys(parts)), word)
		}
	}
	if len(words) == 0 {
		node.Failf("each names nothing")
	}
	return words
}

// expand applies the key "each": it keeps the objects of the named kinds, and replaces them with their named parts.
func expand(documents []target, words []string) []target {
	var kinds, wanted []string
	for _, word := range words {
		if _, isPart := parts[word]; isPart {
			wanted = append(wanted, word)
		} else {
			kinds = append(kinds, word)
		}
	}
	var targets []target
	for _, object := range objectsOf(documents) {
		if kinds != nil && !slices.Contains(kinds, manifest.Text(object.data, "kind")) {
			continue
		}
		if wanted == nil {
			targets = append(targets, object)
		}
		for _, word := range wanted {
			targets = append(targets, partsOf(object, parts[word])...)
		}
	}
	return targets
}

func (t target) at(path fieldpath.Path, label string) target {
	data, _ := path.Get(t.data)
	return target{Document{newContent(data), t.ID}, t.prefix.Join(path...), label}
}

// objectsOf replaces each List by its items.
func objectsOf(documents []target) []target {
	var objects []target
	for _, d := range documents {
		if !strings.HasSuffix(manifest.Text(d.data, "kind"), "List") || manifest.List(d.data, "items") == nil {
			objects = append(objects, d)
			continue
		}
		for i := range manifest.List(d.data, "items") {
			objects = append(objects, objectsOf([]target{d.at(fieldpath.Keys("items").Index(i), "")})...)
		}
	}
	return objects
}

// podSpecs says where the kinds that run pods keep the spec. Custom kinds that copy a Deployment's shape,
// such as a Rollout, are found too.
var podSpecs = []fieldpath.Path{
	fieldpath.Keys("spec", "template", "spec"),
	fieldpath.Keys("spec", "jobTemplate", "spec", "template", "spec"),
	fieldpath.Keys("template", "spec"),
}

func partsOf(object target, lists []string) []target {
	places := podSpecs
	if manifest.Text(object.data, "kind") == "Pod" {
		places = []fieldpath.Path{fieldpath.Keys("spec")}
	}
	var found []target
	for _, place := range places {
		spec, _ := place.Get(object.data)
		if lists == nil && manifest.List(spec, "containers") != nil {
			found = append(found, object.at(place, "in the pod's spec, "))
		}
		for _, list := range lists {
			for i, container := range manifest.List(spec, list) {
				found = append(found, object.at(place.Key(list).Index(i), fmt.Sprintf("in the container %q, ", manifest.Text(container, "name"))))
			}
		}
	}
	return found
}

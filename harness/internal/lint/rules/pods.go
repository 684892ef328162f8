package rules

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A pod is the spec of a Pod or of a pod template, with its labels.
type pod struct {
	part
	labels map[string]any
	// allContainers are listed once, since each case asks for them many times.
	allContainers []part
}

// pods lists the pods of an object of any built-in kind.
var pods = lint.NewObjectFact(func(o *lint.Object) (found []pod) {
	for _, spec := range structs.Of(o)["PodSpec"] {
		containers := slices.Concat(spec.items("containers"), spec.items("initContainers"))
		found = append(found, pod{spec, manifest.Map(o.Value(spec.path.Parent()), "metadata", "labels"), containers})
	}
	return found
})

// containers includes the init containers, and so the sidecars.
func (p pod) containers() []part { return slices.Clone(p.allContainers) }

// contextOf returns the securityContext whose field is in effect for a container: its own, or else the pod's.
func (p pod) contextOf(container part, field string) part {
	if own := container.child("securityContext"); own.fields[field] != nil {
		return own
	}
	return p.child("securityContext")
}

// ports lists one field, such as the name, of each port that the containers declare.
func (p pod) ports(field string) (found []string) {
	for _, container := range p.containers() {
		found = append(found, fieldOfEach(manifest.List(container.fields, "ports"), field)...)
	}
	return found
}

// isTest reports whether an object is a hook that only `helm test` runs.
func isTest(p *lint.Pass, o lint.CaseObject) bool {
	hooks := p.Documents[o.DocumentIndex].Hooks
	return hooks != nil && !slices.ContainsFunc(hooks, func(hook string) bool { return !strings.HasPrefix(hook, "test") })
}

func imagesOf(o *lint.Object) (images []string) {
	for _, container := range structs.Of(o)["Container"] {
		images = append(images, manifest.Text(container.fields, "image"))
	}
	return images
}

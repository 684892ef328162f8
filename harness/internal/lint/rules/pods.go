package rules

import (
	"slices"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A pod is the spec of a Pod or of a pod template, with its labels.
type pod struct {
	part
	labels map[string]any
}

// pods lists the pods of an object of any built-in kind.
var pods = lint.NewObjectFact(func(o *lint.Object) (found []pod) {
	for _, spec := range structs.Of(o)["PodSpec"] {
		found = append(found, pod{spec, manifest.Map(o.Value(spec.path.Parent()), "metadata", "labels")})
	}
	return found
})

// containers includes the init containers, and so the sidecars.
func (p pod) containers() []part {
	return slices.Concat(p.items("containers"), p.items("initContainers"))
}

func (p pod) portNames() (names []string) {
	for _, container := range p.containers() {
		names = append(names, fieldOfEach(manifest.List(container.fields, "ports"), "name")...)
	}
	return names
}

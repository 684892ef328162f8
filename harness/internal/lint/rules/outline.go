package rules

import (
	"cmp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A reference is one object's use of another, by name.
type reference struct {
	path                  fieldpath.Path // of the name
	kind, namespace, name string
	// part is a key of a Secret or a ConfigMap, or a port of a Service, and partPath where it is named.
	part     any
	partPath fieldpath.Path
}

// A link describes where a struct names another object. Structs are known by their schema's name, so
// each is found wherever it stands.
type link struct {
	kind       string // "" where the struct says it itself
	name, part []string
}

var links = map[string]link{
	"SecretKeySelector":                 {"Secret", []string{"name"}, []string{"key"}},
	"ConfigMapKeySelector":              {"ConfigMap", []string{"name"}, []string{"key"}},
	"SecretEnvSource":                   {"Secret", []string{"name"}, nil},
	"ConfigMapEnvSource":                {"ConfigMap", []string{"name"}, nil},
	"SecretVolumeSource":                {"Secret", []string{"secretName"}, nil},
	"ConfigMapVolumeSource":             {"ConfigMap", []string{"name"}, nil},
	"SecretProjection":                  {"Secret", []string{"name"}, nil},
	"ConfigMapProjection":               {"ConfigMap", []string{"name"}, nil},
	"PersistentVolumeClaimVolumeSource": {"PersistentVolumeClaim", []string{"claimName"}, nil},
	"PodSpec":                           {"ServiceAccount", []string{"serviceAccountName"}, nil},
	"IngressServiceBackend":             {"Service", []string{"name"}, []string{"port"}},
	"IngressBackend":                    {"Service", []string{"serviceName"}, []string{"servicePort"}},
	"ServiceReference":                  {"Service", []string{"name"}, []string{"port"}},
	"CrossVersionObjectReference":       {"", []string{"name"}, nil},
	"RoleRef":                           {"", []string{"name"}, nil},
	"Subject":                           {"", []string{"name"}, nil},
}

var linkedKinds = []string{"ServiceAccount", "Role", "ClusterRole", "Deployment", "StatefulSet", "ReplicaSet"}

// A pod is a pod or a pod template.
type pod struct {
	labels map[string]any
	spec   map[string]any
	path   fieldpath.Path // of the spec
}

// outline is what the rules across objects need of one, worked out once.
type outline struct {
	references []reference
	pods       []pod
}

var outlines = lint.NewObjectFact(func(o *lint.Object) (found outline) {
	if o.APIKind == nil || o.APIKind.CRD != nil || o.Kind == "CustomResourceDefinition" {
		return found
	}
	fieldpath.Walk(o.Data, func(path fieldpath.Path, value any) bool {
		fields, isMap := value.(map[string]any)
		if !isMap {
			return true
		}
		name := o.Schema.At(path).Name()
		if name == "PodSpec" {
			found.pods = append(found.pods, pod{manifest.Map(o.Value(path.Parent()), "metadata", "labels"), fields, slices.Clone(path)})
		}
		l, links := links[name]
		r := reference{path: path.Key(l.name...), kind: cmp.Or(l.kind, manifest.Text(fields, "kind")), name: manifest.Text(fields, l.name...)}
		if !links || r.name == "" || fields["optional"] == true || l.kind == "" && !slices.Contains(linkedKinds, r.kind) {
			return true
		}
		if r.namespace = manifest.Text(fields, "namespace"); l.part != nil {
			r.part, r.partPath = manifest.Get(fields, l.part...), path.Key(l.part...)
		}
		found.references = append(found.references, r)
		for i, item := range manifest.List(fields, "items") {
			r.part, r.partPath = manifest.Get(item, "key"), path.Key("items").Index(i).Key("key")
			found.references = append(found.references, r)
		}
		return true
	})
	slices.SortStableFunc(found.references, func(a, b reference) int { return cmp.Compare(a.path.String(), b.path.String()) })
	return found
})

// portNames lists the named ports of a pod's containers, sidecars included.
func (p pod) portNames() []string {
	var names []string
	for _, container := range slices.Concat(manifest.List(p.spec, "containers"), manifest.List(p.spec, "initContainers")) {
		names = append(names, fieldOfEach(manifest.List(container, "ports"), "name")...)
	}
	return names
}

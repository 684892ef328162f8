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

// A link describes where a struct names another object.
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

// references lists the names of other objects that an object cannot do without.
var references = lint.NewObjectFact(func(o *lint.Object) (found []reference) {
	for name, l := range links {
		for _, s := range structs.Of(o)[name] {
			found = append(found, l.referencesIn(s)...)
		}
	}
	slices.SortStableFunc(found, func(a, b reference) int { return cmp.Compare(a.path.String(), b.path.String()) })
	return found
})

// referencesIn gives a struct's reference, and another for each key that it lists under items.
func (l link) referencesIn(s part) []reference {
	r := reference{
		path: s.path.Key(l.name...), name: manifest.Text(s.fields, l.name...),
		kind: cmp.Or(l.kind, manifest.Text(s.fields, "kind")), namespace: manifest.Text(s.fields, "namespace"),
	}
	if r.name == "" || s.fields["optional"] == true || l.kind == "" && !slices.Contains(linkedKinds, r.kind) {
		return nil
	}
	if l.part != nil {
		r.part, r.partPath = manifest.Get(s.fields, l.part...), s.path.Key(l.part...)
	}
	found := []reference{r}
	for _, item := range s.items("items") {
		r.part, r.partPath = item.fields["key"], item.path.Key("key")
		found = append(found, r)
	}
	return found
}

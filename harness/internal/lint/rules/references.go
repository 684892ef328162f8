package rules

import (
	"cmp"
	"fmt"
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

// A resolvedReference is a reference, with the object that it leads to in one case.
type resolvedReference struct {
	reference
	from lint.CaseObject
	// targetNamespace is where it looks, and target is nil if nothing is there.
	targetNamespace string
	target          *lint.CaseObject
}

var resolvedReferences = lint.NewCaseFact(func(p *lint.Pass) (resolved []resolvedReference) {
	for _, o := range p.Objects() {
		for _, r := range references.Of(o.Object) {
			namespace := cmp.Or(r.namespace, o.Namespace, p.Namespace)
			resolved = append(resolved, resolvedReference{r, o, namespace, findObject(p, r.kind, namespace, r.name)})
		}
	}
	return resolved
})

func findObject(p *lint.Pass, kind, namespace, name string) *lint.CaseObject {
	objects := p.Objects()
	for i, o := range objects {
		if o.Kind == kind && o.Name == name && slices.Contains([]string{namespace, ""}, p.NamespaceOf(o.Object.Object)) {
			return &objects[i]
		}
	}
	return nil
}

// objectAt returns the object that a target lies in.
func objectAt(p *lint.Pass, at lint.Target) lint.CaseObject {
	objects := p.Objects()
	return objects[slices.IndexFunc(objects, func(o lint.CaseObject) bool { return o.Object.Object == at.Object })]
}

// requirePart reports a key or a port that the target lacks, and returns that finding or nil. A target with none at all
// is filled in later.
func (r resolvedReference) requirePart(p *lint.Pass, noun string, wanted any, have []string) *lint.Finding {
	if wanted == nil || len(have) == 0 || slices.Contains(have, fmt.Sprint(wanted)) {
		return nil
	}
	return p.ReportField(r.from, r.partPath, fmt.Sprintf("names the %s %s, which %s does not have,", noun, show(wanted), r.target), choices("It has", have, ""))
}

package gitops

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// An object is a manifest as it would reach its cluster.
type object struct {
	identity
	data map[string]any
	// written is the data before variables were put in.
	written map[string]any
	// origin names the file that holds it, or the kustomization that generates it. A stand-in has none, and no build.
	origin string
	build  *build
	// variables are those of the Kustomization that applies it, or nil.
	variables *variables
	// inherited are those of the Kustomizations above, the nearest first.
	inherited []*variables
	// isNamed says that the user has named its file, and that no Kustomization or Application leads to it.
	isNamed bool
	// overridden is its locator, if a file that no build has read has changed it.
	overridden locator
}

// An identity is the same for two manifests of one live object.
type identity struct {
	// remote names the cluster, unless it is the one in which the tool runs.
	remote                       string
	group, kind, namespace, name string
}

const (
	argoGroup       = "argoproj.io"
	helmGroup       = "helm.toolkit.fluxcd.io"
	kustomizeGroup  = "kustomize.toolkit.fluxcd.io"
	sourceGroup     = "source.toolkit.fluxcd.io"
	extensionsGroup = "source.extensions.fluxcd.io"
)

func newObject(data map[string]any, origin string, from *build) *object {
	o := &object{written: data, origin: origin, build: from}
	o.setData(data)
	return o
}

func (o *object) setData(data map[string]any) {
	parsed := manifest.Object{APIVersion: manifest.Text(data, "apiVersion")}
	o.data, o.group, o.kind = data, parsed.Group(), manifest.Text(data, "kind")
	o.name, o.namespace = o.text("metadata", "name"), o.text("metadata", "namespace")
	if o.group == argoGroup {
		o.namespace = cmp.Or(o.namespace, "argocd")
	}
	o.namespace = cmp.Or(o.namespace, "default")
}

func (o *object) text(keys ...string) string { return manifest.Text(o.data, keys...) }

func (o *object) is(group, kind string) bool { return o.group == group && o.kind == kind }

func (id identity) String() string { return fmt.Sprintf("%s %s/%s", id.kind, id.namespace, id.name) }

// Deploys is true of the kinds that install a chart, or apply other objects.
func Deploys(group, kind string) bool {
	return slices.Contains([][2]string{
		{helmGroup, "HelmRelease"}, {kustomizeGroup, "Kustomization"}, {"fluxcd.controlplane.io", "ResourceSet"},
		{argoGroup, "Application"}, {argoGroup, "ApplicationSet"},
	}, [2]string{group, kind})
}

func (o *object) deploys() bool { return Deploys(o.group, o.kind) }

// meantKind corrects a misspelt kind that would deploy something, and is "" for any other. Each group of Flux has only one.
func (o *object) meantKind() string {
	meant := map[string]string{helmGroup: "HelmRelease", kustomizeGroup: "Kustomization"}[o.group]
	if o.group == argoGroup && strings.HasPrefix(strings.ToLower(norm.NFKC.String(o.kind)), "appl") {
		meant = "Application"
	}
	if o.deploys() {
		return ""
	}
	return meant
}

// at is the place of the entry below some keys.
func (o *object) at(keys ...string) source.Place { return o.locate(fieldpath.Keys(keys...), 0) }

// decode reads a part of the object into a struct. Its error is a *source.Error.
func (o *object) decode(path fieldpath.Path, into any) error {
	data, _ := path.Get(o.data)
	err := json.Unmarshal(asJSON(data), into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		kind, _, _ := strings.Cut(wrong.Value, " ")
		if below, found := findField(data, strings.Split(wrong.Field, "."), kind); found {
			path = path.Join(below...)
		}
		if gaps := o.gapsBelow(path); len(gaps) > 0 {
			return &gaps[0]
		}
		return source.Errorf(o.locate(path, 0), "%s must be %s in %s", path, describeType(wrong.Type), o.identity)
	}
	if err != nil {
		return source.Errorf(o.locate(path, 0), "%v", err)
	}
	return nil
}

// findField looks for a value of one of JSON's kinds below some names of Go's fields, which tell no index and no key of a map.
func findField(data any, fields []string, kind string) (found fieldpath.Path, exists bool) {
	kinds := map[string]string{"a string": "string", "a number": "number", "a boolean": "bool", "a list": "array", "a map": "object"}
	names := func(step fieldpath.Step, fields ...string) bool {
		return slices.ContainsFunc(fields, func(field string) bool { return strings.EqualFold(step.Key, field) })
	}
	fieldpath.Walk(data, func(path fieldpath.Path, value any) bool {
		last := slices.IndexFunc(path, func(step fieldpath.Step) bool { return names(step, fields[len(fields)-1]) })
		if last < 0 { // an embedded struct has a name, and no key
			return len(path) == 0 || path.Last().IsIndex || names(path.Last(), fields...)
		}
		if kinds[values.Describe(value)] == kind && (!exists || path.String() < found.String()) {
			found, exists = slices.Clone(path), true
		}
		return true
	})
	return found, exists
}

func describeType(t reflect.Type) string {
	names := map[reflect.Kind]string{reflect.String: "a string", reflect.Bool: "a boolean", reflect.Slice: "a list", reflect.Map: "a map", reflect.Struct: "a map"}
	return cmp.Or(names[t.Kind()], "a number")
}

func asJSON(data any) []byte {
	text, _ := json.Marshal(data) // it holds only what JSON can
	return text
}

// newRelease starts one for the object.
func (o *object) newRelease() *Release {
	r := &Release{Kind: o.kind, Namespace: o.namespace, Name: o.name, Remote: o.remote, Destination: o.remote, At: o.at("metadata", "name")}
	r.addToDigest(o.data["spec"])
	return r
}

func (r *Release) addToDigest(data any) {
	r.Digest = fmt.Sprintf("%x", sha256.Sum256(append(asJSON(data), r.Digest...)))
}

// A reference names another object.
type reference struct {
	Kind, Name, Namespace string
}

// resolve gives the identity that one of the object's references has.
func (o *object) resolve(group string, to reference) identity {
	return identity{o.remote, group, to.Kind, cmp.Or(to.Namespace, o.namespace), to.Name}
}

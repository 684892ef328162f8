package charttest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
)

// An Object is one rendered Kubernetes object. Its methods take the paths of a config's assertions:
//
//	spec.ports[0].nodePort
//	metadata.labels["app.kubernetes.io/name"]
//	spec.template.spec.containers[?(@.name == "app")].image
//	spec.template.spec.containers[*].image
//	data["config.yaml"][fromYaml].server.port
//	data["config.json"][b64dec][fromJson].user
//
// A path that is malformed ends the test, and so does one that leads into a string which cannot be decoded.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	// Source is the template, as Helm writes it after "# Source:".
	Source string

	t testing.TB
	// data is shared with other renders, so only copies leave the package.
	data map[string]any
}

func objectsOf(t testing.TB, d release.Document) (objects []Object) {
	for _, o := range d.Objects {
		objects = append(objects, Object{
			APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Source: d.Output.Template.Name,
			t: t, data: o.Data,
		})
	}
	return objects
}

func (o Object) find(path string) (found []assert.Found, instead string) {
	o.t.Helper()
	found, instead, err := assert.KubernetesContent(o.data).Find(path)
	if err != nil {
		o.t.Fatalf("%s %s: %v", o.Kind, o.Name, err)
	}
	return found, instead
}

func (o Object) findSome(path string) []assert.Found {
	o.t.Helper()
	found, instead := o.find(path)
	if len(found) == 0 {
		o.t.Fatalf("%s %s has no %s: %s", o.Kind, o.Name, path, instead)
	}
	return found
}

// Has reports whether a path finds any value. Null is one.
func (o Object) Has(path string) bool {
	o.t.Helper()
	found, _ := o.find(path)
	return len(found) > 0
}

// Get returns the value at a path, and ends the test unless there is exactly one. Whole numbers are of type int,
// other numbers float64, lists []any and maps map[string]any.
func (o Object) Get(path string) any {
	o.t.Helper()
	found := o.findSome(path)
	if len(found) > 1 {
		var paths []string
		for _, each := range found {
			paths = append(paths, each.Path)
		}
		o.t.Fatalf("%s finds %d values in %s %s, which GetAll would return: %s", path, len(found), o.Kind, o.Name, strings.Join(paths, ", "))
	}
	return found[0].Value
}

// GetAll returns every value that a path finds, with the types of Get. A list's items keep their order, and a map's
// values are sorted by key. It ends the test if there is none, since a loop over them would check nothing.
func (o Object) GetAll(path string) []any {
	o.t.Helper()
	var values []any
	for _, each := range o.findSome(path) {
		values = append(values, each.Value)
	}
	return values
}

// Decode fills a typed value, such as an *appsv1.Deployment, through its JSON tags.
func (o Object) Decode(into any) {
	o.t.Helper()
	text, err := json.Marshal(o.data)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		o.t.Fatalf("%s %s: %v", o.Kind, o.Name, err)
	}
}

package charttest

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/hook"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// An Object is one rendered Kubernetes object.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	// Source is the template, as Helm writes it after "# Source:".
	Source string

	t    testing.TB
	data map[string]any
}

// Objects are a chart's output, in Helm's order of installation.
type Objects struct {
	t    testing.TB
	list []Object
}

// Render renders a chart as `chartrig render` does, and ends the test if Helm would fail. Of the options,
// those apply that say how a chart is installed, such as Values, Set and KubeVersion.
func Render(t testing.TB, chart string, options harness.Options) Objects {
	t.Helper()
	disableCache(t)
	runOptions := hook.RunOptions(options)
	if err := run.CheckDependencies(runOptions, []string{chart}); err != nil {
		t.Fatal(err)
	}
	rendering, err := check.Render(t.Context(), chart, runOptions)
	if err != nil {
		t.Fatal(err)
	}
	if rendering.Status == result.Failed {
		t.Fatal("\n" + report.Details(rendering.Result, report.TextOptions{}))
	}
	objects := Objects{t: t}
	for _, d := range rendering.Documents {
		for _, o := range d.Objects {
			objects.list = append(objects.list, Object{o.APIVersion, o.Kind, o.Namespace, o.Name, d.Output.Template.Name, t, o.Data})
		}
	}
	return objects
}

// All lists the objects of a kind, or with "" every object.
func (objects Objects) All(kind string) []Object {
	var found []Object
	for _, o := range objects.list {
		if kind == "" || o.Kind == kind {
			found = append(found, o)
		}
	}
	return found
}

// One returns the object with a kind and a name, and ends the test unless there is exactly one.
// The name "" matches any.
func (objects Objects) One(kind, name string) Object {
	objects.t.Helper()
	var found []Object
	var all []string
	for _, o := range objects.list {
		if all = append(all, o.Kind+"/"+o.Name); o.Kind == kind && (name == "" || o.Name == name) {
			found = append(found, o)
		}
	}
	if len(found) != 1 {
		objects.t.Fatalf("%d objects match %s/%s; the chart rendered: %s", len(found), kind, name, strings.Join(all, ", "))
	}
	return found[0]
}

func (o Object) lookup(path string) (any, bool) {
	o.t.Helper()
	parsed, err := fieldpath.Parse(path)
	if err != nil {
		o.t.Fatal(err)
	}
	return parsed.Get(o.data)
}

// Has reports whether a path such as spec.ports[0].nodePort exists. One that holds null does.
func (o Object) Has(path string) bool {
	o.t.Helper()
	_, exists := o.lookup(path)
	return exists
}

// Get returns the value at a path, and ends the test if there is none. Whole numbers are of type int,
// other numbers float64, lists []any and maps map[string]any.
func (o Object) Get(path string) any {
	o.t.Helper()
	value, exists := o.lookup(path)
	if !exists {
		o.t.Fatalf("%s %s has no %s", o.Kind, o.Name, path)
	}
	return withGoNumbers(value)
}

func withGoNumbers(data any) any {
	switch data := data.(type) {
	case json.Number:
		if whole, err := data.Int64(); err == nil {
			return int(whole)
		}
		number, _ := data.Float64() // it was written from one
		return number
	case []any:
		list := make([]any, len(data))
		for i, item := range data {
			list[i] = withGoNumbers(item)
		}
		return list
	case map[string]any:
		mapping := make(map[string]any, len(data))
		for key, value := range data {
			mapping[key] = withGoNumbers(value)
		}
		return mapping
	}
	return data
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

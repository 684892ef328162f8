package charttest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness"
	"github.com/chartrig/chartrig/harness/internal/assert"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/hook"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// Objects are a chart's output, in Helm's order of installation. A query that fails ends the test that rendered
// them, so a subtest renders its own.
type Objects struct {
	r *rendering
}

// rendered ends the test if there is no output, in which any object would seem to be absent.
func (objects Objects) rendered() *release.Rendered {
	objects.r.t.Helper()
	if objects.r.outcome.Broken {
		objects.r.fatal()
	}
	return objects.r.input.Rendered
}

// All lists the objects of a kind, or with "" every object.
func (objects Objects) All(kind string) []Object {
	if objects.r == nil {
		return nil
	}
	objects.r.t.Helper()
	var found []Object
	for _, d := range objects.rendered().Documents {
		found = append(found, objectsOf(objects.r.t, d)...)
	}
	return slices.DeleteFunc(found, func(o Object) bool { return kind != "" && o.Kind != kind })
}

// One returns the object with a kind and a name, and ends the test unless there is exactly one.
// The name "" matches any.
func (objects Objects) One(kind, name string) Object {
	objects.r.t.Helper()
	var found []Object
	var all []string
	for _, o := range objects.All("") {
		all = append(all, o.Kind+"/"+o.Name)
		if o.Kind == kind && (name == "" || o.Name == name) {
			found = append(found, o)
		}
	}
	if len(found) != 1 {
		objects.r.t.Fatalf("%d objects match %s/%s; the chart rendered: %s", len(found), kind, name, cmp.Or(strings.Join(all, ", "), "nothing"))
	}
	return found[0]
}

// From lists the objects that one template wrote, which may be none. The name is that of `helm template --show-only`,
// and templates/ may be left out. It can also name a file in crds/. The test ends if the render has no such file.
func (objects Objects) From(template string) []Object {
	objects.r.t.Helper()
	output := objects.output(template)
	var found []Object
	for _, d := range objects.r.input.Documents {
		if d.Output.Template.Name == output.Template.Name {
			found = append(found, objectsOf(objects.r.t, d)...)
		}
	}
	return found
}

// Text returns all that one template wrote, such as "NOTES.txt". The name is as for From. With "" it returns what
// `helm template` prints.
func (objects Objects) Text(template string) string {
	objects.r.t.Helper()
	if template != "" {
		return objects.output(template).Text
	}
	text, _ := objects.rendered().Print(release.PrintOptions{}) // only a choice of templates can fail
	return text
}

func (objects Objects) output(template string) *engine.Output {
	objects.r.t.Helper()
	outputs := map[string]*engine.Output{}
	for _, output := range objects.rendered().Outputs {
		outputs[release.BelowRoot(output.Template.Name)] = output
	}
	for _, d := range objects.r.input.Documents { // for the files in crds/
		outputs[release.BelowRoot(d.Output.Template.Name)] = d.Output
	}
	name := assert.TemplateName(template)
	if outputs[name] == nil {
		known := slices.Sorted(maps.Keys(outputs))
		objects.r.t.Fatalf("the render has no %s%s", name, cmp.Or(spelling.Suggest(name, known), "; it has "+strings.Join(known, ", ")))
	}
	return outputs[name]
}

// Findings applies the built-in rules and Options.Rules to the render, as `chartrig check` does. The list includes
// notes and ignored findings, and none of them fails the test. Kinds that have no schema are logged.
func (objects Objects) Findings() []harness.Finding {
	r := objects.r
	r.t.Helper()
	objects.rendered()
	o, _ := r.runner.Evaluate(r.t.Context(), run.Case{Case: r.outcome.Case})
	judged := r.resultOf(o)
	logNotValidated(r.t, judged)
	return hook.PublicResult(judged).(*harness.Result).Findings
}

package rules

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// HiddenObject is for an object that only a test of .Capabilities keeps out of a case.
var HiddenObject = &lint.Rule{
	ID: "hidden-object", Severity: result.Note,
	Summary: "The values enable an object, and a test of .Capabilities leaves it out",
	Doc: "The case does not say that the cluster serves the custom API, so the object is neither checked nor stored. " +
		"The hint names the --api-versions that show it. An API whose name the template computes is not found.",
	Needs:   lint.NeedsRender,
	Release: checkHiddenObjects,
	Example: `
-- values.yaml --
monitor: true
-- faulty/templates/monitor.yaml --
{{- if and .Values.monitor (.Capabilities.APIVersions.Has "example.com/v1") }} # want hidden-object example.com/v1
apiVersion: example.com/v1
kind: Monitor
metadata: {name: app}
{{- end }}
-- fixed/templates/monitor.yaml --
{{- if .Values.monitor }}
apiVersion: example.com/v1
kind: Monitor
metadata: {name: app}
{{- end }}
`,
}

// quotedAPI matches "group/version" and "group/version/Kind", for a group with a dot.
var quotedAPI = regexp.MustCompile(`"([a-z0-9-]+(?:\.[a-z0-9-]+)+/v\d\w*(?:/\w+)?)"`)

func groupOfAPI(api string) string {
	group, _, _ := strings.Cut(api, "/")
	return group
}

// testedAPIs holds, for each file of a chart, the APIs of the groups that it names and that some template tests for.
// The test may be in a helper, or go through one such as common.capabilities.apiVersions.has.
var testedAPIs = lint.NewSharedFact(func(c *chart.Chart) map[*source.File][]string {
	files := slices.Concat(c.Sources())
	var apis []string
	for _, file := range files {
		if !strings.Contains(file.Text, "Versions") {
			continue
		}
		for line := range strings.Lines(file.Text) {
			if strings.Contains(line, "APIVersions") || strings.Contains(line, "apiVersions") {
				for _, match := range quotedAPI.FindAllStringSubmatch(line, -1) {
					apis = append(apis, match[1])
				}
			}
		}
	}
	slices.Sort(apis)
	byFile := map[*source.File][]string{}
	for _, api := range slices.Compact(apis) {
		for _, file := range files {
			if strings.Contains(file.Text, groupOfAPI(api)+"/") {
				byFile[file] = append(byFile[file], api)
			}
		}
	}
	return byFile
})

// checkHiddenObjects runs only the files that name an absent custom API again, and mostly just once.
func checkHiddenObjects(p *lint.Pass) {
	tested := testedAPIs.Of(p, p.Release.Chart)
	absent := map[*engine.Output][]string{}
	var files []*engine.Output
	var all []string
	for _, output := range p.Rendered.Outputs {
		apis := slices.DeleteFunc(slices.Clone(tested[output.Template.File]), func(api string) bool {
			return p.Cluster.BuiltIn(groupOfAPI(api)+"/v1") || slices.Contains(p.Target.APIVersions, api)
		})
		if len(apis) > 0 && path.Base(output.Template.Name) != "NOTES.txt" {
			absent[output] = apis
			files = append(files, output)
			all = append(all, apis...)
		}
	}
	if len(files) == 0 {
		return
	}
	if shown, rendered := shownBy(p, all, files...); rendered && len(shown) == 0 {
		return
	}
	for _, file := range files {
		reportHiddenObjects(p, file, absent[file])
	}
}

// shownBy lists the objects that some files would add to the case under further APIs, and reports whether they render.
func shownBy(p *lint.Pass, apis []string, files ...*engine.Output) ([]*manifest.Object, bool) {
	objects, err := p.Rendered.ObjectsWithAPIs(p.Context, apis, files...)
	present := release.Objects(p.Documents)
	return slices.DeleteFunc(objects, func(o *manifest.Object) bool {
		return slices.ContainsFunc(present, func(other *manifest.Object) bool { return other.Kind == o.Kind && other.Name == o.Name })
	}), err == nil
}

func reportHiddenObjects(p *lint.Pass, output *engine.Output, apis []string) {
	shown, _ := shownBy(p, apis, output)
	if len(shown) == 0 {
		return
	}
	for _, api := range slices.Backward(slices.Clone(apis)) {
		if fewer := slices.DeleteFunc(slices.Clone(apis), func(other string) bool { return other == api }); len(fewer) > 0 {
			if still, _ := shownBy(p, fewer, output); len(still) == len(shown) {
				apis = fewer
			}
		}
	}
	subject := shown[0].String() + " is"
	if len(shown) > 1 {
		subject = fmt.Sprintf("%s and %d more are", shown[0], len(shown)-1)
	}
	file := output.Template.File
	p.Report(lint.Finding{
		At:      lint.Target{Place: source.Place{File: file, Offset: strings.Index(file.Text, groupOfAPI(apis[0])+"/")}, Template: output.Template.Name},
		Message: fmt.Sprintf("%s left out, since .Capabilities lacks %s", subject, strings.Join(apis, " and ")),
		Hint:    fmt.Sprintf("To check it, pass --api-versions %s, or list that under apiVersions in the config.", strings.Join(apis, ",")),
	})
}

package rules

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// The rules for a name that leads nowhere.
var (
	MissingObject = &lint.Rule{
		ID: "missing-object", Severity: result.Warning,
		Summary: "An object names another that the release was meant to provide and does not",
		Doc: "This covers Secrets, ConfigMaps, claims, ServiceAccounts, roles, Ingress and webhook backends, and autoscaler targets. " +
			"The name must be built from the release's. A name that comes from the values is the user's to supply, and one that a Job or a custom resource mentions may be created later.",
		Example: example("missing-object"),
		Needs:   lint.NeedsRender,
		Release: checkMissingObjects,
	}
	MissingKey = &lint.Rule{
		ID: "missing-key", Severity: result.Warning,
		Summary: "A pod reads a key that the release's Secret or ConfigMap does not have",
		Doc:     "The pod never starts. An optional key is left alone, and so is an object with no data at all, which something fills in later.",
		Example: example("missing-key"),
		Needs:   lint.NeedsObjects,
		Release: checkMissingKeys,
	}
)

// A resolvedReference is a reference, with the object that it leads to in one case.
type resolvedReference struct {
	reference
	from lint.CaseObject
	// targetNamespace is where it looks, and target is nil if nothing is there.
	targetNamespace string
	target          *lint.Object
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

func findObject(p *lint.Pass, kind, namespace, name string) *lint.Object {
	for _, o := range p.Objects() {
		if o.Kind == kind && o.Name == name && slices.Contains([]string{namespace, ""}, p.NamespaceOf(o.Object.Object)) {
			return o.Object
		}
	}
	return nil
}

func checkMissingObjects(p *lint.Pass) {
	type missing struct {
		from       lint.CaseObject
		kind, name string
	}
	reported := map[missing]bool{}
	for _, r := range resolvedReferences.Of(p) {
		key := missing{r.from, r.kind, r.name}
		if r.target == nil && !reported[key] && meantToProvide(p, r.reference, r.targetNamespace) {
			reported[key] = true
			p.ReportField(r.from, r.path, fmt.Sprintf("names the %s %s, which the release does not have,", r.kind, r.name), namesOfKind(p, r.kind))
		}
	}
}

func checkMissingKeys(p *lint.Pass) {
	for _, r := range resolvedReferences.Of(p) {
		if r.target == nil || r.part == nil || r.kind == "Service" || r.target.Text("type") == "kubernetes.io/service-account-token" {
			continue
		}
		var have []string
		for _, field := range []string{"data", "stringData", "binaryData"} {
			have = slices.AppendSeq(have, maps.Keys(manifest.Map(r.target.Data, field)))
		}
		r.requirePart(p, "key", r.part, have)
	}
}

// requirePart reports a key or a port that the target lacks. A target with none at all is filled in later.
func (r resolvedReference) requirePart(p *lint.Pass, noun string, wanted any, have []string) {
	if wanted != nil && len(have) > 0 && !slices.Contains(have, fmt.Sprint(wanted)) {
		p.ReportField(r.from, r.partPath, fmt.Sprintf("names the %s %s, which %s does not have,", noun, show(wanted), r.target), choices("It has", have, ""))
	}
}

func namesOfKind(p *lint.Pass, kind string) string {
	var names []string
	for _, o := range p.Objects() {
		if o.Kind == kind {
			names = append(names, o.Name)
		}
	}
	return choices("The release has", names, "The release has no "+kind+" with these values.")
}

// isOwnName reports whether a name or a label's value is built from the release's name.
func isOwnName(p *lint.Pass, name string) bool {
	stems := []string{p.Rendered.Target.Name}
	if override := manifest.Text(p.Release.Supplied, "fullnameOverride"); override != "" {
		stems = append(stems, override)
	}
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains("-"+name+"-", "-"+stem+"-") })
}

func meantToProvide(p *lint.Pass, r reference, namespace string) bool {
	if !isOwnName(p, r.name) || namespace != p.Namespace && r.namespace != "" || isFromValues(p, r.name) {
		return false
	}
	if r.kind != "Secret" && r.kind != "ConfigMap" && r.kind != "Service" && r.kind != "PersistentVolumeClaim" {
		return true
	}
	// Jobs, init containers and operators create these at run time, and must know the name to do so.
	return !slices.ContainsFunc(p.Objects(), func(o lint.CaseObject) bool {
		if startsPods(o) && strings.Contains(r.name, o.Name) {
			return true
		}
		// A CRD's text is too long to search for every case.
		return (o.Kind == "CustomResourceDefinition" || strings.Contains(o.Document.File.Text, r.name)) && slices.ContainsFunc(texts.Of(o.Object), func(t text) bool {
			return holdsName(t.text, r.name) && mayCreate(o.Object, t.path)
		})
	})
}

var nameWord = regexp.MustCompile(`[a-z0-9][a-z0-9-]*`)

// holdsName reports whether a name stands in a text as a word of its own.
func holdsName(text, name string) bool {
	return text == name || strings.Contains(text, name) && slices.Contains(nameWord.FindAllString(text, -1), name)
}

// mayCreate reports whether a name at this place could be an instruction to create the object.
func mayCreate(o *lint.Object, path fieldpath.Path) bool {
	for _, step := range path {
		if slices.Contains([]string{"annotations", "args", "command", "data", "stringData", "resourceNames", "value", "tls"}, step.Key) {
			return true
		}
	}
	return (o.APIKind == nil || o.APIKind.CRD != nil) && (path[0].Key != "metadata" || path.Last().Key == "name")
}

// isFromValues reports whether the user wrote a name, as it is or as a template.
func isFromValues(p *lint.Pass, name string) (found bool) {
	look := func(data any, templates bool) {
		fieldpath.Walk(data, func(path fieldpath.Path, value any) bool {
			text, _ := value.(string)
			if i := strings.LastIndex(text, "}}"); i >= 0 && templates {
				ending := strings.Trim(text[i+len("}}"):], "\"' \n")
				found = found || strings.HasSuffix(name, ending) && (ending != "" || !strings.Contains(text, "\n"))
			}
			found = found || path.Last().Key != "fullnameOverride" && holdsName(text, name)
			return !found
		})
	}
	look(p.Release.Supplied, true)
	for _, defaults := range p.Release.Defaults() {
		look(defaults.Data, false)
	}
	return found
}

package rules

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// The rules for a name that leads nowhere.
var (
	MissingObject = &Rule{
		ID: "missing-object", Severity: result.Warning,
		Summary: "An object names another that the release was meant to provide and does not",
		Doc: "This covers Secrets, ConfigMaps, claims, ServiceAccounts, roles, Ingress and webhook backends, and autoscaler targets. " +
			"The name must be built from the release's. A name that comes from the values is the user's to supply, and one that a Job or a custom resource mentions may be created later.",
	}
	MissingKey = &Rule{
		ID: "missing-key", Severity: result.Warning,
		Summary: "A pod reads a key that the release's Secret or ConfigMap does not have",
		Doc:     "The pod never starts. An optional key is left alone, and so is an object with no data at all, which something fills in later.",
	}
	MissingPort = &Rule{
		ID: "missing-port", Severity: result.Warning,
		Summary: "A port is named that its target does not have",
		Doc:     "This covers a Service's targetPort, a probe, an Ingress or webhook backend, and a monitor's endpoint. Traffic goes nowhere, and nothing reports it.",
	}
)

func (p *releasePass) find(kind, namespace, name string) *manifest.Object {
	for _, o := range p.objects {
		if o.Kind == kind && o.Name == name && (p.namespaceOf(o) == namespace || p.namespaceOf(o) == "") {
			return o
		}
	}
	return nil
}

func checkReferences(p *releasePass) {
	p.eachObject(func(i int, o *manifest.Object) {
		var missing []string
		for _, r := range p.objectPass(o).outline().references {
			namespace := cmp.Or(r.namespace, o.Namespace, p.Namespace)
			if target := p.find(r.kind, namespace, r.name); target != nil {
				p.checkPart(i, o, r, target)
			} else if !slices.Contains(missing, r.kind+r.name) && p.meantToProvide(r, namespace) {
				missing = append(missing, r.kind+r.name)
				p.add(i, Finding{
					Rule: MissingObject, Object: o, Path: r.path, Hint: p.namesOfKind(r.kind),
					Message: fmt.Sprintf("%s names the %s %s, which the release does not have, in %s", r.path, r.kind, r.name, o),
				})
			}
		}
	})
}

func (p *releasePass) namesOfKind(kind string) string {
	var names []string
	for _, o := range p.objects {
		if o.Kind == kind {
			names = append(names, o.Name)
		}
	}
	return choices("The release has", names, "The release has no "+kind+" with these values.")
}

func choices(lead string, names []string, none string) string {
	const most = 6
	switch names = slices.Compact(slices.Sorted(slices.Values(names))); {
	case len(names) == 0:
		return none
	case len(names) > most:
		return fmt.Sprintf("%s %s and %d more.", lead, strings.Join(names[:most], ", "), len(names)-most)
	}
	return fmt.Sprintf("%s %s.", lead, strings.Join(names, ", "))
}

func (p *releasePass) checkPart(i int, o *manifest.Object, r reference, target *manifest.Object) {
	if r.part == nil {
		return
	}
	rule, noun, wanted := MissingKey, "key", r.part
	var have []string
	if target.Kind == "Service" {
		rule, noun, wanted = MissingPort, "port", cmp.Or(manifest.Get(r.part, "name"), manifest.Get(r.part, "number"))
		if shapeOf(r.part) == "" {
			wanted = r.part
		}
		ports := manifest.List(target.Data, "spec", "ports")
		have = slices.Concat(fieldOfEach(ports, "name"), fieldOfEach(ports, "port"))
	} else if target.Text("type") != "kubernetes.io/service-account-token" {
		for _, field := range []string{"data", "stringData", "binaryData"} {
			have = slices.AppendSeq(have, maps.Keys(manifest.Map(target.Data, field)))
		}
	}
	if wanted != nil && len(have) > 0 && !slices.Contains(have, fmt.Sprint(wanted)) {
		p.add(i, Finding{
			Rule: rule, Object: o, Path: r.partPath, Hint: choices("It has", have, ""),
			Message: fmt.Sprintf("%s names the %s %s, which %s does not have, in %s", r.partPath, noun, show(wanted), target, o),
		})
	}
}

// ownName reports whether a name or a label's value is built from the release's name.
func (p *releasePass) ownName(name string) bool {
	if p.Release == nil {
		return false
	}
	stems := []string{p.Rendered.Target.Name}
	if override := manifest.Text(p.Release.Supplied, "fullnameOverride"); override != "" {
		stems = append(stems, override)
	}
	return slices.ContainsFunc(stems, func(stem string) bool { return strings.Contains("-"+name+"-", "-"+stem+"-") })
}

func (p *releasePass) meantToProvide(r reference, namespace string) bool {
	if !p.ownName(r.name) || namespace != p.Namespace && r.namespace != "" || p.fromValues(r.name) {
		return false
	}
	if r.kind != "Secret" && r.kind != "ConfigMap" && r.kind != "Service" && r.kind != "PersistentVolumeClaim" {
		return true
	}
	// Jobs, init containers and operators create these at run time, and must know the name to do so.
	return !slices.ContainsFunc(p.objects, func(o *manifest.Object) bool {
		pass := p.objectPass(o)
		if p.startsPods(o) && strings.Contains(r.name, o.Name) {
			return true
		}
		// A CRD's text is too long to search for every case.
		return (o.Kind == "CustomResourceDefinition" || strings.Contains(o.Document.File.Text, r.name)) && slices.ContainsFunc(pass.texts(), func(t text) bool {
			return holdsName(t.text, r.name) && mayCreate(pass, t.path)
		})
	})
}

var nameWord = regexp.MustCompile(`[a-z0-9][a-z0-9-]*`)

// holdsName reports whether a name stands in a text as a word of its own.
func holdsName(text, name string) bool {
	return text == name || strings.Contains(text, name) && slices.Contains(nameWord.FindAllString(text, -1), name)
}

// mayCreate reports whether a name at this place could be an instruction to create the object.
func mayCreate(p *objectPass, path fieldpath.Path) bool {
	for _, step := range path {
		if slices.Contains([]string{"annotations", "args", "command", "data", "stringData", "resourceNames", "value", "tls"}, step.Key) {
			return true
		}
	}
	return (p.kind == nil || p.kind.CRD != nil) && (path[0].Key != "metadata" || path.Last().Key == "name")
}

// fromValues reports whether the user wrote a name, as it is or as a template.
func (p *releasePass) fromValues(name string) (found bool) {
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

// checkProbePorts finds a probe that names a port which its own container lacks.
func checkProbePorts(p *objectPass) {
	for _, pod := range p.outline().pods {
		for _, list := range []string{"initContainers", "containers"} {
			for i, container := range manifest.List(pod.spec, list) {
				names := fieldOfEach(manifest.List(container, "ports"), "name")
				for _, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"} {
					for _, handler := range []string{"httpGet", "tcpSocket"} {
						path := pod.path.Key(list).Index(i).Key(probe, handler, "port")
						if name, ok := p.value(path).(string); ok && !slices.Contains(names, name) && !p.reported(path) {
							p.report(MissingPort, path, fmt.Sprintf("names the port %q, which the container does not have,", name),
								choices("The probe can never succeed. The container has", names, "The probe can never succeed. The container names no port."))
						}
					}
				}
			}
		}
	}
}

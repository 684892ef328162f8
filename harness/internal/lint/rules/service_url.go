package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// ServiceURL is for an address inside the cluster that leads nowhere.
var ServiceURL = &lint.Rule{
	ID: "service-url", Severity: result.Warning,
	Summary: "A URL names a Service of the release wrongly, or a port that the Service does not have",
	Doc: "The host must be built from the release's name. One that no Service has is reported only if it differs from a Service's name by an ending, " +
		"since a config often keeps the address of a component that is switched off. A headless Service passes on any port.",
	Example: example("service-url"),
	Needs:   lint.NeedsRender,
	Release: checkServiceURLs,
}

// An address is the start of a URL in one of an object's texts.
type address struct {
	text
	line                  int
	name, namespace, port string
}

var clusterURL = regexp.MustCompile(`://(?:[^\s/@"']*@)?([a-z][a-z0-9-]*)(?:\.([a-z0-9-]+)(?:\.svc(?:\.[a-z.]+)?)?)?(?::(\d+))?(?:[\s/"',;?]|$)`)

var addresses = lint.NewObjectFact(func(o *lint.Object) (found []address) {
	if len(pods.Of(o)) == 0 && !o.IsBuiltIn("ConfigMap") {
		return nil
	}
	for _, t := range texts.Of(o) {
		if !strings.Contains(t.text, "://") {
			continue
		}
		file := &source.File{Text: t.text}
		for _, match := range clusterURL.FindAllStringSubmatchIndex(t.text, -1) {
			group := func(i int) string { return t.text[max(match[2*i], 0):max(match[2*i+1], 0)] }
			if at := (source.Place{File: file, Offset: match[0]}); !strings.HasPrefix(strings.TrimSpace(at.LineText()), "#") {
				found = append(found, address{t, at.Line(), group(1), group(2), group(3)})
			}
		}
	}
	return found
})

func checkServiceURLs(p *lint.Pass) {
	for _, o := range p.Objects() {
		for _, a := range addresses.Of(o.Object) {
			namespace := p.NamespaceOf(o.Object.Object)
			if isOwnName(p, a.name) && (a.namespace == "" || a.namespace == namespace) {
				if f := checkAddress(p, o, a, namespace); f != nil {
					f.At.TextLine = a.line
				}
			}
		}
	}
}

func checkAddress(p *lint.Pass, o lint.CaseObject, a address, namespace string) *lint.Finding {
	if service := findObject(p, "Service", namespace, a.name); service != nil {
		have := servicePorts(service.Object, "port")
		if a.port == "" || len(have) == 0 || slices.Contains(have, a.port) || isHeadless(service.Object) || service.Text("spec", "type") == "ExternalName" {
			return nil
		}
		return p.ReportField(o, a.path, fmt.Sprintf("has a URL with the port %s, which %s does not have,", a.port, service), choices("It has", have, ""))
	}
	isMeant := func(service selectable) bool {
		ending, isLonger := strings.CutPrefix(a.name, service.owner.Name)
		ports := servicePorts(service.owner.Object, "port")
		return isLonger && slices.Contains(ports, ending) || strings.HasPrefix(service.owner.Name, a.name+"-") && slices.Contains(ports, a.port)
	}
	services := selectables.Of(p)["Service"]
	i := slices.IndexFunc(services, isMeant)
	if i < 0 || slices.ContainsFunc(p.Objects(), startsPods) || isFromValues(p, a.name) {
		return nil
	}
	if j := slices.IndexFunc(services, func(service selectable) bool { return service.owner.Name == a.name }); j >= 0 {
		return p.ReportField(o, a.path, fmt.Sprintf("has a URL that looks for the Service %s in the namespace %s", a.name, namespace),
			fmt.Sprintf("The release has it in the namespace %s.", services[j].namespace))
	}
	return p.ReportField(o, a.path, fmt.Sprintf("has a URL with the host %s, which no Service has,", a.name), fmt.Sprintf("The release has %s, with that port.", services[i].owner))
}

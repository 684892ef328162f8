package rules

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// GoverningService is for a StatefulSet whose pods get no names in the Service that is there to give them some.
var GoverningService = &lint.Rule{
	ID: "governing-service", Severity: result.Warning,
	Summary: "A StatefulSet's serviceName is not the headless Service that selects its pods",
	Doc: "A pod gets the DNS name POD.SERVICE only in the Service that serviceName names, so peers that look for it in the headless one find nothing. " +
		"A headless Service that is for metrics, that also selects other pods, or that another StatefulSet names, is left alone. Pods that have a second headless Service get a note. The field cannot change in an upgrade, so existing releases must recreate the StatefulSet.",
	Example: example("governing-service"),
	Needs:   lint.NeedsObjects,
	Release: checkGoverningServices,
}

func checkGoverningServices(p *lint.Pass) {
	var sets []lint.CaseObject
	var named []string
	for _, o := range p.Objects() {
		if o.IsBuiltIn("StatefulSet") {
			sets = append(sets, o)
			named = append(named, o.Text("spec", "serviceName"))
		}
	}
	for i, set := range sets {
		headless := headlessServicesOf(p, set)
		isNamed := func(service lint.CaseObject) bool { return service.Name == named[i] }
		spare := slices.IndexFunc(headless, func(service lint.CaseObject) bool {
			return !slices.Contains(named, service.Name) && !forMetrics.MatchString(service.Name) &&
				!slices.ContainsFunc(selectedBy(p, service.Object), func(pod selectable) bool { return pod.owner != set })
		})
		if named[i] == "" || spare < 0 || slices.ContainsFunc(headless, isNamed) {
			continue
		}
		what := "which the release does not have"
		if service := findObject(p, "Service", p.NamespaceOf(set.Object.Object), named[i]); service != nil && isHeadless(service.Object) {
			what = "which does not select its pods"
		} else if service != nil {
			what = "which is not headless"
		}
		f := p.ReportField(set, fieldpath.Keys("spec", "serviceName"), fmt.Sprintf("names the Service %s, %s,", named[i], what),
			fmt.Sprintf("%s is headless and selects these pods, but names such as %s-0.%s do not resolve. Name it here.", headless[spare], set.Name, headless[spare].Name))
		if len(headless) > 1 { // peers may well find each other through the other one
			f.Severity = result.Note
		}
		f.RelateField(headless[spare].At(fieldpath.Keys("metadata", "name")), "the headless Service is written here")
	}
}

var forMetrics = regexp.MustCompile(`(?:metrics|exporter|monitoring)(?:-headless)?$`)

func headlessServicesOf(p *lint.Pass, set lint.CaseObject) (services []lint.CaseObject) {
	for _, s := range selections.Of(p) {
		if s.owner.Kind == "Service" && isHeadless(s.owner.Object) && slices.ContainsFunc(s.matched, func(pod selectable) bool { return pod.owner == set }) {
			services = append(services, s.owner)
		}
	}
	return services
}

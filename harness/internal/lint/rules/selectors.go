package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// EmptySelector is for a selector that was meant for the release's own objects and matches none.
var EmptySelector = &Rule{
	ID: "empty-selector", Severity: result.Warning,
	Summary: "A selector matches nothing in the release",
	Doc: "This covers Services, disruption budgets, network policies, ServiceMonitors and PodMonitors, with matchLabels and matchExpressions. The selector must name the release, " +
		"or be one label away from a pod of it. Nothing is reported where a custom resource may have an operator start the pods. " +
		"A budget or a policy for a component that is switched off is a note.",
}

// selectors says, by kind, where the selector stands, what they pick, and where ports of that are named.
var selectors = map[string]struct {
	at          []string
	target      string
	ports, port string
}{
	"Service":             {[]string{"spec", "selector"}, "pod", "ports", "targetPort"},
	"PodDisruptionBudget": {[]string{"spec", "selector"}, "pod", "", ""},
	"NetworkPolicy":       {[]string{"spec", "podSelector"}, "pod", "", ""},
	"PodMonitor":          {[]string{"spec", "selector"}, "pod", "podMetricsEndpoints", "port"},
	"ServiceMonitor":      {[]string{"spec", "selector"}, "Service", "endpoints", "port"},
}

// passiveKinds are custom resources that are known to start no pods.
var passiveKinds = strings.Fields(`ServiceMonitor PodMonitor PrometheusRule Probe ScrapeConfig AlertmanagerConfig Certificate Issuer ClusterIssuer
	VerticalPodAutoscaler ScaledObject TriggerAuthentication HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute GatewayClass ReferenceGrant Route IngressRoute Middleware
	VirtualService DestinationRule CiliumNetworkPolicy SecurityContextConstraints ExternalSecret SealedSecret SecretProviderClass
	BackendConfig FrontendConfig ManagedCertificate ServiceBinding GrafanaDashboard`)

// startsPods reports whether an operator might start pods for an object.
func (p *releasePass) startsPods(o *manifest.Object) bool {
	kind := p.Cluster.Kind(o.Type())
	return (kind == nil || kind.CRD != nil) && !slices.Contains(passiveKinds, o.Kind)
}

// A selectable is a pod or a Service.
type selectable struct {
	owner  *manifest.Object
	labels map[string]any
	ports  []string
}

func (p *releasePass) selectables(target, namespace string) []selectable {
	var found []selectable
	for _, o := range p.objects {
		if p.namespaceOf(o) != namespace {
			continue
		}
		if target == "Service" && o.Type() == "v1/Service" {
			found = append(found, selectable{o, manifest.Map(o.Data, "metadata", "labels"), fieldOfEach(manifest.List(o.Data, "spec", "ports"), "name")})
		} else if target == "pod" {
			for _, pod := range p.objectPass(o).outline().pods {
				found = append(found, selectable{o, pod.labels, pod.portNames()})
			}
		}
	}
	return found
}

// controllerLabel reports whether Kubernetes itself adds a label to pods.
func controllerLabel(key string) bool {
	return key == "job-name" || key == "controller-revision-hash" || key == "pod-template-hash" ||
		strings.HasPrefix(key, "statefulset.kubernetes.io/") || strings.HasPrefix(key, "batch.kubernetes.io/") || key == "apps.kubernetes.io/pod-index"
}

// A requirement is one label of a selector, or one of its matchExpressions.
type requirement struct {
	path          fieldpath.Path
	key, operator string
	values        []string
}

// requirementsOf reads an object's selector. A Service's is a plain map of labels.
func requirementsOf(o *manifest.Object) []requirement {
	var all []requirement
	at := fieldpath.Keys(selectors[o.Kind].at...)
	selector, labelsAt := manifest.Map(o.Data, selectors[o.Kind].at...), at
	labels := selector
	if o.Kind != "Service" {
		labels, labelsAt = manifest.Map(selector, "matchLabels"), at.Key("matchLabels")
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		all = append(all, requirement{labelsAt.Key(key), key, "In", []string{manifest.Text(labels, key)}})
	}
	for i, expression := range manifest.List(selector, "matchExpressions") {
		r := requirement{path: at.Key("matchExpressions").Index(i), key: manifest.Text(expression, "key"), operator: manifest.Text(expression, "operator")}
		for _, value := range manifest.List(expression, "values") {
			r.values = append(r.values, fmt.Sprint(value))
		}
		all = append(all, r)
	}
	return all
}

// metBy takes an unknown operator as met, since that is another rule's finding.
func (r requirement) metBy(labels map[string]any) bool {
	_, has := labels[r.key]
	listed := has && slices.Contains(r.values, manifest.Text(labels, r.key))
	met, known := map[string]bool{"In": listed, "NotIn": !listed, "Exists": has, "DoesNotExist": !has}[r.operator]
	return met || !known || controllerLabel(r.key)
}

// unmet lists the requirements that a candidate fails.
func (s selectable) unmet(selector []requirement) []requirement {
	return slices.DeleteFunc(slices.Clone(selector), func(r requirement) bool { return r.metBy(s.labels) })
}

func checkSelectors(p *releasePass) {
	known := map[[2]string][]selectable{}
	p.eachObject(func(i int, o *manifest.Object) {
		s, selects := selectors[o.Kind]
		if !selects {
			return
		}
		selector, namespace := requirementsOf(o), p.namespaceOf(o)
		if len(selector) == 0 || o.Text("spec", "type") == "ExternalName" || o.Get("spec", "namespaceSelector", "any") == true {
			return
		}
		if names := manifest.List(o.Data, "spec", "namespaceSelector", "matchNames"); len(names) > 1 {
			return
		} else if len(names) == 1 {
			namespace = fmt.Sprint(names[0])
		}
		candidates, listed := known[[2]string{s.target, namespace}]
		if !listed {
			candidates = p.selectables(s.target, namespace)
			known[[2]string{s.target, namespace}] = candidates
		}
		matched := slices.DeleteFunc(slices.Clone(candidates), func(c selectable) bool { return len(c.unmet(selector)) > 0 })
		if len(matched) > 0 {
			p.checkSelectedPorts(i, o, matched)
		} else if len(candidates) > 0 && p.Release != nil {
			p.reportEmptySelector(i, o, selector, candidates)
		}
	})
}

func (p *releasePass) reportEmptySelector(i int, o *manifest.Object, selector []requirement, candidates []selectable) {
	s := selectors[o.Kind]
	nearest := slices.MinFunc(candidates, func(a, b selectable) int { return len(a.unmet(selector)) - len(b.unmet(selector)) })
	unmet := nearest.unmet(selector)
	namesRelease := slices.ContainsFunc(selector, func(r requirement) bool { return r.operator == "In" && slices.ContainsFunc(r.values, p.ownName) })
	// A label that the pod has with another value is a slip. One that it lacks may be added while it runs.
	_, hasKey := nearest.labels[unmet[0].key]
	if !namesRelease && (len(unmet) > 1 || !hasKey || len(selector) == 1 && !p.onlyChoice(candidates, selector[0])) || slices.ContainsFunc(p.objects, p.startsPods) {
		return
	}
	if len(unmet) == 1 && !hasKey && p.labelledAtRunTime(unmet[0].key) || o.Kind == "NetworkPolicy" && p.mayDoToPods("create") {
		return
	}
	// A budget or a policy for a component that is switched off does no harm. One with a slip in it
	// leaves some pod without any.
	var severity result.Severity
	if s.ports == "" && p.coveredByAnother(o, nearest) {
		severity = result.Note
	}
	var keys []string
	for _, r := range unmet {
		keys = append(keys, r.key)
	}
	p.add(i, Finding{
		Rule: EmptySelector, Severity: severity, Object: o, Path: unmet[0].path,
		Message: fmt.Sprintf("%s matches no %s of the release in %s", unmet[0].path.Parent(), s.target, o),
		Hint:    fmt.Sprintf("The nearest is %s, which differs in %s.", nearest.owner, strings.Join(keys, ", ")),
	})
}

// onlyChoice reports whether a one-label selector can only have been meant for the release's single
// workload: its value is not the user's.
func (p *releasePass) onlyChoice(candidates []selectable, only requirement) bool {
	return len(candidates) == 1 && only.operator == "In" && !slices.ContainsFunc(only.values, p.fromValues)
}

func (p *releasePass) coveredByAnother(o *manifest.Object, pod selectable) bool {
	return slices.ContainsFunc(p.objects, func(other *manifest.Object) bool {
		return other.Kind == o.Kind && len(pod.unmet(requirementsOf(other))) == 0
	})
}

// labelledAtRunTime reports whether a pod may label itself, as the leader of a cluster does: a role lets
// pods be patched, or a script names the label.
func (p *releasePass) labelledAtRunTime(label string) bool {
	return p.mayDoToPods("patch") || p.mayDoToPods("update") || slices.ContainsFunc(p.objects, func(o *manifest.Object) bool {
		pass := p.objectPass(o)
		return slices.ContainsFunc(pass.texts(), func(t text) bool { return mayCreate(pass, t.path) && strings.Contains(t.text, label+"=") })
	})
}

func (p *releasePass) mayDoToPods(verb string) bool {
	return slices.ContainsFunc(p.objects, func(o *manifest.Object) bool {
		return slices.ContainsFunc(manifest.List(o.Data, "rules"), func(rule any) bool {
			verbs := manifest.List(rule, "verbs")
			return slices.Contains(manifest.List(rule, "resources"), "pods") && (slices.Contains(verbs, any(verb)) || slices.Contains(verbs, "*"))
		})
	})
}

func (p *releasePass) checkSelectedPorts(i int, o *manifest.Object, matched []selectable) {
	s := selectors[o.Kind]
	var have []string
	for _, m := range matched {
		have = append(have, m.ports...)
	}
	for n, port := range manifest.List(o.Data, "spec", s.ports) {
		path := fieldpath.Keys("spec", s.ports).Index(n).Key(s.port)
		if name := manifest.Text(port, s.port); name != "" && !slices.Contains(have, name) && !p.objectPass(o).reported(path) {
			p.add(i, Finding{
				Rule: MissingPort, Object: o, Path: path,
				Message: fmt.Sprintf("%s names the port %q, which no selected %s has, in %s", path, name, s.target, o),
				Hint:    choices(matched[0].owner.String()+" has", have, matched[0].owner.String()+" names no port."),
			})
		}
	}
}

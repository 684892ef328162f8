package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// EmptySelector is for a selector that was meant for the release's own objects and matches none.
var EmptySelector = &lint.Rule{
	ID: "empty-selector", Severity: result.Warning,
	Summary: "A selector matches nothing in the release",
	Doc: "This covers Services, disruption budgets, network policies, ServiceMonitors and PodMonitors, with matchLabels and matchExpressions. The selector must name the release, " +
		"or be one label away from a pod of it. Nothing is reported where a custom resource may have an operator start the pods. " +
		"A budget or a policy for a component that is switched off is a note.",
	Example: example("empty-selector"),
	Needs:   lint.NeedsRender,
	Release: func(p *lint.Pass) {
		for _, s := range selections.Of(p) {
			if len(s.matched) == 0 && len(s.candidates) > 0 {
				checkEmptySelector(p, s.owner, s.selector, s.candidates)
			}
		}
	},
}

func checkEmptySelector(p *lint.Pass, o lint.CaseObject, selector []requirement, candidates []selectable) {
	s := selectingKinds[o.Kind]
	nearest := slices.MinFunc(candidates, func(a, b selectable) int { return len(a.unmet(selector)) - len(b.unmet(selector)) })
	unmet := nearest.unmet(selector)
	namesRelease := slices.ContainsFunc(selector, func(r requirement) bool {
		return r.operator == "In" && slices.ContainsFunc(r.values, func(value string) bool { return isOwnName(p, value) })
	})
	// A label that the pod has with another value is a slip. One that it lacks may be added while it runs.
	_, hasKey := nearest.labels[unmet[0].key]
	if !namesRelease && (len(unmet) > 1 || !hasKey || len(selector) == 1 && !onlyChoice(p, candidates, selector[0])) || slices.ContainsFunc(p.Objects(), startsPods) {
		return
	}
	if len(unmet) == 1 && !hasKey && labelledAtRunTime(p, unmet[0].key) || o.Kind == "NetworkPolicy" && mayDoToPods(p, "create") {
		return
	}
	// A budget or a policy for a component that is switched off does no harm. One with a slip in it
	// leaves some pod without any.
	var severity result.Severity
	if s.ports == "" && coveredByAnother(p, o, nearest) {
		severity = result.Note
	}
	var keys []string
	for _, r := range unmet {
		keys = append(keys, r.key)
	}
	p.Report(lint.Finding{
		Severity: severity, At: o.At(unmet[0].path),
		Message: fmt.Sprintf("%s matches no %s of the release in %s", unmet[0].path.Parent(), s.target, o),
		Hint:    fmt.Sprintf("The nearest is %s, which differs in %s.", nearest.owner, strings.Join(keys, ", ")),
	})
}

// onlyChoice reports whether a one-label selector can only have been meant for the release's single
// workload: its value is not the user's.
func onlyChoice(p *lint.Pass, candidates []selectable, only requirement) bool {
	return len(candidates) == 1 && only.operator == "In" && !slices.ContainsFunc(only.values, func(value string) bool { return isFromValues(p, value) })
}

func coveredByAnother(p *lint.Pass, o lint.CaseObject, pod selectable) bool {
	return slices.ContainsFunc(p.Objects(), func(other lint.CaseObject) bool {
		return other.Kind == o.Kind && len(pod.unmet(requirementsOf(other))) == 0
	})
}

// labelledAtRunTime reports whether a pod may label itself, as the leader of a cluster does: a role lets
// pods be patched, or a script names the label.
func labelledAtRunTime(p *lint.Pass, label string) bool {
	return mayDoToPods(p, "patch") || mayDoToPods(p, "update") || slices.ContainsFunc(p.Objects(), func(o lint.CaseObject) bool {
		return slices.ContainsFunc(texts.Of(o.Object), func(t text) bool { return mayCreate(o.Object, t.path) && strings.Contains(t.text, label+"=") })
	})
}

func mayDoToPods(p *lint.Pass, verb string) bool {
	return slices.ContainsFunc(p.Objects(), func(o lint.CaseObject) bool {
		return slices.ContainsFunc(manifest.List(o.Data, "rules"), func(rule any) bool {
			verbs := manifest.List(rule, "verbs")
			return slices.Contains(manifest.List(rule, "resources"), "pods") && (slices.Contains(verbs, any(verb)) || slices.Contains(verbs, "*"))
		})
	})
}

// podlessKinds are custom resources that are known to start no pods.
var podlessKinds = strings.Fields(`ServiceMonitor PodMonitor PrometheusRule Probe ScrapeConfig AlertmanagerConfig Certificate Issuer ClusterIssuer
	VerticalPodAutoscaler ScaledObject TriggerAuthentication HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute GatewayClass ReferenceGrant Route IngressRoute Middleware
	VirtualService DestinationRule CiliumNetworkPolicy SecurityContextConstraints ExternalSecret SealedSecret SecretProviderClass
	BackendConfig FrontendConfig ManagedCertificate ServiceBinding GrafanaDashboard`)

// startsPods reports whether an operator might start pods for an object.
func startsPods(o lint.CaseObject) bool {
	return (o.APIKind == nil || o.APIKind.CRD != nil) && !slices.Contains(podlessKinds, o.Kind)
}

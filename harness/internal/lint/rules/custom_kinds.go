package rules

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
)

// commonKinds lists, by API group, the custom kinds that many charts write and that start no pods.
var commonKinds = map[string][]string{
	"monitoring.coreos.com":        {"ServiceMonitor", "PodMonitor", "PrometheusRule", "Probe", "ScrapeConfig", "AlertmanagerConfig"},
	"monitoring.googleapis.com":    {"PodMonitoring", "ClusterPodMonitoring"},
	"operator.victoriametrics.com": {"VMServiceScrape", "VMPodScrape", "VMRule"},
	"cert-manager.io":              {"Certificate", "Issuer", "ClusterIssuer"},
	"autoscaling.k8s.io":           {"VerticalPodAutoscaler"},
	"keda.sh":                      {"ScaledObject", "TriggerAuthentication"},
	"gateway.networking.k8s.io":    {"HTTPRoute", "GRPCRoute", "TCPRoute", "TLSRoute", "UDPRoute", "GatewayClass", "ReferenceGrant"},
	"route.openshift.io":           {"Route"},
	"security.openshift.io":        {"SecurityContextConstraints"},
	"traefik.io":                   {"IngressRoute", "Middleware"},
	"networking.istio.io":          {"VirtualService", "DestinationRule"},
	"security.istio.io":            {"PeerAuthentication", "RequestAuthentication", "AuthorizationPolicy"},
	"cilium.io":                    {"CiliumNetworkPolicy"},
	"external-secrets.io":          {"ExternalSecret"},
	"bitnami.com":                  {"SealedSecret"},
	"secrets-store.csi.x-k8s.io":   {"SecretProviderClass"},
	"cloud.google.com":             {"BackendConfig"},
	"networking.gke.io":            {"FrontendConfig", "ManagedCertificate"},
	"servicebinding.io":            {"ServiceBinding"},
	"grafana.integreatly.org":      {"GrafanaDashboard"},
}

// kindsWithPods are the common kinds of those groups for which an operator does start pods.
var kindsWithPods = map[string][]string{
	"monitoring.coreos.com":     {"Prometheus", "PrometheusAgent", "Alertmanager", "ThanosRuler"},
	"keda.sh":                   {"ScaledJob"},
	"gateway.networking.k8s.io": {"Gateway"},
	"networking.istio.io":       {"Gateway"},
}

// startsPods reports whether an operator might start pods for an object. It goes by the kind alone, since vendors
// serve the same kinds in groups of their own.
func startsPods(o lint.CaseObject) bool {
	if o.APIKind != nil && o.APIKind.CRD == nil {
		return false
	}
	for _, kinds := range commonKinds {
		if slices.Contains(kinds, o.Kind) {
			return false
		}
	}
	return true
}

// kindsOfGroup lists the kinds that the cluster serves in an object's group, and the common ones of that group.
func kindsOfGroup(cluster schema.Cluster, o *lint.Object) []string {
	kinds := slices.Concat(commonKinds[o.Group()], kindsWithPods[o.Group()], cluster.PresumedKinds(o.Group()))
	for _, id := range cluster.Served() {
		if kind, inVersion := strings.CutPrefix(id, o.APIVersion+"/"); inVersion {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

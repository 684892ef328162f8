package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/podsecurity"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// PodSecurity is for a pod that its namespace does not admit.
var PodSecurity = &lint.Rule{
	ID: "pod-security", Severity: result.Warning,
	Summary: "A pod breaks the Pod Security level that its namespace enforces",
	Doc: "The level is that of the labels on a Namespace in the release or among the objects for lookup, or else that of --pod-security. With none, nothing is checked. " +
		"The server stores a workload and then refuses its pods. It refuses a Pod at once, so that is an error, and so is a Namespace whose label names no level or no version.",
	Example: example("pod-security"),
	Needs:   lint.NeedsDocuments,
	Release: checkPodSecurity,
}

func checkPodSecurity(p *lint.Pass) {
	for _, o := range p.Objects() {
		if o.IsBuiltIn("Namespace") {
			checkPodSecurityLabels(p, o)
		}
		for _, v := range podSecurityViolations(p, o) {
			reportViolation(p, o, v)
		}
	}
}

func checkPodSecurityLabels(p *lint.Pass, namespace lint.CaseObject) {
	labels := textLabels(namespace.Data)
	_, faults := podsecurity.PolicyOf(labels, "", p.Cluster.Version)
	for _, fault := range faults {
		f := p.ReportField(namespace, fieldpath.Keys("metadata", "labels", fault.Label),
			fmt.Sprintf("is %s but %s", show(labels[fault.Label]), fault.Detail), "The server refuses the Namespace.")
		f.Severity = result.Error
		f.Rejected = true
	}
}

func reportViolation(p *lint.Pass, o lint.CaseObject, v podsecurity.Violation) {
	namespace := p.NamespaceOf(o.Object.Object)
	effect := "The server stores the " + o.Kind + ", and then refuses its pods"
	if o.Kind == "Pod" {
		effect = "The server refuses the Pod"
	}
	if isTest(p, o) {
		effect += ", so `helm test` fails"
	}
	statement := fmt.Sprintf("breaks the Pod Security level %s (%s)", policies.Of(p)[namespace].Level(), strings.Join(v.Reasons, ", "))
	f := p.ReportField(o, v.Path, statement, fmt.Sprintf("%s: %s.", effect, strings.Join(v.Details, "; ")))
	if o.Kind == "Pod" {
		f.Severity = result.Error
		f.Rejected = true
	}
	if own := findObject(p, "Namespace", "", namespace); own != nil && own.Get("metadata", "labels", podsecurity.LevelLabel) != nil {
		f.RelateField(own.At(fieldpath.Keys("metadata", "labels", podsecurity.LevelLabel)), "the level is set here")
	}
}

// policies holds those of the namespaces that refuse any pods. The release's labels lie over those that are there already.
var policies = lint.NewCaseFact(func(p *lint.Pass) map[string]podsecurity.Policy {
	labels := map[string]map[string]string{p.Namespace: {}}
	add := func(data map[string]any) {
		if name := manifest.Text(data, "metadata", "name"); data["apiVersion"] == "v1" && data["kind"] == "Namespace" {
			if labels[name] == nil {
				labels[name] = map[string]string{}
			}
			maps.Copy(labels[name], textLabels(data))
		}
	}
	for _, fixture := range p.Target.Fixtures {
		add(fixture.Data)
	}
	for _, o := range p.Objects() {
		add(o.Data)
	}
	levels := map[string]string{p.Namespace: p.PodSecurity}
	found := map[string]podsecurity.Policy{}
	for name, own := range labels {
		policy, faults := podsecurity.PolicyOf(own, levels[name], p.Cluster.Version)
		// A Namespace of the release with such a fault is never made.
		if !policy.AllowsAll() && (len(faults) == 0 || findObject(p, "Namespace", "", name) == nil) {
			found[name] = policy
		}
	}
	return found
})

// textLabels gives an object's labels as the server decodes them, where a null is empty.
func textLabels(data map[string]any) map[string]string {
	labels := map[string]string{}
	for key, value := range manifest.Map(data, "metadata", "labels") {
		if text, isText := value.(string); isText || value == nil {
			labels[key] = text
		}
	}
	return labels
}

func podSecurityViolations(p *lint.Pass, o lint.CaseObject) []podsecurity.Violation {
	if len(pods.Of(o.Object)) == 0 || o.Kind == "PodTemplate" { // from which nothing makes pods
		return nil
	}
	policy, isEnforced := policies.Of(p)[p.NamespaceOf(o.Object.Object)]
	if !isEnforced {
		return nil
	}
	return violationsUnderPolicy.Of(p, objectUnderPolicy{o.Object, policy})
}

type objectUnderPolicy struct {
	*lint.Object
	policy podsecurity.Policy
}

var violationsUnderPolicy = lint.NewSharedFact(func(o objectUnderPolicy) (found []podsecurity.Violation) {
	for _, pod := range pods.Of(o.Object) {
		found = append(found, o.policy.Check(o.Object.Object, o.APIKind, pod.path.Parent())...)
	}
	return found
})

// breaksPodSecurity reports whether that rule has a finding at a field.
func breaksPodSecurity(p *lint.Pass, o lint.CaseObject, path fieldpath.Path) bool {
	return slices.ContainsFunc(podSecurityViolations(p, o), func(v podsecurity.Violation) bool { return v.Path.Equal(path) })
}

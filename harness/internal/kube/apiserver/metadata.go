package apiserver

import (
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// anyObject is the type name for the checks that apply to the top of every object.
const anyObject = "*"

func metadataChecks() checksByType {
	return checksByType{
		anyObject: {
			"metadata":                   {objectName},
			"metadata.namespace":         {optional(namespaceName)},
			"metadata.labels":            {labels},
			"metadata.annotations":       {annotations},
			"metadata.finalizers":        {opposedFinalizers},
			"metadata.finalizers[]":      {qualifiedName, standardFinalizer},
			"metadata.ownerReferences":   {oneController},
			"metadata.ownerReferences[]": {each("apiVersion", required, groupVersion), each("kind", required), each("name", required), each("uid", required)},
		},
		"core.NamespaceSpec": {"finalizers[]": {qualifiedName, standardFinalizer}},
		"meta.LabelSelector": {"matchLabels": {labels}},
		"meta.LabelSelectorRequirement": {
			"key":      {qualifiedName},
			"operator": {oneOf("In", "NotIn", "Exists", "DoesNotExist")},
			"values":   {valuesForOperator},
			"values[]": {since(26, labelValue)},
		},
	}
}

// namespaceName checks the namespace only of a kind that is known to have one. For any other, the server clears the
// field.
func namespaceName(n *node) {
	if n.kind != nil && n.kind.Namespaced && (n.kind.CRD == nil || n.kind.CRD.Text("spec", "scope") != "") {
		dnsLabel(n)
	}
}

func valuesForOperator(n *node) {
	n.must(when(is("operator", "In", "NotIn"), required), when(is("operator", "Exists", "DoesNotExist"), optional(forbidden)))
}

func labels(n *node) { n.must(keys(qualifiedName), each("*", quoted, labelValue)) }

func annotations(n *node) {
	n.must(keys(rewritten(strings.ToLower, qualifiedName)), each("*", quoted))
	size := 0
	for _, entry := range n.entries() {
		size += len(entry.step.Key) + len(entry.text())
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		n.fail("hold %d bytes but may hold at most %d", size, apivalidation.TotalAnnotationSizeLimitB)
	}
}

// quoted requires a string in the metadata of a kind that has no schema. For other kinds, the schema reports that.
func quoted(n *node) {
	if n.isSet() && !n.isText() && n.kind.Schema() == nil {
		n.fail("must be a string").Hint = "Pipe the value through quote."
	}
}

// nameOf gives the check for the names of an object's kind.
func nameOf(n *node) check {
	switch {
	case n.kind == nil:
		return pathSegment // an aggregated API may allow more than a CRD does
	case n.kind.CRD != nil:
		return dnsName
	}
	switch n.Kind {
	case "Service":
		return serviceName
	case "Namespace":
		return dnsLabel
	case "ClusterTrustBundle":
		return trustBundleName
	case "StatefulSet":
		return func(n *node) { n.must(since(27, dnsLabel), dnsName) }
	case "Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding", "PodDisruptionBudget", "APIService", "Event",
		"CertificateSigningRequest", "IPAddress", "LeaseCandidate", "StorageVersion", "CSIDriver":
		return pathSegment
	}
	return dnsName
}

func objectName(metadata *node) {
	valid, prefix := nameOf(metadata), metadata.key("generateName")
	if name := metadata.key("name"); name.isFilled() || prefix.isFilled() {
		name.must(optional(valid))
	} else if name.isSet() && metadata.Kind != "LimitRange" { // which the server names itself
		required(name)
	}
	prefix.must(optional(rewritten(withoutFinalDash, valid)))
}

// withoutFinalDash lets a generateName be checked as a name. It may end in a dash, since the server appends to it.
func withoutFinalDash(text string) string {
	if stem, dashed := strings.CutSuffix(text, "-"); dashed && stem != "" {
		return stem[:len(stem)-1] + "a"
	}
	return text
}

var groupVersion = stringFormat("a version, or a group and a version with a slash between them", "", func(text string) bool {
	_, err := schema.ParseGroupVersion(text)
	return err == nil
})

func standardFinalizer(n *node) {
	// These groups are served by code that does not share the rule.
	lenient := !n.isBuiltIn() || slices.Contains([]string{
		"admissionregistration.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io", "coordination.k8s.io", "node.k8s.io", "policy",
	}, n.Group())
	if !lenient && !strings.Contains(n.text(), "/") && !n.is("kubernetes", "orphan", "foregroundDeletion") {
		n.refuse("must have a domain, as in example.com/cleanup")
	}
}

func opposedFinalizers(n *node) {
	if names := n.texts("[]"); slices.Contains(names, "orphan") && slices.Contains(names, "foregroundDeletion") {
		n.fail("may not hold both orphan and foregroundDeletion")
	}
}

func oneController(n *node) {
	var first *node
	for _, owner := range n.items() {
		switch {
		case !owner.key("controller").isTrue():
		case first == nil:
			first = owner
		case first.key("uid").text() != owner.key("uid").text(): // the server merges a repeated owner
			owner.key("controller").fail("may be true for only one owner")
		}
	}
}

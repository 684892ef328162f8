package apiserver

func rbacChecks() checksByType {
	const group = "rbac.authorization.k8s.io"
	forResources := when(lacks("nonResourceURLs"), required)
	notForURLs := when(has("nonResourceURLs"), optional(forbidden))
	account := is("kind", "ServiceAccount")
	return checksByType{
		"rbac.Role": {"rules[].nonResourceURLs": {when(is("kind", "Role"), optional(forbidden))}},
		"rbac.PolicyRule": {
			"apiGroups":     {forResources, notForURLs},
			"resourceNames": {notForURLs},
			"resources":     {forResources, notForURLs},
			"verbs":         {required},
		},
		"rbac.AggregationRule":    {"clusterRoleSelectors": {required}, "clusterRoleSelectors[].matchExpressions[].values[]": {labelValue}},
		"rbac.ClusterRoleBinding": {"roleRef.kind": {oneOf("ClusterRole")}, "subjects[]": {accountNamespace}},
		"rbac.RoleRef":            {"apiGroup": {optional(oneOf(group))}, "kind": {oneOf("Role", "ClusterRole")}, "name": {required, pathSegment}},
		"rbac.Subject": {
			"apiGroup": {optional(when(account, forbidden), oneOf(group))},
			"kind":     {oneOf("ServiceAccount", "User", "Group")},
			"name":     {required, when(account, dnsName)},
		},
	}
}

func accountNamespace(subject *node) {
	if namespace := subject.key("namespace"); subject.key("kind").is("ServiceAccount") && !namespace.isFilled() {
		problem := namespace.fail("is required for a ServiceAccount")
		problem.Missing, problem.Hint = true, "A ClusterRoleBinding has no namespace of its own to fall back on."
	}
}

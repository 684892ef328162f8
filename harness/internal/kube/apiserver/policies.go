package apiserver

import (
	"slices"
	"strings"
)

func policyChecks() checksByType {
	object := fields{"metadata.name": {notStatic}, "spec": {required}}
	patch := func(patchType string) []check {
		return []check{when(is("patchType", patchType), required), when(isNot("patchType", patchType), forbidden)}
	}
	mutable := oneOf("CREATE", "UPDATE", "CONNECT", "*")
	return checksByType{
		"admissionregistration.ValidatingAdmissionPolicy": object,
		"admissionregistration.ValidatingAdmissionPolicySpec": {
			self:                             {atLeastOne("validations", "auditAnnotations"), compiledPolicy},
			"auditAnnotations":               {unique("key")},
			"matchConditions":                {maxItems(64), unique("name")},
			"matchConstraints.resourceRules": {required},
		},
		"admissionregistration.Validation": {
			"expression":        {expression},
			"message":           {optional(rewritten(strings.TrimSpace, required, oneLine))},
			"messageExpression": {optional(expression)},
			"reason":            {oneOf("Unauthorized", "Forbidden", "Invalid", "RequestEntityTooLarge")},
		},
		"admissionregistration.AuditAnnotation":                  {"key": {required, qualifiedName}, "valueExpression": {expression}},
		"admissionregistration.ValidatingAdmissionPolicyBinding": object,
		"admissionregistration.ValidatingAdmissionPolicyBindingSpec": {
			"policyName":        {required, dnsName},
			"validationActions": {inStableAPI(required), unique(self), denyOrWarn},
		},

		"admissionregistration.MutatingAdmissionPolicy": object,
		"admissionregistration.MutatingAdmissionPolicySpec": {
			self:                             {compiledPolicy},
			"matchConditions":                {maxItems(64), unique("name")},
			"matchConstraints.resourceRules": {required, each("[].operations[]", mutable)},
			"mutations":                      {required},
			"reinvocationPolicy":             {required},
		},
		"admissionregistration.Mutation":                       {"patchType": {required}, "applyConfiguration": patch("ApplyConfiguration"), "jsonPatch": patch("JSONPatch")},
		"admissionregistration.ApplyConfiguration":             {"expression": {required, expression}},
		"admissionregistration.JSONPatch":                      {"expression": {required, expression}},
		"admissionregistration.MutatingAdmissionPolicyBinding": object,
		"admissionregistration.MutatingAdmissionPolicyBindingSpec": {
			"matchResources.resourceRules[].operations[]": {mutable},
			"policyName": {required, dnsName},
		},

		"admissionregistration.NamedRuleWithOperations": {"resourceNames": {unique(self), each("[]", pathSegment)}},
		"admissionregistration.Variable":                {"name": {required, identifier}, "expression": {expression}},
		"admissionregistration.ParamKind": {
			"apiVersion": {required, groupVersion, parameterVersion},
			"kind":       {required, rewritten(strings.ToLower, letterDNSLabel)},
		},
		"admissionregistration.ParamRef": {
			self:                      {exactlyOne("name", "selector")},
			"name":                    {optional(pathSegment)},
			"parameterNotFoundAction": {inStableAPI(required), oneOf("Allow", "Deny")},
		},
	}
}

var (
	oneLine        = stringFormat("one line", "", func(text string) bool { return !strings.ContainsAny(text, "\r\n") })
	identifierName = stringFormat("a CEL identifier", "Use letters, digits and underscores, and do not start with a digit.", matches(`^[A-Za-z_]\w*$`))
)

func identifier(n *node) {
	identifierName(n)
	if n.is("as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in", "let", "loop",
		"namespace", "null", "package", "return", "true", "var", "void", "while") {
		n.refuse("is a reserved word of CEL")
	}
}

func parameterVersion(n *node) {
	group, version, grouped := strings.Cut(n.text(), "/")
	if !grouped {
		group, version = "", group
	}
	n.must(rewritten(func(string) string { return group }, optional(dnsName)), rewritten(func(string) string { return version }, letterDNSLabel))
}

func denyOrWarn(n *node) {
	if actions := n.texts("[]"); slices.Contains(actions, "Deny") && slices.Contains(actions, "Warn") {
		n.fail("may not hold both Deny and Warn")
	}
}

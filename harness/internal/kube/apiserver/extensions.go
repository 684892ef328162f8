package apiserver

import (
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

func extensionChecks() checksByType {
	configuration := fields{"metadata.name": {notStatic}, "webhooks": {inStableAPI(unique("name"))}}
	webhook := fields{
		self:                        {compiledConditions},
		"admissionReviewVersions":   {inStableAPI(required), unique(self), optional(knownReviewVersion)},
		"admissionReviewVersions[]": {letterDNSLabel},
		"matchConditions":           {maxItems(64), unique("name")},
		"name":                      {required, webhookName},
		"sideEffects":               {inStableAPI(oneOf("None", "NoneOnDryRun"))},
		"timeoutSeconds":            {between(1, 30)},
	}
	rule := fields{
		"apiGroups":     {required, wildcardAlone},
		"apiVersions":   {required, wildcardAlone},
		"apiVersions[]": {required},
		"operations":    {required, wildcardAlone},
		"resources":     {required, resourceWildcards},
		"resources[]":   {required},
	}
	return checksByType{
		"admissionregistration.MutatingWebhookConfiguration":   configuration,
		"admissionregistration.ValidatingWebhookConfiguration": configuration,
		"admissionregistration.MutatingWebhook":                webhook,
		"admissionregistration.ValidatingWebhook":              webhook,
		"admissionregistration.RuleWithOperations":             rule,
		"admissionregistration.NamedRuleWithOperations":        rule,
		"admissionregistration.WebhookClientConfig":            {self: {exactlyOneSet("url", "service")}, "url": {webhookURL}},
		"admissionregistration.ServiceReference":               {"name": {required}, "namespace": {required}, "port": {portNumber}, "path": {optional(webhookPath)}},
		"admissionregistration.MatchCondition":                 {"name": {required, qualifiedName}, "expression": {expression}},

		"apiregistration.APIService": {"spec": {required}, "metadata.name": {apiServiceName}},
		"apiregistration.APIServiceSpec": {
			"caBundle":              {optional(when(lacks("service"), forbidden))},
			"group":                 {when(isNot("version", "v1"), required), optional(dnsName)},
			"groupPriorityMinimum":  {between(1, 20000)},
			"insecureSkipTLSVerify": {optional(when(has("caBundle"), forbidden), when(lacks("service"), forbidden))},
			"version":               {required, letterDNSLabel},
			"versionPriority":       {between(1, 1000)},
		},
		"apiregistration.ServiceReference": {"name": {required}, "namespace": {required}, "port": {portNumber}},

		"apiextensions.CustomResourceDefinition": {self: {definition}},

		"storagemigration.StorageVersionMigration": {"spec": {required}},
		"storagemigration.StorageVersionMigrationSpec": {
			"resource.group":    {since(37, optional(dnsName))},
			"resource.resource": {required, since(37, letterDNSLabel)},
		},
	}
}

var (
	webhookName = stringFormat("a DNS name of three labels or more", "", func(text string) bool {
		return len(validation.IsFullyQualifiedName(nil, text)) == 0
	})
	webhookURL = stringFormat("an https URL without user, query or fragment", "", func(text string) bool {
		u, err := url.Parse(text)
		return err == nil && u.Scheme == "https" && u.Host != "" && u.User == nil && u.Fragment == "" && u.RawQuery == ""
	})
	webhookPath = stringFormat("an absolute path whose segments are DNS names", "", func(text string) bool {
		rest, absolute := strings.CutPrefix(text, "/")
		return absolute && (rest == "" || partsPass(strings.TrimSuffix(rest, "/"), "/", validation.IsDNS1123Subdomain))
	})
)

// notStatic refuses the names of the webhooks and policies that a server loads from its own files.
func notStatic(name *node) {
	const suffix = ".static.k8s.io"
	if name.minor >= 37 && strings.HasSuffix(name.text(), suffix) {
		name.refuse("may not end in %s, which is reserved for the server's own files,", suffix)
	}
}

func knownReviewVersion(n *node) {
	if versions := n.texts("[]"); !slices.Contains(versions, "v1") && !slices.Contains(versions, "v1beta1") {
		n.fail("must include v1 or v1beta1")
	}
}

func wildcardAlone(n *node) {
	if n.size() > 1 && slices.Contains(n.texts("[]"), "*") {
		n.fail("may not hold anything beside *")
	}
}

// resourceWildcards refuses an entry that a wildcard covers. The server looks only at the wildcards before
// a subresource, and only at the last entry that has none.
func resourceWildcards(n *node) {
	all := n.texts("[]")
	var lastPlain *node
	for i, entry := range n.all("[]") {
		resource, subresource, nested := strings.Cut(entry.text(), "/")
		if !nested {
			lastPlain = entry
		} else if slices.Contains(all[:i], resource+"/*") || slices.Contains(all[:i], "*/"+subresource) {
			entry.refuse("an earlier wildcard covers it")
		}
	}
	if len(all) > 1 && slices.Contains(all, "*/*") {
		n.fail("may not hold anything beside */*")
	} else if slices.Contains(all, "*") && !lastPlain.is("*") {
		lastPlain.refuse("* covers it")
	}
}

func apiServiceName(n *node) {
	n.must(oneOf(n.owner.at("spec.version").text() + "." + n.owner.at("spec.group").text()))
}

func definition(crd *node) {
	for _, problem := range schema.CheckDefinition(crd.Object, crd.minor) {
		crd.problems = append(crd.problems, Problem{Path: problem.Path, Statement: problem.Statement, Missing: problem.Fault == schema.MissingField})
	}
}

package apiserver

import (
	"slices"
	"strings"
)

func quotaChecks() checksByType {
	amounts := []check{keys(when(is("type", "Pod", "Container"), containerResource), resourceName)}
	containerOnly := when(is("type", "Pod"), noEntries)
	return checksByType{
		"core.LimitRangeSpec": {"limits": {unique("type")}},
		"core.LimitRangeItem": {
			self:                     {orderedLimits, when(is("type", "PersistentVolumeClaim"), storageBound)},
			"type":                   {qualifiedName, unlessQualified(oneOf("Pod", "Container", "PersistentVolumeClaim"))},
			"default":                append([]check{containerOnly}, amounts...),
			"defaultRequest":         append([]check{containerOnly}, amounts...),
			"max":                    amounts,
			"min":                    amounts,
			"maxLimitRequestRatio":   amounts,
			"maxLimitRequestRatio.*": {limitRatio},
		},
		"core.ResourceQuotaSpec": {self: {quotaScopes}, "hard": {keys(quotaResource)}, "hard.*": {notNegative, wholeCount}},
		"core.ScopedResourceSelectorRequirement": {
			"operator":  {required, when(isNot("scopeName", "PriorityClass", "VolumeAttributesClass"), oneOf("Exists"))},
			"scopeName": {required},
			"values":    {valuesForOperator},
		},
	}
}

var (
	computeQuotas = []string{"cpu", "memory", "limits.cpu", "limits.memory", "requests.cpu", "requests.memory"}
	storageQuotas = []string{"ephemeral-storage", "limits.ephemeral-storage", "requests.ephemeral-storage", "requests.storage"}
	countQuotas   = []string{
		"pods", "services", "services.nodeports", "services.loadbalancers", "secrets", "configmaps",
		"persistentvolumeclaims", "replicationcontrollers", "resourcequotas",
	}
)

func unlessQualified(c check) check {
	return func(n *node) {
		if name := n.text(); !strings.Contains(name, "/") && !strings.HasPrefix(strings.TrimPrefix(name, "requests."), hugePages) {
			c(n)
		}
	}
}

func quotaResource(n *node) {
	n.must(qualifiedName, unlessQualified(oneOf(slices.Concat(computeQuotas, storageQuotas, countQuotas)...)))
}

func resourceName(n *node) {
	if !n.is("storage") {
		quotaResource(n)
	}
}

func wholeCount(n *node) {
	if name := n.step.Key; slices.Contains(countQuotas, name) || isExtended(name) && !strings.HasPrefix(name, "requests.") {
		wholeNumber(n)
	}
}

func noEntries(n *node) {
	if n.size() > 0 {
		forbidden(n)
	}
}

func storageBound(item *node) {
	if len(item.all("min.storage", "max.storage")) == 0 {
		item.fail("needs min.storage or max.storage").Missing = true
	}
}

func orderedLimits(item *node) {
	rising := []string{"min", "defaultRequest", "default", "max"}
	for i, lower := range rising {
		for _, amount := range item.key(lower).entries() {
			for _, upper := range rising[i+1:] {
				if bound := item.key(upper).key(amount.step.Key); bound.isSet() && amount.quantity().Cmp(*bound.quantity()) > 0 {
					amount.refuse("may not be more than that in %s (%s)", upper, bound.text())
				}
			}
		}
	}
}

func limitRatio(n *node) {
	ratio := n.quantity().AsApproximateFloat64()
	low, high := n.owner.key("min").key(n.step.Key), n.owner.key("max").key(n.step.Key)
	if ratio < 1 {
		n.refuse("must be at least 1")
	} else if low.isSet() && high.isSet() && ratio*float64(low.quantity().MilliValue()) > float64(high.quantity().MilliValue()) {
		n.refuse("may not be more than max divided by min")
	}
}

func quotaScopes(spec *node) {
	for _, path := range []string{"scopes[]", "scopeSelector.matchExpressions[].scopeName"} {
		for _, scope := range spec.all(path) {
			if opposite, negated := strings.CutPrefix(scope.text(), "Not"); negated && slices.Contains(spec.texts(path), opposite) {
				scope.refuse("contradicts %s", opposite)
			}
			tracked := append([]string{"pods"}, computeQuotas...)
			switch scope.text() {
			case "BestEffort":
				tracked = []string{"pods"}
			case "VolumeAttributesClass":
				tracked = []string{"persistentvolumeclaims", "requests.storage"}
			}
			for _, amount := range spec.key("hard").entries() {
				if name := amount.step.Key; !strings.Contains(name, "/") && !slices.Contains(tracked, name) {
					amount.fail("cannot be limited in the scope %s", scope.text())
				}
			}
		}
	}
}

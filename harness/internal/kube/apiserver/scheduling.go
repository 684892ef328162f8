package apiserver

import "strings"

func schedulingChecks() checksByType {
	labelKeys := []check{optional(when(lacks("labelSelector"), forbidden)), each("[]", qualifiedName)}
	return checksByType{
		"core.NodeSelector": {
			"nodeSelectorTerms": {required},
			"nodeSelectorTerms[].matchExpressions[].values[]": {since(32, labelValue)},
		},
		"core.NodeSelectorTerm": {
			"matchExpressions[].key": {qualifiedName},
			"matchFields[].key":      {oneOf("metadata.name")},
			"matchFields[].operator": {oneOf("In", "NotIn")},
			"matchFields[].values":   {maxItems(1), each("[]", dnsName)},
		},
		"core.NodeSelectorRequirement": {
			"operator": {required},
			"values":   {valuesForOperator, when(is("operator", "Gt", "Lt"), required, maxItems(1))},
		},
		"core.PreferredSchedulingTerm": {"weight": {between(1, 100)}},
		"core.WeightedPodAffinityTerm": {"weight": {between(1, 100)}},
		"core.PodAffinityTerm": {
			"matchLabelKeys":    labelKeys,
			"matchLabelKeys[]":  {notAmong("mismatchLabelKeys[]"), selectedOnce},
			"mismatchLabelKeys": labelKeys,
			"namespaces[]":      {dnsLabel},
			"topologyKey":       {required, qualifiedName},
		},
		"core.PodSpec": {"topologySpreadConstraints": {unique("topologyKey", "whenUnsatisfiable")}},
		"core.TopologySpreadConstraint": {
			"matchLabelKeys":    labelKeys,
			"matchLabelKeys[]":  {before(34, notSelected), selectedOnce},
			"maxSkew":           {positive},
			"minDomains":        {positive, when(isNot("whenUnsatisfiable", "DoNotSchedule"), forbidden)},
			"topologyKey":       {required},
			"whenUnsatisfiable": {required},
		},
		"core.Toleration": {
			"key":               {optional(qualifiedName), when(isNot("operator", "Exists"), required)},
			"operator":          {optional(oneOf("Equal", "Exists"))},
			"tolerationSeconds": {when(isNot("effect", "NoExecute"), forbidden)},
			"value":             {when(is("operator", "Exists"), optional(forbidden)), labelValue},
		},
		"scheduling.PriorityClass": {self: {priorityClass}},
		"node.RuntimeClass":        {"handler": {dnsLabel}},
		"node.Scheduling":          {"nodeSelector": {labels}, "tolerations": {unique("key", "operator", "value", "effect")}},
	}
}

func notAmong(path string) check {
	return func(n *node) {
		if n.is(n.owner.texts(path)...) {
			n.refuse("is in %s too", strings.TrimSuffix(path, "[]"))
		}
	}
}

// uses counts how often the selector beside a label key names that key.
func uses(key *node) (count int) {
	selector := key.owner.key("labelSelector")
	if selector.key("matchLabels").key(key.text()).isSet() {
		count++
	}
	for _, other := range selector.all("matchExpressions[].key") {
		if other.is(key.text()) {
			count++
		}
	}
	return count
}

func notSelected(key *node) {
	if uses(key) > 0 {
		key.refuse("is in labelSelector too")
	}
}

// selectedOnce allows for the one use of the key that the server adds to a Pod which has that label.
func selectedOnce(key *node) {
	if uses(key) > 1 || key.Kind == "Pod" && key.root.at("metadata.labels").key(key.text()).isSet() {
		notSelected(key)
	}
}

func priorityClass(class *node) {
	if name := class.at("metadata.name"); !strings.HasPrefix(name.text(), "system-") {
		class.key("value").must(atMost(1_000_000_000))
	} else if !name.is("system-node-critical", "system-cluster-critical") {
		name.refuse("may not start with system-")
	}
}

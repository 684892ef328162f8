package apiserver

import "slices"

func workloadChecks() checksByType {
	needsSpec := fields{"spec": {required}}
	// controller adds to one controller's own checks those that all controllers of long-running pods share.
	controller := func(own fields) fields {
		own["minReadySeconds"] = []check{notNegative}
		own["selector"] = []check{selectsSomething, selectsTemplate}
		own["template"] = []check{required}
		own["template.spec"] = []check{longRunningPod}
		return own
	}
	retention := []check{optional(oneOf("Retain", "Delete"))}
	return checksByType{
		"apps.Deployment": needsSpec, "apps.DaemonSet": needsSpec, "apps.StatefulSet": needsSpec, "apps.ReplicaSet": needsSpec,
		"core.ReplicationController": needsSpec,

		"apps.DeploymentSpec": controller(fields{
			"progressDeadlineSeconds": {notNegative, afterReady},
			"replicas":                {notNegative},
			"revisionHistoryLimit":    {notNegative},
		}),
		"apps.DeploymentStrategy": {"rollingUpdate": {when(is("type", "Recreate"), forbidden)}},
		"apps.RollingUpdateDeployment": {
			"maxSurge":       {countOrPercent},
			"maxUnavailable": {countOrPercent, atMostAll, makesProgress},
		},

		"apps.DaemonSetSpec": controller(fields{"revisionHistoryLimit": {notNegative}}),
		"apps.DaemonSetUpdateStrategy": {"rollingUpdate": {optional(when(is("type", "RollingUpdate"),
			each("maxSurge", countOrPercent, atMostAll, surgesAlone),
			each("maxUnavailable", countOrPercent, atMostAll, makesProgress),
		))}},

		"apps.StatefulSetSpec": controller(fields{
			"ordinals.start":              {notNegative},
			"replicas":                    {notNegative},
			"serviceName":                 {since(33, optional(dnsLabel))},
			"volumeClaimTemplates[].spec": {required},
		}),
		"apps.StatefulSetUpdateStrategy": {
			"type":          {oneOf("RollingUpdate", "OnDelete")},
			"rollingUpdate": {when(is("type", "OnDelete"), forbidden)},
		},
		"apps.RollingUpdateStatefulSetStrategy":                {"partition": {notNegative}, "maxUnavailable": {countOrPercent, atMostAll, makesProgress}},
		"apps.StatefulSetPersistentVolumeClaimRetentionPolicy": {"whenDeleted": retention, "whenScaled": retention},

		"apps.ReplicaSetSpec": controller(fields{"replicas": {notNegative}}),
		"core.ReplicationControllerSpec": {
			"minReadySeconds": {notNegative},
			"replicas":        {notNegative},
			"selector":        {selectsOwnPods},
			"template":        {required},
			"template.spec":   {longRunningPod},
		},
	}
}

// longRunningPod requires a pod that runs until it is replaced. Every version checks this, even in a StatefulSet.
func longRunningPod(pod *node) {
	pod.key("restartPolicy").must(oneOf("Always"))
	pod.key("activeDeadlineSeconds").must(forbidden)
}

func afterReady(n *node) {
	if ready := n.owner.key("minReadySeconds").number(); n.number() <= ready {
		n.refuse("must be more than minReadySeconds (%d)", ready)
	}
}

func makesProgress(n *node) {
	if n.isSet() && countOrPercentValue(n) == 0 && countOrPercentValue(n.parent.key("maxSurge")) == 0 {
		n.refuse("then no pod could ever be replaced").Hint = "Let a rolling update take a pod away or, with maxSurge, add one."
	}
}

func surgesAlone(n *node) {
	if unavailable := n.parent.key("maxUnavailable"); countOrPercentValue(n) != 0 && countOrPercentValue(unavailable) != 0 {
		n.refuse("must be 0 while maxUnavailable is %s", unavailable.text()).Hint = "A DaemonSet either surges or takes pods away. Set maxUnavailable to 0."
	}
}

func selectsSomething(selector *node) {
	if selector.isSet() && selector.key("matchLabels").size()+selector.key("matchExpressions").size() == 0 {
		selector.fail("is empty, so it would select every pod,")
	}
}

const selectorHint = "The selector must match the labels in the pod template. Write both with one helper."

func selectsTemplate(selector *node) {
	have := selector.parent.at("template.metadata.labels")
	selectsLabels(selector.key("matchLabels"), have)
	for _, requirement := range selector.all("matchExpressions[]") {
		label := have.key(requirement.key("key").text())
		listed := label.isSet() && slices.Contains(requirement.texts("values[]"), label.text())
		met := map[string]bool{"In": listed, "NotIn": !listed, "Exists": label.isSet(), "DoesNotExist": !label.isSet()}
		if holds, known := met[requirement.key("operator").text()]; known && !holds {
			requirement.fail("does not match the pod template's labels").Hint = selectorHint
		}
	}
}

func selectsLabels(wanted, have *node) {
	for _, want := range wanted.entries() {
		switch label := have.key(want.step.Key); {
		case have.mistyped():
		case !label.isSet():
			want.refuse("the pod template has no such label").Hint = selectorHint
		case label.text() != want.text():
			want.refuse("the pod template's label is %q", label.text()).Hint = selectorHint
		}
	}
}

// selectsOwnPods is for a ReplicationController, whose selector is the template's labels by default.
func selectsOwnPods(selector *node) {
	have := selector.owner.at("template.metadata.labels")
	if selector.size()+have.size() == 0 {
		selector.fail("is required when the pod template has no labels").Missing = true
	}
	selectsLabels(selector, have)
}

package apiserver

import "strings"

func scalingChecks() checksByType {
	source := func(metricType string) []check {
		return []check{when(is("type", metricType), required), when(isNot("type", metricType), forbidden)}
	}
	usage := []check{exactlyOneSet("averageUtilization", "averageValue")}
	firstBeta := given("the version is v2beta1", func(n *node) bool { return n.APIVersion == "autoscaling/v2beta1" })
	budget := []check{countOrPercent, atMostAll}
	return checksByType{
		"autoscaling.HorizontalPodAutoscaler": {"spec": {required}},
		"autoscaling.HorizontalPodAutoscalerSpec": {
			"maxReplicas":                    {positive, notBelow("minReplicas")},
			"minReplicas":                    {before(37, positive), notNegative, scalesFromZero},
			"scaleTargetRef.apiVersion":      {since(34, targetVersion)},
			"targetCPUUtilizationPercentage": {positive},
		},
		"autoscaling.CrossVersionObjectReference": {"apiVersion": {since(34, groupVersion)}, "kind": {required, pathSegment}, "name": {required, pathSegment}},
		"autoscaling.MetricSpec": {
			"type":              {oneOf("Resource", "ContainerResource", "Pods", "Object", "External")},
			"containerResource": source("ContainerResource"),
			"external":          source("External"),
			"object":            source("Object"),
			"pods":              source("Pods"),
			"resource":          source("Resource"),
		},
		"autoscaling.ResourceMetricSource": {
			self:                       {when(firstBeta, exactlyOneSet("targetAverageUtilization", "targetAverageValue"))},
			"name":                     {required},
			"target":                   usage,
			"targetAverageUtilization": {positive},
			"targetAverageValue":       {positive},
		},
		"autoscaling.ContainerResourceMetricSource": {"name": {required, containerResource}, "container": {required, dnsLabel}, "target": usage},
		"autoscaling.PodsMetricSource":              {"target": {optional(each("averageValue", required))}},
		"autoscaling.ObjectMetricSource":            {"target": {when(has("metric"), atLeastOne("value", "averageValue"))}},
		"autoscaling.ExternalMetricSource":          {"target": {exactlyOneSet("value", "averageValue")}},
		"autoscaling.MetricIdentifier":              {"name": {required, pathSegment}},
		"autoscaling.MetricTarget": {
			"type":               {oneOf("Utilization", "Value", "AverageValue")},
			"averageUtilization": {positive},
			"averageValue":       {positive},
			"value":              {positive},
		},
		"autoscaling.HPAScalingRules": {
			"policies":                   {notEmpty},
			"selectPolicy":               {oneOf("Max", "Min", "Disabled")},
			"stabilizationWindowSeconds": {between(0, 3600)},
			"tolerance":                  {notNegative},
		},
		"autoscaling.HPAScalingPolicy": {"type": {oneOf("Pods", "Percent")}, "value": {positive}, "periodSeconds": {between(1, 1800)}},

		"policy.PodDisruptionBudgetSpec": {self: {atMostOneSet("minAvailable", "maxUnavailable")}, "minAvailable": budget, "maxUnavailable": budget},
	}
}

// atMostOneSet and exactlyOneSet are for two fields in which 0 is a value like any other.
func atMostOneSet(first, second string) check {
	return func(n *node) {
		if n.key(first).isSet() && n.key(second).isSet() {
			n.key(second).fail("may not be used together with %s", first)
		}
	}
}

func exactlyOneSet(first, second string) check {
	return func(n *node) {
		if n.isSet() && len(n.all(first, second)) == 0 {
			n.fail("needs %s or %s", first, second).Missing = true
		}
		n.must(atMostOneSet(first, second))
	}
}

func scalesFromZero(n *node) {
	if n.number() == 0 && len(n.owner.all("metrics[].object", "metrics[].external")) == 0 {
		n.refuse("that needs an Object or External metric")
	}
}

func targetVersion(n *node) {
	if !strings.Contains(strings.TrimPrefix(n.text(), "/"), "/") && !n.parent.key("kind").is("ReplicationController") {
		n.refuse("must name a group, as in apps/v1")
	}
}

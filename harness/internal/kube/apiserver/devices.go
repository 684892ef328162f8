package apiserver

import "k8s.io/apimachinery/pkg/util/validation"

func deviceChecks() checksByType {
	return checksByType{
		"resource.DeviceTaintRuleSpec": {"taint": {required}},
		"resource.DeviceTaintSelector": {"device": {dnsLabel}, "driver": {driverName}, "pool": {maxLength(253), poolName}},
		"resource.DeviceTaint":         {"effect": {required}, "key": {required, qualifiedName}, "value": {labelValue}},
	}
}

var poolName = stringFormat("one or more DNS names with slashes between them", "", func(text string) bool {
	return partsPass(text, "/", validation.IsDNS1123Subdomain)
})

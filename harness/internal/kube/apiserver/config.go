package apiserver

import (
	"encoding/base64"
	"encoding/json"
)

func configChecks() checksByType {
	return checksByType{
		"core.ConfigMap": {self: {configMapSize}, "data": {keys(dataKey)}, "binaryData": {keys(dataKey, notInData)}},
		"core.Secret": {
			self: {
				secretSize,
				when(is("type", "kubernetes.io/tls"), secretKey("tls.crt"), secretKey("tls.key")),
				when(is("type", "kubernetes.io/dockercfg"), secretKey(".dockercfg", jsonObject)),
				when(is("type", "kubernetes.io/dockerconfigjson"), secretKey(".dockerconfigjson", jsonObject)),
				when(is("type", "kubernetes.io/ssh-auth"), secretKey("ssh-privatekey", required)),
				when(is("type", "kubernetes.io/basic-auth"), credentials),
				when(is("type", "kubernetes.io/service-account-token"), accountAnnotation),
			},
			"data":       {keys(dataKey)},
			"stringData": {keys(dataKey)},
		},
		"coordination.LeaseSpec": {"leaseDurationSeconds": {positive}, "leaseTransitions": {notNegative}},
	}
}

func notInData(key *node) {
	if key.owner.key("data").key(key.text()).isSet() {
		key.refuse("is in data too")
	}
}

// base64Decoded returns a copy of a node with its value decoded, if that is base64.
func base64Decoded(n *node) *node {
	plain := *n
	if text, err := base64.StdEncoding.DecodeString(n.text()); err == nil && n.isText() {
		plain.value = string(text)
	}
	return &plain
}

// secretValue is what a Secret stores under a key: stringData wins over data.
func secretValue(secret *node, key string) *node {
	stringData, data := secret.key("stringData"), secret.key("data")
	if plain := stringData.key(key); plain.isSet() || stringData.isSet() && !data.isSet() {
		return plain
	}
	return base64Decoded(data.key(key))
}

func secretKey(key string, checks ...check) check {
	return func(secret *node) { secretValue(secret, key).must(append([]check{present}, checks...)...) }
}

func jsonObject(n *node) {
	if json.Unmarshal([]byte(n.text()), new(map[string]json.RawMessage)) != nil {
		n.fail("must hold a JSON object")
	}
}

func credentials(secret *node) {
	if !secretValue(secret, "username").isSet() && !secretValue(secret, "password").isSet() {
		secretValue(secret, "password").fail("or username is required").Missing = true
	}
}

func accountAnnotation(secret *node) {
	required(secret.at("metadata.annotations").key("kubernetes.io/service-account.name"))
}

func configMapSize(n *node) {
	values := n.all("data.*")
	for _, value := range n.all("binaryData.*") {
		values = append(values, base64Decoded(value))
	}
	withinSizeLimit(values)
}

func secretSize(n *node) {
	values := n.all("stringData.*")
	for _, value := range n.all("data.*") {
		if !n.key("stringData").key(value.step.Key).isSet() {
			values = append(values, base64Decoded(value))
		}
	}
	withinSizeLimit(values)
}

// withinSizeLimit checks the total size of the values of a ConfigMap or a Secret, and reports at the largest.
func withinSizeLimit(values []*node) {
	const most = 1 << 20
	var largest *node
	total := 0
	for _, value := range values {
		if total += len(value.text()); largest == nil || len(value.text()) > len(largest.text()) {
			largest = value
		}
	}
	if total > most {
		largest.fail("brings the data to %d bytes, over the limit of %d,", total, most)
	}
}

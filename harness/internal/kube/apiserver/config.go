package apiserver

import (
	"encoding/base64"
	"encoding/json"
)

func configChecks() table {
	return table{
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

// decoded is the node with its base64 undone.
func (n *node) decoded() *node {
	plain := *n
	if text, err := base64.StdEncoding.DecodeString(n.text()); err == nil && n.isText() {
		plain.value = string(text)
	}
	return &plain
}

// secretValue is what a Secret stores under a key: stringData wins over data.
func (n *node) secretValue(key string) *node {
	if plain := n.key("stringData").key(key); plain.isSet() || n.key("stringData").isSet() && !n.key("data").isSet() {
		return plain
	}
	return n.key("data").key(key).decoded()
}

func secretKey(key string, checks ...check) check {
	return func(secret *node) { secret.secretValue(key).must(append([]check{present}, checks...)...) }
}

func jsonObject(n *node) {
	if json.Unmarshal([]byte(n.text()), new(map[string]json.RawMessage)) != nil {
		n.fail("must hold a JSON object")
	}
}

func credentials(secret *node) {
	if !secret.secretValue("username").isSet() && !secret.secretValue("password").isSet() {
		secret.secretValue("password").fail("or username is required").Missing = true
	}
}

func accountAnnotation(secret *node) {
	required(secret.at("metadata.annotations").key("kubernetes.io/service-account.name"))
}

func configMapSize(n *node) {
	values := n.all("data.*")
	for _, value := range n.all("binaryData.*") {
		values = append(values, value.decoded())
	}
	fitsInStore(values)
}

func secretSize(n *node) {
	values := n.all("stringData.*")
	for _, value := range n.all("data.*") {
		if !n.key("stringData").key(value.step.Key).isSet() {
			values = append(values, value.decoded())
		}
	}
	fitsInStore(values)
}

// fitsInStore blames the largest value.
func fitsInStore(values []*node) {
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

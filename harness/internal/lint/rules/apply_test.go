package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// The verdicts are those of kube-apiserver 1.34.3, on a strict creation and on server-side apply.
func TestRejectedFollowsHowHelmInstalls(t *testing.T) {
	for _, test := range []struct {
		metadata, spec, container string
		// rule refuses the object under Helm 4, and also under Helm 3 if created is false.
		rule    string
		created bool
	}{
		{container: "env: [{name: A}, {name: A}]", rule: "duplicate-entry", created: true},
		{container: "ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]", rule: "duplicate-entry", created: true},
		{container: "ports: [{containerPort: 80}, {containerPort: 80, protocol: UDP}]", created: true},
		{container: "ports: [{containerPort: 80}, {containerPort: 80, protocol: null}]", created: true},
		{container: "args: [a, a, null]", created: true},
		{container: "env: [null]", rule: "null-item"},
		{container: "frobnicate: 1", rule: "unknown-field"},
		{container: "image: b", created: true}, // Helm sends only the last of two keys
		{spec: "imagePullSecrets: [null]", rule: "null-item", created: true},
		{spec: "imagePullSecrets: [{}]", created: true},
		{spec: `imagePullSecrets: [{}, {name: ""}]`, rule: "duplicate-entry", created: true},
		{spec: "hostAliases: [{ip: 10.0.0.1}, {ip: 10.0.0.1}]", rule: "duplicate-entry", created: true},
		{spec: "tolerations: [{operator: Exists}, {operator: Exists}]", created: true},
		{metadata: "name: a, finalizers: [a.b/c, a.b/c]", rule: "duplicate-entry", created: true},
		{metadata: "generateName: a-", rule: "missing-field", created: true},
		{metadata: "name: a, managedFields: [{manager: a}]", rule: "invalid-value", created: true},
		{metadata: "name: a, uid: a", rule: "invalid-value", created: true},
		{metadata: "name: a, labels: {a: null}, creationTimestamp: null", created: true},
	} {
		if test.metadata == "" {
			test.metadata = "name: a"
		}
		text := fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {%s}\nspec: {containers: [{name: a, image: a, %s}], %s}", test.metadata, test.container, test.spec)
		var three, four []string
		if test.rule != "" {
			four = []string{test.rule}
		}
		if !test.created {
			three = four
		}
		rejects(t, text, three, four)
	}
}

func TestApplyWrapsLargeNumbers(t *testing.T) {
	const template = "{apiVersion: v1, kind: PodTemplate, metadata: {name: a}, template: {spec: {containers: [{name: a, image: a%s}]%s}}}"
	rejects(t, fmt.Sprintf(template, "", ", priority: 3000000000"), []string{"invalid-value"}, nil)
	rejects(t, fmt.Sprintf(template, ", ports: [{containerPort: 3000000000}]", ""), []string{"invalid-value"}, []string{"invalid-value"})
}

func TestApplyKeepsTheNullsOfACustomResource(t *testing.T) {
	const definition = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                text: {type: string}
                either: {x-kubernetes-int-or-string: true}
                map: {type: object, additionalProperties: {type: string}}
                defaulted: {type: string, default: a}
                nullable: {type: string, nullable: true}
                anything: {x-kubernetes-preserve-unknown-fields: true}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
{apiVersion: example.com/v1, kind: Widget, metadata: {name: a, annotations: null, creationTimestamp: null}, spec: `
	for _, spec := range []string{"null", "{text: null}", "{either: null}", "{map: {a: null}}", "{free: null}"} {
		rejects(t, definition+spec+"}", nil, []string{"null-field"})
	}
	rejects(t, definition+"{defaulted: null, nullable: null, anything: null, free: {a: null}}}", nil, nil)
}

// rejects requires the rules that say, under each version, that the server refuses a manifest.
func rejects(t *testing.T, text string, three, four []string) {
	t.Helper()
	for helm, want := range map[int][]string{3: three, 4: four} {
		r, err := check.Manifests(t.Context(), run.Options{Paths: []string{"-"}, Stdin: strings.NewReader(text), KubeVersion: "1.34", Helm: helm})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range r.Findings {
			if f.Rejected && f.Severity == result.Error {
				got = append(got, f.Rule)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("Helm %d: got %v, want %v for\n%s", helm, got, want, text)
		}
	}
}

package rules_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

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
		for _, helm := range []int{3, 4} {
			r, err := run.Validate(t.Context(), run.Options{Paths: []string{"-"}, Stdin: strings.NewReader(text), KubeVersion: "1.34", Helm: helm})
			if err != nil {
				t.Fatal(err)
			}
			var got, want []string
			if test.rule != "" && (helm == 4 || !test.created) {
				want = []string{"error " + test.rule}
			}
			for _, f := range r.Findings {
				if f.Rejected {
					got = append(got, fmt.Sprint(f.Severity, " ", f.Rule))
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("Helm %d: got %v, want %v for\n%s", helm, got, want, text)
			}
		}
	}
}

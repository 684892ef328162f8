package rules_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// inRelease writes a document. A hook is its events, and then any further annotations.
func inRelease(apiVersion, kind, name, hook, rest string) string {
	if hook != "" {
		events, others, _ := strings.Cut(hook, " ")
		hook = fmt.Sprintf("helm.sh/hook: %q, %s", events, others)
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s, annotations: {%s}}\n%s\n", apiVersion, kind, name, hook, rest)
}

func TestInstallation(t *testing.T) {
	const (
		early     = ` helm.sh/hook-weight: "-1"`
		succeeded = " helm.sh/hook-delete-policy: hook-succeeded"
		failed    = " helm.sh/hook-delete-policy: hook-failed"
		mounts    = "volumes: [{name: v, secret: {secretName: a}}], containers: [{name: a, image: a, volumeMounts: [{name: v, mountPath: /v}]}]"
		plain     = "containers: [{name: a, image: a}]"
	)
	secret := func(hook string) string { return inRelease("v1", "Secret", "name: a", hook, "") }
	job := func(name, hook, pod string) string {
		return inRelease("batch/v1", "Job", "name: "+name, hook, "spec: {template: {spec: {restartPolicy: Never, "+pod+"}}}")
	}
	crd := func(hook string) string {
		return inRelease("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: widgets.example.com", hook,
			"spec: {group: example.com, scope: Namespaced, names: {plural: widgets, kind: Widget}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}")
	}
	widget := func(version, hook string) string {
		return inRelease("example.com/"+version, "Widget", "name: a", hook, "")
	}
	service := func(name, spec string) string {
		return inRelease("v1", "Service", "name: "+name, "", "spec: {"+spec+"}")
	}
	for _, row := range []struct {
		name, templates, crds string
		options               run.Options
		want                  string
	}{
		{name: "a resource beside its CRD", templates: crd("") + widget("v1", ""), want: "rejected install-order"},
		{name: "a CRD as a hook comes too late as well", templates: crd("pre-install") + widget("v1", ""), want: "rejected install-order"},
		{name: "the CRD in crds/", crds: crd(""), templates: widget("v1", "")},
		{name: "the resource as a later hook", templates: crd("") + widget("v1", "post-install")},
		{name: "the resource as an earlier hook", templates: crd("") + widget("v1", "pre-install"), want: "rejected install-order"},
		{name: "the user says that the kind is served", templates: crd("") + widget("v1", ""), options: run.Options{APIVersions: []string{"example.com/v1"}}},
		{name: "an upgrade finds the CRD", templates: crd("") + widget("v1", ""), options: run.Options{Upgrade: true}},
		{name: "a version that the CRD lacks", crds: crd(""), templates: widget("v2", ""), want: "rejected api-unavailable"},

		{name: "a hook mounts an ordinary Secret", templates: secret("") + job("b", "pre-install", mounts), want: "rejected install-order"},
		{name: "after the installation", templates: secret("") + job("b", "post-install", mounts)},
		{name: "before an upgrade", templates: secret("") + job("b", "pre-upgrade", mounts)},
		{name: "after the removal", templates: secret("") + job("b", "post-delete", mounts), want: "warning install-order"},
		{name: "a volume that nothing mounts", templates: secret("") + job("b", "pre-install", "volumes: [{name: v, secret: {secretName: a}}], "+plain)},
		{name: "an optional Secret", templates: secret("") + job("b", "pre-install", strings.Replace(mounts, "secretName: a", "secretName: a, optional: true", 1))},
		{name: "hooks of one weight go by name", templates: secret("pre-install") + job("b", "pre-install", mounts)},
		{name: "and not by kind", templates: secret("pre-install") + job("0a", "pre-install", mounts), want: "rejected install-order"},
		{name: "a lower weight", templates: secret("pre-install"+early) + job("0a", "pre-install", mounts)},
		{name: "a higher weight", templates: secret("pre-install") + job("b", "pre-install"+early, mounts), want: "rejected install-order"},
		{name: "a hook is deleted only after its whole phase", templates: secret("pre-install"+succeeded) + job("b", "pre-install", mounts)},
		{name: "a test needs a deleted hook", templates: secret("pre-install"+succeeded) + job("b", "test", mounts), want: "warning install-order"},
		{name: "a workload needs a deleted hook", templates: secret("pre-install"+succeeded) + job("b", "", mounts), want: "warning install-order"},
		{
			name:      "a hook in a later Namespace",
			templates: inRelease("v1", "Namespace", "name: own", "", "") + inRelease("v1", "Secret", "name: a, namespace: own", "pre-install", ""), want: "rejected install-order",
		},

		{name: "a CRD in both folders", crds: crd(""), templates: crd(""), want: "rejected object-exists"},
		{name: "a kept hook with an ordinary name", templates: secret("") + secret("pre-install"), want: "rejected object-exists"},
		{name: "which Helm 4 applies over", templates: secret("") + secret("pre-install"), options: run.Options{Helm: 4}},
		{
			name: "unless its type differs", templates: secret("") + "type: example.com/a\n" + secret("pre-install"), options: run.Options{Helm: 4},
			want: "rejected object-exists",
		},
		{name: "a hook that is left from an earlier phase", templates: secret("pre-install,post-install" + failed), want: "rejected object-exists"},
		{name: "one that replaces itself", templates: secret("pre-install,post-install")},
		{name: "the release's own Namespace", templates: inRelease("v1", "Namespace", "name: default", "", ""), want: "warning object-exists"},
		{name: "as a hook", templates: inRelease("v1", "Namespace", "name: default", "pre-install", ""), options: run.Options{Helm: 4}, want: "rejected object-exists"},
		{name: "a role that every cluster has", templates: inRelease("rbac.authorization.k8s.io/v1", "ClusterRole", "name: view", "", ""), want: "warning object-exists"},
		{
			name:      "a Pod before its RuntimeClass",
			templates: inRelease("node.k8s.io/v1", "RuntimeClass", "name: a", "", "handler: a") + inRelease("v1", "Pod", "name: a", "", "spec: {runtimeClassName: a, "+plain+"}"),
			want:      "rejected install-order",
		},
		{name: "two objects of one name", templates: secret("") + secret(""), want: "rejected duplicate-object"},

		{name: "generateName in a hook", templates: inRelease("v1", "Secret", "generateName: a-", "pre-install", ""), want: "rejected missing-field"},
		{name: "that is deleted afterwards", templates: inRelease("v1", "Secret", "generateName: a-", "pre-install"+succeeded, ""), want: "rejected missing-field"},
		{name: "that is never deleted", templates: inRelease("v1", "Secret", "generateName: a-", "pre-install"+failed, "")},

		{name: "a file in crds/ with no object", crds: "# later\n", want: "rejected unusable-document"},
		{name: "an empty List", templates: "{apiVersion: v1, kind: List, items: []}"},
		{name: "a null in a List", templates: "{apiVersion: v1, kind: List, items: [null]}", want: "rejected unusable-document"},
		{name: "items take their list's kind", templates: "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: a}}]}"},
		{name: "and are checked as that", templates: "{apiVersion: v1, kind: SecretList, items: [{metadata: {name: a}, bogus: 1}]}", want: "rejected unknown-field"},

		{
			name:      "one node port under two protocols of one Service",
			templates: service("a", "type: NodePort, ports: [{name: a, port: 53, nodePort: 30053}, {name: b, port: 53, nodePort: 30053, protocol: UDP}]"),
		},
		{name: "one address", templates: service("a", "clusterIP: 10.0.0.9, ports: [{port: 53}]") + service("b", "clusterIP: 10.0.0.9, ports: [{port: 53}]"), want: "rejected node-port-taken"},
		{name: "two headless Services", templates: service("a", "clusterIP: None") + service("b", "clusterIP: None")},
		{
			name: "one node port of two Services",
			templates: service("a", "type: NodePort, ports: [{port: 53, nodePort: 30053}]") +
				service("b", "type: LoadBalancer, ports: [{port: 53, nodePort: 30053, protocol: UDP}]"),
			want: "rejected node-port-taken",
		},
	} {
		t.Run(row.name, func(t *testing.T) {
			archive := &txtar.Archive{Files: []txtar.File{{Name: "templates/all.yaml", Data: []byte(row.templates)}}}
			if row.crds != "" {
				archive.Files = append(archive.Files, txtar.File{Name: filepath.Join("crds", "all.yaml"), Data: []byte(row.crds)})
			}
			folder, _ := unpack(t, archive, "faulty")
			var got []string
			for _, f := range testchart.Must(check.Chart(t.Context(), folder, row.options)).Findings {
				if f.Rejected {
					got = append(got, "rejected "+f.Rule)
				} else if f.Severity != result.Note {
					got = append(got, fmt.Sprint(f.Severity, " ", f.Rule))
				}
			}
			if strings.Join(got, "; ") != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

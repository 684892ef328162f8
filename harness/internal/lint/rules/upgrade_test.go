package rules_test

import (
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func object(apiVersion, kind, rest string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: demo}\n" + rest + "\n"
}

func TestUpgrades(t *testing.T) {
	api, err := new(schema.Library).API(schema.MinorVersion(schema.NewestMinor))
	if err != nil {
		t.Fatal(err)
	}
	input := func(text string) *lint.Input {
		documents := release.Plain("all.yaml", &source.File{Text: text})
		return &lint.Input{Documents: documents, Cluster: schema.Cluster{API: api}.With(release.Objects(documents))}
	}
	service := object("v1", "Service", "spec: {@}")
	claim := object("v1", "PersistentVolumeClaim", "spec: {@}")
	volume := object("v1", "PersistentVolume", "spec: {@}")
	job := object("batch/v1", "Job", "spec: {template: {spec: {containers: [{name: a, @}]}}}")
	crd := object("apiextensions.k8s.io/v1", "CustomResourceDefinition",
		"spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {@}}}}]}")
	widget := strings.Replace(crd, "@", `size: {type: string, x-kubernetes-validations: [{rule: "self == oldSelf"}]}, note: {type: string}`, 1) +
		"---\n" + object("example.com/v1", "Widget", "@")
	for _, row := range []struct{ name, shape, before, after, want string }{
		{"selector", object("apps/v1", "Deployment", "spec: {selector: {matchLabels: {@}}}"), "a: b", "a: b, c: ''", "rejected"},
		{"becomes headless", service, "", "clusterIP: None", "rejected"},
		{"address no longer named", service, "clusterIP: 10.0.0.1", "", ""},
		{"headless gets a node port", service, "clusterIP: None", "type: NodePort", "rejected"},
		{"from an external name", service, "type: ExternalName", "clusterIP: None", ""},
		{"first address family", service, "ipFamilies: [IPv4]", "ipFamilies: [IPv6]", "rejected"},
		{"second address family", service, "ipFamilies: [IPv4]", "ipFamilies: [IPv4, IPv6]", ""},
		{"job with maps for counts", object("batch/v1", "Job", "spec: {completionMode: Indexed, completions: {}, parallelism: {}, @}"), "", "backoffLimit: 1", ""},
		{"empty parameters", object("storage.k8s.io/v1", "StorageClass", "@"), "parameters: {}", "parameters: {}", "rejected"},
		{"that are left out", object("storage.k8s.io/v1", "StorageClass", "@"), "parameters: {}", "", ""},
		{"claim grows", claim, "resources: {requests: {storage: 1Gi}}", "resources: {requests: {storage: 2Gi}}", "immutable-field"},
		{"claim shrinks", claim, "resources: {requests: {storage: 1Gi}}", "resources: {requests: {storage: 1G}}", "rejected"},
		{"class changes", claim, "storageClassName: ''", "storageClassName: fast", "rejected"},
		{"class is first named", claim, "", "storageClassName: fast", "immutable-field"},
		{"claim dropped", "@", object("v1", "PersistentVolumeClaim", ""), "", "storage-dropped"},
		{"job image", job, "image: a:1", "image: a:2", "rejected"},
		{"job spells out defaults", job, "image: a:1", "image: a:1, imagePullPolicy: IfNotPresent, resources: {}, env: []", ""},
		{"pod image", object("v1", "Pod", "spec: {containers: [{name: a, @}]}"), "image: a:1", "image: a:2", ""},
		{"pod keeps its pull policy", object("v1", "Pod", "spec: {containers: [{name: a, @}]}"), "image: a:1", "image: a, imagePullPolicy: IfNotPresent", ""},
		{"pod pull policy", object("v1", "Pod", "spec: {containers: [{name: a, @}]}"), "image: a:1", "image: a:1, imagePullPolicy: Always", "rejected"},
		{"job gains an empty optional map", job, "", "securityContext: {}", "rejected"},
		{"claim template gains an empty selector", object("apps/v1", "StatefulSet", "spec: {volumeClaimTemplates: [{spec: {@}}]}"), "", "selector: {}", "rejected"},
		{"pod command", object("v1", "Pod", "spec: {containers: [{name: a, @}]}"), "args: [a]", "args: [b]", "rejected"},
		{"default secret type", object("v1", "Secret", "@"), "", "type: Opaque", ""},
		{"sealed secret, same bytes", object("v1", "Secret", "immutable: true\n@"), "data: {a: Yg==}", "stringData: {a: b}", ""},
		{"sealed map", object("v1", "ConfigMap", "immutable: true\n@"), "data: {a: b}", "data: {a: c}", "rejected"},
		{"volume source", volume, "csi: {driver: a, volumeHandle: a}", "csi: {driver: a, volumeHandle: a, fsType: xfs}", "rejected"},
		{"volume grows", volume, "capacity: {storage: 1Gi}", "capacity: {storage: 2Gi}", ""},
		{"volume gains an affinity", volume, "", "nodeAffinity: {required: {}}", ""},
		{"volume loses it", volume, "nodeAffinity: {required: {}}", "", "rejected"},
		{"claim template in other units", object("apps/v1", "StatefulSet", "spec: {volumeClaimTemplates: [{spec: {resources: {requests: {storage: @}}}}]}"), "1Gi", "1073741824", ""},
		{"driver spells out its mode", object("storage.k8s.io/v1", "CSIDriver", "spec: {@}"), "", "volumeLifecycleModes: [Persistent]", ""},
		{"driver changes it", object("storage.k8s.io/v1", "CSIDriver", "spec: {@}"), "", "volumeLifecycleModes: [Ephemeral]", "rejected"},
		{"role", object("rbac.authorization.k8s.io/v1", "RoleBinding", "roleRef: {name: @}"), "a", "b", "rejected"},
		{"transition rule", widget, "size: a", "size: b", "rejected"},
		{"beside a transition rule", widget, "size: a", "size: a\nnote: b", ""},
		{"crd gains", crd, "a: {enum: [one]}", "a: {enum: [one, two]}, b: {}", ""},
		{"crd loses a field", crd, "a: {}, b: {}", "a: {}", "crd-narrowed"},
		{"crd loses an enum value", crd, "a: {items: {enum: [one, two]}}", "a: {items: {enum: [one]}}", "crd-narrowed"},
		{"crd requires more", crd, "a: {}", "a: {required: [b]}", "crd-narrowed"},
		{"crd loses a version", strings.Replace(crd, "name: v1", "name: @", 1), "v1", "v2", "crd-narrowed"},
	} {
		t.Run(row.name, func(t *testing.T) {
			var got []string
			in := input(strings.ReplaceAll(row.shape, "@", row.after))
			in.Base = input(strings.ReplaceAll(row.shape, "@", row.before))
			for _, f := range lint.Check(t.Context(), in, rules.ImmutableField, rules.StorageDropped, rules.CRDNarrowed) {
				if f.Rejected {
					got = append(got, "rejected")
				} else {
					got = append(got, f.Rule.ID)
				}
			}
			if strings.Join(got, " ") != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

package compare_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/compare"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const templatePath, crdPath = "app/templates/b.yaml", "app/crds/b.yaml"

func document(apiVersion, kind, annotations, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: b, annotations: {%s}}\n%s\n", apiVersion, kind, annotations, rest)
}

func workload(kind, label, spec, container string) string {
	return document("apps/v1", kind, "", fmt.Sprintf("spec:\n  %s\n  selector: {matchLabels: {app: %s}}\n"+
		"  template:\n    metadata: {labels: {app: %[2]s}}\n    spec: {containers: [{name: a, image: a, %s}]}", spec, label, container))
}

func definition(annotations string, versions ...string) string {
	for i, name := range versions {
		versions[i] = fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object}}}", name, i == 0)
	}
	return strings.Replace(document("apiextensions.k8s.io/v1", "CustomResourceDefinition", annotations,
		"spec: {group: example.com, scope: Namespaced, names: {plural: widgets, kind: Widget}, versions: ["+strings.Join(versions, ", ")+"]}"), "name: b", "name: widgets.example.com", 1)
}

// verdicts spells each case's verdict, and then each finding with the values that a search found for it.
func verdicts(r *result.Result) string {
	var parts []string
	for _, c := range r.Cases {
		parts = append(parts, string(c.Upgrade))
	}
	for _, f := range r.Findings {
		if text := fmt.Sprint(f.Severity, " ", f.Rule); len(f.Cases) == 0 && len(f.When) > 0 {
			parts = append(parts, fmt.Sprint(text, " ", f.When))
		} else if f.Rule != "version-bump" {
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "; ")
}

func TestUpgrade(t *testing.T) {
	const (
		keep        = "helm.sh/resource-policy: keep"
		install     = "helm.sh/hook: pre-install"
		refuses     = `{{ if .Release.IsUpgrade }}{{ fail "pass the password" }}{{ end }}`
		argo        = "argocd.argoproj.io/hook: PreSync"
		readsSecret = `{{ with lookup "v1" "Secret" .Release.Namespace "b" }}# {{ b64dec .data.new }}{{ end }}`
	)
	secret := func(annotations, rest string) string { return document("v1", "Secret", annotations, rest) }
	job := func(annotations, pod string) string {
		return document("batch/v1", "Job", annotations, "spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, "+pod+"}]}}}")
	}
	nodePort := document("v1", "Service", "", "spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}")
	claim := func(annotations string) string {
		return document("v1", "PersistentVolumeClaim", annotations, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	}
	lockedPod := func(level string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: own, labels: {pod-security.kubernetes.io/enforce: " + level + "}}}\n---\n" +
			"{apiVersion: v1, kind: Pod, metadata: {name: a, namespace: own}, spec: {containers: [{name: a, image: a}]}}"
	}
	widget := func(version string) string { return document("example.com/"+version, "Widget", "", "") }
	behind := func(condition, text string) string { return "{{ if " + condition + " }}\n" + text + "{{ end }}" }
	one := func(text string) files { return files{templatePath: text} }
	for _, row := range []struct {
		name          string
		before, after files
		options       run.Options
		want          string
	}{
		{name: "no change", before: one(workload("Deployment", "a", "", "")), want: "succeeds"},

		{name: "the new chart refuses an upgrade", after: one(refuses), want: "fails; error template-refusal"},
		{name: "so did the old", before: one(refuses), want: "fails; warning template-refuses-upgrade"},
		{name: "lookup finds the old Secret", before: one(secret("", "data: {old: YQ==}")), after: one(secret("", "data: {new: YQ==}") + readsSecret), want: "fails; error template-error"},
		{name: "and not a hook that was deleted", before: one(secret(install+", helm.sh/hook-delete-policy: hook-succeeded", "")), after: one(readsSecret), want: "succeeds; note unexplored"},
		{
			name: "a Service has an address", before: one(nodePort),
			after: one(nodePort + `{{ with lookup "v1" "Service" .Release.Namespace "b" }}# {{ required "no address" .spec.clusterIP }}{{ end }}`), want: "succeeds",
		},
		{name: "which it loses as an alias", before: one(nodePort), after: one(document("v1", "Service", "", "spec: {type: ExternalName, externalName: example.com}")), want: "succeeds"},
		{
			name: "an object may count on what a cluster fills in", before: one(nodePort),
			after: one(nodePort + `{{ with lookup "v1" "Service" .Release.Namespace "b" }}` + "\n" + secret("", `stringData: {a: {{ dig "status" "ip" 1 . }} }`) + "{{ end }}"),
			want:  "unknown; warning wrong-type",
		},
		{
			name: "a cluster may fill in what a template reads", before: one(nodePort),
			after: one(nodePort + `{{ with lookup "v1" "Service" .Release.Namespace "b" }}# {{ .status.loadBalancer.ingress }}{{ end }}`),
			want:  "unknown; warning template-refuses-upgrade",
		},
		{name: "a random value in a sealed Secret", before: one(secret("", "immutable: true\nstringData: {a: {{ randAlpha 9 }}}")), want: "fails; warning immutable-field"},
		{
			name: "a Job with a new name in each revision", before: one(strings.Replace(job("", "image: a"), "name: b", "name: b{{ .Release.Revision }}", 1)),
			after: one(strings.Replace(job("", "image: b"), "name: b", "name: b{{ .Release.Revision }}", 1)), want: "succeeds",
		},

		{
			name: "a null deletes the labels that the server gave a Job", before: one(strings.Replace(job("", "image: a"), "template: {", "template: {metadata: {labels: null}, ", 1)),
			want: "fails; warning immutable-field",
		},
		{name: "Helm 3 drops the default strategy", before: one(workload("Deployment", "a", "", "")), after: one(workload("Deployment", "a", "strategy: {type: Recreate}", "")), want: "succeeds"},
		{
			name: "Helm 4 keeps it", before: one(workload("Deployment", "a", "", "")), after: one(workload("Deployment", "a", "strategy: {type: Recreate}", "")),
			options: run.Options{Helm: 4}, want: "fails; error merge-refused",
		},
		{
			name: "a StatefulSet keeps its partition", before: one(workload("StatefulSet", "a", "", "")), after: one(workload("StatefulSet", "a", "updateStrategy: {type: OnDelete}", "")),
			want: "fails; error merge-refused",
		},
		{
			name: "unless a null removes it", before: one(workload("StatefulSet", "a", "", "")),
			after: one(workload("StatefulSet", "a", "updateStrategy: {type: OnDelete, rollingUpdate: null}", "")), want: "succeeds",
		},
		{
			name: "a field that an old version holds fast", before: one(workload("StatefulSet", "a", "", "")), after: one(workload("StatefulSet", "a", "revisionHistoryLimit: 3", "")),
			options: run.Options{KubeVersion: "1.31"}, want: "fails; error immutable-field",
		},
		{name: "and a new one does not", before: one(workload("StatefulSet", "a", "", "")), after: one(workload("StatefulSet", "a", "revisionHistoryLimit: 3", "")), want: "succeeds"},

		{name: "an object becomes invalid", before: one(job("", "image: a")), after: one(workload("Deployment", "a", "", "imagePullPolicy: Sometimes")), want: "fails; error invalid-value"},
		{name: "Helm 3 drops an unknown field", after: one(secret("", "bogus: 1")), want: "succeeds; error unknown-field"},
		{name: "Helm 4 refuses it", after: one(secret("", "bogus: 1")), options: run.Options{Helm: 4}, want: "fails; error unknown-field"},
		{name: "an upgrade sends no pre-install hook", after: one(secret(install, "type: 1")), want: "succeeds; error wrong-type"},
		{name: "nobody can have installed the base", before: one(secret("", "type: 1")), want: "unknown; note base-unusable"},

		{
			name: "a like fault in a test is no excuse", before: one(secret("helm.sh/hook: test", "type: 1")),
			after: one(secret("helm.sh/hook: test", "type: 1") + strings.Replace(secret("", "type: 1"), "name: b", "name: c", 1)), want: "fails; error wrong-type",
		},
		{name: "nor is one that the change mends", before: one(secret("helm.sh/hook: test", "type: 1")), after: one(secret("", "type: 1")), want: "fails; error wrong-type"},
		{name: "which becomes a hook of the upgrade", before: one(secret("helm.sh/hook: test", "type: 1")), after: one(secret("helm.sh/hook: pre-upgrade", "type: 1")), want: "fails; error wrong-type"},
		{
			name: "Helm 3 cannot patch an unknown map", before: one(workload("Deployment", "a", "", "limits: {memory: 1Gi}")),
			after: one(workload("Deployment", "a", "", "limits: {memory: 2Gi}")), want: "fails; error merge-refused",
		},
		{
			name: "a Pod that is there stays admitted", before: one(lockedPod("privileged")), after: one(lockedPod("restricted")),
			want: "succeeds; error pod-security",
		},

		{name: "a kept claim becomes a hook of the upgrade", before: one(claim(keep)), after: one(claim("helm.sh/hook: pre-upgrade, " + keep)), want: "succeeds; error lost-object"},
		{name: "a Secret that only an installation writes", before: one(secret("", "")), after: one(behind(".Release.IsInstall", secret("", ""))), want: "succeeds; warning lost-object"},
		{name: "and keeps", before: one(behind(".Release.IsInstall", secret(keep, ""))), want: "succeeds"},
		{name: "one with a new name in each revision", before: one(strings.Replace(secret("", ""), "name: b", "name: b{{ .Release.Revision }}", 1)), want: "succeeds"},
		{name: "a Namespace is dropped", before: one(document("v1", "Namespace", "", "")), after: one(""), want: "succeeds; warning storage-dropped"},
		{
			name: "a hook needs what the upgrade has deleted", before: one(document("v1", "ServiceAccount", "", "")),
			after: one(strings.Replace(job("helm.sh/hook: post-upgrade", "image: a"), "restartPolicy", "serviceAccount: b, restartPolicy", 1)), want: "fails; error install-order",
		},
		{name: "a hook becomes ordinary", before: one(secret(install, "")), after: one(secret("", "")), want: "fails; error object-exists"},
		{name: "an ordinary object becomes a hook", before: one(secret("", "")), after: one(secret(install, "")), want: "succeeds; warning lost-object"},
		{name: "one that is kept", before: one(secret(keep, "")), after: one(secret(install, "")), want: "succeeds"},
		{name: "a CRD moves to crds/", before: one(definition("", "v1")), after: files{templatePath: "", crdPath: definition("", "v1")}, want: "succeeds; error lost-object"},
		{name: "one that is kept there", before: one(definition(keep, "v1")), after: files{templatePath: "", crdPath: definition("", "v1")}, want: "succeeds"},
		{name: "a CRD leaves crds/", before: files{crdPath: definition("", "v1")}, after: files{templatePath: definition("", "v1"), crdPath: ""}, want: "fails; error object-exists"},
		{name: "a new CRD that a template uses", after: files{templatePath: widget("v1"), crdPath: definition("", "v1")}, want: "fails; note lost-object; error install-order"},
		{
			name: "behind a test of the capabilities", after: files{templatePath: behind(`.Capabilities.APIVersions.Has "example.com/v1"`, widget("v1")), crdPath: definition("", "v1")},
			want: "succeeds; note lost-object",
		},
		{
			name: "a new version in crds/", before: files{templatePath: widget("v1"), crdPath: definition("", "v1")},
			after: files{templatePath: widget("v2"), crdPath: definition("", "v1", "v2")}, want: "fails; note lost-object; error install-order",
		},
		{name: "a CRD loses its stored version", before: one(definition("", "v1")), after: one(definition("", "v2")), want: "fails; error immutable-field; warning crd-narrowed"},
		{
			name: "a hook needs an object that is new", before: one(job("helm.sh/hook: pre-upgrade", "image: a")),
			after: one(secret("", "") + job("helm.sh/hook: pre-upgrade", "image: a, envFrom: [{secretRef: {name: b}}]")), want: "fails; error install-order",
		},
		{name: "a hook that is never deleted", before: one(secret(`helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: hook-failed`, "")), want: "fails; warning object-exists"},
		{name: "a renamed Service keeps its node port", before: one(nodePort), after: one(strings.Replace(nodePort, "name: b", "name: c", 1)), want: "fails; error node-port-taken"},
		{name: "a hook of Argo CD", before: one(job(argo, "image: a")), after: one(job(argo, "image: b")), want: "unknown; note immutable-field"},
		{
			name: "that stays", before: one(job(argo+", argocd.argoproj.io/hook-delete-policy: HookFailed", "image: a")),
			after: one(job(argo+", argocd.argoproj.io/hook-delete-policy: HookFailed", "image: b")), want: "fails; error immutable-field",
		},

		{
			name: "the old values no longer render", before: files{templatePath: "# {{ range .Values.hosts }}{{ . }}{{ end }}", "app/ci/a-values.yaml": "hosts: [a]"},
			after: files{templatePath: "# {{ range .Values.hosts }}{{ .name }}{{ end }}", "app/ci/a-values.yaml": "hosts: [{name: a}]"}, want: "succeeds; succeeds; warning old-values",
		},
		{
			name: "nor do those of a case that is gone", before: files{templatePath: "# {{ range .Values.hosts }}{{ . }}{{ end }}", "app/ci/a-values.yaml": "hosts: [a]"},
			after: files{templatePath: "# {{ range .Values.hosts }}{{ .name }}{{ end }}", "app/ci": ""}, options: run.Options{Run: "."}, want: "succeeds; ; warning old-values",
		},
		{
			name: "the old values break the new schema", before: files{"app/ci/a-values.yaml": "text: a", "app/values.schema.json": `{"not": {"properties": {"text": {"const": "b"}}}}`},
			after: files{"app/ci/a-values.yaml": "text: b", "app/values.schema.json": `{"not": {"properties": {"text": {"const": "a"}}}}`}, want: "succeeds; succeeds; warning old-values; note schema-narrowed",
		},

		{
			name: "a change behind a switch", before: one(behind(".Values.cache", workload("Deployment", "a", "", ""))), after: one(behind(".Values.cache", workload("Deployment", "b", "", ""))),
			want: "succeeds; error immutable-field [cache=true]",
		},
		{
			name: "a harmless one", before: one(behind(".Values.cache", workload("Deployment", "a", "", ""))), after: one(behind(".Values.cache", workload("Deployment", "a", "replicas: 2", ""))),
			want: "succeeds",
		},
		{name: "a fault behind a new switch", after: one(behind(".Values.cache", secret("", "type: 1"))), want: "succeeds; error wrong-type [cache=true]"},
		{name: "a removal behind a switch", before: one(behind(".Values.cache", workload("StatefulSet", "a", "", ""))), after: one(""), want: "succeeds; warning storage-dropped [cache=true]"},
		{
			name: "a new setting that only a user could change", before: one(document("v1", "Secret", "", "")),
			after: one(document("v1", "Secret", "", behind(".Values.own", "type: example.com/own\n"))), want: "succeeds",
		},
		{
			name: "a narrower condition", before: one(behind(".Values.cache", claim(""))), after: one(behind("and .Values.cache .Values.create", claim(""))),
			want: "succeeds; warning storage-dropped [cache=true]",
		},
		{
			name: "a switch that now needs a value", before: one(behind(".Values.cache", secret("", ""))),
			after: one(behind(".Values.cache", secret("", `stringData: {a: {{ required "set host" .Values.host | quote }} }`))), want: "succeeds; warning old-values [cache=true]",
		},
		{
			name: "a list whose items change their shape", before: one("# {{ range .Values.hosts }}{{ upper . }}{{ end }}"), after: one("# {{ range .Values.hosts }}{{ upper .name }}{{ end }}"),
			want: `succeeds; warning old-values [hosts=["one.example.com","two.example.com"]]`,
		},
		{name: "a new switch that needs one", after: one(behind(".Values.cache", secret("", `stringData: {a: {{ required "set host" .Values.host | quote }} }`))), want: "succeeds"},
		{
			name:   "an expected fault hides no other",
			before: files{templatePath: secret("helm.sh/hook: test", "type: 1"), "app/chartrig.yaml": "{discover: false, cases: [{name: a, expect: [{rule: wrong-type}]}]}"},
			after:  files{"app/templates/c.yaml": document("v1", "ServiceAccount", "", "secrets: 1")}, want: "fails; error wrong-type",
		},
		{
			name: "a value that only repeats the old default", before: files{"app/values.yaml": "{text: a, locked: false, replicas: 1}", templatePath: "# {{ .Values.replicas }}"},
			after:   files{"app/values.yaml": "{text: a, locked: false, replicaCount: 3}", templatePath: "# {{ .Values.replicaCount }}"},
			options: run.Options{Set: []string{"replicas=1"}}, want: "succeeds; warning setting-lost",
		},
		{name: "a line that nothing reaches", after: one(behind(`eq (sha256sum .Values.text) "0"`, secret("", ""))), want: "succeeds; note unexplored"},
	} {
		t.Run(row.name, func(t *testing.T) {
			enterRepository(t, row.before, row.after)
			r := testchart.Must(compare.Run(t.Context(), row.options, compare.Options{Ref: "HEAD"}))
			got, want := strings.Split(verdicts(r), "; "), strings.Split(row.want, "; ")
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				t.Errorf("got %q, want %q\n%+v", got, want, r.Findings)
			}
			if text := fmt.Sprintf("%+v", r); strings.Contains(text, "chartrig-base-") {
				t.Errorf("the result names the scratch folder: %s", text)
			}
		})
	}
}

func TestOneShardSearchesAChart(t *testing.T) {
	side := func(label string) files {
		return files{templatePath: "{{ if .Values.cache }}\n" + workload("Deployment", label, "", "") + "{{ end }}", "app/ci/a-values.yaml": "text: a"}
	}
	enterRepository(t, side("a"), side("b"))
	var got []string
	for index := 1; index <= 2; index++ {
		got = append(got, verdicts(testchart.Must(compare.Run(t.Context(), run.Options{}, compare.Options{Ref: "HEAD", Shard: suite.Shard{Index: index, Count: 2}}))))
	}
	if slices.Sort(got); !slices.Equal(got, []string{"succeeds", "succeeds; error immutable-field [cache=true]"}) {
		t.Errorf("got %q", got)
	}
}

func TestVersionBump(t *testing.T) {
	harmless, breaking := workload("Deployment", "a", "replicas: 2", ""), workload("Deployment", "b", "", "")
	for _, row := range []struct{ from, to, template, want string }{
		{"1.2.3", "1.2.3", workload("Deployment", "a", "", ""), ""},
		{"1.2.3", "1.2.3", harmless, "the output changes, and the version stays 1.2.3"},
		{"1.2.3", "1.2.4", harmless, ""},
		{"1.2.3", "1.2.2", harmless, "the version goes down from 1.2.3 to 1.2.2"},
		{"1.2.3", "1.3.0", breaking, "the change breaks upgrades from 1.2.3, and 1.3.0 does not say so"},
		{"1.2.3", "2.0.0", breaking, ""},
		{"0.2.3", "0.2.4", breaking, "the change breaks upgrades from 0.2.3, and 0.2.4 does not say so"},
		{"0.2.3", "0.3.0", breaking, ""},
	} {
		t.Run(row.from+" to "+row.to, func(t *testing.T) {
			side := func(version, template string) files {
				return files{"app/Chart.yaml": strings.Replace(metadata, "1.0.0", version, 1), templatePath: template}
			}
			enterRepository(t, side(row.from, workload("Deployment", "a", "", "")), side(row.to, row.template))
			got := ""
			for _, f := range testchart.Must(compare.Run(t.Context(), run.Options{}, compare.Options{Ref: "HEAD"})).Findings {
				if f.Rule == "version-bump" {
					got = f.Message
				}
			}
			if got != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

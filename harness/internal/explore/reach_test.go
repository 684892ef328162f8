package explore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// bogusIf has a fault at line 6, behind a condition.
func bogusIf(condition string) string {
	return configMap + "{{- if " + condition + " }}\nbogus: 1\n{{- end }}"
}

func withSubchart(repository, template string) map[string]string {
	return map[string]string{
		"Chart.yaml":  "{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: sub.enabled, repository: '" + repository + "'}]}",
		"values.yaml": "sub: {enabled: false}", "templates/main.yaml": "",
		"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}", "charts/sub/values.yaml": "deep: false",
		"charts/sub/templates/a.yaml": template,
	}
}

func TestConditionsAreSolved(t *testing.T) {
	found := func(conditions string) []string { return []string{"unknown-field a.yaml:6 " + conditions} }
	noImmutable := &lint.Rule{ID: "acme/mutable", Severity: result.Warning, Object: func(p *lint.ObjectPass) {
		if p.Get("immutable") == true {
			p.Report(pathOf("immutable"), "is set", "")
		}
	}}
	const helpers = `{{ define "mode" }}{{ if and .Values.a (not .Values.b) }}ha{{ else }}single{{ end }}{{ end }}`
	runScenarios(t, []scenario{
		{name: "a sound chart", files: chartOf(switches, strings.Replace(behindTwoSwitches, "bogus: 1", "data: {}", 1))},
		{name: "two switches", files: chartOf(switches, behindTwoSwitches), want: []string{"unknown-field a.yaml:9 inner=true outer=true"}},
		{
			name: "the user's values are the start", files: chartOf(switches, behindTwoSwitches), options: run.Options{Set: []string{"outer=true"}},
			want: []string{"unknown-field a.yaml:9 inner=true"},
		},
		{name: "a fault of the defaults", files: chartOf("{outer: true, inner: true, other: false}", behindTwoSwitches), want: []string{"unknown-field a.yaml:9"}},
		{name: "and, not and eq", files: chartOf("{a: false, b: true, mode: x}", bogusIf(`and .Values.a (not .Values.b) (eq .Values.mode "y")`)), want: found(`a=true b=false mode="y"`)},
		{name: "a bound", files: chartOf("size: 1", bogusIf(`gt (int .Values.size) 4`)), want: found("size=5")},
		{
			name: "a range over until", files: chartOf("count: 0", configMap+"{{- range until (int .Values.count) }}{{ if eq . 0 }}\nbogus: 1\n{{- end }}{{ end }}"),
			want: found("count=3"),
		},
		{
			name: "a null that the template spells out",
			files: chartOf("ports: []", "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  type: NodePort\n  ports:\n    - port: 80\n"+
				"{{- if eq (len .Values.ports) 1 }}\n      nodePort: null\n{{- end }}"),
			want: []string{"null-drift a.yaml:9 ports"},
		},
		{name: "an undeclared switch", files: chartOf("", bogusIf(".Values.hidden")), want: found("hidden=true")},
		{name: "hasKey", files: chartOf("tls: {}", bogusIf(`hasKey .Values.tls "enabled"`)), want: found("tls.enabled=true")},
		{name: "a helper's result", files: chartOf("{a: false, b: true}", bogusIf(`eq (include "mode" .) "ha"`)+helpers), want: found("a=true b=false")},
		{
			name: "a variable", files: chartOf("{a: false, b: false}", "{{ $on := false }}{{ if .Values.a }}{{ $on = .Values.b }}{{ end -}}"+bogusIf("$on")),
			want: found("a=true b=true"),
		},
		{
			name:  "two switches that meet only in a combination",
			files: chartOf("{a: false, b: false}", configMap+"{{- if .Values.a }}\ndata: {a: x}\n{{- end }}\n{{- if .Values.b }}\ndata: {b: x}\n{{- end }}"),
			want:  []string{"duplicate-key a.yaml:9 a=true b=true"},
		},
		{name: "a count", files: chartOf("replicas: 1", "{{- range until (int .Values.replicas) }}\n"+configMap+"{{- end }}"), want: []string{"missing-separator a.yaml:2 replicas=3"}},
		{name: "a value that only a text for tpl reads", files: chartOf(`{a: false, text: "{{ if .Values.a }}bogus{{ else }}data{{ end }}"}`, configMap+"{{ tpl .Values.text . }}: {}"), want: []string{"unknown-field a.yaml:5 a=true"}},
		{
			name: "a team's own rule", files: chartOf(switches, behindTwoSwitches), options: run.Options{Rules: []*lint.Rule{noImmutable}},
			want: []string{"unknown-field a.yaml:9 inner=true outer=true", "acme/mutable a.yaml:6 other=true"},
		},
		{
			name:  "a case reaches what no sample does",
			files: withFiles(chartOf(`{key: "", a: false}`, bogusIf(`and .Values.a (eq (sha1sum .Values.key | trunc 4) "86f7")`)), map[string]string{"ci/key-values.yaml": "key: a"}),
			want:  found("a=true"),
		},
		{name: "a template that nothing reaches", files: chartOf("", `{{ if eq (sha1sum .Release.Name) "x" }}`+configMap+"{{ end }}"), want: []string{"unexplored a.yaml:0"}},
		{name: "the repository's own subchart", files: withSubchart("", bogusIf(".Values.deep")), want: found("sub.deep=true sub.enabled=true")},
		{name: "another's subchart", files: withSubchart("https://example.com", bogusIf(".Values.deep"))},
	})
}

func TestRefusalsAreSatisfied(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "a required value is no fault", files: chartOf(`team: ""`, configMap+`data: {a: {{ required "team is needed" .Values.team }} }`)},
		{
			name:  "a fault behind two required values",
			files: chartOf(`{team: "", unit: ""}`, configMap+`bogus: {{ required "no" .Values.team }}{{ required "unit is needed" .Values.unit }}`),
			want:  []string{"unknown-field a.yaml:5 team unit"},
		},
		{
			name:  "a fault behind a value that the schema requires",
			files: withFiles(chartOf("", configMap+"bogus: 1"), map[string]string{"values.schema.json": `{"required": ["team"], "properties": {"team": {"type": "string"}}}`}),
			want:  []string{"unknown-field a.yaml:5 team"},
		},
		{
			name: "a list of messages",
			files: chartOf("{a: false, b: false}", bogusIf(".Values.a")+`{{ define "check" }}{{ if and .Values.a (not .Values.b) }}no{{ end }}{{ end }}
{{- with without (append list (include "check" .)) "" | join "\n" }}{{ fail . }}{{ end }}`),
			want: []string{"unknown-field a.yaml:6 a=true b=true"},
		},
		{name: "a refused switch is no fault", files: chartOf("old: false", configMap+`{{ if .Values.old }}{{ fail "gone" }}{{ end }}`)},
		{name: "a chart that nothing satisfies", files: chartOf("", `{{ fail "never" }}`), want: []string{"template-refusal a.yaml:1"}},
		{name: "a chart that does not load", files: chartOf("a: 1\nb: c: d\n", configMap), want: []string{"load-error values.yaml:2"}},
		{
			name:  "a fault of the defaults hides no other",
			files: withFiles(chartOf("{a: false, b: true}", bogusIf(".Values.a")), map[string]string{"templates/b.yaml": `{{ if .Values.b }}{{ include "none" . }}{{ end }}`}),
			want:  []string{"unknown-field a.yaml:6 a=true b=false", "template-error b.yaml:1"},
		},
		{name: "unless nothing avoids it", files: chartOf("", `{{ include "none" . }}`), want: []string{"template-error a.yaml:1", "unexplored .:0"}},
	})
}

func TestWhatIsNoValueIsVaried(t *testing.T) {
	const (
		old     = `and .Values.a (semverCompare "<1.25-0" .Capabilities.KubeVersion.Version)`
		service = "apiVersion: v1\nkind: Service\nspec: {ports: [{port: 80}]}\nmetadata:\n  name: "
	)
	declaring := func(version string, files map[string]string) map[string]string {
		return withFiles(files, map[string]string{"Chart.yaml": `{apiVersion: v2, name: c, version: 1.0.0, kubeVersion: "` + version + `"}`})
	}
	budget := "{{ if .Values.a -}}\napiVersion: policy/v1\nkind: PodDisruptionBudget\nmetadata: {name: a}\nspec: {maxUnavailable: 1, selector: {}}\n{{ end }}"
	runScenarios(t, []scenario{
		{name: "a long release name", files: chartOf("", service+"{{ .Release.Name }}-metrics-service\n---\n"+service+"{{ .Release.Name }}-another-service"), want: []string{"invalid-value a.yaml:5 release.name"}},
		{name: "a name that is cut to fit", files: chartOf("", service+`{{ printf "%s-metrics-service" .Release.Name | trunc 63 }}`)},
		{name: "an upgrade", files: chartOf("", bogusIf(".Release.IsUpgrade")), want: []string{"unknown-field a.yaml:6 release.upgrade=true"}},
		{name: "two names that are cut to one", files: chartOf("", cutName("first-server", 80)+cutName("first-server-proxy", 81)+configMap+`data: {url: "http://{{ printf "%s-first-server-proxy" .Release.Name | trunc 63 }}:81"}`), want: []string{"duplicate-object a.yaml:10 release.name"}},
		{name: "another namespace", files: chartOf("", bogusIf(`ne .Release.Namespace "default"`)), want: []string{"unknown-field a.yaml:6 release.namespace=apps"}},
		{name: "an API", files: chartOf("", bogusIf(`.Capabilities.APIVersions.Has "example.com/v1"`)), want: []string{"unknown-field a.yaml:6 apiVersions=example.com/v1"}},
		{name: "but none that Kubernetes has dropped", files: chartOf("", bogusIf(`.Capabilities.APIVersions.Has "batch/v1beta1"`)), options: run.Options{KubeVersion: "1.37"}},
		{
			name: "a vendor's suffix", files: chartOf("", bogusIf(`not (semverCompare ">=1.21" .Capabilities.KubeVersion.Version)`)), options: run.Options{KubeVersion: "1.37"},
			want: []string{"unknown-field a.yaml:6 kubeVersion=1.37.1-gke.100"},
		},
		{name: "a kubeVersion that refuses the suffix", files: declaring(">=1.30.0", chartOf("", configMap)), want: []string{"load-error Chart.yaml:1 kubeVersion=1.37.1-gke.100"}},
		{name: "an unsupported version gives one note", files: chartOf("a: false", budget), want: []string{"oldest-kubernetes a.yaml:2"}},
		{name: "a version that the chart declares counts", files: declaring(">=1.20.0-0", chartOf("a: false", budget)), want: []string{"api-unavailable a.yaml:2 a=true kubeVersion=1.20"}},
		{name: "one that it rules out does not", files: declaring(">=1.25.0-0", chartOf("a: false", bogusIf(old)))},
		{name: "nor another than --kube-version", files: chartOf("a: false", bogusIf(old)), options: run.Options{KubeVersion: "1.37"}},
		{name: "the newest that the chart allows", files: declaring("<1.25.0-0", chartOf("a: false", bogusIf(old))), want: []string{"unknown-field a.yaml:6 a=true"}},
	})
}

func TestTheConfigIsFollowed(t *testing.T) {
	configured := func(config string) map[string]string {
		return withFiles(chartOf(switches, behindTwoSwitches), map[string]string{"chartrig.yaml": config})
	}
	runScenarios(t, []scenario{
		{name: "its values", files: configured("set: {outer: true}"), want: []string{"unknown-field a.yaml:9 inner=true"}},
		{name: "its severities", files: configured(`rules: {unknown-field: "off"}`)},
		{name: "its ignores", files: configured("ignore: [{rule: unknown-field, reason: known}]")},
		{
			name:  "its versions",
			files: withFiles(chartOf("", bogusIf(`semverCompare "<1.25-0" .Capabilities.KubeVersion.Version`)), map[string]string{"chartrig.yaml": `kubeVersions: ["1.22", "1.30"]`}),
			want:  []string{"unknown-field a.yaml:6"},
		},
	})
}

func cutName(suffix string, port int) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ print .Release.Name %q | trunc 63 }}\nspec: {ports: [{port: %d}]}\n---\n", "-"+suffix, port)
}

package explore

import (
	"strings"
	"testing"
)

// workload is a Deployment whose container's further fields start at line 13.
const workload = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}-server}
spec:
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      serviceAccountName: default
      containers:
        - name: a
          image: a
`

func withSchema(schema string, files map[string]string) map[string]string {
	return withFiles(files, map[string]string{"values.schema.json": schema})
}

func TestASampleOfTheRightTypeIsNoExcuse(t *testing.T) {
	const ingress = `{{- range .Values.hosts }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: {{ .name }}}
spec:
  rules:
    - host: {{ HOST }}
{{- end }}`
	runScenarios(t, []scenario{
		{
			name:  "wrong indentation",
			files: chartOf("annotations: {}", configMap+"  {{- with .Values.annotations }}\n  annotations:\n  {{ toYaml . | indent 4 }}\n  {{- end }}"),
			want:  []string{"indent a.yaml:7 annotations"},
		},
		{
			name:  "a map for a function that takes a string",
			files: chartOf("nodeSelector: {}", pod+container+"{{- with .Values.nodeSelector }}\n  nodeSelector: {{ . | nindent 4 }}\n{{- end }}"),
			want:  []string{"template-error a.yaml:7 nodeSelector"},
		},
		{
			name:  "a list in Go's notation",
			files: chartOf("names: []", configMap+"data: {a: \"{{ if .Values.names }}{{ .Values.names }}{{ end }}\"}"),
			want:  []string{"format-leak a.yaml:5 names"},
		},
		{
			name:  "a default of the wrong shape",
			files: chartOf("waitFor: {}", pod+container+"{{- with .Values.waitFor }}\n  schedulingGates: {{ toJson . }}\n{{- end }}"),
			want:  []string{"values-shape values.yaml:1 waitFor"},
		},
		{name: "items have the fields that are read", files: chartOf("hosts: []", strings.Replace(ingress, "HOST", ".Values.domain", 1)), want: []string{"template-error a.yaml:8 hosts"}},
		{name: "and then lack the optional ones", files: chartOf("hosts: []", strings.Replace(ingress, "HOST", "tpl .host $ | quote", 1)), want: []string{"template-error a.yaml:8 hosts"}},
		{
			name: "the second of two shapes",
			files: chartOf("annotations: {}", configMap+`  {{- with .Values.annotations }}
  annotations:
    {{- if kindIs "string" . }}{{ tpl . $ | indent 4 }}{{ else }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}`),
			want: []string{"indent a.yaml:7 annotations"},
		},
		{
			name:  "a switch that is printed where text belongs",
			files: chartOf("debug: false", configMap+"{{- with .Values.debug }}\ndata:\n  debug: {{ . }}\n{{- end }}"),
			want:  []string{"wrong-type a.yaml:7 debug=true"},
		},
		{
			name:  "the chart's own example",
			files: chartOf("tolerations: []\n# - kee: a", pod+container+"  tolerations: {{ toJson .Values.tolerations }}"),
			want:  []string{"unknown-field a.yaml:6 tolerations"},
		},
	})
}

func TestAGuessIsNoGround(t *testing.T) {
	runScenarios(t, []scenario{
		{name: "the server refuses a word that the chart hands on", files: chartOf("policy: Always", pod+container+"  restartPolicy: {{ .Values.policy }}\n{{- if eq .Values.policy \"Odd\" }}{{ end }}")},
		{name: "the server refuses a sample", files: chartOf(`policy: ""`, pod+container+"{{- with .Values.policy }}\n  restartPolicy: {{ . }}\n{{- end }}")},
		{name: "a function refuses a sample", files: chartOf(`version: ""`, configMap+`{{ with .Values.version }}{{ $_ := index (splitList "+" .) 1 }}{{ end }}`)},
		{name: "a value of unknown type", files: chartOf("", "apiVersion: example.com/v1\nkind: Plan\nmetadata: {name: a}\nspec:\n  {{- with .Values.schedule }}\n  schedule: {{- toYaml . | nindent 2 }}\n  {{- end }}\n  paused: false")},
		{name: "a word that becomes a key", files: chartOf("volumes: []", pod+container+"  volumes:\n  {{- range .Values.volumes }}\n    - name: {{ .name }}\n      {{ .type }}: {}\n  {{- end }}")},
		{name: "a default that is taken away", files: chartOf("tls: {mode: a}", configMap+"data: {a: {{ .Values.tls.mode }}}\n{{- if .Values.tls }}{{ end }}")},
		{name: "a map that the template rightly goes through", files: chartOf("env: {}", configMap+"data:\n  a: b\n  {{- range $k, $v := .Values.env }}\n  {{ $k }}: {{ quote $v }}\n  {{- end }}")},
		{name: "a map of maps whose keys are not used", files: chartOf("ports: {}", pod+"  containers:\n    - name: a\n      image: a\n      ports: [{{ range .Values.ports }}{containerPort: {{ .port }}},{{ end }}]")},
		{name: "an item below a dash of its own", files: chartOf("ports: []", "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  clusterIP: None\n  ports:\n  {{- range .Values.ports }}\n    - {{- toYaml . | nindent 6 }}\n  {{- end }}")},
		{name: "false for a field that is not set", files: chartOf("activeDeadlineSeconds: false", pod+container+"{{- with .Values.activeDeadlineSeconds }}\n  activeDeadlineSeconds: {{ . }}\n{{- end }}")},
		{name: "a version that reaches its parser through a helper", files: chartOf(`other: ""`, `{{ define "v" }}{{ default "1.0.0" .Values.other }}{{ end }}{{ if semverCompare ">1" (include "v" .) }}{{ end }}`)},
		{name: "a list with the name of a map", files: chartOf("byLabels: []", configMap+`data: {a: "by ({{ range .Values.byLabels }}{{ . }},{{ end }}job)"}`)},
		{name: "keys that are ports", files: chartOf("tcp: {}\n#  8080: web", pod+"  containers:\n    - name: a\n      image: a\n      ports: [{{ range $port, $_ := .Values.tcp }}{containerPort: {{ int $port }}},{{ end }}]")},
		{name: "an example whose name is left to fill in", files: chartOf("maps: []\n# - name: \"\"", "{{ range .Values.maps }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .name }}\n{{ end }}")},
		{name: "a name that picks an entry", files: chartOf("{name: a, all: {a: {x: b}}}", configMap+`data: {a: {{ index .Values.all .Values.name "x" }}}`)},
		{name: "an upgrade whose lookup finds nothing", files: chartOf("", configMap+`{{ if .Release.IsUpgrade }}data: {a: {{ (lookup "v1" "Secret" "" "a").data.a }}}{{ end }}`)},
		{name: "a literal that meets a helper's result", files: chartOf(`class: ""`, pod+container+`{{- with .Values.class }}
  priorityClassName: {{ . }}
{{- end }}{{ if eq (include "style" .) "false" }}{{ end }}{{ define "style" }}{{ if .Release.IsUpgrade }}true{{ end }}{{ end }}`)},
	})
}

func TestProperties(t *testing.T) {
	const service = "---\napiVersion: v1\nkind: Service\nmetadata: {name: {{ .Release.Name }}-server}\nspec: {selector: {app: a}, ports: [{port: 80}]}\n"
	component := func(rest string) map[string]string {
		return chartOf("server: {enabled: true}", "{{- if .Values.server.enabled }}\n"+workload+"{{- end }}\n"+rest)
	}
	env := func(value string) string {
		return workload + "          env:\n            - name: A\n              value: " + value
	}
	runScenarios(t, []scenario{
		{name: "a value that changes nothing", files: chartOf("level: a\nretries: 3", configMap+"data: {a: {{ .Values.level }}}"), want: []string{"unread-value values.yaml:2"}},
		{name: "one that holds an anchor", files: chartOf("base: &base a\nlevel: *base", configMap+"data: {a: {{ .Values.level }}}")},
		{name: "one that an alias takes along", files: chartOf("web: &web {queue: a, port: b}\nworker: {<<: *web}", configMap+"data: {a: {{ .Values.web.port }}, b: {{ .Values.worker.queue }}}")},
		{name: "false is lost", files: chartOf("fixed: true", configMap+"immutable: {{ .Values.fixed | default true }}"), want: []string{"discarded-value a.yaml:5 fixed=false"}},
		{
			name: "0 is lost", files: chartOf("replicas: 2", strings.Replace(workload, "spec:\n", "spec:\n  replicas: {{ .Values.replicas | default 1 }}\n", 1)),
			want: []string{"discarded-value a.yaml:5 replicas=0"},
		},
		{
			name: "a changed port leaves a literal behind", files: chartOf("port: 5672", workload+"          args: [--port={{ .Values.port }}]\n          ports: [{containerPort: 5672}]"),
			want: []string{"stale-literal a.yaml:14 port=23550"},
		},
		{
			name: "a changed name leaves a reference behind",
			files: chartOf(`account: {name: ""}`, strings.Replace(workload, "default", "{{ .Release.Name }}", 1)+
				"---\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: {{ .Values.account.name | default .Release.Name }}}"),
			want: []string{"missing-object a.yaml:9 account.name"},
		},
		{name: "a component leaves its Service", files: component(service), want: []string{"leftover-object a.yaml:17 server.enabled=false"}},
		{name: "a component leaves nothing", files: component("")},
		{name: "a password of digits", files: chartOf("password: a", env("{{ .Values.password }}")), want: []string{`wrong-type a.yaml:15 password="12345"`}},
		{name: "one that is quoted", files: chartOf("password: a", env("{{ quote .Values.password }}"))},
		{
			name:  "the schema allows what the server refuses",
			files: withSchema(`{"properties": {"policy": {"enum": ["Always", "Sometimes"]}}}`, chartOf("policy: Always", pod+container+"  restartPolicy: {{ .Values.policy }}")),
			want:  []string{`invalid-value a.yaml:6 policy="Sometimes"`},
		},
		{
			name:  "the schema forbids what a template reads",
			files: withSchema(`{"additionalProperties": false}`, chartOf("", pod+container+"{{- with .Values.class }}\n  priorityClassName: {{ . }}\n{{- end }}")),
			want:  []string{"values-schema a.yaml:7 class"},
		},
		{
			name:  "or only tests",
			files: withSchema(`{"additionalProperties": false}`, chartOf("", configMap+"{{- if .Values.fixed }}\nimmutable: true\n{{- end }}")),
			want:  []string{"values-schema a.yaml:5 fixed=true"},
		},
		{
			name:  "the schema allows a word that the chart refuses",
			files: withSchema(`{"properties": {"mode": {"enum": ["a", "b"]}}}`, chartOf("mode: a", configMap+`{{ if ne .Values.mode "a" }}{{ fail "no" }}{{ end }}`)),
			want:  []string{`template-refusal a.yaml:5 mode="b"`},
		},
		{
			name:  "the schema allows a type that a template fails on",
			files: withSchema(`{"properties": {"name": {"type": ["string", "null"]}}}`, chartOf("name: a", configMap+"data: {a: {{ trunc 9 .Values.name }}}")),
			want:  []string{"template-error a.yaml:5 name=null"},
		},
		{
			name:  "a host with a wildcard",
			files: chartOf("host: a.example.com", "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: a}\nspec:\n  rules:\n    - host: {{ .Values.host }}"),
			want:  []string{`yaml-syntax a.yaml:6 host="*.example.com"`},
		},
		{name: "but not what it only refuses too", files: withSchema(`{"additionalProperties": false}`, chartOf("", configMap+`{{ if .Values.old }}{{ fail "gone" }}{{ end }}`))},
	})
}

func TestAWrongSetUpIsANote(t *testing.T) {
	const (
		secret  = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata:\n  a: YQ==\n{{- if .Values.login.enabled }}\n  user: {{ .Values.login.user | b64enc }}\n{{- end }}"
		account = "{{- if .Values.create }}\napiVersion: v1\nkind: ServiceAccount\nmetadata: {name: {{ .Release.Name }}}\n---\n{{- end }}\n"
		binding = `
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: a}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: {{ .Release.Name }}}]`
		exposed = `{{- if .Values.service }}
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec: {ports: [{port: 80}]}
{{- end }}
{{- if .Values.ingress }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a}
spec: {defaultBackend: {service: {name: {{ .Release.Name }}, port: {number: 80}}}}
{{- end }}`
	)
	runScenarios(t, []scenario{
		{name: "a switch without its companion", files: chartOf("login:\n  enabled: false\n  # user: a", secret), want: []string{"missing-companion a.yaml:7 login.enabled=true"}},
		{name: "a companion in the example of its section", files: chartOf("# login:\n#   user: a\nlogin:\n  enabled: false", secret), want: []string{"missing-companion a.yaml:7 login.enabled=true"}},
		{
			name: "a wrong key in the object that replaces a removed one",
			files: chartOf("internal: true", "apiVersion: v1\nkind: Secret\n"+
				"{{- if .Values.internal }}\nmetadata: {name: {{ .Release.Name }}-in}\nstringData: {key: a}\n"+
				"{{- else }}\nmetadata: {name: {{ .Release.Name }}-out}\nstringData: {other: a}\n{{- end }}\n---\n"+pod+
				`  containers: [{name: a, image: a, env: [{name: A, valueFrom: {secretKeyRef: {name: {{ .Release.Name }}-{{ ternary "in" "out" .Values.internal }}, key: key}}}]}]`),
			want: []string{"missing-key a.yaml:15 internal=false"},
		},
		{name: "a companion that the chart does not offer", files: chartOf("login: {enabled: false}", secret), want: []string{"template-error a.yaml:7 login.enabled=true"}},
		{
			name:  "a companion that is meant to be optional",
			files: chartOf("login:\n  enabled: false\n  # tls:\n  #   secret: a", configMap+"{{- if .Values.login.enabled }}\ndata: {a: {{ .Values.login.tls.secret | default \"none\" }}}\n{{- end }}"),
			want:  []string{"template-error a.yaml:6 login.enabled=true"},
		},
		{name: "a companion whose default breaks", files: chartOf("login: {enabled: false, user: 1}", secret), want: []string{"template-error a.yaml:7 login.enabled=true"}},
		{
			name:  "a null that the chart should leave out",
			files: chartOf(`{exposed: false, nodePort: ""}`, "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  type: NodePort\n  ports:\n    - port: 80\n{{- if .Values.exposed }}\n      nodePort: {{ .Values.nodePort }}\n{{- end }}"),
			want:  []string{"null-drift a.yaml:9 exposed=true"},
		},
		{name: "switches that contradict each other", files: chartOf("{service: true, ingress: false}", exposed), want: []string{"conflicting-settings a.yaml:12 ingress=true service=false"}},
		{name: "an object that is off by default", files: chartOf("{service: false, ingress: false}", exposed), want: []string{"missing-companion a.yaml:12 ingress=true"}},
		{name: "an object that the user brings", files: chartOf("create: true", account+pod+container+"  serviceAccountName: {{ .Release.Name }}"), want: []string{"external-object a.yaml:12 create=false"}},
		{
			name:  "unless the rest of the chart does without it",
			files: chartOf("create: true", account+pod+container+`  serviceAccountName: {{ ternary .Release.Name "default" .Values.create }}`+binding),
			want:  []string{"missing-object a.yaml:18 create=false"},
		},
	})
}

func TestOneCauseIsOneFinding(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name: "a helper that two templates use",
			files: withFiles(chartOf("a: false", configMap+`{{ include "extra" . }}`), map[string]string{
				"templates/b.yaml": pod + container + `{{ include "extra" . }}`, "templates/_h.tpl": "{{ define \"extra\" }}{{ if .Values.a }}\nbogus: 1\n{{ end }}{{ end }}",
			}),
			want: []string{"unknown-field _h.tpl:2 a=true"},
		},
		{
			name:  "two faults behind one switch",
			files: chartOf("a: false", configMap+"{{- if .Values.a }}\nbogus: 1\nother: 1\n{{- end }}"),
			want:  []string{"unknown-field a.yaml:6 a=true", "unknown-field a.yaml:7 a=true"},
		},
		{
			name:  "two faults behind one sample",
			files: chartOf("labels: {}", configMap+"{{- with .Values.labels }}\n  lables: {{ toJson . }}\nselectors: {{ toJson . }}\n{{- end }}"),
			want:  []string{"unknown-field a.yaml:6 labels", "unknown-field a.yaml:7 labels"},
		},
		{
			name: "an ignore of one place hides no other",
			files: withFiles(chartOf("", "{{- range list \"ConfigMap\" \"Secret\" }}\n---\n{apiVersion: v1, kind: {{ . }}, metadata: {name: a, labels: {a: {{ $.Release.Name }}-a-rather-long-suffix}}}\n{{- end }}"),
				map[string]string{"chartrig.yaml": "ignore: [{object: Secret/*, reason: known}]"}),
			want: []string{"invalid-value a.yaml:3 release.name"},
		},
		{
			name: "two faults that break one file",
			files: chartOf("{labels: {}, annotations: {}}", configMap+
				"  {{- with .Values.labels }}\n  labels:\n  {{ toYaml . | indent 4 }}\n  {{- end }}\n  {{- with .Values.annotations }}\n  annotations:\n  {{ toYaml . | indent 4 }}\n  {{- end }}"),
			want: []string{"indent a.yaml:7 labels", "indent a.yaml:11 annotations"},
		},
	})
}

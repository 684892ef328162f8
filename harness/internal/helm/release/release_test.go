package release

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

var target = Target{Name: "r", Namespace: "n", KubeVersion: "1.34.0", APIVersions: []string{"v1", "apps/v1"}}

func prepare(t testing.TB, files map[string]string) *Release {
	t.Helper()
	loaded, err := chart.Load(testchart.Write(t, files), chart.Options{})
	if err != nil {
		t.Fatal(err)
	}
	r, err := NewBuilder(loaded, Options{}).Release(values.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// agree requires that a template gives the SDK's text or fails as there, with and without a trace.
func agree(t *testing.T, template string) (failed bool) {
	t.Helper()
	r := prepare(t, map[string]string{"templates/NOTES.txt": template})
	for _, trace := range []bool{false, true} {
		rendered, err := renderTraced(t, r, target, trace)
		if mismatch := r.Verify(t.Context(), target, rendered, err); mismatch != nil {
			t.Errorf("%s (trace %v): %s", template, trace, mismatch.Message)
		}
		if _, inTemplate := errors.AsType[*engine.Error](err); err != nil && !inTemplate {
			t.Errorf("%s: %v", template, err)
		}
		failed = err != nil
	}
	return failed
}

func TestTemplatesRenderAsInTheSDK(t *testing.T) {
	for _, template := range strings.Split(`{{ .Values.missing }}|{{ (.Values.missing).x }}|{{ $v := .Values.missing }}{{ $v.x.y }}
{{ .Values.missing.x }}
{{ range .Values.list }}{{ .k }}{{ end }}
{{ range $i, $v := .Values.list }}{{ if eq $i 1 }}{{ continue }}{{ end }}{{ $v }}{{ if eq $i 2 }}{{ break }}{{ end }}{{ end }}
{{ range 3 }}{{ . }}{{ end }}{{ range .Values.unset }}x{{ else }}none{{ end }}{{ range $k, $v := .Values.map }}{{ $k }}{{ $v }}{{ end }}
{{ range .Values.number }}{{ end }}
{{ range 2 }}{{ range list }}{{ else }}{{ continue }}{{ end }}x{{ end }}
{{ $a := 1 }}{{ range $a = list 5 6 }}{{ end }}{{ $a }}{{ with $b := 0 }}{{ else with 2 }}{{ . }}{{ $b }}{{ end }}
{{ hasKey .Values.missing "a" }}
{{ hasKey (.Values.missing) "a" }}{{ .Values.missing | keys }}
{{ upper .Values.missing }}
{{ and 1 0 (fail "no") }}{{ or .Values.unset "" }}{{ 1 | and 2 }}{{ not .Values.map }}
{{ eq .Values.number 3 }}
{{ eq .Values.number 3.0 }}{{ eq .Values.unset nil }}{{ eq "a" "b" "a" }}{{ ne .Values.unset "a" }}{{ lt 1 (int64 2) }}{{ ge "b" "a" }}
{{ eq .Values.map .Values.map }}
{{ len .Values.unset }}
{{ index .Values.list 3 "k" }}{{ index .Values "map" "nope" }}{{ index "abc" 1 }}{{ index (split "," "a,b") "_1" }}{{ index .Values.list (int64 0) }}
{{ index .Values.list 9 }}
{{ 1e3 }} {{ 0x1e }} {{ 'e' }} {{ 1.0 }} {{ 0x1p2 }} {{ 1i }} {{ typeOf 3 }} {{ repeat 2.0 "a" }} {{ round 1.25 1 }}
{{ repeat .Values.number "a" }}
{{ .Capabilities.KubeVersion }} {{ toString .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "v1" }} {{ "v2" | .Capabilities.APIVersions.Has }}
{{ define "v" }}{{ .GitVersion }}{{ end }}{{ template "v" .Capabilities.KubeVersion }}
{{ define "v" }}{{ .GitVersion }}{{ end }}{{ include "v" .Capabilities.KubeVersion }}
{{ (semver "1.2.3").Minor }} {{ semver "1.2.3" }} {{ (semver "1.2.3").Compare (semver "1.0.0") }}
{{ .Values.AsMap.text }} {{ .Values.PathValue "map.a" }} {{ .Chart.Name }} {{ .Chart.Annotations.x }} {{ .Files.Lines "files/a.txt" }}
{{ .Chart.Nope }}
{{ .Values.text.x }}
{{ .Values.text "argument" }}
{{ div 1 0 }}
{{ slice .Values.list 1 2 }} {{ printf "%s %d" .Values.unset .Values.number }} {{ html "<" }} {{ print 1 2 "a" }}
{{ $d := dict "a" 1 }}{{ range $k, $v := $d }}{{ $_ := set $d "b" 2 }}{{ $k }}{{ end }}{{ merge $d .Values.map (deepCopy .Values.map) | toYaml }}
{{ tpl .Values.script . | nindent 2 | replace "first" "1st" | trim | quote }}
{{ tpl "{{ define \"x\" }}in{{ end }}{{ tpl \"{{ include `+"`x`"+` . }}\" . }}" . }}
{{ encryptAES "k" "text" | decryptAES "k" }} {{ len (randAlphaNum 7) }} {{ len uuidv4 }} {{ len (bcrypt "a") }} {{ htpasswd "a:b" "c" }}
{{ $ca := genCAWithKey "ca" 1 (genPrivateKey "ecdsa") }}{{ typeOf (buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key)).Cert }}
{{ genSelfSignedCert "a" (list "no address") nil 1 }}
{{ genCAWithKey "ca" 1 "no key" }}
{{ dateInZone "15:04" 0 "Asia/Tokyo" }} {{ durationRound "2h5s" }} {{ now | ago | len | lt 0 }}`, "\n") {
		agree(t, template)
	}
}

// generate makes an expression from the terms and functions that charts use most, fitting or not.
func generate(random *rand.Rand, depth int) string {
	pick := func(list string) string {
		words := strings.Fields(list)
		return words[random.IntN(len(words))]
	}
	if depth == 0 || random.IntN(4) == 0 {
		return pick(`.Values.text .Values.number .Values.big .Values.no .Values.unset .Values.missing .Values.list .Values.map
			.Values.map.inner .Values.script $.Release.Name "a" "" 0 2 1.5 true nil list dict`)
	}
	operand := func() string {
		if inner := generate(random, depth-1); strings.Contains(inner, " ") || random.IntN(4) == 0 {
			return "(" + inner + ")"
		}
		return generate(random, 0)
	}
	switch random.IntN(4) {
	case 0:
		return pick("toYaml toJson quote toString empty not len first last int trim b64enc deepCopy kindOf fromYaml compact list") + " " + operand()
	case 1:
		return fmt.Sprint(operand(), " | ", pick("default eq and or cat printf coalesce trimSuffix join"), " ", operand())
	case 2:
		return fmt.Sprint(operand(), " | toYaml | ", pick("indent nindent trunc"), " 2")
	}
	return fmt.Sprint(pick("default eq ne lt and or index get hasKey append concat dict pick omit print tpl"), " ", operand(), " ", operand())
}

func TestGeneratedTemplatesRenderAsInTheSDK(t *testing.T) {
	const count = 1500
	random, rendered := rand.New(rand.NewPCG(1, 2)), 0
	for i := range count {
		shapes := []string{"{{ %s }}", "{{ with %s }}{{ . }}{{ else }}no{{ end }}", "{{ range $k, $v := %s }}{{ $k }}={{ $v }}{{ end }}", "{{ (%s).a }}"}
		if !agree(t, fmt.Sprintf(shapes[i%len(shapes)], generate(random, 3))) {
			rendered++
		}
	}
	if rendered < count/5 {
		t.Errorf("only %d of %d templates render, which tests too little", rendered, count)
	}
}

func TestVerifyExcusesOnlyWhatVaries(t *testing.T) {
	r := prepare(t, map[string]string{"templates/a.yaml": "fixed: one\ncoin: {{ randInt 0 2 }}\nyear: {{ now | date \"2006\" }}\nkeys: {{ keys .Values | toJson }}\n"})
	rendered, err := r.Render(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	for range 20 {
		if mismatch := r.Verify(t.Context(), target, rendered, nil); mismatch != nil {
			t.Fatal(mismatch)
		}
	}
	// Helm's engine is given another template, as if ours had misread it.
	r.tree.Templates[0].Data = []byte(strings.Replace(string(r.tree.Templates[0].Data), "one", "two", 1))
	if mismatch := r.Verify(t.Context(), target, rendered, nil); mismatch == nil || !strings.Contains(mismatch.Message, "fixed: two") {
		t.Errorf("got %v, want the line that differs", mismatch)
	}
}

func TestSourceMap(t *testing.T) {
	r := prepare(t, map[string]string{
		"charts/lib/Chart.yaml":         "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
		"charts/lib/templates/_lib.tpl": `{{ define "render" }}{{ tpl (toYaml .value) .context }}{{ end }}`,
		"templates/_helpers.tpl":        "{{ define \"labels\" -}}\nhelper: literal\nscalar: {{ .Values.text | quote }}\n{{- end }}",
		"templates/a.yaml": `top: {{ .Values.missing }}after
labels:
  {{- include "labels" . | nindent 2 }}
map:
  {{- with .Values.map }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
script: |
  {{- tpl .Values.script . | nindent 2 }}
library: {{- include "render" (dict "value" .Values.list "context" $) | nindent 2 }}
merged: {{- merge (dict) (include "labels" . | fromYaml) .Values.map.inner | toYaml | nindent 2 }}
file: |
{{ .Files.Get "files/a.txt" | indent 2 }}`,
	})
	rendered, err := renderTraced(t, r, target, true)
	if err != nil {
		t.Fatal(err)
	}
	output := rendered.Outputs[0]
	for _, row := range []struct{ name, after, text, template, value string }{
		{"text after a removed <no value>", "", "after", "a.yaml:1", ""},
		{"a helper's text", "", "literal", "_helpers.tpl:2", ""},
		{"a quoted value in a helper", "", "hello", "_helpers.tpl:3", "values.yaml:1"},
		{"one line of toYaml", "", "deep", "a.yaml:6", "values.yaml:7"},
		{"a later line of the text given to tpl", "", "second", "a.yaml:9", "values.yaml:10"},
		{"a value inside that text", "first", "hello", "a.yaml:9", "values.yaml:1"},
		{"a library's helper is not the place", "library", "k: v", "a.yaml:10", "values.yaml:6"},
		{"through fromYaml and merge", "merged", "helper", "_helpers.tpl:2", ""},
		{"a merged value", "merged", "deep", "a.yaml:11", "values.yaml:7"},
		{"a file", "file", "two", "a.txt:2", ""},
	} {
		start := strings.Index(output.Text, row.after)
		origin := output.Origin(start + strings.Index(output.Text[start:], row.text))
		template, value := fmt.Sprintf("%s:%d", filepath.Base(origin.At.File.Path), origin.At.Line()), ""
		if origin.Value != nil {
			at, _ := r.Locate(origin.Value, origin.ValueLine)
			value = fmt.Sprintf("%s:%d", filepath.Base(at.File.Path), at.Line())
		}
		if template != row.template || value != row.value {
			t.Errorf("%s: got %s and %q, want %s and %q", row.name, template, value, row.template, row.value)
		}
	}
	for offset := range len(output.Text) {
		origin := output.Origin(offset)
		if origin.At.Line() == 0 || origin.Literal && origin.At.File.Text[origin.At.Offset] != output.Text[offset] {
			t.Fatalf("byte %d has the wrong origin %+v", offset, origin)
		}
	}
}

// Snapshots store these values, so they are part of the snapshot format.
func TestSeededValuesNeverChange(t *testing.T) {
	r := prepare(t, map[string]string{"templates/NOTES.txt": `{{ randAlphaNum 8 }} {{ randAlphaNum 8 }} {{ randAlpha 4 }} {{ randNumeric 4 }} ` +
		`{{ randAscii 4 | b64enc }} {{ randBytes 3 }} {{ randInt 0 1000 }} {{ shuffle "abcdef" }} {{ uuidv4 }} {{ bcrypt "a" | trunc 12 }} ` +
		`{{ encryptAES "k" "t" | trunc 8 }} {{ now | unixEpoch }} {{ genPrivateKey "rsa" | adler32sum }} ` +
		`{{ (genSignedCert "a" (list "10.0.0.1") (list "a.example.com") 1 (genCA "ca" 1)).Cert | adler32sum }} {{ (genCA "ca" 1).Cert | adler32sum }}`})
	rendered, err := r.Render(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	const want = "F7qSHmYz uSPMhcWD AKJD 2575 dnU4IA== zEry 619 afdcbe 081319b6-0c72-4733-ac08-ec23f3ed06c1 $2a$10$IX1JR /ezhx5HX 1577934245 1349330150 1104644691 3750658846"
	if got := rendered.Outputs[0].Text; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestGeneratedKeysCannotBeUsed(t *testing.T) {
	r := prepare(t, map[string]string{"templates/NOTES.txt": `{{ with genSelfSignedCert "a" nil nil 1 }}{{ .Cert }}|{{ .Key }}{{ end }}`})
	rendered, err := r.Render(t.Context(), target)
	if err != nil {
		t.Fatal(err)
	}
	cert, key, _ := strings.Cut(rendered.Outputs[0].Text, "|")
	if _, err := tls.X509KeyPair([]byte(cert), []byte(key)); err == nil || !strings.Contains(err.Error(), "failed to parse private key") {
		t.Errorf("got %v, want a sound certificate and a key that does not parse", err)
	}
}

// A traced render uses no cache, and the SDK's engine is the reference for both.
func TestCachedIncludesSeeEveryChange(t *testing.T) {
	const helpers = `{{ define "show" }}{{ toJson .d }}{{ .c.Values.map.inner }}{{ .c.Values.text }}{{ end }}` +
		`{{ define "bump" }}{{ $_ := set .d "n" (add1 .d.n) }}{{ end }}` +
		`{{ define "local" }}{{ $m := merge (dict) .d .c.Values.map }}{{ $_ := set $m "z" 1 }}{{ toJson $m }}{{ end }}` +
		`{{ define "outer" }}{{ include "show" . }}{{ include "local" . }}{{ end }}` +
		`{{ $a := dict "n" 1 }}{{ $b := dict "inner" (dict "k" 1) }}{{ $v := .Values.map }}`
	random := rand.New(rand.NewPCG(7, 8))
	for range 300 {
		template := helpers
		for i := range 14 {
			d, other := []string{"$a", "$b", "$v", "$b.inner", "$v.inner"}[random.IntN(5)], []string{"$a", `(dict "inner" (dict "m" 2))`}[random.IntN(2)]
			switch step := random.IntN(14); step {
			case 0:
				template += fmt.Sprintf(`{{ $_ := set %s "k" %d }}`, d, i)
			case 1:
				template += fmt.Sprintf(`{{ $_ := mergeOverwrite (dict) %s %s }}`, d, other)
			case 2:
				template += `{{ $_ := set .Values "text" $a }}`
			case 3:
				template += fmt.Sprintf(`{{ $_ := unset %s "deep" }}`, d)
			default:
				template += fmt.Sprintf(`{{ include %q (dict "d" %s "c" $) }}`, []string{"show", "show", "bump", "local", "outer"}[step%5], d)
			}
		}
		if agree(t, template) {
			t.Fatalf("%s does not render", template)
		}
	}
}

func renderTraced(t *testing.T, r *Release, target Target, trace bool) (*Rendered, error) {
	rendered, err := r.Render(t.Context(), target)
	if err == nil && trace {
		err = rendered.Trace(t.Context(), rendered.Outputs...)
	}
	return rendered, err
}

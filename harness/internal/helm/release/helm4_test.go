package release

import (
	"io"
	"log"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// The SDK logs a warning for every other generated value, which would bury a failure.
func TestMain(m *testing.M) {
	log.SetOutput(io.Discard)
	m.Run()
}

func releaseOf(t *testing.T, folder string, options chart.Options, user string) *Release {
	t.Helper()
	loaded, err := chart.Load(folder, options)
	if err != nil {
		t.Fatal(err)
	}
	r, err := NewBuilder(loaded, Options{}).Release(values.Overrides{Layers: []*values.Layer{values.Parse(&source.File{Path: "user.yaml", Text: user})}})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// verified renders a release, and holds the outcome to that of the SDK's engine. It is nil if both fail.
func verified(t *testing.T, r *Release, target Target) *Rendered {
	t.Helper()
	rendered, err := r.Render(t.Context(), target)
	if mismatch := r.Verify(t.Context(), target, rendered, err); mismatch != nil {
		t.Errorf("%q: %s", r.tree.Templates[0].Data, mismatch.Message)
	}
	return rendered
}

// What each version prints here is what helm 3.22.1 and 4.2.0 print, but for their own version.
func TestEachHelmRendersInItsOwnWay(t *testing.T) {
	const fails = "(fails)"
	gke := target
	gke.KubeVersion = "1.34.2-gke.1"
	for _, test := range []struct{ name, template, user, three, four string }{
		{"a null default", `{{ toJson .Values.map }}`, "", `{"a":1,"none":null}`, `{"a":1}`},
		{"a parent's null", `{{ .Values.sub.own }}`, "", "", "kept"},
		{"a parent's null beside the user's value", `{{ .Values.sub.own }}`, "sub: {other: 1}", "", ""},
		{"a later document of the defaults", `{{ .Values.later }}`, "", "", "true"},
		{"a later document of the user's", `{{ .Values.map.a }}{{ .Values.map.b }}`, "map: {b: 2}\n---\nmap: {a: 3}", "12", "32"},
		{".Chart", `{{ kindOf .Chart }} {{ .Chart.Name }} {{ .Chart.IsRoot }} {{ (index .Chart.Maintainers 0).Name }}`, "", "struct c true team", "map c true team"},
		{"an unknown field of .Chart", `{{ .Chart.Nope }}`, "", fails, ""},
		{"the type of .Values", `{{ typeOf .Values }} {{ typeOf .Subcharts.sub.Values }}`, "", "chartutil.Values chartutil.Values", "common.Values common.Values"},
		{"Helm's version", `{{ .Capabilities.HelmVersion.Version }}`, "", "v3.22.1", "v4.3.2"},
		{"a vendor's suffix", `{{ .Capabilities.KubeVersion.Version }}`, "", "v1.34.2", "v1.34.2-gke.1"},
		{"a new function", `{{ mustToYaml .Values.map.a }}`, "", fails, "1"},
		{"a new function that is not reached", `{{ if false }}{{ mustToToml . }}{{ end }}`, "", fails, ""},
		{"a new function in tpl", `{{ tpl "{{ mustToYaml 1 }}" . }}`, "", fails, "1"},
	} {
		folder := testchart.Write(t, map[string]string{
			"Chart.yaml":             "{apiVersion: v2, name: c, version: 1.0.0, maintainers: [{name: team}], kubeVersion: '>=1.30.0'}",
			"values.yaml":            "map: {a: 1, none: null}\nsub: {own: null}\n---\nlater: true\n",
			"charts/sub/Chart.yaml":  "{apiVersion: v2, name: sub, version: 1.0.0}",
			"charts/sub/values.yaml": "own: kept",
			"templates/NOTES.txt":    test.template,
		})
		for helm, want := range map[int]string{3: test.three, 4: test.four} {
			got := fails
			if rendered := verified(t, releaseOf(t, folder, chart.Options{Helm: helm}, test.user), gke); rendered != nil {
				got = rendered.Outputs[0].Text
			}
			if got != want {
				t.Errorf("%s under Helm %d: got %q, want %q", test.name, helm, got, want)
			}
		}
	}
}

func TestGeneratedTemplatesRenderAsInHelm4(t *testing.T) {
	const count = 600
	random, rendered := rand.New(rand.NewPCG(9, 10)), 0
	pick := func(list string) string { return strings.Fields(list)[random.IntN(len(strings.Fields(list)))] }
	duration := func() string {
		return pick(`"1h30m" "-90s" "2.5" "x" "" "NaN" "1e30" 90 -1 1.5 9223372037 1e19 nil true .Values.number .Values.list (mustToDuration"1m")`)
	}
	for i := range count {
		expression := generate(random, 3)
		switch i % 4 {
		case 0:
			expression = pick("mustToYaml mustToJson mustToToml") + " (" + generate(random, 1) + ")"
		case 1:
			expression = pick(`mustToDuration durationNanoseconds durationMicroseconds durationMilliseconds durationSeconds durationMinutes
				durationHours durationDays durationWeeks`) + " " + duration()
			if i%8 == 1 {
				expression = pick("durationRoundTo durationTruncateTo") + " " + duration() + " " + duration()
			}
			expression = strings.ReplaceAll(expression, `Duration"`, `Duration "`) + ` | printf "%[1]T %[1]v"`
		}
		folder := testchart.Write(t, map[string]string{"templates/NOTES.txt": "{{ " + expression + " }}"})
		if verified(t, releaseOf(t, folder, chart.Options{Helm: 4}, ""), target) != nil {
			rendered++
		}
	}
	if rendered < count/3 {
		t.Errorf("only %d of %d templates render, which tests too little", rendered, count)
	}
}

func TestDocumentsAreSplitAndOrderedAsInTheSDK(t *testing.T) {
	testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
		pieces := []string{
			"---\n", "---\n", "---\n", "--- # remark\n", "---", "\n", "  \n", "\r\n", "# remark\n", "  ",
			"kind: Widget\n", "kind: APIService\n", "kind: ValidatingWebhookConfiguration\n", "text: |+\n  a \n\n", "metadata: {annotations: {helm.sh/hook: test}}\n",
		}
		r, random, sound := releaseOf(t, testchart.Write(t, map[string]string{"templates/a.yaml": "{{ .Values.text }}"}), chart.Options{Helm: helm}, ""), rand.New(rand.NewPCG(11, 12)), 0
		for range 2000 {
			var text strings.Builder
			for range random.IntN(9) {
				text.WriteString(pieces[random.IntN(len(pieces))])
			}
			r.Supplied["text"] = text.String()
			rendered, err := r.Render(t.Context(), target)
			if err != nil || !rendered.orderedLike(r.Chart.Helm) {
				t.Fatalf("%q is split or ordered differently (%v)", text.String(), err)
			}
			if !rendered.Broken() {
				sound++
			}
		}
		if sound < 1000 {
			t.Errorf("only %d texts parse, which tests too little", sound)
		}
	})
}

// A panickingHelm hands the real one a chart without metadata, on which it panics, whenever the subchart is on.
type panickingHelm struct{ sdk.Helm }

func (s panickingHelm) Process(tree *sdk.Tree, supplied map[string]any) (*sdk.Tree, error) {
	if supplied["on"] == true {
		tree = &sdk.Tree{}
	}
	return s.Helm.Process(tree, supplied)
}

func TestAPanicInTheSDKFailsOnlyItsRelease(t *testing.T) {
	folder := testchart.Write(t, map[string]string{
		"Chart.yaml":            "{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: sub, version: 1.0.0, condition: 'on'}]}",
		"charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}",
	})
	testchart.UnderBothHelms(t, func(t *testing.T, helm int) {
		loaded := testchart.Must(chart.Load(folder, chart.Options{Helm: helm}))
		loaded.Helm = panickingHelm{loaded.Helm}
		for flag, want := range map[string]string{"on=true": "panics on this chart", "on=false": ""} {
			_, err := NewBuilder(loaded, Options{}).Release(values.Overrides{Flags: values.Flags{Set: []string{flag}}})
			testchart.WantError(t, err, want)
		}
	})
}

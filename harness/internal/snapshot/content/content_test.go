package content_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/content"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func read(text string) (content.Settings, error) {
	node := testchart.Must(decode.Parse(&source.File{Path: "chartrig.yaml", Text: text}))
	settings := content.Read(node)
	return settings, node.Err()
}

func TestWhatIsStored(t *testing.T) {
	const (
		pod    = "{kind: Pod, metadata: {name: web}, l: [{name: a, v: 1}, {name: b.c, v: 2}, {name: d, v: null}], m: {a.b/c: x, v: 'x 1.0'}}"
		secret = "{kind: Secret, data: {a: abc, b: '', c: null, d: 1}, stringData: abc}"
		abc    = "'sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad'"
		one    = "'sha256:4355a46b19d348dc2f57c046f8ef63d4538ebb936000f3c9ee954a27460dd865 (no string)'"
		crd    = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {versions: [{schema: {openAPIV3Schema: " +
			"{description: a, default: {description: b}, properties: {description: {description: c, items: {description: d}, anyOf: [{description: e}]}}}}}]}}"
		list = "{kind: List, items: [" + secret + ", " + pod + "]}"
		none = ""
	)
	with := func(text string, pairs ...string) string { return strings.NewReplacer(pairs...).Replace(text) }
	for _, row := range []struct {
		settings, object, want string
		unmatched              int
	}{
		{"{}", pod, pod, 0},
		{"masks: l[a].v", pod, with(pod, "v: 1", "v: (masked)"), 0},
		{"masks: l[b.c].v", pod, with(pod, "v: 2", "v: (masked)"), 0},
		{"masks: l[1].v", pod, with(pod, "v: 2", "v: (masked)"), 0},
		{"masks: l[*].v", pod, with(pod, "v: 1", "v: (masked)", "v: 2", "v: (masked)", "null", "(masked)"), 0},
		{`masks: m["a.b/c"]`, pod, with(pod, "c: x", "c: (masked)"), 0},
		{`masks: m['a.b/*']`, pod, with(pod, "c: x", "c: (masked)"), 0},
		{"masks: [m, m.v]", pod, with(pod, "{a.b/c: x, v: 'x 1.0'}", "(masked)"), 0},
		{"masks: [m.v, m]", pod, with(pod, "{a.b/c: x, v: 'x 1.0'}", "(masked)"), 0},
		{"masks: [{path: m.v, pattern: x}, {path: m.v, pattern: '1.0|ask'}]", pod, with(pod, "x 1.0", "(masked) (masked)"), 0},
		{"masks: ['*.v']", pod, with(pod, "'x 1.0'", "(masked)"), 0},
		{`masks: {path: '**.v', pattern: '\d'}`, pod, with(pod, "1.0", "(masked).(masked)"), 0},
		{"masks: {path: m.v, pattern: z}", pod, pod, 1},
		{"masks: {path: m.v, object: Pod/w*}", pod, with(pod, "'x 1.0'", "(masked)"), 0},
		{"masks: {path: m.v, object: Pod}", pod, with(pod, "'x 1.0'", "(masked)"), 0},
		{"masks: {path: m.v, object: Job/*}", pod, pod, 1},
		{"masks: [absent, 'l[z]', m.v.w]", pod, pod, 3},
		{"masks: m.v", list, with(list, "'x 1.0'", "(masked)"), 0},
		{"masks: items[web].m.v", list, with(list, "'x 1.0'", "(masked)"), 0},
		{"{masks: '**.data.a', exclude: {kinds: Secret}}", list, with(list, secret, "(not stored)"), 0},
		{"include: {kinds: [Pod, Job]}", pod, pod, 1},
		{"include: {kinds: Job}", pod, none, 1},
		{"include: {kinds: Job, templates: 'charts/sub/*'}", pod, none, 2},
		{"include: {kinds: Job, templates: web/*.yaml}", pod, pod, 1},
		{"{include: {kinds: Pod}, exclude: {templates: templates/web/a.yaml}}", pod, none, 0},
		{"exclude: {kinds: Secret}", list, with(list, secret, "(not stored)"), 0},
		{"exclude: {kinds: [Secret, Pod]}", list, none, 0},
		{"secrets: digests", secret, with(secret, "abc", abc, "1", one), 0},
		{"secrets: digests", list, with(list, "abc", abc, "d: 1", "d: "+one), 0},
		{"{secrets: digests, masks: data.a}", secret, with(secret, "a: abc,", "a: (masked),", "abc", abc, "1", one), 0},
		{"secrets: values", secret, secret, 0},
		{"crds: withoutDescriptions", crd, with(crd, "description: a,", "", "description: c,", "", "description: d", "", "description: e", ""), 0},
		{"crds: none", crd, none, 0},
		{"crds: none", pod, pod, 0},
	} {
		t.Run(row.settings, func(t *testing.T) {
			settings, err := read(row.settings)
			testchart.WantError(t, err, "")
			rendered := release.Document{Document: manifest.Parse(row.object), Output: &engine.Output{Template: &engine.Template{Name: "app/templates/web/a.yaml"}}}
			stored := new(content.Filter).Apply(settings, []release.Document{rendered})
			var got any
			for _, e := range stored.Entries {
				got = e.Document.Data
			}
			if want := manifest.Parse(row.want).Data; !reflect.DeepEqual(got, want) {
				t.Errorf("got\n%swant\n%s", snapshot.Canonical(got), snapshot.Canonical(want))
			}
			if unmatched := len(settings.Patterns()) - len(stored.Matched); unmatched != row.unmatched {
				t.Errorf("%d patterns match nothing, want %d", unmatched, row.unmatched)
			}
			if !reflect.DeepEqual(rendered.Data, manifest.Parse(row.object).Data) {
				t.Error("the render has changed")
			}
		})
	}
}

func TestBadSettings(t *testing.T) {
	for text, want := range map[string]string{
		"mask: a":                         `unknown key "mask"; did you mean "masks"?`,
		"masks: a..b":                     "a key is empty",
		"masks: ['']":                     "a key is empty",
		"masks: a[0":                      "cannot read the path",
		`masks: a[?(@.name == "b")]`:      "a mask takes no filter",
		"masks: {object: Pod/a}":          "a mask needs a path",
		"masks: {path: a, pattern: '('}":  "missing closing )",
		"masks: {path: a, pattern: '.*'}": "matches the empty text",
		"include: [Pod]":                  "include must be a map",
		"secrets: true":                   `secrets takes values or digests, not "true"`,
		"crds: false":                     `crds takes whole, withoutDescriptions or none, not "false"`,
	} {
		_, err := read(text)
		testchart.WantError(t, err, want)
	}
}

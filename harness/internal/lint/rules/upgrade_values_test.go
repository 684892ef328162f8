package rules_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/helm/chart"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/helm/values"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

// A chartVersion is a chart's files, and the user's values under "user.yaml".
type chartVersion map[string]string

// reading is a chart whose one object holds some actions.
func reading(defaults, actions string) chartVersion {
	return chartVersion{"values.yaml": defaults, "templates/a.yaml": object("v1", "ConfigMap", "data:\n  a: |\n    a "+actions)}
}

func (v chartVersion) with(name, text string) chartVersion {
	changed := maps.Clone(v)
	changed[name] = text
	return changed
}

// wrapped makes the chart the subchart db of another.
func (v chartVersion) wrapped(defaults string) chartVersion {
	wrapper := chartVersion{"values.yaml": defaults, "charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}"}
	for name, text := range v {
		wrapper["charts/db/"+name] = text
	}
	return wrapper
}

func (v chartVersion) input(t *testing.T, isUpgrade bool) *lint.Input {
	folder := t.TempDir()
	files := chartVersion{"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}"}
	maps.Copy(files, v)
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	user := values.Parse(&source.File{Path: "user.yaml", Text: v["user.yaml"]})
	builder := release.NewBuilder(testchart.Must(chart.Load(folder, chart.Options{})), release.Options{})
	in := &lint.Input{
		Release: testchart.Must(builder.Release(values.Overrides{Layers: []*values.Layer{user}})),
		Target:  release.Target{Name: "demo", KubeVersion: schema.MinorVersion(schema.NewestMinor).Full, Upgrade: isUpgrade},
	}
	in.Rendered, in.Err = in.Release.Render(t.Context(), in.Target)
	return in
}

// wantUpgrade takes the start of each finding, as "severity: message: hint", in order.
func wantUpgrade(t *testing.T, before, after chartVersion, want ...string) {
	t.Helper()
	in := after.input(t, true)
	in.Base = before.input(t, false)
	var got []string
	for _, f := range lint.Check(t.Context(), in, rules.SettingLost, rules.ValueRemoved, rules.SchemaNarrowed, rules.KubeVersionNarrowed) {
		got = append(got, fmt.Sprintf("%s: %s: %s", f.Level(), f.Message, f.Hint))
	}
	if want = slices.DeleteFunc(want, func(text string) bool { return text == "" }); !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRemovedValues(t *testing.T) {
	const removed = "warning: old is no longer in values.yaml: "
	old, bare := reading("old: a", "{{ .Values.old }}"), reading("", "")
	lookUp := `{{ define "get" }}{{ $at := .values }}{{ range splitList "." .key }}{{ $at = index $at . }}{{ end }}{{ $at }}{{ end }}`
	byPath := reading("auth: {user: a}", `{{ include "get" (dict "values" .Values "key" "auth.user") }}`).with("templates/_h.tpl", lookUp)
	whenOn := func(actions string) chartVersion { return reading("", "{{ if .Values.on }}"+actions+"{{ end }}") }
	for _, row := range []struct {
		name          string
		before, after chartVersion
		want          string
	}{
		{"lost", old, bare, removed},
		{"read on a branch of the base", reading("old: a", "{{ if .Values.on }}{{ .Values.old }}{{ end }}"), bare, removed},
		{"never read", reading("old: a", ""), bare, ""},
		{"still read through a variable", old, whenOn("{{ $v := .Values }}{{ $v.old }}"), ""},
		{"still refused", old, whenOn(`{{ if hasKey .Values "old" }}{{ fail "gone" }}{{ end }}`), ""},
		{"read by a file for tpl", old, whenOn(`{{ tpl (.Files.Get "a.conf") . }}`).with("a.conf", "{{ .Values.old }}"), ""},
		{"read by a default for tpl", old, whenOn("{{ tpl .Values.t . }}").with("values.yaml", "t: '{{ .Values.old }}'"), ""},
		{"read by a partial file", old, whenOn(`{{ include (print .Template.BasePath "/_c.yaml") . }}`).with("templates/_c.yaml", "{{ .Values.old }}"), ""},
		{"read by a computed helper", old, whenOn(`{{ include (print "h." .Values.on) . }}`).with("templates/_h.tpl", `{{ define "h.a" }}{{ .Values.old }}{{ end }}`), ""},
		{"named only in a comment", old, reading("", "{{/* .Values.old */}}"), removed},
		{"named only by an unused helper", old, bare.with("templates/_h.tpl", `{{ define "h" }}{{ .Values.old }}{{ end }}`), removed},
		{"beside a lookup by path", old, byPath, removed},
		{"looked up by path", reading("auth: {user: a}", "{{ .Values.auth.user }}"), byPath.with("values.yaml", "auth: {}"), ""},
		{"in a map that is taken whole", reading("m: {a: 1}", "{{ toJson .Values.m }}"), whenOn("{{ toJson .Values.m }}"), ""},
		{"in a map that is read in part", reading("m: {a: 1, b: 2}", "{{ toJson .Values.m }}"), reading("", "{{ (.Values.m).a }}"), "warning: m.b is no longer"},
		{"left to the subchart", old.wrapped("db: {old: b}"), old.wrapped(""), ""},
		{"the new chart fails", old, reading("", `{{ fail "no" }}`), removed},
		{"renamed", reading("logLevel: a", "{{ .Values.logLevel }}"), reading("log: {level: b}", "{{ .Values.log.level }}"), "warning: logLevel is no longer in values.yaml, and seems to be log.level now"},
		{"two names fit", old, reading("{a: {old: a}, b: {old: a}}", "{{ .Values.a.old }}{{ .Values.b.old }}"), removed},
	} {
		t.Run(row.name, func(t *testing.T) { wantUpgrade(t, row.before, row.after, row.want) })
	}
}

func TestLostSettings(t *testing.T) {
	const lost = "warning: proxy is set, but no longer has an effect: "
	const moved = "logLevel is set, but no longer has an effect: "
	bare, proxy := reading("", ""), reading("", "{{ .Values.proxy }}")
	flat, nested := reading("logLevel: info", "{{ .Values.logLevel }}"), reading("log: {level: info}", "{{ .Values.log.level }}")
	parent := object("v1", "Secret", "stringData: {a: a{{ .Values.db.proxy }} }")
	switched := reading("", "{{ if .Values.active }}{{ .Values.proxy }}{{ end }}")
	for _, row := range []struct {
		name          string
		before, after chartVersion
		then, now     string
		want          string
	}{
		{"undeclared", proxy, bare, "proxy: a", "proxy: a", lost},
		{"renamed, and reported once", flat, nested, "logLevel: debug", "logLevel: debug", "warning: " + moved + "logLevel seems to be log.level now."},
		{"set under both names", flat, nested, "logLevel: debug", "{logLevel: debug, log: {level: debug}}", "note: " + moved + "log.level is set too"},
		{"a copy of the default", flat, nested, "logLevel: info", "logLevel: info", "warning: logLevel is no longer in values.yaml"},
		{"never had an effect", bare, bare, "proxy: a", "proxy: a", ""},
		{"is the new default", proxy, proxy.with("values.yaml", "proxy: a"), "proxy: a", "proxy: a", ""},
		{"no longer set", proxy, bare, "proxy: a", "", ""},
		{"newly set", proxy, bare, "", "proxy: a", lost},
		{"switched off by the user", switched, switched, "{active: true, proxy: a}", "proxy: a", ""},
		{"behind a new switch", proxy, switched, "proxy: a", "proxy: a", lost + "The new chart reads it only under a condition"},
		{"read only on installation", proxy, reading("", "{{ if .Release.IsInstall }}{{ .Values.proxy }}{{ end }}"), "proxy: a", "proxy: a", ""},
		{"read by another of the user's values", proxy, reading("", "{{ tpl .Values.t . }}"), "proxy: a", "{proxy: a, t: '{{ .Values.proxy }}'}", ""},
		{"in a copied map", proxy, reading("", "{{ (deepCopy .Values).other }}"), "proxy: a", "proxy: a", lost},
		{"in a list", reading("", "{{ range .Values.l }}{{ .a }}{{ end }}"), reading("", "{{ range .Values.l }}{{ .b }}{{ end }}"), "l: [{a: 1}]", "l: [{a: 1}]", "warning: l[0].a is set"},
		{"the new schema refuses it", proxy, bare.with("values.schema.json", `{"properties": {"proxy": false}}`), "proxy: a", "proxy: a", lost},
		{"the old chart needs a value that is gone", reading("", `{{ required "b" .Values.b }}{{ .Values.proxy }}`), bare, "{proxy: a, b: b}", "proxy: a", lost},
		{"a global", reading("", "{{ .Values.global.a }}").wrapped(""), bare.wrapped(""), "global: {a: b}", "global: {a: b}", "warning: global.a is set"},
		{"for a subchart that is gone", proxy.wrapped(""), bare, "db: {proxy: a}", "db: {proxy: a}", "warning: db is set"},
		{"the wrapper's", flat.wrapped("db: {logLevel: debug}"), nested.wrapped("db: {logLevel: debug}"), "", "", "warning: db." + moved + "db.logLevel seems to be db.log.level now."},
		{"left to the parent", proxy.wrapped("").with("templates/b.yaml", parent), bare.wrapped("").with("templates/b.yaml", parent), "db: {proxy: a}", "db: {proxy: a}", "warning: db.proxy is set, but the subchart no longer reads it"},
		{"always the parent's", flat.wrapped("").with("templates/b.yaml", parent), bare.wrapped("").with("templates/b.yaml", parent), "db: {proxy: a}", "db: {proxy: a}", ""},
		{"the wrapper's copy of the default", flat.wrapped("db: {logLevel: info}"), nested.wrapped("db: {logLevel: info}"), "", "", ""},
	} {
		t.Run(row.name, func(t *testing.T) {
			wantUpgrade(t, row.before.with("user.yaml", row.then), row.after.with("user.yaml", row.now), row.want)
		})
	}
}

func TestNarrowedValuesSchemas(t *testing.T) {
	version := func(schemaOfA string) chartVersion {
		v := reading("{a: {b: 1}}", "{{ toJson .Values.a }}")
		if schemaOfA == "" {
			return v
		}
		own, shared, _ := strings.Cut(strings.ReplaceAll(schemaOfA, "'", `"`), " where ")
		return v.with("values.schema.json", fmt.Sprintf(`{"properties": {"a": %s}, "$defs": {%s}}`, own, shared))
	}
	c := func(keywords string) string { return "{'properties': {'c': {" + keywords + "}}}" }
	const tree = "{'$ref': '#/$defs/t'} where 't': {'properties': {'next': {'$ref': '#/$defs/t'}, 'c': {'enum': [%s]}}}"
	for _, row := range []struct{ name, before, after, want string }{
		{"an enum value", c("'enum': ['x', 'y']"), c("'enum': ['x']"), "warning: a.c loses the enum value y"},
		{"a wider enum", c("'enum': ['x']"), c("'enum': ['x', 'y']"), ""},
		{"an enum as alternatives", c("'enum': ['x', 'y']"), c("'oneOf': [{'const': 'x'}, {'const': 'y'}]"), ""},
		{"an enum as its type", c("'enum': ['x', 'y']"), c("'type': 'string', 'minLength': 1"), ""},
		{"a first enum", c("'type': 'string'"), c("'type': 'string', 'enum': ['x']"), "warning: a.c is now limited to an enum"},
		{"a description", c("'description': 'x'"), c("'description': 'y'"), ""},
		{"a type", c("'type': ['string', 'integer']"), c("'type': 'string'"), "warning: a.c loses the type integer"},
		{"a wider type", c("'type': 'integer'"), c("'type': 'number'"), ""},
		{"types as alternatives", c("'type': ['string', 'integer']"), c("'anyOf': [{'type': 'integer'}, {'type': 'string'}]"), ""},
		{"an alternative", c("'anyOf': [{'type': 'integer'}, {'type': 'string'}]"), c("'anyOf': [{'type': 'string'}]"), "warning: a.c loses the type integer"},
		{"null without a default", c("'type': ['string', 'null']"), c("'type': 'string'"), "warning: a.c may no longer be null"},
		{"null with a default", "{'type': ['object', 'null']}", "{'type': 'object'}", ""},
		{"a bound", c("'type': 'integer', 'maximum': 9"), c("'type': 'integer', 'maximum': 5"), "warning: a.c now has a maximum of 5"},
		{"the same bound", c("'type': 'integer', 'exclusiveMinimum': 0"), c("'type': 'integer', 'minimum': 1"), ""},
		{"a pattern", c("'pattern': '^[a-z-]+$'"), c("'pattern': '^[a-z]+$'"), `warning: a.c now has a pattern that refuses "-"`},
		{"a wider pattern", c("'pattern': '^[a-z]+(Mi|Gi)$'"), c("'pattern': '^[a-z0-9]+[KMG]i$'"), ""},
		{"required", "{}", "{'required': ['c']}", "warning: a.c is now required"},
		{"required with a default", "{}", "{'required': ['b']}", ""},
		{"required in a list", c("'items': {}"), c("'items': {'required': ['d']}"), "warning: a.c[].d is now required"},
		{"closed", "{'properties': {'b': {}}}", "{'properties': {'b': {}}, 'additionalProperties': false}", "warning: a no longer takes unknown keys"},
		{"a key of a closed map", "{'properties': {'b': {}, 'c': {}}, 'additionalProperties': false}", "{'properties': {'b': {}}, 'additionalProperties': false}", "warning: a.c is gone"},
		{"a new key of a closed map", "{'properties': {'b': {}}, 'additionalProperties': false}", "{'properties': {'b': {}, 'c': {'enum': [1]}}, 'additionalProperties': false}", ""},
		{"a key of an open map", c("'type': 'string'"), "{}", ""},
		{"moved to a definition", c("'enum': [1]"), c("'$ref': '#/$defs/c'") + " where 'c': {'allOf': [{'enum': [1]}]}", ""},
		{"a definition that refers to itself", fmt.Sprintf(tree, "1, 2"), fmt.Sprintf(tree, "1"), "warning: a.c loses the enum value 2"},
		{"a condition", "{}", "{'if': {'required': ['c']}, 'then': {'required': ['d']}}", `note: a has a new or changed "if"`},
		{"a first schema of types", "", "{'type': 'object', 'properties': {'b': {'type': 'integer'}}}", ""},
		{"a first schema with a bound", "", "{'properties': {'b': {'minimum': 0}}}", "note: a.b now has a minimum of 0"},
		{"a first schema against the old default", "", "{'properties': {'b': {'type': 'string'}}}", "warning: a.b changes its type to string"},
	} {
		t.Run(row.name, func(t *testing.T) { wantUpgrade(t, version(row.before), version(row.after), row.want) })
	}
}

func TestNarrowedKubeVersion(t *testing.T) {
	version := func(constraint string) chartVersion {
		return chartVersion{"Chart.yaml": fmt.Sprintf("{apiVersion: v2, name: app, version: 1.0.0, kubeVersion: %q}", constraint)}
	}
	newest := fmt.Sprintf("1.%d", schema.NewestMinor)
	for _, row := range []struct{ before, after, want string }{
		{">=1.25.0-0", "", ""},
		{">=1.25.0-0", ">=1.22.0-0", ""},
		{">=1.25.0", ">= 1.25-0", ""},
		{"", ">=1.21.0-0", "note: kubeVersion now excludes Kubernetes up to 1.20:"},
		{">=1.22.0-0", ">=1.25.0-0", "note: kubeVersion now excludes Kubernetes 1.22 to 1.24:"},
		{">=1.25.0-0", ">=" + newest + ".0-0", "warning: kubeVersion now excludes Kubernetes 1.25 to "},
		{">=1.25.0-0", ">=1.25.0-0 <" + newest + ".0-0", "warning: kubeVersion now excludes Kubernetes " + newest + ":"},
		{">=1.25.0-0", ">=1.25.0", "warning: kubeVersion now excludes versions with a vendor's suffix"},
	} {
		t.Run(row.before+" to "+row.after, func(t *testing.T) { wantUpgrade(t, version(row.before), version(row.after), row.want) })
	}
}

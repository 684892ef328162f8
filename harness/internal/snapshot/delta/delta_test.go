package delta_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/snapshot/delta"
	"github.com/chartrig/chartrig/harness/internal/testchart"
)

func data(text string) any { return manifest.Parse(text).Data }

func read(t *testing.T, text string) *delta.Delta {
	t.Helper()
	var d delta.Delta
	decoder := json.NewDecoder(strings.NewReader(string(testchart.Must(json.Marshal(data(text))))))
	decoder.UseNumber()
	testchart.WantError(t, decoder.Decode(&d), "")
	return &d
}

// These are stored in users' files, so what each delta makes of its base can never change.
func TestDeltas(t *testing.T) {
	for _, row := range []struct{ name, base, target, delta string }{
		{"nothing", "{a: [1]}", "{a: [1]}", "{}"},
		{"a value", "{a: {b: 1}}", `{a: {b: "1"}}`, `set: {a.b: "1"}`},
		{"null is a value", "{a: 1, b: null}", "{a: null, c: null}", "{set: {a: null}, remove: [b], add: {.: {c: null}}}"},
		{"a key with dots", "{l: {a.b/c: 1, d: 1}}", "{l: {a.b/c: 2, d: 1}}", `set: {'l["a.b/c"]': 2}`},
		{"an emptied map", "{a: {b: 1}}", "{a: {}}", "set: {a: {}}"},
		{"another type", "{a: {b: 1}}", "{a: [b]}", "set: {a: [b]}"},
		{"the whole document", "[1]", "a", "set: {.: a}"},
		{"an item by its name", "{l: [{name: a}, {name: b, v: 1}]}", "{l: [{name: a}, {name: b, v: 2}]}", "set: {'l[b].v': 2}"},
		{"a name with a bracket", "{l: [{name: 'a]', v: 1}]}", "{l: [{name: 'a]', v: 2}]}", `set: {'l["a]"].v': 2}`},
		{"mounts of one volume", "{l: [{name: a, mountPath: /a}, {name: a, mountPath: /b}]}", "{l: [{name: a, mountPath: /a}]}", "items: {l: [remove: /b]}"},
		{"an item in the middle", "{l: [{name: a}, {name: c}]}", "{l: [{name: a}, {name: b}, {name: c}]}", "items: {l: [after: a, add: {name: b}]}"},
		{"an item at the start", "{l: [b]}", "{l: [a, b]}", "items: {l: [add: a]}"},
		{"a replaced argument", "{l: [a, b, c]}", "{l: [a, x, c]}", "items: {l: [remove: b, add: x]}"},
		{"the second of two equal items", "{l: [a, b, a, c]}", "{l: [a, b, c]}", "items: {l: [after: b, remove: a]}"},
		{"items with no name", "{l: [{v: 1}, {v: 2}]}", "{l: [{v: 1}, {v: 3}, {v: 4}]}", "{set: {'l[1].v': 3}, items: {l: [after: 1, add: {v: 4}]}}"},
		{"a list with nothing kept", "{l: [a]}", "{l: [b]}", "set: {l: [b]}"},
		{"lines", `{t: "a\nb\nc\nd\ne\n"}`, `{t: "a\nc\nd\n\n x\ne\n"}`, `lines: {t: "- b\n= d\n+\n+  x\n"}`},
		{"the final newline", `{t: "a\nb\n"}`, `{t: "a\nb"}`, `lines: {t: "-\n"}`},
		{"a script among arguments", `{l: [-c, "a\nb\nc\nd"]}`, `{l: [-c, "a\nb\nc\nx"]}`, `lines: {'l[1]': "- d\n+ x\n"}`},
		{"a text with little kept", `{t: "a\nb"}`, `{t: "c\nd"}`, `set: {t: "c\nd"}`},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got, want := snapshot.Canonical(delta.Between(data(row.base), data(row.target)).Data()), snapshot.Canonical(data(row.delta)); got != want {
				t.Errorf("the delta is\n%swant\n%s", got, want)
			}
			target, err := read(t, row.delta).Apply(data(row.base))
			if got, want := snapshot.Canonical(target), snapshot.Canonical(data(row.target)); err != nil || got != want {
				t.Errorf("it gives %v and\n%swant\n%s", err, got, want)
			}
		})
	}
}

func TestWhatBothSidesGainChangesNoDelta(t *testing.T) {
	const form = `{labels: {LABEL a: b}, args: [ARG x, y OWN], env: [ITEM {name: a}, {name: b, value: VALUE}], text: "LINE1\n2\n3\n4\nVALUE\n"}`
	between := func(gains ...string) string {
		side := func(own ...string) any { return data(strings.NewReplacer(append(own, gains...)...).Replace(form)) }
		return snapshot.Canonical(delta.Between(side("OWN", "", "VALUE", "one"), side("OWN", ", z", "VALUE", "two")).Data())
	}
	before := between("LABEL", "", "ARG", "", "ITEM", "", "LINE", "")
	if after := between("LABEL", "team: blue,", "ARG", "w,", "ITEM", "{name: new},", "LINE", `0\n`); after != before || !strings.Contains(before, "env[b].value") {
		t.Errorf("the delta\n%sbecomes\n%s", before, after)
	}
}

func TestAChangeThatDoesNotFitIsAnError(t *testing.T) {
	const base = `{a: {b: 1}, l: [x], m: [{name: a}], t: "a\nb"}`
	for text, want := range map[string]string{
		"set: {a.c: 1}":                     "the change at a.c does not fit",
		"remove: [c]":                       "the change at c does not fit",
		"remove: ['m[a]']":                  "the change at m[a] does not fit",
		"add: {l: {a: 1}}":                  "the change at l does not fit",
		"{set: {a: 1}, remove: [a.b]}":      "the change at a.b does not fit",
		"{set: {a: 1}, remove: [a]}":        "the change at a does not fit",
		"items: {l: [after: z]}":            "at l, a step names an item or a line that is not there",
		"items: {l: [remove: {a: []}]}":     "at l, a step names",
		"items: {l: [after: x, remove: x]}": "at l, a step names",
		"items: {l: [before: x]}":           "at l, a step is one of",
		`lines: {t: "a\n"}`:                 "at t, a line starts with none of",
		`lines: {t: "- c\n"}`:               "at t, a step names",
	} {
		_, err := read(t, text).Apply(data(base))
		testchart.WantError(t, err, want)
	}
}

package diff

import (
	"fmt"
	"slices"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/manifest"
)

func documents(text string) []*manifest.Document {
	var list []*manifest.Document
	for _, part := range manifest.Split(text) {
		list = append(list, manifest.Parse(part.Text))
	}
	return list
}

func TestOneEditIsOneChange(t *testing.T) {
	for _, row := range []struct {
		name, before, after string
		want                []string
	}{
		{"an insertion shifts nothing", "env: [{name: A, v: 1}, {name: B, v: 2}]", "env: [{name: NEW}, {name: A, v: 1}, {name: B, v: 3}]",
			[]string{"added env[NEW] at env[0]", "changed env[B].v at env[2].v"}},
		{"nor among plain items", "args: [a, b, c]", "args: [x, a, c]", []string{"added args[0] at args[0]", "removed args[1] at args"}},
		{"a changed port is an edit", "ports: [{port: 1, p: TCP}]", "ports: [{port: 2, p: TCP}]", []string{"changed ports[0].port at ports[0].port"}},
		{"order", "l: [{name: a}, {name: b}]", "l: [{name: b}, {name: a}]", []string{"reordered l at l"}},
		{"a key with dots", "m: {a.b: 1, c: 1}", "m: {a.b: 2, c: 1}", []string{`changed m["a.b"] at m["a.b"]`}},
		{"objects go by identity", "{kind: A}\n---\n{kind: B, v: 1}", "{kind: B, v: 2}\n---\n{kind: A}", []string{"changed v at v"}},
		{"a new API version is the same object", "{apiVersion: g/v1, kind: A}", "{apiVersion: g/v2, kind: A}", []string{"changed apiVersion at apiVersion"}},
	} {
		var got []string
		for _, c := range Documents(documents(row.before), documents(row.after)) {
			got = append(got, fmt.Sprintf("%s %s at %s", c.Action, c.Label, c.Path))
		}
		if !slices.Equal(got, row.want) {
			t.Errorf("%s: got %q, want %q", row.name, got, row.want)
		}
	}
}

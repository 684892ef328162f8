package redact_test

import (
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/redact"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

var longToken = strings.Repeat("Ab3", 40)

func mask() *redact.Mask {
	m := &redact.Mask{}
	m.AddDocument(manifest.Parse(`
kind: List
items:
  - kind: Secret
    data: {password: aHVudGVyMg==}
    stringData:
      user: admin
      key: password
      quoted: 'a"b\c'
      token: ` + longToken + `
      settings: "mode: cluster\nsalt: 7f-Qx91\n"
`))
	return m
}

func TestFinding(t *testing.T) {
	for _, row := range []struct{ name, object, path, message, want string }{
		{"decoded", "Pod/a", "spec", "is hunter2.", "is (hidden)."},
		{"encoded", "Pod/a", "spec", `is "aHVudGVyMg=="`, `is "(hidden)"`},
		{"in quotes", "Pod/a", "spec", `is "a\"b\\c"`, `is "(hidden)"`},
		{"cut short", "Pod/a", "spec", "is " + longToken[:79] + "…", "is (hidden)…"},
		{"part of a name", "Pod/a", "spec", "is web-hunter2 or hunter23", "is web-hunter2 or hunter23"},
		{"a word elsewhere", "Pod/a", "spec", "is admin", "is admin"},
		{"a word in the Secret", "Secret/a", "stringData.user", "is admin", "is (hidden)"},
		{"a line in the Secret", "Secret/a", "stringData.settings", "  salt: 7f-Qx91", "  (hidden)"},
		{"also the field's name", "Secret/a", "data.password", "data.password is wrong", "data.password is wrong"},
	} {
		t.Run(row.name, func(t *testing.T) {
			f := result.Finding{Object: row.object, Path: row.path, Message: row.message, Hint: row.message, Source: row.message}
			if mask().Finding(&f, source.Place{}, nil); f.Message != row.want || f.Hint != row.want || f.Source != row.want {
				t.Errorf("got %+v, want %q", f, row.want)
			}
		})
	}
}

func TestCovers(t *testing.T) {
	for _, row := range []struct {
		path  string
		value any
		want  bool
	}{
		{"name", "admin", true},
		{"salt", "7f-Qx91", true},
		{"users", []any{map[string]any{"password": "unused"}}, true},
		{"mode", "cluster", false},
		{"password", "", false},
		{"automountServiceAccountToken", true, false},
		{"existingSecret", "login", false},
	} {
		if got := mask().Covers(fieldpath.Keys(row.path), row.value); got != row.want {
			t.Errorf("%s=%v: got %v", row.path, row.value, got)
		}
	}
}

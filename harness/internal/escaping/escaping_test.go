package escaping_test

import (
	"slices"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/escaping"
)

func TestForms(t *testing.T) {
	for _, row := range []struct {
		name, text string
		want       []string
	}{
		{"nothing to escape", "Pass-word_1.0", []string{"Pass-word_1.0"}},
		{"a double quote", `a"b`, []string{`a"b`, `a\"b`, "a%22b"}},
		{"a single quote", "it's", []string{"it's", "it''s", "it%27s"}},
		{"a character that only JSON escapes", "a&b", []string{"a&b", `a\u0026b`, "a%26b"}},
		{"a control character that Go and JSON spell differently", "a\x01", []string{"a\x01", `a\x01`, `a\u0001`, "a%01"}},
		{"a space", "a b", []string{"a b", "a+b"}},
		{"a letter beyond ASCII", "é", []string{"é", "%C3%A9"}},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := escaping.Forms(row.text); !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func TestFind(t *testing.T) {
	const absent = ""
	for _, row := range []struct{ name, text, within, want string }{
		{"as it is", "p@ss", "password: p@ss", "p@ss"},
		{"in a quoted string", `a"b`, `password: "a\"b"`, `a\"b`},
		{"in single quotes", "it's", "password: 'it''s'", "it''s"},
		{"in a URL", "p@ss", "postgres://app:p%40ss@db", "p%40ss"},
		{"the unescaped form comes first", "p@ss", "p%40ss p@ss", "p@ss"},
		{"another text", "p@ss", "password: pass", absent},
		{"only its start", "p@ss", "p@s", absent},
	} {
		t.Run(row.name, func(t *testing.T) {
			got, found := escaping.Find(row.text, row.within)
			if got != row.want || found != (row.want != absent) {
				t.Errorf("got %q and %t, want %q", got, found, row.want)
			}
		})
	}
}

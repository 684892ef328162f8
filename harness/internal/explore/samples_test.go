package explore

import (
	"testing"

	"github.com/chartrig/chartrig/harness/internal/source"
)

func TestCommentedExamples(t *testing.T) {
	for _, row := range []struct {
		name, text string
		line       int
		want       string
	}{
		{"above, among prose", "## The env. E.g.\n## env:\n##   - name: A\n##\nenv: []\n", 5, `[{"name":"A"},{"name":"A2"}]`},
		{"below", "env: []\n# - 10.0.0.0/8\n\n# -- The next key\n", 1, `["10.0.0.0/8","11.0.0.0/8"]`},
		{"a map below", "env: {}\n  # a: b\n", 1, `{"a":"b"}`},
		{"no twin is invented", "env: []\n# - maxSkew: 1\n", 1, `[{"maxSkew":1}]`},
		{"a sibling is no example", "env: {}\n# other: 1\n", 1, "null"},
		{"nor is a form to fill in", "env: []\n# - name:\n", 1, "null"},
	} {
		if got := jsonOf(commentedExample((&source.File{Text: row.text}).At(row.line, 1), "env")); got != row.want {
			t.Errorf("%s: got %s, want %s", row.name, got, row.want)
		}
	}
}

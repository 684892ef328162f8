package decode_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/source"
)

type settings struct {
	name     string
	versions []string
	enabled  bool
	count    int
	data     any
}

func (s *settings) fields() decode.Fields {
	return decode.Fields{
		"name":     decode.Into(&s.name, decode.Node.Text),
		"versions": decode.Into(&s.versions, decode.Node.Texts),
		"enabled":  decode.Into(&s.enabled, decode.Node.Bool),
		"count":    decode.Into(&s.count, decode.Node.Int),
		"data":     decode.Into(&s.data, decode.Node.Data),
		"cases":    func(n decode.Node) { n.Items() },
	}
}

func readConfig(text string) (settings, error) {
	var s settings
	root, err := decode.Parse(&source.File{Path: "test.yaml", Text: text})
	if err != nil {
		return s, err
	}
	root.Fields(s.fields())
	return s, root.Err()
}

func parseSuites(t *testing.T, text string) []decode.Node {
	t.Helper()
	documents, err := decode.ParseLenient(&source.File{Path: "test.yaml", Text: text})
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

func TestConfigValues(t *testing.T) {
	for _, row := range []struct {
		name, text string
		want       settings
	}{
		{"an empty file", "# nothing\n", settings{}},
		{"empty documents around the only one", "---\n---\nname: a\n---\n", settings{name: "a"}},
		{"a number keeps its spelling", "versions: [1.30, 010]", settings{versions: []string{"1.30", "010"}}},
		{"one item needs no brackets", "versions: 1.30", settings{versions: []string{"1.30"}}},
		{"null is empty", "name: null\nversions: ~\ncases:", settings{versions: []string{}}},
		{"a boolean of YAML 1.1", "enabled: on", settings{enabled: true}},
		{"a whole number", "count: -3", settings{count: -3}},
		{"data as in a values file", `data: [yes, "yes", 1, ~]`, settings{data: []any{true, "yes", 1.0, nil}}},
		{"a final block scalar without a newline", "data: |\n  a\n   b", settings{data: "a\n b\n"}},
		{"an alias from a key that starts with x-", "x-shared: &s {a: b}\ndata: {<<: *s, c: d}", settings{data: map[string]any{"a": "b", "c": "d"}}},
		{"a merged key may be overridden", "x-base: &b {name: a, count: 1}\nname: b\n<<: *b", settings{name: "b", count: 1}},
	} {
		t.Run(row.name, func(t *testing.T) {
			got, err := readConfig(row.text)
			if err != nil || !reflect.DeepEqual(got, row.want) {
				t.Errorf("got %#v and %v, want %#v", got, err, row.want)
			}
		})
	}
}

func TestConfigErrorsNameTheLine(t *testing.T) {
	for _, row := range []struct {
		name, text string
		line       int
		want       string
	}{
		{"a misspelt key", "name: a\nversion: 1", 2, `unknown key "version"; did you mean "versions"?`},
		{"a key like no other", "zzz: 1", 1, "the keys here are cases, count, data, enabled, name, versions"},
		{"an unknown key that holds an anchor", "shared: &s 1", 1, `unknown key "shared"`},
		{"a repeated key", "name: a\ncount: 1\nname: b", 3, `"name" is already set on line 1`},
		{"a second document", "name: a\n---\nname: b", 3, "a second YAML document starts here"},
		{"a list for a map", "- a", 1, "the file must be a map"},
		{"a scalar for a list", "cases: a", 1, "cases must be a list"},
		{"a list for a scalar", "name: [a]", 1, "name must be a single value"},
		{"a map among scalars", "versions:\n- a\n- {b: c}", 3, "an item of versions must be a single value"},
		{"a quoted boolean", `enabled: "true"`, 1, "enabled must be true or false"},
		{"a fraction", "count: 1.5", 1, "count must be a whole number"},
		{"a list as a key", "[a]: b", 1, "a key must be a single value"},
		{"a merge of a scalar", "name: a\n<<: b", 2, "<< takes a map"},
		{"the first of two errors", "count: x\nenabled: x", 1, "count must be"},
		{"broken syntax", "name: a\ncount: b: c", 2, "mapping values are not allowed"},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := readConfig(row.text)
			place := fmt.Sprintf("test.yaml:%d:", row.line)
			if err == nil || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), row.want) {
				t.Errorf("got %v, want %s and %s", err, place, row.want)
			}
		})
	}
}

func TestSuitesAreReadLeniently(t *testing.T) {
	for _, row := range []struct {
		name, text string
		want       settings
		notes      int
	}{
		{"an unknown key is a note", "unknown: a\ncount: 1", settings{count: 1}, 1},
		{"any key may hold an anchor", "shared: &s a\nname: *s", settings{name: "a"}, 0},
		{"a parameter in other letter case", "NAME: a", settings{name: "a"}, 0},
		{"data is YAML 1.2", "data: [yes, 1]", settings{data: []any{"yes", 1}}, 0},
		{"a boolean field still takes yes", "enabled: yes", settings{enabled: true}, 0},
		{"a number in hexadecimal", "count: 0x10", settings{count: 16}, 0},
	} {
		t.Run(row.name, func(t *testing.T) {
			var got settings
			root := parseSuites(t, row.text)[0]
			root.Parameters(got.fields())
			if root.Err() != nil || len(root.Notes()) != row.notes || !reflect.DeepEqual(got, row.want) {
				t.Errorf("got %#v, the error %v and the notes %v", got, root.Err(), root.Notes())
			}
		})
	}
}

func TestABrokenTestLeavesTheOthersReadable(t *testing.T) {
	documents := parseSuites(t, "- count: x\n- count: 1\n---\n---\n- count: 2\n")
	var broken []bool
	for _, document := range documents {
		for _, item := range document.Items() {
			test := item.Isolated()
			test.Fields(new(settings).fields())
			broken = append(broken, test.Err() != nil)
		}
		if err := document.Err(); err != nil {
			t.Errorf("the whole suite has the error %v", err)
		}
	}
	if want := []bool{true, false, false}; len(documents) != 2 || !slices.Equal(broken, want) {
		t.Errorf("got %d documents whose tests are broken: %v, want 2 and %v", len(documents), broken, want)
	}
}

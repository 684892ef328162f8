package fieldpath_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

func parse(t *testing.T, text string) fieldpath.Path {
	t.Helper()
	path, err := fieldpath.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPrintedPathsReadBack(t *testing.T) {
	for _, row := range []struct {
		name, text string
		path       fieldpath.Path
	}{
		{"keys and an index", "spec.ports[0].nodePort", fieldpath.Keys("spec", "ports").Index(0).Key("nodePort")},
		{"nested lists", "[1][2]", fieldpath.Path{}.Index(1).Index(2)},
		{"a key with dots", `labels["app.kubernetes.io/name"]`, fieldpath.Keys("labels", "app.kubernetes.io/name")},
		{"a key with a bracket and a quote", `["a]\"b"].c`, fieldpath.Keys(`a]"b`, "c")},
		{"a key with a line break", `data["a\nb"]`, fieldpath.Keys("data", "a\nb")},
		{"an empty key", `data[""]`, fieldpath.Keys("data", "")},
		{"a key that is a number", "ports.80", fieldpath.Keys("ports", "80")},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := row.path.String(); got != row.text {
				t.Errorf("it prints as %s, want %s", got, row.text)
			}
			if got := parse(t, row.text); !got.Equal(row.path) {
				t.Errorf("it reads as %#v", got)
			}
		})
	}
}

func TestBackslashEscapesADot(t *testing.T) {
	if got := parse(t, `annotations.prometheus\.io/scrape`); !got.Equal(fieldpath.Keys("annotations", "prometheus.io/scrape")) {
		t.Errorf("got %s", got)
	}
}

func TestParseErrors(t *testing.T) {
	const empty, bracket = "a key is empty", `expected [0] or ["key"]`
	for _, row := range []struct{ name, text, want string }{
		{"no text", "", empty},
		{"a leading dot", ".a", empty},
		{"a final dot", "a.", empty},
		{"two dots", "a..b", empty},
		{"an open bracket", "a[0", bracket},
		{"a negative index", "a[-1]", bracket},
		{"a key without quotes", "a[b]", bracket},
	} {
		t.Run(row.name, func(t *testing.T) {
			_, err := fieldpath.Parse(row.text)
			if err == nil || !strings.Contains(err.Error(), row.want) || !strings.Contains(err.Error(), `"`+row.text+`"`) {
				t.Errorf("got %v, want the path and %q", err, row.want)
			}
		})
	}
}

func TestExtendingAPathChangesNoOther(t *testing.T) {
	whole := fieldpath.Keys("spec", "ports")
	key, index := whole.Parent().Key("type"), whole.Parent().Index(0)
	if got := whole.String() + " " + key.String() + " " + index.String(); got != "spec.ports spec.type spec[0]" {
		t.Errorf("got %s", got)
	}
}

func TestHasPrefix(t *testing.T) {
	for _, row := range []struct {
		name, path, prefix string
		want               bool
	}{
		{"itself", "a.b", "a.b", true},
		{"a parent", "a[0].b", "a", true},
		{"a child", "a", "a.b", false},
		{"the start of a key", "ports", "port", false},
		{"a key that is no index", "a[0]", "a.0", false},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := parse(t, row.path).HasPrefix(parse(t, row.prefix)); got != row.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

var service = map[string]any{"ports": []any{map[string]any{"port": 80, "nodePort": nil}}, "type": "NodePort"}

func TestGet(t *testing.T) {
	for _, row := range []struct {
		name, path string
		want       any
		exists     bool
	}{
		{"a value", "ports[0].port", 80, true},
		{"a null", "ports[0].nodePort", nil, true},
		{"a missing key", "ports[0].name", nil, false},
		{"an index past the end", "ports[1]", nil, false},
		{"a key of a list", "ports.port", nil, false},
		{"an index of a string", "type[0]", nil, false},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got, exists := parse(t, row.path).Get(service); !reflect.DeepEqual(got, row.want) || exists != row.exists {
				t.Errorf("got %v and %t", got, exists)
			}
		})
	}
}

func TestWalk(t *testing.T) {
	for _, row := range []struct {
		name, stopAt string
		want         []string
	}{
		{"everything", "nowhere", []string{"", "ports", "ports[0]", "ports[0].nodePort", "ports[0].port", "type"}},
		{"a skipped list", "ports", []string{"", "ports", "type"}},
	} {
		t.Run(row.name, func(t *testing.T) {
			var got []string
			fieldpath.Walk(service, func(path fieldpath.Path, _ any) bool {
				got = append(got, path.String())
				return path.String() != row.stopAt
			})
			slices.Sort(got)
			if !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

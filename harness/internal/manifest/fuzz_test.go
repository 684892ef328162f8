package manifest

import (
	"errors"
	"io"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// readAll returns the data of a file's documents that are not empty, and whether all parse.
func readAll(text string) (all []any, sound bool) {
	for _, part := range Split(text) {
		d := ParseWhole(part.Text)
		if d.Err != nil {
			return nil, false
		} else if d.Data != nil {
			all = append(all, d.Data)
		}
	}
	return all, true
}

// FuzzDocuments holds a file's documents to what the libraries read, and their places to the text.
func FuzzDocuments(f *testing.F) {
	for _, seed := range []string{
		"--- # one\nkind: List\nitems:\n- &a {kind: A, metadata: {name: é}}\n- {<<: *a, n: 1.0}\n...\n---\ntext: |+\n  a\n\n--- {b: on}",
		"a: 1\r---\rb: 2\r", "{\"a\": 1}\n{\"b\": [2]}", "  a: 1\nb: 2\n", "a: \"x\u2028y\"\nb: 1\n", "a:\n\t- b\n", "{}{}", "--- ---", "--- #\u0085a",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, part := range Split(text) {
			checkPart(t, text, part)
		}
		all, sound := readAll(text)
		if !sound || !utf8.ValidString(text) || clashingKeys(text) {
			return
		}
		if count, ok := countDocuments(text); ok && count != len(all) {
			t.Errorf("the library finds %d documents, and Split %d", count, len(all))
		}
		for _, ending := range []string{"\r\n", "\r"} {
			if other, _ := readAll(strings.ReplaceAll(text, "\n", ending)); !strings.Contains(text, "\r") && !reflect.DeepEqual(other, all) {
				t.Errorf("with %q it gives %#v, not %#v", ending, other, all)
			}
		}
	})
}

// clashingKeys reports whether keys such as 1 and "1" may meet in JSON, where the library keeps one by chance.
func clashingKeys(text string) (found bool) {
	for _, part := range Split(text) {
		var parsed any
		if Parse(part.Text).Err == nil && yamlv2.Unmarshal([]byte(part.Text), &parsed) == nil {
			found = found || countKeys(parsed) != countKeys(Parse(part.Text).Data)
		}
	}
	return found
}

func countKeys(data any) (count int) {
	switch v := reflect.ValueOf(data); v.Kind() {
	case reflect.Map, reflect.Slice:
		for _, item := range v.Seq2() {
			count += 1 + countKeys(item.Interface())
		}
	default:
	}
	return count
}

func countDocuments(text string) (count int, ok bool) {
	for decoder := yamlv2.NewDecoder(strings.NewReader(text)); ; {
		var data any
		if err := decoder.Decode(&data); err != nil {
			return count, errors.Is(err, io.EOF)
		} else if data != nil {
			count++
		}
	}
}

var word = regexp.MustCompile(`^\pL+$`)

func checkPart(t *testing.T, text string, part Part) {
	if !strings.HasPrefix(withoutBareReturns(text)[part.Offset:], strings.TrimSuffix(part.Text, "\n")) {
		t.Fatalf("%q is not at %d", part.Text, part.Offset)
	}
	d := Parse(part.Text)
	if d.Err != nil {
		if d.Err.At.Offset > len(part.Text) || d.Err.At.Column() > len(d.Err.At.LineText())+1 {
			t.Errorf("%v lies outside %q", d.Err, part.Text)
		}
		return
	}
	if want, err := throughJSON([]byte(part.Text)); !clashingKeys(part.Text) && (err != nil || !reflect.DeepEqual(d.Data, want)) {
		t.Errorf("%q gives %#v, and Kubernetes reads %#v (%v)", part.Text, d.Data, want, err)
	}
	fieldpath.WalkNodes(d.Syntax(), func(_ fieldpath.Path, entry fieldpath.Entry) {
		node := entry.Start()
		if node.Kind != yamlv3.ScalarNode || node.Style != 0 || node.Anchor != "" || !word.MatchString(node.Value) || !utf8.ValidString(text) {
			return
		}
		if there := part.Text[d.Offset(node):]; !strings.HasPrefix(there, node.Value) && !strings.HasPrefix(there, "!") {
			t.Errorf("%q is placed at %q", node.Value, there)
		}
	})
}

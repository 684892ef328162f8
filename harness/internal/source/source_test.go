package source

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"
)

const noEnd = "(no end)"

// marked takes the mark ‸ out of a text, and returns its place.
func marked(text string, isTemplate bool) Place {
	before, after, _ := strings.Cut(text, "‸")
	return Place{File: &File{Path: "a.yaml", Text: before + after, IsTemplate: isTemplate}, Offset: len(before)}
}

func textAt(at Place) string {
	if end, known := at.End(); known {
		return at.File.Text[at.Offset:end]
	}
	return noEnd
}

func TestLinesAndColumns(t *testing.T) {
	for _, row := range []struct {
		text                 string
		line, column, indent int
		lineText             string
	}{
		{"‸", 1, 1, 0, ""},
		{"a\n  é‸b\nc", 2, 4, 2, "  éb"},
		{"a\r\n b‸c\r\n", 2, 3, 1, " bc"},
		{"a\r‸b", 2, 1, 0, "b"},
		{"a\u2028‸b", 1, 3, 0, "a\u2028b"},
		{"a\n‸", 2, 1, 0, ""},
	} {
		at := marked(row.text, false)
		if at.Line() != row.line || at.Column() != row.column || at.Indent() != row.indent || at.LineText() != row.lineText {
			t.Errorf("%q: got %d:%d, indented by %d, in %q", row.text, at.Line(), at.Column(), at.Indent(), at.LineText())
		}
		if back := at.File.At(row.line, row.column); back != at {
			t.Errorf("%q: the line and the column lead to %d", row.text, back.Offset)
		}
	}
	for _, at := range []Place{{}, (&File{Text: "a"}).Whole()} {
		if at.Line() != 0 || at.Column() != 0 || textAt(at) != noEnd {
			t.Errorf("%+v has a line, a column or an end", at)
		}
	}
}

func TestEndsInTemplates(t *testing.T) {
	for text, want := range map[string]string{
		"a: ‸{{ .a }} {{ .b }}":            "{{ .a }}",
		"é ‸{{- if a\r\n  b -}}\r\n":       "{{- if a\r\n  b -}}",
		`‸{{ "}}\"}}" '}' '\'' }} }}`:      `{{ "}}\"}}" '}' '\'' }}`,
		"‸{{ `}}\n\\` }} }}":               "{{ `}}\n\\` }}",
		`‸{{- /* it's }} */ -}} {{/* */}}`: `{{- /* it's }} */ -}}`,
		`{{/* it's */}} "{{ ‸a }} '`:       "a",
		`{{ .a | ‸quote }}`:                "quote",
		`{{ default ‸"a b" .c }}`:          `"a b"`,
		`{{ .Values‸.é.b|quote}}`:          ".é.b",
		`{{ ‸$a:=1 }}`:                     "$a",
		`{{ a ‸-1.5e+3 -}}`:                "-1.5e+3",
		`{{ ‸(a (b ")") c).d.e f }}`:       `(a (b ")") c).d.e`,
		`{{ (a)‸.b.c d }}`:                 ".b.c",
		"‸a: {{ .a }}":                     noEnd,
		"{{ .a }}‸ b":                      noEnd,
		`{{ "a‸.b" }}`:                     noEnd,
		`{{ "‸{{ a }}" }}`:                 noEnd,
		`{{ qu‸ote }}`:                     noEnd,
		`{{ a ‸| b }}`:                     noEnd,
		`{{/* ‸a */}}`:                     noEnd,
		"‸{{ .a \nb: {{ .b }}":             noEnd,
		"{{ ‸(a }}":                        noEnd,
	} {
		if got := textAt(marked(text, true)); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestEndsInYAML(t *testing.T) {
	for text, want := range map[string]string{
		"‸key: a\nb: 1":                      "key",
		"a: 1\n‸'b c': 1":                    "'b c'",
		"- ‸a: 1\n  b: 2":                    "a",
		"\ufeffé: ‸größe 1 # remark":         "größe 1",
		"a: \"\u2028\"\nb: ‸c\u00a0 \n":      "c\u00a0",
		"a: ‸one\n  two\n\n  three\nb: 1":    "one\n  two\n\n  three",
		"a: ‸'it''s\n  # so' # remark":       "'it''s\n  # so'",
		`a: ‸"\"\\" # "`:                     `"\"\\"`,
		`a: ‸""`:                             `""`,
		"a: ‸|- # so\n  so\n   # b \n\nc: 1": "|- # so\n  so\n   # b ",
		"a: ‸>\n  one\n  two\n# remark\n":    ">\n  one\n  two",
		"a: ‸&x !!str # remark\n  b\nc: *x":  "&x !!str # remark\n  b",
		"a: &x 1\nb: [‸*x, 1]":               "*x",
		"a: ‸[1, {b: 2}, # ]\n  ] # ]":       "[1, {b: 2}, # ]\n  ]",
		"a: [‸{ }, []]":                      "{ }",
		"a: ‸[b: c]":                         "[b: c]",
		"a:\n‸- b\n- c: d\n  e:\n# x\nf: 1":  "- b\n- c: d\n  e:",
		"a: 1\n---\n‸b: 2":                   "b",
		`{"a": ‸{"b": null}}`:                `{"b": null}`,
		"a:‸\nb: 1":                          noEnd,
		"a: ‸|\nb: 1":                        noEnd,
		"a: |\n  b\n  ‸c\n":                  noEnd,
		"a: b‸c":                             noEnd,
		"‸# remark\na: 1":                    noEnd,
		"‸a: [":                              noEnd,
	} {
		for _, ending := range []string{"\n", "\r\n"} {
			want := strings.ReplaceAll(want, "\n", ending)
			if got := textAt(marked(strings.ReplaceAll(text, "\n", ending), false)); got != want {
				t.Errorf("%q with %q: got %q, want %q", text, ending, got, want)
			}
		}
	}
}

func generatedNode(random *rand.Rand, depth int) *yaml.Node {
	styles := []yaml.Style{0, 0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FlowStyle}
	texts := []string{"a", "é b", "it's", `"`, "a # b", "one\ntwo", "]", "a: b", "\\", "1"}
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: styles[random.IntN(len(styles))], Value: texts[random.IntN(len(texts))]}
	if depth == 0 || random.IntN(3) == 0 {
		return node
	}
	node = &yaml.Node{Kind: []yaml.Kind{yaml.MappingNode, yaml.SequenceNode}[random.IntN(2)], Style: node.Style & yaml.FlowStyle}
	for i := range random.IntN(4) {
		if node.Kind == yaml.MappingNode {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint("ключ", i)})
		}
		node.Content = append(node.Content, generatedNode(random, depth-1))
	}
	return node
}

// If the ends are right, then replacing a value's text changes that value and nothing else.
func TestTheTextOfANodeCanBeReplaced(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	decode := func(root *yaml.Node) (data any) {
		if err := root.Decode(&data); err != nil {
			t.Fatal(err)
		}
		return data
	}
	for range 500 {
		text, err := yaml.Marshal(generatedNode(random, 3))
		if err != nil {
			t.Fatal(err)
		}
		file := &File{Text: string(text)}
		roots, err := file.Documents()
		if err != nil {
			t.Fatal(err)
		}
		for pending := slices.Clone(roots[0].Content); len(pending) > 0; pending = pending[1:] {
			node := pending[0]
			pending = append(pending, node.Content...)
			end, known := file.NodeEnd(node)
			edited := &File{Text: file.Text[:file.AtNode(node).Offset] + "new" + file.Text[end:]}
			got, err := edited.Documents()
			if !known || err != nil {
				t.Fatalf("%s\nat %d:%d becomes\n%s\n(%v, %v)", text, node.Line, node.Column, edited.Text, known, err)
			}
			original := *node
			*node = yaml.Node{Kind: yaml.ScalarNode, Value: "new"}
			if !reflect.DeepEqual(decode(got[0]), decode(roots[0])) {
				t.Fatalf("%s\nat %d:%d becomes\n%s", text, original.Line, original.Column, edited.Text)
			}
			*node = original
		}
	}
}

func TestYAMLErrorsNameTheLineAtFault(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n  b: 1\n  c: 2\n d: 3\n":          "a.yaml:4: invalid YAML: did not find expected key",
		"a:\n\tb: 1\n":                         "a.yaml:2: invalid YAML: found character that cannot start any token (the line is indented with a tab)",
		"a: 1\n<<<<<<< ours\nb: 1\n=======\n":  "a.yaml:2: invalid YAML: could not find expected ':' (the file holds an unresolved merge conflict)",
		"a: 1\nb: &b [*b]\n":                   "a.yaml:2: the alias *b lies inside its own anchor",
		strings.Repeat("- ", maxDepth+1) + "a": "a.yaml:1: the YAML is nested more than 256 levels deep",
	} {
		_, err := (&File{Path: "a.yaml", Text: text}).Data(func(text []byte) (data any, err error) {
			err = sigsyaml.Unmarshal(text, &data)
			return data, err
		})
		if err == nil || err.Error() != want {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestDecodeGoesByTheByteOrderMark(t *testing.T) {
	for data, utf16 := range map[string]bool{"é": false, "\ufeffé": false, "\xff\xfe\xe9\x00": true, "\xfe\xff\x00\xe9": true} {
		if file, err := Decode("a", []byte(data)); err != nil || file.Text != "é" || file.UTF16 != utf16 {
			t.Errorf("%q: got %+v, %v", data, file, err)
		}
	}
}

func TestWithin(t *testing.T) {
	for path, want := range map[string]string{"a": ". true", "a/b/c": "b/c true", "ab": "../ab false", "a/../b": "../b false"} {
		if relative, inside := Within("a", path); fmt.Sprint(relative, " ", inside) != want {
			t.Errorf("%s: got %s and %v, want %s", path, relative, inside, want)
		}
	}
}

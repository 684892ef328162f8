// Package decode reads the YAML files that configure a run, with errors that name the line.
package decode

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// A Node is a value in a file. Reading it in the wrong way gives a zero value and records an error,
// of which the file keeps the first.
type Node struct {
	fieldpath.Entry
	doc  *document
	name string // for messages
}

type document struct {
	file *source.File
	err  error
	// lenient says that the file is a helm-unittest suite, and notes lists what was passed over in it.
	lenient bool
	notes   []*source.Error
}

// Parse returns the root of a file's only document. The root of an empty file is null.
func Parse(file *source.File) (Node, error) {
	if !strings.HasSuffix(file.Text, "\n") {
		file = &source.File{Path: file.Path, Text: file.Text + "\n"} // or a final block scalar would lack its newline
	}
	nodes, err := parseAll(file, document{file: file}, "the file")
	switch {
	case err != nil:
		return Node{}, err
	case len(nodes) > 1:
		return Node{}, source.Errorf(nodes[1].Place(), `a second YAML document starts here, and the file may hold only one; remove the "---"`)
	case len(nodes) == 0:
		empty := &yamlv3.Node{Kind: yamlv3.ScalarNode, Tag: "!!null", Line: 1, Column: 1}
		return Node{fieldpath.Entry{Value: empty}, &document{file: file}, "the file"}, nil
	}
	return nodes[0], nil
}

// parseAll returns the documents that are not empty, each with its own copy of doc.
func parseAll(file *source.File, doc document, name string) ([]Node, error) {
	var nodes []Node
	// An alias may reach into an earlier document, so all are measured as one.
	all := &yamlv3.Node{Kind: yamlv3.DocumentNode}
	for decoder := yamlv3.NewDecoder(strings.NewReader(file.Text)); ; {
		var root yamlv3.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return nodes, file.CheckLimits(all)
		} else if err != nil {
			return nil, file.YAMLError(err)
		}
		all.Content = append(all.Content, root.Content...)
		if node := (Node{fieldpath.Entry{Value: fieldpath.Resolve(&root)}, new(doc), name}); !node.IsNull() {
			nodes = append(nodes, node)
		}
	}
}

// Err returns the first error that reading any node of the file has met.
func (n Node) Err() error { return n.doc.err }

// File is the file that holds the node.
func (n Node) File() *source.File { return n.doc.file }

// Place is where the node, or its key, starts.
func (n Node) Place() source.Place { return n.doc.file.AtNode(n.Start()) }

// Name is the node's key.
func (n Node) Name() string { return n.name }

// Failf records an error at the node.
func (n Node) Failf(format string, args ...any) {
	if n.doc.err == nil {
		n.doc.err = source.Errorf(n.Place(), format, args...)
	}
}

// IsNull reports whether the node is null or empty.
func (n Node) IsNull() bool { return n.Value.Tag == "!!null" }

// IsMap reports whether the node is a map.
func (n Node) IsMap() bool { return n.Value.Kind == yamlv3.MappingNode }

// IsList reports whether the node is a list.
func (n Node) IsList() bool { return n.Value.Kind == yamlv3.SequenceNode }

// Entries lists a map's values in order. Null is an empty map.
func (n Node) Entries() []Node {
	if !n.IsMap() && !n.IsNull() {
		n.Failf("%s must be a map", n.name)
	}
	var nodes []Node
	index := map[string]int{}
	for _, entry := range fieldpath.Entries(n.Value) {
		key := fieldpath.Resolve(entry.Key)
		node := Node{fieldpath.Entry{Key: entry.Key, Value: fieldpath.Resolve(entry.Value)}, n.doc, key.Value}
		if entry.Key.Tag == "!!merge" {
			node.Failf("<< takes a map, or a list of maps")
		} else if key.Kind != yamlv3.ScalarNode {
			node.Failf("a key must be a single value, not a list or a map")
		}
		earlier, repeated := index[node.name]
		if !repeated {
			index[node.name], nodes = len(nodes), append(nodes, node)
			continue
		}
		if n.Err() == nil && slices.Contains(n.Value.Content, nodes[earlier].Key) { // a merged key may be overridden
			node.Failf("%q is already set on line %d", node.name, nodes[earlier].Key.Line)
		}
		nodes[earlier] = node
	}
	return nodes
}

// Fields says what to do with each key of a map.
type Fields map[string]func(Node)

// Fields reads a map whose keys are fixed. Keys that start with "x-" are free, to hold anchors.
func (n Node) Fields(fields Fields) {
	for _, entry := range n.Entries() {
		entry.readField(fields)
	}
}

func (n Node) readField(fields Fields) {
	if read := fields[n.name]; read != nil {
		read(n)
	} else if holdsAnchor := n.doc.lenient && n.Value.Anchor != ""; !holdsAnchor && !strings.HasPrefix(n.name, "x-") {
		n.Notef("%s", UnknownKey(n.name, slices.Sorted(maps.Keys(fields))))
	}
}

// UnknownKey words the complaint about a key, with the nearest known one.
func UnknownKey(key string, known []string) string {
	if nearest := spelling.Nearest(key, known); nearest != "" {
		return fmt.Sprintf("unknown key %q; did you mean %q?", key, nearest)
	}
	return fmt.Sprintf("unknown key %q; the keys here are %s", key, strings.Join(known, ", "))
}

// Items lists a list's items. Null is an empty list.
func (n Node) Items() []Node {
	if !n.IsList() {
		if !n.IsNull() {
			n.Failf("%s must be a list", n.name)
		}
		return nil
	}
	nodes := make([]Node, len(n.Value.Content))
	for i, item := range n.Value.Content {
		nodes[i] = Node{fieldpath.Entry{Value: fieldpath.Resolve(item)}, n.doc, "an item of " + n.name}
	}
	return nodes
}

// OneOrMore is Items, but also takes a single item without its brackets.
func (n Node) OneOrMore() []Node {
	if n.IsList() || n.IsNull() {
		return n.Items()
	}
	return []Node{n}
}

// Text returns a scalar as it was typed, so 1.30 is never 1.3.
func (n Node) Text() string {
	if n.Value.Kind != yamlv3.ScalarNode {
		n.Failf("%s must be a single value, not a list or a map", n.name)
	}
	if n.IsNull() {
		return ""
	}
	return n.Value.Value
}

// Texts reads one scalar or a list of them.
func (n Node) Texts() []string {
	texts := []string{}
	for _, item := range n.OneOrMore() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Bool reads true or false, in any of YAML 1.1's spellings.
func (n Node) Bool() bool {
	value, ok := n.Data().(bool)
	if n.doc.lenient {
		ok = n.Value.Decode(&value) == nil
	}
	if !ok {
		n.Failf("%s must be true or false", n.name)
	}
	return value
}

// Int reads a whole number.
func (n Node) Int() int {
	value, err := strconv.Atoi(n.Text())
	if err != nil && (!n.doc.lenient || n.Value.Decode(&value) != nil) {
		n.Failf("%s must be a whole number", n.name)
	}
	return value
}

// Data reads the node as Helm reads a values file: YAML 1.1, with every number a float64. In a
// lenient file it reads YAML 1.2, where yes is a string and integers stay integers.
func (n Node) Data() any {
	var data any
	if n.doc.lenient {
		if err := n.Value.Decode(&data); err != nil {
			n.Failf("%s cannot be read: %v", n.name, err)
		}
		return data
	}
	text, err := yamlv3.Marshal(expanded(n.Value))
	if err == nil {
		err = yaml.Unmarshal(text, &data)
	}
	if err != nil {
		n.Failf("%s cannot be read: %v", n.name, err)
	}
	return data
}

// expanded copies a node with its aliases replaced, so that it can be written on its own.
func expanded(node *yamlv3.Node) *yamlv3.Node {
	original := fieldpath.Resolve(node)
	copied := &yamlv3.Node{Kind: original.Kind, Style: original.Style, Tag: original.Tag, Value: original.Value}
	if copied.Style&(yamlv3.LiteralStyle|yamlv3.FoldedStyle) != 0 {
		copied.Style = yamlv3.DoubleQuotedStyle // the encoder mangles some block scalars
	}
	if copied.Tag == "!!null" {
		copied.Value = "null"
	}
	for _, child := range original.Content {
		copied.Content = append(copied.Content, expanded(child))
	}
	return copied
}

// Into returns a field reader that stores what read returns.
func Into[T any](target *T, read func(Node) T) func(Node) {
	return func(n Node) { *target = read(n) }
}

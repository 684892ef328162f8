package assert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vmware-labs/yaml-jsonpath/pkg/yamlpath"
	"gopkg.in/yaml.v3"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

// A Content is data that paths can search. It is never changed, so renders may share it.
type Content struct {
	data any
	tree func() *tree
}

// NewContent takes a document that was read as YAML 1.2, as helm-unittest reads them.
func NewContent(data any) *Content { return newContent(mapScalars(data, asInSuites)) }

// KubernetesContent takes a document that was read as Kubernetes does.
func KubernetesContent(data any) *Content { return newContent(mapScalars(data, asInKubernetes)) }

// rawKey holds the text of a file that is no YAML.
const rawKey = "raw"

// TextContent takes the output of a file such as NOTES.txt.
func TextContent(text string) *Content { return newContent(map[string]any{rawKey: text}) }

func newContent(data any) *Content {
	return &Content{data, sync.OnceValue(func() *tree {
		t := &tree{matches: map[*yaml.Node]match{}}
		t.root = t.add(data, nil)
		return t
	})}
}

// A tree is data in the form that the JSONPath library takes, with the way back from each node.
type tree struct {
	root    *yaml.Node
	matches map[*yaml.Node]match
}

// A match is a value that a path leads to, and its own place.
type match struct {
	value any
	path  fieldpath.Path
}

func (t *tree) add(data any, path fieldpath.Path) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	t.matches[node] = match{data, path}
	if mapping, ok := asMap(data); ok {
		node.Kind, node.Tag = yaml.MappingNode, "!!map"
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			below := path.Key(key)
			node.Content = append(node.Content, t.add(key, below), t.add(mapping[key], below))
		}
		return node
	}
	switch data := data.(type) {
	case []any:
		node.Kind, node.Tag = yaml.SequenceNode, "!!seq"
		for i, item := range data {
			node.Content = append(node.Content, t.add(item, path.Index(i)))
		}
	case string:
		node.Tag, node.Value = "!!str", data
	default:
		node.Value = flowStyle(data)
		node.Tag = node.ShortTag()
	}
	return node
}

// A query is a path in helm-unittest's JSONPath dialect. The zero value is the document itself.
type query struct {
	text     string
	compiled *yamlpath.Path
}

func readQuery(node decode.Node) query {
	q, err := compile(node.Text())
	if err != nil {
		node.Failf(`cannot read the path %q: %v; a key with dots is written as labels["a.b/c"]`, node.Text(), err)
	}
	return q
}

func compile(text string) (query, error) {
	compiled, err := yamlpath.NewPath(text)
	return query{text, compiled}, err
}

func keyQuery(key string) query {
	q, _ := compile(key) // a plain word is a path
	return q
}

func (q query) String() string {
	if q.text == "" {
		return "the document"
	}
	return q.text
}

func (q query) find(c *Content) (matches []match, err error) {
	if q.text == "" {
		return []match{{value: c.data}}, nil
	}
	defer func() {
		if cause := recover(); cause != nil { // the library panics on some filters
			err = fmt.Errorf("the path %s cannot be followed: %v", q, cause)
		}
	}()
	t := c.tree()
	nodes, err := q.compiled.Find(t.root)
	for _, node := range nodes {
		matches = append(matches, t.matches[node])
	}
	return matches, err
}

// nearest finds the longest start of a missing path that exists, and says what is there.
func (q query) nearest(c *Content) (fieldpath.Path, string) {
	for cut := len(q.text) - 1; cut >= 0; cut-- {
		if cut > 0 && !strings.ContainsRune(".[", rune(q.text[cut])) {
			continue
		}
		start, err := compile(q.text[:cut]) // a cut inside brackets does not compile
		if err != nil {
			continue
		}
		if matches, _ := start.find(c); len(matches) > 0 {
			return matches[0].path, start.String() + describe(matches[0].value, q.text[cut:])
		}
	}
	return nil, ""
}

// describe says, for a message, what a value holds when it lacks the rest of a path.
func describe(value any, rest string) string {
	mapping, isMap := asMap(value)
	if list, isList := value.([]any); isList {
		return " is a list of " + fmt.Sprint(len(list))
	} else if !isMap || len(mapping) == 0 {
		return " is " + show(value)
	}
	const most = 12
	keys, wanted := slices.Sorted(maps.Keys(mapping)), strings.TrimPrefix(rest, ".")
	if _, exists := mapping[wanted]; exists {
		return fmt.Sprintf(" has the key %q, which is written [%q]", wanted, wanted)
	}
	suggestion := ""
	if steps, err := fieldpath.Parse(wanted); err == nil {
		suggestion = spelling.Suggest(steps[0].Key, keys)
	}
	if len(keys) > most {
		keys = append(keys[:most], "…")
	}
	return " has only " + strings.Join(keys, ", ") + suggestion
}

// plain returns the query as a field path. If it has a wildcard or a filter, it returns otherwise.
func (q query) plain(otherwise fieldpath.Path) fieldpath.Path {
	if steps, err := fieldpath.Parse(q.text); err == nil && !strings.ContainsAny(q.text, "*$") {
		return steps
	}
	return otherwise
}

package assert

import (
	"fmt"
	"maps"
	"regexp"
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
	// within is set for a value inside a string, and the path then starts there.
	within *enclosure
}

func (t *tree) add(data any, path fieldpath.Path) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	t.matches[node] = match{value: data, path: path}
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
	// A decoder leads into the strings that the compiled part finds, where the rest goes on.
	decoder string
	rest    *query
}

func readQuery(node decode.Node) query {
	q, err := compileWithDecoders(node.Text())
	switch {
	case err != nil && node.Lenient():
		node.Failf("%s", unreadablePath(node.Text(), err))
	case err != nil:
		node.Failf("%s, and %s", unreadablePath(node.Text(), err), decoderHint)
	case q.decoder != "" && node.Lenient():
		node.Failf("cannot read the path %q: helm-unittest has no %s, so it works only in a config", node.Text(), q.decoder)
	}
	return q
}

const decoderHint = "[fromYaml], [fromJson] or [b64dec] leads into a string"

func unreadablePath(text string, err error) string {
	return fmt.Sprintf(`cannot read the path %q: %v; a key with dots is written as labels["a.b/c"]`, text, err)
}

func compile(text string) (query, error) {
	compiled, err := yamlpath.NewPath(text)
	return query{text: text, compiled: compiled}, err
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

func (q query) find(c *Content) ([]match, error) { return q.findWithin(c, nil) }

func (q query) findWithin(c *Content, within *enclosure) (matches []match, err error) {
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
		m := t.matches[node]
		m.within = within
		if q.decoder == "" {
			matches = append(matches, m)
			continue
		}
		inside, err := m.findInside(q.decoder, q.rest)
		if err != nil {
			return nil, err
		}
		matches = append(matches, inside...)
	}
	return matches, err
}

// nearest finds the longest start of a missing path that exists, and says what is there.
func (q query) nearest(c *Content) (fieldpath.Path, string) {
	for cut := len(q.text) - 1; cut >= 0; cut-- {
		if cut > 0 && !strings.ContainsRune(".[", rune(q.text[cut])) {
			continue
		}
		start, err := compileWithDecoders(q.text[:cut]) // a cut inside brackets does not compile
		if err != nil {
			continue
		}
		if matches, _ := start.find(c); len(matches) > 0 {
			field, _ := matches[0].place(matches[0].path, 0)
			return field, start.String() + describe(matches[0].value, q.text[cut:])
		}
	}
	return nil, ""
}

// describe says, for a message, what a value holds when it lacks the rest of a path.
func describe(value any, rest string) string {
	mapping, isMap := asMap(value)
	if list, isList := value.([]any); isList {
		return " is a list of " + fmt.Sprint(len(list)) + filteredValues(list, rest)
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

var filteredKey = regexp.MustCompile(`^\[\?\(\s*@\.([\w.-]+)`)

// filteredValues says what a list's items have under the key that a filter asks for first.
func filteredValues(list []any, rest string) string {
	key := filteredKey.FindStringSubmatch(rest)
	if key == nil {
		return ""
	}
	var values []any
	for _, item := range list {
		if value, exists := fieldpath.Keys(strings.Split(key[1], ".")...).Get(item); exists {
			values = append(values, value)
		}
	}
	if values == nil {
		return ", and no item has " + key[1]
	}
	return ", with " + key[1] + " in " + show(values)
}

// plain returns the query as a field path. If it has a wildcard or a filter, it returns otherwise.
func (q query) plain(otherwise fieldpath.Path) fieldpath.Path {
	if steps, err := fieldpath.Parse(q.text); err == nil && !strings.ContainsAny(q.text, "*$") {
		return steps
	}
	return otherwise
}

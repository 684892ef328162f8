package apiserver

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
)

// A node is a place in an object, with the value that the server's validation sees there: defaults are
// filled in and disabled fields are gone. The place need not exist, and the value may be of any type.
type node struct {
	*objectState
	parent *node
	step   fieldpath.Step
	schema *schema.Schema
	value  any

	defaulted, dropped bool
}

func (n *node) key(key string) *node {
	step := fieldpath.Step{Key: key}
	value, present := step.Into(n.value)
	child := &node{objectState: n.objectState, parent: n, step: step, schema: n.schema.Step(step), value: value}
	field := fieldName{n.schema.TypeName(), key}
	switch fallback := defaults()[field]; {
	case child.schema == nil && n.schema.Closed():
		child.value = nil
	case value != nil && n.drops(field):
		child.value, child.dropped = nil, true
	case fallback != nil && (value == nil || value == "" && !child.schema.Is("integer")):
		child.value, child.defaulted = fallback, true
	case value == nil && present && n.schema.IsMap():
		child.value = child.schema.Zero()
	}
	return child
}

func (n *node) item(i int) *node {
	step := fieldpath.Step{Index: i, IsIndex: true}
	value, _ := step.Into(n.value)
	child := &node{objectState: n.objectState, parent: n, step: step, schema: n.schema.Step(step), value: value}
	if value == nil {
		child.value = child.schema.Zero()
	}
	// A server without image volumes removes such a volume as a whole, and its mounts with it.
	child.dropped = child.schema.TypeName() == "core.Volume" && child.key("image").dropped
	return child
}

// at follows keys that are joined by dots.
func (n *node) at(path string) *node {
	for key := range strings.SplitSeq(path, ".") {
		if key != self {
			n = n.key(key)
		}
	}
	return n
}

func (n *node) items() []*node {
	list, _ := n.value.([]any)
	items := make([]*node, len(list))
	for i := range list {
		items[i] = n.item(i)
	}
	return items
}

func (n *node) entries() []*node {
	mapping, _ := n.value.(map[string]any)
	entries := make([]*node, 0, len(mapping))
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		entries = append(entries, n.key(key))
	}
	return entries
}

// visit calls do for each place that a path such as "ports[].name" leads to. The type fields has the notation.
func (n *node) visit(path string, do func(*node)) {
	if path == self {
		do(n)
		return
	}
	first, rest, _ := strings.Cut(path, ".")
	var children []*node
	if key, isList := strings.CutSuffix(first, "[]"); isList {
		children = n.at(key).items()
	} else if first == "*" {
		children = n.entries()
	} else {
		n.key(first).visit(rest, do)
	}
	for _, child := range children {
		child.visit(rest, do)
	}
}

// all lists the places that some paths name, as far as they hold a value.
func (n *node) all(paths ...string) []*node {
	var found []*node
	for _, path := range paths {
		n.visit(path, func(each *node) {
			if each.isSet() {
				found = append(found, each)
			}
		})
	}
	return found
}

// texts lists the values at some paths, as text.
func (n *node) texts(paths ...string) []string {
	var texts []string
	for _, each := range n.all(paths...) {
		texts = append(texts, each.text())
	}
	return texts
}

// within returns the nearest enclosing value of an API type, or an empty node.
func (n *node) within(typeName string) *node {
	for above := n; above != nil; above = above.parent {
		if above.schema.TypeName() == typeName {
			return above
		}
	}
	return &node{objectState: n.objectState}
}

func (n *node) path() fieldpath.Path {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.path(), n.step)
}

// isSet is true for anything but null, as for a pointer in the server's types.
func (n *node) isSet() bool { return n.value != nil }

// isFilled is true for anything but Go's zero values and an empty list. An empty map is a struct that is there.
func (n *node) isFilled() bool {
	if list, isList := n.value.([]any); isList {
		return len(list) > 0
	}
	return n.value != nil && n.value != "" && n.value != false && n.value != json.Number("0")
}

func (n *node) isTrue() bool { return n.value == true }

func (n *node) isText() bool {
	_, isText := n.value.(string)
	return isText
}

func (n *node) is(texts ...string) bool { return slices.Contains(texts, n.text()) }

// text spells out any scalar, so that a value which only lacks its quotes causes no second problem.
func (n *node) text() string {
	switch value := n.value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	case bool:
		return strconv.FormatBool(value)
	}
	return ""
}

// number is 0 for anything but an integer, and the nearest one that fits for a huge one.
func (n *node) number() int64 {
	number, _ := strconv.ParseInt(n.text(), 10, 64)
	return number
}

func (n *node) size() int {
	list, _ := n.value.([]any)
	mapping, _ := n.value.(map[string]any)
	return len(list) + len(mapping)
}

// quantity is 0 for anything but a quantity.
func (n *node) quantity() *resource.Quantity {
	parsed, err := schema.ParseQuantity(n.text())
	if err != nil {
		return &resource.Quantity{}
	}
	return &parsed
}

// mistyped reports whether the value has a type that its schema refuses. The schema check reports that, so no other
// should.
func (n *node) mistyped() bool {
	if n.schema == nil || len(n.schema.Type) == 0 {
		return false
	}
	switch n.value.(type) {
	case map[string]any:
		return !n.schema.Is("object")
	case []any:
		return !n.schema.Is("array")
	case string:
		return !n.schema.Is("string")
	case bool:
		return !n.schema.Is("boolean")
	case json.Number:
		return !n.schema.Is("integer") && !n.schema.Is("number")
	}
	return false
}

// must runs checks up to the first that finds a problem.
func (n *node) must(checks ...check) {
	before := len(n.problems)
	for i := 0; i < len(checks) && len(n.problems) == before && !n.mistyped(); i++ {
		checks[i](n)
	}
}

// fail records a problem with the value. The caller may add to the problem that it returns.
func (n *node) fail(format string, args ...any) *Problem {
	statement := fmt.Sprintf(format, args...)
	if n.reason != nil {
		statement += " when " + n.reason()
	}
	n.problems = append(n.problems, Problem{Path: n.path(), Statement: statement})
	return &n.problems[len(n.problems)-1]
}

// refuse is fail with a message that starts "is VALUE but". It shows the value, so it is not for the data of a Secret.
func (n *node) refuse(format string, args ...any) *Problem {
	const longest = 80
	shown := n.text()
	switch {
	case !n.isSet():
		shown = "not set"
	case n.isText() && len(shown) > longest:
		shown = fmt.Sprintf("%.*q…", longest, shown)
	case n.isText():
		shown = strconv.Quote(shown)
	}
	if n.defaulted {
		shown += " by default"
	}
	return n.fail("is %s but %s", shown, fmt.Sprintf(format, args...))
}

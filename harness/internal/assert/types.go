package assert

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
)

// A claim is about the value at a path or, if count is set, about the number of documents.
type claim struct {
	path          fieldpath.Path
	wording       string // completes "expected PATH to …"
	holds         func(value any, exists bool) bool
	aboutPresence bool
	count         *int
}

var types = map[string]struct {
	parse   func(decode.Node) claim
	negated bool
}{
	"equal": {equal, false}, "notEqual": {equal, true},
	"exists": {exists, false}, "notExists": {exists, true},
	"contains": {contains, false}, "notContains": {contains, true},
	"matchRegex": {matchRegex, false}, "notMatchRegex": {matchRegex, true},
	"isKind":       {isKind, false},
	"hasDocuments": {hasDocuments, false},
}

// parameters reads an assertion's parameters, all of which are required.
func parameters(node decode.Node, fields decode.Fields) {
	node.Fields(fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.ContainsFunc(node.Entries(), func(entry decode.Node) bool { return entry.Name() == name }) {
			node.Failf("%s needs %q", node.Name(), name)
		}
	}
}

func equalTo(path fieldpath.Path, want any) claim {
	return claim{path: path, wording: "be " + show(want), holds: func(value any, _ bool) bool { return same(value, want) }}
}

func equal(node decode.Node) claim {
	var path fieldpath.Path
	var want any
	parameters(node, decode.Fields{"path": decode.Into(&path, parsePath), "value": decode.Into(&want, decode.Node.Data)})
	return equalTo(path, want)
}

func isKind(node decode.Node) claim {
	var want string
	parameters(node, decode.Fields{"of": decode.Into(&want, decode.Node.Text)})
	return equalTo(fieldpath.Keys("kind"), want)
}

func exists(node decode.Node) claim {
	c := claim{wording: "exist", aboutPresence: true, holds: func(_ any, exists bool) bool { return exists }}
	parameters(node, decode.Fields{"path": decode.Into(&c.path, parsePath)})
	return c
}

func contains(node decode.Node) claim {
	var c claim
	var want any
	parameters(node, decode.Fields{"path": decode.Into(&c.path, parsePath), "content": decode.Into(&want, decode.Node.Data)})
	c.wording = "contain " + show(want)
	c.holds = func(value any, _ bool) bool {
		list, _ := value.([]any)
		return slices.ContainsFunc(list, func(item any) bool { return same(item, want) })
	}
	return c
}

func matchRegex(node decode.Node) claim {
	var c claim
	parameters(node, decode.Fields{"path": decode.Into(&c.path, parsePath), "pattern": func(n decode.Node) {
		pattern, err := regexp.Compile(n.Text())
		if err != nil {
			n.Failf("%v", err)
		}
		c.wording = fmt.Sprintf("match %q", n.Text())
		c.holds = func(value any, _ bool) bool {
			text, isText := value.(string)
			return isText && pattern.MatchString(text)
		}
	}})
	return c
}

func hasDocuments(node decode.Node) claim {
	c := claim{count: new(int)}
	parameters(node, decode.Fields{"count": decode.Into(c.count, decode.Node.Int)})
	return c
}

// same compares data by its JSON, in which 80 and 80.0 are one number.
func same(a, b any) bool { return show(a) == show(b) }

func show(data any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(data); err != nil {
		return fmt.Sprint(data)
	}
	return strings.TrimSpace(text.String())
}

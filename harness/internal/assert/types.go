package assert

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/decode"
)

var types = map[string]struct {
	read    func(decode.Node) claim
	negated bool
}{
	"equal": {equal, false}, "notEqual": {equal, true},
	"equalRaw": {equalRaw, false}, "notEqualRaw": {equalRaw, true},
	"exists": {exists, false}, "notExists": {exists, true},
	"isNotNull": {exists, false}, "isNull": {exists, true},
	"isNullOrEmpty": {isEmpty, false}, "isNotNullOrEmpty": {isEmpty, true},
	"isEmpty": {isEmpty, false}, "isNotEmpty": {isEmpty, true},
	"contains": {contains, false}, "notContains": {contains, true},
	"isSubset": {isSubset, false}, "isNotSubset": {isSubset, true},
	"isType": {isType, false}, "isNotType": {isType, true},
	"lengthEqual": {lengthEqual, false}, "notLengthEqual": {lengthEqual, true},
	"greaterOrEqual": {ordered("least", -1), false}, "notGreaterOrEqual": {ordered("least", -1), true},
	"lessOrEqual": {ordered("most", 1), false}, "notLessOrEqual": {ordered("most", 1), true},
	"matchRegex": {matchRegex, false}, "notMatchRegex": {matchRegex, true},
	"matchRegexRaw": {matchRegexRaw, false}, "notMatchRegexRaw": {matchRegexRaw, true},
	"failedTemplate": {failedTemplate, false}, "notFailedTemplate": {failedTemplate, true},
	"isKind": {field("kind"), false}, "isAPIVersion": {field("apiVersion"), false},
	"hasDocuments": {hasDocuments, false}, "containsDocument": {containsDocument, false},
	"matchSnapshot": {matchSnapshot, false}, "matchSnapshotRaw": {matchSnapshotRaw, false},
}

// parameters reads an assertion's parameters. In a suite a missing one is a note, and has its zero value.
func parameters(node decode.Node, fields decode.Fields, required ...string) {
	node.Parameters(fields)
	for _, name := range required {
		if !slices.ContainsFunc(node.Entries(), func(entry decode.Node) bool { return strings.EqualFold(entry.Name(), name) }) {
			node.Notef("%s needs %q", node.Name(), name)
		}
	}
}

// expected reads an expected value with the same rules for numbers as the documents that it is compared with.
func expected(node decode.Node) any {
	if node.Lenient() {
		return mapScalars(node.Data(), asInSuites)
	}
	return mapScalars(node.Data(), asInKubernetes)
}

func readPattern(node decode.Node) *regexp.Regexp {
	pattern, err := regexp.Compile(node.Text())
	if err != nil {
		node.Failf("%v", err)
	}
	return pattern
}

func (c *claim) pathField() func(decode.Node) { return decode.Into(&c.path, readQuery) }

// decoded undoes Base64 on a string, if asked to.
func decoded(found any, asked bool) (any, error) {
	text, isText := found.(string)
	if !asked || !isText {
		return found, nil
	}
	data, err := base64.StdEncoding.DecodeString(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not Base64", show(text))
	}
	return string(data), nil
}

func equalTo(path query, want any, base64 bool) claim {
	c := claim{path: path, wording: "be " + show(want), want: &want}
	c.value = func(c *checker, found any) (bool, error) {
		found, err := decoded(found, base64)
		return sameText(found, want) || c.inSuite && same(trimTexts(found), want), err
	}
	if base64 {
		c.wording, c.want = "decode to "+show(want), nil
	}
	return c
}

func equal(node decode.Node) claim {
	var c claim
	var want any
	var base64 bool
	parameters(node, decode.Fields{
		"path": c.pathField(), "value": decode.Into(&want, expected), "decodeBase64": decode.Into(&base64, decode.Node.Bool),
	}, "path", "value")
	return equalTo(c.path, want, base64)
}

func equalRaw(node decode.Node) claim {
	var want string
	parameters(node, decode.Fields{"value": decode.Into(&want, decode.Node.Text)}, "value")
	c := equalTo(keyQuery(rawKey), want, false)
	c.raw = true
	return c
}

func field(key string) func(decode.Node) claim {
	return func(node decode.Node) claim {
		var want string
		parameters(node, decode.Fields{"of": decode.Into(&want, decode.Node.Text)}, "of")
		return equalTo(keyQuery(key), want, false)
	}
}

func exists(node decode.Node) claim {
	c := claim{wording: "exist", presence: true, value: func(*checker, any) (bool, error) { return true, nil }}
	parameters(node, decode.Fields{"path": c.pathField()}, "path")
	return c
}

func isEmpty(node decode.Node) claim {
	c := claim{wording: "be null or empty", value: func(_ *checker, found any) (bool, error) {
		v := reflect.ValueOf(found)
		return found == nil || v.IsZero() || (v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0, nil
	}}
	parameters(node, decode.Fields{"path": c.pathField()}, "path")
	return c
}

// includes reports whether a map has all of another's entries. Their values are compared whole. Only
// in a suite does null stand for a key that is absent.
func (c *checker) includes(whole, part map[string]any) bool {
	for key, want := range part {
		if found, exists := whole[key]; !same(found, want) || !exists && !c.inSuite {
			return false
		}
	}
	return true
}

func contains(node decode.Node) claim {
	var c claim
	var want any
	var partly bool
	var count *int
	parameters(node, decode.Fields{
		"path": c.pathField(), "content": decode.Into(&want, expected), "any": decode.Into(&partly, decode.Node.Bool),
		"count": decode.Into(&count, readCount),
	}, "path", "content")
	if c.wording = "contain " + show(want); count != nil {
		c.wording = fmt.Sprintf("contain %d of %s", *count, show(want))
	}
	part, wantsMap := asMap(want)
	c.value = func(c *checker, found any) (bool, error) {
		list, isList := found.([]any)
		if !isList {
			return false, fmt.Errorf("expected a list, but found %s", show(found))
		}
		matches := 0
		for _, item := range list {
			if mapping, isMap := asMap(item); same(item, want) || partly && wantsMap && isMap && c.includes(mapping, part) {
				matches++
			}
		}
		if count == nil {
			return matches > 0, nil
		}
		return matches == *count && (matches > 0 || !c.inSuite), nil // helm-unittest never finds a count of 0
	}
	return c
}

func readCount(node decode.Node) *int {
	if node.IsNull() && node.Lenient() {
		return nil
	}
	return new(node.Int())
}

func isSubset(node decode.Node) claim {
	var c claim
	var want any
	parameters(node, decode.Fields{"path": c.pathField(), "content": decode.Into(&want, expected)}, "path", "content")
	part, isMap := asMap(want)
	if !isMap {
		node.Failf("the content of %s must be a map", node.Name())
	}
	c.wording = "include " + show(want)
	c.value = func(c *checker, found any) (bool, error) {
		mapping, isMap := asMap(found)
		if !isMap {
			return false, fmt.Errorf("expected a map, but found %s", show(found))
		}
		return c.includes(mapping, part), nil
	}
	return c
}

// typeNames are Go's, which is what helm-unittest compares. Null has the empty name.
var typeNames = []string{"string", "int", "float64", "bool", "[]interface {}", "map[string]interface {}", "map[interface {}]interface {}", "time.Time", "uint64", ""}

func isType(node decode.Node) claim {
	var c claim
	var want string
	parameters(node, decode.Fields{"path": c.pathField(), "type": func(n decode.Node) {
		if want = n.Text(); !slices.Contains(typeNames, want) {
			n.Notef("no value has the type %q; the types are %s", want, strings.Join(typeNames[:6], ", "))
		}
	}}, "path", "type")
	c.wording = "have the type " + want
	c.value = func(_ *checker, found any) (bool, error) {
		return found == nil && want == "" || fmt.Sprintf("%T", found) == want, nil
	}
	return c
}

// length counts items or entries. It is -1 for a scalar that is not empty.
func length(found any) int {
	if v := reflect.ValueOf(found); v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return v.Len()
	} else if found == nil || v.IsZero() {
		return 0
	}
	return -1
}

func lengthEqual(node decode.Node) claim {
	var c claim
	var count *int
	var paths []query
	parameters(node, decode.Fields{"path": c.pathField(), "count": decode.Into(&count, readCount), "paths": func(n decode.Node) {
		for _, item := range n.Items() {
			paths = append(paths, readQuery(item))
		}
	}})
	switch {
	case (c.path.text == "") == (paths == nil), paths == nil && count == nil:
		node.Failf(`%s needs "path" and "count", or "paths"`, node.Name())
	case paths == nil:
		c.wording = fmt.Sprintf("have the length %d", *count)
		c.value = func(_ *checker, found any) (bool, error) { return length(found) == *count, nil }
	default:
		if c.wording = fmt.Sprintf("have lists of one length at %v", paths); count != nil {
			c.wording = fmt.Sprintf("have lists of the length %d at %v", *count, paths)
		}
		c.value = func(c *checker, document any) (bool, error) { return c.sameLengths(newContent(document), paths, count) }
	}
	return c
}

func (c *checker) sameLengths(document *Content, paths []query, count *int) (bool, error) {
	for _, path := range paths {
		matches, err := path.find(document)
		if len(matches) == 0 && err == nil && (!c.inSuite || !c.negated) {
			_, there := path.nearest(document)
			err = fmt.Errorf("%s does not exist: %s", path, there)
		}
		if len(matches) == 0 {
			return false, err
		}
		for _, m := range matches {
			if count = cmp.Or(count, new(length(m.value))); length(m.value) != *count || *count < 0 {
				return false, nil
			}
		}
	}
	return true, nil
}

func asNumber(data any) (float64, bool) {
	if whole, ok := data.(int); ok {
		return float64(whole), true
	}
	number, ok := data.(float64)
	return number, ok
}

// ordered makes greaterOrEqual and lessOrEqual. Bound completes "be at …", and beyond is the result of cmp.Compare
// that fails.
func ordered(bound string, beyond int) func(decode.Node) claim {
	return func(node decode.Node) claim {
		c := claim{negationPasses: beyond < 0}
		var limit any
		parameters(node, decode.Fields{"path": c.pathField(), "value": decode.Into(&limit, expected)}, "path", "value")
		c.wording = fmt.Sprintf("be at %s %s", bound, show(limit))
		c.value = func(_ *checker, found any) (bool, error) {
			number, isNumber := asNumber(found)
			if other, ok := asNumber(limit); ok && isNumber {
				return cmp.Compare(number, other) != beyond, nil
			}
			text, isText := found.(string)
			if other, ok := limit.(string); ok && isText {
				return cmp.Compare(text, other) != beyond, nil
			}
			return false, fmt.Errorf("%s cannot be compared with %s", show(found), show(limit))
		}
		return c
	}
}

func matching(node decode.Node, fields decode.Fields, prepare func(any) (any, error), required ...string) (string, func(*checker, any) (bool, error)) {
	var pattern *regexp.Regexp
	fields["pattern"] = decode.Into(&pattern, readPattern)
	if parameters(node, fields, required...); pattern == nil || pattern.String() == "" {
		node.Failf("%s needs a pattern", node.Name())
		return "", nil
	}
	return "match /" + pattern.String() + "/", func(_ *checker, found any) (bool, error) {
		found, err := prepare(found)
		text, isText := found.(string)
		if err == nil && !isText {
			err = errors.New("expected a string, but found " + show(found))
		}
		return pattern.MatchString(text), err
	}
}

func matchRegex(node decode.Node) claim {
	var c claim
	var base64 bool
	fields := decode.Fields{"path": c.pathField(), "decodeBase64": decode.Into(&base64, decode.Node.Bool)}
	c.wording, c.value = matching(node, fields, func(found any) (any, error) { return decoded(found, base64) }, "path")
	return c
}

func matchRegexRaw(node decode.Node) claim {
	c := claim{path: keyQuery(rawKey), raw: true}
	c.wording, c.value = matching(node, decode.Fields{}, func(found any) (any, error) { return trimLines(fmt.Sprint(found)), nil })
	return c
}

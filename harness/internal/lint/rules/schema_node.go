package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/manifest"
)

// A subschema is one map of keywords in a JSON schema.
type subschema struct {
	root any
	at   fieldpath.Path
	// data is the map, or a boolean.
	data any
	// isChosen says that one of its alternatives stands beside it, in place of its anyOf or oneOf.
	isChosen bool
}

// A schemaNode is all the subschemas that one value must meet. An empty one accepts anything.
type schemaNode []subschema

func (s subschema) get(keys ...string) any { return manifest.Get(s.data, keys...) }

// below is the node under some keywords.
func (s subschema) below(path fieldpath.Path) schemaNode {
	data, _ := path.Get(s.data)
	return schemaNode{}.with(subschema{root: s.root, at: s.at.Join(path...), data: data})
}

// with adds a subschema, and what its allOf and its local $ref bring in.
func (n schemaNode) with(s subschema) schemaNode {
	if s.data == nil || slices.ContainsFunc(n, func(known subschema) bool { return known.at.Equal(s.at) }) {
		return n
	}
	n = append(slices.Clip(n), s)
	if target, isLocal := s.reference(); isLocal {
		n = n.with(target)
	}
	for i, data := range manifest.List(s.data, "allOf") {
		n = n.with(subschema{root: s.root, at: s.at.Key("allOf").Index(i), data: data})
	}
	return n
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// reference follows a $ref that is a JSON pointer into the same file.
func (s subschema) reference() (target subschema, isLocal bool) {
	address, pointer, hasPointer := strings.Cut(manifest.Text(s.data, "$ref"), "#")
	pointer, err := url.PathUnescape(pointer)
	if !hasPointer || err != nil || address != "" && address != manifest.Text(s.root, "$id") || pointer != "" && pointer[0] != '/' {
		return target, false
	}
	target = subschema{root: s.root, data: s.root}
	for _, token := range strings.Split(pointer, "/")[1:] {
		step := fieldpath.Step{Key: pointerEscapes.Replace(token)}
		if index, err := strconv.Atoi(token); err == nil && manifest.List(target.data) != nil {
			step = fieldpath.Step{IsIndex: true, Index: index}
		}
		target.at = target.at.Join(step)
		target.data, _ = step.Into(target.data)
	}
	return target, target.data != nil
}

// alternatives lists the nodes of an anyOf or a oneOf, of which a value must meet one.
func (s subschema) alternatives(keyword string) (nodes []schemaNode) {
	for i := range manifest.List(s.data, keyword) {
		nodes = append(nodes, s.below(fieldpath.Keys(keyword).Index(i)))
	}
	return nodes
}

var alternativeKeywords = []string{"anyOf", "oneOf"}

// split returns a node for each alternative of the first anyOf or oneOf, or nil if there is none.
func (n schemaNode) split() (nodes []schemaNode) {
	for i, s := range n {
		for _, keyword := range alternativeKeywords {
			if s.isChosen || len(nodes) > 0 {
				continue
			}
			for _, alternative := range s.alternatives(keyword) {
				node := slices.Clone(n)
				node[i].isChosen = true
				for _, member := range alternative {
					node = node.with(member)
				}
				nodes = append(nodes, node)
			}
		}
	}
	return nodes
}

// limitedTo adds a keyword that is in no file.
func (n schemaNode) limitedTo(keyword string, data any) schemaNode {
	return append(slices.Clip(n), subschema{at: fieldpath.Keys("", keyword, fmt.Sprint(data)), data: map[string]any{keyword: data}})
}

func (n schemaNode) refusesAll() bool {
	return slices.ContainsFunc(n, func(s subschema) bool { return s.data == false }) || len(n.types()) == 0
}

// states reports whether any subschema has a keyword.
func (n schemaNode) states(keyword string) bool {
	return slices.ContainsFunc(n, func(s subschema) bool { return s.get(keyword) != nil })
}

// schemaTypes are those of JSON Schema. Here "number" stands for the numbers that are no integers.
var schemaTypes = []string{"string", "integer", "number", "boolean", "object", "array", "null"}

func (s subschema) allowsType(name string) bool {
	stated := manifest.List(s.data, "type")
	if one, isText := s.get("type").(string); isText {
		stated = []any{one}
	}
	return len(stated) == 0 || slices.Contains(stated, any(name)) || name == "integer" && slices.Contains(stated, "number")
}

func (n schemaNode) types() []string {
	return slices.DeleteFunc(slices.Clone(schemaTypes), func(name string) bool {
		return slices.ContainsFunc(n, func(s subschema) bool { return !s.allowsType(name) })
	})
}

func jsonTypeOf(data any) string {
	if number, isNumber := asNumber(data); isNumber && number == math.Trunc(number) {
		return "integer"
	}
	switch data.(type) {
	case nil:
		return "null"
	case string:
		return "string"
	case bool:
		return "boolean"
	case map[string]any:
		return "object"
	case []any:
		return "array"
	}
	return "number"
}

func asNumber(data any) (number float64, isNumber bool) {
	switch data.(type) {
	case json.Number, float64, int, int64:
		number, err := strconv.ParseFloat(fmt.Sprint(data), 64)
		return number, err == nil
	}
	return 0, false
}

// enum lists the values of an enum or a const, and the keyword.
func (s subschema) enum() (allowed []any, keyword string) {
	if only, isConst := manifest.Map(s.data)["const"]; isConst {
		return []any{only}, "const"
	}
	return manifest.List(s.data, "enum"), "enum"
}

// enum lists all values that a node accepts, if they are listed.
func (n schemaNode) enum() (allowed []any, isListed bool) {
	for _, s := range n {
		if listed, _ := s.enum(); len(listed) > 0 {
			return slices.DeleteFunc(slices.Clone(listed), func(data any) bool { return !n.accepts(data) }), true
		}
	}
	return nil, false
}

// A schemaBound is a keyword that limits a number, or the size of another type. Sign is 1 for a lower bound.
type schemaBound struct {
	keyword, exclusive, ofType string
	sign                       float64
}

var schemaBounds = []schemaBound{
	{"minimum", "exclusiveMinimum", "integer", 1}, {"maximum", "exclusiveMaximum", "integer", -1},
	{"minLength", "", "string", 1}, {"maxLength", "", "string", -1},
	{"minItems", "", "array", 1}, {"maxItems", "", "array", -1},
	{"minProperties", "", "object", 1}, {"maxProperties", "", "object", -1},
}

// limit returns the least that a subschema allows, after multiplying by the bound's sign, and the keyword which says so.
func (s subschema) limit(b schemaBound) (least float64, keyword string) {
	least = math.Inf(-1)
	if b.exclusive == "" && b.sign > 0 {
		least = 0
	}
	if stated, isStated := asNumber(s.get(b.keyword)); isStated {
		least, keyword = b.sign*stated, b.keyword
		if s.get(b.exclusive) == true { // as draft 4 and OpenAPI write it
			least = math.Nextafter(least, math.Inf(1))
		}
	}
	if stated, isStated := asNumber(s.get(b.exclusive)); isStated && b.sign*stated >= least {
		return math.Nextafter(b.sign*stated, math.Inf(1)), b.exclusive
	}
	return least, keyword
}

func (n schemaNode) limit(b schemaBound) float64 {
	least, _ := subschema{}.limit(b)
	for _, s := range n {
		own, _ := s.limit(b)
		least = max(least, own)
	}
	if b.exclusive == "" || !slices.Contains(n.types(), "number") {
		return math.Ceil(least)
	}
	return least
}

func (n schemaNode) accepts(data any) bool {
	return !slices.ContainsFunc(n, func(s subschema) bool { return s.refusal(data) != "" })
}

// refusal names the keyword that refuses a value, or is "". It looks neither into the value nor at alternatives.
func (s subschema) refusal(data any) string {
	name := jsonTypeOf(data)
	if s.data == false || !s.allowsType(name) {
		return "type"
	}
	if allowed, keyword := s.enum(); len(allowed) > 0 && !slices.ContainsFunc(allowed, func(other any) bool { return reflect.DeepEqual(data, other) }) {
		return keyword
	}
	size, isNumber := asNumber(data)
	if text, isText := data.(string); isText {
		size = float64(utf8.RuneCountInString(text))
		if pattern, err := regexp.Compile(manifest.Text(s.data, "pattern")); err == nil && !pattern.MatchString(text) {
			return "pattern"
		}
	} else if !isNumber {
		size = float64(len(manifest.List(data)) + len(manifest.Map(data)))
	}
	for _, b := range schemaBounds {
		if least, keyword := s.limit(b); (b.ofType == name || isNumber && b.ofType == "integer") && b.sign*size < least {
			return keyword
		}
	}
	return ""
}

// named is the node that properties and patternProperties give a key.
func (s subschema) named(key string) schemaNode {
	node := s.below(fieldpath.Keys("properties", key))
	for _, pattern := range slices.Sorted(maps.Keys(manifest.Map(s.data, "patternProperties"))) {
		if matches, _ := regexp.MatchString(pattern, key); matches { // one that does not compile matches nothing
			node = append(node, s.below(fieldpath.Keys("patternProperties", pattern))...)
		}
	}
	return node
}

// property is the node for a key of a map.
func (n schemaNode) property(key string) (node schemaNode) {
	for _, s := range n {
		named := s.named(key)
		if len(named) == 0 {
			named = s.below(fieldpath.Keys("additionalProperties"))
		}
		node = append(node, named...)
	}
	return node
}

// below joins the nodes that its subschemas have under some keywords.
func (n schemaNode) below(keys ...string) (node schemaNode) {
	for _, s := range n {
		node = append(node, s.below(fieldpath.Keys(keys...))...)
	}
	return node
}

// keysOf lists the keys that its subschemas have under a keyword.
func (n schemaNode) keysOf(keyword string) (keys []string) {
	for _, s := range n {
		keys = slices.AppendSeq(keys, maps.Keys(manifest.Map(s.data, keyword)))
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}

func (n schemaNode) requires(key string) bool {
	return slices.ContainsFunc(n, func(s subschema) bool { return slices.Contains(manifest.List(s.data, "required"), any(key)) })
}

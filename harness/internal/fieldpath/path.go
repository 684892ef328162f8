// Package fieldpath names a place inside YAML data, such as spec.ports[0].nodePort.
package fieldpath

import (
	"slices"
	"strconv"
	"strings"
)

// A Step is one map key or, when IsIndex is set, one list index.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// A Path leads from the top of a document to one value. The empty path is the document itself.
type Path []Step

// Keys returns the path through the given map keys.
func Keys(keys ...string) Path {
	return Path(nil).Key(keys...)
}

// Key returns a new path that goes on through map keys.
func (p Path) Key(keys ...string) Path {
	longer := append(make(Path, 0, len(p)+len(keys)), p...)
	for _, key := range keys {
		longer = append(longer, Step{Key: key})
	}
	return longer
}

// Index returns a new path that goes on to a list item.
func (p Path) Index(i int) Path {
	return p.Join(Step{Index: i, IsIndex: true})
}

// Join returns a new path that goes on through steps.
func (p Path) Join(steps ...Step) Path {
	return slices.Concat(p, steps)
}

// Parent returns the path without its last step.
func (p Path) Parent() Path {
	return p[:max(len(p)-1, 0)]
}

// Last returns the final step, or the zero Step for the empty path.
func (p Path) Last() Step {
	if len(p) == 0 {
		return Step{}
	}
	return p[len(p)-1]
}

// Equal reports whether two paths lead to the same place.
func (p Path) Equal(other Path) bool { return slices.Equal(p, other) }

// HasPrefix reports whether p is prefix or lies below it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// String writes keys that hold punctuation in brackets: metadata.labels["app.kubernetes.io/name"].
func (p Path) String() string {
	text := make([]byte, 0, 128)
	for i, step := range p {
		switch {
		case step.IsIndex:
			text = append(strconv.AppendInt(append(text, '['), int64(step.Index), 10), ']')
		case step.Key == "" || strings.ContainsFunc(step.Key, needsQuotes):
			text = append(strconv.AppendQuote(append(text, '['), step.Key), ']')
		case i > 0:
			text = append(append(text, '.'), step.Key...)
		default:
			text = append(text, step.Key...)
		}
	}
	return string(text)
}

func needsQuotes(r rune) bool {
	switch r {
	case '.', '[', ']', '"', '\'', ' ', '\\':
		return true
	}
	return (r < '!' || r > '~') && !strconv.IsPrint(r)
}

// Into returns the value one step inside data.
func (s Step) Into(data any) (any, bool) {
	if s.IsIndex {
		list, _ := data.([]any)
		if s.Index < 0 || s.Index >= len(list) {
			return nil, false
		}
		return list[s.Index], true
	}
	mapping, _ := data.(map[string]any)
	value, ok := mapping[s.Key]
	return value, ok
}

// Get returns the value at the path.
func (p Path) Get(data any) (any, bool) {
	for _, step := range p {
		var ok bool
		if data, ok = step.Into(data); !ok {
			return nil, false
		}
	}
	return data, true
}

// Walk visits data and everything in it, parents first and keys in no fixed order. The path is only
// valid during the call. Returning false skips what lies below a value.
func Walk(data any, visit func(Path, any) bool) {
	walk(make(Path, 0, 16), data, visit)
}

func walk(path Path, data any, visit func(Path, any) bool) {
	if !visit(path, data) {
		return
	}
	switch data := data.(type) {
	case map[string]any:
		for key, value := range data {
			walk(append(path, Step{Key: key}), value, visit)
		}
	case []any:
		for i, value := range data {
			walk(append(path, Step{Index: i, IsIndex: true}), value, visit)
		}
	}
}

// Package values merges what a user supplies as Helm does, and remembers where each value was written.
package values

import (
	"slices"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Layer is the values that one file, or one part of a config, supplies. Its data is never changed.
type Layer struct {
	File *source.File // nil for flags
	Data map[string]any
	// Err says why the file could not be parsed. It fails the cases that use the file, and no others.
	Err     error
	anchors func() []anchor
}

// An anchor ties the values below a path to their syntax.
type anchor struct {
	path  fieldpath.Path
	entry fieldpath.Entry
}

// Read reads a values file.
func Read(path string) (*Layer, error) {
	file, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(file), nil
}

// Parse reads the first document of a values file, with YAML 1.1's types.
func Parse(file *source.File) *Layer {
	var data any
	if err := yaml.Unmarshal([]byte(file.Text), &data); err != nil {
		return &Layer{File: file, Err: file.YAMLError(err)}
	}
	table, isTable := data.(map[string]any)
	if !isTable && data != nil {
		return &Layer{File: file, Err: source.Errorf(file.At(1, 1), "a values file must hold a map, not %s", Describe(data))}
	}
	return Parsed(file, table)
}

// Parsed makes a layer from a file whose data is already known.
func Parsed(file *source.File, data map[string]any) *Layer {
	return &Layer{File: file, Data: data, anchors: sync.OnceValue(func() []anchor {
		var root yamlv3.Node
		if file == nil || yamlv3.Unmarshal([]byte(file.Text), &root) != nil {
			return nil
		}
		return []anchor{{entry: fieldpath.Entry{Value: &root}}}
	})}
}

// An Assignment sets one path to a value that is written in a config.
type Assignment struct {
	Path  fieldpath.Path
	Value any
	Entry fieldpath.Entry
}

// Assigned makes a layer that acts as a values file with these entries would.
func Assigned(file *source.File, assignments []Assignment) *Layer {
	var data any = map[string]any{}
	var anchors []anchor
	for _, a := range assignments {
		data = put(data, a.Path, Copy(a.Value))
		anchors = append(anchors, anchor{a.Path, a.Entry})
	}
	table, _ := data.(map[string]any) // paths start with a key
	return &Layer{File: file, Data: table, anchors: func() []anchor { return anchors }}
}

func put(into any, path fieldpath.Path, value any) any {
	if len(path) == 0 {
		return overlay(into, value)
	}
	if step := path[0]; step.IsIndex {
		list, _ := into.([]any)
		list = append(list, make([]any, max(step.Index+1-len(list), 0))...)
		list[step.Index] = put(list[step.Index], path[1:], value)
		return list
	}
	table, ok := into.(map[string]any)
	if !ok {
		table = map[string]any{}
	}
	table[path[0].Key] = put(table[path[0].Key], path[1:], value)
	return table
}

// overlay merges maps into the one below, which it changes. Anything else replaces what is below.
func overlay(below, above any) any {
	lower, lowerIsTable := below.(map[string]any)
	upper, upperIsTable := above.(map[string]any)
	if !lowerIsTable || !upperIsTable {
		return above
	}
	for key, value := range upper {
		lower[key] = overlay(lower[key], value)
	}
	return lower
}

// Copy copies YAML data.
func Copy(data any) any {
	switch data := data.(type) {
	case map[string]any:
		if data == nil {
			return data
		}
		copied := make(map[string]any, len(data))
		for key, value := range data {
			copied[key] = Copy(value)
		}
		return copied
	case []any:
		copied := slices.Clone(data)
		for i, value := range copied {
			copied[i] = Copy(value)
		}
		return copied
	}
	return data
}

// Describe names the shape of YAML data, with its article.
func Describe(data any) string {
	switch data.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "a map"
	case []any:
		return "a list"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	}
	return "a number"
}

// Node returns the syntax of the value at a path, or nil.
func (l *Layer) Node(path fieldpath.Path) *yamlv3.Node {
	for _, a := range slices.Backward(l.anchors()) {
		if path.HasPrefix(a.path) {
			if entry, depth := path[len(a.path):].Find(a.entry.Value); depth == len(path)-len(a.path) {
				return entry.Value
			}
		}
	}
	return nil
}

// Locate finds where the layer sets a path. Line counts lines within a string that has several.
// The place is nowhere for a value that a flag sets.
func (l *Layer) Locate(path fieldpath.Path, line int) (at source.Place, sets bool) {
	if _, sets = path.Get(l.Data); !sets || l.File == nil {
		return source.Place{}, sets
	}
	for _, a := range slices.Backward(l.anchors()) {
		if a.path.HasPrefix(path) && len(a.path) > 0 {
			return l.File.AtNode(a.entry.Start()), true
		}
		if !path.HasPrefix(a.path) {
			continue
		}
		entry, _ := path[len(a.path):].Find(a.entry.Value)
		if line > 0 && entry.Value.Style == yamlv3.LiteralStyle {
			start := l.File.At(entry.Value.Line+1+line, 1)
			return l.File.At(start.Line(), start.Indent()+1), true
		}
		return l.File.AtNode(entry.Start()), true
	}
	return l.File.Whole(), true
}

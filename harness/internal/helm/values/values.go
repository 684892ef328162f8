// Package values merges what a user supplies as Helm does, and records where each value was written.
package values

import (
	"cmp"
	"math"
	"slices"
	"sync"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/sdk"
	"github.com/chartrig/chartrig/harness/internal/source"
	"github.com/chartrig/chartrig/harness/internal/yamldata"
)

// A Layer is the values that one file, or one part of a config, supplies. Its data is never changed.
type Layer struct {
	File *source.File // nil for flags
	Data map[string]any
	// Err says why the file could not be parsed. It fails the cases that use the file, and no others.
	Err         error
	syntaxRoots func() syntaxRoots
	finder      fieldpath.Finder
	// forHelm4 is set for a file, of which Helm 4 reads every document.
	forHelm4 func() *Layer
	// locate is set for data that several files have a part in.
	locate Locator
}

// A syntaxRoot ties the values below a path to their syntax.
type syntaxRoot struct {
	path  fieldpath.Path
	entry fieldpath.Entry
	// partial says that what is not written here comes from an earlier root.
	partial bool
}

// syntaxRoots holds a layer's roots in the order in which they were written.
type syntaxRoots struct {
	all []syntaxRoot
	// at lists the indexes of those with each path, and lastBelow has the last one that lies below each path.
	at        map[string][]int
	lastBelow map[string]int
}

func indexSyntaxRoots(all []syntaxRoot) syntaxRoots {
	indexed := syntaxRoots{all, map[string][]int{}, map[string]int{}}
	for i, a := range all {
		indexed.at[a.path.String()] = append(indexed.at[a.path.String()], i)
		for depth := range a.path {
			indexed.lastBelow[a.path[:depth].String()] = i
		}
	}
	return indexed
}

// touching lists the roots at and above a path and the last one below it, the latest first.
func (a syntaxRoots) touching(path fieldpath.Path) (found []syntaxRoot) {
	var indexes []int
	for depth := range len(path) + 1 {
		indexes = append(indexes, a.at[path[:depth].String()]...)
	}
	if i, exists := a.lastBelow[path.String()]; exists {
		indexes = append(indexes, i)
	}
	slices.Sort(indexes)
	for _, i := range slices.Backward(indexes) {
		found = append(found, a.all[i])
	}
	return found
}

// Read reads a values file.
func Read(path string) (*Layer, error) {
	file, err := source.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(file), nil
}

// Parse reads a values file as Helm 3 does: its first document, with YAML 1.1's types. See Overrides.ReadBy.
func Parse(file *source.File) *Layer {
	layer := parseFirst(file)
	layer.forHelm4 = sync.OnceValue(func() *Layer { return parseAll(file, layer) })
	return layer
}

// parseAll merges the documents of a file as Helm 4 does.
func parseAll(file *source.File, first *Layer) *Layer {
	if err := CheckAliases(file, true); err != nil {
		return &Layer{File: file, Err: err}
	}
	mapping, err := sdk.LoadHelm4Values(file.Text)
	if err != nil {
		return &Layer{File: file, Err: cmp.Or(first.Err, LaterDocumentError(file, err))}
	}
	if err := CheckDepth(file, mapping); err != nil {
		return &Layer{File: file, Err: err}
	}
	return ParsedByHelm4(file, mapping)
}

// LaterDocumentError places Helm 4's complaint about a document after the first, whose lines it counts from there.
func LaterDocumentError(file *source.File, complaint error) error {
	roots, err := file.Documents()
	if err != nil {
		return file.YAMLError(err)
	}
	for _, root := range roots {
		if content := root.Content[0]; content.Kind != yamlv3.MappingNode && content.Tag != "!!null" {
			return source.Errorf(file.AtNode(content), "Helm 4 merges all documents of a values file, so each must hold a map")
		}
	}
	return source.Errorf(file.Whole(), "Helm 4 cannot read the file: %v", complaint)
}

func parseFirst(file *source.File) *Layer {
	data, err := file.Data(func(text []byte) (data any, err error) {
		err = yaml.Unmarshal(text, &data)
		return data, err
	})
	if err != nil {
		return &Layer{File: file, Err: err}
	}
	mapping, isMap := data.(map[string]any)
	if !isMap && data != nil {
		return &Layer{File: file, Err: source.Errorf(file.At(1, 1), "a values file must hold a map, not %s", Describe(data))}
	}
	return Parsed(file, mapping)
}

// Parsed makes a layer from a file whose data is already known.
func Parsed(file *source.File, data map[string]any) *Layer { return parsed(file, data, 1) }

// ParsedByHelm4 is Parsed for data that comes from all of the file's documents.
func ParsedByHelm4(file *source.File, data map[string]any) *Layer {
	return parsed(file, data, math.MaxInt)
}

func parsed(file *source.File, data map[string]any, documentsRead int) *Layer {
	return &Layer{File: file, Data: data, syntaxRoots: sync.OnceValue(func() syntaxRoots {
		if file == nil {
			return syntaxRoots{}
		}
		var all []syntaxRoot
		roots, _ := file.Documents() // a file that does not parse only has no places
		for i, root := range roots[:min(len(roots), documentsRead)] {
			all = append(all, syntaxRoot{entry: fieldpath.Entry{Value: root}, partial: i > 0})
		}
		return indexSyntaxRoots(all)
	})}
}

// A Locator finds where a path is set. Line is as in Layer.Locate.
type Locator func(path fieldpath.Path, line int) source.Place

// Located makes a layer of values that another tool has put together.
func Located(data map[string]any, locate Locator) *Layer {
	layer := Parsed(nil, data)
	layer.locate = locate
	return layer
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
	var all []syntaxRoot
	for _, a := range assignments {
		data = put(data, a.Path, yamldata.Copy(a.Value))
		all = append(all, syntaxRoot{path: a.Path, entry: a.Entry})
	}
	mapping, _ := data.(map[string]any) // paths start with a key
	return &Layer{File: file, Data: mapping, syntaxRoots: sync.OnceValue(func() syntaxRoots { return indexSyntaxRoots(all) })}
}

func put(into any, path fieldpath.Path, value any) any {
	if len(path) == 0 {
		return mergeInto(into, value)
	}
	if step := path[0]; step.IsIndex {
		list, _ := into.([]any)
		list = append(list, make([]any, max(step.Index+1-len(list), 0))...)
		list[step.Index] = put(list[step.Index], path[1:], value)
		return list
	}
	mapping, ok := into.(map[string]any)
	if !ok {
		mapping = map[string]any{}
	}
	mapping[path[0].Key] = put(mapping[path[0].Key], path[1:], value)
	return mapping
}

// mergeInto merges a map into the one below, which it changes. Anything else replaces what is below.
func mergeInto(below, above any) any {
	lower, lowerIsMap := below.(map[string]any)
	upper, upperIsMap := above.(map[string]any)
	if !lowerIsMap || !upperIsMap {
		return above
	}
	for key, value := range upper {
		lower[key] = mergeInto(lower[key], value)
	}
	return lower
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
	for _, a := range l.syntaxRoots().touching(path) {
		if path.HasPrefix(a.path) {
			if entry, depth := l.finder.Find(path[len(a.path):], a.entry.Value); depth == len(path)-len(a.path) {
				return entry.Value
			}
		}
	}
	return nil
}

// Locate finds where the layer sets a path. Line counts lines within a string that has several.
// The place is nowhere for a value that a flag sets.
func (l *Layer) Locate(path fieldpath.Path, line int) (at source.Place, sets bool) {
	if _, sets = path.Get(l.Data); sets && l.locate != nil {
		return l.locate(path, line), true
	}
	if !sets || l.File == nil {
		return source.Place{}, sets
	}
	for _, a := range l.syntaxRoots().touching(path) {
		if a.path.HasPrefix(path) && len(a.path) > 0 {
			return l.File.AtNode(a.entry.Start()), true
		}
		if !path.HasPrefix(a.path) {
			continue
		}
		entry, depth := l.finder.Find(path[len(a.path):], a.entry.Value)
		if a.partial && depth < len(path) {
			continue
		}
		if line > 0 && entry.Value.Style == yamlv3.LiteralStyle {
			start := l.File.At(entry.Value.Line+1+line, 1)
			return l.File.At(start.Line(), start.Indent()+1), true
		}
		return l.File.AtNode(entry.Start()), true
	}
	return l.File.Whole(), true
}

package engine

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"text/template/parse"

	"go.yaml.in/yaml/v3"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A FileFinder returns a file of a chart by its name in .Files, or nil.
type FileFinder func(name string) *source.File

// A lineage travels beside a value during a traced render and says where the value came from. All of its
// methods accept nil, which stands for "unknown".
type lineage struct {
	whole mark
	// isValue says that this is the very value at whole.value, so that its parts lie below that path.
	isValue bool
	marks   []mark // of a string, where its parts differ
	parts   map[fieldpath.Step]*lineage
	// keys holds the places of the keys that a template has spelt out, for dict or set.
	keys  map[string]ownedPlace
	files FileFinder // of .Files
}

// scopeLineages holds the lineage of each chart's dot, which lasts from one file to the next.
type scopeLineages map[*Scope]*lineage

func (known scopeLineages) of(scope *Scope) *lineage {
	if known[scope] == nil {
		root, subcharts := &lineage{}, &lineage{}
		root.set("Values", &lineage{whole: mark{value: fieldpath.Keys(scope.ValuesPath...)}, isValue: true})
		root.set("Files", &lineage{files: scope.Files})
		root.set("Subcharts", subcharts)
		for name, subchart := range scope.Subcharts {
			subcharts.set(name, known.of(subchart))
		}
		known[scope] = root
	}
	return known[scope]
}

func (x *executor) literal(node parse.Node) *lineage {
	if !x.Trace {
		return nil
	}
	return &lineage{whole: x.stack.top().markAt(int(node.Position()))}
}

func (l *lineage) key(name string) *lineage {
	if l == nil {
		return nil
	}
	return l.part(fieldpath.Step{Key: name})
}

func (l *lineage) index(i int) *lineage {
	if l == nil {
		return nil
	}
	return l.part(fieldpath.Step{Index: i, IsIndex: true})
}

func (l *lineage) part(step fieldpath.Step) *lineage {
	if l == nil {
		return nil
	}
	if l.parts[step] == nil {
		part := &lineage{whole: l.whole, isValue: l.isValue}
		if l.isValue {
			part.whole.value = l.whole.value.Join(step)
		}
		l.setPart(step, part)
	}
	return l.parts[step]
}

func (l *lineage) set(key string, part *lineage) { l.setPart(fieldpath.Step{Key: key}, part) }

// setEntry is set for a key that a template gives.
func (l *lineage) setEntry(key value, part *lineage) {
	name := fmt.Sprint(key.data)
	l.set(name, part)
	var at ownedPlace
	if from := key.from; from != nil && from.marks == nil && from.whole.derived == nil && from.whole.value == nil {
		at = ownedPlace{from.whole.at, from.whole.owner}
	}
	l.placeKey(name, at)
}

// placeKey takes nowhere for a key that is not spelt out.
func (l *lineage) placeKey(name string, at ownedPlace) {
	switch {
	case l == nil:
	case at.at.File == nil || at.owner == ForeignLibrary:
		delete(l.keys, name)
	case l.keys == nil:
		l.keys = map[string]ownedPlace{name: at}
	default:
		l.keys[name] = at
	}
}

func (l *lineage) placeOfKey(name string) ownedPlace {
	if l == nil {
		return ownedPlace{}
	}
	return l.keys[name]
}

func (l *lineage) setPart(step fieldpath.Step, part *lineage) {
	if l == nil {
		return
	}
	if l.parts == nil {
		l.parts = map[fieldpath.Step]*lineage{}
	}
	l.parts[step] = part
}

// marksOf returns the marks of the value's printed form.
func (l *lineage) marksOf(text string) []mark {
	switch {
	case l == nil:
		return []mark{{}}
	case l.marks != nil:
		return l.marks
	}
	marks := []mark{l.whole}
	marks[0].start, marks[0].literal = 0, false
	for offset := 0; l.isValue; {
		next := strings.IndexByte(text[offset:], '\n') + 1
		if offset += next; next == 0 || offset == len(text) {
			break
		}
		line := marks[0]
		line.start, line.valueLine = offset, len(marks)
		marks = append(marks, line)
	}
	return marks
}

// summary is the one mark that best stands for the whole value: the first that has a values path.
func (l *lineage) summary() mark {
	if l == nil {
		return mark{}
	}
	for _, m := range l.marks {
		if m.value != nil {
			return m
		}
	}
	return l.whole
}

type parsedYAML struct {
	file *source.File
	root *yaml.Node
}

// syntaxOf parses each distinct text once. The root is nil for one that is no YAML.
func (c *Cache) syntaxOf(text string) (*source.File, *yaml.Node) {
	parsed := c.syntax.Get(text, func() parsedYAML {
		root := &yaml.Node{}
		if yaml.Unmarshal([]byte(text), root) != nil {
			return parsedYAML{}
		}
		return parsedYAML{&source.File{Text: text}, root}
	})
	return parsed.file, parsed.root
}

// encodedMarks maps the YAML that a value was turned into back to the value's parts.
func (l *lineage) encodedMarks(cache *Cache, text string) []mark {
	marks := l.marksOf("")[:1:1]
	if l == nil || l.marks != nil {
		return marks
	}
	file, root := cache.syntaxOf(text)
	if root == nil {
		return marks
	}
	fieldpath.WalkNodes(root, func(path fieldpath.Path, entry fieldpath.Entry) {
		var parent *lineage
		part := l
		for _, step := range path {
			parent, part = part, part.part(step)
		}
		m := part.summary()
		if key := parent.placeOfKey(path.Last().Key); key.at.File != nil {
			m.former = cmp.Or(m.former, &ownedPlace{m.at, m.owner})
			m.at, m.owner = key.at, key.owner
		}
		m.start, m.literal = file.AtNode(entry.Start()).Offset, false
		m.derived = constant
		if scalar := entry.Value.Value; entry.Value.Kind == yaml.ScalarNode {
			m.derived = &derivation{args: []value{{data: scalar, from: part}}, result: scalar}
		}
		if path.Last().IsIndex {
			m.start = max(m.start-len("- "), marks[len(marks)-1].start)
		}
		marks = append(marks, m)
		if entry.Value.Style == yaml.LiteralStyle {
			for i := range strings.Count(strings.TrimSuffix(entry.Value.Value, "\n"), "\n") + 1 {
				m.start, m.valueLine = file.At(entry.Value.Line+1+i, 1).Offset, i
				marks = append(marks, m)
			}
		}
	})
	return marks
}

// decoded gives each part of the data that a YAML or JSON text holds the origin of its line.
func decoded(cache *Cache, text string, marks []mark) *lineage {
	top := &lineage{whole: markAt(marks, 0)}
	file, root := cache.syntaxOf(text)
	if root == nil {
		return top
	}
	finish := func(int) {}
	fieldpath.WalkNodes(root, func(path fieldpath.Path, entry fieldpath.Entry) {
		part := top
		for _, step := range path {
			part = part.part(step)
		}
		part.whole = markAt(marks, file.AtNode(entry.Start()).Offset)
		if entry.Value.Kind == yaml.ScalarNode && part.whole.value == nil {
			part.whole.value = markAt(marks, file.AtNode(entry.Value).Offset).value
		}
		// A scalar's text ends where the next entry starts.
		finish(file.AtNode(entry.Start()).Offset)
		if entry.Value.Kind == yaml.ScalarNode {
			finish = func(end int) {
				start := file.AtNode(entry.Value).Offset
				part.whole.derived = derivedFrom(text, marks, start, max(start, end), entry.Value.Value)
				finish = func(int) {}
			}
		}
	})
	finish(len(text))
	return top
}

// snapshot copies the lineage of some data, as far as that reaches. Former is the call that encodes the data.
func (l *lineage) snapshot(data any, former *ownedPlace) *lineage {
	if l == nil {
		return &lineage{whole: mark{at: former.at, owner: former.owner}}
	}
	copied := &lineage{whole: l.whole, isValue: l.isValue, marks: appendShifted(nil, l.marks, 0), keys: maps.Clone(l.keys)}
	copied.whole.former = former
	for i := range copied.marks {
		copied.marks[i].former = former
	}
	for step, part := range l.parts {
		if inner, exists := partOf(data, step); exists && part != nil {
			copied.setPart(step, part.snapshot(inner, former))
		}
	}
	return copied
}

// partOf also goes into Helm's Values type.
func partOf(data any, step fieldpath.Step) (any, bool) {
	if v := reflect.ValueOf(data); v.IsValid() && v.Type().ConvertibleTo(mapType) {
		data = v.Convert(mapType).Interface()
	}
	return step.Into(data)
}

// decodedJSON gives data the lineage that it had before toJson. It returns nil unless the text is just what one
// such call has made.
func decodedJSON(text string, marks []mark, data any) *lineage {
	trimmed := strings.TrimSpace(text)
	m := markAt(marks, strings.Index(text, trimmed))
	if m.derived == nil || m.derived.encoded == nil || m.derived.result != trimmed {
		return nil
	}
	return m.derived.encoded.snapshot(data, &ownedPlace{m.at, m.owner})
}

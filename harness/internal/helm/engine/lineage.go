package engine

import (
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
	files   FileFinder // of .Files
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

// encodedMarks maps the YAML that a value was turned into back to the value's parts.
func (l *lineage) encodedMarks(text string) []mark {
	marks := l.marksOf("")[:1:1]
	var root yaml.Node
	if l == nil || l.marks != nil || yaml.Unmarshal([]byte(text), &root) != nil {
		return marks
	}
	file := &source.File{Text: text}
	fieldpath.WalkNodes(&root, func(path fieldpath.Path, entry fieldpath.Entry) {
		part := l
		for _, step := range path {
			part = part.part(step)
		}
		m := part.summary()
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
func decoded(text string, marks []mark) *lineage {
	top := &lineage{whole: markAt(marks, 0)}
	var root yaml.Node
	if yaml.Unmarshal([]byte(text), &root) != nil {
		return top
	}
	file, finish := &source.File{Text: text}, func(int) {}
	fieldpath.WalkNodes(&root, func(path fieldpath.Path, entry fieldpath.Entry) {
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

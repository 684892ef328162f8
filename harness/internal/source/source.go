// Package source names places in the files that people write: templates, values and manifests.
package source

import (
	"sort"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A File is a text that findings can point into.
type File struct {
	Path string // as the user would open it, from the working folder
	Text string
	// UTF16 says that the text was saved in that encoding.
	UTF16 bool
	// IsTemplate says that the text is a Go template, and no YAML.
	IsTemplate bool

	index sync.Once
	// lines holds the offset of each line's first byte. For the YAML libraries three more characters end a line.
	lines, yamlLines []int
}

// A Place is where something starts in a file, and End says where that ends. The zero Place is nowhere, and a
// negative offset is the whole file. Two places with one start are equal.
type Place struct {
	File   *File
	Offset int
}

// Whole is the place that stands for the file as a whole.
func (f *File) Whole() Place { return Place{f, -1} }

func (f *File) starts() []int {
	f.index.Do(func() {
		f.lines = lineStarts(f.Text, "\r\n")
		if f.yamlLines = f.lines; strings.Contains(f.Text, "\u0085") || strings.Contains(f.Text, "\u2028") || strings.Contains(f.Text, "\u2029") {
			f.yamlLines = lineStarts(f.Text, "\r\n\u0085\u2028\u2029")
		}
	})
	return f.lines
}

func lineStarts(text, endings string) []int {
	starts := []int{0}
	for at := 0; ; {
		length := strings.IndexAny(text[at:], endings)
		if length < 0 {
			return starts
		}
		_, size := utf8.DecodeRuneInString(text[at+length:])
		if at += length + size; text[at-1] == '\r' && strings.HasPrefix(text[at:], "\n") {
			at++
		}
		starts = append(starts, at)
	}
}

// At returns the place of a line and a column, both counted from 1 and kept inside the text.
func (f *File) At(line, column int) Place { return f.at(f.starts(), line, column) }

func (f *File) at(starts []int, line, column int) Place {
	offset := starts[min(max(line, 1), len(starts))-1]
	if offset == 0 && strings.HasPrefix(f.Text, byteOrderMark) {
		offset = len(byteOrderMark)
	}
	for ; column > 1 && offset < len(f.Text) && f.Text[offset] != '\n' && f.Text[offset] != '\r'; column-- {
		_, size := utf8.DecodeRuneInString(f.Text[offset:])
		offset += size
	}
	return Place{f, offset}
}

const byteOrderMark = "\ufeff"

// AtNode returns the place of a node that was parsed from the file's text. A block map has the place of its
// first key. NodeEnd tells where the map ends.
func (f *File) AtNode(node *yaml.Node) Place {
	f.starts()
	return f.at(f.yamlLines, node.Line, node.Column)
}

// Line returns the line number, from 1, or 0 when the place has none.
func (p Place) Line() int {
	if p.File == nil || p.Offset < 0 {
		return 0
	}
	return sort.SearchInts(p.File.starts(), p.Offset+1)
}

// Column counts characters from 1, or is 0 when the place has no line.
func (p Place) Column() int {
	line := p.Line()
	if line == 0 {
		return 0
	}
	return utf8.RuneCountInString(p.File.Text[p.File.starts()[line-1]:p.Offset]) + 1
}

// LineText returns the line that holds the place, without its ending.
func (p Place) LineText() string {
	line := p.Line()
	if line == 0 {
		return ""
	}
	text := p.File.Text[p.File.starts()[line-1]:]
	if end := strings.IndexAny(text, "\r\n"); end >= 0 {
		return text[:end]
	}
	return text
}

// Indent counts the spaces that start the place's line.
func (p Place) Indent() int {
	text := p.LineText()
	return len(text) - len(strings.TrimLeft(text, " "))
}

// End returns the offset after the text that starts at the place. It reads the whole file on each call.
//
// In a template, a place at opening braces ends after the closing ones, and a place within an action ends with
// its operand: a function's name, a chain of fields, a constant or a pipeline in parentheses. In YAML, it ends
// with the key or the value that starts there. Known is false for any other place: a template's literal text,
// the inside of a string, an empty value, YAML that does not parse, a whole file.
func (p Place) End() (end int, known bool) {
	switch {
	case p.File == nil || p.Offset < 0:
		return 0, false
	case p.File.IsTemplate:
		return endInTemplate(p.File.Text, p.Offset)
	}
	node := p.File.nodeAt(p.Offset)
	if node == nil {
		return 0, false
	}
	return p.File.NodeEnd(node)
}

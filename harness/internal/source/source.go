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

	index sync.Once
	lines []int // the offset of each line's first byte
}

// A Place is one byte of a file. The zero Place is nowhere, and a negative offset is the whole file.
type Place struct {
	File   *File
	Offset int
}

// Whole is the place that stands for the file as a whole.
func (f *File) Whole() Place { return Place{f, -1} }

func (f *File) starts() []int {
	f.index.Do(func() {
		f.lines = []int{0}
		for i := range len(f.Text) {
			if f.Text[i] == '\n' {
				f.lines = append(f.lines, i+1)
			}
		}
	})
	return f.lines
}

// At returns the place of a line and a column, both counted from 1 and kept inside the text.
func (f *File) At(line, column int) Place {
	starts := f.starts()
	offset := starts[min(max(line, 1), len(starts))-1]
	for ; column > 1 && offset < len(f.Text) && f.Text[offset] != '\n'; column-- {
		_, size := utf8.DecodeRuneInString(f.Text[offset:])
		offset += size
	}
	return Place{f, offset}
}

// AtNode returns the place of a node that was parsed from the file's text.
func (f *File) AtNode(node *yaml.Node) Place { return f.At(node.Line, node.Column) }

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
	text, _, _ := strings.Cut(p.File.Text[p.File.starts()[line-1]:], "\n")
	return strings.TrimSuffix(text, "\r")
}

// Indent counts the spaces that start the place's line.
func (p Place) Indent() int {
	text := p.LineText()
	return len(text) - len(strings.TrimLeft(text, " "))
}

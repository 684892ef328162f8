package source

import (
	"errors"
	"slices"
	"strings"
)

// An Edit replaces the bytes of a file from Start up to End. Its text ends lines with LF, whatever the file does.
type Edit struct {
	File       *File
	Start, End int
	Text       string
}

// Insert is the edit that adds a text at a place.
func (p Place) Insert(text string) Edit { return Edit{p.File, p.Offset, p.Offset, text} }

// LineStart is the place of the first byte of the place's line.
func (p Place) LineStart() Place { return p.File.At(p.Line(), 1) }

// NextLine is the start of the next line or, in the last, the end of the file.
func (p Place) NextLine() Place {
	if starts := p.File.starts(); p.Line() < len(starts) {
		return Place{p.File, starts[p.Line()]}
	}
	return Place{p.File, len(p.File.Text)}
}

// Edited returns the file's text after some edits. New lines end as the file's first line does.
func (f *File) Edited(edits []Edit) (string, error) {
	first, _, _ := strings.Cut(f.Text, "\n")
	ending := "\n"
	if strings.HasSuffix(first, "\r") {
		ending = "\r\n"
	}
	var text strings.Builder
	done := 0
	for _, edit := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int { return a.Start - b.Start }) {
		if edit.Start < done || edit.End < edit.Start || edit.End > len(f.Text) {
			return "", errors.New("the edits overlap")
		}
		text.WriteString(f.Text[done:edit.Start])
		text.WriteString(strings.ReplaceAll(edit.Text, "\n", ending))
		done = edit.End
	}
	return text.String() + f.Text[done:], nil
}

package engine

import (
	"sort"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A mark says where a run of bytes came from. It lasts until the next mark of the same text starts.
type mark struct {
	start int
	// at is the text or expression that made the bytes. It is nowhere for a value that is not printed yet.
	at source.Place
	// literal says that the bytes are a copy of those at that place.
	literal bool
	owner   Owner
	// former is set where at was followed through data. See Origin.Former.
	former *ownedPlace
	// value is the values path that the bytes came from, and valueLine the line of a string with several.
	value     fieldpath.Path
	valueLine int
	// via lists the actions that printed the bytes, outermost first.
	via *step
	// derived is set where a function made the bytes, and then says what went into them.
	derived *derivation
}

type ownedPlace struct {
	at    source.Place
	owner Owner
}

// wholeFile is the source map of a file's own text.
func wholeFile(file *source.File) []mark {
	return []mark{{at: source.Place{File: file}, literal: true}}
}

type step struct {
	action Action
	inner  *step
}

func markAt(marks []mark, offset int) mark {
	i := sort.Search(len(marks), func(i int) bool { return marks[i].start > offset }) - 1
	if i < 0 {
		return mark{start: offset}
	}
	found := marks[i]
	if found.literal {
		found.at.Offset += offset - found.start
	}
	found.start = offset
	return found
}

func appendShifted(to, marks []mark, by int) []mark {
	for _, m := range marks {
		m.start += by
		to = append(to, m)
	}
	return to
}

// appendRange adds the marks of the bytes from start to end, which now stand at the given offset.
func appendRange(to, marks []mark, start, end, offset int) []mark {
	if start >= end {
		return to
	}
	first := sort.Search(len(marks), func(i int) bool { return marks[i].start > start })
	last := sort.Search(len(marks), func(i int) bool { return marks[i].start >= end })
	to = appendShifted(to, []mark{markAt(marks, start)}, offset-start)
	return appendShifted(to, marks[first:max(first, last)], offset-start)
}

// removeAll deletes every occurrence of a word from a text and from its marks.
func removeAll(text string, marks []mark, word string) (string, []mark) {
	if !strings.Contains(text, word) {
		return text, marks
	}
	var kept []mark
	read, written := 0, 0
	for part := range strings.SplitSeq(text, word) {
		if marks != nil {
			kept = appendRange(kept, marks, read, read+len(part), written)
		}
		read, written = read+len(part)+len(word), written+len(part)
	}
	return strings.ReplaceAll(text, word, ""), kept
}

// indented moves marks as indent does. The padding belongs to whoever asked for it.
func indented(text string, marks []mark, spaces, offset int, padding mark) []mark {
	moved := []mark{padding}
	read := 0
	for line := range strings.SplitAfterSeq(text, "\n") {
		if read > 0 && spaces > 0 {
			padding.via = nil
			if read < len(text) {
				padding.via = sharedSteps(markAt(marks, read-1).via, markAt(marks, read).via)
			}
			moved = appendShifted(moved, []mark{padding}, offset)
		}
		moved = appendRange(moved, marks, read, read+len(line), offset+spaces)
		read, offset = read+len(line), offset+spaces+len(line)
	}
	return moved
}

// lineByLine carries marks over to a text with the same lines, some of which were edited.
func lineByLine(text string, marks []mark, edited string) []mark {
	var moved []mark
	editedLines := strings.SplitAfter(edited, "\n")
	read, offset := 0, 0
	for i, line := range strings.SplitAfter(text, "\n") {
		if line == editedLines[i] {
			moved = appendRange(moved, marks, read, read+len(line), offset)
		} else if editedLines[i] != "" {
			first := markAt(marks, read+len(line)-len(strings.TrimLeft(line, " ")))
			first.start, first.literal = offset, false
			first.derived = derivedFrom(text, marks, read, read+len(line), editedLines[i])
			moved = append(moved, first)
		}
		read, offset = read+len(line), offset+len(editedLines[i])
	}
	return moved
}

// sharedSteps returns the outer actions that printed both of two neighbouring bytes, and so also
// whatever is put between them.
func sharedSteps(a, b *step) *step {
	if a == nil || b == nil || a.action.Run != b.action.Run {
		return nil
	}
	return &step{a.action, sharedSteps(a.inner, b.inner)}
}

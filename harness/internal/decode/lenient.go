package decode

import (
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// ParseLenient returns the documents of a file that is written for helm-unittest, without the empty ones.
// That program passes over keys that it does not know, so here they are notes and not errors.
func ParseLenient(file *source.File) ([]Node, error) {
	return parseAll(file, document{file: file, lenient: true}, "the document")
}

// Lenient reports whether the node comes from ParseLenient.
func (n Node) Lenient() bool { return n.doc.lenient }

// Isolated returns the node with an error and notes of its own, so that a fault in it does not fail the rest of the file.
func (n Node) Isolated() Node {
	n.doc = &document{file: n.doc.file, lenient: n.doc.lenient}
	return n
}

// Notef records a note at the node in a lenient file, and an error in any other.
func (n Node) Notef(format string, args ...any) {
	if n.doc.lenient {
		n.doc.notes = append(n.doc.notes, source.Errorf(n.Place(), format, args...))
	} else {
		n.Failf(format, args...)
	}
}

// Notes lists what Notef has recorded.
func (n Node) Notes() []*source.Error { return n.doc.notes }

// Parameters is Fields, but in a lenient file the letter case of a key does not matter.
func (n Node) Parameters(fields Fields) {
	for _, entry := range n.Entries() {
		for name := range fields {
			if n.doc.lenient && strings.EqualFold(name, entry.name) {
				entry.name = name
			}
		}
		entry.readField(fields)
	}
}

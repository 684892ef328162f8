// Package snapshot defines the two layouts of golden files, and reads, writes and prunes such files.
package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Layout is the form of a file, and its number is the format in the header. Beside that form, a format covers the
// case names, the random stream, the frozen clock and DefaultKubeMinor, which are the same in both.
type Layout int

// The layouts. The zero Layout is none, as of a file that is not ours or a user who has not chosen.
const (
	// Whole holds every document in full.
	Whole Layout = 1
	// Compact lists the documents, and how each differs from a copy that the chart's cases share.
	Compact Layout = 2

	newestFormat = Compact
)

// ParseLayout reads a layout's name. Its error continues the name of a flag or a key.
func ParseLayout(name string) (Layout, error) {
	switch name {
	case "whole":
		return Whole, nil
	case "compact":
		return Compact, nil
	}
	return 0, fmt.Errorf("takes whole or compact, not %q", name)
}

// DefaultKubeMinor is the Kubernetes version of a snapshot whose name has none.
const DefaultKubeMinor = 37

// An Entry is one document of a snapshot.
type Entry struct {
	Source   string // the template, as Helm writes it after "# Source:"
	Document *manifest.Document
	canonicalForm
}

// A canonicalForm is what is worked out once for each document.
type canonicalForm struct {
	text string
	// identity sorts the documents, and id is "Service/web".
	identity, id string
}

// A Snapshot is a case's documents in canonical order.
type Snapshot struct {
	Owner   string
	Entries []Entry
}

// A Codec makes and parses snapshots, and remembers the documents that it has seen. Its zero value is ready.
type Codec struct {
	canonical memo.Cache[*manifest.Document, canonicalForm]
	documents memo.Cache[string, *manifest.Document]
	// copies holds the files of copies by path. They change only once a run's cases are done.
	copies   memo.Cache[string, *Copies]
	listings memo.Cache[listingKey, string]
	changed  memo.Cache[changeKey, *manifest.Document]
}

// New puts parsed documents into canonical form. Those that hold only comments are left out.
func (c *Codec) New(owner string, entries []Entry) *Snapshot {
	s := &Snapshot{Owner: owner, Entries: make([]Entry, 0, len(entries))}
	for _, e := range entries {
		if e.Document.Data != nil {
			e.canonicalForm = c.canonical.Get(e.Document, func() canonicalForm { return formOf(e.Document.Data) })
			s.Entries = append(s.Entries, e)
		}
	}
	slices.SortStableFunc(s.Entries, func(a, b Entry) int {
		if a.identity != b.identity {
			return strings.Compare(a.identity, b.identity)
		}
		return cmp.Or(strings.Compare(a.text, b.text), strings.Compare(a.Source, b.Source))
	})
	return s
}

func formOf(data any) canonicalForm {
	identity := manifest.Text(data, "kind") + "\x00" + manifest.Text(data, "metadata", "name") + "\x00" + manifest.Text(data, "metadata", "namespace")
	return canonicalForm{text: Canonical(data), identity: identity, id: IDOf(data)}
}

// IDOf gives what a diff.Change calls the object.
func IDOf(data any) string {
	object := manifest.Object{Data: manifest.Map(data), Kind: manifest.Text(data, "kind"), Name: manifest.Text(data, "metadata", "name")}
	return object.ID()
}

// parse reads the text of one document.
func (c *Codec) parse(text string) *manifest.Document {
	return c.documents.Get(text, func() *manifest.Document { return manifest.ParseWhole(text) })
}

// Equal reports whether two snapshots hold the same data, whatever their owners and sources.
func (s *Snapshot) Equal(other *Snapshot) bool {
	return slices.EqualFunc(s.Entries, other.Entries, func(a, b Entry) bool { return a.text == b.text })
}

// Documents lists the entries' documents.
func (s *Snapshot) Documents() []*manifest.Document {
	documents := make([]*manifest.Document, len(s.Entries))
	for i, e := range s.Entries {
		documents[i] = e.Document
	}
	return documents
}

// Parse reads a snapshot's file, in either layout. It calls copies only for a compact one.
func (c *Codec) Parse(file *source.File, copies func() *Copies) (*Snapshot, error) {
	header, err := readIntact(file)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	if header.Format == Compact {
		entries, err = c.parseCompact(file, copies())
	} else {
		entries, err = c.parseWhole(file)
	}
	if err != nil {
		return nil, err
	}
	return c.New(header.Owner, entries), nil
}

const writtenAgain = "`chartrig update` writes it again"

// readIntact returns the header of a file, unless the file is plainly of no use.
func readIntact(file *source.File) (Header, error) {
	header := ReadHeader(file.Text)
	if err := header.Check(file); err != nil {
		return header, err
	}
	if header.Format == 0 {
		return header, source.Errorf(file.Whole(), "the snapshot is empty; %s", writtenAgain)
	}
	// The search for a marker takes longer than all else, so it is made only where there may be one.
	if strings.Contains(file.Text, "<<<<<<<") || strings.Contains(file.Text, ">>>>>>>") {
		if at, found := file.Conflict(); found {
			return header, source.Errorf(at, "the snapshot holds an unresolved merge conflict; %s", writtenAgain)
		}
	}
	return header, nil
}

func damaged(at source.Place, cause string) error {
	return source.Errorf(at, "the snapshot is damaged (%s); %s", cause, writtenAgain)
}

// parsePart reads one document of a file.
func (c *Codec) parsePart(file *source.File, part manifest.Part) (*manifest.Document, error) {
	document := c.parse(part.Text)
	if document.Err != nil {
		offset := min(part.Offset+max(document.Err.At.Offset, 0), len(file.Text))
		return nil, damaged(source.Place{File: file, Offset: offset}, document.Err.Message)
	}
	return document, nil
}

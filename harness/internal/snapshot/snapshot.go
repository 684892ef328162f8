// Package snapshot defines the form of a golden file, and reads, writes and prunes such files.
package snapshot

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// FormatVersion is written into every snapshot. Beside the file's form it covers the case names, the
// random stream, the frozen clock and DefaultKubeMinor.
const FormatVersion = 1

// DefaultKubeMinor is the Kubernetes version of a snapshot whose name has none.
const DefaultKubeMinor = 37

// An Entry is one document of a snapshot.
type Entry struct {
	Source   string // the template, as Helm writes it after "# Source:"
	Document *manifest.Document
	text     string
	identity string
}

// A Snapshot is a case's documents in canonical order.
type Snapshot struct {
	Owner   string
	Entries []Entry
}

// A Codec makes and parses snapshots, and remembers the documents that it has seen. Its zero value is ready.
type Codec struct {
	canonical memo.Cache[*manifest.Document, string]
	documents memo.Cache[string, *manifest.Document]
}

// New puts parsed documents into canonical form. Those that hold only comments are left out.
func (c *Codec) New(owner string, entries []Entry) *Snapshot {
	s := &Snapshot{Owner: owner}
	for _, e := range entries {
		if data := e.Document.Data; data != nil {
			e.text = c.canonical.Get(e.Document, func() string { return Canonical(data) })
			e.identity = manifest.Text(data, "kind") + "\x00" + manifest.Text(data, "metadata", "name") + "\x00" + manifest.Text(data, "metadata", "namespace")
			s.Entries = append(s.Entries, e)
		}
	}
	slices.SortStableFunc(s.Entries, func(a, b Entry) int {
		return cmp.Or(strings.Compare(a.identity, b.identity), strings.Compare(a.text, b.text), strings.Compare(a.Source, b.Source))
	})
	return s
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

// Text is the content of the snapshot's file.
func (s *Snapshot) Text() string {
	parts := []string{fmt.Sprintf("# chartrig snapshot, format %d, owner %s\n", FormatVersion, strconv.Quote(s.Owner))}
	for _, e := range s.Entries {
		parts = append(parts, "---\n# Source: ", strings.Join(strings.Fields(e.Source), " "), "\n", e.text)
	}
	return strings.Join(parts, "")
}

// A Header is a snapshot's first line. Its zero value stands for a file that is not ours.
type Header struct {
	Format int
	Owner  string
}

// headerPattern lets a licence, a "---" or the marker of a merge conflict come first. What follows the
// number belongs to the format.
var headerPattern = regexp.MustCompile(`^(?:(?:(?:#|<{7}|={7})[^\r\n]*|(?:---)?[ \t]*)[\r\n])*?(?:--- )?# chartrig snapshot, format (\d{1,9})(?:, owner ("(?:[^"\\]|\\.)*"))?`)

// ReadHeader reads the start of a file.
func ReadHeader(text string) Header {
	match := headerPattern.FindStringSubmatch(text[:min(len(text), headerBytes)])
	if match == nil {
		return Header{}
	}
	format, _ := strconv.Atoi(match[1])
	owner, _ := strconv.Unquote(match[2])
	return Header{format, owner}
}

const headerBytes = 8192

// Check says why a file with this header must be left alone.
func (h Header) Check(file *source.File) error {
	switch {
	case h.Format > FormatVersion:
		return source.Errorf(file.At(1, 1), "the snapshot has format %d, and this chartrig reads up to format %d; install a newer one", h.Format, FormatVersion)
	case h.Format == 0 && strings.TrimSpace(file.Text) != "":
		return source.Errorf(file.At(1, 1), "the file does not start with chartrig's header, so it is not treated as a snapshot; move it away")
	}
	return nil
}

// Parse reads a snapshot's file.
func (c *Codec) Parse(file *source.File) (*Snapshot, error) {
	header := ReadHeader(file.Text)
	if err := header.Check(file); err != nil {
		return nil, err
	}
	if header.Format == 0 {
		return nil, source.Errorf(file.Whole(), "the snapshot is empty; `chartrig update` writes it again")
	}
	if at, found := file.Conflict(); found {
		return nil, source.Errorf(at, "the snapshot holds an unresolved merge conflict; `chartrig update` writes it again")
	}
	var entries []Entry
	for _, part := range manifest.Split(file.Text) {
		document := c.documents.Get(part.Text, func() *manifest.Document { return manifest.ParseWhole(part.Text) })
		if document.Err != nil {
			at := source.Place{File: file, Offset: min(part.Offset+max(document.Err.At.Offset, 0), len(file.Text))}
			return nil, source.Errorf(at, "the snapshot is damaged (%s); `chartrig update` writes it again", document.Err.Message)
		}
		entries = append(entries, Entry{Document: document})
	}
	return c.New(header.Owner, entries), nil
}

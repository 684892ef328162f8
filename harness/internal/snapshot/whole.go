package snapshot

import (
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

const sourceComment = "# Source: "

// Text is the snapshot in the whole layout.
func (s *Snapshot) Text() string { return strings.Join(s.wholeParts(), "") }

func (s *Snapshot) wholeParts() []string {
	parts := append(make([]string, 0, 1+4*len(s.Entries)), Header{Whole, s.Owner}.line())
	for _, e := range s.Entries {
		parts = append(parts, "---\n"+sourceComment, onOneLine(e.Source), "\n", e.text)
	}
	return parts
}

func onOneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func (c *Codec) parseWhole(file *source.File) (entries []Entry, err error) {
	for _, part := range manifest.Split(file.Text) {
		document, err := c.parsePart(file, part)
		if err != nil {
			return nil, err
		}
		comments, _ := cutComments(part.Text)
		entries = append(entries, Entry{Source: commented(comments, sourceComment), Document: document})
	}
	return entries, nil
}

// cutComments takes the lines of comments off the start of a document.
func cutComments(text string) (comments, rest string) {
	for rest = text; strings.HasPrefix(rest, "#"); {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return text[:len(text)-len(rest)], rest
}

// commented returns the rest of the comment that has a prefix, or "".
func commented(comments, prefix string) string {
	for line := range strings.Lines(comments) {
		if rest, found := strings.CutPrefix(line, prefix); found {
			return strings.TrimSpace(rest)
		}
	}
	return ""
}

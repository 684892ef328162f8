package snapshot

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// copiesPrefix starts the name of a file of copies. No case's name can start with "_".
const copiesPrefix = "_objects"

// CopiesName names the file of copies for a case's file. Each chart has one for each pair of versions, so that jobs
// for different versions share no file.
func CopiesName(name string) string {
	folder, _, _ := strings.Cut(name, "/")
	return folder + "/" + copiesPrefix + VersionSuffix(name) + ".yaml"
}

// IsCopies tells a file of copies by its name.
func IsCopies(name string) bool { return strings.HasPrefix(path.Base(name), copiesPrefix) }

// VersionSuffix is the part of a snapshot's name that names versions, such as "@k1.29", or "".
func VersionSuffix(name string) string {
	name = strings.TrimSuffix(name, ".yaml")
	if i := strings.IndexByte(name, '@'); i >= 0 {
		return name[i:]
	}
	return ""
}

// Copies are one whole copy of each object that some compact snapshots list, by kind and name.
type Copies struct {
	byID map[string]objectCopy
	// path is for messages, and err says why the file cannot be used.
	path string
	err  error
	// isForeign says that the error is more than damage, so an update must change nothing that depends on the file.
	isForeign bool
}

// An objectCopy keeps its text, and is parsed only for a case that differs from it.
type objectCopy struct {
	text, source string
	// origin is the case that the copy follows.
	origin string
	// keptFor is set if the copy is that of a case which is gone. It is a digest of the copy and the origin's object,
	// and the copy stays until that no longer fits.
	keptFor string
	at      source.Place
}

const (
	originComment = "# As in: "
	keptComment   = "# Kept until this case changes: "
)

// ReadCopies reads the file of copies for a case's file. One that is missing has no copies.
func (c *Codec) ReadCopies(store Store, name string) *Copies {
	name = CopiesName(name)
	return c.copies.Get(store.Path(name), func() *Copies {
		file, err := store.Read(name)
		if file == nil {
			return &Copies{path: store.Path(name), err: err, isForeign: err != nil}
		}
		return c.parseCopies(file)
	})
}

func (c *Codec) parseCopies(file *source.File) *Copies {
	file = &source.File{Path: file.Path, Text: unixText(file)}
	if header, err := readIntact(file); err != nil {
		return &Copies{path: file.Path, err: err, isForeign: header.Check(file) != nil}
	}
	byID := map[string]objectCopy{}
	for _, part := range manifest.Split(file.Text) {
		comments, text := cutComments(part.Text)
		part = manifest.Part{Offset: part.Offset + len(comments), Text: text}
		at := source.Place{File: file, Offset: min(part.Offset, len(file.Text))}
		id, err := c.idOfPart(file, part)
		if _, isRepeated := byID[id]; isRepeated {
			err = damaged(at, "it has two copies of "+id)
		}
		if err != nil {
			return &Copies{path: file.Path, err: err}
		}
		if id != "" {
			held := objectCopy{text: text, source: commented(comments, sourceComment), at: at}
			held.origin, held.keptFor, _ = strings.Cut(cmp.Or(commented(comments, originComment), commented(comments, keptComment)), " ")
			byID[id] = held
		}
	}
	return &Copies{byID: byID, path: file.Path}
}

// canonicalStart matches the start of nearly every object in canonical form.
var canonicalStart = regexp.MustCompile(`^apiVersion: \S+\nkind: (\S+)\nmetadata:\n  name: (\S+)\n`)

// idOfPart is "" for a part that has only comments.
func (c *Codec) idOfPart(file *source.File, part manifest.Part) (string, error) {
	if match := canonicalStart.FindStringSubmatch(part.Text); match != nil && isPlainText(match[1]) && isPlainText(match[2]) {
		return match[1] + "/" + match[2], nil
	}
	document, err := c.parsePart(file, part)
	if err != nil || document.Data == nil {
		return "", err
	}
	return IDOf(document.Data), nil
}

func (c *Codec) parseCopy(held objectCopy) (*manifest.Document, error) {
	if held.at.File == nil { // it is a case's object, and not yet stored
		return c.parse(held.text), nil
	}
	return c.parsePart(held.at.File, manifest.Part{Offset: held.at.Offset, Text: held.text})
}

// text is the content of the file.
func (all *Copies) text(owner string) string {
	parts := []string{Header{Compact, owner}.line(), "# One copy of each object. The file of a case lists its objects, and how they differ from these.\n"}
	for _, id := range slices.Sorted(maps.Keys(all.byID)) {
		held := all.byID[id]
		parts = append(parts, "---\n", strings.TrimSpace(sourceComment+held.source), "\n")
		if held.keptFor == "" {
			parts = append(parts, originComment, held.origin, "\n")
		} else {
			parts = append(parts, keptComment, held.origin, " ", held.keptFor, "\n")
		}
		parts = append(parts, held.text)
	}
	return strings.Join(parts, "")
}

func unixText(file *source.File) string { return strings.ReplaceAll(file.Text, "\r\n", "\n") }

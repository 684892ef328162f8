package snapshot

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/safefile"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Store is a snapshots folder. Names within it use forward slashes. Nothing outside it is ever
// written or removed, wherever a name or a symbolic link points.
type Store struct {
	Folder string
	// Checkout is the tree whose symbolic links are not trusted; see safefile.Folder.
	Checkout string
}

// Path is where a user finds a file of the store.
func (s Store) Path(name string) string { return filepath.Join(s.Folder, filepath.FromSlash(name)) }

// Read returns a file, or nil if there is none.
func (s Store) Read(name string) (*source.File, error) {
	file, err := source.Read(s.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

// has reports whether a file consists of just these parts. Nearly all do, and this spares the memory to hold them.
func (s Store) has(name string, parts []string) bool {
	file, err := os.Open(s.Path(name))
	if err != nil {
		return false
	}
	defer file.Close()
	reader := bufio.NewReaderSize(file, 32<<10)
	for _, part := range parts {
		for part != "" {
			next, err := reader.Peek(min(len(part), reader.Size()))
			if err != nil || string(next) != part[:len(next)] {
				return false
			}
			part = part[len(next):]
			_, _ = reader.Discard(len(next)) // it is in the buffer
		}
	}
	_, err = reader.ReadByte()
	return errors.Is(err, io.EOF)
}

func (s Store) files() safefile.Folder { return safefile.Folder{Path: s.Folder, Checkout: s.Checkout} }

// Write replaces a file atomically.
func (s Store) Write(name, text string) error { return s.files().Write(name, text) }

// Tidy removes the temporary files that a killed update has left.
func (s Store) Tidy() { s.files().Tidy() }

// Respell gives a file the letter case of another name.
func (s Store) Respell(name, wanted string) error { return s.files().Respell(name, wanted) }

// Remove deletes a file, and the folders that this leaves empty.
func (s Store) Remove(name string) error { return s.files().Remove(name) }

// List returns the owner of every plain file that carries our header in a format that we know, by name.
// It does not open the files that skip accepts.
func (s Store) List(skip func(name string) bool) (map[string]string, error) {
	owners := map[string]string{}
	err := s.eachHeader(".", skip, func(name string, header Header, isLink bool) {
		if header.isKnown() && !isLink {
			owners[name] = header.Owner
		}
	})
	return owners, err
}

// LayoutOf is compact if any file below one of the store's folders is. It is none if there is no snapshot.
func (s Store) LayoutOf(folder string) (layout Layout, err error) {
	err = s.eachHeader(folder, func(string) bool { return layout == Compact }, func(_ string, header Header, _ bool) {
		if header.isKnown() {
			layout = header.Format
		}
	})
	return layout, err
}

// isUsed reports whether a file of copies may be needed by a snapshot that skip does not accept.
func (s Store) isUsed(copiesName string, skip func(name string) bool) (isUsed bool, err error) {
	isOther := func(name string) bool { return IsCopies(name) || CopiesName(name) != copiesName || skip(name) }
	err = s.eachHeader(path.Dir(copiesName), isOther, func(_ string, header Header, _ bool) { isUsed = isUsed || header.Format >= Compact })
	return isUsed, err
}

// eachHeader visits the YAML files below one of the store's folders, and the links to such files.
func (s Store) eachHeader(folder string, skip func(name string) bool, visit func(name string, header Header, isLink bool)) error {
	return fs.WalkDir(os.DirFS(s.Folder), folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return source.PathError(s.Path(name), err)
		case !strings.HasSuffix(name, ".yaml") || skip(name):
			return nil
		}
		if info, err := os.Stat(s.Path(name)); err != nil || !info.Mode().IsRegular() {
			return nil //nolint:nilerr // a link that leads nowhere is no snapshot
		}
		header, err := s.header(name)
		visit(name, header, !entry.Type().IsRegular())
		return err
	})
}

func (s Store) header(name string) (Header, error) {
	file, err := os.Open(s.Path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return Header{}, nil // another update has pruned it
	} else if err != nil {
		return Header{}, source.PathError(s.Path(name), err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, headerBytes))
	if err != nil {
		return Header{}, source.PathError(s.Path(name), err)
	}
	decoded, err := source.Decode(s.Path(name), start)
	if err != nil {
		return Header{}, err
	}
	return ReadHeader(decoded.Text), nil
}

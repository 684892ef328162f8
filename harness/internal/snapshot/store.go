package snapshot

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Store is a snapshots folder. Names within it use forward slashes. Nothing outside it is ever
// written or removed, wherever a name or a symbolic link points.
type Store struct {
	Folder string
	// Checkout is the tree whose symbolic links a stranger may have made. When it is set, Folder itself must
	// not be a link, and no link above it may lead out of that tree.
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

func (s Store) open(create bool) (*os.Root, error) {
	if info, err := os.Lstat(s.Folder); s.Checkout != "" && err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, fmt.Errorf("%s is a symbolic link, so nothing is changed there; use the real folder", filepath.ToSlash(s.Folder))
	}
	below, inside := source.Within(s.Checkout, s.Folder)
	if s.Checkout == "" || !inside {
		if create {
			if err := os.MkdirAll(s.Folder, 0o777); err != nil {
				return nil, err
			}
		}
		return os.OpenRoot(s.Folder)
	}
	checkout, err := os.OpenRoot(s.Checkout)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	if create {
		if err := checkout.MkdirAll(below, 0o777); err != nil {
			return nil, err
		}
	}
	return checkout.OpenRoot(below)
}

func (s Store) within(name string, create bool, act func(root *os.Root) error) error {
	root, err := s.open(create)
	if err == nil {
		err = cmp.Or(act(root), root.Close())
	}
	if err == nil {
		return nil
	}
	if strings.HasSuffix(err.Error(), "path escapes from parent") { // package os does not export this error
		err = errors.New("a symbolic link on the way there is absolute or leads out of its folder, so nothing is changed")
	}
	return source.PathError(s.Path(name), err)
}

const temporaryPattern = ".chartrig-*.tmp"

// Write replaces a file in one step, so that a reader or a crash finds the old content or the new.
func (s Store) Write(name, text string) error {
	// Another update may tidy away the temporary file, or the folder while that is still empty.
	const attempts = 20
	return s.within(name, true, func(root *os.Root) error {
		err := replace(root, name, text)
		for i := 1; i < attempts && errors.Is(err, fs.ErrNotExist); i++ {
			err = replace(root, name, text)
		}
		return err
	})
}

func replace(root *os.Root, name, text string) error {
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(name), strings.Replace(temporaryPattern, "*", rand.Text(), 1))
	file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
		err = root.Rename(temporary, name)
	}
	if err != nil {
		_ = root.Remove(temporary) // the first failure is the one to report
	}
	return err
}

// Tidy removes the temporary files that a killed update has left. They do no harm, so it reports no failure.
func (s Store) Tidy() {
	_ = s.within(".", false, func(root *os.Root) error {
		return fs.WalkDir(root.FS(), ".", func(name string, _ fs.DirEntry, _ error) error {
			if left, _ := path.Match(temporaryPattern, path.Base(name)); left {
				_ = remove(root, name)
			}
			return nil
		})
	})
}

// Respell gives a file, and the folders above it, the letter case of another name. It is for a file system
// on which both names are one file.
func (s Store) Respell(name, wanted string) error {
	return s.within(name, false, func(root *os.Root) error {
		have, want := strings.Split(name, "/"), strings.Split(wanted, "/")
		for i := range want {
			if folder := path.Join(want[:i]...); have[i] != want[i] {
				if err := root.Rename(path.Join(folder, have[i]), path.Join(folder, want[i])); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Remove deletes a file, and the folders that this leaves empty.
func (s Store) Remove(name string) error {
	return s.within(name, false, func(root *os.Root) error { return remove(root, name) })
}

func remove(root *os.Root, name string) error {
	if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for folder := path.Dir(name); folder != "." && root.Remove(folder) == nil; {
		folder = path.Dir(folder)
	}
	return nil
}

// List returns the owner of every file that carries our header in a format that we know, by name.
// It does not open the files that skip accepts.
func (s Store) List(skip func(name string) bool) (map[string]string, error) {
	owners := map[string]string{}
	err := fs.WalkDir(os.DirFS(s.Folder), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return source.PathError(s.Path(name), err)
		case !entry.Type().IsRegular() || !strings.HasSuffix(name, ".yaml") || skip(name):
			return nil
		}
		header, err := s.header(name)
		if header.isKnown() {
			owners[name] = header.Owner
		}
		return err
	})
	return owners, err
}

func (h Header) isKnown() bool { return h.Format > 0 && h.Format <= FormatVersion }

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

package snapshot

import (
	"crypto/rand"
	"errors"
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

func (s Store) within(name string, act func(root *os.Root) error) error {
	root, err := os.OpenRoot(s.Folder)
	if err == nil {
		err = errors.Join(act(root), root.Close())
	}
	if err != nil {
		return source.PathError(s.Path(name), err)
	}
	return nil
}

// Write replaces a file in one step, so that a reader or a crash finds the old content or the new.
func (s Store) Write(name, text string) error {
	if err := os.MkdirAll(s.Folder, 0o777); err != nil {
		return source.PathError(s.Folder, err)
	}
	return s.within(name, func(root *os.Root) error {
		if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
			return err
		}
		temporary := path.Join(path.Dir(name), ".chartrig-"+rand.Text()+".tmp")
		file, err := root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = file.WriteString(text)
		if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
			err = root.Rename(temporary, name)
		}
		if err != nil {
			_ = root.Remove(temporary) // the first failure is the one to report
		}
		return err
	})
}

// Remove deletes a file, and the folders that this leaves empty.
func (s Store) Remove(name string) error {
	return s.within(name, func(root *os.Root) error {
		if err := root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for folder := path.Dir(name); folder != "." && root.Remove(folder) == nil; {
			folder = path.Dir(folder)
		}
		return nil
	})
}

// List returns the owner of every file that carries our header in a format that we know, by name.
// It does not open the files that skip accepts.
func (s Store) List(skip func(name string) bool) (map[string]string, error) {
	owners := map[string]string{}
	folder := os.DirFS(s.Folder)
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return source.PathError(s.Path(name), err)
		case !entry.Type().IsRegular() || !strings.HasSuffix(name, ".yaml") || skip(name):
			return nil
		}
		file, err := folder.Open(name)
		if err != nil {
			return source.PathError(s.Path(name), err)
		}
		start, err := io.ReadAll(io.LimitReader(file, headerBytes))
		if header := ReadHeader(string(start)); header.Format > 0 && header.Format <= FormatVersion {
			owners[name] = header.Owner
		}
		return errors.Join(err, file.Close())
	})
	return owners, err
}

// Package safefile changes files safely: a write is atomic, and no name or symbolic link can lead a change
// out of the folder that it is meant for.
package safefile

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// Write replaces a file atomically, and creates the folders above it.
func Write(file, text string) error {
	return Folder{Path: filepath.Dir(file)}.Write(filepath.Base(file), text)
}

// Replace is Write for a file that exists, and keeps its permissions. It refuses one that is read-only.
func Replace(file, text string) error {
	info, err := os.Stat(file)
	if err == nil && info.Mode().Perm()&0o222 == 0 {
		err = fs.ErrPermission
	}
	if err != nil {
		return source.PathError(file, err)
	}
	if err := Write(file, text); err != nil {
		return err
	}
	return os.Chmod(file, info.Mode().Perm())
}

// AppendLines adds lines to a file, unless it has them. It creates a file that does not exist.
func AppendLines(name, lines string) (isChanged bool, err error) {
	old, err := os.ReadFile(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = Write(name, lines)
		return err == nil, err
	case err != nil || strings.Contains(string(old), lines):
		return false, err
	case len(old) > 0 && old[len(old)-1] != '\n':
		lines = "\n" + lines
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return false, err
	}
	_, err = file.WriteString(lines)
	return true, errors.Join(err, file.Close())
}

// A Folder confines changes to the files below it. Names within it use forward slashes.
type Folder struct {
	Path string
	// Checkout is a tree whose symbolic links a stranger may have made. When it is set, Path itself must
	// not be a link, and no link above it may lead out of that tree.
	Checkout string
}

func (f Folder) open(create bool) (*os.Root, error) {
	if info, err := os.Lstat(f.Path); f.Checkout != "" && err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return nil, fmt.Errorf("%s is a symbolic link, so nothing is changed there; use the real folder", filepath.ToSlash(f.Path))
	}
	below, inside := source.Within(f.Checkout, f.Path)
	if f.Checkout == "" || !inside {
		if create {
			if err := os.MkdirAll(f.Path, 0o777); err != nil {
				return nil, err
			}
		}
		return os.OpenRoot(f.Path)
	}
	checkout, err := os.OpenRoot(f.Checkout)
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

// within opens the folder for one action, and names the file in any error.
func (f Folder) within(name string, create bool, act func(root *os.Root) error) error {
	root, err := f.open(create)
	if err == nil {
		err = cmp.Or(act(root), root.Close())
	}
	if err == nil {
		return nil
	}
	if strings.HasSuffix(err.Error(), "path escapes from parent") { // package os does not export this error
		err = errors.New("a symbolic link on the way there is absolute or leads out of its folder, so nothing is changed")
	}
	return source.PathError(filepath.Join(f.Path, filepath.FromSlash(name)), err)
}

const temporaryPattern = ".chartrig-*.tmp"

// Write replaces a file atomically, so that a reader or a crash finds the old content or the new.
func (f Folder) Write(name, text string) error {
	// Another update may tidy away the temporary file, or the folder while that is still empty. MkdirAll reports
	// that a folder exists if it goes just after it was found.
	const attempts = 20
	return f.within(name, true, func(root *os.Root) error {
		err := replace(root, name, text)
		for i := 1; i < attempts && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist)); i++ {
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
func (f Folder) Tidy() {
	_ = f.within(".", false, func(root *os.Root) error {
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
func (f Folder) Respell(name, wanted string) error {
	return f.within(name, false, func(root *os.Root) error {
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
func (f Folder) Remove(name string) error {
	return f.within(name, false, func(root *os.Root) error { return remove(root, name) })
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

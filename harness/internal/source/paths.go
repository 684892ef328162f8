package source

import (
	"os"
	"path/filepath"
)

// Relative returns the way from one path to another, with forward slashes.
func Relative(from, to string) string {
	relative, err := filepath.Rel(Absolute(from), Absolute(to))
	if err != nil {
		return filepath.ToSlash(Absolute(to)) // on another drive
	}
	return filepath.ToSlash(relative)
}

// Within returns a path relative to a folder, and whether it is that folder or lies inside.
func Within(folder, path string) (string, bool) {
	relative := Relative(folder, path)
	return relative, filepath.IsLocal(relative)
}

// Absolute is filepath.Abs, which fails only when the working folder is gone.
func Absolute(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// FindAbove returns the nearest folder, from this one upwards, that passes a test. It is relative if
// the start is.
func FindAbove(folder string, test func(string) bool) (string, bool) {
	for ; !test(folder); folder = filepath.Join(folder, "..") {
		if absolute := Absolute(folder); filepath.Dir(absolute) == absolute {
			return "", false
		}
	}
	return folder, true
}

// RepositoryOf returns the root of the Git repository that holds a path.
func RepositoryOf(path string) (string, bool) {
	return FindAbove(path, func(folder string) bool {
		_, err := os.Stat(filepath.Join(folder, ".git"))
		return err == nil
	})
}

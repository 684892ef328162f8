package source

import (
	"os"
	"path/filepath"
	"strings"
)

// Relative returns the way from one path to another, with forward slashes.
func Relative(from, to string) string {
	if !filepath.IsLocal(from) || !filepath.IsLocal(to) { // otherwise the working folder makes no difference
		from, to = Absolute(from), Absolute(to)
	}
	relative, err := filepath.Rel(from, to)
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

// longestChain ends a loop of links. No system follows a longer chain.
const longestChain = 255

// Follow returns where a path leads, and the symbolic links on the way. All are absolute, and lead through no
// link. Unlike filepath.EvalSymlinks, it also tells where a missing file would be.
func Follow(path string) (target string, links []string) {
	var rest []string
	prepend := func(path string) {
		if filepath.IsAbs(path) {
			volume := filepath.VolumeName(path)
			target, path = volume+string(filepath.Separator), path[len(volume):]
		}
		rest = append(strings.Split(filepath.ToSlash(path), "/"), rest...)
	}
	prepend(path)
	if target == "" {
		prepend(Absolute("."))
	}
	for len(rest) > 0 {
		next := filepath.Join(target, rest[0])
		rest = rest[1:]
		text, err := os.Readlink(next)
		if err != nil || len(links) == longestChain {
			target = next
			continue
		}
		links = append(links, next)
		prepend(text)
	}
	return target, links
}

// RealPath is where a path leads, whether or not anything is there.
func RealPath(path string) string {
	target, _ := Follow(path)
	return target
}

// SameFile reports whether two paths lead to one file or folder that exists.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

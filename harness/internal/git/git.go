// Package git asks Git about earlier states of a repository. It never changes the checkout or the index.
package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// A Repository is a Git working tree.
type Repository struct {
	// Root is absolute, and spelt through the same symbolic links as the path that led to it.
	Root string
}

// Find returns the repository that holds a path.
func Find(path string) (Repository, bool) {
	root, found := source.RepositoryOf(source.Absolute(path))
	return Repository{root}, found
}

// Containing returns the one repository that holds all the paths. Its root leads through no symbolic link.
func Containing(ctx context.Context, paths []string) (Repository, error) {
	var first Repository
	for _, path := range paths {
		r, found := Find(path)
		if !found {
			r, found = Find(source.RealPath(path))
		}
		if !found {
			return r, fmt.Errorf("%s is in no Git repository", path)
		}
		r = Repository{source.RealPath(r.Root)}.seenFromHere(ctx)
		if first = cmp.Or(first, r); r != first {
			return r, fmt.Errorf("%s and %s are in different Git repositories", paths[0], path)
		}
	}
	return first, nil
}

// seenFromHere gives, for a submodule, the nearest repository around it that holds the working folder. A ref
// means what it does to Git there, although the submodule may have one of that name too.
func (r Repository) seenFromHere(ctx context.Context) Repository {
	here := source.RealPath(".")
	for above := r; ; {
		if _, inside := source.Within(above.Root, here); inside {
			return above
		}
		root, _ := above.git(ctx, nil, "rev-parse", "--show-superproject-working-tree") // the next command reports a failure
		if root == "" {
			return r
		}
		above = Repository{source.RealPath(strings.TrimSuffix(root, "\n"))}
	}
}

// Name returns a path's name in the repository, and whether it has one. It resolves the links that lead into
// the repository, and keeps those inside it, which another commit may have otherwise.
func (r Repository) Name(path string) (name string, inside bool) {
	path = source.Absolute(path)
	for above := path; above != filepath.Dir(above); above = filepath.Dir(above) {
		if start, within := source.Within(r.Root, source.RealPath(above)); within {
			name, inside = filepath.Join(start, source.Relative(above, path)), true
		}
	}
	return name, inside
}

// hookVariables are set while Git runs a hook, and would point every command at the hook's repository.
var hookVariables = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"}

func (r Repository) git(ctx context.Context, environment []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...)
	command.Dir = r.Root
	command.Env = slices.Concat(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(hookVariables, name)
	}), environment, []string{"GIT_OPTIONAL_LOCKS=0"})
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("git: %s", cmp.Or(strings.TrimSpace(complaint.String()), err.Error())))
	}
	return string(output), nil
}

func (r Repository) commit(ctx context.Context, ref string) (string, error) {
	id, err := r.git(ctx, nil, "rev-parse", "--verify", "--end-of-options", ref+"^{commit}")
	if err != nil {
		return "", fmt.Errorf("cannot find the commit %q in %s; a shallow clone must fetch it first (%w)", ref, r.Root, err)
	}
	return strings.TrimSpace(id), nil
}

// records runs a command that ends each record with a zero byte.
func (r Repository) records(ctx context.Context, environment []string, args ...string) ([]string, error) {
	output, err := r.git(ctx, environment, args...)
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 }), err
}

// Git's modes of the entries that are no plain files.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// An entry is a file, a link or a submodule of a commit.
type entry struct{ mode, id, name string }

func (r Repository) entries(ctx context.Context, environment []string, commit string) ([]entry, error) {
	records, err := r.records(ctx, environment, "ls-tree", "-r", "-z", "--full-tree", commit)
	entries := make([]entry, len(records))
	for i, record := range records {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // mode, type and id
		entries[i] = entry{fields[0], fields[2], name}
	}
	return entries, err
}

func isCheckedOut(submodule string) bool {
	_, err := os.Lstat(filepath.Join(submodule, ".git"))
	return err == nil
}

// RemoteURLs lists the addresses of the repository's remotes.
func (r Repository) RemoteURLs(ctx context.Context) (urls []string) {
	entries, _ := r.records(ctx, nil, "config", "-z", "--get-regexp", `^remote\..*\.url$`) // Git fails where there is none
	for _, entry := range entries {
		_, url, _ := strings.Cut(entry, "\n")
		urls = append(urls, url)
	}
	return urls
}

// Package history asks Git about earlier states of a repository. It never changes the checkout or the index.
package history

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

// Holding returns the one repository that holds all the paths.
func Holding(paths []string) (Repository, error) {
	var first Repository
	for _, path := range paths {
		r, found := Find(path)
		if !found {
			return r, fmt.Errorf("%s is in no Git repository", path)
		}
		if first = cmp.Or(first, r); r != first {
			return r, fmt.Errorf("%s and %s are in different Git repositories", paths[0], path)
		}
	}
	return first, nil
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

// Export writes the files of a commit into a scratch folder, and returns their root. It goes through an
// index of its own, since `git archive` leaves out what .gitattributes marks as export-ignore.
func (r Repository) Export(ctx context.Context, ref, scratch string) (string, error) {
	id, err := r.commit(ctx, ref)
	if err != nil {
		return "", err
	}
	root := filepath.Join(scratch, "tree", filepath.Base(r.Root))
	index := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	plain := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.longpaths=true"}
	for _, step := range [][]string{{"read-tree", id}, {"checkout-index", "--all", "--prefix=" + filepath.ToSlash(root) + "/"}} {
		if _, err := r.git(ctx, index, slices.Concat(plain, step)...); err != nil {
			return "", err
		}
	}
	// The marker makes searches for configs stop where they stop in the checkout.
	return root, os.MkdirAll(filepath.Join(root, ".git"), 0o777)
}

// ChangedSince lists the absolute paths that differ between the working tree and the commit where it
// parted from a ref, and apart from them the files that Git neither knows nor ignores.
func (r Repository) ChangedSince(ctx context.Context, ref string) (changed, untracked []string, err error) {
	id, err := r.commit(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	fork, err := r.git(ctx, nil, "merge-base", id, "HEAD")
	if err != nil {
		return nil, nil, fmt.Errorf("%s and HEAD share no commit; a shallow clone must fetch more history (%w)", ref, err)
	}
	if changed, err = r.paths(ctx, "diff", "--name-only", "--no-renames", "-z", strings.TrimSpace(fork), "--"); err != nil {
		return nil, nil, err
	}
	untracked, err = r.paths(ctx, "ls-files", "--others", "--exclude-standard", "-z")
	return changed, untracked, err
}

func (r Repository) paths(ctx context.Context, question ...string) (paths []string, err error) {
	names, err := r.git(ctx, nil, question...)
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == 0 }) {
		paths = append(paths, filepath.Join(r.Root, name))
	}
	return paths, err
}

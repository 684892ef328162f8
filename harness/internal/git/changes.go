package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// Changes say how a working tree and its submodules differ from a commit. Their paths are absolute.
type Changes struct {
	// Changed holds both names of a renamed file. A submodule that cannot be compared file by file is there as a whole.
	Changed []string
	// Tracked holds the files and links in which Git would notice a change.
	Tracked map[string]bool
	// WasLink holds the symbolic links of the commit.
	WasLink map[string]bool
}

// ChangedSince compares the working tree with the commit where it parted from a ref.
func (r Repository) ChangedSince(ctx context.Context, ref string) (*Changes, error) {
	id, err := r.commit(ctx, ref)
	if err != nil {
		return nil, err
	}
	fork, err := r.git(ctx, nil, "merge-base", id, "HEAD")
	if err != nil {
		return nil, fmt.Errorf("%s and HEAD share no commit; a shallow clone must fetch more history (%w)", ref, err)
	}
	changes := &Changes{Tracked: map[string]bool{}, WasLink: map[string]bool{}}
	return changes, changes.add(ctx, r, strings.TrimSpace(fork))
}

// add compares submodules itself, since a repository's settings can make Git pass over them.
func (c *Changes) add(ctx context.Context, r Repository, commit string) error {
	names, err := r.records(ctx, nil, "diff", "--name-only", "--no-renames", "--ignore-submodules=all", "-z", commit, "--")
	if err != nil {
		return err
	}
	for _, name := range names {
		c.Changed = append(c.Changed, filepath.Join(r.Root, name))
	}
	entries, err := r.entries(ctx, nil, commit)
	if err != nil {
		return err
	}
	recorded := map[string]string{}
	for _, e := range entries {
		switch e.mode {
		case submoduleMode:
			recorded[filepath.Join(r.Root, e.name)] = e.id
		case linkMode:
			c.WasLink[filepath.Join(r.Root, e.name)] = true
		}
	}
	index, err := r.records(ctx, nil, "ls-files", "--stage", "-v", "-z")
	if err != nil {
		return err
	}
	for _, record := range index {
		head, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(head) // tag, mode, id and stage
		path := filepath.Join(r.Root, name)
		if fields[1] != submoduleMode {
			c.Tracked[path] = fields[0] == "H" // the other tags include assume-unchanged and skip-worktree
			continue
		}
		same := recorded[path] == fields[2]
		if isCheckedOut(path) {
			same = recorded[path] != "" && c.add(ctx, Repository{path}, recorded[path]) == nil
		}
		if !same {
			c.Changed = append(c.Changed, path)
		}
		delete(recorded, path)
	}
	for path := range recorded {
		c.Changed = append(c.Changed, path)
	}
	return ctx.Err()
}

// Tracked holds the absolute paths of the files that the repository and its submodules have in their indexes.
func (r Repository) Tracked(ctx context.Context) (map[string]bool, error) {
	names, err := r.records(ctx, nil, "ls-files", "--recurse-submodules", "-z")
	tracked := map[string]bool{}
	for _, name := range names {
		tracked[filepath.Join(r.Root, name)] = true
	}
	return tracked, err
}

// Ignored lists the files below a folder that Git ignores, by their names from there.
func Ignored(ctx context.Context, folder string) ([]string, error) {
	return Repository{folder}.records(ctx, nil, "ls-files", "--others", "--ignored", "--exclude-standard", "-z")
}

// IsIgnored reports whether Git ignores a file, which need not exist. A tracked one is never ignored. The path
// leads through no link. It is false outside a repository, and where Git gives no answer.
func IsIgnored(ctx context.Context, path string) bool {
	r, found := Find(path)
	if !found {
		return false
	}
	_, err := r.git(ctx, nil, "check-ignore", "--quiet", "--", "./"+source.Relative(r.Root, path))
	return err == nil
}

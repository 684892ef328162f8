package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// An Export is the files of a commit and of its submodules, in a scratch folder. Its paths are absolute, and
// lead through no symbolic link.
type Export struct {
	Commit string
	// Root stands for the repository's root. It lies as deep below Top as that does in its file system, so
	// a relative path that leaves the repository stays in the scratch folder.
	Root, Top string
	// Absent lists the submodules whose recorded commit this clone lacks.
	Absent []Submodule
	// Copied lists the copies from the working tree that may differ from what the commit had beside it.
	Copied []string

	working Repository
	scratch string
}

// A Submodule is one that a commit records. Its name is a path from the repository's root.
type Submodule struct{ Name, Commit string }

// Export writes the files of a ref into an empty scratch folder.
func (r Repository) Export(ctx context.Context, ref, scratch string) (*Export, error) {
	id, err := r.commit(ctx, ref)
	if err != nil {
		return nil, err
	}
	gitDir, err := r.git(ctx, nil, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	e := &Export{Commit: id, working: r, scratch: source.RealPath(scratch)}
	e.Top = filepath.Join(e.scratch, "tree")
	e.Root = e.belowTop(r.Root)
	return e, e.write(ctx, strings.TrimSpace(gitDir), id, ".", r.Root)
}

func (e *Export) belowTop(path string) string {
	return filepath.Join(e.Top, path[len(filepath.VolumeName(path)):])
}

// BasePath returns the place in the export of a path of the working tree, or of one beside it.
func (e *Export) BasePath(path string) string {
	if name, inside := e.working.Name(path); inside {
		return filepath.Join(e.Root, name)
	}
	return e.belowTop(source.Absolute(path))
}

// WorkingPath is the reverse of BasePath.
func (e *Export) WorkingPath(path string) string {
	return filepath.Join(e.working.Root, source.Relative(e.Root, path))
}

// write exports one repository to a folder of the export. It goes through an index of its own, since
// `git archive` leaves out what .gitattributes marks as export-ignore.
func (e *Export) write(ctx context.Context, gitDir, commit, folder, workTree string) error {
	r, target := Repository{workTree}, filepath.Join(e.Root, folder)
	// The marker makes searches for configs stop where they stop in the checkout.
	if err := os.MkdirAll(filepath.Join(target, ".git"), 0o777); err != nil {
		return err
	}
	environment := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + workTree, "GIT_INDEX_FILE=" + filepath.Join(e.scratch, "index")}
	plain := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false", "-c", "core.longpaths=true"}
	for _, step := range [][]string{{"read-tree", commit}, {"checkout-index", "--all", "--prefix=" + filepath.ToSlash(target) + "/"}} {
		if _, err := r.git(ctx, environment, slices.Concat(plain, step)...); err != nil {
			return err
		}
	}
	entries, err := r.entries(ctx, environment, commit)
	if err != nil {
		return err
	}
	for _, each := range entries {
		name := filepath.Join(folder, each.name)
		switch each.mode {
		case linkMode:
			err = e.retarget(filepath.Join(e.Root, name))
		case submoduleMode:
			gitDirs := append(r.submoduleGitDirs(ctx, environment, commit, each.name), filepath.Join(e.working.Root, name, ".git"))
			err = e.writeSubmodule(ctx, Submodule{filepath.ToSlash(name), each.id}, gitDirs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// submoduleGitDirs lists where Git keeps a submodule, also after it was moved or removed.
func (r Repository) submoduleGitDirs(ctx context.Context, environment []string, commit, path string) []string {
	records, _ := r.records(ctx, environment, "config", "-z", "--blob", commit+":.gitmodules", "--list") // a commit may lack the file
	var gitDirs []string
	for _, record := range records {
		key, named := strings.CutSuffix(record, ".path\n"+path)
		name := strings.TrimPrefix(key, "submodule.")
		if !named || !filepath.IsLocal(name) {
			continue
		}
		for _, kind := range []string{"--absolute-git-dir", "--git-common-dir"} { // they differ in a linked worktree
			if gitDir, err := r.git(ctx, environment, "rev-parse", kind); err == nil {
				gitDirs = append(gitDirs, filepath.Join(strings.TrimSpace(gitDir), "modules", name))
			}
		}
	}
	return gitDirs
}

func (e *Export) writeSubmodule(ctx context.Context, s Submodule, gitDirs []string) error {
	target := filepath.Join(e.Root, s.Name)
	for _, gitDir := range gitDirs {
		environment := []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + target}
		if _, err := e.working.git(ctx, environment, "cat-file", "-e", s.Commit+"^{commit}"); err == nil {
			return e.write(ctx, gitDir, s.Commit, s.Name, target)
		}
	}
	e.Absent = append(e.Absent, s)
	return ctx.Err()
}

// retarget keeps an absolute link from leading the export back into the working tree.
func (e *Export) retarget(link string) error {
	target, _ := os.Readlink(link) // Git writes a plain file where links are off
	if !filepath.IsAbs(target) {
		return nil
	}
	name, inside := e.working.Name(target)
	if !inside {
		return nil
	}
	if err := os.Remove(link); err != nil {
		return err
	}
	return os.Symlink(filepath.Join(e.Root, name), link)
}

// CheckSubmodule returns an error if a path of the export lies in an absent submodule.
func (e *Export) CheckSubmodule(path string) error {
	for _, s := range e.Absent {
		if _, inside := source.Within(filepath.Join(e.Root, s.Name), path); inside {
			return s
		}
	}
	return nil
}

func (s Submodule) Error() string {
	return fmt.Sprintf("the submodule %s is at the commit %s, which this clone lacks", s.Name, s.Commit)
}

// Copy puts a file of the working tree where the export has none. It writes nothing outside the export,
// wherever a link leads.
func (e *Export) Copy(target, path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	top, err := os.OpenRoot(e.Top)
	if err != nil {
		return err
	}
	defer top.Close()
	name := source.Relative(e.Top, target)
	if err := top.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	file, err := top.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Close())
}

// IsEmptyFolder is true of a submodule that is not checked out.
func IsEmptyFolder(path string) bool {
	info, err := os.Lstat(path)
	entries, _ := os.ReadDir(path) // a file has none
	return err == nil && info.IsDir() && len(entries) == 0
}

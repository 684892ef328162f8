package git_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/source"
)

const missing = "(missing)"

func textOf(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return missing
	}
	must(t, err)
	return string(data)
}

func (c checkout) export(ref string) *git.Export {
	c.t.Helper()
	export, err := c.Export(c.t.Context(), ref, c.t.TempDir())
	must(c.t, err)
	return export
}

func TestAnExportHasTheFilesOfItsCommit(t *testing.T) {
	c := newCheckout(t, "edited", "deleted", "unpublished")
	c.write(".gitattributes", "unpublished export-ignore\n")
	must(t, os.Symlink("edited", c.path("relative")))
	must(t, os.Symlink(c.path("edited"), c.path("absolute")))
	submodule := c.addSubmodule("vendor", "lib")
	c.addSubmodule("dropped", "old")
	c.run("tag", "base")

	c.run("rm", "deleted", "dropped")
	submodule.write("lib", "new")
	submodule.commit()
	c.write("edited", "committed")
	c.commit()
	c.write("edited", "new")
	c.write("staged", "new")
	c.run("add", "staged")
	status, index := c.run("status", "--porcelain"), textOf(t, c.path(".git/index"))

	export := c.export("base")
	for _, row := range []struct{ name, file, want string }{
		{"an edited file", "edited", "edited"},
		{"a deleted file", "deleted", "deleted"},
		{"a new file", "staged", missing},
		{"a file that git archive leaves out", "unpublished", "unpublished"},
		{"a relative link", "relative", "edited"},
		{"an absolute link into the repository", "absolute", "edited"},
		{"a submodule that has moved on", "vendor/lib", "lib"},
		{"a submodule that is gone", "dropped/old", "old"},
	} {
		t.Run(row.name, func(t *testing.T) {
			earlier := export.BasePath(c.path(row.file))
			if got := textOf(t, earlier); got != row.want {
				t.Errorf("got %q, want %q", got, row.want)
			}
			if got := export.WorkingPath(earlier); got != c.path(row.file) {
				t.Errorf("the way back leads to %s", got)
			}
		})
	}
	if textOf(t, c.path(".git/index")) != index || c.run("status", "--porcelain") != status {
		t.Error("the export has changed the index or the checkout")
	}
}

func TestAnExportNamesTheSubmodulesThatItLacks(t *testing.T) {
	origin := newCheckout(t, "app/Chart.yaml")
	commit := origin.addSubmodule("vendor", "lib/Chart.yaml").run("rev-parse", "HEAD")
	clone := checkout{git.Repository{Root: source.RealPath(t.TempDir())}, t}
	clone.run("clone", origin.Root, ".")
	export := clone.export("main")
	if err := export.CheckSubmodule(export.BasePath(clone.path("app"))); err != nil {
		t.Errorf("outside the submodule, got %v", err)
	}
	err := export.CheckSubmodule(export.BasePath(clone.path("vendor/lib")))
	if err == nil || !strings.Contains(err.Error(), "the submodule vendor is at the commit "+commit) {
		t.Errorf("within the submodule, got %v", err)
	}
}

func TestCopyOnlyAddsFilesToTheExport(t *testing.T) {
	c := newCheckout(t, "committed")
	must(t, os.Symlink(t.TempDir(), c.path("outside")))
	c.commit()
	c.write("ignored", "copy")
	export := c.export("main")
	for _, row := range []struct{ name, target, want string }{
		{"into a new folder", "charts/new", "copy"},
		{"beside the repository", "../beside", "copy"},
		{"over a file of the commit", "committed", "committed"},
		{"through a link that leaves the export", "outside/new", missing},
	} {
		t.Run(row.name, func(t *testing.T) {
			target := filepath.Join(export.Root, row.target)
			err := export.Copy(target, c.path("ignored"))
			if got := textOf(t, target); got != row.want || (err == nil) != (row.want == "copy") {
				t.Errorf("got %q and %v, want %q", got, err, row.want)
			}
		})
	}
}

package git_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func (c checkout) changedSince(ref string) []string {
	c.t.Helper()
	changes, err := c.ChangedSince(c.t.Context(), ref)
	must(c.t, err)
	var names []string
	for _, path := range changes.Changed {
		names = append(names, source.Relative(c.Root, path))
	}
	slices.Sort(names)
	return names
}

func TestChangedSince(t *testing.T) {
	for _, row := range []struct {
		name   string
		change func(checkout)
		want   []string
	}{
		{"nothing", func(checkout) {}, nil},
		{"an edit that is not staged", func(c checkout) { c.write("a.yaml", "new") }, []string{"a.yaml"}},
		{"a committed file with an unusual name", func(c checkout) {
			c.write("é b.yaml", "new")
			c.commit()
		}, []string{"é b.yaml"}},
		{"a deleted file", func(c checkout) { c.run("rm", "a.yaml") }, []string{"a.yaml"}},
		{"both names of a renamed file", func(c checkout) { c.run("mv", "a.yaml", "z.yaml") }, []string{"a.yaml", "z.yaml"}},
		{"a later commit on the ref does not count", func(c checkout) {
			c.run("switch", "main")
			c.write("a.yaml", "new")
			c.commit()
			c.run("switch", "feature")
		}, nil},
	} {
		t.Run(row.name, func(t *testing.T) {
			c := newCheckout(t, "a.yaml", "b.yaml")
			c.run("switch", "--create", "feature")
			row.change(c)
			if got := c.changedSince("main"); !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func TestChangedSinceInASubmodule(t *testing.T) {
	for _, row := range []struct {
		name   string
		change func(outer, inner checkout)
		want   []string
	}{
		{"nothing", func(_, _ checkout) {}, nil},
		{"an edit that Git is told to ignore", func(outer, inner checkout) {
			outer.run("config", "submodule.vendor.ignore", "all")
			inner.write("a.yaml", "new")
		}, []string{"vendor/a.yaml"}},
		{"a new commit", func(_, inner checkout) {
			inner.write("b.yaml", "new")
			inner.commit()
		}, []string{"vendor/b.yaml"}},
		{"not checked out, and the same", func(outer, _ checkout) { outer.run("submodule", "deinit", "vendor") }, nil},
		{"not checked out, and at another commit", func(outer, inner checkout) {
			inner.commit()
			outer.run("add", "vendor")
			outer.run("submodule", "deinit", "--force", "vendor")
		}, []string{"vendor"}},
		{"removed", func(outer, _ checkout) { outer.run("rm", "vendor") }, []string{".gitmodules", "vendor"}},
	} {
		t.Run(row.name, func(t *testing.T) {
			outer := newCheckout(t)
			row.change(outer, outer.addSubmodule("vendor", "a.yaml", "b.yaml"))
			if got := outer.changedSince("main"); !slices.Equal(got, row.want) {
				t.Errorf("got %q, want %q", got, row.want)
			}
		})
	}
}

func TestChangesSayWhichFilesGitWatches(t *testing.T) {
	c := newCheckout(t, "plain", "assumed", "skipped")
	must(t, os.Symlink("plain", c.path("link")))
	c.commit()
	c.run("rm", "link")
	c.run("update-index", "--assume-unchanged", "assumed")
	c.run("update-index", "--skip-worktree", "skipped")
	c.write("untracked", "")
	changes, err := c.ChangedSince(t.Context(), "main")
	must(t, err)
	for _, name := range []string{"plain", "assumed", "skipped", "untracked", "link"} {
		tracked, wasLink := changes.Tracked[c.path(name)], changes.WasLink[c.path(name)]
		if tracked != (name == "plain") || wasLink != (name == "link") {
			t.Errorf("%s: tracked: %t, was a link: %t", name, tracked, wasLink)
		}
	}
}

func TestChangedSinceExplainsAnUnusableRef(t *testing.T) {
	c := newCheckout(t, "a.yaml")
	c.run("switch", "--orphan", "unrelated")
	c.commit()
	for _, row := range []struct{ name, ref, want string }{
		{"an unknown ref", "origin/main", `cannot find the commit "origin/main"`},
		{"a ref that looks like an option", "--all", `cannot find the commit "--all"`},
		{"no common history", "main", "main and HEAD share no commit"},
	} {
		t.Run(row.name, func(t *testing.T) {
			if _, err := c.ChangedSince(t.Context(), row.ref); err == nil || !strings.Contains(err.Error(), row.want) {
				t.Errorf("got %v, want %q", err, row.want)
			}
		})
	}
}

func TestIgnoredFiles(t *testing.T) {
	c := newCheckout(t, "app/charts/tracked.tgz")
	c.write(".gitignore", "*.tgz\n")
	for _, name := range []string{"app/charts/built.tgz", "app/new.yaml", "other.tgz"} {
		c.write(name, "")
	}
	if got, err := git.Ignored(t.Context(), c.path("app")); err != nil || !slices.Equal(got, []string{"charts/built.tgz"}) {
		t.Errorf("below app, got %q and %v", got, err)
	}
	for _, row := range []struct {
		name, path string
		want       bool
	}{
		{"an ignored file", c.path("app/charts/built.tgz"), true},
		{"one that is not built yet", c.path("app/charts/missing.tgz"), true},
		{"a tracked file that matches", c.path("app/charts/tracked.tgz"), false},
		{"an untracked file", c.path("app/new.yaml"), false},
		{"no repository", t.TempDir() + "/a.tgz", false},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got := git.IsIgnored(t.Context(), row.path); got != row.want {
				t.Errorf("got %t", got)
			}
		})
	}
}

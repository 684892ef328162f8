package git_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A checkout is a real repository in a temporary folder.
type checkout struct {
	git.Repository
	t *testing.T
}

// newCheckout commits some files on the branch main. Each holds its own name.
func newCheckout(t *testing.T, files ...string) checkout {
	t.Helper()
	// The user's settings, and the variables of a hook that runs these tests, must not reach Git.
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"} {
		t.Setenv(name, "") // restores the variable when the test ends
		must(t, os.Unsetenv(name))
	}
	c := checkout{git.Repository{Root: source.RealPath(t.TempDir())}, t}
	c.run("init", "--initial-branch=main")
	for _, name := range files {
		c.write(name, name)
	}
	c.commit()
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (c checkout) path(name string) string { return filepath.Join(c.Root, name) }

func (c checkout) run(args ...string) string {
	c.t.Helper()
	settings := []string{"-C", c.Root, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"}
	output, err := exec.CommandContext(c.t.Context(), "git", append(settings, args...)...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %s: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (c checkout) write(name, text string) {
	c.t.Helper()
	must(c.t, os.MkdirAll(filepath.Dir(c.path(name)), 0o777))
	must(c.t, os.WriteFile(c.path(name), []byte(text), 0o666))
}

func (c checkout) commit() {
	c.t.Helper()
	c.run("add", "--all")
	c.run("commit", "--allow-empty", "--message=change")
}

// addSubmodule commits a submodule with some files, and returns its checkout.
func (c checkout) addSubmodule(name string, files ...string) checkout {
	c.t.Helper()
	c.run("submodule", "add", newCheckout(c.t, files...).Root, name)
	c.commit()
	return checkout{git.Repository{Root: c.path(name)}, c.t}
}

func TestHolding(t *testing.T) {
	outer := newCheckout(t, "charts/app/Chart.yaml")
	inner := outer.addSubmodule("vendor", "lib/Chart.yaml")
	other := newCheckout(t)
	nowhere := t.TempDir()
	link := filepath.Join(nowhere, "link")
	must(t, os.Symlink(outer.path("charts"), link))
	for _, row := range []struct {
		name, from      string
		paths           []string
		want, wantError string
	}{
		{name: "a relative path", from: outer.path("charts"), paths: []string{"app"}, want: outer.Root},
		{name: "a link into the repository", from: nowhere, paths: []string{link}, want: outer.Root},
		{name: "a submodule from its superproject", from: outer.Root, paths: []string{"vendor/lib", "charts"}, want: outer.Root},
		{name: "a submodule from within", from: inner.Root, paths: []string{"lib"}, want: inner.Root},
		{name: "a submodule from elsewhere", from: nowhere, paths: []string{inner.path("lib")}, want: inner.Root},
		{name: "two repositories", from: nowhere, paths: []string{outer.Root, other.Root}, wantError: "are in different Git repositories"},
		{name: "no repository", from: nowhere, paths: []string{"."}, wantError: "is in no Git repository"},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Chdir(row.from)
			got, err := git.Containing(t.Context(), row.paths)
			switch {
			case row.wantError == "" && (err != nil || got.Root != row.want):
				t.Errorf("got %s and %v, want %s", got.Root, err, row.want)
			case row.wantError != "" && (err == nil || !strings.Contains(err.Error(), row.wantError)):
				t.Errorf("got %v, want %q", err, row.wantError)
			}
		})
	}
}

func TestName(t *testing.T) {
	c := newCheckout(t, "src/app/Chart.yaml")
	outside := t.TempDir()
	must(t, os.Symlink("src", c.path("charts")))
	must(t, os.Symlink(c.Root, filepath.Join(outside, "link")))
	for _, row := range []struct{ name, path, want string }{
		{"a folder", c.path("src/app"), "src/app"},
		{"a missing file", c.path("src/gone.yaml"), "src/gone.yaml"},
		{"a link within the repository is kept", c.path("charts/app"), "charts/app"},
		{"a link into the repository is resolved", filepath.Join(outside, "link/charts/app"), "charts/app"},
		{"a path outside has no name", outside, ""},
	} {
		t.Run(row.name, func(t *testing.T) {
			if got, inside := c.Name(row.path); filepath.ToSlash(got) != row.want || inside != (row.want != "") {
				t.Errorf("got %q and %t, want %q", got, inside, row.want)
			}
		})
	}
}

func TestTheVariablesOfAHookAreNotPassedOn(t *testing.T) {
	c, hooked := newCheckout(t, "ours.yaml"), newCheckout(t, "theirs.yaml")
	t.Setenv("GIT_DIR", hooked.path(".git"))
	t.Setenv("GIT_INDEX_FILE", hooked.path(".git/index"))
	tracked, err := c.Tracked(t.Context())
	if err != nil || len(tracked) != 1 || !tracked[c.path("ours.yaml")] {
		t.Errorf("got %v and %v", tracked, err)
	}
}

func TestAnInterruptionIsReportedAsOne(t *testing.T) {
	c := newCheckout(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := c.ChangedSince(ctx, "main"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// Package packaging_test installs chartrig outside the checkout, in each way that the docs offer.
package packaging_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/internal/tooltest"
)

var run = tooltest.Run

func need(t *testing.T, programs ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds chartrig")
	}
	for _, program := range programs {
		tooltest.Program(t, program)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkout(t *testing.T) string {
	t.Helper()
	folder, err := filepath.Abs("..")
	must(t, err)
	return folder
}

var committer = strings.Fields("-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false")

func commit(t *testing.T, folder string) {
	t.Helper()
	run(t, folder, "git", "add", ".")
	run(t, folder, slices.Concat([]string{"git"}, committer, []string{"commit", "-qm", "all"})...)
}

// sourceRepository holds the checkout as it is now, committed or not.
func sourceRepository(t *testing.T) string {
	t.Helper()
	repository := filepath.Join(t.TempDir(), "chartrig")
	for _, folder := range []string{"cmd", "harness", "internal", "schemas"} {
		must(t, os.CopyFS(filepath.Join(repository, folder), os.DirFS("../"+folder)))
	}
	run(t, "..", "cp", "go.mod", "go.sum", "plugin.yaml", ".pre-commit-hooks.yaml", repository)
	run(t, repository, "git", "init", "-q")
	commit(t, repository)
	return repository
}

// isolateHelm keeps Helm away from the user's plugins, repositories and clusters.
func isolateHelm(t *testing.T) {
	for _, variable := range []string{"HELM_DATA_HOME", "HELM_CACHE_HOME", "HELM_CONFIG_HOME"} {
		t.Setenv(variable, filepath.Join(t.TempDir(), "a user")) // the space must survive in the plugin's command
	}
	t.Setenv("HELM_PLUGINS", filepath.Join(os.Getenv("HELM_DATA_HOME"), "plugins"))
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
}

func charts(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	must(t, os.CopyFS(filepath.Join(folder, "app"), os.DirFS("../charts-under-test/redis-fixed")))
	return folder
}

func mainJob(t *testing.T, command ...string) {
	t.Helper()
	folder := charts(t)
	run(t, folder, append(command, "init")...)
	if output := run(t, folder, append(command, "test")...); !strings.Contains(output, "2 passed, 0 failed") {
		t.Errorf("the test run printed:\n%s", output)
	}
}

// asPlugin installs a source under the helm on PATH, and under the one that HELM4 names.
func asPlugin(t *testing.T, source string) {
	isolateHelm(t) // with one folder for both, the second build finds the first in Go's cache
	for name, helm := range map[string]string{"helm": "helm", "HELM4": os.Getenv("HELM4")} {
		t.Run(name, func(t *testing.T) {
			need(t, helm)
			install := []string{helm, "plugin", "install", source}
			if strings.HasPrefix(run(t, ".", helm, "version", "--short"), "v4") {
				install = append(install, "--verify=false")
			}
			run(t, ".", install...)
			defer run(t, ".", helm, "plugin", "uninstall", "chartrig")
			mainJob(t, helm, "chartrig")

			folder := charts(t)
			must(t, os.WriteFile(filepath.Join(folder, "app/templates/where.yaml"), []byte("where: {{ .Release.Namespace }}"), 0o666))
			if output := run(t, folder, helm, "chartrig", "render", "app", "-n", "edge"); !strings.Contains(output, "where: edge") {
				t.Errorf("-n is lost:\n%s", output)
			}
			dryRunAsPlugin(t, helm)
			// With no snapshot the test fails, and Helm must say so.
			err := exec.CommandContext(t.Context(), helm, "chartrig", "test", folder).Run()
			if exit, _ := errors.AsType[*exec.ExitError](err); exit == nil || exit.ExitCode() != 1 {
				t.Errorf("a failed test gave %v", err)
			}
		})
	}
}

func TestArchive(t *testing.T) {
	need(t, "bash", "tar", "sha256sum")
	// The settings of the running test reuse what it has compiled.
	t.Setenv("CGO_ENABLED", strings.TrimSpace(run(t, ".", "go", "env", "CGO_ENABLED")))
	t.Setenv("GOFLAGS", strings.TrimSpace(run(t, ".", "go", "env", "GOFLAGS")))
	out := t.TempDir()
	run(t, ".", "bash", "release", "v1.2.3", out, runtime.GOOS+"/"+runtime.GOARCH)
	run(t, out, "tar", "-xzf", "chartrig_1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz")
	binary := filepath.Join(out, "chartrig", "bin", "chartrig")
	if version := run(t, out, binary, "--version"); version != "chartrig version v1.2.3\n" {
		t.Errorf("--version printed %q", version)
	}
	mainJob(t, binary)
	asPlugin(t, filepath.Join(out, "chartrig"))
}

func TestGitURL(t *testing.T) {
	need(t, "git", "helm")
	asPlugin(t, "file://"+filepath.ToSlash(sourceRepository(t)))
}

func TestImportFromAnotherModule(t *testing.T) {
	need(t)
	folder := charts(t)
	run(t, checkout(t), "go", "run", "./cmd/chartrig", "init", folder, "--go-test")
	run(t, folder, "go", "work", "init", ".", checkout(t))
	if output := run(t, folder, "go", "test", "-v", "."); !strings.Contains(output, "PASS: TestCharts/app/defaults") {
		t.Errorf("go test printed:\n%s", output)
	}
}

package packaging_test

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/internal/tooltest"
)

// repository holds one chart that has been through init, in a commit.
func repository(t *testing.T, folder string, flags ...string) string {
	t.Helper()
	run(t, folder, "git", "init", "-q")
	run(t, checkout(t), append([]string{"go", "run", "./cmd/chartrig", "init", folder}, flags...)...)
	commit(t, folder)
	return folder
}

func changeImage(t *testing.T, folder string) {
	t.Helper()
	file := filepath.Join(folder, "app/templates/statefulset.yaml")
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, os.WriteFile(file, []byte(strings.Replace(string(text), "image: ", "image: mirror.example.com/", 1)), 0o666))
}

func TestWorkflowOfInit(t *testing.T) {
	need(t, "git", "helm", "jq", "actionlint")
	isolateHelm(t)
	// The subchart comes from a chart repository, and is not in Git.
	served, folder := t.TempDir(), charts(t)
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	run(t, ".", "helm", "package", "../charts-under-test/kafka-fixed", "--version", "1.0.0", "--destination", served)
	run(t, served, "helm", "repo", "index", ".")
	archives, _ := filepath.Glob(filepath.Join(served, "*.tgz"))
	dependency := strings.TrimSuffix(filepath.Base(archives[0]), "-1.0.0.tgz")
	for name, text := range map[string]string{
		"app/Chart.yaml":       "{apiVersion: v2, name: app, version: 1.0.0, appVersion: one, dependencies: [{name: " + dependency + ", version: 1.0.0, repository: '" + server.URL + "'}]}",
		"app/ci/a-values.yaml": "{}", ".gitignore": "*.tgz",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o777))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666))
	}
	run(t, folder, "helm", "dependency", "update", "app")
	workflow := filepath.Join(repository(t, folder, "--workflow"), ".github/workflows/chartrig.yaml")
	run(t, folder, "actionlint", workflow)

	r := &runner{T: t, checkout: func() string {
		clone := t.TempDir()
		run(t, clone, "git", "clone", "-q", folder, ".")
		return clone
	}}
	if failures := r.workflow(workflow, "plan", "test", "report"); len(failures) > 0 {
		t.Errorf("failed: %v", failures)
	}
	r.shows("4 passed, 0 failed", "## chartrig passed")

	changeImage(t, folder)
	commit(t, folder)
	if failures := r.workflow(workflow, "plan", "test", "report"); !maps.Equal(failures, map[string]int{"test": 4, "report": 1}) {
		t.Errorf("failed: %v", failures)
	}
	r.shows("::error title=snapshot,file=app/templates/statefulset.yaml,line=", "mirror.example.com")
}

func TestWorkflowForRenovate(t *testing.T) {
	need(t, "git", "helm", "actionlint")
	isolateHelm(t)
	served, folder, programs := t.TempDir(), t.TempDir(), t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(served)))
	defer server.Close()
	docs, err := os.ReadFile("../docs/gitops.md")
	must(t, err)
	write := func(path, text string) {
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(text), 0o777))
	}
	workflow := filepath.Join(folder, ".github/workflows/releases.yaml")
	write(workflow, regexp.MustCompile("(?m)^name: releases\n[^`]*").FindString(string(docs)))
	write(filepath.Join(programs, "gh"), "#!/bin/sh\nfor last; do :; done\necho \"gh $*\"\ncat \"$last\"\n")
	t.Setenv("PATH", programs+string(filepath.ListSeparator)+os.Getenv("PATH"))
	write(filepath.Join(folder, "chartrig.yaml"), "releases: [app.yaml]")
	run(t, folder, "git", "init", "-q")
	for _, version := range []string{"1.0.0", "2.0.0"} {
		write(filepath.Join(served, "app/Chart.yaml"), "{apiVersion: v2, name: app, version: "+version+"}")
		write(filepath.Join(served, "app/templates/a.yaml"), "{apiVersion: v1, kind: Secret, metadata: {name: a}, type: example.com/v"+version+"}")
		run(t, served, "helm", "package", "app")
		write(filepath.Join(folder, "app.yaml"), "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop}, "+
			"spec: {source: {repoURL: '"+server.URL+"', chart: app, targetRevision: "+version+"}}}")
		commit(t, folder)
	}
	run(t, served, "helm", "repo", "index", ".")
	run(t, folder, "actionlint", workflow)

	r := &runner{T: t, checkout: func() string { return folder }, context: map[string]string{
		"github.event.pull_request.base.sha": "HEAD~1", "github.event.pull_request.number": "7", "github.token": "none",
	}}
	r.job(readDefinition(t, workflow).Jobs["verdict"], nil)
	if _, comment, _ := strings.Cut(r.log, "gh pr comment 7 "); !r.failed || !strings.Contains(comment, "The upgrade fails.\nargocd/shop: app goes from 1.0.0 to 2.0.0") {
		t.Errorf("failed: %v, with the log:\n%s", r.failed, r.log)
	}
}

func TestOwnWorkflows(t *testing.T) {
	need(t, "actionlint", "shellcheck")
	run(t, "..", "actionlint", ".github/workflows/ci.yaml", ".github/workflows/release.yaml")
	r := &runner{T: t, checkout: func() string { return checkout(t) }}
	if failures := r.workflow("../.github/workflows/ci.yaml", "plan", "charts", "report"); len(failures) > 0 || len(r.artifacts) != 3 {
		t.Errorf("failed: %v, with %d artifacts", failures, len(r.artifacts))
	}
	r.shows(" passed, 0 failed", "## chartrig passed")
}

func TestActionWithBase(t *testing.T) {
	need(t, "git")
	folder := repository(t, charts(t))
	changeImage(t, folder)
	r := &runner{T: t, checkout: func() string { return folder }, context: map[string]string{}}
	if r.job(job{Steps: []step{{Uses: "actions/checkout"}, {Uses: "./", With: map[string]any{"path": "app", "base": "HEAD"}}}}, nil); r.failed {
		t.Error("a change alone fails the step")
	}
	r.shows("2 passed", "2 of 2 cases changed since HEAD")
}

func TestPreCommitHook(t *testing.T) {
	need(t, "git")
	preCommit, folder := tooltest.Program(t, "pre-commit"), repository(t, charts(t))
	t.Setenv("PRE_COMMIT_HOME", t.TempDir())
	t.Setenv("GOMODCACHE", strings.TrimSpace(run(t, ".", "go", "env", "GOMODCACHE"))) // the hook has a GOPATH of its own
	source := sourceRepository(t)
	docs, err := os.ReadFile("../docs/ci.md")
	must(t, err)
	config := strings.NewReplacer("https://github.com/chartrig/chartrig", source, "COMMIT", strings.TrimSpace(run(t, source, "git", "rev-parse", "HEAD"))).
		Replace(regexp.MustCompile("(?m)^repos:\n[^`]*").FindString(string(docs)))
	must(t, os.WriteFile(filepath.Join(folder, ".pre-commit-config.yaml"), []byte(config), 0o666))
	run(t, folder, preCommit, "install")
	commit(t, folder)

	changeImage(t, folder)
	process := exec.CommandContext(t.Context(), "git", append(committer, "commit", "-am", "change")...)
	process.Dir = folder
	if output, err := process.CombinedOutput(); err == nil || !strings.Contains(string(output), "differ from their snapshots") {
		t.Errorf("the commit gave %v:\n%s", err, output)
	}

	// In CI the fault is already committed, and nothing differs from HEAD.
	run(t, folder, slices.Concat([]string{"git"}, committer, []string{"commit", "--no-verify", "-am", "change"})...)
	process = exec.CommandContext(t.Context(), preCommit, "run", "--all-files")
	process.Dir = folder
	if output, err := process.CombinedOutput(); err == nil || !strings.Contains(string(output), "differ from their snapshots") {
		t.Errorf("on a clean checkout the hook gave %v:\n%s", err, output)
	}
}

package suite

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// isIgnored reports whether Git's patterns ignore a file, which need not exist. The path leads through no
// link. It is false outside a repository, and where Git gives no answer.
func isIgnored(path string) bool {
	repository, found := source.RepositoryOf(path)
	if !found {
		return false
	}
	command := exec.Command("git", "check-ignore", "--quiet", "--no-index", "--", "./"+source.Relative(repository, path))
	command.Dir = repository
	// A hook has these, and they may name another repository.
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_DIR=") || strings.HasPrefix(entry, "GIT_WORK_TREE=")
	})
	return command.Run() == nil
}

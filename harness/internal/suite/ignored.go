package suite

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/source"
)

// isIgnored reports whether Git ignores a file, which need not exist. A tracked one is never ignored. The path leads through no
// link. It is false outside a repository, and where Git gives no answer.
func isIgnored(path string) bool {
	repository, found := source.RepositoryOf(path)
	if !found {
		return false
	}
	command := exec.Command("git", "check-ignore", "--quiet", "--", "./"+source.Relative(repository, path))
	command.Dir = repository
	// A hook has these, and they may name another repository.
	command.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "GIT_DIR=") || strings.HasPrefix(entry, "GIT_WORK_TREE=") || strings.HasPrefix(entry, "GIT_INDEX_FILE=")
	})
	return command.Run() == nil
}

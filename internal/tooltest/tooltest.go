// Package tooltest finds and runs the programs from elsewhere that some tests need. .ci/tools installs them.
package tooltest

import (
	"os/exec"
	"strings"
	"testing"
)

// Program returns the path of the first of some programs that is installed. With none it skips the test,
// which fails .ci/run.
func Program(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("there is no", strings.Join(names, " or "))
	return ""
}

// Run returns all that a command prints, and ends the test if it fails.
func Run(t *testing.T, folder string, command ...string) string {
	t.Helper()
	process := exec.CommandContext(t.Context(), command[0], command[1:]...)
	process.Dir = folder
	output, err := process.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output)
	}
	return string(output)
}

// Package tooltest finds the programs and files from elsewhere that some tests need. A test without one is
// skipped, unless CHARTRIG_TOOLS is set, as .ci/tools does: then it fails.
package tooltest

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

func missing(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CHARTRIG_TOOLS") != "" {
		t.Fatal("there is no", what)
	}
	t.Skip("there is no", what)
}

// Program returns the path of the first of some programs that is installed.
func Program(t *testing.T, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	missing(t, strings.Join(names, " or "))
	return ""
}

// File returns the path that an environment variable holds.
func File(t *testing.T, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if _, err := os.Stat(path); err != nil {
		missing(t, "file in $"+variable)
	}
	return path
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

package cli_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/chartrig/chartrig/harness/internal/testchart"
)

const tutorial = "../../docs/first-hour.md"

// A block of the tutorial is a file, whose first line names it, an edit of one, or a command with all that it prints.
var tutorialBlock = regexp.MustCompile("(?s)```(yaml|diff|console)\n(?:# |--- |\\$ )([^\n]*)\n(.*?)```")

// The tutorial is followed from top to bottom in an empty folder. With -write, the page takes the commands' present output.
func TestTutorial(t *testing.T) {
	page, folder := string(testchart.Must(os.ReadFile(tutorial))), t.TempDir()
	commands := 0
	got := tutorialBlock.ReplaceAllStringFunc(page, func(block string) string {
		parts := tutorialBlock.FindStringSubmatch(block)
		kind, first, text := parts[1], parts[2], parts[3]
		path := filepath.Join(folder, first)
		switch kind {
		case "console":
			commands++
			return "```console\n$ " + first + "\n" + runInTutorial(t, folder, first) + "```"
		case "diff":
			text = applyEdit(t, string(testchart.Must(os.ReadFile(path))), text)
		}
		testchart.WantError(t, os.MkdirAll(filepath.Dir(path), 0o777), "")
		testchart.WantError(t, os.WriteFile(path, []byte(text), 0o666), "")
		return block
	})
	if flag.Lookup("write").Value.String() == "true" {
		testchart.WantError(t, os.WriteFile(tutorial, []byte(got), 0o666), "")
	} else if difference := cmp.Diff(page, got); difference != "" || commands == 0 {
		t.Errorf("the page (-) and what its %d commands print (+); `task generate` rewrites it:\n%s", commands, difference)
	}
}

func runInTutorial(t *testing.T, folder, line string) string {
	command := exec.CommandContext(t.Context(), "sh", "-c", line)
	command.Dir = folder
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "COLUMNS=80", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
	output, _ := command.CombinedOutput() // the output says whether it has failed
	return string(output)
}

// applyEdit replaces the lines that start with - by those that start with +.
func applyEdit(t *testing.T, text, edit string) string {
	var old, updated strings.Builder
	for line := range strings.Lines(edit) {
		if line[0] != '+' {
			old.WriteString(line[1:])
		}
		if line[0] != '-' {
			updated.WriteString(line[1:])
		}
	}
	if !strings.Contains(text, old.String()) {
		t.Fatalf("the file has no %q", &old)
	}
	return strings.Replace(text, old.String(), updated.String(), 1)
}

package cli_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chartrig/chartrig/harness/internal/testchart"
	"github.com/chartrig/chartrig/internal/tooltest"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n\\$ chartrig (.*?)\n(.*?)```")
	localLink    = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

// The commands that the docs show with their output are run, and their links followed.
func TestDocs(t *testing.T) {
	const root = "../.."
	pages, _ := filepath.Glob(root + "/docs/*.md")
	ran := 0
	for _, page := range append(pages, root+"/README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range consoleBlock.FindAllStringSubmatch(string(text), -1) {
			if filepath.Base(page) == filepath.Base(tutorial) { // which has a test of its own
				break
			}
			command := exec.CommandContext(t.Context(), "chartrig", strings.Fields(block[1])...)
			command.Dir, ran = root, ran+1
			if out, _ := command.CombinedOutput(); string(out) != block[2] {
				t.Errorf("%s: chartrig %s prints:\n%s", page, block[1], out)
			}
		}
		for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if ran == 0 {
		t.Error("the docs show no command")
	}
}

func TestTheRuleInTheDocsCompiles(t *testing.T) {
	page := testchart.Must(os.ReadFile("../../docs/internals.md"))
	code := regexp.MustCompile("(?s)```go\n(package rules.*?)```").FindSubmatch(page)[1]
	folder := t.TempDir()
	rule, overlay := filepath.Join(folder, "rule.go"), filepath.Join(folder, "overlay.json")
	replace := fmt.Sprintf(`{"Replace": {"../internal/lint/rules/open_range.go": %q}}`, rule)
	if err := errors.Join(os.WriteFile(rule, code, 0o666), os.WriteFile(overlay, []byte(replace), 0o666)); err != nil {
		t.Fatal(err)
	}
	tooltest.Run(t, ".", "go", "build", "-overlay", overlay, "../internal/lint/rules")
}

package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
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

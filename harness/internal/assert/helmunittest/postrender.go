package helmunittest

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// fileMark stands before each file in the stream, so that the command's output can be cut up again.
const fileMark = "#### file: "

var fileMarks = regexp.MustCompile(`(?m)^` + fileMark + `(.*?)\r?$\n?`)

// postRender pipes the outputs through a command. If that drops the marks, what it writes is merged into one file.
func postRender(ctx context.Context, words []string, outputs []*engine.Output) (changed []*engine.Output, merged bool, err error) {
	var input, complaint strings.Builder
	for _, output := range outputs {
		fmt.Fprintf(&input, "---\n%s%s\n%s\n", fileMark, output.Template.Name, strings.TrimSuffix(output.Text, "\n"))
	}
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	command.Stdin, command.Stderr, command.WaitDelay = strings.NewReader(input.String()), &complaint, time.Second
	written, err := command.Output()
	if err != nil {
		return nil, false, fmt.Errorf("the post-renderer %s failed: %w\n%s", words[0], err, strings.TrimSpace(complaint.String()))
	}
	text := string(written)
	marks := fileMarks.FindAllStringSubmatchIndex(text, -1)
	if marks == nil {
		return []*engine.Output{engine.Verbatim("/post-rendered.yaml", &source.File{Text: text})}, true, nil
	}
	for i, mark := range marks {
		content := text[mark[1]:]
		if i+1 < len(marks) {
			content = strings.TrimSuffix(text[mark[1]:marks[i+1][0]], "---\n")
		}
		if i == 0 {
			content = strings.TrimSuffix(text[:mark[0]], "---\n") + content // documents that the command put first
		}
		changed = append(changed, engine.Verbatim(text[mark[2]:mark[3]], &source.File{Text: content}))
	}
	return changed, false, nil
}

package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// annotations writes the workflow commands of GitHub Actions, one to a line.
func annotations(r *result.Result, options TextOptions) (string, error) {
	data := strings.NewReplacer("%", "%25", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\n", "%0A", ":", "%3A", ",", "%2C")
	commands := map[result.Severity]string{result.Error: "error", result.Warning: "warning", result.Note: "notice"}
	var out strings.Builder
	for _, p := range problems(r, options) {
		fmt.Fprintf(&out, "::%s title=%s", commands[p.severity], property.Replace(Plain(p.rule)))
		if p.file() != "" {
			fmt.Fprintf(&out, ",file=%s,line=%d,col=%d", property.Replace(Plain(fromRoot(options.Root, p.file()))), max(p.at.Line, 1), max(p.at.Column, 1))
		}
		fmt.Fprintf(&out, "::%s\n", data.Replace(Plain(p.message)))
	}
	for _, message := range r.Errors {
		fmt.Fprintf(&out, "::error title=chartrig::%s\n", data.Replace(Plain(message)))
	}
	return out.String() + verdict(r) + "\n", nil
}

// bracketCommand matches what GitHub, Azure Pipelines and TeamCity obey anywhere in a line of a log.
var bracketCommand = regexp.MustCompile(`(##(?:vso|teamcity)?)\[`)

// escapeRunnerCommands keeps a CI runner from taking a line of a log for a command. GitHub also obeys "::" at the start
// of a line, after any indentation.
func escapeRunnerCommands(line string) string {
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return bracketCommand.ReplaceAllString(line, `$1\[`)
}

package run

import (
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/suite"
)

// How each format of report and of coverage begins or ends.
var (
	reportStart = regexp.MustCompile(`^(?:` + strings.Join([]string{
		`\{\s*"version": 1,\s*"status": "(?:passed|failed)",\s*"summary"`,
		`\{\s*"\$schema": "[^"]*sarif[^"]*",(?s:.*)"name": "chartrig"`,
		`<\?xml[^>]*>\s*<(?:testsuites>|testsuites/>|coverage line-rate=)`,
		`<!doctype html>(?s:.*)<title>(?:chartrig passed|chartrig failed|Template coverage)</title>`,
		`## chartrig (?:passed|failed)\r?\n`,
	}, "|") + `)`)
	reportEnd = regexp.MustCompile(`(?:^|\n)(?:\d+ passed, \d+ failed.*|LH:\d+\nend_of_record)\n$`)
)

// isReport tells the files that runs write into a folder of inputs, as they do where the chart is the
// repository's root. It goes by content, since a shard does not know where the others write.
func isReport(file suite.File) bool {
	if file.Name == "" || strings.Contains("/"+file.Name, "/templates/") {
		return false
	}
	opened, err := os.Open(file.Path)
	if err != nil {
		return false
	}
	defer opened.Close()
	const enough = 512
	start, _ := io.ReadAll(io.NewSectionReader(opened, 0, enough)) // what cannot be read is no report
	end, _ := io.ReadAll(io.NewSectionReader(opened, max(file.Info.Size()-enough, 0), enough))
	return reportStart.Match(start) || reportEnd.Match(end)
}

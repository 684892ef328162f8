package report

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// line writes one line, in the colour that its wording calls for.
func (t *text) line(format string, args ...any) {
	color := ""
	if t.Color {
		color = colorOf(fmt.Sprintf(format, args...))
	}
	t.colored(color, format, args...)
}

// Line escapes text from a chart, so that it is one line and no terminal or CI runner reads a command in it.
func Line(raw string) string {
	var line strings.Builder
	for _, r := range raw {
		if r == '\t' || unicode.IsGraphic(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return escapeRunnerCommands(line.String())
}

// The colours of a terminal.
const (
	red    = "\x1b[31m"
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
)

func colorOf(line string) string {
	heading := !strings.HasPrefix(line, " ")
	switch {
	case strings.HasPrefix(line, "    + "):
		return green
	case strings.HasPrefix(line, "    - "), strings.HasPrefix(line, "FAIL "), heading && strings.Contains(": "+line, ": error: "):
		return red
	case heading && strings.Contains(line, ": warning: "):
		return yellow
	}
	return ""
}

// colored writes one line in a colour, or with "" in none.
func (t *text) colored(color, format string, args ...any) {
	line := Line(fmt.Sprintf(format, args...))
	if t.Color && color != "" {
		line = color + line + "\x1b[0m"
	}
	t.WriteString(line + "\n")
}

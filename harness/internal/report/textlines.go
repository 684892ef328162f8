package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
)

// line writes prose, in the colour that its wording calls for.
func (t *text) line(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	t.colored(colorOf(line), "%s", line)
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

// colored writes prose in a colour, or with "" in none. It wraps, and the later lines are indented further.
func (t *text) colored(color, format string, args ...any) {
	for _, line := range Wrap(Line(fmt.Sprintf(format, args...)), t.Width, 2) {
		t.write(color, escapeRunnerCommands(line))
	}
}

// whole writes a line that must not wrap: a command, a row of a table, or a user's data.
func (t *text) whole(format string, args ...any) {
	line := Line(fmt.Sprintf(format, args...))
	t.write(colorOf(line), line)
}

// command writes one after its label or, where the two do not fit, below it.
func (t *text) command(label, command string) {
	if t.Width == 0 || utf8.RuneCountInString(label+command) < t.Width {
		t.whole("%s %s", label, command)
		return
	}
	t.whole("%s", label)
	t.whole("    %s", command)
}

func (t *text) write(color, line string) {
	if t.Color && color != "" {
		line = color + line + "\x1b[0m"
	}
	t.WriteString(line + "\n")
}

var quotedCommand = regexp.MustCompile("`[^`]+`")

// Wrap breaks one line of escaped text at its spaces, but not within `backquotes`. Each later line has the first one's
// indentation and some more. A width of 0 leaves the line whole.
func Wrap(line string, width, hanging int) []string {
	if width == 0 || utf8.RuneCountInString(line) <= width {
		return []string{line}
	}
	const keptSpace = "\ue000" // which Line has escaped wherever it stood
	words := strings.TrimLeft(line, " ")
	indent := line[:len(line)-len(words)]
	words = quotedCommand.ReplaceAllStringFunc(words, func(quoted string) string { return strings.ReplaceAll(quoted, " ", keptSpace) })
	wrapped := wordwrap.WrapString(words, uint(max(width-len(indent)-hanging, 1)))
	lines := strings.Split(strings.ReplaceAll(wrapped, keptSpace, " "), "\n")
	for i := range lines {
		lines[i] = indent + strings.Repeat(" ", min(i, 1)*hanging) + lines[i]
	}
	return lines
}

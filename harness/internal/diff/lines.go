package diff

import (
	"strings"

	"github.com/pmezard/go-difflib/difflib"
)

// FirstChangedLine returns the first line of the new text that differs from the old, from 1.
func FirstChangedLine(before, after string) int {
	old, updated := strings.Split(before, "\n"), strings.Split(strings.TrimSuffix(after, "\n"), "\n")
	line := 0
	for line < len(old) && line < len(updated)-1 && old[line] == updated[line] {
		line++
	}
	return line + 1
}

// Lines compares two texts. Each line of the result starts with "- ", "+ " or, for the one line of
// context on each side of a change, two spaces. A gap is "  …".
func Lines(before, after string) []string {
	split := func(text string) []string {
		if text == "" {
			return nil
		}
		return strings.Split(text, "\n")
	}
	old, updated := split(before), split(after)
	var lines []string
	add := func(sign string, texts []string) {
		for _, text := range texts {
			lines = append(lines, sign+text)
		}
	}
	for i, hunk := range difflib.NewMatcherWithJunk(old, updated, false, nil).GetGroupedOpCodes(1) {
		if i > 0 {
			lines = append(lines, "  …")
		}
		for _, edit := range hunk {
			if edit.Tag == 'e' {
				add("  ", old[edit.I1:edit.I2])
			} else {
				add("- ", old[edit.I1:edit.I2])
				add("+ ", updated[edit.J1:edit.J2])
			}
		}
	}
	return lines
}

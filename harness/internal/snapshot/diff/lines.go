package diff

import "strings"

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
	all := Edits(old, updated)
	for i, edit := range all {
		if i == 0 {
			add("  ", old[max(edit.OldStart-1, 0):edit.OldStart])
		} else if between := old[all[i-1].OldEnd:edit.OldStart]; len(between) > 2 {
			add("  ", []string{between[0], "…", between[len(between)-1]})
		} else {
			add("  ", between)
		}
		add("- ", old[edit.OldStart:edit.OldEnd])
		add("+ ", updated[edit.NewStart:edit.NewEnd])
		if i == len(all)-1 {
			add("  ", old[edit.OldEnd:min(edit.OldEnd+1, len(old))])
		}
	}
	return lines
}

// LineChanges are the numbers of the lines that differ between two texts, from 1.
type LineChanges struct {
	// Replaced are the old lines that have another in their place, and Removed those that have none.
	Replaced, Removed []int
	// Written are the new lines that are added or changed.
	Written []int
}

// ChangedLines compares two texts.
func ChangedLines(before, after string) (changes LineChanges) {
	for _, edit := range Edits(strings.Split(before, "\n"), strings.Split(after, "\n")) {
		for line := edit.NewStart; line < edit.NewEnd; line++ {
			changes.Written = append(changes.Written, line+1)
		}
		for line := edit.OldStart; line < edit.OldEnd; line++ {
			if line-edit.OldStart < edit.NewEnd-edit.NewStart {
				changes.Replaced = append(changes.Replaced, line+1)
			} else {
				changes.Removed = append(changes.Removed, line+1)
			}
		}
	}
	return changes
}

package repair

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A site is how a finding is known across an edit, which may change its path and its wording.
type site struct {
	rule, path string
	line       int
}

func (f *Fault) site() site { return site{f.Rule, f.path, f.Line} }

// lineEdits compares a file's lines before and after a repair.
func (r *Repair) lineEdits(path string) []diff.Edit {
	if r.base[path] == nil {
		return nil
	}
	return r.edits.Get(path, func() []diff.Edit {
		return diff.Edits(strings.Split(r.base[path].Text, "\n"), strings.Split(r.after.texts[path], "\n"))
	})
}

// lineBefore returns the number that a line had before a repair, and whether the repair has written that line.
func (r *Repair) lineBefore(path string, line int) (old int, isWritten bool) {
	old = line
	for _, edit := range r.lineEdits(path) {
		switch {
		case line > edit.NewEnd:
			old = line - edit.NewEnd + edit.OldEnd
		case line > edit.NewStart:
			return min(line-edit.NewStart+edit.OldStart, max(edit.OldEnd, edit.OldStart+1)), true
		}
	}
	return old, false
}

// siteBefore takes a finding from after the repair.
func (r *Repair) siteBefore(f *Fault) site {
	line, _ := r.lineBefore(f.path, f.Line)
	return site{f.Rule, f.path, line}
}

// hasWritten reports whether a finding from after the repair has a place on a line that the repair has written.
func (r *Repair) hasWritten(f *Fault) bool {
	return slices.ContainsFunc(f.placed.Places(), func(at source.Place) bool {
		if at.File == nil {
			return false
		}
		_, isWritten := r.lineBefore(source.RealPath(at.File.Path), at.Line())
		return isWritten
	})
}

// concerns reports whether a finding from before the repair, which may be a mere note, proposes to change a line that the
// repair changes.
func (r *Repair) concerns(f *Fault) bool {
	for _, fix := range f.placed.Fixes {
		for _, proposed := range fix.Edits {
			line := source.Place{File: proposed.File, Offset: proposed.Start}.Line()
			if slices.ContainsFunc(r.lineEdits(source.RealPath(proposed.File.Path)), func(edit diff.Edit) bool {
				return edit.OldStart < line && line <= max(edit.OldEnd, edit.OldStart+1)
			}) {
				return true
			}
		}
	}
	return false
}

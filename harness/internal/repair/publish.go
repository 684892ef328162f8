package repair

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// Files lists the edited files as they were before the repair, by their real paths.
func (r *Repair) Files() map[string]*source.File { return r.base }

// Publish gives repairs of a fault the form that they have in a result.
func Publish(f *Fault, repairs []*Repair) (fixes []result.Fix) {
	for _, r := range repairs {
		fix := result.Fix{Message: strings.Join(uniqueInOrder(r.messages), ". "), Edits: []result.Edit{}}
		showsSecret := false
		for _, path := range slices.Sorted(maps.Keys(r.base)) {
			file, text := r.base[path], r.after.texts[path]
			name := source.Relative(f.in.Chart, file.Path)
			lines := udiff.Lines(file.Text, text)
			unified, _ := udiff.ToUnified(name, name, file.Text, lines, 0) // the edits are its own
			fix.Diff += unified
			for _, edit := range lines {
				fix.Edits = append(fix.Edits, publishEdit(name, narrowed(source.Edit{File: file, Start: edit.Start, End: edit.End, Text: edit.New})))
				showsSecret = showsSecret || f.hasSecret(file, edit.Start, edit.End)
			}
		}
		// An edit with a part hidden would be a wrong one.
		if showsSecret {
			fix.Edits, fix.Diff = []result.Edit{}, ""
		}
		fixes = append(fixes, fix)
	}
	return fixes
}

func uniqueInOrder(texts []string) (unique []string) {
	for _, text := range texts {
		if !slices.Contains(unique, text) {
			unique = append(unique, text)
		}
	}
	return unique
}

// narrowed leaves out the characters at both ends that an edit writes again.
func narrowed(edit source.Edit) source.Edit {
	old, updated := []rune(edit.File.Text[edit.Start:edit.End]), []rune(edit.Text)
	for len(old) > 0 && len(updated) > 0 && old[0] == updated[0] && old[0] != '\r' {
		edit.Start += utf8.RuneLen(old[0])
		old, updated = old[1:], updated[1:]
	}
	for len(old) > 0 && len(updated) > 0 && old[len(old)-1] == updated[len(updated)-1] {
		edit.End -= utf8.RuneLen(old[len(old)-1])
		old, updated = old[:len(old)-1], updated[:len(updated)-1]
	}
	edit.Text = string(updated)
	return edit
}

func publishEdit(name string, edit source.Edit) result.Edit {
	start, end := source.Place{File: edit.File, Offset: edit.Start}, source.Place{File: edit.File, Offset: edit.End}
	return result.Edit{Place: result.Place{File: name, Line: start.Line(), Column: start.Column()}, EndLine: end.Line(), EndColumn: end.Column(), Text: edit.Text}
}

// hasSecret reports whether a report would hide a part of some lines.
func (f *Fault) hasSecret(file *source.File, start, end int) bool {
	for at := (source.Place{File: file, Offset: start}); at.Offset < end; at = at.NextLine() {
		shown := result.Finding{Severity: f.Severity, Object: f.Object, Path: f.Path, Source: at.LineText()}
		if f.secrets.Finding(&shown, at, nil); shown.Source != at.LineText() {
			return true
		}
	}
	return false
}

// Attach gives the fixes of a fault to the findings of a result that have its rule and its place, and count.
func Attach(r *result.Result, f *Fault, fixes []result.Fix) {
	for i := range r.Findings {
		if f.Is(r.Findings[i]) && counts(r.Findings[i]) {
			r.Findings[i].Fixes = fixes
		}
	}
}

// Is reports whether a finding of a result has the fault's rule and place.
func (f *Fault) Is(other result.Finding) bool {
	return other.Chart == f.Chart && other.Rule == f.Rule && other.Place == f.Place
}

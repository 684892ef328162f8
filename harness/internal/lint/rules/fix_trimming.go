package rules

import (
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// repairSyntax proposes to bring back a line break that trimming has taken, or to quote a value.
func repairSyntax(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	if p.Document.Err == nil {
		return nil
	}
	return slices.Concat(keepBreakBefore(f.At.Place), repairGluedLine(p), quoteAction(f.At.Place))
}

// repairSeparator proposes a --- that is missing, or a line of its own for one that is glued.
func repairSeparator(p *lint.TracedPass, f *lint.Finding) []lint.Fix {
	if strings.HasPrefix(f.At.Place.LineText(), "---") {
		return keepBreakBefore(f.At.Place)
	}
	// A helper may serve templates that have their own separators, so the --- goes where it is included.
	start, origin := f.At.Place, p.Origin(p.Offset)
	if count := len(origin.Actions); count > 0 {
		start = origin.Actions[count-1].At
	}
	if start.Line() == 0 || !start.StartsLine() {
		return nil
	}
	return []lint.Fix{{Message: "Start the object with ---", Edits: []source.Edit{start.LineStart().Insert("---\n")}}}
}

// repairGluedLine looks in the faulty line of the output for what starts a line of the template.
func repairGluedLine(p *lint.TracedPass) (fixes []lint.Fix) {
	line := source.Place{File: p.Document.File, Offset: p.Offset}.LineStart()
	end := line.Offset + min(len(line.LineText()), 400)
	for offset := line.Offset; offset < end; offset++ {
		if origin := p.Origin(offset); origin.Literal {
			fixes = append(fixes, keepBreakBefore(origin.At)...)
		}
	}
	for _, print := range p.Prints(line.Offset, end) {
		action, found := print.At.Action()
		switch {
		case !found || print.Start < line.Offset || print.Indenter != "" || !action.StartsLine():
		case action.TrimsLeft:
			fixes = append(fixes, lint.Fix{Message: keepsBreak, Edits: []source.Edit{{File: action.File, Start: action.Offset + len("{{"), End: action.Offset + len("{{-")}}})
		default:
			fixes = append(fixes, keepBreakBefore(action.Place)...)
		}
	}
	return fixes
}

const keepsBreak = "Keep the line break"

// keepBreakBefore takes the dash off the -}} that trims all the way to the first text of a later line.
func keepBreakBefore(at source.Place) []lint.Fix {
	if at.Line() == 0 || at.Offset != at.LineStart().Offset+at.Indent() {
		return nil
	}
	before := strings.TrimRight(at.File.Text[:at.Offset], " \t\r\n")
	if !strings.HasSuffix(before, "-}}") {
		return nil
	}
	return []lint.Fix{{Message: keepsBreak, Edits: []source.Edit{{File: at.File, Start: len(before) - len("-}}"), End: len(before) - len("}}")}}}}
}

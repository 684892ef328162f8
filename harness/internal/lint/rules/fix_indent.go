package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// repairIndent proposes each change of indentation that leaves the fewest faults, the likeliest first.
func repairIndent(p *lint.TracedPass, f *lint.Finding) (fixes []lint.Fix) {
	switch {
	case !f.At.InDocument:
		return repairFragileBlock(f.At.Place)
	case f.Tentative:
		return repairOfSpill(p, *f.Earlier.Offset).fixes(p)
	}
	if p.Document.Err != nil {
		fixes = repairGluedLine(p)
	}
	all := draft{pass: p, file: p.Document.File}.repairs(p.Offset)
	for _, r := range all {
		// Lines that stand as the author typed them are no rival to an action whose width can be wrong.
		if r.faults == all[0].faults && (r.print == nil) == (all[0].print == nil) {
			fixes = append(fixes, r.fixes(p)...)
		}
	}
	return fixes
}

func repairFragileBlock(at source.Place) []lint.Fix {
	action, found := at.Action()
	if !found || !action.StartsLine() {
		return nil
	}
	_, spaces := indenterOf(action)
	fix := reindentAction(action, action.Indent()+spaces, false)
	fix.KeepsData = true
	return []lint.Fix{fix}
}

func (r *repair) fixes(p *lint.TracedPass) []lint.Fix {
	if r.print == nil {
		if r.takesSoundKeysAlong(p) {
			return nil
		}
		return r.shiftLines(p)
	}
	action, found := r.print.At.Action()
	switch {
	case !found || !action.Prints():
		return nil
	case r.foldsLines(p):
		return quoteAction(action.Place)
	}
	return []lint.Fix{reindentAction(action, r.spaces, true)}
}

// movedLines lists the starts of the output's lines that a shift moves, apart from blank ones.
func (r *repair) movedLines(output *source.File) (moved []source.Place) {
	for i, line := range strings.Split(r.text, "\n") {
		if written := output.At(i+1, 1); strings.TrimSpace(line) != "" && strings.TrimSuffix(line, "\r") != written.LineText() {
			moved = append(moved, written)
		}
	}
	return moved
}

// takesSoundKeysAlong reports whether a shift moves more keys of one map than it cures faults. The others were in
// order where they stood, and would mean something else in another map, as a container's resources do in its pod.
func (r *repair) takesSoundKeysAlong(p *lint.TracedPass) bool {
	if p.Document.Err != nil {
		return false
	}
	keys, depth := 0, -1
	for _, written := range r.movedLines(p.Document.File) {
		text := strings.TrimSpace(written.LineText())
		if strings.HasPrefix(text, "#") {
			continue
		}
		if depth < 0 {
			depth = written.Indent()
		}
		keys += penalty(written.Indent() == depth && !strings.HasPrefix(text, "-"), 1)
	}
	// Keys that fill an empty one, which stands right above them, cure that too.
	fillsEmptyKey := r.spaces > 0 && r.progress%problemWeight != 0
	return keys > max(r.progress/problemWeight, 1) && !fillsEmptyKey
}

// foldsLines reports whether the repaired action prints lines of text where YAML joins them into one.
func (r *repair) foldsLines(p *lint.TracedPass) (folds bool) {
	printed := strings.TrimSpace(p.Document.File.Text[r.print.Start:r.print.End])
	words := strings.Join(strings.Fields(printed), " ")
	for _, o := range manifest.Parse(r.text).Objects {
		fieldpath.Walk(o.Data, func(_ fieldpath.Path, value any) bool {
			text, _ := value.(string)
			folds = folds || strings.Contains(strings.Join(strings.Fields(text), " "), words) && strings.Count(text, "\n") < strings.Count(printed, "\n")
			return true
		})
	}
	return folds
}

// An indenter is a call of indent or nindent with a constant width.
type indenter struct{ function, width source.Span }

// indenterOf returns an action's last one, or nil.
func indenterOf(action source.Action) (call *indenter, spaces int) {
	for i := len(action.Tokens) - 2; i >= 0; i-- {
		width, err := strconv.Atoi(action.Tokens[i+1].Text())
		if name := action.Tokens[i].Text(); err == nil && (name == "indent" || name == "nindent") {
			return &indenter{action.Tokens[i], action.Tokens[i+1]}, width
		}
	}
	return nil, 0
}

// reindentAction gives an action's block a depth. The width alone is changed only if mayKeepForm says so.
func reindentAction(action source.Action, spaces int, mayKeepForm bool) lint.Fix {
	call, present := indenterOf(action)
	var edits []source.Edit
	if call == nil {
		edits = append(edits, action.Tokens[len(action.Tokens)-1].After().Insert(fmt.Sprint(" | nindent ", spaces)))
	} else if present != spaces {
		edits = append(edits, call.width.Replace(strconv.Itoa(spaces)))
		if isEven := call.function.Text() == "nindent" || action.Column() == 1 && !action.TrimsLeft; isEven && mayKeepForm {
			return lint.Fix{Message: fmt.Sprintf("Indent the block by %d", spaces), Edits: edits}
		}
	}
	if call != nil && call.function.Text() == "indent" {
		edits = append(edits, call.function.Insert("n"))
	}
	if !action.TrimsLeft {
		edits = append(edits, trimLeft(action))
	}
	return lint.Fix{Message: fmt.Sprintf("Start the block on a new line, with nindent %d", spaces), Edits: edits}
}

func trimLeft(action source.Action) source.Edit {
	inside := source.Place{File: action.File, Offset: action.Offset + len("{{")}
	if inside.Offset == action.Tokens[0].Offset {
		return inside.Insert("- ")
	}
	return inside.Insert("-")
}

// shiftLines moves the template's lines that have written the lines which the repair moves.
func (r *repair) shiftLines(p *lint.TracedPass) []lint.Fix {
	first, last := r.line.Line(), r.line.Line()
	for _, written := range r.movedLines(p.Document.File) {
		last = max(last, lineIn(r.line.File, p.Origin(written.Offset+written.Indent())))
	}
	var edits []source.Edit
	actions := r.line.File.Actions()
	for number := first; number <= last; number++ {
		line := r.line.File.At(number, 1)
		text := source.Place{File: line.File, Offset: line.Offset + line.Indent()}
		shifts := !text.EndsLine()
		for _, action := range actions {
			call, spaces := indenterOf(action)
			if action.Line() == number && call != nil && r.moved > 1 {
				edits = append(edits, call.width.Replace(strconv.Itoa(max(spaces+r.spaces, 0))))
			}
			// The spaces before such an action, and those inside one, do not reach the output.
			isSilent := action.TrimsLeft || action.FillsLine() && (call != nil || !action.Prints())
			shifts = shifts && (action.Offset != text.Offset || !isSilent) && (text.Offset <= action.Offset || text.Offset >= action.End)
		}
		if shifts {
			edits = append(edits, source.Span{Place: line, End: text.Offset}.Replace(strings.Repeat(" ", max(line.Indent()+r.spaces, 0))))
		}
	}
	message := fmt.Sprintf("Indent by %d more %s", r.spaces, spaceNoun(r.spaces))
	if r.spaces < 0 {
		message = fmt.Sprintf("Indent by %d %s less", -r.spaces, spaceNoun(-r.spaces))
	}
	return []lint.Fix{{Message: message, Edits: edits}}
}

// lineIn returns the line of a file that has written a byte, itself or through its actions. It is 0 if there is none.
func lineIn(file *source.File, origin engine.Origin) int {
	if origin.Literal && origin.At.File == file {
		return origin.At.Line()
	}
	for _, action := range origin.Actions {
		if action.At.File == file {
			return action.At.Line()
		}
	}
	return 0
}

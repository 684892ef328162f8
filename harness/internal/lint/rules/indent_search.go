package rules

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A draft is a document's text with the repairs so far. From the offset same on, it is the document's own text,
// moved by shift bytes, so the source map still holds there.
type draft struct {
	pass        *lint.TracedPass
	file        *source.File
	same, shift int
}

func (d draft) after(r *repair) draft {
	_, end := sharedEnds(d.file.Text, r.text)
	grown := len(r.text) - len(d.file.Text)
	return draft{d.pass, &source.File{Text: r.text}, max(len(r.text)-end, d.same+grown), d.shift + grown}
}

// prints has the offsets of the draft.
func (d draft) prints(start, end int) (prints []engine.Print) {
	for _, each := range d.pass.Prints(max(start, d.same)-d.shift, end-d.shift) {
		each.Start, each.End = each.Start+d.shift, each.End+d.shift
		if each.Start >= d.same {
			prints = append(prints, each)
		}
	}
	return prints
}

// leastProgress is what a repair must gain in lines if the text does not parse even then.
const leastProgress = 3

// bestRepair looks at what wrote the finding's line and the line before it. It returns nil if no change of
// their indentation helps.
func bestRepair(p *lint.TracedPass) *repair {
	if r := (draft{pass: p, file: p.Document.File}).bestRepair(p.Offset); r != nil && (r.faults < unparsedWeight || r.progress >= leastProgress) {
		return r
	}
	return nil
}

// A repairedFault is a syntax error, with the repair that gets past it.
type repairedFault struct {
	*repair
	fault *source.Error
}

// repairAll repairs one syntax error after the other. Small steps count only if the text parses in the end.
func repairAll(p *lint.TracedPass) (steps []repairedFault) {
	const mostSteps = 10
	d, fault := draft{pass: p, file: p.Document.File}, p.Document.Err
	for len(steps) < mostSteps {
		r := d.bestRepair(max(fault.At.Offset, 0))
		if r == nil {
			break
		}
		steps = append(steps, repairedFault{r, fault})
		d = d.after(r)
		if fault = manifest.Parse(r.text).Err; fault == nil {
			return steps
		}
	}
	if i := slices.IndexFunc(steps, func(step repairedFault) bool { return step.progress < leastProgress }); i >= 0 {
		return steps[:i]
	}
	return steps
}

// bestRepair returns a repair with the offsets of the document, or nil.
func (d draft) bestRepair(offset int) *repair {
	if all := d.repairs(offset); len(all) > 0 {
		return all[0]
	}
	return nil
}

// repairs lists those that help, the best first.
func (d draft) repairs(offset int) (all []*repair) {
	text, here := d.file.Text, source.Place{File: d.file, Offset: offset}
	start := d.file.At(here.Line(), 1).Offset
	previous := source.Place{File: d.file, Offset: max(len(strings.TrimRight(text[:start], " \r\n"))-1, 0)}
	current := countFaults(text, d.pass.Cluster)

	try := func(candidate repair) {
		candidate.faults = countFaults(candidate.text, d.pass.Cluster)
		candidate.progress = current - candidate.faults
		if candidate.progress > 0 {
			all = append(all, &candidate)
		}
	}
	for _, action := range d.prints(previous.Offset, start+len(here.LineText())) {
		for _, candidate := range d.reindentations(action) {
			// An action on the faulty line is likelier than one before it.
			candidate.cost += penalty(action.End <= start, 10)
			try(candidate)
		}
	}
	for i, line := range []source.Place{here, previous, topOfDeeperLines(here)} {
		line = d.file.At(line.Line(), line.Indent()+1)
		written, isLiteral := d.indentationOf(line)
		if !isLiteral {
			continue
		}
		for _, spaces := range indentsNear(line, line.Indent()) {
			for _, repaired := range shifted(line, spaces-line.Indent()) {
				// The line that is out of step with the rest of the document is the likeliest, and then the smallest edit.
				moved := countChangedLines(text, repaired)
				cost := 100 + penalty(!isInStep(repaired, line.Line()), 50) + min(moved, 20)*2 + i + distance(spaces, line.Indent())
				try(repair{spaces: spaces - line.Indent(), line: written, moved: moved, cost: cost, text: repaired})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *repair) int { return cmp.Or(a.faults-b.faults, a.cost-b.cost) })
	return all
}

// topOfDeeperLines returns the first of the lines directly above a line that are all indented further than it.
func topOfDeeperLines(line source.Place) source.Place {
	top := line
	for number := line.Line() - 1; number >= 1; number-- {
		above := line.File.At(number, 1)
		if strings.TrimSpace(above.LineText()) == "" {
			continue
		}
		if above.Indent() <= line.Indent() {
			break
		}
		top = above
	}
	return top
}

func countChangedLines(before, after string) (count int) {
	changed := strings.Split(after, "\n")
	for i, line := range strings.Split(before, "\n") {
		count += penalty(strings.TrimSpace(line) != "" && line != changed[i], 1)
	}
	return count
}

var firstIndent = regexp.MustCompile(`(?m)^[^\s#-].*:\s*\n( +)\S`)

// isInStep reports whether a line lies as far inside its parent as the document's first block does, or level with its key.
func isInStep(text string, number int) bool {
	file, step := &source.File{Text: text}, 2
	if match := firstIndent.FindStringSubmatch(text); match != nil {
		step = len(match[1])
	}
	indent := file.At(number, 1).Indent()
	for number--; number >= 1; number-- {
		if parent := file.At(number, 1); parent.Indent() < indent && strings.TrimSpace(parent.LineText()) != "" {
			key := len(lineStart.FindString(parent.LineText()))
			return indent == key || indent == key+step
		}
	}
	return indent == 0
}

// reindentations lists the ways to give an action another nindent.
func (d draft) reindentations(action engine.Print) (candidates []repair) {
	text := d.file.Text
	if action.Spaces < 0 || action.Indenter == "" && !d.printsBlock(action) {
		return nil
	}
	intended := action.Spaces
	if action.Indenter == "" {
		intended = action.At.Indent()
	}
	inDocument := action
	inDocument.Start, inDocument.End = action.Start-d.shift, action.End-d.shift
	for _, spaces := range indentsNear(source.Place{File: d.file, Offset: action.Start}, action.Around+intended) {
		if spaces -= action.Around; spaces >= 0 {
			// An action that asks for indentation is likelier than one that does not.
			cost := distance(spaces, intended) + penalty(action.Indenter == "", 5)
			candidates = append(candidates, repair{print: &inDocument, spaces: spaces, cost: cost, text: reindented(text, action, spaces)})
		}
	}
	return candidates
}

func (d draft) printsBlock(action engine.Print) bool {
	return strings.Contains(d.file.Text[action.Start:action.End], "\n") || strings.Contains(action.Text, "toYaml")
}

// indentationOf returns the template's line whose own spaces indent a line of the draft, if there is one. That line
// may start with an action, as in {{ $key }}: value.
func (d draft) indentationOf(line source.Place) (written source.Place, isLiteral bool) {
	if line.Offset < d.same {
		return written, false
	}
	if origin := d.pass.Origin(line.Offset - d.shift); origin.Literal || line.Indent() == 0 {
		return origin.At, origin.Literal
	}
	space := d.pass.Origin(line.Offset - d.shift - 1)
	startsBlock := func(action engine.Print) bool { return action.Start == line.Offset && d.printsBlock(action) }
	if !space.Literal || space.At.Column() != space.At.Indent() || slices.ContainsFunc(d.prints(line.Offset, line.Offset+1), startsBlock) {
		return written, false
	}
	return source.Place{File: space.At.File, Offset: space.At.Offset + 1}, true
}

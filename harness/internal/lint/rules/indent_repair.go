package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/lint"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A repair is a change of indentation that makes a document better. Advice on indentation is never a
// guess: each candidate is applied to the output, which is then parsed and validated again.
type repair struct {
	// print is the action to give "nindent spaces". Without one, literal lines move by that many spaces.
	print  *engine.Print
	spaces int
	line   source.Place // the first literal line, in the template
	moved  int          // counts the lines that move
	faults int          // that remain
	cost   int          // among equally good repairs, the cheapest wins
	text   string       // the whole document, repaired
	// progress counts the lines by which the repair puts off a syntax error, if one remains.
	progress int
}

// Faults are weighed so that parsing counts before validity, and validity before tidiness.
const (
	unparsedWeight = 1 << 20
	problemWeight  = 16
)

// countFaults scores a document's text. One that does not parse scores better the later it breaks.
func countFaults(text string, cluster schema.Cluster) int {
	d := manifest.Parse(text)
	if d.Err != nil {
		return unparsedWeight + strings.Count(text[max(d.Err.At.Offset, 0):], "\n")
	}
	faults := 0
	if len(d.Objects) == 0 || d.RepeatsKeys {
		faults += problemWeight
	}
	for _, o := range d.Objects {
		problems, _ := cluster.Kind(o.Type()).Check(o.Data)
		faults += problemWeight * len(problems)
		fieldpath.Walk(o.Data, func(path fieldpath.Path, value any) bool {
			if value == nil || value == "" {
				faults++
			} else if text, isText := value.(string); isText && path.Last().IsIndex {
				faults += strings.Count(text, " - ")
			}
			return true
		})
	}
	return faults
}

func distance(a, b int) int { return max(a-b, b-a) }

func penalty(applies bool, amount int) int {
	if applies {
		return amount
	}
	return 0
}

var lineStart = regexp.MustCompile(`^ *(?:- +)*`)

// indentsNear lists the indentations that could be right at a place: those of the blocks that are open
// there, one level deeper, and the one that was asked for.
func indentsNear(at source.Place, asked int) []int {
	indents := []int{asked}
	open := len(at.File.Text)
	for line := at.Line(); line >= 1 && open > 0; line-- {
		start := at.File.At(line, 1)
		if text := start.LineText(); start.Indent() < open && strings.TrimSpace(text) != "" {
			key := len(lineStart.FindString(text))
			indents = append(indents, start.Indent(), key, key+2)
			if line < at.Line() {
				open = start.Indent()
			}
		}
	}
	slices.Sort(indents)
	return slices.Compact(indents)
}

// reindented is the text as it would be if the action were {{- … | nindent spaces }}.
func reindented(text string, action engine.Print, spaces int) string {
	lines := strings.Split(text[action.Start:action.End], "\n")
	for i, line := range lines {
		padding := action.Spaces + penalty(i > 0, action.Around)
		lines[i] = strings.Repeat(" ", action.Around+spaces) + line[min(padding, len(line)-len(strings.TrimLeft(line, " "))):]
	}
	if action.Indenter == "nindent" {
		lines = lines[1:]
	}
	return strings.TrimRight(text[:action.Start], " \r\n") + "\n" + strings.Join(lines, "\n") + text[action.End:]
}

// shifted moves a line sideways in three ways: alone, with the lines below it, and with its later siblings too.
func shifted(line source.Place, by int) []string {
	if by == 0 {
		return nil
	}
	var texts []string
	for _, least := range []int{len(line.File.Text), line.Indent() + 1, line.Indent()} {
		lines := strings.Split(line.File.Text, "\n")
		for i := line.Line() - 1; i < len(lines); i++ {
			content := strings.TrimLeft(lines[i], " ")
			indent := len(lines[i]) - len(content)
			if i >= line.Line() && indent < least && strings.TrimSpace(content) != "" {
				break
			}
			lines[i] = strings.Repeat(" ", max(indent+by, 0)) + content
		}
		texts = append(texts, strings.Join(lines, "\n"))
	}
	return slices.Compact(texts)
}

var indenterCall = regexp.MustCompile(` \| n?indent \d+|^n?indent \d+ `)

// explain moves a finding to what must change, and says how.
func (r *repair) explain(p *lint.TracedPass, f *lint.Finding) {
	if r.print == nil {
		p.Move(f, r.line)
		what := "this line"
		if r.moved > 1 {
			what = "this line, and those that belong with it,"
		}
		f.Hint = fmt.Sprintf("Indent %s by %d more %s.", what, r.spaces, spaceNoun(r.spaces))
		if r.spaces < 0 {
			f.Hint = fmt.Sprintf("Indent %s by %d %s less.", what, -r.spaces, spaceNoun(-r.spaces))
		}
		return
	}
	action := r.print
	cause := fmt.Sprintf("This action indents by %d spaces where %d are needed.", action.Spaces, r.spaces)
	switch {
	case action.Indenter == "":
		cause = "This action prints a block without indenting it."
	case isUneven(p, *action):
		cause = "indent starts no new line, so the block's first line lands behind what is already there."
	}
	p.Move(f, action.At)
	f.Cause.TemplateLogic = r.faults < problemWeight // the repair leaves no fault
	first := p.Origin(action.End - len(strings.TrimLeft(p.Document.File.Text[action.Start:action.End], " \n-")))
	p.RelateOrigins(f, first, first)
	f.Hint = fmt.Sprintf("%s\nWrite {{- %s | nindent %d }}", cause, indenterCall.ReplaceAllString(action.Text, ""), r.spaces)
}

func spaceNoun(count int) string {
	if count == 1 {
		return "space"
	}
	return "spaces"
}

// isUneven reports whether an action's first line starts in another column than its others.
func isUneven(p *lint.TracedPass, action engine.Print) bool {
	return action.Indenter != "nindent" && (source.Place{File: p.Document.File, Offset: action.Start}).Column() != action.Around+1
}

package rules

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/helm/engine"
	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/manifest"
	"github.com/chartrig/chartrig/harness/internal/source"
)

// A repair is a change of indentation that makes a document better. Advice on indentation is never a
// guess: each candidate is applied to the output, which is then parsed and validated again.
type repair struct {
	// print is the action to give "nindent spaces". Without one, literal lines move by that many spaces.
	print  *engine.Print
	spaces int
	line   source.Place // the first literal line, in the document
	faults int          // that remain
	cost   int          // among equally good repairs, the cheapest wins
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

// prints lists the actions that wrote to a stretch of the document, with offsets in the document.
func (s Site) prints(start, end int) []engine.Print {
	prints := s.Output.Prints(s.Start+start, s.Start+end)
	for i := range prints {
		prints[i].Start, prints[i].End = prints[i].Start-s.Start, min(prints[i].End-s.Start, len(s.File.Text)-1)
	}
	return slices.DeleteFunc(prints, func(p engine.Print) bool { return p.Start < 0 || p.Start >= p.End })
}

// bestRepair looks at what wrote the site's line and the line before it. It returns nil if no change of
// their indentation helps.
func bestRepair(site Site, cluster schema.Cluster) *repair {
	text, here := site.File.Text, source.Place{File: site.File, Offset: site.Offset}
	start := site.File.At(here.Line(), 1).Offset
	previous := source.Place{File: site.File, Offset: max(len(strings.TrimRight(text[:start], " \r\n"))-1, 0)}
	current := countFaults(text, cluster)

	var best *repair
	try := func(candidate repair, repaired string) {
		candidate.faults = countFaults(repaired, cluster)
		// Between two texts that do not parse, only getting well past this fault is progress.
		if candidate.faults >= current || candidate.faults >= unparsedWeight && candidate.faults > current-3 {
			return
		}
		if best == nil || cmp.Or(candidate.faults-best.faults, candidate.cost-best.cost) < 0 {
			best = &candidate
		}
	}
	for _, p := range site.prints(previous.Offset, start+len(here.LineText())) {
		if p.Spaces < 0 || p.Indenter == "" && !strings.Contains(text[p.Start:p.End], "\n") && !strings.Contains(p.Text, "toYaml") {
			continue
		}
		intended := p.Spaces
		if p.Indenter == "" {
			intended = p.At.Indent()
		}
		for _, spaces := range indentsNear(source.Place{File: site.File, Offset: p.Start}, p.Around+intended) {
			if spaces -= p.Around; spaces >= 0 {
				// An action on the faulty line is likelier than one before it, and one that asks for
				// indentation likelier than one that does not.
				cost := distance(spaces, intended) + penalty(p.End <= start, 10) + penalty(p.Indenter == "", 5)
				try(repair{print: &p, spaces: spaces, cost: cost}, reindented(text, p, spaces))
			}
		}
	}
	for i, line := range []source.Place{here, previous} {
		line = site.File.At(line.Line(), line.Indent()+1)
		if !site.Origin(line.Offset).Literal {
			continue
		}
		for _, spaces := range indentsNear(line, line.Indent()) {
			for extent, repaired := range shifted(line, spaces-line.Indent()) {
				try(repair{spaces: spaces - line.Indent(), line: line, cost: 100 + 10*i + extent + distance(spaces, line.Indent())}, repaired)
			}
		}
	}
	return best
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
func reindented(text string, p engine.Print, spaces int) string {
	lines := strings.Split(text[p.Start:p.End], "\n")
	for i, line := range lines {
		padding := p.Spaces + penalty(i > 0, p.Around)
		lines[i] = strings.Repeat(" ", p.Around+spaces) + line[min(padding, len(line)-len(strings.TrimLeft(line, " "))):]
	}
	if p.Indenter == "nindent" {
		lines = lines[1:]
	}
	return strings.TrimRight(text[:p.Start], " \r\n") + "\n" + strings.Join(lines, "\n") + text[p.End:]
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
func (r *repair) explain(f *Finding, site Site) {
	f.moved, f.Repaired = true, r.faults < problemWeight
	if r.print == nil {
		f.At, f.Hint = site.Origin(r.line.Offset).At, fmt.Sprintf("Indent this line by %d more spaces.", r.spaces)
		if r.spaces < 0 {
			f.Hint = fmt.Sprintf("Indent this line by %d spaces less.", -r.spaces)
		}
		return
	}
	p := r.print
	cause := fmt.Sprintf("This action indents by %d spaces where %d are needed.", p.Spaces, r.spaces)
	switch {
	case p.Indenter == "":
		cause = "This action prints a block without indenting it."
	case site.uneven(*p):
		cause = "indent starts no new line, so the block's first line lands behind what is already there."
	}
	f.At = p.At
	first := site.Origin(p.End - len(strings.TrimLeft(site.File.Text[p.Start:p.End], " \n-")))
	site.relateOrigins(f, first, first)
	f.Hint = fmt.Sprintf("%s\nWrite {{- %s | nindent %d }}", cause, indenterCall.ReplaceAllString(p.Text, ""), r.spaces)
}

// uneven reports whether an action's first line starts in another column than its others.
func (s Site) uneven(p engine.Print) bool {
	return p.Indenter != "nindent" && (source.Place{File: s.File, Offset: p.Start}).Column() != p.Around+1
}

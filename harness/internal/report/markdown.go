package report

import (
	"fmt"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// longestComment stays below the 65,536 characters that a comment on a pull request may have.
const longestComment = 60_000

// markdown puts all text from charts into code blocks, so that none of it is read as markup.
func markdown(r *result.Result, options TextOptions) (string, error) {
	var out strings.Builder
	fmt.Fprintf(&out, "## chartrig %s\n\n%s\n", Plain(string(r.Status)), verdict(r))
	if r.Base != "" {
		return out.String() + markdownOfDiff(r, options), nil
	}
	blocks := []string{Details(outsideCases(r), options)}
	index := indexCases(r)
	for _, cases := range failedFirst(byChart(r)) {
		blocks = append(blocks, Details(index.forCases(cases...), options))
	}
	for _, block := range append(blocks, closingLines(r)) {
		kept := block
		if !options.Verbose {
			kept = firstLines(block, longestComment-out.Len())
		}
		out.WriteString(fenced(kept))
		if kept != block {
			return out.String() + "\nThe report is cut short here. `--verbose` writes all of it.\n", nil
		}
	}
	return out.String(), nil
}

// markdownOfDiff shares the room out so that the images of the last chart are not lost to the fields of the first.
func markdownOfDiff(r *result.Result, options TextOptions) string {
	const leastForLead = 10_000
	lead := upgradeLead(r, options)
	var charts []chartChanges
	for _, cases := range byChart(r) {
		charts = append(charts, changesOf(r.Base, cases, options))
	}
	room := longestComment
	var cuts []string
	fit := func(part, what string, reserve int) string {
		if options.Verbose {
			return part
		}
		kept := firstLines(part, room-reserve)
		room -= len(kept)
		if kept != part {
			cuts = append(cuts, count(strings.Count(strings.TrimSpace(part[len(kept):]), "\n")+1, "line")+" of "+what)
		}
		return kept
	}
	for i, chart := range charts {
		charts[i].images = fit(chart.images, "images in "+chart.name, min(len(lead), leastForLead))
	}
	hasAllImages := len(cuts) == 0
	lead = fit(lead, "findings", 0)
	var changes strings.Builder
	for _, chart := range charts {
		if len(cuts) > 0 {
			room = 0 // a few lines of a later chart would pass for all of it
		}
		changes.WriteString(chart.images + fit(chart.rest, "changes in "+chart.name, 0))
	}
	written := fenced(lead) + fenced(changes.String()) + fenced(fit(closingLines(r), "closing remarks", 0))
	if len(cuts) == 0 {
		return written
	}
	notice := "\nThe report is cut short. `--verbose` writes all of it. It leaves out:\n"
	if hasAllImages {
		notice = "\nThe report is cut short, but has every changed image. `--verbose` writes all of it. It leaves out:\n"
	}
	if len(cuts) > mostObjects {
		cuts = append(cuts[:mostObjects], "and "+count(len(cuts)-mostObjects, "more part"))
	}
	return written + notice + fenced(Plain(strings.Join(cuts, "\n")))
}

func closingLines(r *result.Result) string {
	var closing []string
	if unchanged, _, isDiff := strings.Cut(headline(r), "\n"); isDiff {
		closing = append(closing, unchanged)
	}
	for _, c := range r.Coverage {
		closing = append(closing, "Coverage of "+c.Chart+": "+coverageSummary(c))
	}
	closing = append(closing, resolvedRanges(r)...)
	if len(r.NotValidated) > 0 {
		closing = append(closing, Line("Not validated, for want of a schema: "+strings.Join(r.NotValidated, ", ")))
	}
	return Plain(strings.Join(closing, "\n"))
}

// firstLines returns the whole lines that fit into some bytes.
func firstLines(block string, room int) string {
	if len(block) <= max(room, 0) {
		return block
	}
	return block[:strings.LastIndexByte(block[:max(room, 0)], '\n')+1]
}

// fenced makes a code block, unless there is no text.
func fenced(block string) string {
	block = strings.TrimRight(block, "\n")
	if block == "" {
		return ""
	}
	fence := "```"
	for strings.Contains(block, fence) {
		fence += "`"
	}
	return fmt.Sprintf("\n%sdiff\n%s\n%s\n", fence, signsFirst(block), fence)
}

// signsFirst moves the signs of a diff's lines to the margin, where a highlighter looks for them.
func signsFirst(block string) string {
	return strings.NewReplacer("\n    - ", "\n-     ", "\n    + ", "\n+     ").Replace(block)
}

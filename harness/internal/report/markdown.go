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
	blocks := []string{Details(outsideCases(r), options)}
	index := indexCases(r)
	for _, cases := range failedFirst(byChart(r)) {
		blocks = append(blocks, Details(index.forCases(cases...), options))
	}
	var closing []string
	if unchanged, _, isDiff := strings.Cut(headline(r), "\n"); isDiff {
		closing = append(closing, unchanged)
	}
	for _, c := range r.Coverage {
		closing = append(closing, "Coverage of "+c.Chart+": "+coverageSummary(c))
	}
	if len(r.NotValidated) > 0 {
		closing = append(closing, Line("Not validated, for want of a schema: "+strings.Join(r.NotValidated, ", ")))
	}
	for _, block := range append(blocks, Plain(strings.Join(closing, "\n"))) {
		if block == "" {
			continue
		}
		room := max(longestComment-out.Len(), 0)
		cut := len(block) > room && !options.Verbose
		if cut {
			block = block[:max(strings.LastIndexByte(block[:room], '\n'), 0)]
		}
		fence := "```"
		for strings.Contains(block, fence) {
			fence += "`"
		}
		if block != "" {
			fmt.Fprintf(&out, "\n%sdiff\n%s\n%s\n", fence, signsFirst(block), fence)
		}
		if cut {
			return out.String() + "\nThe report is cut short here. `--verbose` writes all of it.\n", nil
		}
	}
	return out.String(), nil
}

// signsFirst moves the signs of a diff's lines to the margin, where a highlighter looks for them.
func signsFirst(block string) string {
	return strings.NewReplacer("\n    - ", "\n-     ", "\n    + ", "\n+     ").Replace(block)
}

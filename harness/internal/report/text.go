package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// TextOptions choose what a report shows, and hold what it needs to know beside the result.
type TextOptions struct {
	// Notes shows the harmless findings too, and Verbose every case and every line of a diff.
	Notes, Verbose bool
	// Exploring cuts coverage down to its totals, and joins the findings that several charts share.
	Exploring bool
	// Repairing shows the edits of each repair, and not only that there is one.
	Repairing bool
	// Color marks failures and the closing counts with a terminal's colours.
	Color bool
	// Width is the number of columns at which prose wraps. With 0, each message stays on one line.
	Width int
	// Accept returns the command that accepts the changes of a config or a chart. If it is nil, the
	// report suggests none.
	Accept func(path string) string
	// Rules describes the built-in rules.
	Rules []Rule
	// Root is the folder from which CI systems expect a file's path: the root of the repository.
	Root string
}

// A text is a report for a terminal, while it is being written.
type text struct {
	strings.Builder
	*result.Result
	TextOptions
	cases map[string]int // by chart, without the tests of suites
	// named holds the ids of the tests and the releases, which their chart does not tell.
	named map[string]bool
	// advice is that of the finding written last.
	advice advice
}

func newText(r *result.Result, options TextOptions) *text {
	t := &text{Result: r, TextOptions: options, cases: map[string]int{}, named: map[string]bool{}}
	for _, c := range r.Cases {
		if c.Test == nil {
			t.cases[c.Chart]++
		}
		t.named[c.ID] = c.Test != nil || c.Release != nil
	}
	return t
}

// Text is the whole report for a terminal.
func Text(r *result.Result, options TextOptions) string {
	t := newText(r, options)
	if r.Base != "" {
		t.upgradeVerdict()
	}
	t.details()
	t.summary()
	return t.String()
}

// Details is the report without its closing counts, and without the verdict of a diff.
func Details(r *result.Result, options TextOptions) string {
	t := newText(r, options)
	t.details()
	return strings.TrimSpace(t.String())
}

func (t *text) details() {
	t.repairs()
	t.faults()
	if t.Base == "" {
		t.snapshots()
	} else {
		for _, cases := range byChart(t.Result) {
			t.WriteString(changesOf(t.Base, cases, t.TextOptions).String())
		}
	}
	t.coverage()
	t.errors()
}

func (t *text) faults() {
	t.findings()
	t.setupNotes()
	t.assertions()
	t.contracts()
}

func (t *text) errors() {
	for _, message := range t.Errors {
		t.line("error: %s", message)
	}
}

// upgradeLead is what the report of a diff has before the changes: the verdict, and all that is wrong.
func upgradeLead(r *result.Result, options TextOptions) string {
	t := newText(r, options)
	t.upgradeVerdict()
	t.faults()
	t.errors()
	return t.String()
}

func (t *text) summary() {
	index := indexCases(t.Result)
	for _, c := range t.Cases {
		if t.Verbose || c.Status == result.Skipped {
			t.line("%-7s %s%s", c.Status, c.ID, index.skipReason(c))
		}
	}
	for _, line := range resolvedRanges(t.Result) {
		t.line("%s", line)
	}
	if len(t.NotValidated) > 0 {
		t.line("Not validated, for want of a schema (see --crds): %s", strings.Join(t.NotValidated, ", "))
	}
	counts := headline(t.Result)
	if t.Status == result.Failed && t.Summary.Failed == 0 {
		counts += "; the run failed for the reasons above"
	}
	color := green
	if t.Status == result.Failed {
		color = red
	}
	for line := range strings.SplitSeq(counts, "\n") {
		t.colored(color, "%s", line)
	}
}

// resolvedRanges says which version each release has got that asks for a range.
func resolvedRanges(r *result.Result) (lines []string) {
	for _, c := range r.Cases {
		if release := c.Release; release != nil && release.Range != "" && release.Version != "" {
			lines = append(lines, Line(fmt.Sprintf("%s: %s %s resolves to %s", c.ID, release.Chart, release.Range, release.Version)))
		}
	}
	return lines
}

func (x caseIndex) skipReason(c result.Case) string {
	if c.Test != nil && c.Test.SkipReason != "" {
		return ": " + clip(c.Test.SkipReason)
	}
	if c.Status != result.Skipped {
		return ""
	}
	for _, f := range x.findingsOf(c) {
		if f.Rule == "base-unusable" {
			return ": " + clip(f.Message)
		}
		if f.Rule == unknownOffline {
			return ": unknown offline"
		}
		if f.Rule == "template-refusal" {
			first, _, _ := strings.Cut(f.Message, "\n")
			return ": the chart needs values: " + clip(cmp.Or(first, "it calls fail"))
		}
	}
	return ""
}

package report

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// TextOptions choose what a report shows, and hold what it needs to know beside the result.
type TextOptions struct {
	// Notes shows the harmless findings too, and Verbose every case and every line of a diff.
	Notes, Verbose bool
	// Exploring cuts coverage down to its totals, and joins the findings that several charts share.
	Exploring bool
	// Color marks failures and the closing counts with a terminal's colours.
	Color bool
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
	tests map[string]bool
}

// Text is the whole report for a terminal.
func Text(r *result.Result, options TextOptions) string {
	t := details(r, options)
	t.summary()
	return t.String()
}

// Details is the report without its closing counts.
func Details(r *result.Result, options TextOptions) string {
	return strings.TrimSpace(details(r, options).String())
}

func details(r *result.Result, options TextOptions) *text {
	t := &text{Result: r, TextOptions: options, cases: map[string]int{}, tests: map[string]bool{}}
	for _, c := range r.Cases {
		if c.Test == nil {
			t.cases[c.Chart]++
		} else {
			t.tests[c.ID] = true
		}
	}
	t.findings()
	t.setupNotes()
	t.assertions()
	t.contracts()
	withoutTests := *r
	withoutTests.Cases = slices.DeleteFunc(slices.Clone(r.Cases), func(c result.Case) bool { return c.Test != nil })
	t.Result = &withoutTests
	t.snapshots()
	t.Result = r
	t.coverage()
	for _, message := range r.Errors {
		t.line("error: %s", message)
	}
	return t
}

// line writes one line, in the colour that its wording calls for.
func (t *text) line(format string, args ...any) {
	color := ""
	if t.Color {
		color = colorOf(fmt.Sprintf(format, args...))
	}
	t.colored(color, format, args...)
}

// Line escapes text from a chart, so that it is one line and no terminal or CI runner reads a command in it.
func Line(raw string) string {
	var line strings.Builder
	for _, r := range raw {
		if r == '\t' || unicode.IsGraphic(r) {
			line.WriteRune(r)
		} else {
			line.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return escapeRunnerCommands(line.String())
}

// formatPlace joins a chart and a place, so that editors can open it.
func formatPlace(chart string, at result.Place) string {
	location := at.File
	if !path.IsAbs(location) && !filepath.IsAbs(location) {
		location = path.Join(chart, at.File)
	}
	if at.Line > 0 {
		location += fmt.Sprintf(":%d", at.Line)
	}
	return location
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// firstFew lists the first few names, and counts the rest.
func (t *text) firstFew(names []string) string {
	const widest = 110
	most := 3
	if len(names) > most && len(strings.Join(names[:most], ", ")) > widest {
		most = 1
	}
	if len(names) > most && !t.Verbose {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// describeCases says which of a chart's cases are meant, or "" if it has only one.
func (t *text) describeCases(chart string, ids, when []string) string {
	switch total := t.cases[chart]; {
	case len(ids) > 0 && t.tests[ids[0]]:
		return t.firstFew(ids)
	case total <= 1 || chart == "" || len(ids) == 0:
		return ""
	case len(ids) == total:
		return "all " + count(total, "case")
	case len(when) > 0 && len(ids) > 1 && !t.Verbose:
		return clip(strings.Join(when, ", ")) + ", " + count(len(ids), "case")
	}
	return t.firstFew(ids)
}

func (t *text) findings() {
	shown := slices.DeleteFunc(slices.Clone(t.Findings), func(f result.Finding) bool {
		return (f.Expected || f.Ignored != "") && !t.Verbose || f.Severity == result.Note && !t.Notes && !alwaysShown(f)
	})
	// One template line often has the same fault in several objects.
	for _, group := range groupBy(shown, func(f result.Finding) string {
		if t.Exploring && len(t.cases) > 1 && f.Path != "" {
			remedy, _, _ := strings.Cut(f.Hint, "\nReproduce with: ")
			return fmt.Sprint(f.Rule, f.Severity, lastStep(f.Path), strings.Fields(f.Source), remedy)
		}
		if f.Object == "" || f.Line == 0 {
			return fmt.Sprint(f.Chart, f.Place, f.Message)
		}
		return fmt.Sprint(f.Chart, f.Rule, f.Severity, f.Place, f.Hint, f.Expected, f.Ignored)
	}) {
		t.finding(group)
	}
}

// alwaysShown reports whether a note is shown without --notes, since it says that something was not checked.
func alwaysShown(f result.Finding) bool {
	return strings.HasPrefix(f.Rule, "suite-") || f.Rule == "base-unusable" || f.Rule == "stale-dependency" || f.Rule == unexplored
}

// unexplored is the rule that says what explore has not checked.
const unexplored = "unexplored"

// setupRules are explore's notes on settings that do not go together. They stand in a section of their own.
var setupRules = []string{"oldest-kubernetes", "missing-companion", "conflicting-settings", "external-object"}

// setupNotes gives each a line, unless --notes has shown them whole.
func (t *text) setupNotes() {
	const most = 8
	notes := slices.DeleteFunc(slices.Clone(t.Findings), func(f result.Finding) bool {
		return t.Notes || f.Severity != result.Note || f.Ignored != "" || !slices.Contains(setupRules, f.Rule)
	})
	if len(notes) == 0 {
		return
	}
	slices.SortStableFunc(notes, func(a, b result.Finding) int {
		return slices.Index(setupRules, a.Rule) - slices.Index(setupRules, b.Rule)
	})
	t.line("Notes on setting the chart up, which fail nothing:")
	for _, f := range notes[:min(len(notes), most)] {
		t.line("  %s: %s", formatPlace(f.Chart, f.Place), f.Message)
	}
	if len(notes) > most {
		t.line("  … and %d more; --notes shows them all", len(notes)-most)
	}
	t.line("")
}

// The colours of a terminal.
const (
	red    = "\x1b[31m"
	green  = "\x1b[32m"
	yellow = "\x1b[33m"
)

func colorOf(line string) string {
	heading := !strings.HasPrefix(line, " ")
	switch {
	case strings.HasPrefix(line, "    + "):
		return green
	case strings.HasPrefix(line, "    - "), strings.HasPrefix(line, "FAIL "), heading && strings.Contains(": "+line, ": error: "):
		return red
	case heading && strings.Contains(line, ": warning: "):
		return yellow
	}
	return ""
}

// colored writes one line in a colour, or with "" in none.
func (t *text) colored(color, format string, args ...any) {
	line := Line(fmt.Sprintf(format, args...))
	if t.Color && color != "" {
		line = color + line + "\x1b[0m"
	}
	t.WriteString(line + "\n")
}

func (t *text) finding(group []result.Finding) {
	f := group[0]
	location, severity := formatPlace(f.Chart, f.Place), string(f.Severity)
	if f.Column > 0 {
		location += fmt.Sprintf(":%d", f.Column)
	}
	if f.Expected {
		severity = "expected " + severity
	} else if f.Ignored != "" {
		severity, f.Hint = "ignored "+severity, "Reason: "+f.Ignored
	}
	first, rest, _ := strings.Cut(f.Message, "\n")
	t.line("%s: %s [%s]", strings.TrimPrefix(location+": "+severity, ": "), first, f.Rule)
	if f.Line > 0 {
		t.excerpt(f)
	}
	for line := range strings.Lines(strings.TrimLeft(rest+"\n"+f.Hint, "\n")) {
		t.line("  %s", strings.TrimRight(line, "\r\n"))
	}
	if t.Verbose {
		for line := range strings.Lines(f.Stack) {
			t.line("    %s", strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "  "))
		}
	}
	t.related(f.Chart, f.Related)
	if t.Exploring && len(t.cases) > 1 {
		t.sameCause(group)
		return
	}
	var others []string
	for _, other := range group[1:] {
		if other.Message != f.Message {
			others = append(others, strings.TrimSpace(other.Object+" "+other.Path))
		}
	}
	if len(others) > 0 {
		t.line("  Also: %s", t.firstFew(slices.Compact(others)))
	}
	if cases := t.casesOf(group); cases != "" {
		t.line("  In: %s", cases)
	}
	t.line("")
}

// sameCause lists where else, in any chart, the first finding of a group occurs.
func (t *text) sameCause(group []result.Finding) {
	if len(group) > 1 {
		t.line("  The same in %s, in %s:", count(len(group)-1, "more place"), count(len(groupBy(group, func(f result.Finding) string { return f.Chart })), "chart"))
	}
	for _, f := range group[1:] {
		t.line("    %s  %s", formatPlace(f.Chart, f.Place), f.Path)
	}
	t.line("")
}

// casesOf says which cases have some findings.
func (t *text) casesOf(group []result.Finding) string {
	f := group[0]
	// A report on a single case names no cases. Returning early saves going through the thousands that a
	// finding can list.
	if t.cases[f.Chart] <= 1 && len(f.Cases) > 0 && !t.tests[f.Cases[0]] {
		return ""
	}
	var ids []string
	for _, each := range group {
		ids = append(ids, each.Cases...)
	}
	ids = unique(ids)
	if len(ids) > len(f.Cases) {
		f.When = nil
	}
	return t.describeCases(f.Chart, ids, f.When)
}

func (t *text) excerpt(f result.Finding) {
	const width = 120
	runes := []rune(f.Source)
	column := min(max(f.Column-1, 0), len(runes))
	start := max(column-width/2, 0)
	t.line("%5d | %s", f.Line, string(runes[start:min(start+width, len(runes))]))
	t.line("      | %s^", strings.Map(func(r rune) rune {
		if r == '\t' {
			return r
		}
		return ' '
	}, string(runes[start:column])))
}

func (t *text) related(chart string, places []result.Related) {
	for _, r := range places {
		t.line("  %s: %s", formatPlace(chart, r.Place), r.Message)
	}
}

func (t *text) assertions() {
	type failure struct {
		result.Assertion
		in result.Case
	}
	var failures []failure
	for _, c := range t.Cases {
		for _, a := range c.Assertions {
			if !a.Expected {
				failures = append(failures, failure{a, c})
			}
		}
	}
	for _, group := range groupBy(failures, func(f failure) string {
		// The cases may take the value from different files. The last related place is the assertion itself.
		f.Related = f.Related[max(len(f.Related)-1, 0):]
		return fmt.Sprint(f.in.Chart, f.Assertion)
	}) {
		f, ids := group[0], []string{}
		for _, each := range group {
			ids = append(ids, each.in.ID)
		}
		t.colored(red, "FAIL %s", t.firstFew(unique(ids)))
		t.line("  %s: %s [%s]", formatPlace(f.in.Chart, f.Place), strings.TrimPrefix(objectName(f.Object)+": "+f.Message, ": "), f.Type)
		t.related(f.in.Chart, f.Related)
		t.line("")
	}
}

func objectName(id string) string { return strings.Replace(id, "/", " ", 1) }

func (t *text) summary() {
	index := indexCases(t.Result)
	for _, c := range t.Cases {
		if t.Verbose || c.Status == result.Skipped {
			t.line("%-7s %s%s", c.Status, c.ID, index.skipReason(c))
		}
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
		if f.Rule == "template-refusal" {
			first, _, _ := strings.Cut(f.Message, "\n")
			return ": the chart needs values: " + clip(cmp.Or(first, "it calls fail"))
		}
	}
	return ""
}

// clip shortens a line that would wrap many times.
func clip(line string) string {
	const longest = 110
	if runes := []rune(line); len(runes) > longest {
		return string(runes[:longest-1]) + "…"
	}
	return line
}

// groupBy keeps the order in which keys first appear.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

func unique(names []string) []string {
	var kept []string
	for _, group := range groupBy(names, func(name string) string { return name }) {
		kept = append(kept, group[0])
	}
	return kept
}

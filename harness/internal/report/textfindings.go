package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/chartrig/chartrig/harness/internal/result"
)

func (t *text) findings() {
	shown := slices.DeleteFunc(slices.Clone(t.Findings), func(f result.Finding) bool { return !t.shows(f) })
	if t.Base != "" {
		shown = inUpgradeOrder(t.Result, shown)
	}
	shown, folded := t.foldUnknown(shown)
	// One template line often has the same fault in several objects.
	for _, group := range groupBy(shown, func(f result.Finding) string {
		if t.Exploring && len(t.cases) > 1 && f.Path != "" {
			remedy, _, _ := strings.Cut(f.Hint, reproduction)
			return fmt.Sprint(f.Rule, f.Severity, lastStep(f.Path), strings.Fields(f.Source), remedy)
		}
		if f.Object == "" || f.Line == 0 {
			return fmt.Sprint(f.Chart, f.Place, f.Message)
		}
		return fmt.Sprint(f.Chart, f.Rule, f.Severity, f.Place, f.Hint, f.Expected, f.Ignored)
	}) {
		t.finding(group)
	}
	if folded > 0 {
		t.line("Not shown: %s that cannot be known offline. --notes lists them.", count(folded, "part"))
		t.line("")
	}
}

// foldUnknown keeps the first few notes on what is unknown, since one encrypted variable can give a hundred. A diff keeps only
// those of the releases that it has something to say about.
func (t *text) foldUnknown(findings []result.Finding) (kept []result.Finding, folded int) {
	const most = 10
	touched, room := sync.OnceValue(func() []string { return idsOf(compared(t.Result)) }), most
	for _, f := range findings {
		if f.Rule == unknownOffline && f.Severity == result.Note && !t.Notes && !t.Verbose {
			if room == 0 || t.Base != "" && !slices.ContainsFunc(f.Cases, func(id string) bool { return slices.Contains(touched(), id) }) {
				folded++
				continue
			}
			room--
		}
		kept = append(kept, f)
	}
	return kept, folded
}

func isSetAside(f result.Finding) bool { return f.Expected || f.Ignored != "" }

func (t *text) shows(f result.Finding) bool {
	return (t.Verbose || !isSetAside(f)) && (f.Severity != result.Note || t.Notes || alwaysShown(f))
}

// reproduction starts the part of a hint that explore adds.
const reproduction = "\nReproduce with: "

// An advice is the part of a hint that findings can share. The command that reproduces one is its own.
type advice struct{ rule, text string }

func adviceOf(f result.Finding) advice {
	text, _, _ := strings.Cut("\n"+f.Hint, reproduction)
	return advice{f.Rule, strings.TrimPrefix(text, "\n")}
}

// newHint leaves out the advice that the finding before has given.
func (t *text) newHint(f result.Finding) string {
	if advice := adviceOf(f); advice != t.advice {
		t.advice = advice
		return f.Hint
	}
	return strings.TrimPrefix(f.Hint[len(t.advice.text):], "\n")
}

// alwaysShown reports whether a note is shown without --notes, since it says that something was not or cannot be checked.
func alwaysShown(f result.Finding) bool {
	return strings.HasPrefix(f.Rule, "suite-") || slices.Contains([]string{"base-unusable", "immutable-field", "merge-refused", "stale-dependency", unexplored, unknownOffline}, f.Rule)
}

// These rules say what explore has not checked, and what only a cluster knows of a release.
const (
	unexplored     = "unexplored"
	unknownOffline = "unknown-offline"
)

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
	for line := range strings.Lines(strings.TrimLeft(rest+"\n"+t.newHint(f), "\n")) {
		t.hintLine(strings.TrimRight(line, "\r\n"))
	}
	if t.Verbose {
		for line := range strings.Lines(f.Stack) {
			t.whole("    %s", strings.ReplaceAll(strings.TrimRight(line, "\n"), "\t", "  "))
		}
	}
	t.related(f.Chart, f.Related)
	t.fixes(f)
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

// hintLine keeps whole what is there to be pasted: a command, a repaired action, or the indented part of a chart's message.
func (t *text) hintLine(line string) {
	if command, isCommand := strings.CutPrefix("\n"+line, reproduction); isCommand {
		t.command("  "+strings.TrimSpace(reproduction), command)
	} else if strings.HasPrefix(line, "Write {{") || strings.HasPrefix(line, " ") {
		t.whole("  %s", line)
	} else {
		t.line("  %s", line)
	}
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
	if t.cases[f.Chart] <= 1 && len(f.Cases) > 0 && !t.named[f.Cases[0]] {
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
	// A diff has cases that no config names, so their values say more than their ids.
	if t.Base != "" && len(f.When) > 0 && (len(ids) == 1 || t.Verbose) {
		return t.firstFew(ids) + ", with " + strings.Join(f.When, ", ")
	}
	return t.describeCases(f.Chart, ids, f.When)
}

func (t *text) excerpt(f result.Finding) {
	const margin, widest = len("12345 | "), 128
	width := max(min(cmp.Or(t.Width, widest), widest)-margin, margin)
	runes := []rune(f.Source)
	column := min(max(f.Column-1, 0), len(runes))
	start := max(min(column-width/2, len(runes)-width), 0)
	shown := slices.Clone(runes[start:min(start+width, len(runes))])
	if start > 0 {
		shown[0] = '…'
	}
	if start+width < len(runes) {
		shown[width-1] = '…'
	}
	t.whole("%5d | %s", f.Line, string(shown))
	t.whole("      | %s^", strings.Map(func(r rune) rune {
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

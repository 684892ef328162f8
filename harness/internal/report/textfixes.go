package report

import (
	"fmt"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// fixes says what `chartrig fix` would do about a finding.
func (t *text) fixes(f result.Finding) {
	switch {
	case len(f.Fixes) > 1:
		t.line("  These repairs differ in effect, so `chartrig fix` leaves the choice to you:")
		for _, fix := range f.Fixes {
			t.line("  %s:", fix.Message)
			t.fixLines(f, fix)
		}
	case len(f.Fixes) == 1:
		command := "chartrig fix"
		if t.Exploring {
			command += " --explore"
		}
		t.line("  `%s` can repair this: %s.", command, lowerFirst(f.Fixes[0].Message))
		if t.Verbose || t.Repairing {
			t.fixLines(f, f.Fixes[0])
		}
	}
}

func lowerFirst(text string) string {
	return strings.ToLower(text[:min(len(text), 1)]) + text[min(len(text), 1):]
}

// fixLines shows the lines that a fix changes. It names the place of each run of them, unless that is the finding's own.
func (t *text) fixLines(f result.Finding, fix result.Fix) {
	file, inHeader := "", true
	lines := strings.Split(strings.TrimSuffix(fix.Diff, "\n"), "\n")
	for i, line := range lines {
		var first int
		if _, err := fmt.Sscanf(line, "@@ -%d", &first); err == nil {
			inHeader = false
			if file != f.File || first != f.Line || strings.Count(fix.Diff, "\n@@ ") > 1 {
				t.whole("    %s", formatPlace(f.Chart, result.Place{File: file, Line: first}))
			}
			continue
		}
		if name, isName := strings.CutPrefix(line, "--- "); isName && i+2 < len(lines) && lines[i+1] == "+++ "+name && strings.HasPrefix(lines[i+2], "@@ ") {
			file, inHeader = name, true
		}
		if !inHeader && line != "" && line[0] != '\\' {
			t.whole("    %s", strings.TrimRight(line[:1]+" "+line[1:], "\r"))
		}
	}
}

// repairs lists what `chartrig fix` has done.
func (t *text) repairs() {
	verb := "Fixed "
	if t.DryRun {
		verb = "Would fix "
	}
	for _, f := range t.Fixed {
		t.repair(verb, f)
		t.line("")
	}
}

func (t *text) repair(verb string, f result.Finding) {
	message, _, _ := strings.Cut(f.Message, "\n")
	t.line("%s%s: %s [%s]", verb, formatPlace(f.Chart, f.Place), message, f.Rule)
	for _, fix := range f.Fixes {
		t.line("  %s:", fix.Message)
		t.fixLines(f, fix)
	}
}

// Repair shows a finding with its edit, for the user to accept.
func Repair(f result.Finding, options TextOptions) string {
	t := newText(result.New(), options)
	t.repair("", f)
	return t.String()
}

package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"golang.org/x/tools/txtar"

	"github.com/chartrig/chartrig/harness/internal/result"
)

// A Rule is the documentation of a rule.
type Rule struct {
	ID, Summary, Doc string
	Severity         result.Severity
	// Fatal says that a finding of the rule ends its case before the assertions are checked.
	Fatal bool
	// Example is a function because reading an example takes time, and most commands show none.
	Example func() Example
}

// An Example is a faulty chart and the same chart fixed, with the files and the flags that both need.
type Example struct {
	Flags                 string
	Shared, Faulty, Fixed []txtar.File
}

// FindRule returns the rule with an id.
func FindRule(rules []Rule, id string) (rule Rule, found bool) {
	if i := slices.IndexFunc(rules, func(rule Rule) bool { return rule.ID == id }); i >= 0 {
		return rules[i], true
	}
	return Rule{}, false
}

// eachExamplePart visits the shared, the faulty and the fixed part of a rule's example, unless it is empty.
func eachExamplePart(rule Rule, visit func(title string, files []txtar.File)) {
	example := rule.Example()
	given := "Given"
	if example.Flags != "" {
		given += " " + example.Flags
	}
	if len(example.Shared) > 0 || example.Flags != "" {
		visit(given, example.Shared)
	}
	if len(example.Faulty) > 0 {
		visit("Faulty", example.Faulty)
		visit("Fixed", example.Fixed)
	}
}

// RuleTable lists rules. A summary that does not fit a width goes on below itself.
func RuleTable(rules []Rule, width int) string {
	longest := 0
	for _, rule := range rules {
		longest = max(longest, len(rule.ID))
	}
	var out strings.Builder
	for _, rule := range rules {
		start := fmt.Sprintf("%-*s  %-7s  ", longest, rule.ID, rule.Severity)
		lines := Wrap(strings.Repeat(" ", len(start))+rule.Summary, width, 0)
		out.WriteString(start + strings.Join(lines, "\n")[len(start):] + "\n")
	}
	return out.String()
}

// Explanation describes a rule for a terminal.
func Explanation(rule Rule) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s (%s)\n\n%s\n", rule.ID, rule.Severity, wordwrap.WrapString(rule.Summary+". "+rule.Doc, 78))
	eachExamplePart(rule, func(title string, files []txtar.File) {
		fmt.Fprintf(&out, "\n%s:\n", title)
		for _, file := range files {
			fmt.Fprintf(&out, "  %s\n", file.Name)
			for line := range strings.Lines(string(file.Data)) {
				out.WriteString("    " + line)
			}
		}
	})
	return out.String()
}

// Reference is the page of the docs that describes every rule.
func Reference(rules []Rule) string {
	var out strings.Builder
	out.WriteString("# Rules\n\n<!-- Generated from the rules' source by `task generate`. -->\n\n" +
		"`chartrig explain RULE` prints the same. In the examples, `user.yaml` is a file passed with `-f`.\n" +
		"[Findings](findings.md) says how to change a severity or set a finding aside.\n\n| rule | severity | finds |\n|---|---|---|\n")
	for _, rule := range rules {
		fmt.Fprintf(&out, "| [%s](#%[1]s) | %s | %s |\n", rule.ID, rule.Severity, rule.Summary)
	}
	for _, rule := range rules {
		fmt.Fprintf(&out, "\n## %s\n\n%s\n", rule.ID, wordwrap.WrapString(strings.ReplaceAll(rule.Summary+". "+rule.Doc, "<", "&lt;"), 120))
		eachExamplePart(rule, func(title string, files []txtar.File) {
			fmt.Fprintf(&out, "\n%s:\n", title)
			for _, file := range files {
				fmt.Fprintf(&out, "\n```yaml\n# %s\n%s```\n", file.Name, file.Data)
			}
		})
	}
	return out.String()
}

package cli

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// referenceCommands are those that describe chartrig and judge nothing.
func referenceCommands() []*cobra.Command { return []*cobra.Command{rulesCommand(), explainCommand()} }

// builtInRules lists the documentation of every rule, ordered by id.
func builtInRules() []report.Rule {
	var list []report.Rule
	for _, rule := range rules.All() {
		list = append(list, report.Rule{
			ID: rule.ID, Summary: rule.Summary, Doc: rule.Doc, Severity: rule.Severity, Fatal: rule.Fatal,
			Example: func() report.Example { return report.Example(rules.ExampleOf(rule)) },
		})
	}
	return list
}

type ruleList struct {
	Version int         `json:"version"`
	Rules   []ruleEntry `json:"rules"`
}

type ruleEntry struct {
	ID       string          `json:"id"`
	Severity result.Severity `json:"severity"`
	Summary  string          `json:"summary"`
}

func rulesCommand() *cobra.Command {
	command := &cobra.Command{Use: "rules", Short: "List the rules", Args: cobra.NoArgs}
	format := command.Flags().String("format", "text", "the list's format: text or json")
	command.RunE = func(*cobra.Command, []string) error {
		list := ruleList{Version: result.Version}
		for _, rule := range builtInRules() {
			list.Rules = append(list.Rules, ruleEntry{rule.ID, rule.Severity, rule.Summary})
		}
		switch *format {
		case "json":
			return report.JSON(command.OutOrStdout(), list)
		case "text":
			_, err := io.WriteString(command.OutOrStdout(), report.RuleTable(builtInRules(), widthOf(os.Stdout)))
			return err
		}
		return fmt.Errorf("--format takes text or json, not %q", *format)
	}
	return command
}

package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/spelling"
)

func explainCommand() *cobra.Command {
	rules := builtInRules()
	var ids []string
	for _, rule := range rules {
		ids = append(ids, rule.ID)
	}
	return &cobra.Command{
		Use:       "explain RULE",
		Short:     "Say what a rule finds, with a faulty and a fixed example",
		Example:   "  chartrig explain null-drift",
		Args:      cobra.ExactArgs(1),
		ValidArgs: ids,
		RunE: func(command *cobra.Command, args []string) error {
			rule, found := report.FindRule(rules, args[0])
			if !found {
				return fmt.Errorf("there is no rule %q%s", args[0], spelling.Suggest(args[0], ids))
			}
			_, err := io.WriteString(command.OutOrStdout(), report.Explanation(rule))
			return err
		},
	}
}

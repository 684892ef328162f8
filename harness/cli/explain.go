package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/lint/rules"
	"github.com/chartrig/chartrig/harness/internal/report"
)

func explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "explain RULE",
		Short:     "Say what a rule finds, with a faulty and a fixed example",
		Example:   "  chartrig explain null-drift",
		Args:      cobra.ExactArgs(1),
		ValidArgs: rules.IDs(),
		RunE: func(command *cobra.Command, args []string) error {
			rule, err := rules.Find(args[0])
			if err == nil {
				_, err = io.WriteString(command.OutOrStdout(), report.Explanation(rule))
			}
			return err
		},
	}
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/check"
)

func checkCommand() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:     "check CHART",
		Short:   "Apply the rules to one render, with no cases and no snapshots",
		Example: "  chartrig check charts/kafka -f external.yaml --set replicaCount=3",
		Args:    oneChart,
	}).withChartFlags().withConfigFlag()
	in.RunE = func(command *cobra.Command, args []string) error {
		return in.finish(check.Chart(command.Context(), args[0], in.options))
	}
	return in.Command
}

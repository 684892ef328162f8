package cli

import "github.com/spf13/cobra"

func updateCommand() *cobra.Command {
	in := snapshotInvocation(&cobra.Command{
		Use:   "update [PATH...]",
		Short: "Run every case, write changed snapshots and remove orphans",
		Long: "Run every case, write changed snapshots and remove orphans. A case that does not render keeps its\n" +
			"snapshot. Findings do not stop the writing, but still fail the run." + pathHelp,
		Example: "  chartrig update charts/redis",
	})
	in.options.Update = true
	in.Flags().BoolVar(&in.options.WriteBaseline, "write-baseline", false, "record the present findings in the baseline, so that only new ones fail")
	return in.Command
}

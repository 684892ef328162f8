package cli

import "github.com/spf13/cobra"

func updateCommand() *cobra.Command {
	in := snapshotInvocation(&cobra.Command{
		Use:   "update [PATH...]",
		Short: "Run every case, write changed snapshots and remove orphans",
		Long: "Run every case, write changed snapshots and remove orphans. A case that does not\n" +
			"render keeps its snapshot. Findings do not stop the writing, but still\nfail the run." + pathHelp,
		Example: "  chartrig update charts/redis\n  chartrig update --review",
	})
	in.options.Update = true
	in.Flags().BoolVar(&in.options.WriteBaseline, "write-baseline", false, "record the present findings in the baseline, so that only new ones fail")
	in.Flags().Bool("review", false, "show each distinct change once, and ask whether to accept it")
	in.Flags().BoolVar(&in.testing.DryRun, "dry-run", false, "report what would be written, and write nothing")
	in.MarkFlagsMutuallyExclusive("review", "dry-run", "write-baseline")
	// A review must write what it has shown, so its charts are loaded only once.
	in.MarkFlagsMutuallyExclusive("review", "no-cache")
	// A conversion is no change that a review could show.
	in.MarkFlagsMutuallyExclusive("review", "snapshot-layout")
	return in.Command
}

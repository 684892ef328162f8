package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

func showCommand() *cobra.Command {
	var options run.Options
	command := &cobra.Command{
		Use:   "show SNAPSHOT [PATH...]",
		Short: "Print a stored snapshot in full, whatever its layout",
		Long: "Print a stored snapshot in full, whatever its layout. SNAPSHOT is its file, or the id of its case.\n" +
			"Nothing is rendered, and no secret is hidden." + pathHelp,
		Example: "  chartrig show snapshots/redis/ci/tls.yaml\n  chartrig show redis/ci/tls",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("show takes the file of a snapshot, or the id of a case from `chartrig list`")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			options.Paths = args[1:]
			text, err := testrun.Show(command.Context(), options, args[0])
			if err == nil {
				_, err = io.WriteString(command.OutOrStdout(), text)
			}
			return err
		},
	}
	command.Flags().StringVar(&options.Snapshots, "snapshots", "", snapshotsHelp)
	return command
}

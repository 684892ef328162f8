package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/compare"
)

func diffCommand() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:   "diff [PATH...] --base REF",
		Short: "Show what changed since a Git ref, and judge the upgrade",
		Long: "Render every case at a Git ref and in the working tree, show what changes, and\n" +
			"say what helm upgrade would run into. Changes alone exit with 0." + pathHelp,
		Example: "  chartrig diff --base origin/main\n  chartrig diff charts/redis --base v1.4.0 --format markdown",
	}).withChartFlags()
	flags := in.Flags()
	ref := flags.String("base", "", "the commit, branch or tag to compare with")
	subcharts := flags.StringToString("base-dependency", nil, "a subchart for the base alone: `NAME=PATH`")
	flags.StringVar(&in.options.Run, "run", "", "compare only the cases whose id matches a regular expression")
	flags.IntVar(&in.options.Workers, "workers", 0, "how many cases run at once (default one for each core)")
	in.withShardFlag()
	flags.Lookup("server").Hidden, flags.Lookup("kube-context").Hidden = true, true
	in.RunE = func(command *cobra.Command, paths []string) error {
		switch in.options.Paths = paths; {
		case *ref == "":
			return errors.New("diff needs --base REF, such as --base origin/main")
		case in.options.Server != "":
			return errors.New("diff takes no --server, since it judges the upgrade offline")
		}
		if err := in.checkSelectionFlags(); err != nil {
			return err
		}
		bar := newProgressBar()
		r, err := compare.Run(command.Context(), in.options, compare.Options{Ref: *ref, Subcharts: *subcharts, Shard: in.testing.Shard, Progress: bar.show})
		bar.wipe()
		return in.finish(r, err)
	}
	return in.Command
}

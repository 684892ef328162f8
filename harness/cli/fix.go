package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/fix"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
)

// proofBudget is for the search that only supplies values to prove repairs on.
const proofBudget = 400

func fixCommand() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:   "fix [PATH...]",
		Short: "Repair the findings that have one obvious and proved edit",
		Long: "Repair the findings that have one obvious edit. Each edit is first proved on the chart's cases and on " +
			"explored values. The findings are those of the cases, or with -f or --set those of check. Snapshots are left to update." + pathHelp,
		Example: "  chartrig fix\n  chartrig fix charts/kafka --explore --dry-run > fixes.patch\n  chartrig fix charts/kafka -f external.yaml --review",
	}).withChartFlags().withConfigFlag()
	fixing := fix.Options{Search: explore.Options{Command: in.checkCommandLine}}
	flags := in.Flags()
	flags.BoolVar(&fixing.Explore, "explore", false, "also repair what a search for values finds")
	flags.IntVar(&fixing.Search.Budget, "budget", 0, fmt.Sprintf("how many renders each search may spend (default %d, or %d with --explore)", proofBudget, defaultBudget))
	flags.Uint64Var(&fixing.Search.Seed, "seed", 1, "the seed for combining values")
	flags.BoolVar(&fixing.DryRun, "dry-run", false, "print a patch for git apply, and write nothing")
	reviews := flags.Bool("review", false, "show each edit, and ask whether to make it")
	flags.IntVar(&in.options.Workers, "workers", 0, "how many renders run at once (default one for each core)")
	in.RunE = func(command *cobra.Command, paths []string) error {
		in.options.Paths, in.text.Exploring, in.text.Repairing = paths, fixing.Explore, true
		switch isGiven := flags.Changed("budget"); {
		case !isGiven && fixing.Explore:
			fixing.Search.Budget = defaultBudget
		case !isGiven:
			fixing.Search.Budget = proofBudget
		case fixing.Search.Budget < 1:
			return errors.New("--budget must be at least 1")
		}
		bar := newProgressBar()
		fixing.Search.Progress = func(chart string, done int) { bar.showNamed(done, fixing.Search.Budget, chart) }
		if *reviews {
			questions := in.newQuestions()
			fixing.Ask = func(f result.Finding) (bool, error) {
				bar.wipe()
				return questions.accepts(report.Repair(f, in.text), "Make this edit?")
			}
		}
		outcome, err := fix.Run(command.Context(), in.options, fixing)
		bar.wipe()
		if err != nil {
			return err
		}
		// The patch has the standard output to itself, so that it can be piped.
		if fixing.DryRun && in.format == "text" {
			if _, err := io.WriteString(in.OutOrStdout(), fix.Patch(outcome.Changes)); err != nil {
				return err
			}
			in.SetOut(in.ErrOrStderr())
			in.text.Color = false
		}
		return in.finish(outcome.Result, nil)
	}
	return in.Command
}

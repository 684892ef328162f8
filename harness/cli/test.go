package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/snapshot"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

const pathHelp = "\n\nA PATH is a chart, a chartrig.yaml or a folder to search. The default is\nthe current folder."

const snapshotsHelp = "the snapshots folder (default snapshots/ at the repository's root)"

func testCommand() *cobra.Command {
	in := snapshotInvocation(&cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run every case: render, rules, assertions and snapshots",
		Long:  "Run every case: render, rules, assertions and snapshots. Nothing is written." + pathHelp,
		Example: "  chartrig test\n" +
			"  chartrig test charts/redis --run tls --format json",
	})
	in.Flags().BoolVarP(&in.options.Update, "update", "u", false, "write snapshots, as the update command does")
	in.Flags().Bool("watch", false, "keep running, and test again what each saved file affects")
	return in.Command
}

// snapshotInvocation is what test and update share.
func snapshotInvocation(command *cobra.Command) *invocation {
	in := newInvocation(command).withChartFlags()
	in.Flags().StringVar(&in.options.Run, "run", "", "run only the cases whose id matches a regular expression")
	in.Flags().StringVar(&in.options.Snapshots, "snapshots", "", snapshotsHelp)
	in.Flags().StringVar(&in.options.SnapshotLayout, "snapshot-layout", "", "the `LAYOUT` that an update writes: whole or compact (default the present one)")
	in.Flags().IntVar(&in.options.Workers, "workers", 0, "how many cases run at once (default one for each core)")
	in.Flags().StringVar(&in.options.Baseline, "baseline", "", "a file of known findings that do not count (default the config's)")
	in.Flags().BoolVar(&in.testing.AllowPostRenderer, "allow-post-renderer", false, "run the commands that suites name under postRenderer")
	in.withSelectionFlags()
	covering := in.withCoverageFlags()
	command.RunE = func(_ *cobra.Command, paths []string) error {
		in.options.Paths = paths
		if err := covering.check(); err != nil {
			return err
		}
		if err := in.checkSelectionFlags(); err != nil {
			return err
		}
		if watching, _ := in.Flags().GetBool("watch"); watching { // update has no such flag
			return in.watch()
		}
		return in.finish(covering.measure(&in.testing.Coverage, in.test))
	}
	return in
}

func (in *invocation) test() (*result.Result, error) {
	ctx := in.Context()
	bar := newProgressBar()
	defer bar.wipe()
	in.testing.Progress = bar.show
	in.testing.HideNotes = in.format == "text" && !in.text.Notes && len(in.reports) == 0
	session, err := testrun.Open(ctx, in.options, in.testing)
	if err != nil {
		return nil, err
	}
	if err := session.Plan.CheckOptions(); err != nil {
		return nil, err
	}
	cases := suite.Only[*suite.Case](session.Selected)
	if i := slices.IndexFunc(cases, func(c *suite.Case) bool { return len(c.Fixtures) > 0 }); i >= 0 && in.options.Verify {
		in.PrintErrf("warning: --verify skips the cases with objects for lookup, such as %s, since Helm's engine finds none\n", report.Line(cases[i].ID()))
	}
	in.warnOfOtherLayout(cases)
	var r *result.Result
	if reviewing, _ := in.Flags().GetBool("review"); reviewing { // test has no such flag
		r, err = session.Review(ctx, in.choose)
	} else {
		r, err = session.Complete(ctx)
	}
	if err == nil && in.Name() != "init" {
		in.noteUpdateFlags(r, session.HideFlag)
	}
	return r, err
}

// warnOfOtherLayout says that a conversion will not last.
func (in *invocation) warnOfOtherLayout(cases []*suite.Case) {
	flagged, err := snapshot.ParseLayout(in.options.SnapshotLayout)
	if i := slices.IndexFunc(cases, func(c *suite.Case) bool { return c.Layout != 0 && c.Layout != flagged }); i >= 0 && err == nil && in.options.Update {
		in.PrintErrf("warning: change snapshotLayout for %s too, or the next update converts the snapshots back\n", report.Line(cases[i].Config))
	}
}

// reportFlags change what is shown, and not what is rendered or stored.
var reportFlags = strings.Fields("format notes verbose show-secrets verify workers no-cache fail-on update watch coverage coverage-file min-coverage report shard changed-since review dry-run fetch plain-http")

// givenFlags spells the other flags that the user gave, for a command that the report suggests.
func (in *invocation) givenFlags(hide verdict.FlagMask, except ...string) (words []string) {
	in.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains(reportFlags, flag.Name) || slices.Contains(except, flag.Name) {
			return
		}
		given := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			given = list.GetSlice()
		}
		for _, value := range given {
			if _, isAlias := fetch.AliasOf(value); flag.Name == "repo" && !isAlias {
				value = fetch.Redact(value)
			}
			words = append(words, "--"+flag.Name+"="+shellWord(hide(flag.Name, value)))
		}
	})
	return words
}

var plainWord = regexp.MustCompile(`^(?:[\w@%+=:,./-]|\(hidden\))+$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
)

const defaultBudget = 1200

func exploreCommand() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:   "explore PATH...",
		Short: "Derive values from a chart itself, and report what breaks",
		Long: "Derive values from a chart itself, and report what breaks. A PATH is a chart, or a folder of charts.\n" +
			"Values that are given with flags are the starting point.",
		Example: "  chartrig explore charts/kafka\n  chartrig explore charts/kafka --save",
	}).withChartFlags()
	exploring := explore.Options{Command: in.checkCommandLine}
	in.Flags().IntVar(&exploring.Budget, "budget", defaultBudget, "how many renders to spend on each chart")
	in.Flags().Uint64Var(&exploring.Seed, "seed", 1, "the seed for combining values")
	in.Flags().BoolVar(&exploring.Save, "save", false, "write the findings, and a few cases that reach the same coverage, as a config")
	in.Flags().IntVar(&in.options.Workers, "workers", 0, "how many renders run at once (default one for each core)")
	covering := in.withCoverageFlags()
	in.RunE = func(command *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("explore takes a chart, or a folder of charts")
		}
		if err := covering.check(); err != nil {
			return err
		}
		in.options.Paths, in.text.Exploring = paths, !covering.table
		bar := newProgressBar()
		exploring.Progress = func(chart string, done int) { bar.showNamed(done, exploring.Budget, chart) }
		r, err := explore.Run(command.Context(), in.options, exploring)
		bar.wipe()
		if err == nil {
			err = covering.finish(r)
		}
		return in.finish(r, err)
	}
	return in.Command
}

var setEscapes = strings.NewReplacer(`\`, `\\`, ".", `\.`, ",", `\,`, "=", `\=`, "[", `\[`)

// checkCommandLine is the command that renders a trial.
func (in *invocation) checkCommandLine(chart string, trial explore.Trial, hide verdict.FlagMask) string {
	words := append([]string{"chartrig", "check", shellWord(chart)}, in.givenFlags(hide, "budget", "seed", "save")...)
	for _, setting := range trial.Settings {
		var keys []string
		for _, step := range setting.Path {
			keys = append(keys, setEscapes.Replace(step.Key))
		}
		// --set types numbers otherwise than a values file does, and reads some words as other types.
		flag, text := "--set-json", setting.JSON()
		if word, isText := setting.Value.(string); setting.Value == true || setting.Value == false {
			flag = "--set"
		} else if isText && plainText.MatchString(word) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(word)) {
			flag, text = "--set", word
		}
		words = append(words, flag, shellWord(strings.Join(keys, ".")+"="+text))
	}
	if trial.KubeMinor != 0 {
		words = append(words, fmt.Sprintf("--kube-version=1.%d", trial.KubeMinor))
	}
	return strings.Join(words, " ")
}

var plainText = regexp.MustCompile(`^[A-Za-z/][\w./-]*$`)

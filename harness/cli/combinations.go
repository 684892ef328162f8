package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A combination is some flags of a command, and when they would do nothing.
type combination struct {
	command, flags string
	applies        func(*pflag.FlagSet) bool
	// message continues the flag's name.
	message string
	// harmless says that the run checks all that was asked for, so the flag gets only a warning.
	harmless bool
}

var combinations = []combination{
	{command: "test", flags: "shard changed-since allow-post-renderer", applies: with("watch"), message: "and --watch cannot be combined"},
	{
		command: "test", flags: "coverage coverage-file min-coverage", applies: with("watch"),
		message: "and --watch cannot be combined, since a round runs only some of the cases",
	},
	{
		command: "unittest", flags: "kube-version crds schema-location require-schemas pod-security server kube-context", applies: without("rules"),
		message: "needs --rules; what a test renders is up to its suite",
	},
	{command: "unittest", flags: "output-type", applies: without("output-file"), message: "writes nothing without --output-file", harmless: true},
	{
		command: "explore", flags: "verify", applies: with("verify"),
		message: "does not apply to explore; give it to `chartrig check`, or to `chartrig test` after --save",
	},
	{
		command: "explore", flags: "values set set-string set-json set-file set-literal release-name namespace is-upgrade api-versions crds dependency schema-ref skip-schema-validation require-schemas pod-security", applies: with("save"),
		message: "is not saved with the cases, so give it to `chartrig test` too", harmless: true,
	},
	{command: "fix", flags: "verify", applies: with("explore"), message: "and --explore cannot be combined"},
	{
		command: "list", flags: "shards", applies: func(flags *pflag.FlagSet) bool { return flags.Lookup("format").Value.String() != "github" },
		message: "needs --format github; --shard I/N lists the cases of one shard",
	},
}

// isOn reports whether a flag was given, and not as in --watch=false.
func isOn(flags *pflag.FlagSet, name string) bool {
	flag := flags.Lookup(name)
	return flag != nil && flag.Changed && (flag.Value.Type() != "bool" || flag.Value.String() == "true")
}

func with(name string) func(*pflag.FlagSet) bool {
	return func(flags *pflag.FlagSet) bool { return isOn(flags, name) }
}

func without(name string) func(*pflag.FlagSet) bool {
	return func(flags *pflag.FlagSet) bool { return !isOn(flags, name) }
}

// checkFlags refuses the flags that a command would pass over.
func checkFlags(command *cobra.Command, words []string) error {
	flags := command.Flags()
	if command.DisableFlagParsing { // as in a request for completions
		return nil
	}
	if err := checkNoneEmpty(flags, words); err != nil {
		return err
	}
	if workers, _ := flags.GetInt("workers"); workers < 0 {
		return fmt.Errorf("--workers takes 1 or more, or 0 for one for each core, not %d", workers)
	}
	if helm, _ := flags.GetInt("helm"); flags.Changed("helm") && helm == 0 {
		return errors.New("--helm takes 3 or 4, not 0")
	}
	for _, c := range combinations {
		for _, name := range strings.Fields(c.flags) {
			if c.command != command.Name() || !isOn(flags, name) || !c.applies(flags) {
				continue
			}
			if !c.harmless {
				return fmt.Errorf("--%s %s", name, c.message)
			}
			command.PrintErrf("warning: --%s %s\n", name, c.message)
		}
	}
	return nil
}

// mayBeEmpty are the flags whose empty text has a meaning under which no less is checked: every case, the config's
// baseline, and what it means to Helm.
var mayBeEmpty = strings.Fields("run changed-since baseline namespace set set-string set-json set-literal set-file api-versions")

// checkNoneEmpty keeps an unset variable in a script from turning a flag off. It reads the words again, since
// a flag's value does not show an empty text that was given beside others.
func checkNoneEmpty(flags *pflag.FlagSet, words []string) (err error) {
	again := pflag.NewFlagSet("", pflag.ContinueOnError)
	again.AddFlagSet(flags)
	failure := again.ParseAll(words, func(flag *pflag.Flag, value string) error {
		if err == nil && strings.TrimSpace(value) == "" && !slices.Contains(mayBeEmpty, flag.Name) {
			err = fmt.Errorf("--%s takes a value, and was given an empty one", flag.Name)
		}
		return nil
	})
	return errors.Join(err, failure)
}

package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chartrig/chartrig/harness/internal/report"
)

// helpWidth is that of a terminal of the classic size.
const helpWidth = 80

// argumentNames say in the help what a flag takes, where its usage does not. Any other flag takes TEXT or N.
var argumentNames = map[string]string{
	"KEY=VALUE": "set set-string set-literal", "KEY=JSON": "set-json", "KEY=PATH": "set-file", "NAME=PATH": "dependency", "URL=PATH": "schema-ref",
	"FILE": "values baseline coverage-file output-file", "PATH": "crds schema-location", "FOLDER": "snapshots chart-tests-path",
	"NAME": "namespace release-name kube-context format capabilities output-type", "VERSION": "kube-version", "LIST": "api-versions",
	"GLOB": "file show-only", "REGEX": "run", "REF": "base", "LEVEL": "fail-on", "PERCENT": "min-coverage",
}

// choices lists what the shell completes a flag with.
func choices(command, flag string) []string {
	switch {
	case flag == "format" && command == "list":
		return []string{"text", "json", "github"}
	case flag == "format" && (command == "render" || command == "rules"):
		return []string{"text", "json"}
	case flag == "format":
		return slices.Sorted(maps.Keys(report.Formats))
	}
	return map[string][]string{
		"fail-on": {"error", "warning", "never"}, "capabilities": {"cluster", "helm"}, "helm": {"3", "4"},
		"snapshot-layout": {"whole", "compact"}, "output-type": {"JUnit", "NUnit", "XUnit", "Sonar"},
	}[flag]
}

// describe fits the help of every command to a terminal, and teaches the shell the values of flags.
func describe(root *cobra.Command) {
	root.Example = "  chartrig init              # a config, the first snapshots and a baseline\n" +
		"  chartrig test              # rules, assertions and snapshots\n" +
		"  chartrig update --review   # accept what changed\n" +
		"  chartrig diff --base main  # what a branch does to an upgrade"
	cobra.AddTemplateFunc("flagHelp", flagHelp)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "Flags.FlagUsages ", "Flags | flagHelp "))
	for _, command := range root.Commands() {
		paragraphs := strings.Split(command.Long, "\n\n")
		for i, paragraph := range paragraphs {
			paragraphs[i] = wordwrap.WrapString(strings.ReplaceAll(paragraph, "\n", " "), helpWidth-1)
		}
		command.Long = strings.Join(paragraphs, "\n\n")
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			flag.Hidden = flag.Hidden || command.Name() == "render" && slices.Contains(notForRender, flag.Name)
			if words := choices(command.Name(), flag.Name); words != nil {
				_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
			}
		})
	}
}

func flagHelp(flags *pflag.FlagSet) string {
	const indent = 30
	var out strings.Builder
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		argument, usage := pflag.UnquoteUsage(flag)
		if argument != strings.ToUpper(argument) { // it is the name of a Go type
			argument = map[bool]string{true: "N", false: "TEXT"}[strings.Contains(argument, "int")]
			for name, takers := range argumentNames {
				if slices.Contains(strings.Fields(takers), flag.Name) {
					argument = name
				}
			}
		}
		if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
			usage += " (default " + strings.Trim(flag.DefValue, "[]") + ")"
		}
		heading := strings.TrimSpace("--" + flag.Name + " " + argument)
		if flag.Shorthand != "" {
			heading = "-" + flag.Shorthand + ", " + heading
		}
		if heading = "  " + heading + "  "; len(heading) > indent {
			out.WriteString(strings.TrimRight(heading, " ") + "\n")
			heading = ""
		}
		for line := range strings.SplitSeq(wordwrap.WrapString(usage, helpWidth-indent-1), "\n") {
			out.WriteString(heading + strings.Repeat(" ", indent-len(heading)) + line + "\n")
			heading = ""
		}
	})
	return out.String()
}

package cli

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/explore"
	"github.com/chartrig/chartrig/harness/internal/explore/sample"
	"github.com/chartrig/chartrig/harness/internal/fieldpath"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

const defaultBudget = 1600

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

// checkCommandLine is the command that renders a trial. It spells out what the config gives, since check reads none.
func (in *invocation) checkCommandLine(trial explore.Trial, flags suite.Settings, hide verdict.FlagMask) string {
	c := trial.Case()
	words := []string{"chartrig", "check", shellWord(cmp.Or(in.publishedAs, c.Chart))}
	option := func(name, text string) { words = append(words, "--"+name+"="+shellWord(text)) }
	layers := trial.Start.Overrides.Layers
	for _, layer := range layers[:len(layers)-len(flags.Overrides.Layers)] {
		if layer.File != nil && layer.File.Path != c.Config && !slices.Contains(c.Extended, layer.File.Path) {
			option("values", layer.File.Path)
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(layer.Data)) {
			words = append(words, setFlags(fieldpath.Keys(key), layer.Data[key], hide)...)
		}
	}
	words = append(words, in.givenFlags(hide, "budget", "seed", "save", "explore", "release-name", "namespace", "kube-version", "is-upgrade", "helm", "pod-security", "skip-schema-validation", "require-schemas", "capabilities")...)
	for _, setting := range trial.Settings {
		if setting.Input == explore.Value {
			words = append(words, setFlag(setting.Path, setting.Value, func(_, text string) string { return text })...)
		}
	}
	plain := suite.Plain(suite.Settings{})
	for _, each := range []struct{ name, text, standard string }{
		{"release-name", c.ReleaseName, plain.ReleaseName},
		{"namespace", c.Namespace, plain.Namespace},
		{"is-upgrade", strconv.FormatBool(*c.Upgrade), "false"},
		{"kube-version", c.KubeVersion.Typed, plain.KubeVersion.Typed},
		{"helm", strconv.Itoa(c.Helm()), "3"},
		{"capabilities", cmp.Or(c.Capabilities, "cluster"), "cluster"},
		{"pod-security", c.PodSecurity, ""},
		{"require-schemas", strconv.FormatBool(c.RequiresSchemas()), "false"},
		{"skip-schema-validation", strconv.FormatBool(c.SkipsSchema()), "false"},
	} {
		if each.text != each.standard {
			option(each.name, each.text)
		}
	}
	for _, version := range c.APIVersions {
		if !slices.Contains(flags.APIVersions, version) {
			option("api-versions", version)
		}
	}
	for _, path := range c.CRDs[:len(c.CRDs)-len(flags.CRDs)] {
		option("crds", path)
	}
	for _, location := range c.SchemaLocations {
		option("schema-location", location)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Dependencies)) {
		if flags.Dependencies[name] == "" {
			option("dependency", name+"="+c.Dependencies[name])
		}
	}
	for _, url := range slices.Sorted(maps.Keys(c.SchemaRefs)) {
		if flags.SchemaRefs[url] == "" {
			option("schema-ref", url+"="+c.SchemaRefs[url])
		}
	}
	return strings.Join(words, " ")
}

// setFlags sets each leaf of some data by itself, so that it is merged and does not replace a map.
func setFlags(path fieldpath.Path, data any, hide verdict.FlagMask) (words []string) {
	mapping, _ := data.(map[string]any)
	if len(mapping) == 0 {
		return setFlag(path, data, hide)
	}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		words = append(words, setFlags(path.Key(key), mapping[key], hide)...)
	}
	return words
}

func setFlag(path fieldpath.Path, data any, hide verdict.FlagMask) []string {
	var keys []string
	for _, step := range path {
		keys = append(keys, setEscapes.Replace(step.Key))
	}
	// --set types numbers otherwise than a values file does, and reads some words as other types.
	flag, text := "set-json", sample.JSON(data)
	if word, isText := data.(string); data == true || data == false {
		flag = "set"
	} else if isText && plainText.MatchString(word) && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(word)) {
		flag, text = "set", word
	}
	return []string{"--" + flag, shellWord(hide(flag, strings.Join(keys, ".")+"="+text))}
}

var plainText = regexp.MustCompile(`^[A-Za-z/][\w./-]*$`)

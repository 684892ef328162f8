package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/compare"
	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

const plainHTTPUsage = "download from OCI registries without TLS"

func fetchCommand() *cobra.Command {
	in := &invocation{Command: &cobra.Command{
		Use:   "fetch [PATH...]",
		Short: "Download the charts and schemas that the cases need",
		Long: "Download the dependencies, published charts and schemas that the cases need.\n" +
			"They go into $CHARTRIG_CACHE or the user's cache folder, never into a chart." + pathHelp,
		Example: "  chartrig fetch\n  chartrig fetch charts/app --base origin/main",
	}}
	flags := in.Flags()
	flags.SortFlags = false
	flags.String("base", "", "also download what a diff against this commit needs")
	flags.Bool("refresh", false, "download again, and resolve each range with no lock anew")
	flags.Bool("plain-http", false, plainHTTPUsage)
	flags.StringVar(&in.options.Run, "run", "", "download schemas only for the cases whose id matches a regular expression")
	in.withSelectionFlags()
	in.RunE = func(_ *cobra.Command, paths []string) error {
		if flags.Changed("base") && in.testing.ChangedSince != "" {
			return errors.New("--changed-since and --base cannot be combined")
		}
		client := in.newFetchClient()
		if err := in.fetch(client, paths); err != nil || client.Postponed() != nil {
			return errors.Join(err, client.Postponed())
		}
		downloaded, present := client.Counts()
		_, err := fmt.Fprintf(in.OutOrStdout(), "%d downloaded, %d already in the cache\n", downloaded, present)
		return err
	}
	return in.Command
}

// withFetchFlags is for a command that loads charts. One that needs no config can also name a published chart.
func (in *invocation) withFetchFlags() {
	flags := in.Flags()
	flags.Bool("fetch", false, "first download the dependencies and schemas that the cache lacks")
	flags.Bool("plain-http", false, plainHTTPUsage)
	if slices.Contains([]string{"check", "render", "explore"}, in.Name()) {
		flags.String("repo", "", "the `URL` or @NAME of the repository to download the chart from")
		flags.String("version", "", "the `VERSION` or range of a published chart (default the newest)")
	}
}

// download is all the use of the network that the command line asks for before the command runs.
func (in *invocation) download(args []string) error {
	if in.Flags().Lookup("fetch") == nil {
		return nil
	}
	client := in.newFetchClient()
	if err := in.takePublished(client, args); err != nil || !isOn(in.Flags(), "fetch") {
		return err
	}
	err := in.fetch(client, args)
	if failed := client.Postponed(); failed != nil {
		fmt.Fprintln(in.ErrOrStderr(), report.Plain(failed.Error()))
	}
	return err
}

func (in *invocation) newFetchClient() *fetch.Client {
	return fetch.NewClient(fetch.UserCache(), fetch.Options{Refresh: isOn(in.Flags(), "refresh"), PlainHTTP: isOn(in.Flags(), "plain-http")})
}

// takePublished downloads a published chart that the command line names, and puts its path into the arguments.
func (in *invocation) takePublished(client *fetch.Client, args []string) error {
	repository, _ := in.Flags().GetString("repo")
	version, err := in.Flags().GetString("version")
	takesOne := err == nil
	isOCI := len(args) > 0 && strings.HasPrefix(args[0], "oci://")
	switch {
	case !isOCI && repository == "" && version == "":
		return nil
	case !takesOne:
		return fmt.Errorf("%s takes a published chart from a config, as chart: {repository: URL, name: NAME, version: VERSION}", in.Name())
	case !isOCI && repository == "":
		return errors.New("--version needs --repo, or a chart that starts with oci://")
	case isOCI && repository != "":
		return errors.New("a chart that starts with oci:// takes no --repo")
	case len(args) != 1:
		return errors.New("a published chart must be the only chart")
	}
	published := fetch.Chart{Repository: repository, Name: args[0], Version: version}
	if isOCI {
		published = fetch.ParseOCI(args[0])
		if version != "" && published.Version != "" && version != published.Version {
			return fmt.Errorf("the chart's reference says %s, and --version says %s", published.Version, version)
		}
		published.Version = cmp.Or(published.Version, version)
	}
	in.options.Published, in.publishedAs = published, args[0]
	if isOCI {
		in.publishedAs = fetch.Redact(args[0])
	}
	args[0] = suite.PublishedPath(published)
	return client.Chart(in.Context(), published)
}

// fetch downloads what the command's cases need.
func (in *invocation) fetch(client *fetch.Client, paths []string) error {
	// The other options bear on no download, and some can be read only once.
	o := in.options
	options := run.Options{
		Paths: paths, Run: o.Run, Helm: o.Helm, KubeVersion: o.KubeVersion, Snapshots: o.Snapshots, Published: o.Published, Config: o.Config,
		Dependencies: o.Dependencies, SchemaRefs: o.SchemaRefs, SkipSchemaValidation: isOn(in.Flags(), "skip-schema-validation"),
	}
	if in.Flags().Lookup("shard") != nil {
		if err := in.checkSelectionFlags(); err != nil {
			return err
		}
	}
	bar := newProgressBar()
	defer bar.wipe()
	progress := func(done, total int) { bar.showNamed(done, total, "downloading") }
	runner, err := run.New(in.Context(), options)
	if err != nil {
		return err
	}
	if slices.Contains([]string{"check", "render", "unittest", "explore"}, in.Name()) {
		cases, err := in.casesOfCharts(runner)
		if err != nil {
			return err
		}
		return run.Fetch(in.Context(), client, append(cases, run.ForCRDs(cases, o.CRDs, runner.Flags)...), progress)
	}
	// Any chart of a run may bring the CRDs of another, so no selection can spare one.
	plan, err := runner.Search()
	if err != nil {
		return err
	}
	if err := run.Fetch(in.Context(), client, run.ForCRDs(suite.Installations(plan.Entries), o.CRDs, runner.Flags), progress); err != nil {
		return err
	}
	if ref, _ := in.Flags().GetString("base"); ref != "" {
		subcharts, _ := in.Flags().GetStringToString("base-dependency")
		return compare.Fetch(in.Context(), client, options, compare.Options{Ref: ref, Subcharts: subcharts, Progress: progress})
	}
	cases, err := in.selectedCases(options)
	if err != nil {
		return err
	}
	return run.Fetch(in.Context(), client, cases, progress)
}

// selectedCases finds the cases as the command will.
func (in *invocation) selectedCases(options run.Options) ([]*suite.Case, error) {
	// What has changed depends on all the files that a run's options name, and those here name fewer.
	selection := testrun.Options{Shard: in.testing.Shard, ChangedSince: in.testing.ChangedSince}
	if in.Name() != "fetch" && selection.ChangedSince != "" {
		selection = testrun.Options{}
	}
	session, err := testrun.Open(in.Context(), options, selection)
	if err != nil {
		return nil, err
	}
	if in.Name() == "fetch" && len(session.Plan.Picked) == 0 {
		return nil, errors.New(session.Plan.WhyEmpty())
	}
	return suite.Installations(selection.Shard.Of(session.Selected)), nil
}

// casesOfCharts is for the commands that take charts, and not configs.
func (in *invocation) casesOfCharts(runner *run.Runner) (cases []*suite.Case, err error) {
	options := runner.Options
	paths, isExploring := options.Paths, in.Name() == "explore"
	if isExploring && in.publishedAs == "" {
		if paths, err = suite.Charts(paths); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		var base *suite.Case
		var others []*suite.Case
		if isExploring {
			base, others, err = suite.Starts(path, runner.Flags)
			others = append(others, base)
		} else if base, err = suite.Single(path, runner.Flags); err == nil {
			others, err = suite.Following(options.Config, base, runner.Flags)
		}
		if err != nil {
			return nil, err
		}
		cases = append(cases, others...)
	}
	return cases, nil
}

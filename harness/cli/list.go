package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/suite"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

func listCommand() *cobra.Command {
	in := &invocation{Command: &cobra.Command{
		Use:     "list [PATH...]",
		Short:   "List the cases, or print a job matrix for CI",
		Long:    "List the cases, or print a job matrix for CI. Nothing is rendered." + pathHelp,
		Example: "  chartrig list\n  chartrig list --format github --shards 4 --changed-since origin/main",
	}}
	flags := in.Flags()
	flags.StringVar(&in.format, "format", "text", "text, json, or github for a job matrix")
	flags.StringVar(&in.options.KubeVersion, "kube-version", "", "the Kubernetes version, in place of the configs'")
	flags.IntVar(&in.options.Helm, "helm", 0, "Helm's major version, in place of the configs'")
	flags.StringVar(&in.options.Run, "run", "", "list only the cases whose id matches a regular expression")
	shards := flags.Int("shards", 4, "the most jobs in the matrix")
	in.withSelectionFlags()
	in.RunE = func(command *cobra.Command, paths []string) error {
		if *shards < 1 || *shards > suite.MostShards {
			return fmt.Errorf("--shards takes a number from 1 to %d", suite.MostShards)
		}
		if err := in.checkSelectionFlags(); err != nil {
			return err
		}
		in.options.Paths = paths
		cases, err := testrun.List(command.Context(), in.options, in.testing)
		if err != nil {
			return err
		}
		return in.printList(cases, *shards)
	}
	return in.Command
}

type listedCase struct {
	ID          string `json:"id"`
	Chart       string `json:"chart"`
	Config      string `json:"config,omitempty"`
	KubeVersion string `json:"kubeVersion"`
	HelmVersion int    `json:"helmVersion"`
	Unrendered  string `json:"unrendered,omitempty"`
}

// whyNoRender is "" for all cases but a release that its manifests alone show to be faulty or unknown.
func whyNoRender(c *suite.Case) string {
	if err := c.Stop(); err != nil {
		return err.Error()
	}
	return ""
}

type job struct {
	Shard string `json:"shard"`
	Index int    `json:"index"`
}

func (in *invocation) printList(cases []suite.Entry, shards int) (err error) {
	out := in.OutOrStdout()
	switch cases = in.testing.Shard.Of(cases); in.format {
	case "text":
		for _, c := range cases {
			_, err = fmt.Fprintln(out, report.Line(c.ID()))
			if reason := whyNoRender(c.Installation()); reason != "" {
				fmt.Fprintln(in.ErrOrStderr(), report.Line(c.ID()+" cannot be rendered: "+reason))
			}
		}
		return err
	case "json":
		listed := []listedCase{}
		for _, entry := range cases {
			c := entry.Installation()
			listed = append(listed, listedCase{entry.ID(), filepath.ToSlash(c.Chart), filepath.ToSlash(c.Config), c.KubeVersion.String(), c.Helm(), whyNoRender(c)})
		}
		return report.JSON(out, struct {
			Version int          `json:"version"`
			Cases   []listedCase `json:"cases"`
		}{result.Version, listed})
	case "github":
		// GitHub refuses an empty matrix, so with nothing changed one job runs no case.
		jobs := make([]job, max(min(shards, len(cases)), 1))
		for i := range jobs {
			jobs[i] = job{suite.Shard{Index: i + 1, Count: len(jobs)}.String(), i + 1}
		}
		return json.NewEncoder(out).Encode(map[string][]job{"include": jobs})
	}
	return fmt.Errorf("--format takes text, json or github, not %q", in.format)
}

// withSelectionFlags adds the flags that pick a part of the cases for one CI job.
func (in *invocation) withSelectionFlags() {
	in.withShardFlag()
	in.Flags().StringVar(&in.testing.ChangedSince, "changed-since", "", "take only the charts that changed since a Git `REF`, and their dependents")
}

func (in *invocation) withShardFlag() {
	in.Flags().String("shard", "", "take only the part `I/N` of the cases, such as 2/3")
}

func (in *invocation) checkSelectionFlags() (err error) {
	if flag := in.Flags().Lookup("shard"); flag.Changed {
		in.testing.Shard, err = suite.ParseShard(flag.Value.String())
	}
	return err
}

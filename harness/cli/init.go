package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/kube/schema"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/scaffold"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

func initCommand() *cobra.Command {
	in := &invocation{format: "text", Command: &cobra.Command{
		Use:   "init [FOLDER]",
		Short: "Set up a chart, or a folder of charts or releases",
		Long: "Write a commented config, the .helmignore lines, the first snapshots and a\n" +
			"baseline of the present findings. Nothing is overwritten.",
		Example: "  chartrig init\n  chartrig init charts --workflow --kube-version 1.34",
		Args:    cobra.MaximumNArgs(1),
	}}
	request := scaffold.Request{Folder: ".", Tell: func(verb, path string) { fmt.Fprintln(in.OutOrStdout(), verb, report.Line(path)) }}
	in.Flags().StringVar(&request.KubeVersion, "kube-version", "", "the Kubernetes version for the config (default the newest)")
	in.Flags().BoolVar(&request.GoTest, "go-test", false, "also write a Go test file, and a go.mod if there is none")
	in.Flags().BoolVar(&request.Workflow, "workflow", false, "also write a sharded GitHub workflow")
	in.withFetchFlags()
	in.RunE = func(_ *cobra.Command, folders []string) error {
		if len(folders) > 0 {
			request.Folder = folders[0]
		}
		if err := in.checkReportFlags(); err != nil {
			return err
		}
		if err := checkInitVersion(request); err != nil {
			return err
		}
		request.Release = regexp.MustCompile(`^v\d+\.\d+\.\d+$`).FindString(version())
		setup, err := scaffold.Write(request)
		if err != nil {
			return err
		}
		if err := in.download([]string{request.Folder}); err != nil { // only the new config tells what to download
			return err
		}
		in.options.Paths, in.options.WriteBaseline = []string{setup.Path}, setup.NeedsBaseline
		in.options.Update, in.testing.OnlyNew, in.testing.FirstLayout = true, true, setup.Layout
		r, err := in.test()
		if err == nil && setup.NeedsBaseline {
			known := slices.DeleteFunc(slices.Clone(r.Findings), func(f result.Finding) bool { return f.Ignored == "" })
			fmt.Fprintf(in.OutOrStdout(), "Created a baseline of the present findings (%d; see `chartrig test --verbose`)\n", len(known))
		}
		return in.finish(r, err)
	}
	return in.Command
}

// checkInitVersion refuses a --kube-version that has no new config to go into, unless the present ones name it.
func checkInitVersion(request scaffold.Request) error {
	wanted, err := schema.ParseVersion(request.KubeVersion)
	if request.KubeVersion == "" || err != nil {
		return nil // scaffold.Write reports a version that is none
	}
	plan, err := suite.NewPlan([]string{request.Folder}, suite.Settings{}, "")
	if err != nil {
		return err
	}
	hasConfig := suite.Exists(filepath.Join(request.Folder, "chartrig.yaml"))
	getsVersion := func(entry suite.Entry) bool {
		_, isTest := entry.(*suite.Test)
		c := entry.Installation()
		return c.Config == "" && !hasConfig || !isTest && c.KubeVersion.Minor == wanted.Minor
	}
	if len(plan.Entries) > 0 && !slices.ContainsFunc(plan.Entries, getsVersion) {
		return fmt.Errorf("init overwrites no config, so --kube-version would do nothing; add %s to kubeVersions in chartrig.yaml", wanted)
	}
	return nil
}

package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/testrun"
)

// An invocation is one command with the values of its flags.
type invocation struct {
	*cobra.Command
	options      run.Options
	text         report.TextOptions
	testing      testrun.Options
	format       string
	reports      []string
	dependencies []string
	schemaRefs   []string
	// publishedAs is the argument that has named a published chart, without any login.
	publishedAs string
}

// newInvocation adds the flags that every command which judges takes.
func newInvocation(command *cobra.Command) *invocation {
	in := &invocation{Command: command, options: run.Options{Stdin: os.Stdin}}
	flags, o := command.Flags(), &in.options
	flags.SortFlags = false
	flags.StringVar(&o.KubeVersion, "kube-version", "", "the Kubernetes version, from 1.20 to 1.37")
	flags.StringVarP(&o.Namespace, "namespace", "n", "", `the release's namespace (default "default")`)
	flags.StringArrayVar(&o.CRDs, "crds", nil, "a file, a folder or a chart with CRDs to validate custom resources against")
	flags.StringArrayVar(&o.SchemaLocations, "schema-location", nil, "a folder of JSON Schemas for custom resources, in kubeconform's layout")
	flags.BoolVar(&o.RequireSchemas, "require-schemas", false, "fail on a kind that is not validated")
	flags.StringVar(&o.PodSecurity, "pod-security", "", "the `LEVEL` that the namespace enforces: privileged, baseline or restricted")
	flags.StringVar(&o.Server, "server", "", "a `KUBECONFIG` file whose cluster also judges each object, in a dry run")
	flags.StringVar(&o.KubeContext, "kube-context", "", "the context to use in the file of --server")
	flags.IntVar(&o.Helm, "helm", 0, "Helm's major version, 3 or 4 (default 3)")
	flags.StringVar(&o.FailOn, "fail-on", "warning", "the findings that fail a case: error, warning or never")
	flags.BoolVar(&o.NoCache, "no-cache", false, "share no work between cases or calls; the result is the same")
	in.withReportFlags()
	command.PreRunE = func(_ *cobra.Command, paths []string) error { return in.finishFlags(paths) }
	return in
}

// withChartFlags adds the flags that say how a chart is rendered. Helm's own mean what they mean there.
func (in *invocation) withChartFlags() *invocation {
	flags, o := in.Flags(), &in.options
	flags.StringSliceVarP(&o.Values, "values", "f", nil, "a values file")
	flags.StringArrayVar(&o.Set, "set", nil, "set values: a=1,b.c=2")
	flags.StringArrayVar(&o.SetString, "set-string", nil, "set values as strings")
	flags.StringArrayVar(&o.SetJSON, "set-json", nil, "set values from JSON")
	flags.StringArrayVar(&o.SetFile, "set-file", nil, "set a value to a file's content: key=path")
	flags.StringArrayVar(&o.SetLiteral, "set-literal", nil, "set one value to a string, with no escapes")
	flags.StringVar(&o.ReleaseName, "release-name", "", `the release's name (default "release-name")`)
	flags.BoolVar(&o.Upgrade, "is-upgrade", false, "render an upgrade, not an install")
	flags.StringSliceVarP(&o.APIVersions, "api-versions", "a", nil, "more entries for .Capabilities.APIVersions")
	flags.StringVar(&o.Capabilities, "capabilities", "", "what templates are told is served: cluster (default) or helm")
	flags.StringArrayVar(&in.dependencies, "dependency", nil, "a subchart that is not vendored: NAME=PATH")
	in.withSchemaRefFlag()
	in.withFetchFlags()
	flags.BoolVar(&o.SkipSchemaValidation, "skip-schema-validation", false, "do not check the values against values.schema.json")
	flags.BoolVar(&o.Verify, "verify", false, "also render through Helm's own engine and compare (default in an update)")
	return in
}

// withConfigFlag is for the commands that look for no config by themselves.
func (in *invocation) withConfigFlag() *invocation {
	in.Flags().StringVar(&in.options.Config, "config", "", "follow the settings, severities and ignores of a chartrig.yaml `FILE`")
	return in
}

func (in *invocation) withSchemaRefFlag() {
	in.Flags().StringArrayVar(&in.schemaRefs, "schema-ref", nil, "a local copy of what a values schema refers to: URL=PATH")
}

func (in *invocation) finishFlags(paths []string) error {
	if err := in.checkReportFlags(); err != nil {
		return err
	}
	in.options.NoVerify = in.Flags().Changed("verify") && !in.options.Verify
	var err error
	if in.options.Dependencies, err = pathsByName("--dependency", "NAME", in.dependencies); err != nil {
		return err
	}
	if in.options.SchemaRefs, err = pathsByName("--schema-ref", "URL", in.schemaRefs); err != nil {
		return err
	}
	if err := in.download(paths); err != nil {
		return err
	}
	return in.checkDependencies(paths)
}

// checkDependencies refuses a --dependency that would replace nothing. The session of test and update does that itself.
func (in *invocation) checkDependencies(paths []string) error {
	switch in.Name() {
	case "check", "render", "explore", "fix", "unittest":
		return run.CheckDependencies(in.options, paths)
	case "diff":
		// A subchart that no chart has any more may still be one of the base.
		ofBase, _ := in.Flags().GetStringToString("base-dependency")
		return cmp.Or(run.CheckChartNames("--dependency", in.options.Dependencies), run.CheckChartNames("--base-dependency", ofBase))
	}
	return nil
}

func pathsByName(flag, what string, pairs []string) (map[string]string, error) {
	paths := map[string]string{}
	for _, pair := range pairs {
		name, path, _ := strings.Cut(pair, "=")
		if name == "" || path == "" {
			return nil, fmt.Errorf("%s takes %s=PATH, not %q", flag, what, pair)
		}
		paths[name] = path
	}
	return paths, nil
}

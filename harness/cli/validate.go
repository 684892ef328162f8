package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/check"
)

func validateCommand() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:   "validate FILE...",
		Short: "Apply the rules to plain manifests from any generator",
		Long:  "Apply the rules to plain manifests from any generator. A FILE may be a folder, or - for standard input.",
		Example: "  chartrig validate manifests/ --kube-version 1.34\n" +
			"  kustomize build | chartrig validate -",
	}).withConfigFlag()
	in.RunE = func(command *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("validate takes files or folders, or - for standard input")
		}
		in.options.Paths = paths
		return in.finish(check.Manifests(command.Context(), in.options))
	}
	return in.Command
}

package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/check"
	"github.com/chartrig/chartrig/harness/internal/helm/release"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
)

func renderCommand() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:     "render CHART",
		Short:   "Print what `helm template` prints, but the same on every run",
		Example: "  chartrig render charts/redis -f tls.yaml -s templates/configmap.yaml",
		Args:    oneChart,
	}).withChartFlags().withConfigFlag()
	var printing release.PrintOptions
	in.Flags().StringArrayVarP(&printing.ShowOnly, "show-only", "s", nil, "print only the documents of these templates")
	in.Flags().BoolVar(&printing.SkipTests, "skip-tests", false, "leave out test hooks")
	in.Flags().BoolVar(&printing.NoHooks, "no-hooks", false, "leave out all hooks")
	includeCRDs := in.Flags().Bool("include-crds", false, "print the crds folders too")
	in.RunE = func(command *cobra.Command, args []string) error {
		rendering, err := check.Render(command.Context(), args[0], in.options)
		if err != nil {
			return err
		}
		if *includeCRDs {
			printing.CRDs = rendering.CRDs
		}
		return in.printRendering(rendering, printing)
	}
	return in.Command
}

// A renderReport is the report of every command, with the output beside it.
type renderReport struct {
	*result.Result
	Output string `json:"output"`
}

func (in *invocation) printRendering(rendering *check.Rendering, printing release.PrintOptions) (err error) {
	printed := renderReport{Result: rendering.Result}
	if printed.Status != result.Failed {
		if printed.Output, err = rendering.Print(printing); err != nil {
			printed.Errors, printed.Status = append(printed.Errors, err.Error()), result.Failed
		}
		// Sorted keys are one of the orders that Helm may give, so they are safe to install.
		seeded := slices.DeleteFunc(slices.Clone(rendering.Volatile), func(name string) bool { return name == "keys" || name == "values" })
		if len(seeded) > 0 && err == nil {
			in.PrintErrf("warning: do not install this output: the results of %s are fixed, and anyone can predict them\n", strings.Join(seeded, ", "))
		}
	}
	switch {
	case in.format == "json":
		err = report.JSON(in.OutOrStdout(), printed)
	case printed.Status == result.Failed:
		_, err = io.WriteString(in.ErrOrStderr(), report.Details(printed.Result, in.text)+"\n")
	default:
		_, err = io.WriteString(in.OutOrStdout(), printed.Output)
	}
	if err == nil && printed.Status == result.Failed {
		return errFailed
	}
	return err
}

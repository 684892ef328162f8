package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/unittest"
)

func unittestCommand() *cobra.Command {
	in := newInvocation(&cobra.Command{
		Use:   "unittest CHART...",
		Short: "Run helm-unittest suites unchanged",
		Long: "Run helm-unittest suites unchanged, with that program's flags and defaults.\n\n" +
			"--kube-version, --crds, --schema-location, --pod-security and --server need --rules: what a test renders is up to its suite.",
		Example: "  chartrig unittest charts/app\n" +
			"  chartrig unittest charts/* -f 'unittests/**/*.yaml' --strict --rules",
		Args: func(_ *cobra.Command, charts []string) error {
			if len(charts) == 0 {
				return errors.New("unittest takes one or more charts, such as . or charts/app")
			}
			return nil
		},
	})
	var own unittest.Options
	var outputFile, outputType string
	flags := in.Flags()
	flags.StringArrayVarP(&own.Files, "file", "f", []string{"tests/*_test.yaml", "tests/*_test.yml"}, "a glob of suite files, within each chart")
	flags.StringArrayVarP(&own.Values, "values", "v", nil, "a values file for every test, or a glob of them")
	flags.BoolVarP(&in.options.Update, "update-snapshot", "u", false, "store the snapshots that differ or are missing")
	flags.BoolVarP(&own.FailFast, "failfast", "q", false, "stop at the first test that fails")
	flags.StringVarP(&outputFile, "output-file", "o", "", "also write an XML report to this file")
	flags.StringVarP(&outputType, "output-type", "t", "XUnit", "the XML report's format: JUnit, NUnit, XUnit or Sonar")
	flags.BoolVar(&own.Strict, "strict", false, "fail a test that has a misspelt key or selects no document")
	flags.BoolVarP(&own.Subcharts, "with-subchart", "s", true, "also run the suites of the subcharts in charts/")
	flags.StringVar(&own.TestsChart, "chart-tests-path", "", "the folder, within each chart, of a chart that renders suites")
	flags.BoolVar(&own.SkipSchema, "skip-schema-validation", false, "do not check the values against values.schema.json")
	flags.BoolVar(&in.text.Color, "color", false, "colour the report (default on a terminal)")
	flags.BoolVarP(&in.text.Verbose, "debugPlugin", "d", false, "the same as --verbose")
	flags.BoolVar(&own.Rules, "rules", false, "also apply chartrig's rules to each test's templates and values")
	flags.BoolVar(&own.AllowPostRenderer, "allow-post-renderer", false, "run the commands that suites name under postRenderer")
	flags.StringVar(&in.options.Run, "run", "", "run only the tests whose id matches a regular expression")
	flags.IntVar(&in.options.Workers, "workers", 0, "how many tests run at once (default one for each core)")
	flags.StringArrayVar(&in.dependencies, "dependency", nil, "a subchart that is not vendored: NAME=PATH")
	in.withConfigFlag().withSchemaRefFlag()
	measured := in.withCoverageFlags()
	in.withFetchFlags()
	flags.Lookup("namespace").Hidden = true

	in.RunE = func(command *cobra.Command, charts []string) error {
		asXML := report.SuiteFormats[strings.ToLower(outputType)]
		switch {
		case asXML == nil:
			return fmt.Errorf("--output-type takes JUnit, NUnit, XUnit or Sonar, not %q", outputType)
		case flags.Changed("namespace"):
			return errors.New("unittest takes no --namespace; a suite sets it under release")
		case !flags.Changed("color"):
			in.text.Color = term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == ""
		}
		// A snapshot that CI writes and throws away could never fail.
		own.Create = slices.Contains([]string{"", "false", "0"}, strings.ToLower(os.Getenv("CI")))
		in.options.Paths = charts
		if err := measured.check(); err != nil {
			return err
		}
		r, err := measured.measure(&own.Coverage, func() (*result.Result, error) { return unittest.Run(command.Context(), in.options, own) })
		if err != nil || outputFile == "" {
			return in.finish(r, err)
		}
		text, err := asXML(r)
		if err == nil {
			err = writeReport(outputFile, text)
		}
		verdict := in.finish(r, nil)
		return cmp.Or(err, verdict)
	}
	return in.Command
}

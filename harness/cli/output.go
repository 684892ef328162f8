package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/git"
	"github.com/chartrig/chartrig/harness/internal/report"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func formatNames() string { return strings.Join(slices.Sorted(maps.Keys(report.Formats)), ", ") }

// withReportFlags adds the flags that say how a result is shown.
func (in *invocation) withReportFlags() *invocation {
	flags := in.Flags()
	flags.StringVar(&in.format, "format", "text", "what to print: "+formatNames())
	flags.StringArrayVar(&in.reports, "report", nil, "also write a report to a file: `FORMAT=PATH`")
	flags.BoolVar(&in.text.Notes, "notes", false, "show harmless findings too")
	flags.BoolVar(&in.text.Verbose, "verbose", false, "list every case, and cut no diff short")
	if in.Name() != "merge" { // the shards have decided
		flags.BoolVar(&in.options.ShowSecrets, "show-secrets", false, "do not hide the values of Secrets in reports")
	}
	return in
}

// notForRender are the flags of the commands that judge which would do nothing in render.
var notForRender = strings.Fields("report fail-on notes server kube-context schema-location require-schemas")

// checkReportFlags refuses the flags that no report can follow, and completes the options of the reports.
func (in *invocation) checkReportFlags() error {
	if report.Formats[in.format] == nil {
		return fmt.Errorf("--format takes one of %s, not %q", formatNames(), in.format)
	}
	if in.Name() == "render" && in.format != "text" && in.format != "json" {
		return errors.New("render prints only text or json")
	}
	if i := slices.IndexFunc(notForRender, in.Flags().Changed); in.Name() == "render" && i >= 0 {
		return fmt.Errorf("render judges nothing, so it takes no --%s; `chartrig check` does", notForRender[i])
	}
	for _, wanted := range in.reports {
		if name, path, _ := strings.Cut(wanted, "="); report.Formats[name] == nil || path == "" {
			return fmt.Errorf("--report takes FORMAT=PATH with one of %s, not %q", formatNames(), wanted)
		}
	}
	if !in.Flags().Changed("color") {
		in.text.Color = isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""
	}
	if in.format == "text" {
		in.text.Width = widthOf(os.Stdout)
	}
	in.text.Rules = builtInRules()
	in.text.Root = projectRoot()
	return nil
}

// projectRoot is the root of the repository or, with none, the working folder.
func projectRoot() string {
	repository, _ := git.Find(".")
	return cmp.Or(repository.Root, source.Absolute("."))
}

// noteUpdateFlags completes a result that has something to accept.
func (in *invocation) noteUpdateFlags(r *result.Result, hide verdict.FlagMask) {
	if report.HasChangesToAccept(r) {
		r.UpdateFlags = in.givenFlags(hide, "write-baseline")
	}
}

// finish prints a command's result and writes its reports, and turns its verdict into the command's error.
func (in *invocation) finish(r *result.Result, err error) error {
	if err != nil {
		return err
	}
	in.text.Accept = func(path string) string {
		return strings.Join(append([]string{"chartrig", "update", shellWord(path)}, r.UpdateFlags...), " ")
	}
	text, err := report.Formats[in.format](r, in.text)
	if err == nil {
		_, err = io.WriteString(in.OutOrStdout(), text)
	}
	in.showCoverage(r)
	inFile := in.text
	inFile.Color, inFile.Width = false, 0
	for _, wanted := range in.reports {
		name, path, _ := strings.Cut(wanted, "=")
		text, failure := report.Formats[name](r, inFile)
		if failure == nil {
			failure = writeReport(path, text)
		}
		err = cmp.Or(err, failure)
	}
	if err == nil && r.Status != result.Passed {
		return errFailed
	}
	return err
}

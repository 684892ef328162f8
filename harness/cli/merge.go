package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/source"
)

func mergeCommand() *cobra.Command {
	in := (&invocation{Command: &cobra.Command{
		Use:   "merge FILE...",
		Short: "Join the JSON reports of shards into one report",
		Long: "Join the JSON reports of shards into one report. It fails if one of them failed\n" +
			"or is missing. It refuses shards whose flags or files differ. With the report\n" +
			"of a whole run, it only changes the format.",
		Example: "  chartrig merge shard-*.json --report html=report.html",
	}}).withReportFlags()
	covering := in.withCoverageFiles()
	in.RunE = func(_ *cobra.Command, paths []string) error {
		if len(paths) == 0 {
			return errors.New("merge takes the files that `test` or `diff` wrote with `--shard I/N --report json=FILE`")
		}
		if err := cmp.Or(in.checkReportFlags(), covering.check()); err != nil {
			return err
		}
		parts := make([]*result.Result, len(paths))
		for i, path := range paths {
			file, err := source.Read(path)
			if err != nil {
				return err
			}
			parts[i] = &result.Result{}
			if err := json.Unmarshal([]byte(file.Text), parts[i]); err != nil {
				return fmt.Errorf("%s is not a JSON report: %w", path, err)
			}
			if parts[i].Version != result.Version || parts[i].Cases == nil || parts[i].Status != result.Passed && parts[i].Status != result.Failed {
				return fmt.Errorf("%s is not a report of format %d", path, result.Version)
			}
		}
		r, err := verdict.Merge(parts)
		switch {
		case err != nil:
			return err
		case len(covering.files) > 0 && len(r.Coverage) == 0 && len(r.Cases) > 0:
			return errors.New("--coverage-file needs the reports of a run with --coverage")
		}
		return in.finish(r, covering.finish(r))
	}
	return in.Command
}

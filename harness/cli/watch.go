package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run/verdict"
	"github.com/chartrig/chartrig/harness/internal/testrun"
	"github.com/chartrig/chartrig/harness/internal/watch"
)

// watch tests until it is interrupted.
func (in *invocation) watch() error {
	if in.options.Update {
		return errors.New("--watch cannot update, since every save would be accepted unseen")
	}
	if err := in.checkWatchedOptions(); err != nil {
		return err
	}
	return watch.Run(in.Context(), in.options, func(r *result.Result, hide verdict.FlagMask, err error) {
		if err == nil {
			in.noteUpdateFlags(r, hide)
		} else {
			err = errors.Join(err, removeOlderReports(in.Root(), os.Args[1:]))
		}
		if err := in.finish(r, err); err != nil && !errors.Is(err, errFailed) {
			in.PrintErrln("chartrig:", err)
		}
		in.PrintErrln("Waiting for a change. Ctrl-C ends.")
	})
}

// checkWatchedOptions refuses what would reach no case, and what a second round could not read again.
func (in *invocation) checkWatchedOptions() error {
	if slices.Contains(slices.Concat(in.options.Values, in.options.CRDs), "-") {
		return errors.New("--watch cannot read the standard input, since each round needs it again")
	}
	session, err := testrun.Open(in.Context(), in.options, testrun.Options{})
	if err != nil {
		return err
	}
	return session.Plan.CheckOptions()
}

package cli

import (
	"errors"

	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/run"
)

// watch tests until it is interrupted.
func (in *invocation) watch() error {
	if in.options.Update {
		return errors.New("--watch cannot update, since every save would be accepted unseen")
	}
	return run.Watch(in.Context(), in.options, func(r *result.Result, err error) {
		if err == nil {
			in.noteUpdateFlags(r, func(word string) string { return word }) // only its author watches
		}
		if err := in.finish(r, err); err != nil && !errors.Is(err, errFailed) {
			in.PrintErrln("chartrig:", err)
		}
		in.PrintErrln("Waiting for a change. Ctrl-C ends.")
	})
}

package compare

import (
	"context"
	"os"

	"github.com/chartrig/chartrig/harness/internal/helm/fetch"
	"github.com/chartrig/chartrig/harness/internal/run"
	"github.com/chartrig/chartrig/harness/internal/suite"
)

// Fetch downloads what Run needs, for the working tree and for the base.
func Fetch(ctx context.Context, client *fetch.Client, options run.Options, with Options) error {
	runner, err := run.New(ctx, options)
	if err != nil {
		return err
	}
	plan, err := runner.Plan()
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "chartrig-base-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	b, err := openBase(ctx, runner, plan, with, scratch)
	if err != nil {
		return err
	}
	cases := suite.Installations(plan.Picked)
	_, own := b.pairUp(plan.Picked)
	for _, each := range own {
		// What the working tree can give the base needs no download.
		if then := b.complete(ctx, each.then, each.now.Chart); then.Case != nil {
			cases = append(cases, then.Case)
		}
	}
	return run.Fetch(ctx, client, cases, with.Progress)
}

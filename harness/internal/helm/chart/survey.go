package chart

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/helm/engine"
)

// A CoverageSink is told what a render reached, also one that failed. It may be called concurrently.
type CoverageSink func(*Release, *engine.Coverage)

// surveyed executes a job, and tells the target's sink if it has one.
func (r *Release) surveyed(ctx context.Context, target Target, job engine.Job) (*engine.Result, error) {
	if target.Coverage != nil && !job.Trace {
		job.Coverage = &engine.Coverage{}
		defer target.Coverage(r, job.Coverage)
	}
	return r.execute(ctx, target, job)
}

// SetNoCache sets Options.NoCache, before the first render.
func (c *Chart) SetNoCache(off bool) { c.options.NoCache = off }

package chart

import (
	"context"

	"github.com/chartrig/chartrig/harness/internal/render"
)

// A Surveyor is told what each untraced render did, also one that failed. It may be called concurrently.
type Surveyor func(*Release, *render.Survey)

type surveyorKey struct{}

// WithSurveyor returns a context in which renders are surveyed, whichever part of the pipeline starts them.
// With nil they are not.
func WithSurveyor(ctx context.Context, surveyor Surveyor) context.Context {
	return context.WithValue(ctx, surveyorKey{}, surveyor)
}

// surveyed executes a job, and tells the context's surveyor if there is one.
func (r *Release) surveyed(ctx context.Context, target Target, job render.Job) (*render.Result, error) {
	if surveyor, ok := ctx.Value(surveyorKey{}).(Surveyor); ok && surveyor != nil && !job.Trace {
		job.Survey = &render.Survey{}
		defer surveyor(r, job.Survey)
	}
	return r.execute(ctx, target, job)
}
